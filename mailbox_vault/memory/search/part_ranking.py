"""The second stage of ranking: the parts of the best findings, by words, meaning, age and kind."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable

from mailbox_vault.memory.search.candidates import Hit, IndexedPart, PartLayout, read_layouts
from mailbox_vault.memory.search.ranking import FindingScore, age_in_days

_MOST_FINDINGS_SPLIT = 40
"""Only the parts of this many findings are scored."""
_MOST_PARTS_SCORED = 10
"""Of a long finding, this many parts are chosen by their words, and as many by their meaning."""

_PART_SATURATION = 1.2
"""BM25's k1 within a part: how long a repeated word goes on counting."""
_PART_LENGTH_PENALTY = 0.6
"""BM25's b within a part: how much its length counts against it."""
_USUAL_PART_WORDS = 45
"""The length against which a part's is measured."""
_SUBJECT_WEIGHT_IN_OPENING = 2
"""How many times a written subject's words count for the finding's first part."""
OWN_WORDS_WEIGHT = 0.6
"""What a part's own words can add, where its whole finding's words add up to 1."""

_MANY_PARTS_PENALTY = 0.12
"""A report's score is divided by this power of its parts, which would crowd out short answers."""
_WRITTEN_FACTOR = 1.2
"""What somebody chose to write down counts for this much more than captured text."""
_FURTHER_PART_FACTOR = 0.7
"""A written finding makes one claim, so each further part keeps this share of the one before."""
_RECENCY_SHARE = 0.6
"""The share of a score that fades with age. Work comes back to what it has just touched."""
_RECENCY_DAYS = 30
"""The age, from the newest candidate, at which half of that share is gone."""

_FIT_FOR_ANY_TASK = 0.3
"""What a finding about a file scores without a word of the task. The best words add 1."""
ABOUT_THE_FILE = 1 / 2
"""The least focus of a part that is about a file: it names at most one other."""

_UNRELATED_SIMILARITY = 0.2
"""Similarity in meaning up to this adds nothing."""
_MEANING_WEIGHT_IN_SEARCH = 0.2
"""How much meaning counts in a search by hand, whose words were chosen. For a prompt it is 1."""


class Similarity:
    """How close a finding is to the query in meaning, from 0 for an unrelated text to 1."""

    __slots__ = ("closeness", "feedback_similarity", "whole_feedback_similarity")

    def __init__(
        self,
        closeness: list[float],
        feedback_similarity: list[float],
        whole_feedback_similarity: float,
    ) -> None:
        self.closeness = closeness
        """Of each part, to the query as it was asked. The gate goes by this."""
        self.feedback_similarity = feedback_similarity
        """Of each part, to the query after any feedback from the best parts. This ranks."""
        self.whole_feedback_similarity = whole_feedback_similarity
        """The same for the whole text."""


class PartScore(IndexedPart):
    """A part with its scores."""

    __slots__ = ("closeness", "finding", "score", "terms", "word_score")

    def __init__(
        self,
        finding: FindingScore,
        number: int,
        layout: PartLayout,
        stems: str,
        similarity: Similarity | None,
    ) -> None:
        super().__init__(finding.hit, number, layout)
        self.finding = finding
        self.terms = finding.words.in_parts[number]
        """The query's terms in it, as often as they count."""
        if self.opens_a_written_finding():
            self.terms = self.terms + finding.words.in_subject * _SUBJECT_WEIGHT_IN_OPENING
        self.word_score = self._bm25(stems)
        """By its own words alone."""
        self.closeness = similarity.closeness[number] if similarity else None
        """To the query in meaning, or None if that is not known."""
        self.score = self.word_score
        """What orders the answer. Whoever ranks the parts sets it."""

    def opens_a_written_finding(self) -> bool:
        return not self.hit.captured and self.number == 0

    def is_as_close_as(self, least: float) -> bool:
        return self.closeness is not None and self.closeness >= least

    def is_among(self, ids: Collection[str]) -> bool:
        return self.hit.id in ids or f"{self.hit.id}.{self.number + 1}" in ids

    def _bm25(self, stems: str) -> float:
        penalty = _PART_LENGTH_PENALTY * stems.count(" ") / _USUAL_PART_WORDS
        damping = _PART_SATURATION * (1 - _PART_LENGTH_PENALTY + penalty)
        score = 0.0
        for term in dict.fromkeys(self.terms):
            count = self.terms.count(term)
            score += term.weight * count / (count + damping)
        return score


