"""Which findings answer a query best: BM25, then what their subjects and neighbours add."""

from __future__ import annotations

import math
import os
import re
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from mailbox_vault.core import names
from mailbox_vault.memory.search.index import key
from mailbox_vault.memory.search.words import STOP_WORDS, query_words

_SUBJECT_WEIGHT = 3.0
_SUBJECT_COVERAGE = 0.5
_NEIGHBOURS = {-2: 0.1, -1: 0.3, 1: 0.15, 2: 0.05}
_SAME_DAY = 0.3
_PHRASES = 0.3

_MOST_WORDS = 64
_CANDIDATES = 300
_MOST_SCORED = 30_000


@dataclass(frozen=True)
class Scope:
    agent: str | None = None
    since: datetime | None = None
    until: datetime | None = None


@dataclass
class Hit:
    row: int
    id: str
    file: str
    time: float
    score: float
    words: dict[str, float] = field(default_factory=dict)
    """The query's words that it holds, each with its share of the query's weight."""


def rank(db: sqlite3.Connection, query: str, scope: Scope, wanted: int) -> list[Hit]:
    """At least `wanted` hits if there are as many, best first."""
    words = query_words(query[:20_000])
    telling = [word for word in words if word not in STOP_WORDS] or words
    counts = {word: _count(db, word) for word in list(dict.fromkeys(telling))[: 4 * _MOST_WORDS]}
    known = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)[:_MOST_WORDS]
    if not known:
        return []
    hits = _candidates(db, {word: counts[word] for word in known}, scope, wanted + _CANDIDATES)
    pairs = [f"{a} {b}" for a, b in pairwise(words) if a in known and b in known and "*" not in a]
    _add_scores(db, hits, list(dict.fromkeys(pairs))[:_MOST_WORDS], _PHRASES)
    _note_words(db, hits, counts, known)
    _share_with_neighbours(hits)
    _favour_covered_subjects(db, hits, known)
    return sorted(hits.values(), key=lambda hit: (hit.score, hit.time, hit.row), reverse=True)


def _any_of(words: Collection[str]) -> str:
    """Every word is quoted, so nothing that a user types is syntax."""
    return " OR ".join(f'"{w[:-1]}"*' if w.endswith("*") else f'"{w}"' for w in words)


def _count(db: sqlite3.Connection, word: str) -> int:
    sql = "SELECT count(*) FROM words WHERE words MATCH ?"
    return int(db.execute(sql, [_any_of([word])]).fetchone()[0])


def _candidates(
    db: sqlite3.Connection, counts: dict[str, int], scope: Scope, most: int
) -> dict[int, Hit]:
    """The rarer words choose the candidates; words found everywhere only add to their scores."""
    rare: list[str] = []
    for word, count in counts.items():
        if not rare or count + sum(map(counts.__getitem__, rare)) <= _MOST_SCORED:
            rare.append(word)
    hits = _best(db, rare, scope, most)
    if common := [word for word in counts if word not in rare]:
        if len(hits) < most - _CANDIDATES:
            return _best(db, counts, scope, most)
        _add_scores(db, hits, common, 1)
    return hits


def _best(
    db: sqlite3.Connection, words: Collection[str], scope: Scope, most: int
) -> dict[int, Hit]:
    rows = db.execute(
        f"""SELECT row, id, file, time, -bm25(words, {_SUBJECT_WEIGHT}, 1) AS score
        FROM words CROSS JOIN findings ON row = words.rowid
        WHERE words MATCH :words AND (:agent IS NULL OR agent = :agent)
        AND time >= :since AND time < :until ORDER BY score DESC, time DESC LIMIT :most""",
        {
            "words": _any_of(words),
            "agent": None if scope.agent is None else key(names.fold(scope.agent)),
            "since": scope.since.timestamp() if scope.since else -math.inf,
            "until": scope.until.timestamp() if scope.until else math.inf,
            "most": min(most, 1 << 40),
        },
    )
    return {
        row: Hit(row, id, os.fsdecode(file), time, score) for row, id, file, time, score in rows
    }


def _among(db: sqlite3.Connection, column: str, match: str, hits: dict[int, Hit]) -> sqlite3.Cursor:
    # The plus keeps SQLite from starting the search anew for each row.
    rows = ",".join(map(str, hits))
    sql = f"SELECT rowid, {column} FROM words WHERE words MATCH ? AND +rowid IN ({rows})"
    return db.execute(sql, [match])


def _add_scores(db: sqlite3.Connection, hits: dict[int, Hit], words: list[str], by: float) -> None:
    if words:
        for row, score in _among(db, f"-bm25(words, {_SUBJECT_WEIGHT}, 1)", _any_of(words), hits):
            hits[row].score += by * score


def _note_words(
    db: sqlite3.Connection, hits: dict[int, Hit], counts: dict[str, int], known: list[str]
) -> None:
    total = db.execute("SELECT count(*) FROM findings").fetchone()[0]
    weights = {word: math.log(1 + (total + 1) / max(count, 1)) for word, count in counts.items()}
    whole = sum(weights.values())
    for word in known:
        for row, _ in _among(db, "1", _any_of([word]), hits):
            hits[row].words[word] = weights[word] / whole


def _share_with_neighbours(hits: dict[int, Hit]) -> None:
    """Findings written one after another, or on one day, tend to be about the same thing."""
    own = {row: hit.score for row, hit in hits.items()}
    best: dict[str, float] = {}
    for hit in hits.values():
        best[hit.file] = max(best.get(hit.file, 0), hit.score)
    for hit in hits.values():
        for step, share in _NEIGHBOURS.items():
            other = hits.get(hit.row + step)
            if other and other.file == hit.file:
                hit.score += share * own[other.row]
        hit.score += _SAME_DAY * best[hit.file]


def _favour_covered_subjects(
    db: sqlite3.Connection, hits: dict[int, Hit], words: list[str]
) -> None:
    match = f"subject: ({_any_of(words)})"
    for row, marked in _among(db, "highlight(words, 0, char(1), char(2))", match, hits):
        matched = sum(len(part.split()) for part in re.findall("\x01(.*?)\x02", marked))
        rest = re.findall(r"[^\W_]+", re.sub("\x01.*?\x02", " ", marked).lower())
        unmatched = sum(word not in STOP_WORDS for word in rest)
        hits[row].score *= 1 + _SUBJECT_COVERAGE * matched / max(matched + unmatched, 1)
