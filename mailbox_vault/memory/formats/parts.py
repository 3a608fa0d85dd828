"""A long text as the parts by which it is recalled: paragraphs, list items and table rows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.formats.markdown import fence_after, has_words, heading

SIZE = 360
"""Neighbours in one section are packed up to this many characters."""
LONGEST = 600
"""No part is longer. A paragraph up to this length stays whole."""
WORD = r"[^\W_]+"
"""Letters and digits only, so that keys and fingerprints outlast changes to marks and spaces."""

_LONGEST_TITLE = 100
_MOST_PARENTS = 4  # how many of the list items above a nested one go into its heading
_BOLD_LEVEL = 7  # a line in bold ranks below every `#` heading
_ITEM = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"  # a list item's bullet or number
# Where a long block is best cut: after a sentence, else a line, else a clause, else a word.
_CUT_MARKS = ((". ", ".\n", "! ", "? ", "。"), ("\n",), ("; ", ", "), (" ",))

# The kinds of block.
_PROSE = "prose"
_LIST = "list"
_ROW = "row"
_CODE = "code"


class Part:
    __slots__ = ("end", "heading", "start", "text")

    def __init__(self, start: int, end: int, text: str, heading: str) -> None:
        self.start = start
        self.end = end
        self.text = text
        """Exactly the characters from `start` to `end`."""
        self.heading = heading
        """One line to show with it: the titles above it, and what introduces its list or table."""


class _Block:
    """A paragraph, a list item, a table's row, a code block or a title."""

    __slots__ = ("end", "indent", "kind", "level", "start", "title")

    def __init__(
        self, kind: str, start: int, end: int, indent: int, level: int, title: str
    ) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.indent = indent
        self.level = level
        """Its level as a title; 0 if it is none."""
        self.title = title


def split(text: str) -> list[Part]:
    """The text's parts, in order.

    Only white space, rules, and titles that head a part are left between them.
    """
    parts = []
    for titles, blocks in _sections(text):
        last = None
        for start, end, context in _pieces(text, blocks):
            if last and end - last.start <= _room(last):
                last.end = end
                last.text = text[last.start : end]
            else:
                last = Part(start, end, text[start:end], " > ".join(titles + context))
                parts.append(last)
    return parts


def paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """The span of each title, and of each piece that parts are packed from, without its bullet."""
    bullet = re.compile(_ITEM)
    for block in _blocks(text):
        for start, end in _cut(text, block.start, block.end):
            marker = bullet.match(text, start) if start == block.start else None
            yield (marker.end() if marker else start), end


def _sections(text: str) -> Iterator[tuple[list[str], list[_Block]]]:
    """Each section's titles and blocks. A title with nothing under it is a block itself."""
    titles: dict[int, str] = {}  # by level, the outermost first
    blocks: list[_Block] = []
    last_title: _Block | None = None
    for block in _blocks(text):
        if not block.level:
            blocks.append(block)
            continue
        if blocks:
            yield list(titles.values()), blocks
        elif last_title and block.level <= last_title.level:
            yield list(titles.values())[:-1], [last_title]
        titles = {level: title for level, title in titles.items() if level < block.level}
        titles[block.level] = _label(block.title)
        blocks = []
        last_title = block
    if blocks:
        yield list(titles.values()), blocks
    elif last_title:
        yield list(titles.values())[:-1], [last_title]


def _blocks(text: str) -> list[_Block]:
    blocks = []
    current: _Block | None = None  # the block that the next line may continue
    fence = ""
    next_line = 0
    is_item = re.compile(_ITEM).match
    for line in text.split("\n"):
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        start = next_line + indent
        end = start + len(content)
        next_line += len(line) + 1
        was_in_code = bool(fence)
        fence = fence_after(line, fence)
        if was_in_code and current:
            if content:
                current.end = end
            if not fence:
                current = None
            continue
        if fence:
            current = _Block(_CODE, start, end, indent, 0, "")
            blocks.append(current)
            continue
        if not has_words(content):
            current = None
            continue

        level, title = _as_title(content, indent)
        if is_item(content):
            kind = _LIST
        elif content[0] == "|":
            kind = _ROW
        else:
            kind = _PROSE
        is_table_rule = kind == _ROW and not content.strip("|-: ")
        if current and not level and (is_table_rule or (kind == _PROSE and current.kind != _ROW)):
            current.end = end
            continue
        block = _Block(kind, start, end, indent, level, title)
        blocks.append(block)
        current = None if level else block
    return blocks


