"""What the sources of candidates share: a query's terms, and a finding as the index knows it."""

from __future__ import annotations

import json
import math
import os

from mailbox_vault.core import names
from mailbox_vault.core.words import is_unspaced, query_words
from mailbox_vault.memory.search.words import CHAT, STOP_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection, Iterable
    from datetime import datetime

    from mailbox_vault.memory.search.words import Stemmer

_LONGEST_QUERY = 20_000
_MOST_TERMS = 40
_MOST_FORMS = 12
_MOST_TOLD = 4
# How many findings the word search may score, and how many of them, and of their words, we read.
_MOST_SCORED = 4000
_SPARE = 300
_MOST_WORDS_READ = 40_000
# A rare word in a prompt is often there by chance. In a search, it was chosen.
_RARITY_IN_PROSE, _RARITY_IN_SEARCH = 0.7, 1.3
_REPEATED = 0.3


class Scope:
    __slots__ = ("agent", "file", "since", "told", "until", "written")

    def __init__(
        self,
        agent: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        file: str | None = None,
    ) -> None:
        self.agent, self.since, self.until = agent, since, until
        self.file = file
        """Only findings that name this file, or one in this folder."""
        self.written = False
        self.told: Collection[str] = ()
        """Only a few of these are candidates, or a long session's own answers would be all."""

    def sql(self) -> tuple[str, dict[str, object]]:
        """A condition on the table of findings, and its values."""
        condition = """(:agent IS NULL OR agent = :agent) AND time >= :since AND time < :until
            AND NOT (captured AND :written)"""
        return condition, {
            "agent": None if self.agent is None else os.fsencode(names.fold(self.agent)),
            "since": self.since.timestamp() if self.since else -math.inf,
            "until": self.until.timestamp() if self.until else math.inf,
            "written": self.written,
        }


class Term:
    """A word of the query, with the forms in which the index has it."""

    __slots__ = ("count", "forms", "stem", "weight", "word")

    def __init__(self, word: str, stem: str, forms: dict[str, int], findings: int) -> None:
        self.word, self.stem, self.forms = word, stem, list(forms)
        self.count = min(sum(forms.values()), findings)
        """How many findings hold it."""
        count = max(self.count, 1)
        self.weight: float = math.log(1 + (findings - count + 1) / (count + 0.5))


class Query:
    def __init__(
        self, db: sqlite3.Connection, stemmer: Stemmer, text: str, *, is_prose: bool = True
    ) -> None:
        self.is_prose = is_prose
        """A prompt or an error, as against words that were chosen for a search."""
        self.text = text = text[:_LONGEST_QUERY]
        self.findings, length = db.execute("SELECT findings, length FROM totals").fetchone()
        self.usual_length = max(length, 1) / max(self.findings, 1)
        words = [word for word in query_words(text) if not (is_prose and word in CHAT)]
        times: dict[str, int] = {}
        for word in [word for word in words if word not in STOP_WORDS] or words:
            times[word] = times.get(word, 0) + 1
        # A long prompt is about the words that it repeats, and those that it begins with.
        telling = sorted(times, key=times.__getitem__, reverse=True)[:_MOST_TERMS]
        stems = dict(zip(telling, stemmer.stems(telling), strict=True))
        spelled = {stem: word for word, stem in reversed(stems.items()) if stem}
        self.terms = [Term(w, s, _forms(db, w, s), self.findings) for s, w in spelled.items()]
        """Also those that no finding holds."""
        for term in self.terms:
            term.weight **= _RARITY_IN_PROSE if is_prose else _RARITY_IN_SEARCH
            term.weight *= min(times[term.word], 8) ** _REPEATED if is_prose else 1
        self.known = sorted((t for t in self.terms if t.count), key=lambda t: t.count)
        """Rarest first."""
        self.by_form = {form: term for term in reversed(self.known) for form in term.forms}
        self.by_form |= {term.stem: term for term in self.known}
        known = [self.by_form.get(stems.get(word, "")) for word in words]
        self.pairs = list({(a, b): 0 for a, b in zip(known, known[1:], strict=False) if a and b})  # noqa: RUF007


