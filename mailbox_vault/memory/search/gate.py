"""Whether a prompt names a topic, and whether a match is more than chance. It prefers silence."""

from __future__ import annotations

import re

from mailbox_vault.core.words import query_words
from mailbox_vault.memory.search.words import CHAT, STOP_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from mailbox_vault.memory.search.candidates import Query, Term
    from mailbox_vault.memory.search.ranking import Choice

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
_ERROR = (
    "error|fail|fatal|panic|exception|denied|refused|cannot|can't|unable|not found|no such"
    "|invalid|timed out|timeout|missing|undefined|unknown|locked|err!"
)
# What any error says.
_FAILING = ("error", "errors", "exception", "fail", "failed", "failure", "assert", "assertion")

# Shares of the topic's weight.
_OPENS, _OPENS_WITH_TWO, _SAME_ERROR, _STRONG = 0.45, 0.5, 0.7, 0.8
_FAMILIAR, _WELL_READ, _UNKNOWN = 0.55, 100, 0.7
_SHORT_TOPIC, _GROWTH = 4, 0.7
_RARE = 5
# Closeness in meaning: enough without a word in common, and the least that words need beside them.
_CLOSE, RELATED = 0.36, 0.27
_FOREIGN_DOUBT = 0.17


def names_a_topic(prompt: str) -> bool:
    return len({word for word in query_words(prompt[:5000]) if _is_topical(word)}) >= 2


def is_small_talk(prompt: str) -> bool:
    """Whether no finding could pass the gate, so that the index need not be opened."""
    words = set(query_words(prompt[:5000])) - STOP_WORDS - CHAT
    return len(words) < 2 or not any(map(_is_topical, words))


def error_lines(output: str) -> list[str]:
    """The lines that say what went wrong: the last two and the first, or else the last line."""
    ends = output[:10_000] + output[10_000:][-10_000:]
    lines = list(dict.fromkeys(line.strip()[:300] for line in ends.split("\n")))
    lines = [line for line in lines if line and not line.startswith("Exit code")]
    errors = [line for line in lines if re.search(_ERROR, line.lower()) and names_a_topic(line)]
    errors = errors or list(filter(names_a_topic, lines[-3:]))[-1:]
    return list(dict.fromkeys(errors[::-1][:2] + errors[:1]))


class Gate:
    """Measures a part by the share of the query's topic that it holds."""

    def __init__(self, query: Query) -> None:
        self.topic = {term for term in query.terms if _is_topical(term.word)} or set(query.terms)
        whole = _weight(self.topic) or 1
        self.familiar = _weight(term for term in self.topic if term.count) / whole
        # A large vault knows its project's words. A prompt with few of them is about other things.
        self._is_foreign = query.findings >= _WELL_READ and self.familiar < _FAMILIAR
        self._findings = query.findings
        if query.findings < _WELL_READ:  # a small one lacks most words of any prompt
            whole *= self.familiar + _UNKNOWN * (1 - self.familiar)
        # No part holds much of a long prompt, so what is asked of it grows more slowly.
        self._whole = whole * min(1.0, (_SHORT_TOPIC / max(len(self.topic), 1)) ** _GROWTH)

    def held(self, choice: Choice) -> set[Term]:
        hit = choice.hit
        return self.topic.intersection([*choice.terms, *hit.in_subject, *hit.in_asked])

    def share(self, choice: Choice) -> float:
        return float(_weight(self.held(choice)) / self._whole)

    def is_its_subject(self, choice: Choice) -> bool:
        """Whether somebody wrote it down under a rare word of the topic."""
        if choice.hit.captured or choice.number:
            return False
        return any(term.count <= _RARE for term in self.topic.intersection(choice.hit.in_subject))

    def is_strong(self, choice: Choice) -> bool:
        return len(self.held(choice)) >= 3 and self.share(choice) >= _STRONG

    def for_prompt(self, choices: list[Choice], told: Collection[str]) -> list[Choice]:
        """Nothing, unless a part that has not been told is clearly about the prompt."""
        if not any(self._opens(choice) and not choice.is_among(told) for choice in choices):
            return []
        if len(self.topic) > _SHORT_TOPIC:
            return list(filter(self._follows, choices))
        # The less a prompt says, the more of it a captured text must hold, and the fewer are told.
        new = [c for c in choices if c.hit.captured and not c.is_among(told)]
        weak = set(new).difference(list(filter(self._opens, new))[: len(self.topic) + 1])
        return [choice for choice in choices if choice not in weak and self._follows(choice)]

    def for_task(self, choices: list[Choice]) -> list[Choice]:
        """Somebody has asked, so one word in common will do."""
        return [choice for choice in choices if self.held(choice) or self._follows(choice)]

    def for_file(self, choices: list[Choice]) -> list[Choice]:
        """An answer often names a file in a list or in code, which says nothing about it."""

        def says_something(choice: Choice) -> bool:
            is_about_it = choice.hit.mentions[choice.number] >= 1 / 2 and choice.worth >= 1
            return is_about_it or choice.worth > 1 or len(self.held(choice)) >= 2

        return [c for c in choices if not c.hit.captured or (c.worth and says_something(c))]

    def for_error(self, choices: list[Choice]) -> list[Choice]:
        """Parts with most of the line's own words. Unknown ones are often names of the moment."""
        telling = {term for term in self.topic if not term.word.endswith(_FAILING)}
        needed = _SAME_ERROR * sum(term.weight * (1 if term.count else 0.5) for term in telling)
        held = ((c, telling.intersection([*c.terms, *c.hit.in_subject])) for c in choices)
        return [choice for choice, terms in held if len(terms) >= 2 and _weight(terms) >= needed]

    def _opens(self, choice: Choice) -> bool:
        words, share = len(self.held(choice)), self.share(choice)
        if (closeness := choice.closeness()) is not None and len(self.topic) > 1:
            if closeness >= _CLOSE + _FOREIGN_DOUBT * self._is_foreign:
                return True
            if closeness < RELATED and not self.is_strong(choice):
                return False
        if self._is_foreign:
            return words >= 3 and share >= _STRONG
        if len(self.topic) == 1:  # "fix the flaky test"
            return self.is_its_subject(choice) and len(set(choice.hit.in_subject)) >= 2
        is_enough = words >= 2 and share >= (_OPENS if words > 2 else _OPENS_WITH_TWO)
        return is_enough and not (choice.hit.captured and self._is_chance(choice))

    def _is_chance(self, choice: Choice) -> bool:
        """Whether its words are so common that some text must hold them, and yet they are few."""
        expected, held = float(self._findings), self.held(choice)
        if self._findings < _WELL_READ or len(held) >= min(max(len(self.topic), 3), 6):
            return False
        for term in held:
            expected *= term.count / self._findings
        return expected > 1

    def _follows(self, choice: Choice) -> bool:
        if (choice.closeness() or 0) >= RELATED:
            return True
        return len(self.topic.intersection(choice.hit.words)) >= 2 or self.is_its_subject(choice)


def _weight(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)


def _is_topical(word: str) -> bool:
    if word in STOP_WORDS or word in CHAT or word in _STEERING:
        return False
    return not word.isascii() or (len(word) > 2 if word[0].isdigit() else len(word) > 1)
