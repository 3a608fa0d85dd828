"""The signs that a text quotes or cites something. Every stop asks, so this stays light."""

from __future__ import annotations

import re

from mailbox_vault.core.ids import is_short_hash

_QUOTATION = r'"[^"\n]*"|[“„«「][^“”„«»「」\n]*[”“»」]|(?m:^[ \t]*>.*(?:\n[ \t]*>.*)*)'
_OPENING_MARKS = '"“„«「>'
_NOTE = r"(?:(?:an?|the|my|our) )?(?:earlier|previous|saved) (?:note|finding)s?|my notes"
_SESSION = r"an earlier session|a previous session"
_ATTRIBUTIONS = (
    rf"\b(?:according to|based on|per|as noted in) (?:{_NOTE}|{_SESSION}|memory)[,:]",
    rf"\b(?:{_NOTE}) (?:says?|said)(?: that|:)?",
    rf"\b(?:{_NOTE}|{_SESSION}) (?:found|noted) that",
    r"(?:^|[.!?] )\**from memory[,:]",
)
_END_OF_CLAIM = r"[,;] (?:but|however|which|so)\b| —|[.!?](?:\s|$)|$"
_SIGNS_OF_ATTRIBUTION = ("earlier ", "previous ", "saved ", "my notes", "memory,", "memory:")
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


def attributed(text: str) -> list[tuple[int, int]]:
    """The span of each claim that the text has from memory, as in "an earlier note says …"."""
    lowered = text.lower()
    if not any(sign in lowered for sign in _SIGNS_OF_ATTRIBUTION):
        return []
    pattern = rf"(?im)(?:{'|'.join(_ATTRIBUTIONS)})\** (.+?)(?={_END_OF_CLAIM})"
    return [match.span(1) for match in re.finditer(pattern, text)]


def cited_ids(text: str) -> list[str]:
    """The ids of findings that the text seems to name, without the numbers of parts.

    Outside brackets, an id must not look like a word or a commit.
    """
    ids = []
    for bracket, word in re.findall(r"(\[?)\b([0-9a-z]{8})\b", text):
        if is_short_hash(word) and (bracket or (not word.isalpha() and max(word) > "f")):
            ids.append(word)
    return list(dict.fromkeys(ids))[:_MOST_IDS]
