"""A file's text as findings, each with its id and its time."""

from __future__ import annotations

from collections import Counter
from datetime import datetime

from mailbox_vault.core import names
from mailbox_vault.core.ids import is_short_hash, short_hash
from mailbox_vault.core.text import one_line
from mailbox_vault.core.times import parse_time, stamp
from mailbox_vault.memory.formats.conflicts import has_markers, is_nested, sides
from mailbox_vault.memory.formats.filenames import agent_of, is_captured, is_learned
from mailbox_vault.memory.formats.markdown import flat_lines
from mailbox_vault.memory.formats.parser import TANGLED, Entry, parse_entries

_LONGEST_GIST = 3000


class Record:
    """A finding as it stands in its file, whatever the ledger says of it; or a part of one."""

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
        """A part's id is `ID.N`."""
        self.key = id
        """What the ledger calls it. A part's key names its words, and not its number."""
        self.file = file
        self.entry = entry
        self.time = time
        self.day = day
        """The date where it was written."""
        self.position = 0
        """Its place among its file's findings."""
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
        """A copy with another body, whose `whole` is still the finding in the file."""
        entry = Entry(self.entry.subject)
        entry.body = body
        entry.fields = self.entry.fields
        entry.flaw = self.entry.flaw
        copy = Record(self.id, self.file, entry, self.time, self.day)
        copy.key = self.key
        copy.position = self.position
        copy.is_report = self.is_report
        copy.is_users = self.is_users
        copy.span = self.span
        copy.heading = self.heading
        copy._whole = self.whole
        return copy

    @property
    def agent(self) -> str:
        return agent_of(self.file)

    @property
    def subject(self) -> str:
        return self.entry.subject or "(no subject)"

    def field(self, name: str) -> str | None:
        """A field of the entry's comment, if it is there and is text."""
        value = self.entry.fields.get(name)
        return value if isinstance(value, str) else None

    def session(self) -> str | None:
        """The key of the run that it came from. For an unnamed subagent, that of its session."""
        return self.field("session") or self.field("run")

    def is_captured(self) -> bool:
        """Whether nobody chose to write it down: an answer, a prompt or a lesson."""
        return bool(self.entry.fields.get("captured")) or is_captured(self.file)

    def is_lesson(self) -> bool:
        return is_learned(self.file)

    def is_note(self) -> bool:
        """Whether it was imported from a note, and not from a session."""
        source = self.field("source")
        return bool(source) and self.field("run") in (None, source)

    def is_kept(self) -> bool:
        """Whether it is the written copy that `keep` made of captured text."""
        return bool(self.entry.fields.get("kept"))

    def gist(self) -> str:
        """As much of the body as a line could hold; for a report, its verdict. See `flat_lines`."""
        is_kept_part = "." in (self.field("supersedes") or "")
        is_kept_answer = self.is_kept() and not is_kept_part
        if not self.span and (self.is_report or self.is_captured() or is_kept_answer):
            # Imported here, because most commands show no report.
            from mailbox_vault.memory.formats.reports import verdict

            return verdict(self.entry.body, titled=self.is_report)
        body = self.entry.body.strip()
        if len(body) > _LONGEST_GIST:
            return flat_lines(body[:_LONGEST_GIST]) + "…"
        return flat_lines(body)

    def order(self) -> tuple[datetime, str, int]:
        """The key that sorts findings from oldest to newest."""
        return self.time, self.file, self.position


def files_named_in(text: str, files: dict[str, object]) -> dict[str, object]:
    """Those entries of a finding's field `files` that this piece of it names."""
    return {file: version for file, version in files.items() if file.rpartition("/")[2] in text}


def entries_by_id(agent: str, day: str, text: str) -> dict[str, Entry]:
    """A file's entries by id, from both sides of any conflict. A repeat counts once."""
    found: dict[str, Entry] = {}
    for entry in _entries_of_all_sides(text):
        entry_id = entry.fields.get("id")
        if not isinstance(entry_id, str) or not is_short_hash(entry_id):
            entry_id = derived_id(agent, day, entry.time_text, entry.subject)
        first = found.get(entry_id)
        if first and not _is_repeat(first, entry):
            if first.is_readable() or not entry.is_readable():
                entry_id = short_hash(entry_id, entry.subject, entry.body)
            else:  # the whole copy takes the id of the one that was cut short
                found[short_hash(entry_id, "flawed")] = found.pop(entry_id)
        found.setdefault(entry_id, entry)
    return found


def entries_in(text: str) -> list[Entry]:
    """A file's entries as `entries_by_id` finds them, for a caller that does not need their ids."""
    return list(entries_by_id(agent="", day="2000-01-01", text=text).values())


def derived_id(agent: str, day: str, time_text: str | None, subject: str) -> str:
    """The id of an entry that does not state one."""
    time = parse_time(time_text or "", day=day)
    when = stamp(time) if time else day
    return short_hash(names.fold(agent), when, names.clean(one_line(subject)))


def _entries_of_all_sides(text: str) -> list[Entry]:
    versions = sides(text)
    entries = [entry for version in versions for entry in parse_entries(version)]
    if len(versions) == 1 or not is_nested(text):
        return entries
    _mark_tangled(entries, versions)
    return [entry for entry in entries if not _is_stray_marker(entry)]


def _mark_tangled(entries: list[Entry], versions: list[str]) -> None:
    """Give the flaw TANGLED to entries that nested conflicts may have made of others' pieces.

    In doubt are those that neither have their recorded length nor read the same in all versions.
    They are marked if anything else shows that the versions did not come apart cleanly.
    """
    readings = Counter((entry.subject, entry.time_text, entry.body) for entry in entries)
    doubtful = [
        entry
        for entry in entries
        if not entry.as_written
        and readings[entry.subject, entry.time_text, entry.body] < len(versions)
    ]
    heads = {(subject, time_text) for subject, time_text, _ in readings}
    has_rival_bodies = len(heads) < len(readings)
    is_misshapen = any(entry.ours or entry.time_text is None for entry in doubtful)
    if has_rival_bodies or is_misshapen or any(map(has_markers, versions)):
        for entry in doubtful:
            entry.flaw = entry.flaw or TANGLED


def _is_stray_marker(entry: Entry) -> bool:
    """Whether the entry is only a conflict marker that was left over and read as a note."""
    return not entry.ours and not entry.body and has_markers(entry.subject)


def _is_repeat(first: Entry, second: Entry) -> bool:
    return (
        first.subject == second.subject
        and first.body == second.body
        and first.is_readable() == second.is_readable()
    )