class SearchResult:
    """A finding's score in a search, its parts that match, best first, and its other parts.

    A cure seldom has the words of its symptom.
    """

    __slots__ = ("others", "parts", "score")

    def __init__(self, score: float, parts: list[PartScore], others: list[PartScore]) -> None:
        self.score = score
        self.parts = parts
        self.others = others


class _Fit:
    """How well a finding matches, measured against the best of the candidates."""

    def __init__(self, findings: list[FindingScore], similarities: dict[int, Similarity]) -> None:
        self._similarities = similarities
        self._best_score = max((finding.score for finding in findings), default=0) or 1
        known = similarities.values()
        self._best_part = max((max(one.feedback_similarity) for one in known), default=0)
        self._best_whole = max((one.whole_feedback_similarity for one in known), default=0)

    def by_words(self, finding: FindingScore) -> float:
        """Up to 1."""
        return finding.score / self._best_score

    def by_meaning(self, finding: FindingScore, number: int | None = None) -> float:
        """Up to 1 for this part, or else the closest one, and up to 1 for the whole text."""
        if not self._similarities:
            return 0
        similarity = self._similarities.get(finding.hit.row)
        if not similarity:  # until it is embedded, its words speak for its meaning too
            return 2 * finding.score / self._best_score
        of_parts = similarity.feedback_similarity
        of_part = max(of_parts) if number is None else of_parts[number]
        of_whole = similarity.whole_feedback_similarity
        return _share_of_best(of_part, self._best_part) + _share_of_best(of_whole, self._best_whole)


def rank_parts(
    db: sqlite3.Connection,
    findings: list[FindingScore],
    preferences: dict[int, float],
    similarities: dict[int, Similarity],
) -> list[PartScore]:
    """The parts of the best findings, best first. Most of a part's score is its finding's.

    `preferences` has a factor for each row. `similarities` has the rows that are embedded.
    """
    fit = _Fit(findings, similarities)
    newest = max((finding.hit.time for finding in findings), default=0)
    priors = {one.hit.row: _prior(one.hit, newest, preferences[one.hit.row]) for one in findings}

    def promise(finding: FindingScore) -> float:
        return (fit.by_words(finding) + fit.by_meaning(finding)) * priors[finding.hit.row]

    parts = []
    for finding in sorted(findings, key=promise, reverse=True)[:_MOST_FINDINGS_SPLIT]:
        similarity = similarities.get(finding.hit.row)
        parts += score_parts(db, finding, promising_parts(finding, similarity), similarity)
    parts = [part for part in parts if part.layout.worth]

    best_word_score = max((part.word_score for part in parts), default=0) or 1
    for part in parts:
        own_words = OWN_WORDS_WEIGHT * part.word_score / best_word_score
        by_meaning = fit.by_meaning(part.finding, part.number)
        part_fit = fit.by_words(part.finding) + own_words + by_meaning
        part.score = part_fit * priors[part.hit.row] * part.layout.worth

    parts = _best_first(parts)
    better_parts: Counter[int] = Counter()
    for part in parts:
        if not part.hit.captured:
            part.score *= _FURTHER_PART_FACTOR ** better_parts[part.hit.row]
            better_parts[part.hit.row] += 1
    return _best_first(parts)