class Hit:
    """A candidate. Each source notes what it knows of it, and the ranker gives it a score."""

    def __init__(self, values: tuple) -> None:  # type: ignore[type-arg]
        self.row: int = values[0]
        self.id: str = values[1]
        self.digest: str = values[2]
        self.place: tuple[int, int] = values[3:5]
        """Its slice, and its position there."""
        self.time: float = values[5]
        self.captured: bool = values[6]
        self.length: int = values[7]
        self.parts: int = values[8]
        self.file = os.fsdecode(values[9])
        self.bytes: tuple[int, int] = values[10:12]
        self.subject: str = values[12]
        self.asked: str = values[13]
        self.body: str = values[14]
        """These three are stems, and the body has a line for each part."""
        self.in_subject: list[Term] = []
        self.in_asked: list[Term] = []
        self.in_parts: list[list[Term]] = []
        self.words: dict[Term, float] = {}
        """The terms that it holds, each with its BM25 score."""
        self.mentions: dict[int, float] = {}
        """For the parts that name the file in question: how much they are about it."""
        self.closeness: list[float] = []
        """How close each part is to the query in meaning; empty if that is not known."""
        self.pull: list[float] = []
        self.whole_pull = 0.0
        """The same for the ranker, which may have refined the query; and for the whole text."""
        self.preference = 1.0
        self.score = 0.0

    def layout(self, db: sqlite3.Connection) -> list[tuple[int, int, float, str]]:
        """Each part's start, end, worth and heading."""
        found = db.execute("SELECT layout FROM layouts WHERE row = ?", [self.row]).fetchone()
        return json.loads(found[0])  # type: ignore[no-any-return]


def by_words(
    db: sqlite3.Connection,
    query: Query,
    scope: Scope,
    wanted: int,
    among: Iterable[int] | None = None,
) -> list[int]:
    """The rows of the findings that match best: `wanted` of them, and more if they are short."""
    condition, values = scope.sql()
    if among is not None:  # the plus keeps SQLite from starting the search anew for each row
        condition += f" AND +words.rowid IN ({','.join(map(str, among))})"
    sql = f"""SELECT row, length, id FROM words CROSS JOIN findings ON row = words.rowid
        WHERE words MATCH :words AND {condition}
        ORDER BY bm25(words, 3, 1, 1), time DESC LIMIT {min(wanted, 1 << 60) + _SPARE}"""
    best: list[tuple[int, int, str]] = []
    for words in _ever_wider(query.known):
        if len(best := db.execute(sql, {**values, "words": words}).fetchall()) >= wanted:
            break
    crowd = {row for row, _, _ in [found for found in best if found[2] in scope.told][_MOST_TOLD:]}
    return affordable(
        [found[:2] for found in best if found[0] not in crowd], wanted, _MOST_WORDS_READ
    )


def affordable(best: list[tuple[int, int]], wanted: int, words: int) -> list[int]:
    """Of these rows and their lengths, the first `wanted`, and as many more as are soon read."""
    rows: list[int] = []
    read = 0
    for row, length in best:
        if len(rows) < wanted or read + length <= words:
            rows.append(row)
            read += length
    return rows


def hits(db: sqlite3.Connection, rows: Iterable[int]) -> list[Hit]:
    sql = f"""SELECT row, id, digest, slice, position, time, captured, length, parts,
            file, start, end, subject, asked, body
        FROM findings CROSS JOIN slices USING (slice) CROSS JOIN words ON words.rowid = row
        WHERE row IN ({",".join(map(str, rows))})"""
    return [Hit(values) for values in db.execute(sql)]


def _ever_wider(terms: list[Term]) -> list[str]:
    """What may choose the candidates. Scoring every finding that holds `test` takes too long."""
    if not terms:
        return []
    total = 0
    rare = [term for term in terms if (total := total + term.count) <= _MOST_SCORED]
    narrow = _any_of(rare) if rare else f"subject: ({_any_of(terms[:1])})"
    return list(dict.fromkeys([narrow, _any_of(terms[: len(rare) + 1]), _any_of(terms)]))


def _any_of(terms: list[Term]) -> str:
    """Every word is quoted, so nothing that a user types is syntax."""
    return " OR ".join(f'"{form}"' for term in terms for form in term.forms)


def _forms(db: sqlite3.Connection, word: str, stem: str) -> dict[str, int]:
    """The stems that count as this word, each with the number of findings that hold it.

    The stemmer knows only English. In other languages, words that begin alike count as one.
    """
    beginning = "SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ?"
    if word.endswith("*"):
        return dict(db.execute(beginning, [stem, stem + "\U0010ffff"]))
    sql = "SELECT count(*) FROM words WHERE words MATCH ?"
    count = db.execute(sql, [f'"{stem}"']).fetchone()[0]
    forms = {stem: count} if count else {}
    shortest = 5 if stem.isascii() else 3
    is_english = count and word.isascii()
    if is_english or len(stem) < shortest or is_unspaced(stem) or any(map(str.isdigit, stem)):
        return forms
    root = stem[: max(shortest, len(stem) - 2 - (len(stem) > 8))]
    alike = db.execute(beginning, [root, root + "\U0010ffff"]).fetchall()
    alike = [(form, n) for form, n in alike if len(form) <= max(len(root), len(stem) - 1) + 3]
    return dict(sorted(alike, key=lambda found: -found[1])[:_MOST_FORMS]) | forms
