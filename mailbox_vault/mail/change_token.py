"""Whether mail may have changed, without opening it. Every step imports this: keep it light."""

from __future__ import annotations

import os

from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import user_state
from mailbox_vault.mail import addresses
from mailbox_vault.mail.store import folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location

NEW = "new"


def handoff_folder(name: str) -> str:
    """Where other projects leave pointers to mail for this name."""
    session = addresses.as_session(addresses.key(name))
    return user_state("handoff", short_hash(session))


def sign(location: Location, agent: str) -> str:
    """Differs after any commit to the mail, and any hand-off to the agent. Empty if unknown.

    Call it outside a transaction: closing a database's file drops the process's locks on it.
    """
    handed = os.path.join(handoff_folder(agent), NEW)
    path = folder.vault_database(location)
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            header = os.read(descriptor, 28)  # it ends with SQLite's count of commits
        finally:
            os.close(descriptor)
        return short_hash(agent, header, *(os.listdir(handed) if os.path.isdir(handed) else ()))
    except OSError:
        return ""
