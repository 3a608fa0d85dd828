"""Whether a prompt names a topic, and whether a match is more than chance. It prefers silence."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from mailbox_vault.core.words import query_words
from mailbox_vault.memory.search.part_ranking import ABOUT_THE_FILE, PartScore
from mailbox_vault.memory.search.terms import Term, WeightedQuery
from mailbox_vault.memory.search.words import CHAT, STOP_WORDS

# Words that steer the work without saying what it is about. They are looked for, but are no topic.
_STEERING = frozenset(
    """able add address almost another answer apply approach back begin better branch carry change
    changes check code comment comments commit committed complete continue correct create done edit
    explain far fifth file files finding findings finish finished first five fix fixed fixes follow
    four fourth get give go going happen happened help implement implementation instead issue issues
    item items keep last later leave long look looks make mean merge move much need new next off
    one ones open option options out part parts phase plan point pr previous problem proceed push
    pushed question quick quickly ready recommendation recommendations redo remaining rest resume
    retry revert review run second see show skip start step steps still stop suggestion suggestions
    summarise summarize summary take task tasks test tests third three through time today try two
    undo up update use wait work worked working works wrong yet""".split()  # noqa: SIM905
)
_ERROR_PATTERN = (
    "error|fail|fatal|panic|exception|denied|refused|cannot|can't|unable|not found|no such"
    "|invalid|timed out|timeout|missing|undefined|unknown|locked|err!"
)
# Any error says these, so they do not tell one from another.
_FAILING = ("error", "errors", "exception", "fail", "failed", "failure", "assert", "assertion")
_SEARCHED_FOR_A_TOPIC = 5000
"""Only this many characters of a prompt decide whether it is small talk."""
_OUTPUT_END = 10_000
"""This many characters at each end of a command's output are searched for errors."""
_LONGEST_ERROR_LINE = 300
"""A line of output is cut to this many characters."""

_FEWEST_WORDS = 2
"""One word in common is chance, and one word alone is no topic."""
_OPENING_SHARE = 0.45
"""The share of the topic's weight that the first match must hold."""
_OPENING_SHARE_OF_TWO_WORDS = 0.5
"""The same for a match that holds only two of the topic's words."""
_STRONG_SHARE = 0.8
"""The share of the topic's weight in a strong match."""
_STRONG_WORDS = 3
"""The fewest words of the topic in a strong match."""
_SAME_ERROR_SHARE = 0.7
"""The share of an error line's weight that a part must hold to be about that error."""
_UNKNOWN_WORD_IN_ERROR = 0.5
"""What an error's word counts for if no finding has it. It is often a name of the moment."""

LARGE_VAULT = 100
"""With this many findings, a vault knows its project's words."""
_FAMILIAR_SHARE = 0.55
"""If a large vault knows less of a topic's weight, the prompt is foreign: about other things."""
_UNKNOWN_WORD_IN_SMALL_VAULT = 0.7
"""What a word counts for that a small vault lacks, as it lacks most words of any prompt."""
_SHORT_TOPIC = 4
"""A topic of up to this many words is short."""
_LONG_TOPIC_RELIEF = 0.7
"""No part holds much of a longer topic, so the share needed falls with this power of its size."""
_RARE_COUNT = 5
"""A word is rare if at most this many findings hold it."""
_FEWEST_BEYOND_CHANCE = 3
"""A part with all words of the topic is no chance, if they are at least this many."""
_ALWAYS_BEYOND_CHANCE = 6
"""Nor is a part with this many words of the topic, however common they are."""

_CLOSE = 0.36
"""The closeness in meaning that is enough without a word in common."""
_CLOSER_IF_FOREIGN = 0.17
"""How much closer a part must be to a foreign prompt."""
RELATED = 0.27
"""The closeness that a first match needs unless it is strong. It also lets a part follow."""


def is_small_talk(prompt: str) -> bool:
    """Whether no finding could pass the gate, so that the index need not be opened."""
    words = set(query_words(prompt[:_SEARCHED_FOR_A_TOPIC])) - STOP_WORDS - CHAT
    return len(words) < _FEWEST_WORDS or not any(map(_is_topical, words))


def error_lines(output: str) -> list[str]:
    """The lines that say what went wrong: the last two and the first.

    If no line looks like an error, it is the last that names a topic, among the last three.
    """
    ends = output[:_OUTPUT_END] + output[_OUTPUT_END:][-_OUTPUT_END:]
    distinct = dict.fromkeys(line.strip()[:_LONGEST_ERROR_LINE] for line in ends.split("\n"))
    lines = [line for line in distinct if line and not line.startswith("Exit code")]
    errors = [
        line for line in lines if re.search(_ERROR_PATTERN, line.lower()) and _names_a_topic(line)
    ]
    if not errors:
        return [line for line in lines[-3:] if _names_a_topic(line)][-1:]
    return list(dict.fromkeys([*reversed(errors[-2:]), errors[0]]))


