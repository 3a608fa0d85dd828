"""A finding's parts as records, and the keys by which the ledger names their words."""

from __future__ import annotations

import re

from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats.parts import split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.memory.formats.records import Record

# Letters and digits only, so that a key outlasts a formatter's changes to marks and spaces.
_WORD = r"[^\W_]+"


def parts_of(whole: Record) -> list[Record]:
    """`ID.1`, `ID.2` and so on. A finding that has only one part is that part itself."""
    found = split(whole.entry.body)
    if len(found) < 2:
        return [whole]
    return [part_record(whole, n, x.start, x.end, x.heading) for n, x in enumerate(found, 1)]


def part_named(whole: Record, name: str) -> Record | None:
    """The part with this id or key. A key finds its words however the text is split today."""
    found = split(whole.entry.body)
    suffix = name.partition(".")[2]
    if suffix.isdecimal() and len(suffix) < 9:
        if not 1 <= (number := int(suffix)) <= len(found):
            return None
        part = found[number - 1]
        return (
            part_record(whole, number, part.start, part.end, part.heading) if found[1:] else whole
        )
    for number, part in enumerate(found, 1):
        if _key(re.findall(_WORD, part.text)) == suffix:
            return part_record(whole, number, part.start, part.end, part.heading)
    if span := _find_words(whole.entry.body, suffix):
        for number, part in enumerate(found, 1):
            if part.end > span[0]:
                return part_record(whole, number, *span, part.heading)
    return None


def part_record(whole: Record, number: int, start: int, end: int, heading: str) -> Record:
    part = whole.with_body(whole.entry.body[start:end])
    part.id = f"{whole.id}.{number}"
    part.key = f"{whole.id}.{_key(re.findall(_WORD, part.entry.body))}"
    part.span, part.heading = (start, end), heading
    return part


def _key(words: list[str]) -> str:
    return f"{short_hash(' '.join(words))}-{len(words)}"


def _find_words(text: str, key: str) -> tuple[int, int] | None:
    count = key.rpartition("-")[2]
    if not count.isdecimal() or len(count) > 3 or not (size := int(count)):
        return None
    matches = list(re.finditer(_WORD, text))
    words = [match[0] for match in matches]
    for first in range(len(words) - size + 1):
        if _key(words[first : first + size]) == key:
            return matches[first].start(), matches[first + size - 1].end()
    return None
