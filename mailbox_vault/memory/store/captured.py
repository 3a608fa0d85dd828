"""Storing agents' answers and reports, which stay on this machine unless somebody keeps them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from mailbox_vault.core import limits, names, times
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.formats.entries import render_entry, states_id
from mailbox_vault.memory.formats.filenames import CAPTURED, run_file_ending
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record, files_named_in
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.formats.small_talk import is_host_message, says_something
from mailbox_vault.memory.formats.user_words import PROMPT, is_asked_by_user
from mailbox_vault.memory.store.echoes import Echoes, Sources
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Writer

_ASKED_CHARS = 1000
_SUBJECT_CHARS = 200
_CUT_NOTE = "\n\n(The report was cut here, at the limit of 1 MiB.)"
_ANSWER_LIST = "captured.txt"
"""In the vault's state: a line with each answer's id and file, by which repeats are found."""


class Answer:
    """Text made fit to store: nothing private, no secret, and within the limit."""

    __slots__ = ("as_said", "asked", "fields", "sources", "subject", "text", "time")

    def __init__(
        self,
        text: str,
        asked: str = "",
        *,
        time: datetime | None = None,
        subject: str = "",
        fields: dict[str, object] | None = None,
    ) -> None:
        self.text = cleaned(text)
        self.asked = clip(one_line(cleaned(asked)[: 4 * _ASKED_CHARS]), _ASKED_CHARS)
        self.time = time or times.now()
        self.subject = clip(one_line(cleaned(subject)), _SUBJECT_CHARS)
        """Empty unless the text came with a title."""
        self.fields = fields or {}
        """More for the entry's comment, such as `kind`, `branch` and `source`."""
        self.sources = Sources({}, self.time.timestamp())
        """What of our memory it may quote."""
        self.as_said = ""
        """The text as it came, if that may differ. Its id is made from this."""

    def is_worth_keeping(self) -> bool:
        if self.subject:
            return True
        return says_something(self.text) and not is_host_message(self.text)

    def prompt_alone(self, agent: str) -> Answer | None:
        """What the user stated, as a text to store in place of an answer that adds nothing."""
        said = own_words(self.asked)
        if not said or not is_asked_by_user(agent, self.fields):
            return None
        from mailbox_vault.memory.formats.statements import statement

        if statement(said, self.text) != said:
            return None
        alone = Answer(said, time=self.time, fields={PROMPT: True})
        alone.sources = self.sources
        return alone

    def id(self, agent: str) -> str:
        """An id that comes from the words, so that a repeat is kept once and stays withdrawn."""
        words = " ".join((self.as_said or self.text).split())
        return short_hash(names.fold(agent), CAPTURED, self.subject, words)


def cleaned(text: str) -> str:
    """The text without private passages, with secrets masked, and cut at the limit."""
    text = guard(well_formed(without_private(text)), "the answer", redact=True).strip()
    data = text.encode()
    if len(data) <= limits.TEXT_BYTES:
        return text
    return data[: limits.TEXT_BYTES - len(_CUT_NOTE)].decode(errors="ignore") + _CUT_NOTE


def capture(
    writer: Writer, agent: str, run: str, answers: Iterable[Answer], *, are_new: bool = False
) -> list[tuple[str, str]]:
    """Store a run's answers. Gives the id and file of each that was new and said something.

    `are_new` says that the caller has looked for repeats in other runs.
    """
    location = writer.location
    snapshot = writer.snapshot
    mailbox = Mailbox(location, agent)
    answer_list = b"" if are_new else _read(location.state(_ANSWER_LIST))
    by_day: dict[str, dict[str, Answer]] = {}
    for given in answers:
        answer = _if_new(snapshot, answer_list, given, mailbox.name)
        if not answer:
            continue
        id = answer.id(mailbox.name)
        if admit(snapshot, answer, id, agent):
            by_day.setdefault(times.local_date(answer.time), {}).setdefault(id, answer)
    stored: dict[str, str] = {}
    for answers_of_day in by_day.values():
        first = next(iter(answers_of_day.values()))
        file = _file_of_run(mailbox, run, first.time)
        present = _read(location.path(file))
        entries = []
        for id, answer in answers_of_day.items():
            if id not in stored and not states_id(present, id):
                entries.append(_entry(id, answer, mailbox.name, run))
                stored[id] = file
        if entries:
            writer.append(file, "".join(entries))
    if stored:
        _add_to_answer_list(location, stored)
    return list(stored.items())


