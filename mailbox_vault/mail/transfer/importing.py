"""Taking in mail from files, any number of times, without changing the files."""

from __future__ import annotations

import hashlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from mailbox_vault.core import names
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import InvalidError, NotFoundError, reason
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.intake import accept_line, accept_text
from mailbox_vault.core.location import PSI, STATE_FOLDER, Location
from mailbox_vault.core.times import parse_time
from mailbox_vault.mail import addresses, drafts
from mailbox_vault.mail.message import FINAL, Receipt, from_ms, to_ms
from mailbox_vault.mail.store import attachments, receipts, rows
from mailbox_vault.mail.store.store import Ack, Recipient, Store
from mailbox_vault.mail.transfer import formats
from mailbox_vault.mail.transfer.formats import UNKNOWN, Arrival, HistoryEntry

# The folders of the tmux mail scripts, and those of Markdown letters.
_QUEUES = ("pending", "delivered")
_TRAYS = ("inbox", "outbox")
_SKIPPED_FOLDERS = (".git", STATE_FOLDER, "node_modules", "worktrees")
_MAIL_ID = re.compile(r"\d{8}-\d{4}-[A-Za-z0-9]{6}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_JSON_MIB = 64  # a whole inbox
_MAX_MARKDOWN_MIB = 16  # one message and its front matter
_SNIFFED_BYTES = 4096
_BATCH_SIZE = 200


@dataclass
class ImportReport:
    imported: int = 0
    already_there: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each file that was left out, and why."""

    def to_json(self) -> dict[str, Any]:
        skipped = [{"path": path, "reason": why} for path, why in self.skipped]
        return {"imported": self.imported, "alreadyThere": self.already_there, "skipped": skipped}


class _Incoming(NamedTuple):
    source: str
    """Where it was found, as the report names it."""
    arrival: Arrival


def import_mail(store: Store, paths: Sequence[Path], *, redact: bool) -> ImportReport:
    """Import the mail in these files and folders, or with none given in the usual places."""
    for path in paths:
        try:
            path.stat()  # on newer Pythons `exists` hides every other cause
        except (FileNotFoundError, NotADirectoryError, ValueError):
            missing = f"there is nothing at {path}. Give a folder or a file of mail."
            raise NotFoundError(missing) from None
    report = ImportReport()
    files: list[Path] = []
    for path in paths or _usual_folders(store.location):
        files += _mail_files(Path(os.path.abspath(path)), report)
    found: list[_Incoming] = []
    for file in dict.fromkeys(files):
        found += _read(file, report, redact)
    # Oldest first, so that `check` shows them in the order they were written.
    found.sort(key=lambda incoming: to_ms(incoming.arrival.time or datetime.now(UTC)))
    for start in range(0, len(found), _BATCH_SIZE):
        _import_batch(store, found[start : start + _BATCH_SIZE], report)
    return report


def _usual_folders(location: Location) -> list[Path]:
    project = Path(location.work.top if location.work else os.getcwd())
    vault = Path(location.root)
    psi = next((folder for folder in vault.parents if folder.name == PSI), project / PSI)
    usual = (project / ".claude", *(psi / tray for tray in _TRAYS), vault)
    return [path for path in usual if path.is_dir()]


def _mail_files(path: Path, report: ImportReport) -> Iterator[Path]:
    """A file that was named, or those in a folder that by their place or name are mail."""

    def report_unreadable(error: OSError) -> None:
        report.skipped.append((str(error.filename), f"cannot read it: {reason(error)}"))

    if not path.is_dir():
        yield path
        return
    for parent, subfolders, filenames in os.walk(path, onerror=report_unreadable):
        folder = Path(parent)
        is_export = any(map(_is_named_by_mail_id, filenames))
        if is_export or folder.name in _QUEUES:
            subfolders.clear()  # they hold attachments
        else:
            subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS)
        for name in sorted(filenames):
            if _is_mail(folder / name, path):
                yield folder / name


def _is_mail(file: Path, top: Path) -> bool:
    """Whether a file that was found below the folder `top` is to be imported."""
    suffix = file.suffix.lower()
    folder = file.parent.name
    if suffix == ".json":
        return folder in (*_QUEUES, "inboxes") or bool(re.fullmatch(r"msg-.*|.*-inbox", file.stem))
    if suffix != ".md":
        return False
    by_name = folder in _TRAYS or _is_named_by_mail_id(file.name)
    return by_name or (file.parent == top and _starts_like_mail(file))


def _is_letter(file: Path) -> bool:
    """Whether the file is in `ψ/inbox` or `ψ/outbox`, where agents write mail by hand."""
    return file.parent.name in _TRAYS and file.parent.parent.name == PSI


def _is_named_by_mail_id(name: str) -> bool:
    return name.endswith(".md") and bool(_MAIL_ID.match(name))


def _starts_like_mail(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            head = decode(stream.read(_SNIFFED_BYTES))
    except OSError:
        return True  # so that it is reported
    return head.lstrip().startswith("---") and bool(re.search(r"(?im)^(topic|to|uuid):", head))


def _read(file: Path, report: ImportReport, redact: bool) -> Iterator[_Incoming]:
    """Give the file's messages, ready to be stored. What cannot be read goes into the report."""
    is_json = file.suffix.lower() == ".json"
    max_mib = _MAX_JSON_MIB if is_json else _MAX_MARKDOWN_MIB
    try:
        if file.stat().st_size > max_mib << 20:
            raise InvalidError(f"it is over the limit of {max_mib} MiB")
        text = decode(read_bytes(str(file)))
        records = formats.parse_json(text) if is_json else [text]
        file_time = _time_of_file(file)
    except OSError as error:
        report.skipped.append((str(file), f"cannot read it: {reason(error)}"))
        return
    except InvalidError as error:
        report.skipped.append((str(file), str(error)))
        return
    for number, record in enumerate(records, 1):
        source = f"{file} (message {number})" if len(records) > 1 else str(file)
        try:
            arrival = _parse(file, record, is_json)
            draft = arrival.draft
            if _is_letter(file):
                draft = formats.normalize_letter(draft)
            time = arrival.time or arrival.fallback_time or file_time
            accepted = _accept(replace(arrival, draft=draft, time=time), redact)
            yield _Incoming(source, replace(accepted, uuid=_stable_uuid(arrival, file)))
        except InvalidError as error:
            report.skipped.append((source, str(error)))


def _owner_of_json(file: Path) -> str:
    """The agent whose mail a JSON file holds, going by where the file is."""
    folder = file.parent
    if folder.name == "inboxes":
        return file.stem
    if folder.name in _QUEUES or re.fullmatch(r"team-.*-archive", folder.name):
        return folder.parent.name
    return folder.name


def _parse(file: Path, record: Any, is_json: bool) -> Arrival:
    folder = file.parent
    if is_json:
        arrival = formats.from_record(
            record, mailbox=_owner_of_json(file), delivered=folder.name == "delivered"
        )
    else:
        in_tray = folder.name in _TRAYS and folder.parent.name in (".claude", PSI)
        project = folder.parent.parent.name if in_tray else None
        arrival = formats.from_markdown(
            record, mailbox=project, outbox=folder.name == "outbox", loose=_is_letter(file)
        )
    paths = [str(_attachment_path(file, name)) for name in arrival.draft.attachments]
    return replace(arrival, draft=replace(arrival.draft, attachments=paths))


def _attachment_path(file: Path, name: str) -> Path:
    """Find an attachment in the folder named like its message's file, and nowhere else."""
    if not re.fullmatch(r"[^/\\\0\ud800-\udfff]{1,255}", name) or name in (".", ".."):
        raise InvalidError("an attachment's name is a path, not a bare file name")
    path = file.with_suffix("") / name
    if os.path.islink(path) or os.path.islink(path.parent) or not os.path.isfile(path):
        raise InvalidError(f"its attachment {path} is missing or is not a plain file")
    return path


def _time_of_file(file: Path) -> datetime:
    """The time in the file's name, else of its last change, for mail that gives none itself."""
    stamp = re.fullmatch(r"msg-([0-9]{13})", file.stem)
    if stamp:
        return from_ms(int(stamp[1]))
    named = parse_time(re.sub(r"^(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)\b", r"\1 \2:\3 ", file.stem))
    return named or datetime.fromtimestamp(file.stat().st_mtime, UTC)


def _stable_uuid(arrival: Arrival, file: Path) -> str:
    """A UUID that stays the same for a message, wherever its file is and whatever its status."""
    if arrival.uuid and _UUID.fullmatch(arrival.uuid.lower()):
        return arrival.uuid.lower()
    draft = arrival.draft
    when = str(to_ms(arrival.time)) if arrival.time else file.name
    # A file copied to make another message often keeps the id, so the text counts too.
    parts = (arrival.given_id or when, names.fold(draft.sender), names.fold(draft.to))
    content = "\0".join((*parts, draft.subject, " ".join(draft.body.split())))
    digest = hashlib.sha256(content.encode("utf-8", "surrogatepass")).digest()
    return str(uuid.UUID(bytes=digest[:16], version=4))


def _accept(arrival: Arrival, redact: bool) -> Arrival:
    """Put every text of the arrival through the limits and the secret guard."""

    def accept_field(text: str | None) -> str | None:
        return text and accept_line(text, "a field", redact=redact)

    def accept_receipt(given: Receipt) -> Receipt:
        return replace(
            given,
            reader=drafts.accept_address(given.reader, "a reader"),
            completed_by=accept_field(given.completed_by),
            outcome=given.outcome and accept_text(given.outcome, "an outcome", redact=redact),
        )

    def accept_entry(entry: HistoryEntry) -> HistoryEntry:
        texts = (entry.actor, entry.action, entry.old, entry.new)
        return HistoryEntry(entry.at, *map(accept_field, texts))

    return replace(
        arrival,
        draft=drafts.accept(replace(arrival.draft, redact=redact)),
        given_id=accept_field(arrival.given_id),
        receipts=tuple(map(accept_receipt, arrival.receipts)),
        deleted_by=accept_field(arrival.deleted_by),
        history=tuple(map(accept_entry, arrival.history)),
    )


def _import_batch(store: Store, batch: Sequence[_Incoming], report: ImportReport) -> None:
    """Store a batch in one transaction. Attachments are copied before, to keep that short."""
    ready = []
    for source, arrival in batch:
        draft = arrival.draft
        is_known = store.find(arrival.uuid or "")
        paths = () if is_known else draft.attachments
        try:
            copies = attachments.copy_in(store.location, paths, redact=draft.redact)
        except (InvalidError, NotFoundError) as error:
            report.skipped.append((source, str(error)))
        else:
            ready.append((arrival, copies))
    if not ready:
        return
    with store.database.write() as db:
        were_new = [_store_arrival(db, arrival, copies) for arrival, copies in ready]
    for was_new, (_, copies) in zip(were_new, ready, strict=True):
        if was_new:
            report.imported += 1
        else:
            report.already_there += 1
            attachments.discard(store.location, copies)


def _store_arrival(db: Connection, arrival: Arrival, copies: Sequence[attachments.Copy]) -> bool:
    """Store a message unless it is there already, and say whether it was new.

    Mail that has been read or finished elsewhere since an earlier import is so here too.
    """
    draft = arrival.draft
    seq = rows.find(db, arrival.uuid or "")
    is_new = seq is None
    if seq is None:
        mail_id = foreign_id = None
        if arrival.given_id and _MAIL_ID.fullmatch(arrival.given_id):
            mail_id = arrival.given_id
        else:
            foreign_id = arrival.given_id
        seq = rows.insert(
            db,
            draft,
            copies,
            message_id=arrival.uuid,
            mail_id=mail_id,
            foreign_id=foreign_id,
            sent_at=_ms(arrival.time),
        )
        _restore_state(db, seq, arrival)
    if arrival.read and not addresses.is_group(draft.to):
        receipts.apply(db, seq, Ack("", Recipient(draft.to)))
    if (is_new or draft.status in FINAL) and rows.header(db, seq)["status"] not in FINAL:
        actor = draft.sender if addresses.is_group(draft.to) else draft.to
        receipts.set_status(db, seq, draft.status, actor)
    if is_new and arrival.history:
        _restore_history(db, seq, arrival)
    return is_new


def _restore_state(db: Connection, seq: int, arrival: Arrival) -> None:
    """Give a new message the receipts, expiry and deletion that it had elsewhere."""
    for receipt in arrival.receipts:
        db.execute(
            "REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                seq,
                addresses.key(receipt.reader),
                receipt.reader,
                _ms(receipt.read_at),
                _ms(receipt.completed_at),
                receipt.completed_by,
                receipt.outcome,
            ),
        )
    hidden = hidden_by = None
    if arrival.deleted_at:
        hidden = "deleted"
        hidden_by = arrival.deleted_by or UNKNOWN
    db.execute(
        "UPDATE messages SET expires_at = ?, hidden = ?, hidden_at = ?, hidden_by = ? "
        "WHERE seq = ?",
        (_ms(arrival.expires_at), hidden, _ms(arrival.deleted_at), hidden_by, seq),
    )
    receipts.update_stage(db, seq)


def _restore_history(db: Connection, seq: int, arrival: Arrival) -> None:
    """Replace the events of importing the message with those that it had elsewhere."""
    db.execute("DELETE FROM events WHERE seq = ?", (seq,))
    for at, actor, action, old, new in arrival.history:
        db.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (to_ms(at), seq, actor or UNKNOWN, action or UNKNOWN, old, new),
        )


def _ms(time: datetime | None) -> int | None:
    return to_ms(time) if time else None
