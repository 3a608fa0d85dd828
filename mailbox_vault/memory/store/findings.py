"""Adding a written finding."""

from __future__ import annotations

from mailbox_vault.core import names, times
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.intake import accept_line, accept_text
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import DAILY_END, is_captured, is_daily
from mailbox_vault.memory.labels.labeller import recorded
from mailbox_vault.memory.store import ledger_edits
from mailbox_vault.memory.store.writer import Writer, check_agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from datetime import datetime

    from mailbox_vault.core.location import Location
    from mailbox_vault.memory.store.mailboxes import Mailbox
    from mailbox_vault.memory.store.snapshot import Record, Snapshot
    from mailbox_vault.memory.store.writer import Notify

_OF_THE_CAPTURE = ("id", "v", "chars", "captured", "run", "asked", "kind", "by", "source")


def write_finding(
    location: Location,
    agent: str,
    subject: str,
    body: str,
    *,
    by: str,
    redact: bool = False,
    pin: bool = False,
    supersedes: Record | None = None,
    notify: Notify | None = None,
) -> Record:
    """Store a finding, unless the mailbox has the very same."""
    subject = accept_line(subject, redact=redact)
    body = accept_text(body, redact=redact)
    if not subject:
        raise InvalidError("the subject is empty. Say in a few words what was found.")
    if names.fold(agent) != names.EVERYONE:
        check_agent(location, agent)
    by = accept_line(by, "the caller's name")
    fields = {
        "by": by,
        **recorded(location, f"{subject}\n{body}"),
        "supersedes": supersedes and supersedes.key,
    }
    with Writer(location, notify) as writer:
        mailbox = writer.mailbox(agent)
        record = _repeat(writer, mailbox, subject, body, supersedes)
        record = record or add(writer, mailbox, subject, body, fields)
        if supersedes:
            ledger_edits.supersede(writer, supersedes, record, by)
        if pin:
            ledger_edits.pin(writer, record, by)
    return record


def keep(writer: Writer, record: Record, by: str) -> Record:
    """A written finding with the words of a captured answer or part, which takes its place."""
    snapshot = writer.snapshot
    standing = snapshot.standing(record)
    if standing and snapshot.is_withdrawn(record) and standing.entry.fields.get("kept"):
        writer.notify(f"{record.id} was already kept as {standing.id}; nothing was added.")
        return standing
    ledger_edits.require_standing(snapshot, record)
    if not standing or not record.is_captured():
        writer.notify(f"{record.id} is a written finding already; nothing was added.")
        return record
    subject, body = standing.subject, standing.entry.body
    if record.span:  # the answer's own subject would publish words that were not chosen
        from mailbox_vault.memory.formats.reports import subject_of

        subject = clip(record.heading, 200) or subject_of(body)
    fields = {k: v for k, v in record.entry.fields.items() if k not in _OF_THE_CAPTURE}
    if record.span and isinstance(files := fields.get("files"), dict):
        fields["files"] = {f: x for f, x in files.items() if f.rpartition("/")[2] in subject + body}
    fields |= {"by": by, "supersedes": record.key, "kept": True}
    subject, body = accept_line(subject, redact=True), accept_text(body, redact=True)
    kept = add(writer, snapshot.mailbox(record.agent), subject, body, fields)
    ledger_edits.supersede(writer, record, kept, by)
    return kept


def pin(writer: Writer, record: Record, by: str) -> Record:
    """A pin is shared, so captured text becomes a written finding first."""
    record = keep(writer, record, by) if is_captured(record.file) else record
    ledger_edits.pin(writer, record, by)
    return record


def add(
    writer: Writer,
    mailbox: Mailbox,
    subject: str,
    body: str,
    fields: dict[str, object],
    *,
    time: datetime | None = None,
    id: str | None = None,
) -> Record:
    """Append an entry to its day's file. The caller has checked the text."""
    time = time or times.now()
    id = id or short_hash(names.fold(mailbox.name), times.precise_stamp(time), subject, body)
    file = mailbox.file(times.local_date(time) + DAILY_END)
    text = render_entry(subject, time, body, {"id": id, **fields})
    writer.append(file, text)
    return writer.snapshot.parse(file, text)[0]


def _repeat(
    writer: Writer, mailbox: Mailbox, subject: str, body: str, supersedes: Record | None
) -> Record | None:
    snapshot = writer.snapshot
    same = [r for r in _like(mailbox, snapshot, subject, body) if r.entry.body == body]
    for record in same:
        if not snapshot.is_withdrawn(record) and not (supersedes and supersedes.id == record.id):
            if not supersedes:
                writer.notify(f"{mailbox.name} already has this finding; nothing was added.")
            return record
    if supersedes or not same:
        return None
    writer.notify(
        f"this is {same[-1].id}, which was withdrawn, and it stays so. If it is true after all, "
        f"use `mailbox retract {same[-1].id} --undo`, or write it with --supersedes {same[-1].id}."
    )
    return same[-1]


def _like(mailbox: Mailbox, snapshot: Snapshot, subject: str, body: str) -> Iterator[Record]:
    """Entries with this subject. Only files that hold the text's telling parts are parsed."""
    clues = [_clue(subject), _clue(body[:200]), _clue(body[-200:])]
    for file in mailbox.files():
        if not is_daily(file.rpartition("/")[2]):
            continue
        try:
            data = read_bytes(mailbox.location.path(file))
        except OSError:
            continue
        if all(clue in data for clue in clues) or b"\0" in data:
            yield from (record for record in snapshot.records(file) if record.subject == subject)


def _clue(text: str) -> bytes:
    """The longest stretch that is stored as it is, whatever the file's code page."""
    plain = "".join(c if c.isascii() and c.isprintable() and c != "&" else "\n" for c in text)
    return max(plain.split("\n"), key=len).strip().encode()
