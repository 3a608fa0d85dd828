"""An agent's mail follows it to a new name. What is finished keeps the names that it had."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailbox_vault.mail.addresses import key
from mailbox_vault.mail.store.presence import learn_name
from mailbox_vault.mail.store.schema import COMPLETED

if TYPE_CHECKING:
    from sqlite3 import Connection

_CHANGES = (
    f"UPDATE messages SET recipient = :name, recipient_key = :new "
    f"WHERE recipient_key = :old AND stage < {COMPLETED}",
    # So that answers reach it, and its own broadcasts do not.
    f"UPDATE messages SET sender = :name, sender_key = :new "
    f"WHERE sender_key = :old AND (stage < {COMPLETED} OR recipient_key = '*')",
    "UPDATE OR IGNORE receipts SET reader = :name, reader_key = :new WHERE reader_key = :old "
    "AND (SELECT recipient_key FROM messages m WHERE m.seq = receipts.seq) != :old",
    "DELETE FROM cursors WHERE reader_key = :old OR reader_key = :new AND purpose = 'announced'",
    "DELETE FROM agents WHERE key = :old",
    "DELETE FROM names WHERE key = :old",
)


def rename(db: Connection, old: str, new: str) -> None:
    for change in _CHANGES:
        db.execute(change, {"old": key(old), "new": key(new), "name": new})
    learn_name(db, new)