class Gate:
    """Lets parts through by the share of the query's topic that they hold.

    The topic is the query's terms without those that only steer the work. For a prompt, some part
    must *open* the gate by being clearly about it. Weaker ones may then *follow*.
    """

    def __init__(self, query: WeightedQuery) -> None:
        self._topic = {term for term in query.terms if _is_topical(term.word)} or set(query.terms)
        self._vault_size = query.vault_size
        weight = _weight(self._topic) or 1
        self.familiar_share = _weight(term for term in self._topic if term.count) / weight
        """The share of the topic's weight in words that some finding holds."""
        is_large = query.vault_size >= LARGE_VAULT
        self._is_foreign = is_large and self.familiar_share < _FAMILIAR_SHARE
        if not is_large:
            unknown_share = 1 - self.familiar_share
            weight *= self.familiar_share + _UNKNOWN_WORD_IN_SMALL_VAULT * unknown_share
        if len(self._topic) > _SHORT_TOPIC:
            weight *= (_SHORT_TOPIC / len(self._topic)) ** _LONG_TOPIC_RELIEF
        self._full_weight = weight

    def share(self, part: PartScore) -> float:
        """How much of the topic's weight the part holds. Of a long topic, it may be over 1."""
        return _weight(self._held(part)) / self._full_weight

    def is_strong(self, part: PartScore) -> bool:
        return len(self._held(part)) >= _STRONG_WORDS and self.share(part) >= _STRONG_SHARE

    def has_rare_word_in_subject(self, part: PartScore) -> bool:
        """Whether somebody wrote the part down under a rare word of the topic."""
        if not part.opens_a_written_finding():
            return False
        in_subject = self._topic.intersection(part.finding.words.in_subject)
        return any(term.count <= _RARE_COUNT for term in in_subject)

    def for_prompt(self, parts: list[PartScore], told: Collection[str]) -> list[PartScore]:
        """Nothing, unless a part that has not been told is clearly about the prompt."""
        if not any(self._opens(part) and not part.is_among(told) for part in parts):
            return []
        following = [part for part in parts if self._follows(part)]
        if len(self._topic) > _SHORT_TOPIC:
            return following
        # The less a prompt says, the more of it a captured text must hold, and the fewer are told.
        new_captured = [part for part in parts if part.hit.captured and not part.is_among(told)]
        opening = [part for part in new_captured if self._opens(part)]
        too_weak = set(new_captured).difference(opening[: len(self._topic) + 1])
        return [part for part in following if part not in too_weak]

    def for_task(self, parts: list[PartScore]) -> list[PartScore]:
        """The parts with a word of the topic. Somebody has asked, so one will do."""
        return [part for part in parts if self._held(part) or self._follows(part)]

    def for_file(
        self, parts: list[PartScore], focus: dict[int, dict[int, float]]
    ) -> list[PartScore]:
        """The written parts, and the captured ones that say something about the file.

        An answer often names a file in a list or in code, which says nothing about it.
        """

        def says_something(part: PartScore) -> bool:
            worth = part.layout.worth
            if not worth:
                return False
            gives_a_reason = worth > 1
            is_prose_about_it = worth >= 1 and focus[part.hit.row][part.number] >= ABOUT_THE_FILE
            return gives_a_reason or is_prose_about_it or len(self._held(part)) >= _FEWEST_WORDS

        return [part for part in parts if not part.hit.captured or says_something(part)]

    def for_error(self, parts: list[PartScore]) -> list[PartScore]:
        """The parts that hold most of the words that tell this error from others."""
        telling = {term for term in self._topic if not term.word.endswith(_FAILING)}
        needed = _SAME_ERROR_SHARE * sum(map(_weight_in_error, telling))

        def is_about_it(part: PartScore) -> bool:
            held = telling.intersection([*part.terms, *part.finding.words.in_subject])
            return len(held) >= _FEWEST_WORDS and _weight(held) >= needed

        return [part for part in parts if is_about_it(part)]

    def _held(self, part: PartScore) -> set[Term]:
        """The topic's terms in the part, in its finding's subject, and in what was asked."""
        words = part.finding.words
        return self._topic.intersection([*part.terms, *words.in_subject, *words.in_asked])

    def _opens(self, part: PartScore) -> bool:
        if part.closeness is not None and len(self._topic) > 1:
            enough = _CLOSE + _CLOSER_IF_FOREIGN if self._is_foreign else _CLOSE
            if part.closeness >= enough:
                return True
            if part.closeness < RELATED and not self.is_strong(part):
                return False
        if self._is_foreign:
            return self.is_strong(part)
        if len(self._topic) == 1:  # "fix the flaky test"
            in_subject = set(part.finding.words.in_subject)
            return self.has_rare_word_in_subject(part) and len(in_subject) >= _FEWEST_WORDS
        held = self._held(part)
        if len(held) < _FEWEST_WORDS or (part.hit.captured and self._is_chance(held)):
            return False
        if len(held) == _FEWEST_WORDS:
            return self.share(part) >= _OPENING_SHARE_OF_TWO_WORDS
        return self.share(part) >= _OPENING_SHARE

    def _is_chance(self, held: set[Term]) -> bool:
        """Whether these terms are few, and so common that some text is bound to hold them all."""
        enough = min(max(len(self._topic), _FEWEST_BEYOND_CHANCE), _ALWAYS_BEYOND_CHANCE)
        if self._vault_size < LARGE_VAULT or len(held) >= enough:
            return False
        expected_texts = float(self._vault_size)
        for term in held:
            expected_texts *= term.count / self._vault_size
        return expected_texts > 1

    def _follows(self, part: PartScore) -> bool:
        if part.is_as_close_as(RELATED):
            return True
        in_finding = self._topic.intersection(part.finding.words.term_scores)
        return len(in_finding) >= _FEWEST_WORDS or self.has_rare_word_in_subject(part)


def _weight(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)


def _weight_in_error(term: Term) -> float:
    return term.weight if term.count else term.weight * _UNKNOWN_WORD_IN_ERROR


def _names_a_topic(line: str) -> bool:
    return len({word for word in query_words(line) if _is_topical(word)}) >= _FEWEST_WORDS


def _is_topical(word: str) -> bool:
    """Whether a word can say what a prompt is about. A letter or a small number cannot."""
    if word in STOP_WORDS or word in CHAT or word in _STEERING:
        return False
    if not word.isascii():
        return True
    if word[0].isdigit():
        return len(word) > 2
    return len(word) > 1
