"""The words of a finding that are shown for a match."""

from __future__ import annotations

from collections.abc import Iterable

from mailbox_vault.core.text import clip, normalized, one_line
from mailbox_vault.memory.formats.markdown import flatten
from mailbox_vault.memory.formats.parts import LONGEST
from mailbox_vault.memory.formats.records import Record

# Lengths in characters.
_LONGEST_TEXT = LONGEST + 100
_LONGEST_SUBJECT = 160
_LONGEST_DERIVED_SUBJECT = 70
_LONGEST_HEADING = 120
_SHORTEST_CLIPPED_TITLE = 40
_SUBJECT_READ = 1000
_BODY_READ = 1 << 20


def quote(record: Record) -> str:
    """One line that can be understood alone: a part or a short finding, after its titles."""
    is_long_and_whole = record.span is None and len(record.entry.body) > _LONGEST_TEXT
    text = clip(_plain(record.gist() if is_long_and_whole else record.entry.body), _LONGEST_TEXT)
    heading = _shortened(record.heading)
    subject = _subject(record, heading)
    if _repeats_subject(record, subject, heading, text):
        subject = ""
    return _joined([subject, heading, text]) or record.subject


def snippet(record: Record, stems: Iterable[str], width: int) -> str:
    """The stretch of a part or finding with the most of the stems, after the part's heading."""
    heading = clip(_shortened(record.heading).removesuffix("."), width // 2)
    lead_in = f"{heading}: " if heading else ""
    width -= len(lead_in)
    margin = width // 4  # what is shown before the first stem
    text = normalized(_plain(record.entry.body[:_BODY_READ]))
    lower = text.lower()
    roots = {_root(stem) for stem in stems}

    def roots_shown_from(start: int) -> int:
        stretch = lower[start : start + width - margin]
        return len([root for root in roots if root in stretch])

    first_places = [lower.find(root) for root in roots]
    start = max([0, *sorted(place for place in first_places if place > 0)], key=roots_shown_from)
    if not roots_shown_from(start) and not record.span:
        return clip(one_line(record.gist()), width)
    if start <= margin or len(text) <= width:
        return lead_in + clip(text, width)
    space = text.find(" ", start - margin, start)
    first_word = space + 1 if space >= 0 else start - margin
    return f"{lead_in}…{clip(text[first_word:], width - 1)}"


def _subject(record: Record, heading: str) -> str:
    """The subject to show before the text, if any."""
    subject = one_line(record.entry.subject[:_SUBJECT_READ])
    if not record.is_captured() or record.field("source"):
        return clip(subject, _LONGEST_SUBJECT)
    # A captured text's subject was taken from the text. Only a later part without a title needs it.
    if heading or record.span is None or record.span[0] == 0:
        return ""
    return clip(subject.replace("**", ""), _LONGEST_DERIVED_SUBJECT)


def _repeats_subject(record: Record, subject: str, heading: str, text: str) -> bool:
    """Whether the heading or the text already says what the subject does."""
    words = subject.removesuffix("…").strip()
    if text == words or heading.startswith(words):
        return True
    if record.is_kept():
        return words in text
    return text.startswith(words + " ")


def _joined(pieces: list[str]) -> str:
    """The pieces in one line, with a colon after each that has no punctuation of its own."""
    line = ""
    for piece in filter(None, pieces):
        if not line:
            line = piece
        elif line[-1] in ":.?!…":
            line += f" {piece}"
        else:
            line += f": {piece}"
    return line


def _root(stem: str) -> str:
    """The letters that a stem's words begin with. The stemmer may have changed the last one."""
    if len(stem) > 3 and stem.endswith(("i", "e")):
        return stem[:-1]
    return stem


def _plain(text: str) -> str:
    """The text on one line, without bold marks, and with semicolons between a table's rows."""
    lines = [_without_bold(_plain_row(line)) for line in text.split("\n")]
    plain = one_line(flatten("\n".join(lines)))
    return plain.removesuffix(";") if "|" in text else plain


def _plain_row(line: str) -> str:
    """A table's row as its cells, and the rule under its head as nothing. Other lines stay."""
    row = line.strip()
    if not (row.startswith("|") and row.endswith("|")):
        return line
    if not row.strip("|-: "):
        return ""
    return " | ".join(cell.strip() for cell in row[1:-1].split("|")) + ";"


def _without_bold(line: str) -> str:
    """The line without its `**`, if all of them mark bold text. `**/*.py` and `2**8` do not."""
    pieces = line.split("**")
    has_unpaired_mark = len(pieces) % 2 == 0
    if has_unpaired_mark:
        return line
    for inside in range(1, len(pieces), 2):
        if not _is_bold(pieces[inside - 1], pieces[inside], pieces[inside + 1]):
            return line
    return "".join(pieces)


def _is_bold(before: str, inside: str, after: str) -> bool:
    opens = before[-1:] in ("", " ", "(") and (inside[:1].isalnum() or inside.startswith("`"))
    closes = not inside.endswith(" ") and not after[:1].isalnum()
    return opens and closes


def _shortened(heading: str) -> str:
    """A heading with each of its titles clipped. None is dropped, as any may be the warning."""
    if len(heading) <= _LONGEST_HEADING:
        return heading
    titles = heading.split(" > ")
    width = max(_LONGEST_HEADING // len(titles), _SHORTEST_CLIPPED_TITLE)
    return " > ".join(clip(title, width) for title in titles)
