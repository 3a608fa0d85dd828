"""Text as the words that are indexed and looked for, in memory and in mail."""

from __future__ import annotations

import re

from mailbox_vault.core.text import normalized

# Thai, Lao, Myanmar, Khmer, Japanese, Chinese and Korean: no spaces, or particles attached.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]+"
)
TOKEN = r"[^\x00-/:-@\[-^`{-\x7f–—‘’“”…→]+"
_SEPARATORS = r"[\s\x00-/:-@\[-^`{-\xbf\u2000-\u2bff\u3000-\u3004\u3008-\u303f\u30fb\ud800-\udfff]+"
_IDENTIFIER = r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[^_]_"
_PIECE = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^\WA-Z_]+"


def query_words(text: str) -> list[str]:
    """In order. One character of an unspaced script ends in `*`: it begins the pairs it is in."""
    words = [
        word for token in re.findall(TOKEN, text) for word in token_words(token, indexed=False)
    ]
    return [word + "*" if len(word) == 1 and is_unspaced(word) else word for word in words]


def is_unspaced(word: str) -> bool:
    return word >= "\u0e00" and bool(re.match(_UNSPACED, word))


def token_words(token: str, *, indexed: bool) -> list[str]:
    """Identifiers both whole and in pieces, and unspaced scripts as overlapping pairs."""
    if token.isascii():
        return _whole_and_pieces(token)
    if not any(map(str.isalnum, token)):
        return []
    token = normalized(token, "NFKC")
    if max(token) >= "\u0e00":
        token = re.sub(_UNSPACED, lambda run: _pairs(run[0], with_last=indexed), token)
    words = (w for w in re.split(_SEPARATORS, token) if any(map(str.isalnum, w)) or is_unspaced(w))
    return [piece for word in words for piece in _whole_and_pieces(word)]


def _pairs(run: str, *, with_last: bool) -> str:
    count = len(run) if with_last else max(len(run) - 1, 1)
    return f" {' '.join(run[at : at + 2] for at in range(count))} "


def _whole_and_pieces(word: str) -> list[str]:
    word = word.strip("_")[:200]
    if ("_" not in word and word[1:].islower()) or not re.search(_IDENTIFIER, word):
        return [word.lower()] if word else []
    return [piece.lower() for piece in (word.replace("_", ""), *re.findall(_PIECE, word))]
