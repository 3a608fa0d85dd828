"""Adding a written finding: a new one, or one that keeps the words of a captured answer."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from mailbox_vault.core import names, times
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.intake import accept_line, accept_text, leave_out_private
from mailbox_vault.core.location import Location
from mailbox_vault.core.people import PERSON
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import DAILY_END, is_captured, is_daily
from mailbox_vault.memory.formats.records import Record, files_named_in
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.formats.user_words import ASKER
from mailbox_vault.memory.labels.labeller import code_fields
from mailbox_vault.memory.labels.origin import Origin
from mailbox_vault.memory.store import ledger_edits
from mailbox_vault.memory.store.forgotten import RESTATES
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent

# What an answer's or a lesson's entry says about itself, and a kept copy does not inherit.
_FIELDS_OF_THE_CAPTURE = (
    *("id", "v", "chars", "captured", "run", "asked"),
    *("kind", "session", "by", "source", ASKER),
    *(lessons.WHEN, lessons.QUOTE, lessons.ANSWER, lessons.ALWAYS, lessons.RESTATED),
)
_SUBJECT_CHARS = 200
_CLUE_CHARS = 200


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
    """Store a finding and give it. If the mailbox has the very same, give that one instead."""
    subject = leave_out_private(subject, "the subject", notify, required=True)
    body = leave_out_private(body, "the body", notify)
    subject = accept_line(subject, redact=redact)
    body = accept_text(body, redact=redact)
    if not subject:
        raise InvalidError("the subject is empty. Say in a few words what was found.")
    if names.fold(agent) != names.EVERYONE:
        check_agent(location, agent)
    by = accept_line(by, "the caller's name")
    fields = {"by": by, **Origin(location).fields(), **code_fields(location, f"{subject}\n{body}")}
    if supersedes:
        fields["supersedes"] = supersedes.key
    with Writer(location, notify) as writer:
        mailbox = writer.mailbox(agent)
        record = _find_repeat(writer, mailbox, subject, body, supersedes)
        if not record:
            fields[RESTATES] = _restated(writer, subject, body, supersedes)
            record = add(writer, mailbox, subject, body, fields)
        if supersedes:
            ledger_edits.supersede(writer, supersedes, record, by)
        if pin:
            ledger_edits.pin(writer, record, by)
    return record


def _restated(writer: Writer, subject: str, body: str, supersedes: Record | None) -> list[str]:
    """Say if a new finding states removed words, and name the forgotten ones among them."""
    snapshot = writer.snapshot
    text = f"{subject}\n{body}"
    if snapshot.withdrawn_words:
        corrected = supersedes.whole.id if supersedes else None
        withdrawn = snapshot.withdrawn_words.ids_in(text) - {corrected}
        if withdrawn:
            writer.notify(
                f"this states again what was withdrawn in {', '.join(sorted(withdrawn))}."
            )
    if not snapshot.forgotten.fingerprints:
        return []
    found = snapshot.forgotten.words.find(text, is_written=True)
    if found:
        writer.notify("this states again words that were forgotten. In this finding they stand.")
    return sorted({place.name for place in found})


def keep(writer: Writer, record: Record, by: str) -> Record:
    """Copy an answer, part or lesson into a written finding that takes its place. Gives that."""
    snapshot = writer.snapshot
    standing = snapshot.standing(record)
    if standing and snapshot.is_withdrawn(record) and standing.is_kept():
        writer.notify(f"{record.id} was already kept as {standing.id}; nothing was added.")
        return standing
    ledger_edits.require_standing(snapshot, record)
    if not standing or not record.is_captured():
        writer.notify(f"{record.id} is a written finding already; nothing was added.")
        return record
    subject = standing.subject
    body = standing.entry.body
    fields = {
        name: value
        for name, value in record.entry.fields.items()
        if name not in _FIELDS_OF_THE_CAPTURE
    }
    if record.is_lesson() and record.field(lessons.WHEN):
        body = f"When: {record.field(lessons.WHEN)}"  # the words by which it is found
    if record.span:
        # The whole answer's subject and files would publish what was not chosen.
        subject = clip(standing.heading, _SUBJECT_CHARS) or subject_of(body)
        if isinstance(fields.get("files"), dict):
            fields["files"] = files_named_in(subject + body, fields["files"])
    fields |= {"by": by, PERSON: snapshot.origin.person, "supersedes": record.key, "kept": True}
    subject = leave_out_private(subject, "the subject", writer.notify, required=True)
    body = leave_out_private(body, "the body", writer.notify)
    subject = accept_line(subject, redact=True)
    body = accept_text(body, redact=True)
    kept = add(writer, snapshot.mailbox(record.agent), subject, body, fields)
    ledger_edits.supersede(writer, record, kept, by)
    return kept


def pin(writer: Writer, record: Record, by: str) -> Record:
    """Pin a finding and give it. A pin is shared, so captured text is first made a written one."""
    if is_captured(record.file):
        record = keep(writer, record, by)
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


def _find_repeat(
    writer: Writer, mailbox: Mailbox, subject: str, body: str, supersedes: Record | None
) -> Record | None:
    """The finding with this very text that makes a new entry needless, if there is one."""
    snapshot = writer.snapshot
    same = list(_with_text(mailbox, snapshot, subject, body))
    standing = [record for record in same if not snapshot.is_withdrawn(record)]
    if supersedes:
        # A finding may be written anew to correct itself, or after it was withdrawn.
        return next((record for record in standing if record.id != supersedes.id), None)
    if standing:
        writer.notify(f"{mailbox.name} already has this finding; nothing was added.")
        return standing[0]
    if not same:
        return None
    last = same[-1]
    writer.notify(
        f"this is {last.id}, which was withdrawn, and it stays so. If it is true after all, "
        f"use `mailbox retract {last.id} --undo`, or write it with --supersedes {last.id}."
    )
    return last


def _with_text(mailbox: Mailbox, snapshot: Snapshot, subject: str, body: str) -> Iterator[Record]:
    """The entries with this subject and body. Only files that hold pieces of both are parsed."""
    clues = [_clue(subject), _clue(body[:_CLUE_CHARS]), _clue(body[-_CLUE_CHARS:])]
    for file in mailbox.files():
        if not is_daily(file.rpartition("/")[2]):
            continue
        try:
            data = read_bytes(mailbox.location.path(file))
        except OSError:
            continue
        is_utf16 = b"\0" in data
        if is_utf16 or all(clue in data for clue in clues):
            for record in snapshot.records(file):
                if record.subject == subject and record.entry.body == body:
                    yield record


def _clue(text: str) -> bytes:
    """The longest stretch of the text that is stored as it is, whatever the file's code page."""
    plain = "".join(c if c.isascii() and c.isprintable() and c != "&" else "\n" for c in text)
    return max(plain.split("\n"), key=len).strip().encode()
