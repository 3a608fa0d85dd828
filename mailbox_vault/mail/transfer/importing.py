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
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import InvalidError, NotFoundError, reason
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.intake import accept_line, accept_text
from mailbox_vault.core.location import PSI, STATE_FOLDER
from mailbox_vault.core.times import parse_time
from mailbox_vault.mail import addresses, drafts
from mailbox_vault.mail.message import FINAL, Receipt, from_ms, to_ms
from mailbox_vault.mail.store import attachments, receipts, rows
from mailbox_vault.mail.store.store import Ack, Recipient, Store
from mailbox_vault.mail.transfer import formats
from mailbox_vault.mail.transfer.formats import UNKNOWN, Arrival

_QUEUES = ("pending", "delivered")
_TRAYS = ("inbox", "outbox")
_MAIL_ID = re.compile(r"\d{8}-\d{4}-[A-Za-z0-9]{6}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOST_JSON_MIB, _MOST_MARKDOWN_MIB = 64, 16  # a whole inbox; one message and its front matter
_BATCH = 200


@dataclass
class ImportReport:
    imported: int = 0
    already_there: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each file that was left out, and why."""

    def to_json(self) -> dict[str, Any]:
        skipped = [{"path": path, "reason": why} for path, why in self.skipped]
        return {"imported": self.imported, "alreadyThere": self.already_there, "skipped": skipped}


def import_mail(store: Store, paths: Sequence[Path], *, redact: bool) -> ImportReport:
    for path in paths:
        try:
            path.stat()  # on newer Pythons `exists` hides every other cause
        except (FileNotFoundError, NotADirectoryError, ValueError):
            missing = f"there is nothing at {path}. Give a folder or a file of mail."
            raise NotFoundError(missing) from None
    if not paths:
        project = Path(store.location.work.top if store.location.work else os.getcwd())
        vault = Path(store.location.root)
        psi = next((folder for folder in vault.parents if folder.name == PSI), project / PSI)
        usual = (project / ".claude", *(psi / tray for tray in _TRAYS), vault)
        paths = [path for path in usual if path.is_dir()]
    report = ImportReport()
    files = dict.fromkeys(f for path in paths for f in _files(Path(os.path.abspath(path)), report))
    found = [item for file in files for item in _read(file, report, redact)]
    # Oldest first, so that `check` shows them in the order they were written.
    found.sort(key=lambda item: to_ms(item[1].time or datetime.now(UTC)))
    for start in range(0, len(found), _BATCH):
        _take_in(store, found[start : start + _BATCH], report)
    return report


def _files(path: Path, report: ImportReport) -> Iterator[Path]:
    """A file that was named, or those in a folder that by their place or name are mail."""

    def unreadable(error: OSError) -> None:
        report.skipped.append((str(error.filename), f"cannot read it: {reason(error)}"))

    if not path.is_dir():
        yield path
        return
    for parent, folders, files in os.walk(path, onerror=unreadable):
        folder = Path(parent)
        ignored = (".git", STATE_FOLDER, "node_modules", "worktrees")
        is_export = any(map(_is_dated_id, files))
        holds_attachments = folder.name in _QUEUES or is_export
        folders[:] = [] if holds_attachments else sorted(set(folders).difference(ignored))
        yield from (folder / name for name in sorted(files) if _is_mail(folder / name, path))


def _is_mail(file: Path, top: Path) -> bool:
    suffix, folder = file.suffix.lower(), file.parent.name
    if suffix == ".json":
        return folder in (*_QUEUES, "inboxes") or bool(re.fullmatch(r"msg-.*|.*-inbox", file.stem))
    if suffix != ".md":
        return False
    by_name = folder in _TRAYS or _is_dated_id(file.name)
    return by_name or (file.parent == top and _starts_like_mail(file))


def _is_letter(file: Path) -> bool:
    return file.parent.name in _TRAYS and file.parent.parent.name == PSI


def _is_dated_id(name: str) -> bool:
    return name.endswith(".md") and bool(_MAIL_ID.match(name))


def _starts_like_mail(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            head = decode(stream.read(4096))
    except OSError:
        return True  # so that it is reported
    return head.lstrip().startswith("---") and bool(re.search(r"(?im)^(topic|to|uuid):", head))


def _read(file: Path, report: ImportReport, redact: bool) -> Iterator[tuple[str, Arrival]]:
    try:
        is_json = file.suffix.lower() == ".json"
        most = _MOST_JSON_MIB if is_json else _MOST_MARKDOWN_MIB
        if file.stat().st_size > most << 20:
            raise InvalidError(f"it is over the limit of {most} MiB")
        text = decode(read_bytes(str(file)))
        records = formats.parse_json(text) if is_json else [text]
        fallback_time = _time_of(file)
    except (OSError, InvalidError) as error:
        why = f"cannot read it: {reason(error)}" if isinstance(error, OSError) else str(error)
        report.skipped.append((str(file), why))
        return
    for number, record in enumerate(records, 1):
        source = f"{file} (message {number})" if len(records) > 1 else str(file)
        try:
            arrival = _parse(file, record, is_json)
            draft = formats.tidied(arrival.draft) if _is_letter(file) else arrival.draft
            time = arrival.time or arrival.stamped or fallback_time
            accepted = _accept(replace(arrival, draft=draft, time=time), redact)
            yield source, replace(accepted, uuid=_identity(arrival, file))
        except InvalidError as error:
            report.skipped.append((source, str(error)))


def _parse(file: Path, record: Any, is_json: bool) -> Arrival:
    folder = file.parent
    if is_json:
        nested = folder.name in _QUEUES or re.fullmatch(r"team-.*-archive", folder.name)
        owner = (
            file.stem if folder.name == "inboxes" else (folder.parent if nested else folder).name
        )
        arrival = formats.from_record(record, mailbox=owner, delivered=folder.name == "delivered")
    else:
        in_tray = folder.name in _TRAYS and folder.parent.name in (".claude", PSI)
        project = folder.parent.parent.name if in_tray else None
        arrival = formats.from_markdown(
            record, mailbox=project, outbox=folder.name == "outbox", loose=_is_letter(file)
        )
    paths = [str(_attachment(file, name)) for name in arrival.draft.attachments]
    return replace(arrival, draft=replace(arrival.draft, attachments=paths))


def _attachment(file: Path, name: str) -> Path:
    """Attachments are in a folder named like their message's file, and never anywhere else."""
    if not re.fullmatch(r"[^/\\\0\ud800-\udfff]{1,255}", name) or name in (".", ".."):
        raise InvalidError("an attachment's name is a path, not a bare file name")
    path = file.with_suffix("") / name
    if os.path.islink(path) or os.path.islink(path.parent) or not os.path.isfile(path):
        raise InvalidError(f"its attachment {path} is missing or is not a plain file")
    return path


def _time_of(file: Path) -> datetime:
    """For mail that does not say when it was sent."""
    if stamp := re.fullmatch(r"msg-([0-9]{13})", file.stem):
        return from_ms(int(stamp[1]))
    named = parse_time(re.sub(r"^(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)\b", r"\1 \2:\3 ", file.stem))
    return named or datetime.fromtimestamp(file.stat().st_mtime, UTC)


def _identity(arrival: Arrival, file: Path) -> str:
    """The same UUID for the same message, wherever its file is and whatever its status."""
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
    def line(text: str | None) -> str | None:
        return text and accept_line(text, "a field", redact=redact)

    def receipt(given: Receipt) -> Receipt:
        return replace(
            given,
            reader=drafts.accept_address(given.reader, "a reader"),
            completed_by=line(given.completed_by),
            outcome=given.outcome and accept_text(given.outcome, "an outcome", redact=redact),
        )

    return replace(
        arrival,
        draft=drafts.accept(replace(arrival.draft, redact=redact)),
        given_id=line(arrival.given_id),
        receipts=tuple(map(receipt, arrival.receipts)),
        deleted=arrival.deleted and (arrival.deleted[0], line(arrival.deleted[1]) or UNKNOWN),
        history=tuple(
            {name: value if name == "at" else line(value) for name, value in event.items()}
            for event in arrival.history
        ),
    )


def _take_in(store: Store, batch: Sequence[tuple[str, Arrival]], report: ImportReport) -> None:
    """Attachments are copied first, so that the database is not held while they are."""
    ready = []
    for source, arrival in batch:
        draft = arrival.draft
        needed = draft.attachments if not store.find(arrival.uuid or "") else ()
        try:
            ready.append(
                (arrival, attachments.copy_in(store.location, needed, redact=draft.redact))
            )
        except (InvalidError, NotFoundError) as error:
            report.skipped.append((source, str(error)))
    if not ready:
        return
    with store.database.write() as db:
        stored = [_store(db, arrival, copies) for arrival, copies in ready]
    for is_new, (_, copies) in zip(stored, ready, strict=True):
        if not is_new:
            attachments.discard(store.location, copies)
    report.imported += sum(stored)
    report.already_there += len(stored) - sum(stored)


def _store(db: Connection, arrival: Arrival, copies: Sequence[attachments.Copy]) -> bool:
    """Whether it was new. Mail that has been finished elsewhere since is finished here too."""
    draft, given = arrival.draft, arrival.given_id
    seq = rows.find(db, arrival.uuid or "")
    is_new = seq is None
    if seq is None:
        keeps_id = bool(given and _MAIL_ID.fullmatch(given))
        seq = rows.insert(
            db,
            draft,
            copies,
            message_id=arrival.uuid,
            mail_id=given if keeps_id else None,
            foreign_id=None if keeps_id else given,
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
    for r in arrival.receipts:
        times = _ms(r.read_at), _ms(r.completed_at)
        row = (seq, addresses.key(r.reader), r.reader, *times, r.completed_by, r.outcome)
        db.execute("REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    at, by = arrival.deleted or (None, None)
    db.execute(
        "UPDATE messages SET expires_at = ?, hidden = ?, hidden_at = ?, hidden_by = ? "
        "WHERE seq = ?",
        (_ms(arrival.expires_at), "deleted" if at else None, _ms(at), by, seq),
    )
    receipts.update_stage(db, seq)


def _restore_history(db: Connection, seq: int, arrival: Arrival) -> None:
    db.execute("DELETE FROM events WHERE seq = ?", (seq,))
    for e in arrival.history:
        row = (to_ms(e["at"]), seq, e["actor"] or UNKNOWN, e["action"] or UNKNOWN)
        db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", (*row, e["old"], e["new"]))


def _ms(time: datetime | None) -> int | None:
    return to_ms(time) if time else None
