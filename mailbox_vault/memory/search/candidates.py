"""Choosing the findings that are worth ranking, and reading what the index knows of them."""

# Annotations are not postponed here: a NamedTuple would compile them, which every hook would feel.

import json
import math
import os
import sqlite3
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from mailbox_vault.core import names
from mailbox_vault.memory.search.terms import Term, WeightedQuery

_MOST_SCORED = 4000
"""How many findings SQLite scores at first. Scoring all that hold `test` takes too long."""
_SPARE_ROWS = 300
"""How many more rows than are wanted may become candidates."""
_MOST_WORDS_READ = 40_000
"""Spare rows are taken until the candidates have this many words together."""
_MOST_TOLD = 4
"""How many candidates may have been told. A long session's own answers would be all of them."""
_LARGEST_LIMIT = 1 << 60
"""SQLite refuses a limit that does not fit in 64 bits."""


class Scope:
    """Which findings may be candidates."""

    __slots__ = ("agent", "file", "only_written", "since", "until")

    def __init__(
        self,
        agent: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        file: str | None = None,
        *,
        only_written: bool = False,
    ) -> None:
        self.agent = agent
        self.since = since
        self.until = until
        self.file = file
        """Only findings that name this file, or one in this folder. `sql` leaves this out."""
        self.only_written = only_written

    def sql(self) -> tuple[str, dict[str, object]]:
        """A condition on the table of findings, and its values."""
        condition = """(:agent IS NULL OR agent = :agent) AND time >= :since AND time < :until
            AND NOT (:only_written AND (captured OR learned_from != ''))"""
        return condition, {
            "agent": None if self.agent is None else os.fsencode(names.fold(self.agent)),
            "since": self.since.timestamp() if self.since else -math.inf,
            "until": self.until.timestamp() if self.until else math.inf,
            "only_written": self.only_written,
        }


class Hit(NamedTuple):
    """A candidate as the index stores it. Nothing here depends on the query."""

    file: str
    slice_start: int
    slice_end: int
    slice_id: int
    position: int
    """Its place among the findings of its slice."""
    row: int
    id: str
    digest: str
    time: float
    captured: bool
    length: int
    """In words."""
    part_count: int
    learned_from: str
    """For a lesson, the id of its answer. A lesson does not count as `captured` here."""
    subject: str
    """This and the next two hold stems."""
    asked: str
    body: str
    """A line for each part."""

    @property
    def is_written(self) -> bool:
        return not (self.captured or self.learned_from)


class PartLayout:
    """Where a part lies in its finding's body, and what the index noted of it."""

    __slots__ = ("end", "heading", "start", "worth")

    def __init__(self, start: int, end: int, worth: float, heading: str) -> None:
        self.start = start
        self.end = end
        self.worth = worth
        """1 for prose, more if it gives reasons, less for code and lists, and 0 for a lead-in."""
        self.heading = heading


class IndexedPart:
    """A part of a candidate, or the whole of a short one. Parts count from 0."""

    __slots__ = ("hit", "layout", "number")

    def __init__(self, hit: Hit, number: int, layout: PartLayout) -> None:
        self.hit = hit
        self.number = number
        self.layout = layout

    def stems(self) -> list[str]:
        return self.hit.body.split("\n", self.number + 1)[self.number].split()


def read_hits(db: sqlite3.Connection, rows: Iterable[int]) -> list[Hit]:
    sql = f"""SELECT file, start, end, slice, position, row, id, digest, time, captured, length,
            parts, learned_from, subject, asked, body
        FROM findings CROSS JOIN slices USING (slice) CROSS JOIN words ON words.rowid = row
        WHERE row IN ({",".join(map(str, rows))})"""
    return [Hit(os.fsdecode(file), *columns) for file, *columns in db.execute(sql)]


def read_layouts(db: sqlite3.Connection, hit: Hit, numbers: Iterable[int]) -> dict[int, PartLayout]:
    """The layout of each of these parts, which count from 0."""
    (stored,) = db.execute("SELECT layout FROM layouts WHERE row = ?", [hit.row]).fetchone()
    layouts = json.loads(stored)
    return {number: PartLayout(*layouts[number]) for number in numbers}


def rows_by_words(
    db: sqlite3.Connection,
    query: WeightedQuery,
    scope: Scope,
    wanted: int,
    *,
    among: Iterable[int] | None = None,
    told: Collection[str] = (),
) -> list[int]:
    """The rows of the findings that match best: `wanted` of them, and more if they are short.

    `among` limits it to these rows. Of the findings whose ids are in `told`, only a few are given.
    """
    condition, values = scope.sql()
    if among is not None:  # the plus keeps SQLite from starting the search anew for each row
        condition += f" AND +words.rowid IN ({','.join(map(str, among))})"
    sql = f"""SELECT row, length, id FROM words CROSS JOIN findings ON row = words.rowid
        WHERE words MATCH :words AND {condition}
        ORDER BY bm25(words, 3, 1, 1), time DESC
        LIMIT {min(wanted, _LARGEST_LIMIT) + _SPARE_ROWS}"""
    best: list[tuple[int, int, str]] = []
    for words in widening_queries(query.known):
        best = db.execute(sql, {**values, "words": words}).fetchall()
        if len(best) >= wanted:
            break
    told_rows = [row for row, _, finding_id in best if finding_id in told]
    surplus = set(told_rows[_MOST_TOLD:])
    lengths = {row: length for row, length, _ in best if row not in surplus}
    return within_word_budget(lengths, wanted, _MOST_WORDS_READ)


def within_word_budget(lengths: dict[int, int], wanted: int, budget: int) -> list[int]:
    """The first `wanted` rows, and each further one whose length still fits in the budget."""
    rows: list[int] = []
    spent = 0
    for row, length in lengths.items():
        if len(rows) < wanted or spent + length <= budget:
            rows.append(row)
            spent += length
    return rows


def widening_queries(rarest_first: list[Term]) -> list[str]:
    """FTS5 queries to try in turn: the rare terms, those and one more, and then all terms."""
    if not rarest_first:
        return []
    rare = []
    matched = 0
    for term in rarest_first:
        matched += term.count
        if matched <= _MOST_SCORED:
            rare.append(term)
    narrowest = _any_of(rare) if rare else f"subject: ({_any_of(rarest_first[:1])})"
    wider = _any_of(rarest_first[: len(rare) + 1])
    return list(dict.fromkeys([narrowest, wider, _any_of(rarest_first)]))


def _any_of(terms: list[Term]) -> str:
    """A query for any of the terms. Each is quoted, so nothing that a user types is syntax."""
    return " OR ".join(f'"{form}"' for term in terms for form in term.forms)
