"""A file's text as findings, each with its id and its time."""

from __future__ import annotations

from collections import Counter
from datetime import datetime

from mailbox_vault.core import names
from mailbox_vault.core.ids import is_short_hash, short_hash
from mailbox_vault.core.text import one_line
from mailbox_vault.core.times import parse_time, stamp
from mailbox_vault.memory.formats.conflicts import has_markers, is_nested, sides
from mailbox_vault.memory.formats.filenames import agent_of, is_captured
from mailbox_vault.memory.formats.markdown import flatten
from mailbox_vault.memory.formats.parser import TANGLED, Entry, parse_entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    pass


class Record:
    """A finding as it stands in its file, before the ledger has its say; or a part of one."""

    __slots__ = (
        "_whole",
        "day",
        "entry",
        "file",
        "heading",
        "id",
        "is_report",
        "is_users",
        "key",
        "position",
        "span",
        "time",
    )

    def __init__(self, id: str, file: str, entry: Entry, time: datetime, day: str) -> None:
        self.id = id
        """A part's is `ID.N`."""
        self.key = id
        """What the ledger calls it. A part's key names its words, and not its number."""
        self.file = file
        self.entry = entry
        self.time = time
        self.day = day
        """The date where it was written."""
        self.position = 0
        self.is_report = False
        self.is_users = False
        """Whether it is from the user's own vault."""
        self.span: tuple[int, int] | None = None
        """Where a part is in the whole finding's body."""
        self.heading = ""
        """What a part must be shown with, besides the subject."""
        self._whole: Record | None = None

    @property
    def whole(self) -> Record:
        """The finding, as it is in its file, that this one was cut from."""
        return self._whole or self

    def with_body(self, body: str) -> Record:
        """A copy that says only this."""
        entry = Entry(self.entry.subject)
        entry.body, entry.fields, entry.flaw = body, self.entry.fields, self.entry.flaw
        copy = Record(self.id, self.file, entry, self.time, self.day)
        for name in ("key", "position", "is_report", "is_users", "span", "heading"):
            setattr(copy, name, getattr(self, name))
        copy._whole = self.whole
        return copy

    @property
    def agent(self) -> str:
        return agent_of(self.file)

    @property
    def subject(self) -> str:
        return self.entry.subject or "(no subject)"

    def field(self, name: str) -> str | None:
        value = self.entry.fields.get(name)
        return value if isinstance(value, str) else None

    def is_captured(self) -> bool:
        return bool(self.entry.fields.get("captured")) or is_captured(self.file)

    def is_kept(self) -> bool:
        """Whether it is the written copy that `keep` made of captured text."""
        return bool(self.entry.fields.get("kept"))

    def gist(self) -> str:
        """As much of the body as a line could hold; for a report, its verdict."""
        is_kept_whole = self.entry.fields.get("kept") and "." not in (
            self.field("supersedes") or ""
        )
        if not self.span and (self.is_report or self.is_captured() or is_kept_whole):
            from mailbox_vault.memory.formats.reports import verdict

            return verdict(self.entry.body, titled=self.is_report)
        body = self.entry.body.strip()
        return flatten(body[:3000]) + "…" * (len(body) > 3000)

    def order(self) -> tuple[datetime, str, int]:
        return self.time, self.file, self.position


def identify(agent: str, day: str, text: str) -> dict[str, Entry]:
    """A file's entries by id, from both sides of any conflict. A repeat counts once."""
    found: dict[str, Entry] = {}
    for entry in _entries_of_all_sides(text):
        id = entry.fields.get("id")
        if not isinstance(id, str) or not is_short_hash(id):
            id = derived_id(agent, day, entry.time_text, entry.subject)
        if (first := found.get(id)) and not _same(first, entry):
            if first.is_readable() or not entry.is_readable():
                id = short_hash(id, entry.subject, entry.body)
            else:  # the whole copy takes the id of the one that was cut short
                found[short_hash(id, "flawed")] = found.pop(id)
        found.setdefault(id, entry)
    return found


def derived_id(agent: str, day: str, time_text: str | None, subject: str) -> str:
    """The id of an entry that does not state one."""
    time = parse_time(time_text or "", day=day)
    when = stamp(time) if time else day
    return short_hash(names.fold(agent), when, names.clean(one_line(subject)))


def _entries_of_all_sides(text: str) -> list[Entry]:
    versions = sides(text)
    entries = [entry for side in versions for entry in parse_entries(side)]
    if len(versions) == 1 or not is_nested(text):
        return entries
    readings = Counter((entry.subject, entry.time_text, entry.body) for entry in entries)
    doubtful = [
        entry
        for entry in entries
        if not entry.as_written
        and readings[entry.subject, entry.time_text, entry.body] < len(versions)
    ]
    has_rivals = len({reading[:2] for reading in readings}) < len(readings)
    is_misshapen = any(entry.ours or entry.time_text is None for entry in doubtful)
    if has_rivals or is_misshapen or any(map(has_markers, versions)):
        for entry in doubtful:
            entry.flaw = entry.flaw or TANGLED
    return [
        entry for entry in entries if entry.ours or entry.body or not has_markers(entry.subject)
    ]


def entries_in(text: str) -> list[Entry]:
    """The same where no id is needed."""
    return list(identify("", "2000-01-01", text).values())


def _same(a: Entry, b: Entry) -> bool:
    return (a.subject, a.body, a.is_readable()) == (b.subject, b.body, b.is_readable())
