"""Telling, by its words alone, that a stretch of text says a known claim again."""

from __future__ import annotations

import re
from itertools import pairwise

from mailbox_vault.memory.formats.fingerprints import Span
from mailbox_vault.memory.formats.parts import WORD

_STEM_LETTERS = 4
_FEWEST_WORDS = 3


def reworded(text: str, within: Span, claims: list[list[str]]) -> list[Span]:
    """For each claim, any run of words that has most of it and says nothing new."""
    words = list(re.compile(WORD).finditer(text, *within))
    stems = [_stem(word[0]) for word in words]
    present = set(stems)
    spans = []
    for claim in claims:
        wanted = list(map(_stem, claim))
        if not _has_most(present, wanted):
            continue
        run = _densest_run(stems, set(wanted))
        inside = stems[run.start : run.stop]
        with_next = [word[0] for word in words[run.start : run.stop + 1]]
        if not _has_most(set(inside), wanted) or _inserts_words(inside, wanted):
            continue
        if not _has_new_value(with_next, wanted):
            spans.append((words[run.start].start(), words[run.stop - 1].end()))
    return spans


def _stem(word: str) -> str:
    return word[:_STEM_LETTERS].casefold() if word.isalpha() else word.casefold()


def _has_most(stems: set[str], claim: list[str]) -> bool:
    shared = stems.intersection(claim)
    return len(shared) >= _FEWEST_WORDS and 2 * len(shared) > len(set(claim))


def _densest_run(stems: list[str], claim: set[str]) -> range:
    """The run in which the claim's letters most outnumber the others."""
    best = range(0)
    best_score = score = start = 0
    for at, stem in enumerate(stems):
        if score < 0 or (score == 0 and stems[start] not in claim):
            score, start = 0, at
        score += len(stem) if stem in claim else -len(stem)
        if score > best_score:
            best, best_score = range(start, at + 1), score
    return best


def _inserts_words(stems: list[str], claim: list[str]) -> bool:
    """Whether words stand between two that are neighbours in the claim, as a denial's do."""
    neighbours = set(pairwise(claim))
    known = [(at, stem) for at, stem in enumerate(stems) if stem in claim]
    return any(
        later - earlier > 1 and (first, second) in neighbours
        for (earlier, first), (later, second) in pairwise(known)
    )


def _has_new_value(words: list[str], claim: list[str]) -> bool:
    """Whether the words have a number or a name that the claim lacks."""
    new = [word for word in words if _stem(word) not in claim]
    return any(word.isdecimal() or (len(word) > 1 and not word.islower()) for word in new)
