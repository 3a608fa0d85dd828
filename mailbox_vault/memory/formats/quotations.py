"""The signs that a text quotes or cites something. Every stop asks, so this stays light."""

from __future__ import annotations

import re

from mailbox_vault.core.ids import is_short_hash

_QUOTATION = r'"[^"\n]*"|[“„«「][^“”„«»「」\n]*[”“»」]|(?m:^[ \t]*>.*(?:\n[ \t]*>.*)*)'
_OPENING_MARKS = '"“„«「>'
_FEWEST_SPACES = 2
_MOST_IDS = 50


def quotations(text: str) -> list[tuple[int, int]]:
    """The span of each block quote, and of each few words or more in quotation marks."""
    if not any(mark in text for mark in _OPENING_MARKS):
        return []
    return [
        match.span()
        for match in re.finditer(_QUOTATION, text)
        if match[0].count(" ") >= _FEWEST_SPACES or not match[0][1:-1].isascii()
    ]


def cited_ids(text: str) -> list[str]:
    """The ids of findings that the text seems to name, without the numbers of parts.

    Outside brackets, an id must not look like a word or a commit.
    """
    ids = []
    for bracket, word in re.findall(r"(\[?)\b([0-9a-z]{8})\b", text):
        if is_short_hash(word) and (bracket or (not word.isalpha() and max(word) > "f")):
            ids.append(word)
    return list(dict.fromkeys(ids))[:_MOST_IDS]
