"""Searching by hand."""

from __future__ import annotations

from collections.abc import Iterator

from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import by_hand, mentions, passages
from mailbox_vault.memory.search.candidates import Scope
from mailbox_vault.memory.search.index import Index, Progress
from mailbox_vault.memory.search.lookup import look_up, record_with_id
from mailbox_vault.memory.search.matches import Match, Resolver, merge_vaults
from mailbox_vault.memory.search.part_ranking import SearchResult
from mailbox_vault.memory.search.pipeline import Pipeline
from mailbox_vault.memory.store.snapshot import Snapshot

__all__ = ["find", "look_up"]

_SNIPPET_WIDTH = 200


def find(
    snapshot: Snapshot,
    query: str,
    scope: Scope,
    limit: int,
    *,
    withdrawn: bool = False,
    progress: Progress | None = None,
) -> list[Match]:
    """Whole findings, best first, each with the part that matches. An id finds its finding.

    Unless `withdrawn` ones are wanted, a correction stands in for what it corrects.
    """
    if scope.file is not None:
        file = mentions.from_top(snapshot.location, scope.file)
        scope = Scope(scope.agent, scope.since, scope.until, file)
    indexes = [Index(vault, None, progress) for vault in (snapshot, snapshot.user) if vault]
    found: dict[tuple[str, str], Match] = {}
    for record, stems in _best_parts(indexes, query, scope, limit, withdrawn=withdrawn):
        match = _match(snapshot, record, stems, withdrawn=withdrawn)
        if match:
            found.setdefault((match.record.id, match.record.subject), match)
        if len(found) >= limit:
            break
    return list(found.values())[:limit]


def _best_parts(
    indexes: list[Index], query: str, scope: Scope, limit: int, *, withdrawn: bool
) -> Iterator[tuple[Record, list[str]]]:
    """For each finding, its best part that may be shown, and the query's stems in it."""
    for index in indexes:
        record = record_with_id(index, query, scope)
        if record:
            yield record, []

    if scope.file:  # the user's findings name other projects' files
        indexes = indexes[:1]
    snapshot = indexes[0].snapshot
    pipeline = Pipeline()
    wanted = limit
    while True:
        answers = [_search(pipeline, index, query, scope, wanted) for index in indexes]
        results = merge_vaults([index.snapshot for index in indexes], answers)
        resolver = Resolver(snapshot)
        for vault, result in results:
            for part in result.parts:
                record = resolver.part(vault, part)
                if record and (withdrawn or snapshot.standing(record)):
                    yield record, [form for term in part.terms for form in term.forms]
                    break
        if len(results) < wanted:
            return
        # The caller still wants more, so too many of the best were withdrawn.
        wanted = 4 * wanted + 10


def _search(
    pipeline: Pipeline, index: Index, query: str, scope: Scope, wanted: int
) -> list[SearchResult]:
    meaning = pipeline.meaning(index, query) if scope.file is None else None
    return index.ask(lambda db: by_hand.search(db, query, scope, wanted, meaning))


def _match(snapshot: Snapshot, found: Record, stems: list[str], *, withdrawn: bool) -> Match | None:
    """The whole finding to list for a part that was found, or None if nothing of it stands."""
    shown = found if withdrawn else snapshot.standing(found)
    if not shown:
        return None
    whole = shown.whole if withdrawn else snapshot.standing(shown.whole)
    if not whole:
        return None
    snippet = passages.snippet(shown, stems, _SNIPPET_WIDTH)
    return Match(whole, snippet, part=shown.id if shown.span else None)
