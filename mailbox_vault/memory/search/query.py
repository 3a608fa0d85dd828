"""Searching by hand."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.formats.parts import LONGEST
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import by_hand, mentions, threads
from mailbox_vault.memory.search.candidates import Scope
from mailbox_vault.memory.search.index import Index, Progress
from mailbox_vault.memory.search.lookup import record_with_id
from mailbox_vault.memory.search.matches import Resolver, merge_vaults
from mailbox_vault.memory.search.part_ranking import PartScore, SearchResult
from mailbox_vault.memory.search.pipeline import Pipeline
from mailbox_vault.memory.search.reading import Found, ScoredParts
from mailbox_vault.memory.store.snapshot import Snapshot

_MOST_UNRANKED_PARTS = 30
"""Of a finding whose parts were not ranked, this many are offered. More seldom fit."""


def find(
    snapshot: Snapshot,
    query: str,
    scope: Scope,
    limit: int,
    *,
    withdrawn: bool = False,
    only: Callable[[Record], bool] | None = None,
    progress: Progress | None = None,
) -> list[Found]:
    """Whole findings, best first, each with the parts that match. An id finds its finding.

    Unless `withdrawn` ones are wanted, a correction stands in for what it corrects. `only`
    is given a finding or a part, and says whether it may be a result.
    """
    if scope.file is not None:
        file = mentions.from_top(snapshot.location, scope.file)
        scope = Scope(scope.agent, scope.since, scope.until, file)
    indexes = [Index(vault, None, progress) for vault in (snapshot, snapshot.user) if vault]
    results: dict[tuple[str, str], Found] = {}
    search = _Search(snapshot, withdrawn=withdrawn, only=only)
    for found in search.run(indexes, query, scope, limit):
        if found:
            results.setdefault((found.whole.id, found.whole.subject), found)
        if len(results) >= limit:
            break
    return list(results.values())[:limit]


class _Search:
    """Reads what the indexes rank from the files, as far as it may be shown."""

    def __init__(
        self, snapshot: Snapshot, *, withdrawn: bool, only: Callable[[Record], bool] | None
    ) -> None:
        self._snapshot = snapshot
        self._withdrawn = withdrawn
        self._is_wanted = only or (lambda _: True)
        self._resolver = Resolver(snapshot)
        self._pipeline = Pipeline()

    def run(
        self, indexes: list[Index], query: str, scope: Scope, wanted: int
    ) -> Iterator[Found | None]:
        """The findings, best first and with repeats. None stands for one that may not be shown."""
        for index in indexes:
            record = self._shown(record_with_id(index, query, scope))
            if record and self._is_wanted(record):
                yield self._found(record, [], self._in_order(record, math.inf))

        if scope.file:  # the user's findings name other projects' files
            indexes = indexes[:1]
        while True:
            answers = [self._ranked(index, query, scope, wanted) for index in indexes]
            results = merge_vaults([index.snapshot for index in indexes], answers)
            self._resolver = Resolver(self._snapshot)
            by_vault = {index.snapshot: index for index in indexes}
            for vault, result in results:
                yield self._from_result(by_vault[vault], result)
            if len(results) < wanted:
                return
            # The caller still wants more, so too many of the best were withdrawn.
            wanted = 4 * wanted + 10

    def _ranked(self, index: Index, query: str, scope: Scope, wanted: int) -> list[SearchResult]:
        meaning = self._pipeline.meaning(index, query) if scope.file is None else None
        top = mentions.project_top(self._snapshot.location)
        return index.ask(lambda db: by_hand.search(db, query, scope, wanted, meaning, top))

    def _from_result(self, index: Index, result: SearchResult) -> Found | None:
        """The finding, if one of the parts that match may be shown or has been corrected."""
        vault = index.snapshot
        for number, part in enumerate(result.parts):
            record = self._resolver.part(vault, part)
            best = self._shown(record)
            if not record or not best or not self._is_wanted(best):
                continue
            stems = [form for term in part.terms for form in term.forms]
            if best.id != record.id:
                return self._found(best, stems, self._in_order(best, part.score))
            parts = [*result.parts[number:], *result.others]
            found = self._found(best, stems, self._as_ranked(vault, parts))
            if found:
                found.last_words = self._last_words(index, best, part)
            return found
        return None

    def _last_words(self, index: Index, answer: Record, part: PartScore) -> Iterator[Record]:
        for later in index.ask(lambda db: threads.last_words(db, answer, part)):
            record = self._shown(self._resolver.part(index.snapshot, later))
            if record:
                yield record

    def _found(self, best: Record, stems: list[str], parts: ScoredParts) -> Found | None:
        whole = self._shown(best.whole)
        return Found(whole, best, stems, parts) if whole else None

    def _as_ranked(self, vault: Snapshot, parts: list[PartScore]) -> ScoredParts:
        for part in parts:
            record = self._shown_itself(self._resolver.part(vault, part))
            if record:
                yield part.score, record

    def _in_order(self, record: Record, score: float) -> ScoredParts:
        """The parts of what was not ranked, because an id named it or it is a correction."""
        parts = [record]
        if not record.span and len(record.entry.body) > LONGEST:
            parts = parts_of(record.whole)[:_MOST_UNRANKED_PARTS]
        for part in filter(None, map(self._shown_itself, parts)):
            yield score, part

    def _shown(self, record: Record | None) -> Record | None:
        """What may be shown for a finding or a part, which may be its correction."""
        if not record or self._withdrawn:
            return record
        return self._snapshot.standing(record)

    def _shown_itself(self, record: Record | None) -> Record | None:
        shown = self._shown(record)
        if record and shown and shown.id == record.id and self._is_wanted(shown):
            return shown
        return None
