"""A query as weighted terms, each with the forms in which the index has it."""

from __future__ import annotations

import math
import sqlite3
from collections import Counter

from mailbox_vault.core.words import is_unspaced, query_words
from mailbox_vault.memory.search.substance import STOP_WORDS
from mailbox_vault.memory.search.words import Stemmer

_LONGEST_QUERY = 20_000
"""Characters beyond these are ignored."""
_SLASHES_IN_LONG_PATH = 2
_MOST_TERMS = 30
"""A long prompt is about the words that it repeats, and those that it begins with."""

_RARITY_IN_SEARCH = 1.3
"""The power to which a term's rarity is raised in a search, where a rare word was chosen."""
_RARITY_IN_PROSE = 0.7
"""The same power in a prompt, where a rare word is often there by chance."""
_USUAL_REPETITION = 2.5
"""How often a text that is about a word says it. A word of conversation comes once."""
_TEXTS_ASSUMED = 20
"""So many texts with the usual repetition are assumed, as a few real ones would not show it."""

_MOST_FORMS = 12
"""How many stems that begin alike may count as one word."""
_SHORTEST_ASCII_ROOT = 5
"""The letters that such stems must share. Fewer would join unrelated English words."""
_SHORTEST_OTHER_ROOT = 3
"""The letters that they must share in other alphabets."""
_LONGEST_ENDING = 3
"""An inflection has up to this many letters, and one fewer in a stem that is not long."""
_LONG_STEM = 9
"""From this many letters on, a stem is long."""
_LAST_CHARACTER = "\U0010ffff"


class Term:
    """A word of the query. `forms` are the indexed stems that count as this word."""

    __slots__ = ("aboutness", "count", "forms", "stem", "weight", "word")

    def __init__(self, word: str, stem: str, forms: list[str], count: int, weight: float) -> None:
        self.word = word
        self.stem = stem
        self.forms = forms
        self.count = count
        """How many findings hold it."""
        self.weight = weight
        self.aboutness = 1.0
        """Near 0 for a word such as `please`, and over 1 for a subject of the project."""


class WeightedQuery:
    """A text's terms, weighted by how rare they are in one index."""

    def __init__(
        self, db: sqlite3.Connection, stemmer: Stemmer, text: str, *, is_prose: bool = True
    ) -> None:
        self.is_prose = is_prose
        """True for a prompt or an error, and false for words that were chosen for a search."""
        self.text = text[:_LONGEST_QUERY]
        findings, total_length = db.execute("SELECT findings, length FROM totals").fetchone()
        self.vault_size: int = findings
        """How many findings the index holds."""
        self.usual_length: float = max(total_length, 1) / max(findings, 1)
        """Their mean length in words."""

        words = query_words(_without_places(self.text) if is_prose else self.text)
        repetitions = Counter([word for word in words if word not in STOP_WORDS] or words)
        chosen = sorted(repetitions, key=repetitions.__getitem__, reverse=True)[:_MOST_TERMS]
        stems = dict(zip(chosen, stemmer.stems(chosen), strict=True))
        # Reversed, so that of several words with one stem, the first names the term.
        spellings = {stem: word for word, stem in reversed(stems.items()) if stem}
        self.terms = [self._term(db, word, stem) for stem, word in spellings.items()]
        """All terms, also those that no finding holds."""
        self.known = sorted((term for term in self.terms if term.count), key=lambda t: t.count)
        """The terms that some finding holds, rarest first."""
        self.by_form = {form: term for term in reversed(self.known) for form in term.forms}
        """The term for an indexed stem: the one with that very stem, or else the rarest."""
        self.by_form |= {term.stem: term for term in self.known}

    def _term(self, db: sqlite3.Connection, word: str, stem: str) -> Term:
        forms = _forms(db, word, stem)
        count = min(sum(forms.values()), self.vault_size)
        rarity = inverse_frequency(max(count, 1), self.vault_size)
        if not self.is_prose:
            return Term(word, stem, list(forms), count, rarity**_RARITY_IN_SEARCH)
        aboutness = _aboutness(db, stem)
        term = Term(word, stem, list(forms), count, rarity**_RARITY_IN_PROSE * aboutness)
        term.aboutness = aboutness
        return term


def _aboutness(db: sqlite3.Connection, stem: str) -> float:
    """How far texts that hold the word are about it, judged by how often they repeat it."""
    sql = "SELECT doc, cnt FROM vocabulary WHERE term = ?"
    texts, occurrences = db.execute(sql, [stem]).fetchone() or (0, 0)
    repetition = (occurrences + _TEXTS_ASSUMED * _USUAL_REPETITION) / (texts + _TEXTS_ASSUMED)
    return math.log(repetition, _USUAL_REPETITION)


def _without_places(text: str) -> str:
    """The text without links, and with only the last name of each long path.

    The rest is the same in most of a project's paths, and would count as many words in common.
    """
    pieces = []
    for piece in text.split():
        if piece.count("/") < _SLASHES_IN_LONG_PATH:
            pieces.append(piece)
        elif "://" not in piece:
            pieces.append(piece.rstrip("/").rpartition("/")[2])
    return " ".join(pieces)


def inverse_frequency(count: int, vault_size: int) -> float:
    """BM25's measure of how rare a word is that `count` findings hold."""
    return math.log(1 + (vault_size - count + 1) / (count + 0.5))


def _forms(db: sqlite3.Connection, word: str, stem: str) -> dict[str, int]:
    """The stems that count as this word, each with the number of findings that hold it.

    The stemmer knows only English. In other languages, words that begin alike count as one.
    """
    if word.endswith("*"):
        return dict(_stems_beginning(db, stem))
    sql = "SELECT count(*) FROM words WHERE words MATCH ?"
    (count,) = db.execute(sql, [f'"{stem}"']).fetchone()
    if not count:
        return _inflections(db, stem)
    if word.isascii():  # it is taken for English
        return {stem: count}
    return _inflections(db, stem) | {stem: count}


def _inflections(db: sqlite3.Connection, stem: str) -> dict[str, int]:
    """The commonest indexed stems that differ from this one only in their ending."""
    shortest = _SHORTEST_ASCII_ROOT if stem.isascii() else _SHORTEST_OTHER_ROOT
    if len(stem) < shortest or is_unspaced(stem) or any(map(str.isdigit, stem)):
        return {}
    ending = _LONGEST_ENDING if len(stem) >= _LONG_STEM else _LONGEST_ENDING - 1
    root = stem[: max(shortest, len(stem) - ending)]
    longest = max(len(root), len(stem) - 1) + _LONGEST_ENDING
    alike = [(form, count) for form, count in _stems_beginning(db, root) if len(form) <= longest]
    alike.sort(key=lambda form_and_count: -form_and_count[1])
    return dict(alike[:_MOST_FORMS])


def _stems_beginning(db: sqlite3.Connection, start: str) -> list[tuple[str, int]]:
    sql = "SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ?"
    return db.execute(sql, [start, start + _LAST_CHARACTER]).fetchall()
