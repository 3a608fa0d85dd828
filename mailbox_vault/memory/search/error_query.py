"""Whether a text is about an error line. Most errors match nothing, so this needs no ranking."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable
from itertools import groupby, pairwise

from mailbox_vault.memory.search.error_lines import complaints
from mailbox_vault.memory.search.substance import are_several, substance
from mailbox_vault.memory.search.terms import inverse_frequency
from mailbox_vault.memory.search.words import Stemmer

_SAME_ERROR_SHARE = 0.7
"""The share of the line's weight that a text must hold to be about that error."""
_QUOTED_SHARE = 0.5
"""The share that a captured text must hold in the error's own order."""
_UNKNOWN_WORD = 0.5
"""What a word counts for if no finding has it. It is often a name of the moment."""
_CODE = 2
"""What a word such as `ECONNREFUSED` or `TS2345` counts for."""
_RARITY = 0.7
_COUNTS = "SELECT findings, (SELECT count(*) FROM words WHERE words MATCH ?) FROM totals"
_LONG_LINE = 6
_QUOTED_WORDS = 3
"""Of a line with so many telling words, a written text need only quote this many in a row."""
_MOST_CANDIDATES = 30
# Any error has stems that end so, which do not tell one from another.
_FAILING = ("error", "except", "fail", "failur", "assert")
_LABELS = ("Error:", "Exception:", "Warning:")
_ABOUT_A_FILE = ("no such file", "cannot find", "not found")
_HOSTS = ("localhost", "[::", "::1")
_SHORTEST_CODE = 5
_SHORTEST_HASH = 7
_DOTS_IN_ADDRESS = 3
_FIRST_PASSING_PORT = 32768
"""The system hands out ports from here on, so they name no service."""


class ErrorQuery:
    """A line's stems. Addresses, paths and numbers count where a text has them, and else not."""

    def __init__(self, db: sqlite3.Connection, stemmer: Stemmer, line: str) -> None:
        self._db = db
        words = line.split()

        def telling(chosen: Iterable[str]) -> set[str]:
            stems = stemmer.lines([" ".join(chosen)])[0].split()
            return {stem for stem in stems if substance(stem) and not stem.endswith(_FAILING)}

        in_order, *self._complaints = stemmer.lines([line, *complaints(line)])
        self._pairs = list(pairwise(in_order.split()))
        self._telling = telling(words)
        lasting = [word for word in words if not _is_of_the_moment(word, line)]
        self._message = telling(word for word in lasting if not word.endswith(_LABELS))
        self._lasting = self._message
        if len(self._lasting) < _QUOTED_WORDS:  # too few to tell it without its label
            self._lasting = telling(lasting)
        self._codes = telling(filter(_is_code, lasting))
        self._port = _port(words) if "connect" in line.lower() else ""
        self._weights: dict[str, float] = {}

    def rows(self) -> list[int]:
        """The findings that are about the error, if each is taken whole."""
        if not are_several(self._telling):
            return []
        pairs = [" ".join(pair) for pair in self._pairs if self._telling.issuperset(pair)]
        found = []
        for is_captured, phrases in ((False, self._lasting), (True, self._complaints or pairs)):
            any_of = " OR ".join(f'"{phrase}"' for phrase in sorted(phrases) if phrase)
            for row, subject, body in _best(self._db, any_of, is_captured=is_captured):
                if self.is_in(f"{subject} {body}".split(), is_captured=is_captured):
                    found.append(row)
        return found

    def is_in(self, stems: list[str], *, is_captured: bool) -> bool:
        """Whether a text with these stems holds most of what tells this error from others.

        A captured text must also quote the complaint: the rest is often a path or some code.
        """
        held = self._telling.intersection(stems)
        if not are_several(held) or held.isdisjoint(self._message or self._lasting):
            return False
        if self._port and self._port not in stems and any(map(_may_be_a_port, stems)):
            return False
        text = f" {' '.join(stems)} "
        quoted = [pair for pair in self._pairs if f" {' '.join(pair)} " in text]
        if not is_captured and self._is_partly_quoted(quoted):
            return True
        whole = self._weight(self._lasting | held)
        if self._weight(held) < _SAME_ERROR_SHARE * whole:
            return False
        if self._weight(held & self._message) < _QUOTED_SHARE * self._weight(self._message):
            return False
        if not is_captured:
            return True
        if self._complaints and not any(f" {one} " in text for one in self._complaints):
            return False
        in_order = self._lasting.intersection(stem for pair in quoted for stem in pair)
        return self._weight(in_order) >= _QUOTED_SHARE * self._weight(self._lasting)

    def _is_partly_quoted(self, quoted: list[tuple[str, str]]) -> bool:
        if len(self._lasting) < _LONG_LINE:
            return False
        for is_quoted, pairs in groupby(self._pairs, quoted.__contains__):
            run = self._lasting.intersection(stem for pair in pairs for stem in pair)
            if is_quoted and len(run) >= _QUOTED_WORDS:
                return True
        return False

    def _weight(self, stems: set[str]) -> float:
        """Rare words weigh more."""
        for stem in stems - self._weights.keys():
            size, count = self._db.execute(_COUNTS, [f'"{stem}"']).fetchone()
            rarity = inverse_frequency(max(count, 1), size) ** _RARITY
            if stem in self._codes:
                rarity *= _CODE
            self._weights[stem] = rarity if count else rarity * _UNKNOWN_WORD
        return sum(self._weights[stem] for stem in stems)


