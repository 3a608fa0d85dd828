"""The first stage of ranking: whole findings, by their words (docs/reference/ranking.md)."""

from __future__ import annotations

import re
from datetime import date

from mailbox_vault.memory.search.candidates import Hit
from mailbox_vault.memory.search.substance import STOP_WORDS
from mailbox_vault.memory.search.terms import Term, WeightedQuery

_SATURATION = 2.0
"""BM25's k1: how long a repeated word goes on counting."""
_LENGTH_PENALTY = 0.65
"""BM25's b: how much a text's length counts against it."""
_SUBJECT_WEIGHT = 3
"""How many times a word counts in a written subject."""

_FILE_BONUS = 0.3
"""The share of the best score in its file that each finding gains."""
_NEIGHBOUR_SHARES = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
"""In a search: how much a term counts that stands this many findings away in the file."""
_NAMED_DATE_BONUS = 0.5
"""The share of the best score that a finding gains if the query names its day or month."""
_SUBJECT_COVERAGE_BONUS = 0.7
"""In a search: what a written finding gains if its subject has only the query's words."""
_NEWNESS_BONUS = 0.3
"""What the newest candidate gains."""
_NEWNESS_HALF_LIFE_DAYS = 365
"""The age, from the newest candidate, at which half of that gain is left."""
_SUBSTANCE_POWER = 0.2
"""A score grows with this power of the length: BM25 favours scraps, which seldom hold an answer."""
_ENOUGH_WORDS = 60
"""Words beyond these add no substance."""
_FREE_WORDS = 5
"""These are added to each length, so that the shortest texts still count."""

_SEARCHED_FOR_DATES = 2000
"""Only this many characters of a query are searched for dates."""
_MONTHS = "january february march april may june july august september october november december"
_SECONDS_IN_A_DAY = 86400


class WordMatch:
    """Where a query's terms stand in a finding, and its BM25 score for them."""

    __slots__ = ("in_asked", "in_parts", "in_subject", "score", "term_scores")

    def __init__(self, query: WeightedQuery, hit: Hit) -> None:
        self.in_subject = _terms_in(hit.subject, query)
        """This and the next two list a term as often as it stands there."""
        self.in_asked = _terms_in(hit.asked, query)
        self.in_parts = [_terms_in(line, query) for line in hit.body.split("\n")]

        subject_terms = self.in_subject if hit.captured else self.in_subject * _SUBJECT_WEIGHT
        counts: dict[Term, int] = {}
        for terms in (subject_terms, self.in_asked, *self.in_parts):
            for term in terms:
                counts[term] = counts.get(term, 0) + 1
        length_factor = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * hit.length / query.usual_length
        damping = _SATURATION * length_factor
        self.term_scores = {term: term.weight * n / (n + damping) for term, n in counts.items()}
        """The terms that it holds, each with its own score."""

        self.score: float = sum(self.term_scores.values())


class FindingScore:
    """A whole finding's score among the other candidates."""

    __slots__ = ("hit", "score", "words")

    def __init__(self, hit: Hit, words: WordMatch, score: float) -> None:
        self.hit = hit
        self.words = words
        self.score = score


def rank_findings(query: WeightedQuery, hits: list[Hit]) -> list[FindingScore]:
    """Score each finding by its words, its neighbours, its date and its length. Best first."""
    if not hits:
        return []
    matches = [WordMatch(query, hit) for hit in hits]
    best_in_file: dict[str, float] = {}
    by_place: dict[tuple[int, int], WordMatch] = {}
    for hit, words in zip(hits, matches, strict=True):
        best_in_file[hit.file] = max(best_in_file.get(hit.file, 0), words.score)
        by_place[hit.slice_id, hit.position] = words
    best = max(best_in_file.values())
    newest = max(hit.time for hit in hits)
    named_dates = _date_pattern(query.text)

    ranked = []
    for hit, words in zip(hits, matches, strict=True):
        is_written_and_searched = not hit.captured and not query.is_prose
        score = words.score + _FILE_BONUS * best_in_file[hit.file]
        if is_written_and_searched:
            score += _gain_from_neighbours(hit, words, by_place)
        if named_dates and re.search(named_dates, date.fromtimestamp(hit.time).isoformat()):
            score += _NAMED_DATE_BONUS * best
        if is_written_and_searched and words.in_subject:
            score *= _subject_coverage_factor(query, hit, words)
        score *= 1 + _NEWNESS_BONUS * 0.5 ** (age_in_days(hit, newest) / _NEWNESS_HALF_LIFE_DAYS)
        score *= (min(hit.length, _ENOUGH_WORDS) + _FREE_WORDS) ** _SUBSTANCE_POWER
        ranked.append(FindingScore(hit, words, score))
    return sorted(ranked, key=lambda one: (one.score, one.hit.time, one.hit.row), reverse=True)


def age_in_days(hit: Hit, newest: float) -> float:
    return (newest - hit.time) / _SECONDS_IN_A_DAY


def _terms_in(stems: str, query: WeightedQuery) -> list[Term]:
    return list(filter(None, map(query.by_form.get, stems.split())))


def _gain_from_neighbours(
    hit: Hit, words: WordMatch, by_place: dict[tuple[int, int], WordMatch]
) -> float:
    """What a finding gains from the terms of those written just before and after it.

    Such findings share a topic, which only one of them may name.
    """
    scores = dict(words.term_scores)
    for distance, share in _NEIGHBOUR_SHARES.items():
        neighbour = by_place.get((hit.slice_id, hit.position + distance))
        if neighbour:
            for term, score in neighbour.term_scores.items():
                scores[term] = max(scores.get(term, 0), share * score)
    return sum(scores.values()) - sum(words.term_scores.values())


def _subject_coverage_factor(query: WeightedQuery, hit: Hit, words: WordMatch) -> float:
    matched = len(words.in_subject)
    others = [s for s in hit.subject.split() if s not in STOP_WORDS and s not in query.by_form]
    return 1 + _SUBJECT_COVERAGE_BONUS * matched / (matched + len(others))


def _date_pattern(text: str) -> str:
    """A pattern for the days that a query names: `2026-04-13`, `2026-04`, `in April 2026`."""
    words = [word.strip(".,;:!?()'\"") for word in text[:_SEARCHED_FOR_DATES].split()]
    patterns = []
    years = []
    for word in words:
        if not word[:4].isdigit() or not word.isascii():
            continue
        day_or_month = re.match(r"\d{4}-\d\d(?:-\d\d)?\b", word)
        if day_or_month:
            patterns.append(day_or_month[0])
        if word.startswith("20") and not word[4:5].isalnum():
            years.append(word[:4])

    named = {word.lower() for word in words}
    if "May" not in words[1:]:  # in lower case, or as the first word, it is the verb
        named.discard("may")
    any_year = "|".join(years) or "...."
    for number, month in enumerate(_MONTHS.split(), 1):
        if month in named:
            patterns.append(f"(?:{any_year})-{number:02}")
    return "|".join(patterns)
