"""All mail as Markdown files with front matter, which `importing` reads back."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import yaml

from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import InvalidError, MailboxError, reason
from mailbox_vault.core.files import make_folder, read_bytes, write_atomically
from mailbox_vault.mail import views
from mailbox_vault.mail.message import Message, wire_time, without_unset
from mailbox_vault.mail.store import events, folder, inbox, rows
from mailbox_vault.mail.store.store import Store
from mailbox_vault.mail.transfer.formats import EXPORT_FORMAT

_NEVER_WRAP = 1 << 30


def export_mail(store: Store, target: Path) -> int:
    """Write all mail to the folder, hidden mail too, and say how many messages there are.

    An earlier export in the folder is brought up to date.
    """
    if target.resolve().is_relative_to(os.path.realpath(store.location.root)):
        raise InvalidError(
            f"{target} is inside the vault, where it would be read as memory. Name another folder."
        )
    if target.is_file():
        raise InvalidError(f"{target} is a file. Name a folder.")
    target = target.absolute()
    make_folder(str(target))
    with store.database.read() as db:
        count = inbox.last_seq(db)
    for seq in range(1, count + 1):
        # One at a time, so that a long export does not keep senders waiting.
        with store.database.read() as db:
            mail_folder = os.path.dirname(folder.find_database(store.location) or "")
            message = rows.load(db, seq, mail_folder)
            history = [event.to_audit() for event in events.of_message(db, seq)]
        name = f"{message.mail_id}-{message.topic}"
        for file in message.attachments:
            _write_if_changed(target / name / file.name, _read_attachment(file.path))
        _write_if_changed(target / f"{name}.md", to_markdown(message, history).encode())
    return count


def to_markdown(message: Message, history: list[dict[str, Any]]) -> str:
    # A body that reading the file would change, by its line ends say, is also kept as a field.
    is_fragile = decode(f"\n{message.body}".encode()) != f"\n{message.body}"
    fields = views.front_matter(message) | {
        "ref": message.details.get("ref"),
        "labels": list(message.labels) or None,
        "subject": message.subject,
        "type": message.type,
        "priority": message.priority,
        "audience": message.audience,
        "uuid": message.id,
        "format": EXPORT_FORMAT,
        "session": message.sender_session,
        "task_context": message.details.get("taskContext"),
        "expires_at": wire_time(message.expires_at),
        "deleted_at": wire_time(message.deleted_at),
        "deleted_by": message.deleted_by,
        "attachments": [file.name for file in message.attachments] or None,
        "receipts": [receipt.to_json() for receipt in message.receipts] or None,
        "history": history,
        "body": message.body if is_fragile else None,
    }
    plain = json.loads(json.dumps(without_unset(fields)))  # no shared objects, so no YAML aliases
    head = yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NEVER_WRAP)
    shown = message.body
    if is_fragile:
        shown = shown.replace("\0", "")
    return f"---\n{head}---\n{shown}"


class _Dumper(yaml.SafeDumper):
    """Keeps each value on one line, and tags numbers and booleans, which are else read as text."""


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None if text.isprintable() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_typed(dumper: _Dumper, value: float) -> yaml.Node:
    plain = yaml.SafeDumper.yaml_representers[type(value)](dumper, value)
    return dumper.represent_scalar(plain.tag, plain.value, '"')


_Dumper.add_representer(str, _represent_text)
for _kind in (bool, int, float):
    _Dumper.add_representer(_kind, _represent_typed)


def _read_attachment(path: Path) -> bytes:
    try:
        return read_bytes(str(path))
    except OSError as error:
        raise MailboxError(
            f"cannot read the attachment {path}: {reason(error)}. Put it back, or put an empty "
            "file there, and export again."
        ) from error


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.is_file() or read_bytes(str(path)) != content:
        write_atomically(str(path), content)
