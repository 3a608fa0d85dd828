"""Stemming."""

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
