"""Text as the words that are indexed and looked for, in memory and in mail."""

from __future__ import annotations

import re

from mailbox_vault.core.text import normalized

# Thai, Lao, Myanmar, Khmer, Japanese, Chinese and Korean: no spaces, or particles attached.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]+"
)
_FIRST_UNSPACED = "\u0e00"
TOKEN = r"[^\x00-/:-@\[-^`{-\x7f–—‘’“”…→]+"
"""A run without ASCII spaces, ASCII punctuation other than `_`, or the usual typographic marks."""
# The spaces, punctuation and symbols that may be left inside a token that is not ASCII.
_SEPARATORS = r"[\s\x00-/:-@\[-^`{-\xbf\u2000-\u2bff\u3000-\u3004\u3008-\u303f\u30fb\ud800-\udfff]+"
# What shows that a word has pieces: `isActive`, `HTTPServer`, `is_active`.
_IDENTIFIER = r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[^_]_"
# One piece of an identifier: `URLs`, `HTTP2`, `Server`.
_PIECE = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^\WA-Z_]+"
_LONGEST_WORD = 200


def query_words(text: str) -> list[str]:
    """The words to look for, in order.

    A lone character of an unspaced script gets a `*`, to match the indexed pairs that it begins.
    """
    words = []
    for token in re.findall(TOKEN, text):
        for word in token_words(token, indexed=False):
            if len(word) == 1 and is_unspaced(word):
                word += "*"
            words.append(word)
    return words


def is_unspaced(word: str) -> bool:
    """Whether the word begins in a script that puts no spaces between words."""
    return word >= _FIRST_UNSPACED and bool(re.match(_UNSPACED, word))


def token_words(token: str, *, indexed: bool) -> list[str]:
    """A token's words: identifiers whole and in pieces, and unspaced scripts as overlapping pairs.

    Text that is to be `indexed` also gets the last character of each unspaced run, so that every
    character begins some word.
    """
    if token.isascii():
        return _whole_and_pieces(token)
    if not any(map(str.isalnum, token)):
        return []
    token = normalized(token, "NFKC")
    if max(token) >= _FIRST_UNSPACED:
        token = re.sub(_UNSPACED, lambda run: _pairs(run[0], with_last=indexed), token)
    words = []
    for word in re.split(_SEPARATORS, token):
        if any(map(str.isalnum, word)) or is_unspaced(word):
            words += _whole_and_pieces(word)
    return words


def _pairs(run: str, *, with_last: bool) -> str:
    """Each two neighbouring characters of the run, with spaces around them."""
    count = len(run) if with_last else max(len(run) - 1, 1)
    pairs = " ".join(run[at : at + 2] for at in range(count))
    return f" {pairs} "


def _whole_and_pieces(word: str) -> list[str]:
    """The word in lower case, then its pieces if it has any: `isactive`, `is`, `active`."""
    word = word.strip("_")[:_LONGEST_WORD]
    if not word:
        return []
    if ("_" not in word and word[1:].islower()) or not re.search(_IDENTIFIER, word):
        return [word.lower()]
    return [piece.lower() for piece in (word.replace("_", ""), *re.findall(_PIECE, word))]
