"""Text as the words that are indexed and looked for."""

from __future__ import annotations

import re
import sqlite3

from mailbox_vault.core.words import (
    TOKEN,
    token_words,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_STEMS = """
CREATE VIRTUAL TABLE words USING fts5 (
    word, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance);
"""
_MOST_REMEMBERED = 200_000


STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing during each for from had has have having he her here hers him
    his how i if in into is it its just ll m me might more most my no nor not of on once only or
    other our own re s same shall she should so some such t than that the their them then there
    these they this those to too until ve very was we were what when where which while who whom
    whose why will with would you your
    aren couldn didn doesn don hasn haven isn shouldn wasn weren wouldn""".split()  # noqa: SIM905
)
# Words of any conversation. In a prompt, they are not looked for.
CHAT = frozenset(
    """actually agree agreed ah ahead alright anything anyway awesome btw bye cheers cool else
    everything excellent fine good got great guess hello hey hi hm hmm idea k know let lets lgtm
    like lol maybe morning nah nice nope now oh ok okay perfect please pls pretty quite really right
    say something sorry sounds stuff sure tell thank thanks thing things think thx us want way well
    wow yeah yep yes yup""".split()  # noqa: SIM905
)


class Stemmer:
    """SQLite's own stemmer, which also folds case and accents."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.executescript(_STEMS)
        self._known: dict[str, str] = {}

    def __del__(self) -> None:
        self._db.close()

    def lines(self, texts: Iterable[str]) -> list[str]:
        """Each text as it is indexed: its stems, with a space between them."""
        tokens = list(map(re.compile(TOKEN).findall, texts))
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        if new := list(set().union(*tokens).difference(self._known)):
            spelled = (" ".join(token_words(token, indexed=True)) for token in new)
            self._known.update(zip(new, self.stems(spelled), strict=True))
        return [" ".join(filter(None, map(self._known.__getitem__, line))) for line in tokens]

    def stems(self, texts: Iterable[str]) -> list[str]:
        rows = list(enumerate(texts))
        found = [""] * len(rows)
        self._db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", rows)
        for row, stem in self._db.execute("SELECT doc, term FROM stems ORDER BY offset"):
            found[row] = f"{found[row]} {stem}" if found[row] else stem
        self._db.rollback()
        return found
