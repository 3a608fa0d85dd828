"""The way from a question to its parts: gather candidates, rank them, and pass the gate."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Collection
from functools import cached_property, partial
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from mailbox_vault.core import names
from mailbox_vault.memory.formats.filenames import agent_of
from mailbox_vault.memory.search import lessons_first, mentions, wishes
from mailbox_vault.memory.search.candidates import (
    Scope,
    read_hits,
    rows_by_words,
    within_word_budget,
)
from mailbox_vault.memory.search.gate import RELATED, Gate
from mailbox_vault.memory.search.index import SEMANTIC, Index
from mailbox_vault.memory.search.part_ranking import (
    PartScore,
    Similarity,
    rank_parts,
    rank_parts_for_file,
    score_parts,
)
from mailbox_vault.memory.search.ranking import FindingScore, rank_findings
from mailbox_vault.memory.search.substance import STOP_STEMS
from mailbox_vault.memory.search.terms import WeightedQuery
from mailbox_vault.memory.search.words import Stemmer

if TYPE_CHECKING:
    from mailbox_vault.memory.search.semantic import SemanticSearch
    from mailbox_vault.memory.search.vectors import Meaning

_FEWEST_CANDIDATES = 8
"""This many candidates are read, however long they are."""
_CANDIDATES_BY_MEANING = 25
"""This many more are taken for their meaning."""
_MOST_CANDIDATES_FOR_A_FILE = 200
"""At most this many of the findings that name a file are ranked."""
_WORDS_READ_FOR_A_FILE = 20_000
"""Their word budget. It is half of a prompt's, as one step may bring several files."""

_OWN_MAILBOX_FACTOR = 1.1
"""A written finding counts for this much more in the agent's own mailbox, or in everyone's."""
_OWN_PACKAGE_FACTOR = 1.4
"""A finding counts for this much more if it names a file in the package where the agent works."""

_LESSONS_FOR_A_PROMPT = 3
"""So many are given at most. A file or an error gets one."""

_MOST_EXPLAINED = 40
_GIVES_WAY = "It matches, but gives way to the lessons that match."

_STATED_SCORE = 10.0
"""This puts the user's statements before all else, whose scores go up to 1."""

_ALIKE_OVERLAP = 0.6
"""Findings are alike if their subjects, or their whole texts, share this much of the stems."""
_ALIKE_CLOSENESS = 0.7
"""They are also alike if a part is this close in meaning."""
_FEWEST_COMPARED = 3
"""The search for findings that are alike widens until it has this many candidates."""
_MOST_COMPARED = 20
"""At most this many of its candidates by words are compared."""
_BODY_IN_QUERY = 1000
"""This many characters of a new finding's body choose those candidates."""
_BODY_COMPARED = 5000
"""This many characters of each body are compared."""


