"""Each question as sources of candidates, the ranker, and a gate."""

from __future__ import annotations

from itertools import zip_longest

from mailbox_vault.core import names
from mailbox_vault.memory.formats.filenames import agent_of
from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.candidates import Query, Scope, affordable, by_words, hits
from mailbox_vault.memory.search.gate import RELATED, Gate
from mailbox_vault.memory.search.ranking import (
    choose,
    choose_for_file,
    parts_of,
    promising,
    rank,
    with_meaning,
)
from mailbox_vault.memory.search.words import STOP_WORDS, Stemmer

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection

    from mailbox_vault.memory.search.candidates import Hit
    from mailbox_vault.memory.search.ranking import Choice
    from mailbox_vault.memory.search.vectors import Meaning

_WANTED = 8
_OWN, _IN_PACKAGE = 1.1, 1.4
_SHARE_OF_BEST = 0.3
_MOST_OF_A_FILE, _WORDS_READ_FOR_A_FILE = 200, 20_000
_ALIKE, _SAME_MEANING = 0.6, 0.7
_BY_MEANING = 25
_STOP_STEMS = STOP_WORDS | {"ar", "doe", "ha", "thi", "wa"}


class Questions:
    """`own` are the mailboxes, and `package` the folder, whose findings are preferred."""

    def __init__(self, own: set[str], told: set[str], package: str) -> None:
        self._own, self._told, self._package = own, told, package
        self._scope = Scope()
        self._scope.told = told
        self._stemmer = Stemmer()

    def prompt(self, db: sqlite3.Connection, text: str, meaning: Meaning | None) -> list[Choice]:
        gate, choices = self._ranked(db, text, meaning)
        return _weighed(gate, gate.for_prompt(choices, self._told))

    def task(self, db: sqlite3.Connection, text: str, meaning: Meaning | None) -> list[Choice]:
        gate, choices = self._ranked(db, text, meaning)
        return _weighed(gate, gate.for_task(choices))

    def error(self, db: sqlite3.Connection, lines: list[str]) -> list[Choice]:
        found = []
        for line in lines:
            gate, choices = self._ranked(db, line)
            found += _weighed(gate, gate.for_error(choices))
        return found

    def file(self, db: sqlite3.Connection, spellings: list[str], task: str) -> list[Choice]:
        query = Query(db, self._stemmer, task)
        about, newest = mentions.naming(db, spellings, self._scope)
        matching = by_words(db, query, self._scope, 0, about) if len(about) > _WANTED else []
        lengths = dict(newest)
        in_turn = (row for pair in zip_longest(matching, lengths) for row in pair if row)
        best = [(row, lengths[row]) for row in dict.fromkeys(in_turn)][:_MOST_OF_A_FILE]
        found = hits(db, affordable(best, _WANTED, _WORDS_READ_FOR_A_FILE))
        for hit in found:
            hit.mentions = about[hit.row]
        gate, choices = Gate(query), choose_for_file(db, rank(query, found))
        for choice in choices:
            choice.gate = gate
        return gate.for_file(choices)

    def alike(
        self, db: sqlite3.Connection, subject: str, body: str, meaning: Meaning | None
    ) -> list[Choice]:
        scope = Scope()
        scope.written = True
        claim, evidence = self._stemmer.lines([subject, body[:5000]])
        query = Query(db, self._stemmer, f"{subject}\n{body[:1000]}")
        found = []
        for hit in _gathered(db, query, scope, by_words(db, query, scope, 3)[:20], meaning):
            all_words = _overlap(f"{claim} {evidence}", f"{hit.subject} {hit.body[:5000]}")
            same_meaning = max((x for x in hit.closeness if x >= _SAME_MEANING), default=0)
            if (likeness := max(_overlap(claim, hit.subject), all_words, same_meaning)) >= _ALIKE:
                found.append(parts_of(db, hit, [0])[0])
                found[-1].score = likeness
        return sorted(found, key=lambda choice: -choice.score)

    def search(
        self, db: sqlite3.Connection, text: str, scope: Scope, wanted: int, meaning: Meaning | None
    ) -> list[list[Choice]]:
        """The best findings, each as its parts that match, best first."""
        query = Query(db, self._stemmer, text, is_prose=False)
        about = None
        if scope.file is not None:
            about, newest = mentions.naming(db, mentions.of_file_or_folder(db, scope.file), scope)
        if about is None or query.terms:
            rows = by_words(db, query, scope, wanted, about)
        else:
            rows = [row for row, _ in newest[:wanted]]
        best = with_meaning(_gathered(db, query, scope, rows, meaning))[:wanted]
        share = Gate(query).familiar / (best[0].score or 1) if best else 0
        found = []
        for hit in best:
            hit.score *= share
            found.append(_matching_parts(db, hit, about[hit.row] if about else {}))
        return found

    def _ranked(
        self, db: sqlite3.Connection, text: str, meaning: Meaning | None = None
    ) -> tuple[Gate, list[Choice]]:
        query = Query(db, self._stemmer, text)
        rows = by_words(db, query, self._scope, _WANTED)
        found = _gathered(db, query, self._scope, rows, meaning)
        self._prefer(db, found)
        if meaning:
            meaning.lean_towards(choose(db, found))
        return Gate(query), choose(db, found)

    def _prefer(self, db: sqlite3.Connection, found: list[Hit]) -> None:
        rows = [hit.row for hit in found]
        near = mentions.within(db, self._package, rows) if self._package else set()
        for hit in found:
            hit.preference *= _IN_PACKAGE if hit.row in near else 1
            if not hit.captured and names.fold(agent_of(hit.file)) in self._own:
                hit.preference *= _OWN


def _gathered(
    db: sqlite3.Connection, query: Query, scope: Scope, rows: list[int], meaning: Meaning | None
) -> list[Hit]:
    """These rows and those that are close in meaning, ranked by their words."""
    if not meaning:
        return rank(query, hits(db, rows))
    found = hits(db, {*rows, *meaning.rows(db, scope, RELATED, _BY_MEANING)})
    meaning.measure(found)
    return rank(query, found)


def _matching_parts(db: sqlite3.Connection, hit: Hit, named: Collection[int]) -> list[Choice]:
    """Best first. `named` are those that name the file in question."""

    def merit(part: Choice) -> tuple[bool, float, float]:
        return part.number in named, part.score * part.worth, part.closeness() or 0

    parts = sorted(parts_of(db, hit, sorted({*promising(hit), *named})), key=merit, reverse=True)
    matching = [x for x in parts if x.terms or x.number in named or (x.closeness() or 0) >= RELATED]
    return matching or parts


def _weighed(gate: Gate, choices: list[Choice]) -> list[Choice]:
    """Without the weak tail, and with scores that compare with another question's or vault's."""
    if not choices:
        return []
    least = _SHARE_OF_BEST * max(choice.fit for choice in choices)
    choices = [choice for choice in choices if choice.fit >= least or gate.is_its_subject(choice)]
    best = choices[0].score or 1
    share = max(max(gate.share(c), c.closeness() or 0) for c in choices[:10])
    for choice in choices:
        choice.score *= share / best
        choice.gate = gate
    return choices


def _overlap(first: str, second: str) -> float:
    """The share of their stems that two texts have in common. One stem is chance."""
    a, b = (set(text.split()) - _STOP_STEMS for text in (first, second))
    return 2 * len(a & b) / (len(a) + len(b)) if len(a & b) > 1 else 0