def rows_naming(db: sqlite3.Connection, stemmer: Stemmer, words: list[str]) -> list[int]:
    """The written findings that may have these words of a command, close together."""
    phrases = " ".join(f'"{stems}"' for stems in stemmer.lines(words) if stems)
    found = _best(db, phrases and f"NEAR({phrases}, 3)", is_captured=False)
    return [row for row, _, _ in found]


def names_all(text: str, words: list[str]) -> bool:
    """Whether the text has these words as a command has them: `-A` is neither `a` nor `-All`."""
    return all(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) for word in words)


def _best(db: sqlite3.Connection, words: str, *, is_captured: bool) -> list[tuple[int, str, str]]:
    if not words:
        return []
    sql = f"""SELECT row, subject, body FROM words CROSS JOIN findings ON row = words.rowid
        WHERE words MATCH ? AND captured = ? AND row NOT IN (SELECT row FROM statements)
        ORDER BY bm25(words) LIMIT {_MOST_CANDIDATES}"""
    return db.execute(sql, [words, is_captured]).fetchall()


def _is_of_the_moment(word: str, line: str) -> bool:
    """Whether it is an address, a number, or a path that the error is not about."""
    if "/" in word or "\\" in word:
        return not any(words in line.lower() for words in _ABOUT_A_FILE)
    if word.lstrip("('\"").startswith(_HOSTS):
        return True
    is_name = word[:1].isalpha() and ":" not in word.rstrip(":") and "=" not in word
    is_hash = len(word) >= _SHORTEST_HASH and not word.strip("0123456789abcdef-.,:")
    return any(map(str.isdigit, word)) and (is_hash or not (is_name or _is_code(word)))


def _is_code(word: str) -> bool:
    code = word.strip("[]():,")
    return len(code) >= _SHORTEST_CODE and code.isupper() and code.replace("_", "").isalnum()


def _port(words: list[str]) -> str:
    """The port of a service that the words name. A finding with another is about another."""
    for word in words:
        host, _, port = word.strip("()'\".,").rpartition(":")
        is_address = host.endswith(("localhost", "]", ":1")) or host.count(".") == _DOTS_IN_ADDRESS
        if is_address and port.isdecimal() and int(port) < _FIRST_PASSING_PORT:
            return port
    return ""


def _may_be_a_port(stem: str) -> bool:
    return stem.isdecimal() and len(stem) == len("6379") and not stem.startswith("20")
