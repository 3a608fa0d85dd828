"""What a search gives to read: whole parts of its findings, as many as there is room for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from textwrap import dedent

from mailbox_vault.core.limits import CAPTURED_TITLE
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.markdown import fence_after
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import passages
from mailbox_vault.memory.store.results import Passage, status_of
from mailbox_vault.memory.store.snapshot import Snapshot

# Lengths in characters.
_ROOM = 8000
_SNIPPET_WIDTH = 200
_AROUND_A_SUBJECT = 50
"""About what a finding's id, date, agent and labels take."""
_AROUND_A_PART = 20
_INDENT = 4

_SAID_LATER = "said later"

ScoredParts = Iterator[tuple[float, Record]]
"""Parts of one finding, the best first. Their scores compare with those of other findings."""


class Found:
    """A finding in a search's results, with the parts of it that are shown."""

    def __init__(self, whole: Record, best: Record, stems: list[str], parts: ScoredParts) -> None:
        self.whole = whole
        """As far as it may be shown."""
        self.parts = parts
        """Those that may be shown. They are read only if there is room."""
        self.last_words: Iterator[Record] = iter(())
        """What its session said later on the point of its best part, newest first."""
        self.part_id = best.id if best.span else None
        self.snippet = passages.snippet(best, stems, _SNIPPET_WIDTH)
        self.passages: list[Passage] = []
        """`choose_passages` fills it."""


def choose_passages(snapshot: Snapshot, results: list[Found]) -> None:
    """Share the room: first each finding's best part, in turn, and then the best of all others.

    No part is cut, and the first finding has its best part however many findings there are.
    """
    room = _ROOM - sum(_title_size(found.whole) for found in results)
    others = []
    for found in results:
        for _, best in islice(found.parts, 1):
            passage = _passage(snapshot, found.whole, best)
            room -= _size(passage, found)
            found.passages.append(passage)
        for later in reversed(list(found.last_words)):
            passage = _passage(
                snapshot, snapshot.standing(later.whole) or later, later, _SAID_LATER
            )
            room -= _size(passage, found)
            found.passages.append(passage)
        if room <= 0:
            return
        others += [(score, found, part) for score, part in found.parts if score]

    for _, found, part in sorted(others, key=lambda other: -other[0]):
        if len(part.entry.body) >= room:
            continue
        passage = _passage(snapshot, found.whole, part)
        size = _size(passage, found)
        if size <= room:
            room -= size
            found.passages.append(passage)
    for found in results:
        found.passages.sort(key=_place)


def _place(passage: Passage) -> tuple[bool, int]:
    """The finding's own parts come in their order, and then what was said later."""
    if passage.label == _SAID_LATER:
        return True, 0
    return False, int(passage.id.partition(".")[2] or 0)


def _title_size(whole: Record) -> int:
    if whole.is_captured() and not whole.is_lesson():
        return _AROUND_A_SUBJECT + min(len(whole.subject), CAPTURED_TITLE)
    return _AROUND_A_SUBJECT + len(whole.subject)


def _size(passage: Passage, found: Found) -> int:
    """About how much it adds to what is printed. A title above several parts is printed once."""
    titles = set(passage.heading.split(" > "))
    for other in found.passages:
        titles.difference_update(other.heading.split(" > "))
    indents = _INDENT * len(list(filter(None, passage.text.split("\n"))))
    return _AROUND_A_PART + len(" > ".join(titles)) + len(passage.text) + indents


def _passage(snapshot: Snapshot, whole: Record, part: Record, label: str | None = None) -> Passage:
    """The part with what it needs to be read alone, and a label if only it is withdrawn."""
    titles = part.heading.split(" > ")
    text = clip(part.entry.body, _ROOM)
    if part.span:
        before = part.whole.entry.body[: part.span[0]]
        fence = _open_fence(before)
        text = dedent(_indent_at_end(before) + text)
        head = _table_head(before)
        if fence:
            text = f"{fence}\n{text}"
        elif head and text.startswith("|") and head[0] in whole.entry.body:
            text = "\n".join([*head, text])
            titles = titles[:-1]  # the last names the columns
        text = f"{text}\n{_open_fence(text)}"
    status = status_of(snapshot, part)
    if status != status_of(snapshot, whole):
        label = status
    return Passage(id=part.id, heading=" > ".join(titles), text=text.rstrip(), label=label)


def _open_fence(text: str) -> str:
    """The code fence that is open at the end of the text, if any."""
    fence = ""
    for line in re.findall(r"\n[ \t]*(?:```|~~~).*", f"\n{text}"):
        fence = fence_after(line, fence)
    return fence


def _indent_at_end(text: str) -> str:
    """The text's last line, if that is only white space."""
    last_line = text.rpartition("\n")[2]
    return last_line if last_line.isspace() else ""


def _table_head(text: str) -> list[str]:
    """The head and the rule of the table that goes on after the text, if one does."""
    *lines, last_line = text.rpartition("\n\n")[2].split("\n")
    rows: list[str] = []
    while lines and lines[-1].lstrip().startswith("|"):
        rows.append(lines.pop().strip())
    if last_line.strip() or len(rows) < 2 or rows[-2].strip("|-: "):
        return []
    return [rows[-1], rows[-2]]
