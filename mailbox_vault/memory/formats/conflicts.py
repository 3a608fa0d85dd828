"""Git's conflict markers, read as two complete versions of the file."""

from __future__ import annotations

from mailbox_vault.memory.formats.markdown import fence_after

Hunk = tuple[list[str], list[str]]
"""Our lines and their lines in one conflict."""

_MOST_NESTED = 4
_OPENING = "<<<<<<<"
_BASE = "|||||||"
_MIDDLE = "======="
_CLOSING = ">>>>>>>"


class _Markers:
    """The line numbers of one conflict's markers; 0 for a later one that has not been seen."""

    __slots__ = ("base", "closing", "middle", "opening")

    def __init__(self, opening: int) -> None:
        self.opening = opening
        self.base = 0
        self.middle = 0
        self.closing = 0

    def hunk(self, lines: list[str]) -> Hunk:
        our_end = self.middle
        if 0 < self.base < self.middle:
            our_end = self.base
        return lines[self.opening + 1 : our_end], lines[self.middle + 1 : self.closing]


def sides(text: str, depth: int = _MOST_NESTED) -> list[str]:
    """The versions that the text holds: just itself if it has no conflict."""
    if _OPENING not in text or not depth:
        return [text]
    parts = split_conflicts(text)
    if all(isinstance(part, str) for part in parts):
        return [text]
    ours: list[str] = []
    theirs: list[str] = []
    for part in parts:
        if isinstance(part, str):
            ours.append(part)
            theirs.append(part)
        else:
            ours += part[0]
            theirs += part[1]
    return sides("\n".join(ours), depth - 1) + sides("\n".join(theirs), depth - 1)


def marked(first: list[str], second: list[str]) -> tuple[str, ...]:
    """The lines of a conflict between two clones' versions."""
    return (f"{_OPENING} one clone", *first, _MIDDLE, *second, f"{_CLOSING} another clone")


def is_nested(text: str) -> bool:
    """Whether a merge has met the markers of an earlier one, and so may have cut them up."""
    edges = "".join(line[0] for line in text.split("\n") if _marker(line) in (_OPENING, _CLOSING))
    return "<<" in edges or ">>" in edges


def has_markers(text: str) -> bool:
    return any(_marker(line) in (_OPENING, _MIDDLE, _CLOSING) for line in text.split("\n"))


def split_conflicts(text: str) -> list[str | Hunk]:
    """The shared lines, and in between them each conflict's two sides."""
    lines = text.split("\n")
    conflicts = _find_conflicts(lines) if _OPENING in text else {}
    parts: list[str | Hunk] = []
    fence = ""
    seen_conflict = False
    number = 0
    while number < len(lines):
        markers = conflicts.get(number)
        if markers is None:
            line = lines[number]
            fence = "" if _is_time_line(line) else fence_after(line, fence)
            parts.append(line)
            number += 1
            continue
        marked = lines[number : markers.closing + 1]
        # A conflict that a finding quotes in a code block is that finding's text.
        if fence and not seen_conflict and not any(map(_is_time_line, marked)):
            parts += marked
        else:
            parts.append(markers.hunk(lines))
            seen_conflict = True
        number = markers.closing + 1
    return parts


def _find_conflicts(lines: list[str]) -> dict[int, _Markers]:
    """Each complete conflict, by the number of its first line."""
    conflicts = {}
    unclosed: list[_Markers] = []
    for number, line in enumerate(lines):
        marker = _marker(line)
        if marker == _OPENING:
            unclosed.append(_Markers(number))
            continue
        if not unclosed:
            continue
        current = unclosed[-1]
        if marker == _BASE and not current.base:
            current.base = number
        elif line.rstrip() == _MIDDLE:
            # The one seen before may have been the underline of a title such as `Summary`.
            if not current.middle or (
                _is_underline(lines, current.middle) and not _is_underline(lines, number)
            ):
                current.middle = number
        elif marker == _CLOSING and current.middle:
            current.closing = number
            conflicts[current.opening] = unclosed.pop()
    return conflicts


def _marker(line: str) -> str:
    """The start of the line, cut so that it equals a marker only if the line is one."""
    return line[:8].rstrip()


def _is_time_line(line: str) -> bool:
    """Whether the line is in an entry's head, which no code block reaches past."""
    return line.startswith("**Time")


def _is_underline(lines: list[str], number: int) -> bool:
    title = lines[number - 1].rstrip()
    return len(title) == len(_MIDDLE) and title[0].isupper()
