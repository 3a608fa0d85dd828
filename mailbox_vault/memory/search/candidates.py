"""Asking the index which findings hold a query's words, and how much each word counts."""

from __future__ import annotations

import math
import os
import re
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, pairwise

from mailbox_vault.core import names
from mailbox_vault.memory.search.index import key
from mailbox_vault.memory.search.words import STOP_WORDS, query_words

_BM25 = "-bm25(words, 3, 1)"  # a word in the subject counts three times
_MOST_WORDS = 48
_SPARE_CANDIDATES = 300
_MOST_SCORED = 15_000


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
    length: int
    words: dict[str, float] = field(default_factory=dict)
    """The query's words that it holds, each with its BM25 score."""
    phrases: float = 0
    """The BM25 score of the query's neighbouring words, where they are neighbours here too."""
    query_share: float = 0
    """How much of the query it holds. Rare words count for more."""
    subject_share: float = 0
    """How much of its subject the query holds."""
    score: float = 0


def candidates(
    db: sqlite3.Connection, query: str, scopes: list[Scope], wanted: int
) -> dict[int, Hit]:
    words = query_words(query[:20_000])
    telling = list(dict.fromkeys([word for word in words if word not in STOP_WORDS] or words))
    counts = {word: _count(db, word) for word in telling[: 4 * _MOST_WORDS]}
    known = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)[:_MOST_WORDS]
    if not known:
        return {}
    hits: dict[int, Hit] = {}
    for scope in scopes:
        for match in _ever_wider(known, counts):
            best = _best(db, match, scope, wanted + _SPARE_CANDIDATES // len(scopes))
            if len(best) >= wanted:
                break
        hits |= best
    _score_words(db, hits, counts, known)
    pairs = [f"{a} {b}" for a, b in pairwise(words) if a in known and b in known and "*" not in a]
    if pairs := list(dict.fromkeys(pairs))[:_MOST_WORDS]:
        for row, score in _among(db, _BM25, _any_of(pairs), hits):
            hits[row].phrases = score
    _measure_subjects(db, hits, known)
    return hits


def _ever_wider(words: list[str], counts: dict[str, int]) -> list[str]:
    """What may choose the candidates. Scoring every finding that holds `test` takes too long."""
    totals = accumulate(counts[word] for word in words)
    rare = [word for word, total in zip(words, totals, strict=True) if total <= _MOST_SCORED]
    narrow = _any_of(rare) if rare else f"subject: ({_any_of(words[:1])})"
    return list(dict.fromkeys([narrow, _any_of(words)]))


def _any_of(words: Collection[str]) -> str:
    """Every word is quoted, so nothing that a user types is syntax."""
    return " OR ".join(f'"{w[:-1]}"*' if w.endswith("*") else f'"{w}"' for w in words)


def _count(db: sqlite3.Connection, word: str) -> int:
    sql = "SELECT count(*) FROM words WHERE words MATCH ?"
    return int(db.execute(sql, [_any_of([word])]).fetchone()[0])


def _best(db: sqlite3.Connection, match: str, scope: Scope, most: int) -> dict[int, Hit]:
    rows = db.execute(
        f"""SELECT row, id, file, time, length FROM words CROSS JOIN findings ON row = words.rowid
        WHERE words MATCH :words AND (:agent IS NULL OR agent = :agent)
        AND time >= :since AND time < :until ORDER BY {_BM25} DESC, time DESC LIMIT :most""",
        {
            "words": match,
            "agent": None if scope.agent is None else key(names.fold(scope.agent)),
            "since": scope.since.timestamp() if scope.since else -math.inf,
            "until": scope.until.timestamp() if scope.until else math.inf,
            "most": most,
        },
    )
    return {row: Hit(row, id, os.fsdecode(file), *rest) for row, id, file, *rest in rows}


def _among(db: sqlite3.Connection, column: str, match: str, hits: dict[int, Hit]) -> sqlite3.Cursor:
    # The plus keeps SQLite from starting the search anew for each row.
    rows = ",".join(map(str, hits))
    sql = f"SELECT rowid, {column} FROM words WHERE words MATCH ? AND +rowid IN ({rows})"
    return db.execute(sql, [match])


def _score_words(
    db: sqlite3.Connection, hits: dict[int, Hit], counts: dict[str, int], known: list[str]
) -> None:
    total = db.execute("SELECT count(*) FROM findings").fetchone()[0]
    weights = {word: math.log(1 + (total + 1) / max(count, 1)) for word, count in counts.items()}
    whole = sum(weights.values())
    for word in known:
        for row, score in _among(db, _BM25, _any_of([word]), hits):
            hits[row].words[word] = score
            hits[row].query_share += weights[word] / whole


def _measure_subjects(db: sqlite3.Connection, hits: dict[int, Hit], words: list[str]) -> None:
    match = f"subject: ({_any_of(words)})"
    for row, marked in _among(db, "highlight(words, 0, char(1), char(2))", match, hits):
        matched = sum(len(part.split()) for part in re.findall("\x01(.*?)\x02", marked))
        rest = re.findall(r"[^\W_]+", re.sub("\x01.*?\x02", " ", marked).lower())
        unmatched = sum(word not in STOP_WORDS for word in rest)
        hits[row].subject_share = matched / max(matched + unmatched, 1)
