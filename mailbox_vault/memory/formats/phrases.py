"""Finding a phrase that a person has named, however a text spaces or cases it."""

from __future__ import annotations

import re
import unicodedata

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.words import is_unspaced
from mailbox_vault.memory.formats.fingerprints import Span

_FEWEST_LETTERS = 2


class Phrase:
    """`Acme Corp` is in `ACME-corp's` and in `acmeCorpClient`, but not in `Acme corpus`."""

    def __init__(self, text: str) -> None:
        if len(re.findall(r"[^\W_]", text)) < _FEWEST_LETTERS:
            raise InvalidError("the text is too short to look for. Give a name or a few words.")
        spellings = {unicodedata.normalize(form, text) for form in ("NFC", "NFD")}
        self._pattern = re.compile("|".join(map(_pattern, spellings)), re.IGNORECASE)

    def find(self, text: str) -> list[Span]:
        spans = [match.span() for match in self._pattern.finditer(text)]
        return [
            (start, end) for start, end in spans if _is_edge(text, start) and _is_edge(text, end)
        ]


def _pattern(text: str) -> str:
    """The text's words, with any marks or spaces between them, or none."""
    words = "".join(c if _is_in_word(c) else " " for c in text).split()
    return r"[\W_]{0,8}".join(map(re.escape, words))


def _is_in_word(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character).startswith("M")


def _is_edge(text: str, at: int) -> bool:
    """Whether a word, or a piece of an identifier, can begin or end at this place."""
    if at in (0, len(text)):
        return True
    before, after = text[at - 1], text[at]
    if not (before.isalnum() and after.isalnum()) or is_unspaced(before) or is_unspaced(after):
        return True
    return before.isdigit() != after.isdigit() or (before.islower() and after.isupper())
