"""From the parts that passed the gate to the lines to tell: each point once, and its last word."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mailbox_vault.core.limits import SHORT_ANSWER
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import passages, threads
from mailbox_vault.memory.search.candidates import IndexedPart
from mailbox_vault.memory.search.everyday import EVERYDAY, is_among
from mailbox_vault.memory.search.index import Index
from mailbox_vault.memory.search.matches import Match, Resolver
from mailbox_vault.memory.search.part_ranking import PartScore
from mailbox_vault.memory.search.substance import are_several, substance, total_substance
from mailbox_vault.memory.search.words import Stemmer
from mailbox_vault.memory.store.snapshot import Snapshot

if TYPE_CHECKING:
    from mailbox_vault.memory.search.trial import Trial

_SAME_POINT_SHARE = 0.5
"""Another part is on a part's point if it has this much of the sentence that matched."""
_REPEATED_SHARE = 0.5
"""It says the same if it also has this much of what that sentence adds to the query."""
_NUMBER = 1.5
_MOST_RIVALS = 10
"""This many of the best parts are searched for a newer one on the same point."""
_SENTENCE_END = r"(?<=[.!?])\s+|[\n。]"

_TOO_MANY_CAPTURED = "It matches, but better ones have taken the few lines for captured answers."
_REPEATS = "It matches, but seems to say the same as another line."
_NOTHING_NEW = "It matches, but has nothing new to tell."

_Found = tuple[Index, PartScore]


