"""A finding's parts as records, and the keys by which the ledger names their words."""

from __future__ import annotations

import re

from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats import user_words
from mailbox_vault.memory.formats.parts import WORD, Part, split
from mailbox_vault.memory.formats.records import Record

# Longer numbers in a name that somebody typed are not worth converting.
_PART_NUMBER_DIGITS = 8
_WORD_COUNT_DIGITS = 3


def parts_of(whole: Record) -> list[Record]:
    """The finding's parts, `ID.1`, `ID.2` and so on; itself if it has only one."""
    parts = split(whole.entry.body)
    if len(parts) < 2:
        return [whole]
    return [_record_of(whole, number, part) for number, part in enumerate(parts, 1)]


def part_named(whole: Record, name: str) -> Record | None:
    """The part with this id or key. A key finds its words however the text is split today."""
    suffix = name.partition(".")[2]
    if suffix == user_words.PART:
        return user_words.prompt_of(whole)
    parts = split(whole.entry.body)
    if suffix.isdecimal() and len(suffix) <= _PART_NUMBER_DIGITS:
        return _part_by_number(whole, parts, int(suffix))
    return _part_by_key(whole, parts, suffix)


def part_record(whole: Record, number: int, start: int, end: int, heading: str) -> Record:
    """A record for the stretch of the finding's body from `start` to `end`."""
    part = whole.with_body(whole.entry.body[start:end])
    part.id = f"{whole.id}.{number}"
    part.key = f"{whole.id}.{_key(re.findall(WORD, part.entry.body))}"
    part.span = (start, end)
    part.heading = heading
    return part


def _record_of(whole: Record, number: int, part: Part) -> Record:
    return part_record(whole, number, part.start, part.end, part.heading)


def _part_by_number(whole: Record, parts: list[Part], number: int) -> Record | None:
    if not 1 <= number <= len(parts):
        return None
    if len(parts) == 1:
        return whole
    return _record_of(whole, number, parts[number - 1])


def _part_by_key(whole: Record, parts: list[Part], key: str) -> Record | None:
    for number, part in enumerate(parts, 1):
        if _key(re.findall(WORD, part.text)) == key:
            return _record_of(whole, number, part)
    # The text was split differently when the key was made. Its words get the number and the
    # heading of the part in which they begin.
    span = _find_words(whole.entry.body, key)
    if span is None:
        return None
    start, end = span
    for number, part in enumerate(parts, 1):
        if part.end > start:
            return part_record(whole, number, start, end, part.heading)
    return None


def _key(words: list[str]) -> str:
    return f"{short_hash(' '.join(words))}-{len(words)}"


def _find_words(text: str, key: str) -> tuple[int, int] | None:
    """The span of the first run of words in the text that has this key."""
    digits = key.rpartition("-")[2]
    if not digits.isdecimal() or len(digits) > _WORD_COUNT_DIGITS:
        return None
    count = int(digits)
    if count == 0:
        return None
    matches = list(re.finditer(WORD, text))
    words = [match[0] for match in matches]
    for first in range(len(words) - count + 1):
        if _key(words[first : first + count]) == key:
            return matches[first].start(), matches[first + count - 1].end()
    return None
