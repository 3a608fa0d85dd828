"""Finding removed words in a finding, and cutting them out of it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.fingerprints import Fingerprints, Found, Span, fingerprint
from mailbox_vault.memory.formats.marks import GAP
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record, files_named_in
from mailbox_vault.memory.formats.reports import subject_after_cut

_LETTER = r"[^\W_]"
# All that may stand before the first word of a line that goes whole: marks, and an item's number.
_LINE_START = r"[\W_]*(?:\d{1,3}[.)][\W_]*)?"
_BETWEEN_ITEMS = r"[\W_]*(?:\n *\d{1,3}[.)][\W_]*)?"


def has_letters(text: str) -> bool:
    return bool(re.search(_LETTER, text))


def has_more_than_marks(text: str) -> bool:
    """Whether the text has words other than the numbers of a list's items."""
    return not all(re.fullmatch(_LINE_START, line) for line in text.split("\n"))


def has_own_subject(record: Record) -> bool:
    """Whether somebody chose the subject. Otherwise it was taken from the body."""
    if record.is_note():
        return True
    if record.is_lesson() or record.field(lessons.KIND):  # or the kept copy of one
        return True
    return not (record.is_report or record.is_captured() or record.is_kept())


def fingerprint_of(record: Record, *, except_in: Iterable[Record] = ()) -> str:
    """The fingerprint of a finding or part, without the passages that the others have too."""
    subject = ""
    if not record.span and has_own_subject(record):
        subject = record.entry.subject
    spared = "\n".join(f"{other.entry.subject}\n{other.entry.body}" for other in except_in)
    return fingerprint(record.key, subject, record.entry.body, except_in=spared)


def find_in(
    record: Record, fingerprints: Fingerprints, own_ids: Collection[str] = ()
) -> list[Found]:
    """Where removed words stand in a whole finding's body. Places before 0 are in its subject."""
    head = ""
    if has_own_subject(record):
        head = well_formed(record.entry.subject) + "\n"
    is_written = not (record.is_captured() or record.is_kept() or record.field("source"))
    text = head + well_formed(record.entry.body)
    return [
        found._replace(start=found.start - len(head), end=found.end - len(head))
        for found in fingerprints.find(text, own_ids=own_ids, is_written=is_written)
    ]


def without_words(record: Record, found: list[Found]) -> Record | None:
    """A new finding without the words that `find_in` found, or None if no others are left.

    Whatever was made from the text is made anew, and the prompt that it answered is left out.
    Clones that cut the same words in any order get the same finding.
    """
    old = record.entry
    body = cut(old.body, spans_in_body(found)).rstrip()
    subject = ""
    if has_own_subject(record):
        length = len(well_formed(old.subject)) + 1
        in_subject = [(place.start + length, min(place.end, -1) + length) for place in found]
        subject = cut(old.subject, [(start, end) for start, end in in_subject if start < end])
    if not has_letters(subject + body):
        return None
    entry = Entry(subject if has_letters(subject) else subject_after_cut(body))
    entry.body = body
    entry.fields = {name: value for name, value in old.fields.items() if name != "asked"}
    if isinstance(old.fields.get("files"), dict):
        entry.fields["files"] = files_named_in(f"{subject}\n{body}", old.fields["files"])
    # This keeps it apart from any earlier version with these words, which may count as removed.
    cut_before = old.fields.get("cut")
    entry.fields["cut"] = len(re.findall(_LETTER, old.body)) - len(re.findall(_LETTER, body))
    if isinstance(cut_before, int):
        entry.fields["cut"] += cut_before
    left = Record(record.id, record.file, entry, record.time, record.day)
    left.position = record.position
    left.is_report = record.is_report
    return left


def spans_in_body(found: list[Found]) -> list[Span]:
    return [(max(place.start, 0), place.end) for place in found if place.end > 0]


def joined_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those joined that have no word between them."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and re.fullmatch(_BETWEEN_ITEMS, text[joined[-1][1] : start]):
            first, last = joined.pop()
            joined.append((first, max(last, end)))
        else:
            joined.append((start, end))
    return joined


def cut(text: str, spans: Iterable[Span]) -> str:
    """The text without the words in these spans of its well-formed form.

    Lines that have no other words go whole. The bytes of a code page stay as they are.
    """
    readable = well_formed(text)
    if len(readable) != len(text):
        text = readable
    for start, end in reversed(joined_spans(readable, spans)):
        start, end, filler = _widened(readable, start, end)
        text = text[:start] + filler + text[end:]
    return text


def _widened(text: str, start: int, end: int) -> tuple[int, int, str]:
    """A span together with the marks that belong to it, and what takes its place."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end) + 1 or len(text)
    if has_letters(text[end:line_end]) or not re.fullmatch(_LINE_START, text[line_start:start]):
        while start > line_start and _is_mark(text[start - 1]):
            start -= 1
        while end < line_end and _is_mark(text[end]):
            end += 1
        # Neighbouring cuts leave one gap, whether they are made at once or one after the other.
        if text.endswith(f"{GAP} ", 0, start):
            start -= len(GAP) + 1
        if text.startswith(f" {GAP}", end):
            end += len(GAP) + 1
        return start, end, GAP
    # Lines of marks alone, such as a code fence or a table's rule, go with their paragraph.
    while line_start > 0:
        above = text.rfind("\n", 0, line_start - 1) + 1
        if not _is_only_marks(text[above:line_start]):
            break
        line_start = above
    while line_end < len(text):
        below = text.find("\n", line_end) + 1 or len(text)
        if not _is_only_marks(text[line_end:below]):
            break
        line_end = below
    kept_fence = ""
    fences = re.findall(r"(?m)^[ \t]*(?:`{3,}|~{3,}).*\n?", text[line_start:line_end])
    if len(fences) % 2:  # the rest of a code block stays, and needs it
        kept_fence = fences[-1]
    elif line_start == 0 or text.endswith("\n\n", 0, line_start):
        line_end = len(text) - len(text[line_end:].lstrip("\n"))
    return line_start, line_end, kept_fence


def _is_mark(character: str) -> bool:
    return not (character.isalnum() or character.isspace())


def _is_only_marks(line: str) -> bool:
    return bool(line.strip()) and not has_letters(line)
