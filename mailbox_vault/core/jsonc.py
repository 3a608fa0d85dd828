"""JSON with comments, changed in place so that they stay."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(?P<comment>//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_SEPARATORS = re.compile(r"[\s:,]*")
_END_OF_LINE = re.compile(r",?[ \t]*\r?\n")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """A key with its value, or an item of a list, and its positions in the text."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def blank_comments(text: str) -> str:
    """Replace comments by spaces. That leaves plain JSON in which nothing has moved."""

    def blank(match: re.Match[str]) -> str:
        if match["comment"]:
            return re.sub(r"\S", " ", match[0])
        return match[0]

    return _STRING_OR_COMMENT.sub(blank, text)


def edit(text: str, wanted: dict[str, Any], indent: str) -> str:
    """Change the text as little as makes it hold this object. Every comment is kept."""
    if not blank_comments(text).strip():
        text += "\n{}\n"
    plain = blank_comments(text)
    edits = list(_Container(text, plain, plain.index("{"), indent, depth=1).edits(wanted))
    edits.sort(key=lambda one: (one.start, one.end))
    # From the end, so that the positions of the others stay right. Two insertions at one position
    # end up in the order in which they were made.
    for start, end, replacement in reversed(edits):
        text = text[:start] + replacement + text[end:]
    return text


class _Container:
    """The object or list that opens at a position. `plain` is the text with blanked comments."""

    def __init__(self, text: str, plain: str, opening: int, indent: str, depth: int) -> None:
        self._text = text
        self._plain = plain
        self._indent = indent
        self._depth = depth
        self._new_line = "\n" + indent * depth
        self._members, self._closing = _read_members(plain, opening)

    def edits(self, wanted: dict[str, Any] | list[Any]) -> Iterator[_Edit]:
        """The edits that give it this value. An item of a list is kept whole or not at all."""
        if isinstance(wanted, dict):
            kept = []
            for member in self._members:
                if member.key is not None and member.key in wanted:
                    kept.append(member)
                    yield from self._change_value(member, wanted[member.key])
            present = {member.key for member in self._members}
            added = [
                f"{self._format(key)}: {self._format(value)}"
                for key, value in wanted.items()
                if key not in present
            ]
        else:
            kept = self._items_to_keep(wanted)
            added = [self._format(item) for item in wanted[len(kept) :]]

        for index, member in enumerate(self._members):
            if member in kept:
                yield from self._set_comma(index, wanted=bool(added) or member is not kept[-1])
            else:
                yield self._remove(member)
                yield from self._set_comma(index, wanted=False)
        if added:
            yield self._append(added)

    def _items_to_keep(self, wanted: list[Any]) -> list[_Member]:
        """The items that, in their order, make up the start of the wanted list."""
        kept: list[_Member] = []
        for member in self._members:
            if len(kept) < len(wanted) and member.value == wanted[len(kept)]:
                kept.append(member)
        return kept

    def _change_value(self, member: _Member, new: Any) -> Iterator[_Edit]:
        if member.value == new:
            return
        start = member.value_start
        if isinstance(new, dict | list) and type(new) is type(member.value):
            inner = _Container(self._text, self._plain, start, self._indent, self._depth + 1)
            yield from inner.edits(new)
        else:
            comments = self._rescue_comments(start, member.end, then=self._new_line)
            yield _Edit(start, member.end, comments + self._format(new))

    def _remove(self, member: _Member) -> _Edit:
        """Its line goes with it, unless what follows on that line could then join a comment."""
        if _END_OF_LINE.match(self._text, member.end):
            comments = self._rescue_comments(member.start, member.end, then="")
            return _Edit(self._end_of_text_before(member.start), member.end, comments)
        comments = self._rescue_comments(member.start, member.end, then=self._new_line)
        return _Edit(member.start, member.end, comments)

    def _set_comma(self, index: int, *, wanted: bool) -> Iterator[_Edit]:
        """Add or remove the comma after a member."""
        end = self._members[index].end
        is_last = index == len(self._members) - 1
        next_start = self._closing if is_last else self._members[index + 1].start
        comma = self._plain.find(",", end, next_start)
        if comma >= 0 and not wanted:
            yield _Edit(comma, comma + 1, "")
        elif comma < 0 and wanted:
            yield _Edit(end, end, ",")

    def _append(self, members: list[str]) -> _Edit:
        end = self._end_of_text_before(self._closing)
        lines = ",".join(self._new_line + member for member in members)
        if "\n" not in self._text[end : self._closing]:  # give the bracket a line of its own
            lines += self._new_line.removesuffix(self._indent)
        return _Edit(end, end, lines)

    def _rescue_comments(self, start: int, end: int, *, then: str) -> str:
        """The comments in a stretch that goes, a line each, followed by `then` if there are any."""
        matches = _STRING_OR_COMMENT.finditer(self._text, start, end)
        lines = [self._new_line + match["comment"] for match in matches if match["comment"]]
        if not lines:
            return ""
        return "".join(lines) + then

    def _format(self, value: Any) -> str:
        text = json.dumps(value, ensure_ascii=False, indent=self._indent)
        return text.replace("\n", self._new_line)

    def _end_of_text_before(self, position: int) -> int:
        return len(self._text[:position].rstrip())


def _read_members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or list that opens here, and the position where it closes."""
    members = []
    start = _skip_separators(plain, opening + 1)
    while plain[start] not in "]}":
        key = None
        value_start = start
        if plain[opening] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _skip_separators(plain, key_end)
        value, end = _DECODER.raw_decode(plain, value_start)
        members.append(_Member(key, value, start, value_start, end))
        start = _skip_separators(plain, end)
    return members, start


def _skip_separators(plain: str, position: int) -> int:
    separators = _SEPARATORS.match(plain, position)
    assert separators  # the pattern also matches nothing
    return separators.end()
