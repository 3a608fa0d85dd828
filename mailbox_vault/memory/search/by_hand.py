"""Ranking for a search by hand: the best findings in one index, each with its parts."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from typing import TYPE_CHECKING

from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.candidates import Scope, rows_by_words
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


def search(
    db: sqlite3.Connection, text: str, scope: Scope, wanted: int, meaning: Meaning | None
) -> list[SearchResult]:
    """The best findings, best first. Their scores compare with another vault's."""
    query = WeightedQuery(db, Stemmer(), text, is_prose=False)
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
    best = add_meaning(findings, similarities)[:wanted]
    if not best:
        return []
    scale = _familiar_share(query) / (best[0].score or 1)
    results = []
    for finding in best:
        row = finding.hit.row
        parts = _matching_parts(db, finding, similarities.get(row), focus.get(row, ()))
        results.append(SearchResult(finding.score * scale, parts))
    return results


def _familiar_share(query: WeightedQuery) -> float:
    """The share of the query's weight in words that some finding holds."""
    known = sum(term.weight for term in query.known)
    return known / (sum(term.weight for term in query.terms) or 1)


def _matching_parts(
    db: sqlite3.Connection,
    finding: FindingScore,
    similarity: Similarity | None,
    naming_the_file: Collection[int],
) -> list[PartScore]:
    """A finding's parts that match, best first; or its most promising parts, if none does."""

    def merit(part: PartScore) -> tuple[bool, float, float]:
        by_words = part.word_score * part.layout.worth
        return part.number in naming_the_file, by_words, part.closeness or 0

    def matches(part: PartScore) -> bool:
        return bool(part.terms) or part.number in naming_the_file or part.is_as_close_as(RELATED)

    numbers = sorted({*promising_parts(finding, similarity), *naming_the_file})
    parts = sorted(score_parts(db, finding, numbers, similarity), key=merit, reverse=True)
    return [part for part in parts if matches(part)] or parts
