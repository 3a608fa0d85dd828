"""From the parts that were ranked to the findings in their files, as far as they stand."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TypeVar

from mailbox_vault.memory.formats.part_records import part_record
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.user_words import prompt_of
from mailbox_vault.memory.search import passages, slices
from mailbox_vault.memory.search.candidates import Hit, IndexedPart
from mailbox_vault.memory.search.part_ranking import PartScore, SearchResult
from mailbox_vault.memory.store.snapshot import Snapshot

_Scored = TypeVar("_Scored", PartScore, SearchResult)

_USERS_VAULT_FACTOR = 0.6
"""What a score from the user's own vault counts for, beside one from the project's."""
_SAME_MEANING = 0.8
"""From this closeness on, a finding seems to say the same in other words."""


class Match:
    """A finding or a part to show, and the words to show for it."""

    __slots__ = ("by_meaning", "is_aside", "is_earlier", "is_surplus", "quote", "record", "words")

    def __init__(self, record: Record, quote: str, *, by_meaning: bool = False) -> None:
        self.record = record
        self.quote = quote
        """One line to show after the id, date and labels."""
        self.by_meaning = by_meaning
        """Of a finding that is alike: whether it seems to say the same in other words."""
        self.words: list[str] = []
        """The words of the query by which it was found."""
        self.is_earlier = False
        """Whether its run said more on the point later, which comes before it."""
        self.is_aside = False
        """Whether it is such a later word, and is given only for the sake of a match to come."""
        self.is_surplus = False
        """Whether it is one more than was asked for, which only shows that more is known."""


class Resolver:
    """Reads what the index found from the Markdown files, each slice only once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._slices: dict[tuple[Snapshot, int], dict[str, Record]] = {}
        self._wholes: dict[tuple[Snapshot, int], Record | None] = {}

    def whole(self, vault: Snapshot, hit: Hit) -> Record | None:
        """The finding, or None if it has changed since it was indexed."""
        if (vault, hit.row) not in self._wholes:
            record = self._slice(vault, hit).get(hit.id.partition(".")[0])
            if record and record.id != hit.id:
                record = prompt_of(record)
            if record and slices.digest(record) != hit.digest:
                record = None
            self._wholes[vault, hit.row] = record
        return self._wholes[vault, hit.row]

    def part(self, vault: Snapshot, part: IndexedPart) -> Record | None:
        whole = self.whole(vault, part.hit)
        if not whole or part.hit.part_count == 1:
            return whole
        layout = part.layout
        return part_record(whole, part.number + 1, layout.start, layout.end, layout.heading)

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
