"""Ranking for a search by hand: the best findings in one index, each with its parts."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from typing import TYPE_CHECKING

from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.candidates import Hit, Scope, rows_by_words
from mailbox_vault.memory.search.gate import RELATED
from mailbox_vault.memory.search.part_ranking import (
    PartScore,
    SearchResult,
    Similarity,
    add_meaning,
    promising_parts,
    score_parts,
)
from mailbox_vault.memory.search.pipeline import gather
from mailbox_vault.memory.search.ranking import FindingScore
from mailbox_vault.memory.search.terms import WeightedQuery
from mailbox_vault.memory.search.words import Stemmer

if TYPE_CHECKING:
    from mailbox_vault.memory.search.vectors import Meaning

_MOST_CHOSEN_WORDS = 15
"""A longer query describes a task, and is weighted as a prompt is: its rare words may be chance."""
_MANY_PARTS_PENALTY = 0.12
"""A captured text's score is divided by this power of its parts: a long report has most words."""
_OWN_WORDS_WEIGHT = 0.6
"""What a part's own words can add, where its whole finding's score adds up to 1."""


class Ranked(SearchResult):
    """A result with the parts that do not match, too. A cure seldom has its symptom's words."""

    __slots__ = ("others",)

    def __init__(self, score: float, parts: list[PartScore], others: list[PartScore]) -> None:
        super().__init__(score, parts)
        self.others = others


def search(
    db: sqlite3.Connection, text: str, scope: Scope, wanted: int, meaning: Meaning | None
) -> list[Ranked]:
    """The best findings, best first. Their scores compare with another vault's."""
    query = WeightedQuery(db, Stemmer(), text, is_prose=len(text.split()) > _MOST_CHOSEN_WORDS)
    focus: dict[int, dict[int, float]] = {}
    if scope.file is None:
        rows = rows_by_words(db, query, scope, wanted)
    else:
        spellings = mentions.spellings_of_file_or_folder(db, scope.file)
        naming = mentions.findings_naming(db, spellings, scope)
        focus = naming.focus
        if query.terms:
            rows = rows_by_words(db, query, scope, wanted, among=naming.lengths)
        else:
            rows = list(naming.lengths)[:wanted]
    findings, similarities = gather(db, query, scope, rows, meaning)
    best = sorted(add_meaning(findings, similarities), key=_score, reverse=True)[:wanted]
    if not best:
        return []
    familiar_share = _familiar_share(query)
    results = []
    for finding in best:
        row = finding.hit.row
        matching, others = _sorted_parts(db, finding, similarities.get(row), focus.get(row, ()))
        score = familiar_share * _score(finding) / (_score(best[0]) or 1)
        results.append(Ranked(score, matching, others))
    all_parts = [part for result in results for part in (*result.parts, *result.others)]
    _score_across_findings(all_parts, familiar_share)
    return results


def _score(finding: FindingScore) -> float:
    return finding.score * _size_factor(finding.hit)


def _size_factor(hit: Hit) -> float:
    if not hit.captured:
        return 1
    return float(hit.part_count**-_MANY_PARTS_PENALTY)


def _familiar_share(query: WeightedQuery) -> float:
    """The share of the query's weight in words that some finding holds."""
    known = sum(term.weight for term in query.known)
    return known / (sum(term.weight for term in query.terms) or 1)


def _sorted_parts(
    db: sqlite3.Connection,
    finding: FindingScore,
    similarity: Similarity | None,
    naming_the_file: Collection[int],
) -> tuple[list[PartScore], list[PartScore]]:
    """A finding's parts that match, best first, and its other promising parts.

    If none matches, all count as matching. A search for a file gets no others.
    """

    def merit(part: PartScore) -> tuple[bool, float, float]:
        by_words = part.word_score * part.layout.worth
        return part.number in naming_the_file, by_words, part.closeness or 0

    def matches(part: PartScore) -> bool:
        return bool(part.terms) or part.number in naming_the_file or part.is_as_close_as(RELATED)

    numbers = sorted({*promising_parts(finding, similarity), *naming_the_file})
    parts = sorted(score_parts(db, finding, numbers, similarity), key=merit, reverse=True)
    matching = [part for part in parts if matches(part)] or parts
    if naming_the_file:
        return matching, []
    return matching, [part for part in parts if part not in matching]


def _score_across_findings(parts: list[PartScore], scale: float) -> None:
    """Give the parts scores by which those of different findings compete for room."""
    best_finding = max(part.finding.score for part in parts) or 1
    best_words = max(part.word_score for part in parts) or 1
    for part in parts:
        own_words = _OWN_WORDS_WEIGHT * part.word_score / best_words
        fit = part.finding.score / best_finding + own_words + (part.closeness or 0)
        part.score = scale * fit * part.layout.worth * _size_factor(part.hit)
