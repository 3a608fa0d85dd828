"""Whether a match is good enough to tell unasked. Each part passes by itself, or not at all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from mailbox_vault.core.text import listed
from mailbox_vault.core.words import is_unspaced
from mailbox_vault.memory.search.everyday import EVERYDAY, FILLERS, is_among
from mailbox_vault.memory.search.mentions import LISTED
from mailbox_vault.memory.search.part_ranking import ABOUT_THE_FILE, PartScore
from mailbox_vault.memory.search.substance import are_several, substance, total_substance
from mailbox_vault.memory.search.terms import Term, WeightedQuery, inverse_frequency

# What a word of the query weighs.
_RARE_COUNT = 10
"""A word that up to this many findings hold weighs no less for that. They may restate one fact."""
_UNSEEN_FINDINGS = 100
"""These are added to the vault's size: a few findings do not show which words are common."""

_EVERYDAY = 0.4
"""What is left of the weight of an everyday word."""
_UNKNOWN_BONUS = 2
"""What a word gains that a large vault lacks. It shows that the query is about something else."""

# How much of that weight a part holds.
_IN_SUBJECT = 2
"""A word counts this many times in a written subject."""
_ELSEWHERE_IN_FINDING = 0.3
"""What a word counts for that is only in another part, or in what was asked."""
_MOST_REPETITIONS = 4
_USUAL_PART_WORDS = 45
_FREE_WORDS = 30
"""These are added to a part's length, so that a scrap gains little by being short."""

# How much it must hold: the bar, times a power of the query's whole weight.
_WRITTEN_BAR = 0.75
_WRITTEN_POWER = 0.5
_LESSON_BAR = 0.85
"""With the same power. A claim is far longer than a subject, so its words count only once."""
_CAPTURED_BAR = 1.05
_CAPTURED_POWER = 0.4
_SHORT_QUERY = 2
"""For captured text, a query counts as weighing at least this, and 1 more in a large vault."""
_LARGE_VAULT = 200
_BAR_IN_EMPTY_VAULT = 0.65
"""The share of the bar for captured text and lessons. With fewer texts, less is chance."""
_SHARE_OF_QUERY = 0.5
_SHARE_OF_SUBJECT = 0.25
"""A written subject passes, however common its words are, if both have this much in common."""
_STRONG = 1.8
"""A strong match holds this many times what it must."""
_LATER_IN_LARGE_VAULT = 2.2
"""The same for a captured part at a later prompt. In an empty vault it is 1."""
_LATER_LESSON_IN_LARGE_VAULT = 1.4

_CLOSE = 0.4
"""With search by meaning, the closeness that a captured part or a lesson needs besides words."""
_CLOSE_IF_WRITTEN = 0.36
_VERY_CLOSE = 0.5
"""The closeness of a strong match, which needs no word in common."""
_CLOSER_LATER = 0.1
"""This is added to that at a later prompt, in a large vault."""
RELATED = 0.27
"""The closeness that is enough for a written part whose words would pass too."""

_LEAST_SHARE_OF_BEST = 0.3
"""For a task, a finding is dropped whose words weigh less than this share of the best one's."""
_LEAST_WORTH_OF_PROSE = 0.8
_FEW_ANSWERS = 2
"""If more answers than this, or more lessons, are about a file, naming it is not enough."""
_WORDS_NAMED = 5