class Lineup:
    """Remembers what it has given, so that later questions bring nothing twice.

    `told` has the ids that the agent knows. A match joins them once the next is asked for.
    """

    def __init__(
        self, snapshot: Snapshot, told: set[str], stemmer: Stemmer, trial: Trial | None = None
    ) -> None:
        self._trial = trial
        self._snapshot = snapshot
        self._told = told
        self._stemmer = stemmer
        self._resolver = Resolver(snapshot)
        self._said: list[set[str]] = []
        """The stems of each part that the agent has, or that only repeats one of those."""
        self._titled: set[str] = set()
        """The findings that it has given a line of, with their whole subject."""

    def matches(self, parts: list[_Found], most_captured: int) -> Iterator[Match]:
        """The parts that are new to the agent. A correction stands in for what it corrects.

        Beyond `most_captured` captured parts, one more is given, which is marked as a surplus.
        """
        self._said += [set(part.stems()) for _, part in parts if part.is_among(self._told)]
        captured = 0
        for index, part in self._newer_first(parts):
            if part.hit.captured and captured > most_captured:
                self._drop(index, part, _TOO_MANY_CAPTURED)
                continue
            record = self._new_record(index, part)
            if not record:
                self._drop(index, part, _NOTHING_NEW)
                continue
            if part.hit.learned_from:
                claim = self._stemmer.lines([record.subject])[0].split()
                yield from self._give(_match(record, part), claim)
            elif not record.is_captured():
                yield from self._give(_match(record, part), part.stems())
            elif any(map(_Point(record, part, self._stemmer).is_repeated_by, self._said)):
                self._drop(index, part, _REPEATS)
                self._said.append(set(part.stems()))
            elif captured < most_captured:
                captured += 1
                yield from self._with_last_words(index, part, record)
            else:
                captured += 1
                self._drop(index, part, _TOO_MANY_CAPTURED)
                yield _match(record, part, is_surplus=True)

    def _drop(self, index: Index, part: PartScore, reason: str) -> None:
        record = self._resolver.part(index.snapshot, part) if self._trial else None
        if self._trial and record:
            self._trial.drop(record, reason)

    def _newer_first(self, parts: list[_Found]) -> Iterator[_Found]:
        """The parts in their order, but each answer after that of the latest run on its point."""
        answers = [found for found in parts[:_MOST_RIVALS] if found[1].hit.captured]
        answers.sort(key=lambda found: _order(found[1]), reverse=True)
        waiting = set(parts)
        for index, part in parts:
            if (index, part) not in waiting:
                continue
            record = self._new_record(index, part) if (index, part) in answers else None
            if record:
                point = _Point(record, part, self._stemmer)
                for found in answers[: answers.index((index, part))]:
                    rival = found[1]
                    is_new = found in waiting and rival.hit.file != part.hit.file
                    if is_new and point.is_addressed_by(set(rival.stems())):
                        waiting.remove(found)
                        yield found
                        break
            waiting.remove((index, part))
            yield index, part

    def _with_last_words(self, index: Index, part: PartScore, record: Record) -> Iterator[Match]:
        """What its session said later on the point, and then the part unless that repeats it."""
        point = _Point(record, part, self._stemmer)
        is_earlier = False
        for later in index.ask(lambda db: threads.last_words(db, record, part)):
            standing = self._standing(index, later)
            if not standing:
                continue
            stems = later.stems()
            replaces_it = point.is_repeated_by(set(stems))
            if not self._is_told(standing):
                match = _match(standing, part, is_earlier=is_earlier, is_aside=not replaces_it)
                yield from self._after_its_prompt(match, part, stems)
            if replaces_it:
                self._drop(index, part, "It matches, but its session said more on this later.")
                self._said.append(set(part.stems()))
                return
            is_earlier = True
        match = _match(record, part, is_earlier=is_earlier)
        yield from self._after_its_prompt(match, part, part.stems())

    def _after_its_prompt(self, match: Match, part: PartScore, stems: list[str]) -> Iterator[Match]:
        """The match. If it only acknowledges what the user stated, those words come first."""
        answer = match.record.whole
        prompt = passages.stating_prompt(answer) if len(answer.entry.body) <= SHORT_ANSWER else None
        standing = self._snapshot.standing(prompt) if prompt else None
        if standing and not self._is_told(standing):
            first = _match(standing, part, is_earlier=match.is_earlier, is_aside=True)
            yield from self._give(first, self._stemmer.lines([standing.entry.body])[0].split())
        yield from self._give(match, stems)

    def _give(self, match: Match, stems: list[str]) -> Iterator[Match]:
        record = match.record
        if record.span and record.is_note() and record.whole.id in self._titled:
            match.quote = passages.further_quote(record)
        yield match
        self._titled.add(record.whole.id)
        self._told.add(record.id)
        self._said.append(set(stems))

    def _new_record(self, index: Index, part: PartScore) -> Record | None:
        record = None if part.is_among(self._told) else self._standing(index, part)
        if not record or self._is_told(record):
            return None
        return record

    def _standing(self, index: Index, part: IndexedPart) -> Record | None:
        """The part or its correction, unless it is withdrawn or has nothing to tell."""
        found = self._resolver.part(index.snapshot, part)
        record = self._snapshot.standing(found) if found else None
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
        if not self._stems & asked or not are_several(self._stems - asked):
            self._stems = set().union(*stems)
        self._added = self._stems - asked
        terms = [term for term in part.terms if not is_among(term.stem, EVERYDAY)]
        self._key = max(terms, key=lambda term: term.weight, default=None)
        """Two sentences of one pattern may differ only in this, as in the name of a service."""

    def is_addressed_by(self, stems: set[str]) -> bool:
        shared = total_substance(stems & self._stems)
        return shared >= _SAME_POINT_SHARE * total_substance(self._stems)

    def is_repeated_by(self, stems: set[str]) -> bool:
        if self._key and stems.isdisjoint(self._key.forms):
            return False
        repeats_the_news = _news(stems & self._added) >= _REPEATED_SHARE * _news(self._added)
        return repeats_the_news and self.is_addressed_by(stems)


def _news(stems: set[str]) -> float:
    """How much these stems say in a statement, where a number is often the fact itself."""
    return sum(_NUMBER if stem.isdecimal() else substance(stem) for stem in stems)


def _order(part: PartScore) -> tuple[float, int]:
    return part.hit.time, part.hit.row


def _match(
    record: Record,
    found: PartScore,
    *,
    is_earlier: bool = False,
    is_aside: bool = False,
    is_surplus: bool = False,
) -> Match:
    match = Match(record, passages.quote(record))
    terms = sorted(found.finding.words.term_scores, key=lambda term: -term.weight)
    match.words = [term.word for term in terms if substance(term.word)]
    match.is_earlier = is_earlier
    match.is_aside = is_aside
    match.is_surplus = is_surplus
    return match
