"""Choosing what to forget: by id, by run, by age or by a phrase."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.files import read_text
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.cutting import has_letters, has_own_subject
from mailbox_vault.memory.formats.part_records import part_record, parts_of
from mailbox_vault.memory.formats.phrases import Phrase
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot


@dataclass
class Selection:
    records: list[Record] = field(default_factory=list)
    """The findings and parts whose words are to stay removed."""
    expired: list[Record] = field(default_factory=list)
    """Captured answers that only make room. Their words may be said again."""
    markers: list[str] = field(default_factory=list)
    phrase: Phrase | None = None


def by_ids(snapshot: Snapshot, records: list[Record]) -> Selection:
    """These findings and parts, as they are now."""
    found = []
    for record in records:
        current = snapshot.find(record.key, record.file)
        if not current:
            raise NotFoundError(f"{record.id} has just changed or gone. Look it up again.")
        found.append(_with_lone_title(current))
    return Selection(found)


def of_runs(snapshot: Snapshot, runs: Collection[str], markers: list[str]) -> Selection:
    """The answers and lessons that came from the runs with these keys, and their markers."""
    found = [record for record in _every_finding(snapshot) if record.field("run") in runs]
    return Selection(found, markers=list(filter(None, markers)))


def captured_before(snapshot: Snapshot, time: datetime) -> Selection:
    """The captured text from before that time, except what is pinned. Lessons stay."""
    old = [
        record
        for record in _every_finding_but_lessons(snapshot)
        if record.is_captured() and record.time < time and record.id not in snapshot.ledger.pins
    ]
    return Selection(expired=old)


def with_phrase(snapshot: Snapshot, phrase: Phrase) -> Selection:
    """Each part that holds the phrase. A finding goes whole if its own subject does.

    The sweep takes the lessons that hold it.
    """
    found = []
    for record in _every_finding_but_lessons(snapshot):
        if has_own_subject(record) and phrase.find(record.entry.subject):
            found.append(record)
        else:
            found += _parts_with(record, phrase)
    return Selection(found, phrase=phrase)


def _parts_with(whole: Record, phrase: Phrase) -> list[Record]:
    """The parts that hold the phrase. One goes with the titles above it, if those hold it."""
    spans = phrase.find(whole.entry.body)
    if not spans:
        return []
    parts = parts_of(whole)
    found = []
    position = 0
    for number, part in enumerate(parts, 1):
        if not part.span:
            return [whole]
        start, end = part.span
        if any(first < start and position < last for first, last in spans):
            found.append(part_record(whole, number, position, end, ""))
        elif any(first < end and start < last for first, last in spans):
            found.append(_with_lone_title(part))
        position = end
    is_all = len(found) == len(parts)
    return [whole] if is_all and not has_own_subject(whole) else found


def _with_lone_title(part: Record) -> Record:
    """A part together with the title above it, if no other part stands under that title."""
    if not part.span or not part.heading:
        return part
    start, end = part.span
    spans = [(other.span or (0, 0), other.heading) for other in parts_of(part.whole)]
    gap_start = max((last for (_, last), _ in spans if last <= start), default=0)
    next_heading = next((heading for (first, _), heading in spans if first >= end), "")
    gap = part.whole.entry.body[gap_start:start].rstrip()
    title_start = gap_start + gap.rfind("\n") + 1
    if not has_letters(gap[title_start - gap_start :]) or next_heading.startswith(part.heading):
        return part
    longer = part.with_body(part.whole.entry.body[title_start:end])
    longer.span = (title_start, end)
    return longer


def _every_finding_but_lessons(snapshot: Snapshot) -> Iterator[Record]:
    return (record for record in _every_finding(snapshot) if not record.is_lesson())


def _every_finding(snapshot: Snapshot) -> Iterator[Record]:
    """The findings in the vault, and then those that only the safety copies have."""
    location = snapshot.location
    seen: set[tuple[str, int]] = set()
    paths = [
        (file, location.path(file))
        for mailbox in all_mailboxes(location)
        for file in mailbox.finding_files()
    ]
    for tree in safety_copies.generations(location):
        paths += safety_copies.copied_files(tree.top)
    for file, path in paths:
        name = file.rpartition("/")[2]
        has_rules = name == filenames.RULES and filenames.is_learned(file)
        if not (has_rules or filenames.holds_findings(name)) or not filenames.kind(file):
            continue
        text = read_text(path)
        if (file, hash(text)) not in seen:
            seen.add((file, hash(text)))
            yield from snapshot.parse(file, text)
