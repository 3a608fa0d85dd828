"""Where a text's sentences end, and where it can be cut without changing what it says."""

from __future__ import annotations

import re
from collections.abc import Callable

from mailbox_vault.core.text import clip, utf16_length
from mailbox_vault.memory.formats.markdown import is_flat_row, is_item

CUT_MARK = " …"
"""Follows the last sentence of a text that has more."""

_END = r"""[.!?؟।][*_"”')]{0,3}(?= )|[。！？][*」）]{0,3}"""
_ABBREVIATIONS = ("e.g.", "i.e.", "vs.", "cf.", "etc.", "incl.", "approx.", "...")
_LONGEST_ITEM_NUMBER = 6  # as in `**12.`
# A sentence that begins so may take back the one before it.
_QUALIFIERS = ("But ", "However", "Unless ", "Except ", "Only ", "Not ", "Otherwise", "Instead")


def spans(line: str) -> list[tuple[int, int]]:
    """The start and end of each sentence in a line. In doubt, a sentence goes on."""
    found = []
    start = len(line) - len(line.lstrip())
    for mark in re.finditer(_END, line):
        rest = line[mark.end() :].lstrip()
        if rest and not rest[0].islower() and _is_complete(line[start : mark.end()]):
            found.append((start, mark.end()))
            start = len(line) - len(rest)
    if line.strip():
        found.append((start, len(line.rstrip())))
    return found


def ends(text: str) -> list[int]:
    """The places before its end where a text that `flat_lines` made may be cut."""
    found = []
    sentences = _spans_of_lines(text)
    previous = ""
    for start, end in sentences[:-1]:
        sentence = text[start:end]
        is_qualified = text[end : end + 20].lstrip().startswith(_QUALIFIERS)
        if not is_qualified and not _leads_in(sentence, previous):
            found.append(end)
        previous = sentence
    return found


def cut_at(text: str, end: int) -> str:
    return text[:end].removesuffix(";") + CUT_MARK


def shortened(text: str, limit: int) -> str:
    """As many whole sentences as fit. Only a first one that is too long by itself is clipped."""
    if utf16_length(text) <= limit:
        return text
    for end in reversed(ends(text[: 2 * limit])):
        if utf16_length(text[:end] + CUT_MARK) <= limit:
            return cut_at(text, end)
    return clip(text, limit)


def without(text: str, is_known: Callable[[str], bool]) -> str:
    """The text without its first run of known sentences. A list or table keeps its head."""
    sentences = [text[start:end] for start, end in _spans_of_lines(text)]
    known = [is_known(sentence) for sentence in sentences]
    if not any(known):
        return text
    first = known.index(True)
    after = [*known, False].index(False, first)
    if after < len(sentences) and _is_listed(sentences[after]):
        head = _head_of_list(sentences[:after])
        if head is not None and head >= first:
            return "\n".join([*sentences[:first], sentences[head], *sentences[after:]])
        return "\n".join(sentences[:first] + sentences[after:])
    while first and sentences[first - 1].endswith(":"):
        first -= 1
    return "\n".join(sentences[:first] + sentences[after:])


def _spans_of_lines(text: str) -> list[tuple[int, int]]:
    found = []
    offset = 0
    for line in text.split("\n"):
        if is_flat_row(line):
            found.append((offset, offset + len(line)))
        else:
            found += [(offset + start, offset + end) for start, end in spans(line)]
        offset += len(line) + 1
    return found


def _is_complete(sentence: str) -> bool:
    is_item_number = len(sentence) <= _LONGEST_ITEM_NUMBER and sentence.strip("-*#. ").isdigit()
    is_open = sentence.count("`") % 2 or sentence.count("(") > sentence.count(")")
    return not (is_item_number or is_open or sentence.endswith(_ABBREVIATIONS))


def _leads_in(sentence: str, previous: str) -> bool:
    """Whether it says nothing without what follows: a title, a lead-in or a table's head."""
    if is_flat_row(sentence):
        return not is_flat_row(previous)
    return sentence.rstrip("*_").endswith((":", "：", ",", " or", " and"))


def _is_listed(sentence: str) -> bool:
    return is_flat_row(sentence) or is_item(sentence)


def _head_of_list(sentences: list[str]) -> int | None:
    """Which of the sentences introduces the list or table that they end in."""
    for number in reversed(range(len(sentences))):
        previous = sentences[number - 1] if number else ""
        if _leads_in(sentences[number], previous):
            return number
    return None