def rank_parts_for_file(
    db: sqlite3.Connection, findings: list[FindingScore], focus: dict[int, dict[int, float]]
) -> list[PartScore]:
    """The parts that name a file: those that are best for the task first.

    `focus` says, for each row and each of its parts that names the file, how much it is about it.
    """
    fit = _Fit(findings, {})
    newest = max((finding.hit.time for finding in findings), default=0)

    def weight(finding: FindingScore) -> float:
        return (_FIT_FOR_ANY_TASK + fit.by_words(finding)) * _prior(finding.hit, newest)

    ranked = []
    for finding in sorted(findings, key=weight, reverse=True)[:_MOST_FINDINGS_SPLIT]:
        parts = score_parts(db, finding, _parts_to_tell(finding.hit, focus[finding.hit.row]))
        best_word_score = max(part.word_score for part in parts) or 1
        for part in parts:
            # Each part of a written finding counts as much as the best one of a captured text.
            own_words = part.word_score / best_word_score if finding.hit.captured else 1
            part.score = weight(finding) * part.layout.worth * (1 + own_words)
        ranked += parts
    return _best_first(ranked)


def add_meaning(
    findings: list[FindingScore], similarities: dict[int, Similarity]
) -> list[FindingScore]:
    """Whole findings, scored by their words and their meaning as a search by hand wants them."""
    fit = _Fit(findings, similarities)
    rescored = []
    for finding in findings:
        score = fit.by_words(finding) + _MEANING_WEIGHT_IN_SEARCH * fit.by_meaning(finding)
        rescored.append(FindingScore(finding.hit, finding.words, score))
    return sorted(rescored, key=lambda finding: -finding.score)


def score_parts(
    db: sqlite3.Connection,
    finding: FindingScore,
    numbers: Iterable[int],
    similarity: Similarity | None = None,
) -> list[PartScore]:
    """These parts of a finding, each scored by its own words."""
    stems = finding.hit.body.split("\n")
    return [
        PartScore(finding, number, layout, stems[number], similarity)
        for number, layout in read_layouts(db, finding.hit, numbers).items()
    ]


def promising_parts(finding: FindingScore, similarity: Similarity | None) -> list[int]:
    """The numbers of the parts that are worth scoring, in order. The first is always among them."""
    numbers = range(finding.hit.part_count)
    if len(numbers) <= _MOST_PARTS_SCORED:
        return list(numbers)
    weight_of = {term: term.weight for term in finding.words.term_scores}.__getitem__
    measures = [[sum(map(weight_of, dict.fromkeys(terms))) for terms in finding.words.in_parts]]
    if similarity:
        measures.append(similarity.feedback_similarity)
    chosen = {0}
    for measure in measures:
        chosen.update(sorted(numbers, key=measure.__getitem__, reverse=True)[:_MOST_PARTS_SCORED])
    return sorted(chosen)


def size_factor(hit: Hit) -> float:
    """What a finding counts for, given its number of parts."""
    if not hit.captured:
        return 1
    return float(hit.part_count**-_MANY_PARTS_PENALTY)


def _parts_to_tell(hit: Hit, focus: dict[int, float]) -> list[int]:
    """The numbers of the parts to tell for a file.

    Where a written finding only lists the file, its opening says what it is about.
    """
    if hit.captured:
        return list(focus)
    return sorted({number if share >= ABOUT_THE_FILE else 0 for number, share in focus.items()})


def _prior(hit: Hit, newest: float, preference: float = 1.0) -> float:
    """The factor for a finding's age and kind, which holds whatever the query is."""
    recency = 1 - _RECENCY_SHARE + _RECENCY_SHARE / (1 + age_in_days(hit, newest) / _RECENCY_DAYS)
    kind = size_factor(hit) if hit.captured else _WRITTEN_FACTOR
    return float(recency * preference * kind)


def _share_of_best(similarity: float, best: float) -> float:
    """A similarity as a share of the best. If even the best is poor, it gets less than 1."""
    floor = _UNRELATED_SIMILARITY
    return max(similarity - floor, 0) / max(best - floor, floor)


def _best_first(parts: list[PartScore]) -> list[PartScore]:
    return sorted(parts, key=lambda part: (part.score, part.hit.time, -part.number), reverse=True)