def _as_title(line: str, indent: int) -> tuple[int, str]:
    """A title's level and text; level 0 for any other line.

    Agents head their sections with `#`, or with a line in bold.
    """
    if indent > 3 or len(line) > _LONGEST_TITLE:
        return 0, ""
    level, title = heading(line)
    if 0 < level < _BOLD_LEVEL:
        return level, title
    is_bold = line[:2] == "**" and line.endswith(("**", "**:")) and line.count("**") == 2
    if is_bold and not indent and line[-3] not in ".!":
        return _BOLD_LEVEL, line
    return 0, ""


def _pieces(text: str, blocks: list[_Block]) -> Iterator[tuple[int, int, list[str]]]:
    """The start, end and context of each stretch of a section that is short enough for a part.

    The context is what the stretch cannot be read without: the sentence that introduces its list,
    the items that it is nested in, its table's head, and the opening of a block that was cut.
    """
    lead_in: list[str] = []
    parents: list[tuple[int, str]] = []  # the indent and label of each item above
    table_head: list[str] = []
    previous_kind = _PROSE
    for block in blocks:
        content = text[block.start : block.end]
        if parents:
            parents = [(indent, label) for indent, label in parents if indent < block.indent]
            parents = parents[:_MOST_PARENTS]
        if block.kind == _PROSE and previous_kind != _PROSE and not parents:
            lead_in = []  # its list, table or code has ended
        previous_kind = block.kind
        if block.kind != _ROW:
            table_head = []

        context = [*lead_in, *(label for _, label in parents), *table_head]
        later_context = context
        if block.kind != _CODE and len(content) > LONGEST:
            later_context = [*context, _label(content)]
        for start, end in _cut(text, block.start, block.end):
            yield start, end, context if start == block.start else later_context

        if block.kind == _ROW and not table_head:
            table_head = [_label(content.partition("\n")[0].strip("| "))]
        elif block.kind == _LIST:
            parents.append((block.indent, _label(content)))
        elif block.kind == _PROSE and not parents:
            lead_in = []
            if _ends_in_colon(content):
                last_sentence = content.rpartition(". ")[2]
                lead_in = [_label(last_sentence)]


def _room(part: Part) -> int:
    """How long the part may grow. A table's head or a line with a colon should not end it."""
    if _ends_in_colon(part.text) or part.text.endswith(("--|", "-- |")):
        return LONGEST
    return SIZE


def _ends_in_colon(text: str) -> bool:
    """Whether a colon is the last character, apart from the marks of bold or italics."""
    return text[-4:].rstrip("*_").endswith((":", "："))


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The spans, without white space at their edges, of a block cut to at most LONGEST each."""
    while end - start > LONGEST:
        window = text[start : start + SIZE + SIZE // 3]
        size = _best_cut(window)
        piece = window[:size].strip()
        if piece:
            first = start + window.index(piece[0])
            yield first, first + len(piece)
        start += size
    yield end - len(text[start:end].lstrip()), end


def _best_cut(window: str) -> int:
    """How many characters of the window to take."""
    for marks in _CUT_MARKS:
        last = max(window.rfind(mark, SIZE // 3) for mark in marks)
        if last >= 0:
            return last + 1
    return SIZE


def _label(text: str) -> str:
    """The start of the text as a short line for a heading, without bullet, bold or colon."""
    line = one_line(text[: 3 * _LONGEST_TITLE].replace("**", ""))
    return clip(re.sub(f"^{_ITEM}", "", line).rstrip(":："), _LONGEST_TITLE)
