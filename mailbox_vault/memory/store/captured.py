"""Agents' answers and reports, which stay on this machine unless somebody keeps them."""

from __future__ import annotations

from mailbox_vault.core import limits, names, times
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import CAPTURED
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.formats.small_talk import says_something

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from datetime import datetime

    from mailbox_vault.memory.store.mailboxes import Mailbox
    from mailbox_vault.memory.store.writer import Writer

_ASKED = 1000
_HOST_ERRORS = ("API Error:", "API Error (", "[Request interrupted")
_CUT = "\n\n(The report was cut here, at the limit of 1 MiB.)"
_FILED = "captured.txt"
"""In the vault's state: the id and file of each answer, so that a repeat is known quickly."""


class Answer:
    """Text made fit to store: nothing private, no secret, and within the limit."""

    __slots__ = ("asked", "fields", "subject", "text", "time")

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
        self.asked = clip(one_line(cleaned(asked)[: 4 * _ASKED]), _ASKED)
        self.time = time or times.now()
        self.subject = clip(one_line(cleaned(subject)), 200)
        """Empty unless the text came with a title."""
        self.fields = fields or {}
        """More for the entry's comment: `kind`, `branch`, `commit`, `files`, `source`."""

    def is_worth_keeping(self) -> bool:
        is_hosts = self.text.startswith(_HOST_ERRORS)
        return bool(self.subject) or (says_something(self.text) and not is_hosts)

    def id(self, agent: str) -> str:
        """The same for the same words, so that a repeat is kept once and stays withdrawn."""
        return short_hash(names.fold(agent), CAPTURED, self.subject, " ".join(self.text.split()))


def cleaned(text: str) -> str:
    text = guard(well_formed(without_private(text)), "the answer", redact=True).strip()
    if len(data := text.encode()) <= limits.TEXT_BYTES:
        return text
    return data[: limits.TEXT_BYTES - len(_CUT)].decode(errors="ignore") + _CUT


def capture(
    writer: Writer, agent: str, run: str, answers: Iterable[Answer], *, are_new: bool = False
) -> list[tuple[str, str]]:
    """File a run's answers. Gives the id and file of each that was new and said something.

    `are_new` says that the caller has looked for repeats in other runs.
    """
    mailbox = writer.snapshot.mailbox(agent)
    filed = b"" if are_new else _read(writer.location.state(_FILED))
    by_day: dict[str, dict[str, Answer]] = {}
    for answer in filter(Answer.is_worth_keeping, answers):
        if not _is_filed(writer, filed, id := answer.id(mailbox.name)):
            by_day.setdefault(times.local_date(answer.time), {}).setdefault(id, answer)
    stored: dict[str, str] = {}
    for day in by_day.values():
        file = _file(mailbox, run, next(iter(day.values())).time)
        there = _read(writer.location.path(file))
        new = {id: a for id, a in day.items() if _mark(id) not in there and id not in stored}
        if new:
            writer.append(file, "".join(_entry(id, a, mailbox.name, run) for id, a in new.items()))
            stored |= dict.fromkeys(new, file)
    if stored:
        _note(writer.location.state(_FILED), stored)
    return list(stored.items())


def _entry(id: str, answer: Answer, agent: str, run: str) -> str:
    fields = {"id": id, "by": agent, "captured": True, "run": run, "asked": answer.asked}
    subject = answer.subject or subject_of(answer.text)
    return render_entry(subject, answer.time, answer.text, fields | answer.fields)


def _file(mailbox: Mailbox, run: str, time: datetime) -> str:
    """The run's file for that day, named after the time of its first answer."""
    local = time.astimezone().isoformat()
    day, end = local[:10], f"_{short_hash(run)}.md"
    known = (f for f in mailbox.captured_files() if f.endswith(end) and f"/{day}_" in f)
    return next(known, f"{mailbox.file(CAPTURED)}/{day}_{local[11:19].replace(':', '')}{end}")


def _is_filed(writer: Writer, filed: bytes, id: str) -> bool:
    if (at := filed.rfind(f"\n{id} ".encode())) < 0:
        return False
    file = filed[at + len(id) + 2 : at + 1000].partition(b"\n")[0].decode(errors="replace")
    return _mark(id) in _read(writer.location.path(file))


def _mark(id: str) -> bytes:
    return f'"id":"{id}"'.encode()


def _read(path: str) -> bytes:
    try:
        return read_bytes(path)
    except (OSError, ValueError):
        return b""


def _note(path: str, stored: dict[str, str]) -> None:
    try:
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write("".join(f"\n{id} {name}" for id, name in stored.items()))
    except OSError:
        pass  # at worst, a repeat in another run is kept twice
