"""From the parts that were ranked to the findings in their files, as far as they stand."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TypeVar

from mailbox_vault.memory.formats.part_records import part_record
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import passages, slices
from mailbox_vault.memory.search.candidates import Hit
from mailbox_vault.memory.search.part_ranking import PartScore, SearchResult
from mailbox_vault.memory.store.snapshot import Snapshot

_Scored = TypeVar("_Scored", PartScore, SearchResult)

_USERS_VAULT_FACTOR = 0.6
"""What a score from the user's own vault counts for, beside one from the project's."""
_SAME_MEANING = 0.8
"""From this closeness on, a finding seems to say the same in other words."""
_REPEATED_SHARE = 0.8
"""A part is a repeat if this share of its stems is in one part that has been told."""
_SHORT_PART = 8
"""A part with fewer stems than this is a repeat only if all of them are."""


class Match:
    """A finding or a part to show, and the words to show for it."""

    __slots__ = ("by_meaning", "part", "quote", "record")

    def __init__(
        self, record: Record, quote: str, part: str | None = None, *, by_meaning: bool = False
    ) -> None:
        self.record = record
        self.quote = quote
        """One line to show after the id, date and labels."""
        self.part = part
        """Where `record` is a whole finding: the id of the part that is quoted."""
        self.by_meaning = by_meaning
        """Of a finding that is alike: whether it seems to say the same in other words."""


class Resolver:
    """Reads what the index found from the Markdown files, each slice only once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._slices: dict[tuple[Snapshot, int], dict[str, Record]] = {}
        self._wholes: dict[tuple[Snapshot, int], Record | None] = {}

    def whole(self, vault: Snapshot, hit: Hit) -> Record | None:
        """The finding, or None if it has changed since it was indexed."""
        if (vault, hit.row) not in self._wholes:
            record = self._slice(vault, hit).get(hit.id)
            if record and slices.digest(record) != hit.digest:
                record = None
            self._wholes[vault, hit.row] = record
        return self._wholes[vault, hit.row]

    def part(self, vault: Snapshot, part: PartScore) -> Record | None:
        whole = self.whole(vault, part.hit)
        if not whole or part.hit.part_count == 1:
            return whole
        layout = part.layout
        return part_record(whole, part.number + 1, layout.start, layout.end, layout.heading)

    def parts(
        self, parts: list[tuple[Snapshot, PartScore]], told: set[str], quoted: list[set[str]]
    ) -> Iterator[Match]:
        """The parts that are new to the agent. A correction stands in for what it corrects.

        As it goes, it adds their ids to `told` and their stems to `quoted`.
        """
        quoted.extend(part.stems() for _, part in parts if part.is_among(told))
        for vault, part in parts:
            if part.is_among(told) or (part.hit.captured and _is_repeat(part.stems(), quoted)):
                continue
            found = self.part(vault, part)
            if not found:
                continue
            record = self._snapshot.standing(found)
            if not record or record.id in told or record.whole.id in told:
                continue
            told.add(record.id)
            if record.id == found.id:
                quoted.append(part.stems())
            yield Match(record, passages.quote(record))

    def wholes(self, parts: list[PartScore], without: Collection[str]) -> Iterator[Match]:
        """The findings that these parts belong to, unless they are withdrawn or corrected."""
        for part in parts:
            if part.hit.id in without:
                continue
            found = self.whole(self._snapshot, part.hit)
            if not found:
                continue
            record = self._snapshot.standing(found)
            if record and record.id == found.id:
                by_meaning = part.is_as_close_as(_SAME_MEANING)
                yield Match(record, passages.quote(record), by_meaning=by_meaning)

    def _slice(self, vault: Snapshot, hit: Hit) -> dict[str, Record]:
        """The findings of the hit's slice, by their ids."""
        if (vault, hit.slice_id) not in self._slices:
            records = slices.records(vault, hit.file, hit.slice_start, hit.slice_end)
            self._slices[vault, hit.slice_id] = {record.id: record for record in records}
        return self._slices[vault, hit.slice_id]


def merge_vaults(
    vaults: list[Snapshot], answers: list[list[_Scored]]
) -> list[tuple[Snapshot, _Scored]]:
    """Each vault's answer in one list, best first. Any vault after the first is the user's."""

    def weighted_score(found: tuple[Snapshot, _Scored]) -> float:
        vault, scored = found
        return scored.score if vault is vaults[0] else scored.score * _USERS_VAULT_FACTOR

    merged = []
    for vault, answer in zip(vaults, answers, strict=True):
        merged += [(vault, scored) for scored in answer]
    return sorted(merged, key=weighted_score, reverse=True)


def _is_repeat(stems: set[str], quoted: list[set[str]]) -> bool:
    """Whether a part says what a quoted one did. Agents repeat themselves, and `keep` copies."""
    needed = len(stems) if len(stems) < _SHORT_PART else _REPEATED_SHARE * len(stems)
    return any(len(stems & other) >= needed for other in quoted)
