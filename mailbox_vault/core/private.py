"""Text that its writer has asked us not to keep: a passage from `<private>` to `</private>`.

What is captured or imported is private after an unclosed tag too, since nobody looks it over. In
what is written on purpose, a lone tag is text.
"""

from __future__ import annotations

import re

_TAG = (
    r"(?i)`</?private[^<>`]*+>`"  # in backticks, it is only being spoken of
    r"|(?P<closing><\s*+/\s*+private\s*+>)"
    # An attribute is known by its `=`, which a placeholder such as `<private key>` lacks.
    r"|(?P<opening><\s*+private(?:\s*+>|\s++[\w:.-]++\s*+=))"
)


def without_private(text: str) -> str:
    """The text without its private passages, and without all that follows an unclosed tag."""
    passages, unclosed = _read_tags(text)
    if unclosed:
        passages = [(start, end) for start, end in passages if start < unclosed[0]]
        text = text[: unclosed[0]]
    return _without(text, passages)


def without_private_passages(text: str) -> str:
    """The text without its closed private passages. A lone tag stays."""
    passages, _ = _read_tags(text)
    return _without(text, passages)


def has_private_passage(text: str) -> bool:
    """Whether the text has a private passage that is closed."""
    passages, _ = _read_tags(text)
    return bool(passages)


def has_unclosed_tag(text: str) -> bool:
    """Whether `without_private` would leave out the rest of the text for want of a closing tag."""
    _, unclosed = _read_tags(text)
    return bool(unclosed)


def _read_tags(text: str) -> tuple[list[tuple[int, int]], list[int]]:
    """Find the start and end of each outermost passage, and the start of each unclosed tag."""
    passages: list[tuple[int, int]] = []
    unclosed: list[int] = []
    if "<" not in text or "private" not in text.lower():
        return passages, unclosed
    for tag in re.finditer(_TAG, text):
        if tag["opening"]:
            unclosed.append(tag.start())
        elif tag["closing"] and unclosed:
            start = unclosed.pop()
            while passages and passages[-1][0] > start:  # it lies inside this one
                passages.pop()
            passages.append((start, tag.end()))
    return passages, unclosed


def _without(text: str, passages: list[tuple[int, int]]) -> str:
    kept = []
    position = 0
    for start, end in passages:
        kept.append(text[position:start])
        position = end
    return "".join(kept) + text[position:]
