"""From the parts that passed the gate to the lines to tell: each point once, and its last word."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import passages, threads
from mailbox_vault.memory.search.candidates import Hit, PartLayout
from mailbox_vault.memory.search.index import Index
from mailbox_vault.memory.search.matches import Match, Resolver
from mailbox_vault.memory.search.part_ranking import PartScore
from mailbox_vault.memory.search.substance import FEWEST_WORDS, substance, total_substance
from mailbox_vault.memory.search.words import Stemmer
from mailbox_vault.memory.store.snapshot import Snapshot

_SAME_POINT_SHARE = 0.5
"""Another part is on a part's point if it has this much of the sentence that matched."""
_REPEATED_SHARE = 0.5
"""It says the same if it also has this much of what that sentence adds to the query."""
_MOST_RIVALS = 30
"""This many of the best parts are searched for a newer one on the same point."""
_SENTENCE_END = r"(?<=[.!?])\s+|[\n。]"


class Lineup:
    """Remembers what it has given, so that later questions bring nothing twice.

    `told` has the ids that the agent knows, and grows.
    """

    def __init__(self, snapshot: Snapshot, told: set[str], stemmer: Stemmer) -> None:
        self._snapshot = snapshot
        self._told = told
        self._stemmer = stemmer
        self._resolver = Resolver(snapshot)
        self._said: list[set[str]] = []
        """The stems of each part that the agent has, or that only repeats one of those."""

    def matches(self, parts: list[tuple[Index, PartScore]]) -> Iterator[Match]:
        """The parts that are new to the agent. A correction stands in for what it corrects."""
        self._said += [set(part.stems()) for _, part in parts if part.is_among(self._told)]
        answers = [found for found in parts[:_MOST_RIVALS] if found[1].hit.captured]
        answers.sort(key=lambda found: _order(found[1].hit), reverse=True)
        for index, part in parts:
            record = self._new_record(index, part.hit, part.number, part.layout)
            if not record:
                continue
            if not record.is_captured():
                self._said.append(set(part.stems()))
                yield self._match(record, part)
                continue
            point = _Point(record, part, self._stemmer)
            for rival_index, rival in answers:
                if rival.hit.file == part.hit.file or _order(rival.hit) <= _order(part.hit):
                    continue
                if point.is_addressed_by(set(rival.stems())):
                    yield from self._with_last_words(rival_index, rival)
            yield from self._with_last_words(index, part)

    def _with_last_words(self, index: Index, part: PartScore) -> Iterator[Match]:
        """What its run said later on the point of a captured part, and then the part."""
        record = self._new_record(index, part.hit, part.number, part.layout)
        if not record:
            return
        point = _Point(record, part, self._stemmer)
        is_repeat = any(map(point.is_repeated_by, self._said))
        self._said.append(set(part.stems()))
        if is_repeat:
            self._told.add(record.id)
            return
        is_earlier = False
        for later in index.ask(lambda db: threads.last_words(db, record, part.hit, part.number)):
            standing = self._standing(index, later.hit, later.number, later.layout)
            if not standing:
                continue
            stems = set(later.hit.stems_of(later.number))
            is_repeat = is_repeat or point.is_repeated_by(stems)
            if not self._is_told(standing):
                self._said.append(stems)
                yield self._match(standing, part, is_earlier=is_earlier, is_aside=not is_repeat)
            is_earlier = True
            if is_repeat:
                self._told.add(record.id)
                return
        yield self._match(record, part, is_earlier=is_earlier)

    def _match(
        self, record: Record, found: PartScore, *, is_earlier: bool = False, is_aside: bool = False
    ) -> Match:
        self._told.add(record.id)
        match = Match(record, passages.quote(record))
        match.words = [term.word for term in dict.fromkeys(found.terms) if substance(term.word)]
        match.is_earlier = is_earlier
        match.is_aside = is_aside
        return match

    def _new_record(self, index: Index, hit: Hit, number: int, layout: PartLayout) -> Record | None:
        if hit.id in self._told or f"{hit.id}.{number + 1}" in self._told:
            return None
        record = self._standing(index, hit, number, layout)
        if not record or self._is_told(record):
            return None
        return record

    def _standing(self, index: Index, hit: Hit, number: int, layout: PartLayout) -> Record | None:
        """The part or its correction, unless it is withdrawn or has nothing to tell."""
        found = self._resolver.part_at(index.snapshot, hit, number, layout)
        record = found and self._snapshot.standing(found)
        if not record or not passages.quote(record):
            return None
        return record

    def _is_told(self, record: Record) -> bool:
        return record.id in self._told or record.whole.id in self._told


class _Point:
    """What a part says on the query: the stems of its sentence that matches best."""

    def __init__(self, record: Record, part: PartScore, stemmer: Stemmer) -> None:
        asked = {form for term in part.terms for form in term.forms}
        sentences = stemmer.lines(re.split(_SENTENCE_END, record.entry.body))
        stems = [set(filter(substance, sentence.split())) for sentence in sentences]
        self._stems = max(stems, key=lambda sentence: total_substance(sentence & asked))
        if not self._stems & asked or len(self._stems - asked) < FEWEST_WORDS:
            self._stems = set().union(*stems)
        self._added = self._stems - asked

    def is_addressed_by(self, stems: set[str]) -> bool:
        return _holds(stems, self._stems, _SAME_POINT_SHARE)

    def is_repeated_by(self, stems: set[str]) -> bool:
        return self.is_addressed_by(stems) and _holds(stems, self._added, _REPEATED_SHARE)


def _holds(stems: set[str], wanted: set[str], share: float) -> bool:
    return total_substance(stems & wanted) >= share * total_substance(wanted)


def _order(hit: Hit) -> tuple[float, int]:
    return hit.time, hit.row
