"""From what the index chose to the findings in their files, as far as they stand."""

from __future__ import annotations

from mailbox_vault.memory.formats.part_records import part_record
from mailbox_vault.memory.search import passages, slices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from mailbox_vault.memory.search.candidates import Hit
    from mailbox_vault.memory.search.ranking import Choice
    from mailbox_vault.memory.store.snapshot import Record, Snapshot

_SAME = 0.8
_FEWEST_COMPARED = 8


class Match:
    __slots__ = ("by_meaning", "part", "quote", "record")

    def __init__(self, record: Record, quote: str, part: str | None = None) -> None:
        self.record = record
        self.quote = quote
        """One line to show after the id, date and labels."""
        self.part = part
        """Where `record` is a whole finding: the id of the part that is quoted."""
        self.by_meaning = False
        """Of a finding that is alike: whether it seems to say the same in other words."""


class Resolver:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._slices: dict[tuple[Snapshot, int], dict[str, Record]] = {}
        self._wholes: dict[Hit, Record | None] = {}

    def whole(self, vault: Snapshot, hit: Hit) -> Record | None:
        """None if the file has changed since it was indexed."""
        if hit not in self._wholes:
            if (key := (vault, hit.place[0])) not in self._slices:
                self._slices[key] = {x.id: x for x in slices.records(vault, hit.file, *hit.bytes)}
            record = self._slices[key].get(hit.id)
            self._wholes[hit] = record if record and slices.digest(record) == hit.digest else None
        return self._wholes[hit]

    def part(self, vault: Snapshot, choice: Choice) -> Record | None:
        whole = self.whole(vault, choice.hit)
        if not whole or choice.hit.parts == 1:
            return whole
        return part_record(whole, choice.number + 1, choice.start, choice.end, choice.heading)

    def parts(
        self, choices: list[tuple[Snapshot, Choice]], told: set[str], quoted: list[set[str]]
    ) -> Iterator[Match]:
        """A correction stands in for what it corrects. Adds to `told` and `quoted` as it goes."""
        quoted += [choice.stems() for _, choice in choices if choice.is_among(told)]
        for vault, choice in choices:
            if choice.is_among(told) or (choice.hit.captured and _repeats(choice.stems(), quoted)):
                continue
            found = self.part(vault, choice)
            record = found and self._snapshot.standing(found)
            if record and record.id not in told and record.whole.id not in told:
                told.add(record.id)
                if found and record.id == found.id:
                    quoted.append(choice.stems())
                yield Match(record, passages.quote(record))

    def wholes(self, choices: list[Choice], without: Collection[str]) -> Iterator[Match]:
        for choice in choices:
            found = None if choice.hit.id in without else self.whole(self._snapshot, choice.hit)
            if found and (record := self._snapshot.standing(found)) and record.id == found.id:
                match = Match(record, passages.quote(record))
                match.by_meaning = (choice.closeness() or 0) >= _SAME
                yield match


def _repeats(stems: set[str], quoted: list[set[str]]) -> bool:
    """Agents say the same again, and `keep` copies a captured text."""
    needed = _SAME * len(stems) if len(stems) >= _FEWEST_COMPARED else len(stems)
    return any(len(stems & other) >= needed for other in quoted)
