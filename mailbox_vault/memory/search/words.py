"""Text as the words that are indexed and looked for. SQLite then folds case and stems them."""

from __future__ import annotations

import re

from mailbox_vault.core.text import normalized

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

# Thai, Lao, Myanmar, Khmer, Japanese, Chinese and Korean: no spaces, or particles attached.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]+"
)
_IDENTIFIER = re.compile(r"\b(?=\w{0,60}?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_+[^\W_]))\w+")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^\WA-Z_]+")
_SEPARATORS = re.compile(r"[\s\x00-/:-@\[-`{-\xbf\u2000-\u2bff\u3000-\u3004\u3008-\u303f\u30fb]+")

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing during each for from had has have having he her here hers him
    his how i if in into is it its just ll m me might more most my no nor not of on once only or
    other our own re s same shall she should so some such t than that the their them then there
    these they this those to too until ve very was we were what when where which while who whom
    whose why will with would you your""".split()  # noqa: SIM905
)


def indexed(text: str) -> str:
    """Identifiers both whole and in parts, and unspaced scripts as overlapping pairs."""
    if not text.isascii():
        text = _UNSPACED.sub(_pairs_and_last, normalized(text, "NFKC"))
    return _IDENTIFIER.sub(_whole_and_parts, text).replace("\0", " ")


def query_words(text: str) -> list[str]:
    """In order. One character of an unspaced script ends in `*`: it begins the pairs it is in."""
    text = _UNSPACED.sub(_pairs, normalized(text, "NFKC"))
    words = _SEPARATORS.split(_IDENTIFIER.sub(_whole_and_parts, text).lower())
    words = [word for word in words if any(map(str.isalnum, word)) or _UNSPACED.fullmatch(word)]
    return [word + "*" if len(word) == 1 and _UNSPACED.match(word) else word for word in words]


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(len(run) - 1, 1)))} "


def _pairs_and_last(match: re.Match[str]) -> str:
    return _pairs(match) + (match[0][-1] + " " if len(match[0]) > 1 else "")


def _whole_and_parts(match: re.Match[str]) -> str:
    return " ".join([match[0].replace("_", ""), *_PART.findall(match[0])])