def _if_new(snapshot: Snapshot, answer_list: bytes, answer: Answer, agent: str) -> Answer | None:
    """The answer, or else its prompt: the rule in that is not lost with an `Understood.`"""
    location = snapshot.location
    file = _stored_in(location, answer_list, answer.id(agent))
    if not file and answer.is_worth_keeping():
        return answer
    alone = answer.prompt_alone(agent)
    if not alone or _stored_in(location, answer_list, alone.id(agent)):
        return None
    stored = snapshot.find(answer.id(agent), file) if file else None
    if stored and own_words(stored.field("asked") or "") == alone.text:
        return None
    return alone if alone.is_worth_keeping() else None


def admit(snapshot: Snapshot, answer: Answer, id: str, agent: str) -> bool:
    """Take echoes and forgotten words out of a text, and say whether anything is left to store.

    Nothing is if all of it was forgotten or withdrawn, under this id or any other.
    """
    if id in snapshot.forgotten:
        return False
    is_note = bool(answer.subject)
    if not (is_note or answer.as_said):  # an import asks twice
        _take_echoes(snapshot, answer, agent)
    entry = Entry(answer.subject)
    entry.body = answer.text
    entry.fields = {"captured": True, **answer.fields}
    if is_note:
        entry.fields["source"] = "a note"
    else:
        entry.fields["run"] = "a run"
    record = Record("", "", entry, answer.time, times.local_date(answer.time))
    left = snapshot.forgotten.remainder(record)
    if not left:
        return False
    if left is not record:
        answer.text = left.entry.body
        answer.asked = ""
        answer.subject = answer.subject and left.entry.subject
        answer.fields = {name: left.entry.fields[name] for name in answer.fields}
    repeated = snapshot.repeated_withdrawals(left)
    if repeated:
        from mailbox_vault.memory.formats.cutting import without_words

        return without_words(left, repeated) is not None
    return answer.is_worth_keeping()


def _take_echoes(snapshot: Snapshot, answer: Answer, agent: str) -> None:
    """Cut what the answer and its prompt repeat of our memory."""
    echoes = Echoes(snapshot, agent, answer.sources)
    answer.as_said = answer.text
    answer.text = echoes.taken_from(answer.text)
    before_cuts = answer.asked
    if answer.text != answer.as_said:
        before_cuts += f"\n{answer.as_said}"
        files = answer.fields.get("files")
        if isinstance(files, dict):
            answer.fields["files"] = files_named_in(answer.text, files)
    # A prompt goes with the forgotten words that it has, or that it led to.
    if snapshot.forgotten.has_words_in(before_cuts):
        answer.asked = ""
    answer.asked = echoes.taken_from(answer.asked)


def _entry(id: str, answer: Answer, agent: str, run: str) -> str:
    fields = {"id": id, "by": agent, "captured": True, "run": run, "asked": answer.asked}
    subject = answer.subject or subject_of(answer.text)
    return render_entry(subject, answer.time, answer.text, fields | answer.fields)


def _file_of_run(mailbox: Mailbox, run: str, time: datetime) -> str:
    """The run's file for that day. A new one is named after the time of its first answer."""
    day = times.local_date(time)
    # A file that has been shared must gain nothing once sharing is switched off.
    is_shared = mailbox.location.choices().get("share_captured")
    ending = run_file_ending(run, is_shared=bool(is_shared))
    for file in mailbox.captured_files():
        if file.endswith(ending) and f"/{day}_" in file:
            return file
    return f"{mailbox.file(CAPTURED)}/{day}_{time.astimezone():%H%M%S}{ending}"


def _stored_in(location: Location, answer_list: bytes, id: str) -> str:
    """The file that the list names for this answer, if that still holds it."""
    _, found, rest = answer_list.rpartition(f"\n{id} ".encode())
    if not found:
        return ""
    file = rest.partition(b"\n")[0].decode(errors="replace")
    return file if states_id(_read(location.path(file)), id) else ""


def ids_captured_here(location: Location) -> set[str]:
    """The answers that this clone captured or imported, and that no teammate sent."""
    lines = _read(location.state(_ANSWER_LIST)).decode(errors="replace").split("\n")
    return {line.partition(" ")[0] for line in lines}


def _add_to_answer_list(location: Location, stored: dict[str, str]) -> None:
    """Add without syncing: at worst, a repeat in another run is kept twice."""
    path = location.state(_ANSWER_LIST)
    lines = "".join(f"\n{id} {file}" for id, file in stored.items())
    with suppress(OSError), open(path, "ab") as answer_list:
        answer_list.write(lines.encode(errors="replace"))


def _read(path: str) -> bytes:
    try:
        return read_bytes(path)
    except (OSError, ValueError):
        return b""
