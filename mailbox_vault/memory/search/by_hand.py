"""Ranking for a search by hand: the best findings in one index, each with its parts."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from typing import TYPE_CHECKING

from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.candidates import Scope, rows_by_words
from mailbox_vault.memory.search.gate import RELATED
from mailbox_vault.memory.search.part_ranking import (
    OWN_WORDS_WEIGHT,
    PartScore,
    SearchResult,
    Similarity,
    add_meaning,
    promising_parts,
    score_parts,
    size_factor,
)
from mailbox_vault.memory.search.pipeline import gather
from mailbox_vault.memory.search.ranking import FindingScore
from mailbox_vault.memory.search.terms import WeightedQuery
from mailbox_vault.memory.search.words import Stemmer

if TYPE_CHECKING:
    from mailbox_vault.memory.search.vectors import Meaning

_MOST_CHOSEN_WORDS = 15
"""A longer query describes a task, and is weighted as a prompt is: its rare words may be chance."""


def search(
    db: sqlite3.Connection, text: str, scope: Scope, wanted: int, meaning: Meaning | None, top: str
) -> list[SearchResult]:
    """The best findings, best first. Their scores compare with another vault's.

    `top` is the folder from which the scope's file is named.
    """
    query = WeightedQuery(db, Stemmer(), text, is_prose=len(text.split()) > _MOST_CHOSEN_WORDS)
    focus: dict[int, dict[int, float]] = {}
    if scope.file is None:
        rows = rows_by_words(db, query, scope, wanted)
    else:
        spellings = mentions.spellings_of_file_or_folder(db, scope.file, top)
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
        results.append(SearchResult(score, matching, others))
    all_parts = [part for result in results for part in (*result.parts, *result.others)]
    _score_across_findings(all_parts, familiar_share)
    return results


def _score(finding: FindingScore) -> float:
    return finding.score * size_factor(finding.hit)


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
        own_words = OWN_WORDS_WEIGHT * part.word_score / best_words
        fit = part.finding.score / best_finding + own_words + (part.closeness or 0)
        part.score = scale * fit * part.layout.worth * size_factor(part.hit)