class Pipeline:
    """Answers each kind of question from one state of an index, best first.

    Findings in `own_mailboxes`, and those that name a file in `package`, are preferred. That is
    named from the folder `top`. `told` has the ids that the agent knows, and may grow between
    questions. With `explains`, a prompt or a file leaves the best of the others in `refused`.
    """

    def __init__(
        self,
        own_mailboxes: Collection[str] = (),
        told: Collection[str] = (),
        package: str = "",
        *,
        top: str = "",
        only_strong: bool = False,
        explains: bool = False,
        revised_at: lessons_first.RevisedAt = lambda _: 0,
    ) -> None:
        self._own_mailboxes = own_mailboxes
        self._told = told
        self._package = package
        self._top = top
        self._only_strong = only_strong
        self._explains = explains
        self.refused: list[tuple[PartScore, str]] = []
        self._lessons_first = partial(lessons_first.arranged, revised_at=revised_at)
        self._semantic: dict[Index, SemanticSearch] = {}

    @cached_property
    def stemmer(self) -> Stemmer:
        """It is first used within `Index.ask`, which explains the error if SQLite lacks FTS5."""
        return Stemmer()

    def meaning(self, index: Index, text: str) -> Meaning | None:
        """The text's meaning, or None unless search by meaning is switched on and works.

        Call it outside `Index.ask`: it may embed new findings first.
        """
        if index not in self._semantic:
            if not index.snapshot.location.choices().get(SEMANTIC):
                return None
            from mailbox_vault.memory.search.semantic import SemanticSearch

            self._semantic[index] = SemanticSearch(index)
        return self._semantic[index].meaning(text)

    def for_prompt(
        self, db: sqlite3.Connection, text: str, meaning: Meaning | None, *, is_first: bool
    ) -> list[PartScore]:
        """The user's statements that it touches, newest first, and then what passes the gate."""
        query = WeightedQuery(db, self.stemmer, text)
        gate = Gate(query)
        ranked = self._rank(db, query, meaning)
        parts = gate.for_prompt(ranked, self._told, is_first=is_first)
        rows = wishes.rows_touched_by(db, self.stemmer, query)
        others = self._finish(gate, [part for part in parts if part.hit.row not in rows])
        stated = self._parts_of_rows(db, query, rows) if rows else []
        for part in stated:
            part.score = _STATED_SCORE - rows.index(part.hit.row)
        passing = [*sorted(stated, key=lambda part: -part.score), *others]
        chosen = self._lessons_first(passing, ranked, _LESSONS_FOR_A_PROMPT)
        self._note_refused(ranked, passing, chosen, gate.objection)
        return chosen

    def for_task(
        self, db: sqlite3.Connection, text: str, meaning: Meaning | None
    ) -> list[PartScore]:
        query = WeightedQuery(db, self.stemmer, text)
        gate = Gate(query)
        ranked = self._rank(db, query, meaning)
        passing = self._finish(gate, gate.for_task(ranked))
        return self._lessons_first(passing, ranked, len(passing))

    def for_error(self, db: sqlite3.Connection, lines: list[str]) -> list[PartScore]:
        """The parts for each line in turn. Their scores compare across the lines."""
        from mailbox_vault.memory.search.error_query import ErrorQuery

        found = []
        for line in lines:
            error = ErrorQuery(db, self.stemmer, line)
            rows = error.rows()
            if not rows:
                continue
            query = WeightedQuery(db, self.stemmer, line)
            ranked = self._parts_of_rows(db, query, rows)
            parts = [
                part
                for part in ranked
                if error.is_in(_stems_with_subject(part), is_captured=not part.hit.is_written)
            ]
            found += self._lessons_first(self._finish(Gate(query), parts), ranked, 1)
        return found

    def for_call(self, db: sqlite3.Connection, words: list[str]) -> list[PartScore]:
        """The parts of written findings that may have these words of a command."""
        from mailbox_vault.memory.search.error_query import rows_naming

        query = WeightedQuery(db, self.stemmer, " ".join(words))
        parts = self._parts_of_rows(db, query, rows_naming(db, self.stemmer, words))
        return [part for part in parts if part.terms]

    def _parts_of_rows(
        self, db: sqlite3.Connection, query: WeightedQuery, rows: list[int]
    ) -> list[PartScore]:
        findings = rank_findings(query, read_hits(db, rows))
        return rank_parts(db, findings, self._preferences(db, findings), {})

    def for_file(self, db: sqlite3.Connection, spellings: list[str], task: str) -> list[PartScore]:
        query = WeightedQuery(db, self.stemmer, task)
        naming = mentions.findings_naming(db, spellings, Scope())
        best_for_task = []
        if len(naming.lengths) > _FEWEST_CANDIDATES:
            best_for_task = rows_by_words(
                db, query, Scope(), 0, among=naming.lengths, told=self._told
            )
        # The best for the task and the newest take turns.
        in_turn = chain.from_iterable(zip_longest(best_for_task, naming.lengths))
        distinct = list(dict.fromkeys(row for row in in_turn if row is not None))
        lengths = {row: naming.lengths[row] for row in distinct[:_MOST_CANDIDATES_FOR_A_FILE]}
        rows = within_word_budget(lengths, _FEWEST_CANDIDATES, _WORDS_READ_FOR_A_FILE)
        parts = rank_parts_for_file(db, rank_findings(query, read_hits(db, rows)), naming.focus)
        gate = Gate(query)
        passing = self._strong_enough(gate, gate.for_file(parts, naming.focus, len(naming.focus)))
        chosen = self._lessons_first(passing, parts, 1)
        objection = partial(gate.objection_for_file, focus=naming.focus)
        self._note_refused(parts, passing, chosen, objection)
        return chosen

    def _note_refused(
        self,
        ranked: list[PartScore],
        passing: list[PartScore],
        chosen: list[PartScore],
        objection: Callable[[PartScore], str],
    ) -> None:
        if not self._explains:
            return
        self.refused = [(part, _GIVES_WAY) for part in passing if part not in chosen]
        weaker = [part for part in ranked if part not in passing and part not in chosen]
        self.refused += [(part, objection(part)) for part in weaker[:_MOST_EXPLAINED]]

    def alike(
        self, db: sqlite3.Connection, subject: str, body: str, meaning: Meaning | None
    ) -> list[PartScore]:
        """The first part of each written finding that is very like this one."""
        scope = Scope(only_written=True)
        subject_stems, body_stems = self.stemmer.lines([subject, body[:_BODY_COMPARED]])
        query = WeightedQuery(db, self.stemmer, f"{subject}\n{body[:_BODY_IN_QUERY]}")
        rows = rows_by_words(db, query, scope, _FEWEST_COMPARED)[:_MOST_COMPARED]
        findings, similarities = gather(db, query, scope, rows, meaning)
        found = []
        for finding in findings:
            hit = finding.hit
            all_stems = f"{hit.subject} {hit.body[:_BODY_COMPARED]}"
            likeness = max(
                _overlap(subject_stems, hit.subject),
                _overlap(f"{subject_stems} {body_stems}", all_stems),
            )
            similarity = similarities.get(hit.row)
            if similarity and max(similarity.closeness) >= _ALIKE_CLOSENESS:
                likeness = max(likeness, *similarity.closeness)
            if likeness >= _ALIKE_OVERLAP:
                (opening,) = score_parts(db, finding, [0], similarity)
                opening.score = likeness
                found.append(opening)
        return sorted(found, key=lambda part: -part.score)

    def _rank(
        self, db: sqlite3.Connection, query: WeightedQuery, meaning: Meaning | None
    ) -> list[PartScore]:
        rows = rows_by_words(db, query, Scope(), _FEWEST_CANDIDATES, told=self._told)
        findings, similarities = gather(db, query, Scope(), rows, meaning)
        preferences = self._preferences(db, findings)
        parts = rank_parts(db, findings, preferences, similarities)
        if meaning:
            parts = rank_parts(db, findings, preferences, meaning.measure_with_feedback(parts))
        return parts

    def _preferences(
        self, db: sqlite3.Connection, findings: list[FindingScore]
    ) -> dict[int, float]:
        """For each row, the factor by which this agent prefers it."""
        preferences = {finding.hit.row: 1.0 for finding in findings}
        if self._package:
            for row in mentions.rows_in_package(db, self._package, self._top, preferences):
                preferences[row] *= _OWN_PACKAGE_FACTOR
        for finding in findings:
            hit = finding.hit
            if not hit.captured and names.fold(agent_of(hit.file)) in self._own_mailboxes:
                preferences[hit.row] *= _OWN_MAILBOX_FACTOR
        return preferences

    def _finish(self, gate: Gate, parts: list[PartScore]) -> list[PartScore]:
        """Scale the scores to compare across questions and vaults."""
        if not parts:
            return []
        quality = max(map(gate.quality, parts))
        scale = quality / (parts[0].score or 1)
        for part in parts:
            part.score *= scale
        return self._strong_enough(gate, parts)

    def _strong_enough(self, gate: Gate, parts: list[PartScore]) -> list[PartScore]:
        if self._only_strong:
            return [part for part in parts if gate.is_strong(part)]
        return parts


def gather(
    db: sqlite3.Connection,
    query: WeightedQuery,
    scope: Scope,
    rows: list[int],
    meaning: Meaning | None,
) -> tuple[list[FindingScore], dict[int, Similarity]]:
    """These rows and those that are close in meaning, ranked by words; and each row's closeness."""
    if not meaning:
        return rank_findings(query, read_hits(db, rows)), {}
    close_rows = meaning.nearest_rows(db, scope, RELATED, _CANDIDATES_BY_MEANING)
    hits = read_hits(db, {*rows, *close_rows})
    return rank_findings(query, hits), meaning.measure(hits)


def _stems_with_subject(part: PartScore) -> list[str]:
    return part.stems() if part.hit.captured else part.hit.subject.split() + part.stems()


def _overlap(first_text: str, second_text: str) -> float:
    """The share of their stems that two texts have in common. One stem is chance."""
    first = set(first_text.split()) - STOP_STEMS
    second = set(second_text.split()) - STOP_STEMS
    common = len(first & second)
    if common <= 1:
        return 0
    return 2 * common / (len(first) + len(second))
