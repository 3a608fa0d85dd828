"""Searching by hand, and looking a finding up by its id."""

from __future__ import annotations

import os

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.ids import is_short_hash
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.search import mentions, slices
from mailbox_vault.memory.search.candidates import Scope
from mailbox_vault.memory.search.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mailbox_vault.memory.search.index import Progress
    from mailbox_vault.memory.search.matches import Match
    from mailbox_vault.memory.search.ranking import Choice
    from mailbox_vault.memory.store.snapshot import Record, Snapshot

_SNIPPET = 200
_USERS = 0.6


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
    for record, stems in _records(indexes, query, scope, limit, withdrawn=withdrawn):
        if match := _match(snapshot, record, stems, withdrawn=withdrawn):
            found.setdefault((match.record.id, match.record.subject), match)
        if len(found) >= limit:
            break
    return list(found.values())[:limit]


def look_up(snapshot: Snapshot, id: str, progress: Progress | None = None) -> Record:
    """The finding or part with this id, whether or not it stands."""
    for vault in filter(None, (snapshot, snapshot.user)):
        if record := _with_id(Index(vault, None, progress), id):
            return record
    raise NotFoundError(
        f"no finding has the id '{clip(one_line(id), 60)}'. `mailbox search WORDS` shows ids."
    )


def _with_id(index: Index, id: str, scope: Scope | None = None) -> Record | None:
    wanted = id.strip().strip("[]").lower()
    whole, _, part = wanted.partition(".")
    if not is_short_hash(whole):
        return None
    condition, values = scope.sql() if scope else ("1", {})
    sql = f"""SELECT file, start, end FROM findings CROSS JOIN slices USING (slice)
        WHERE id = :id AND {condition} ORDER BY time"""
    for file, *span in index.ask(lambda db: db.execute(sql, {**values, "id": whole}).fetchall()):
        for record in slices.records(index.snapshot, os.fsdecode(file), *span):
            if record.id == whole:
                from mailbox_vault.memory.formats.part_records import part_named

                return part_named(record, wanted) if part else record
    return None


def _records(
    indexes: list[Index], query: str, scope: Scope, limit: int, *, withdrawn: bool
) -> Iterator[tuple[Record, list[str]]]:
    """For each finding, its best part that may be shown, and the query's stems in it."""
    from mailbox_vault.memory.search.matches import Resolver

    snapshot = indexes[0].snapshot
    for index in indexes:
        if record := _with_id(index, query, scope):
            yield record, []
    # More are ranked only if too many of the best turn out to be withdrawn.
    wanted = limit
    while True:
        ranked = [
            (parts[0].hit.score * (_USERS if number else 1), index.snapshot, parts)
            for number, index in enumerate(indexes[:1] if scope.file else indexes)
            for parts in _ranked(index, query, scope, wanted)
        ]
        resolver = Resolver(snapshot)
        for _, vault, parts in sorted(ranked, key=lambda one: -one[0]):
            for choice in parts:
                record = resolver.part(vault, choice)
                if record and (withdrawn or snapshot.standing(record)):
                    yield record, [form for term in choice.terms for form in term.forms]
                    break
        if len(ranked) < wanted:
            return
        wanted = 4 * wanted + 10


def _ranked(index: Index, text: str, scope: Scope, wanted: int) -> list[list[Choice]]:
    from mailbox_vault.memory.search.questions import Questions

    meaning = index.meaning(text) if scope.file is None else None
    questions = Questions(set(), set(), "")
    return index.ask(lambda db: questions.search(db, text, scope, wanted, meaning))


def _match(snapshot: Snapshot, found: Record, stems: list[str], *, withdrawn: bool) -> Match | None:
    from mailbox_vault.memory.search.matches import Match
    from mailbox_vault.memory.search.passages import snippet

    shown = found if withdrawn else snapshot.standing(found)
    whole = shown and (shown.whole if withdrawn else snapshot.standing(shown.whole))
    if not shown or not whole:
        return None
    return Match(whole, snippet(shown, stems, _SNIPPET), part=shown.id if shown.span else None)
