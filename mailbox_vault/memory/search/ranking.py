"""Which findings answer a query best: BM25, then what their place and time add."""

from __future__ import annotations

import re
import sqlite3
from datetime import date

from mailbox_vault.memory.search.candidates import Hit, Scope, candidates

_PHRASES = 0.2
_BORROWED = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
_DAYS_BEST = 0.3
_NAMED_DATE = 0.5
_SUBJECT_SHARE = 0.7
_NEWNESS = 0.3
_NEWNESS_HALF_LIFE = 365 * 86400
# BM25 favours very short texts, which seldom hold an answer.
_SUBSTANCE, _ENOUGH_WORDS = 0.2, 60

_MONTHS = "January February March April May June July August September October November December"


def rank(db: sqlite3.Connection, query: str, scopes: list[Scope], wanted: int) -> list[Hit]:
    """Best first: at least `wanted` from each scope that has as many with a word of the query."""
    hits = candidates(db, query, scopes, wanted)
    days_best: dict[str, float] = {}
    for hit in hits.values():
        own = sum(hit.words.values()) + _PHRASES * hit.phrases
        days_best[hit.file] = max(days_best.get(hit.file, 0), own)
    best = max(days_best.values(), default=0)
    newest = max((hit.time for hit in hits.values()), default=0)
    dates = _named_dates(query)
    for hit in hits.values():
        hit.score = _with_neighbours(hit, hits) + _PHRASES * hit.phrases
        hit.score += _DAYS_BEST * days_best[hit.file]
        if dates and re.search(dates, date.fromtimestamp(hit.time).isoformat()):
            hit.score += _NAMED_DATE * best
        hit.score *= 1 + _SUBJECT_SHARE * hit.subject_share
        hit.score *= 1 + _NEWNESS * 0.5 ** ((newest - hit.time) / _NEWNESS_HALF_LIFE)
        hit.score *= (min(hit.length, _ENOUGH_WORDS) + 5) ** _SUBSTANCE
    return sorted(hits.values(), key=lambda hit: (hit.score, hit.time, hit.row), reverse=True)


def _with_neighbours(hit: Hit, hits: dict[int, Hit]) -> float:
    """Findings written one after another share a topic, which only one of them may name."""
    scores = dict(hit.words)
    for step, share in _BORROWED.items():
        if (other := hits.get(hit.row + step)) and other.file == hit.file:
            for word, score in other.words.items():
                scores[word] = max(scores.get(word, 0), share * score)
    return sum(scores.values())


def _named_dates(query: str) -> str:
    """A pattern for the days that the query names: `2026-04-13`, `2026-04`, `in April 2026`."""
    query = query[:2000]
    days = re.findall(r"\b\d{4}-\d\d(?:-\d\d)?\b", query, re.ASCII)
    years = "|".join(re.findall(r"\b20\d\d\b", query, re.ASCII)) or "...."
    for number, month in enumerate(_MONTHS.split(), 1):
        if re.search(r"(?<=\s)May\b" if month == "May" else rf"(?i)\b{month}\b", query):
            days.append(f"(?:{years})-{number:02}")
    return "|".join(days)
