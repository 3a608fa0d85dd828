"""Stemming, and the words that are too common to look for."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable

from mailbox_vault.core.words import TOKEN, token_words

_SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5 (
    word, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance);
"""
_MOST_REMEMBERED = 200_000
"""A stemmer forgets its tokens when it has more than these."""

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing during each for from had has have having he her here hers him
    his how i if in into is it its just ll m me might more most my no nor not of on once only or
    other our own re s same shall she should so some such t than that the their them then there
    these they this those to too until ve very was we were what when where which while who whom
    whose why will with would you your
    aren couldn didn doesn don hasn haven isn shouldn wasn weren wouldn""".split()  # noqa: SIM905
)
STOP_STEMS = STOP_WORDS | {
    "ar",
    "becaus",
    "befor",
    "doe",
    "dure",
    "ha",
    "onc",
    "onli",
    "thei",
    "thi",
    "veri",
    "wa",
}
"""Those words, and their stems."""


class Stemmer:
    """SQLite's own stemmer, which also folds case and accents."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.executescript(_SCHEMA)
        self._stems_of_token: dict[str, str] = {}

    def __del__(self) -> None:
        self._db.close()

    def lines(self, texts: Iterable[str]) -> list[str]:
        """Each text as it is indexed: its stems, with a space between them."""
        tokens_by_text = list(map(re.compile(TOKEN).findall, texts))
        known = self._stems_of_token
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        new_tokens = list(set().union(*tokens_by_text).difference(known))
        if new_tokens:
            words = (" ".join(token_words(token, indexed=True)) for token in new_tokens)
            known.update(zip(new_tokens, self.stems(words), strict=True))
        return [" ".join(filter(None, map(known.__getitem__, tokens))) for tokens in tokens_by_text]

    def stems(self, texts: Iterable[str]) -> list[str]:
        """The stems of texts that are already split into words, with a space between them."""
        rows = list(enumerate(texts))
        found: list[list[str]] = [[] for _ in rows]
        self._db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", rows)
        for row, stem in self._db.execute("SELECT doc, term FROM stems ORDER BY offset"):
            found[row].append(stem)
        self._db.rollback()
        return [" ".join(stems) for stems in found]