class Gate:
    """Lets parts through by how much of the query they hold (docs/reference/ranking.md)."""

    def __init__(self, query: WeightedQuery) -> None:
        self._query = query
        self._topic = {term for term in query.terms if substance(term.word)}
        self._everyday = {term for term in self._topic if _is_among(term, EVERYDAY)}
        self._fillers = {term for term in self._everyday if _is_among(term, FILLERS)}
        self._fullness = math.sqrt(min(query.vault_size / _LARGE_VAULT, 1))
        """From 0 for an empty vault to 1 for a large one."""
        self._share_of_bar = _BAR_IN_EMPTY_VAULT + (1 - _BAR_IN_EMPTY_VAULT) * self._fullness

    def for_prompt(
        self, parts: list[PartScore], told: Collection[str], *, is_first: bool
    ) -> list[PartScore]:
        """The parts that are clearly about the prompt.

        After a context's first prompt, captured parts and lessons must match better. If the agent
        has heard of the topic already, only one is added.
        """
        passing = [part for part in parts if self._passes(part)]
        if is_first:
            return passing
        unchosen = [part for part in passing if not part.hit.is_written and not part.is_among(told)]
        best = [part for part in unchosen if self._passes_later(part)]
        if any(part.is_among(told) for part in passing):
            best = best[:1]
        return [part for part in passing if part not in unchosen or part in best]

    def for_task(self, parts: list[PartScore]) -> list[PartScore]:
        """The parts of the findings that match best. Somebody has asked, so one word will do."""
        weights = {part: self._weight(part.finding.words.term_scores) for part in parts}
        least = _LEAST_SHARE_OF_BEST * max(weights.values(), default=0)

        def bears_on_it(part: PartScore) -> bool:
            words = part.finding.words
            in_subject = self._topic.intersection(words.in_subject) - self._everyday
            if in_subject and part.opens_a_written_finding():
                return True
            has_words = bool(words.term_scores) and weights[part] >= least
            return has_words or part.is_as_close_as(RELATED)

        return list(filter(bears_on_it, parts))

    def for_file(
        self, parts: list[PartScore], focus: dict[int, dict[int, float]], naming: int
    ) -> list[PartScore]:
        """The written parts, and the lessons and captured parts that say something about the file.

        `naming` is the number of findings that name it. An answer often names a file in a list or
        in code, which says nothing about it.
        """

        def says_something(part: PartScore) -> bool:
            if focus[part.hit.row][part.number] == LISTED:
                return True
            if not _is_about_the_file(part, focus):
                return False
            names_no_other = focus[part.hit.row][part.number] == 1
            return (names_no_other and naming <= _FEW_ANSWERS) or self.is_strong(part)

        lessons = len([part for part in parts if part.hit.learned_from])
        is_seldom_named = max(lessons, naming - lessons) <= _FEW_ANSWERS

        def is_told(part: PartScore) -> bool:
            if part.hit.learned_from:
                return is_seldom_named or self._passes(part)
            return not part.hit.captured or says_something(part)

        return list(filter(is_told, parts))

    def objection(self, part: PartScore) -> str:
        """Why the part does not pass for a context's first prompt, in words for a person."""
        words = part.finding.words
        held = self._topic.intersection(words.in_parts[part.number])
        if not part.hit.captured:
            held |= self._topic.intersection(words.in_subject)
        has = self._named(held)
        if part.hit.captured and self._whole_weight < self._captured_bar:
            return "The prompt says too little to bring up a captured answer."
        if self._has_enough_words(part):
            return f"It shares words with the prompt ({has}), but not its meaning."
        if not held:
            return "It is only loosely related: its own text does not have the prompt's words."
        if not _are_several(held):
            return f"It shares only one word with the prompt ({has}), which may be chance."
        if held <= self._fillers:
            return f"It shares only everyday words with the prompt ({has})."
        lacking = self._named(self._topic - held)
        rest = f"It lacks {lacking}." if lacking else "Those words are too common here."
        share = min(round(100 * self._strength(part)), 99)
        return f"It shares {has} with the prompt, which is {share}% of what it needs. {rest}"

    def objection_for_file(self, part: PartScore, focus: dict[int, dict[int, float]]) -> str:
        """Why `for_file` has not let the part through, in words for a person."""
        if part.hit.learned_from:
            return "Many lessons name the file, so this one must also match the task."
        if not _is_about_the_file(part, focus):
            return "It names the file only in passing, as in a list or in code."
        if focus[part.hit.row][part.number] < 1:
            return "It is about another file too, so it must also match the task closely."
        return "Many answers name the file, so this one must also match the task closely."

    def _named(self, terms: Iterable[Term]) -> str:
        """The words, those that weigh most first."""
        ordered = sorted(terms, key=lambda term: (-self._weights[term], term.word))
        return listed([term.word for term in ordered], _WORDS_NAMED)

    def is_strong(self, part: PartScore) -> bool:
        if not self._passes(part):
            return False
        if part.closeness is None:
            return self._strength(part) >= _STRONG
        return part.closeness >= _VERY_CLOSE

    def quality(self, part: PartScore) -> float:
        """How good a match the part is, up to 1. This compares across questions and vaults."""
        words = part.finding.words.term_scores
        return max(self._weight(words) / (self._whole_weight or 1), part.closeness or 0)

    def _passes(self, part: PartScore) -> bool:
        if part.hit.captured and self._whole_weight < self._captured_bar:
            return False
        if part.hit.learned_from and self._whole_weight < _WRITTEN_BAR:
            return self._has_enough_words(part)  # small talk is close to anything in meaning
        if part.closeness is None:
            return self._has_enough_words(part)
        if not part.hit.is_written:
            if part.closeness >= _VERY_CLOSE:
                return True
            return part.closeness >= _CLOSE and self._has_enough_words(part)
        if part.closeness >= _CLOSE_IF_WRITTEN and self._whole_weight >= _WRITTEN_BAR:
            return True
        return part.closeness >= RELATED and self._has_enough_words(part)

    def _passes_later(self, part: PartScore) -> bool:
        if part.is_as_close_as(_VERY_CLOSE + _CLOSER_LATER * self._fullness):
            return True
        bar = _LATER_LESSON_IN_LARGE_VAULT if part.hit.learned_from else _LATER_IN_LARGE_VAULT
        return self._strength(part) >= 1 + (bar - 1) * self._fullness

    def _has_enough_words(self, part: PartScore) -> bool:
        return self._strength(part) >= 1 or self._subject_answers(part)

    def _subject_answers(self, part: PartScore) -> bool:
        """Whether a written subject has most of the query, as for "how do I run the tests?"."""
        if not part.opens_a_written_finding():
            return False
        in_subject = self._topic.intersection(part.finding.words.in_subject)
        held = in_subject - self._fillers
        shared = total_substance(term.stem for term in held)
        return (
            _are_several(held)
            and shared >= _SHARE_OF_QUERY * total_substance(term.stem for term in self._topic)
            and shared >= _SHARE_OF_SUBJECT * total_substance(part.hit.subject.split())
        )

    def _strength(self, part: PartScore) -> float:
        """The weight of the query that the part holds, divided by what it must hold."""
        words = part.finding.words
        in_subject = set() if part.hit.captured else self._topic.intersection(words.in_subject)
        in_text = Counter(term for term in words.in_parts[part.number] if term in self._topic)
        held = in_subject.union(in_text)
        if held <= self._fillers or not _are_several(held):
            return 0
        if part.hit.learned_from:
            bar = _LESSON_BAR * self._share_of_bar * max(self._whole_weight, 1) ** _WRITTEN_POWER
            return float(self._weight(held) / bar)
        weight = _ELSEWHERE_IN_FINDING * self._weight(words.term_scores.keys() - held)
        if not part.hit.captured:
            weight += _IN_SUBJECT * self._weight(in_subject) + self._weight(held - in_subject)
            return float(weight / (_WRITTEN_BAR * max(self._whole_weight, 1) ** _WRITTEN_POWER))
        for term, count in in_text.items():
            weight += self._weights[term] * math.sqrt(min(count, _MOST_REPETITIONS))
        brevity = (_USUAL_PART_WORDS + _FREE_WORDS) / (len(part.stems()) + _FREE_WORDS)
        return weight * math.sqrt(brevity) / self._captured_bar

    @cached_property
    def _captured_bar(self) -> float:
        bar = _CAPTURED_BAR * self._share_of_bar
        weight = max(self._whole_weight, _SHORT_QUERY + self._fullness)
        return float(bar * weight**_CAPTURED_POWER)

    def _weight(self, terms: Iterable[Term]) -> float:
        return sum(self._weights.get(term, 0) for term in terms)

    @cached_property
    def _whole_weight(self) -> float:
        return self._weight(self._topic)

    @cached_property
    def _weights(self) -> dict[Term, float]:
        """A long word that is rare in the vault weighs about 1."""
        size = self._query.vault_size + _UNSEEN_FINDINGS
        rarest = inverse_frequency(_RARE_COUNT, size)
        weights = {}
        for term in self._topic:
            rarity = math.sqrt(inverse_frequency(max(term.count, _RARE_COUNT), size) / rarest)
            weights[term] = substance(term.word) * rarity * term.aboutness
            if term in self._everyday:
                weights[term] *= _EVERYDAY
            elif not term.count and not is_unspaced(term.word):  # a pair may span two words
                weights[term] *= 1 + _UNKNOWN_BONUS * self._fullness
        return weights


def _is_about_the_file(part: PartScore, focus: dict[int, dict[int, float]]) -> bool:
    is_prose = part.layout.worth >= _LEAST_WORTH_OF_PROSE
    return is_prose and focus[part.hit.row][part.number] >= ABOUT_THE_FILE


def _is_among(term: Term, words: frozenset[str]) -> bool:
    return term.word in words or is_among(term.stem, words)


def _are_several(terms: Iterable[Term]) -> bool:
    return are_several(term.word for term in terms)
