"""Pins, retractions and corrections: a JSON line each, of which the latest wins."""

from __future__ import annotations

import json
from operator import attrgetter

from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.times import parse_time, precise_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

PIN, UNPIN, RETRACT, SUPERSEDE, UNDO = "pin", "unpin", "retract", "supersede", "undo"
CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")

_NO_LINE = ValueError, StopIteration, RecursionError, AttributeError, KeyError, TypeError
_OPS = {op: op for op in (PIN, UNPIN, RETRACT, SUPERSEDE)}
_scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]  # `loads` takes twice as long
_when = attrgetter("when")


class Line:
    """One line. `id` is a finding's id or a part's key. Raises if the fields do not make one."""

    __slots__ = ("correction", "file", "id", "op", "text", "when")

    def __init__(self, fields: dict[str, Any], text: str = "") -> None:
        self.text = text
        """As it is in its file. Empty for a correction that only its own entry speaks of."""
        self.op: str = _OPS[fields["op"]]
        # Adding an empty string raises for anything but a string.
        self.id: str = fields["id"] + ""
        self.file: str = fields["file"] + ""
        self.correction: tuple[str, str] | None = None
        """The id and file of what takes the finding's place."""
        if self.op == SUPERSEDE and fields["with"] == self.id:
            self.op = UNDO  # stored like this, every release lets the finding stand again
        elif self.op == SUPERSEDE:
            self.correction = fields["with"] + "", fields["with_file"] + ""
        time: str = fields["time"] + ""
        if len(time) != 27 or time[26] != "Z" or not "1971" < time < "2401":
            time = precise_stamp(known) if (known := parse_time(time)) else ""
        self.when = time
        """Its time in UTC, as text that sorts."""

    @property
    def recorded(self) -> bool:
        return bool(self.text)

    @property
    def fields(self) -> dict[str, Any]:
        """Read again when asked for, since a ledger may have tens of thousands of lines."""
        return json_object(self.text)

    @property
    def by(self) -> str | None:
        return str(self.fields.get("by") or "") or None

    @property
    def why(self) -> str | None:
        return str(self.fields.get("why") or "") or None


class LedgerFile:
    """The lines of one file."""

    def __init__(self, text: str) -> None:
        self.lines: list[Line] = []
        self.damaged: list[str] = []
        self.has_newer_lines = False
        for line in dict.fromkeys(map(str.strip, text.split("\n"))):
            try:
                fields, end = _scan(line, 0)
                if (version := fields.get("v")) != 1 and _is_newer(version, fields.get("id")):
                    self.has_newer_lines = True
                elif end == len(line):
                    self.lines.append(Line(fields, line))
                else:
                    self.damaged.append(line)
            except _NO_LINE:
                if line and not line.startswith(CONFLICT_MARKS):
                    self.damaged.append(line)


def _is_newer(version: object, id: object) -> bool:
    return isinstance(version, int) and version > version_for(id)


def version_for(id: object) -> int:
    """A line about a part has version 2, so that a release without parts leaves it alone."""
    return 2 if "." in str(id) else 1


class Ledger:
    """What all the lines come to."""

    def __init__(self, lines: Iterable[Line]) -> None:
        # A merge puts lines in any order, so their times decide.
        self.lines = sorted(lines, key=_when)
        self.marks: dict[str, Line] = {}
        self.withdrawals: dict[str, Line] = {}
        for line in self.lines:
            if line.op in (PIN, UNPIN):
                self.marks[line.id] = line
            elif line.op == UNDO:
                self.withdrawals.pop(line.id, None)
            else:
                self.withdrawals[line.id] = line
        self._break_circles()
        self._by_id: dict[str, list[Line]] = {}
        self._followed: dict[str, tuple[Line, str]] = {}
        self.pins = self._find_pins()
        """For each pinned id, newest pin first: its file, then those of what it corrects."""
        self.withdrawn_parts: dict[str, list[str]] = {}
        """For a finding's id, the keys of its parts that are withdrawn."""
        for key in self.withdrawals:
            if "." in key:
                self.withdrawn_parts.setdefault(key.partition(".")[0], []).append(key)

    def outcome(self, id: str) -> Line | None:
        """The last line in a withdrawn finding's chain of corrections."""
        return self._follow(id)[0] if id in self.withdrawals else None

    def has(self, line: Line) -> bool:
        """Whether one of its lines makes this correction."""
        if (latest := self.withdrawals.get(line.id)) and latest.correction == line.correction:
            return True
        return any(_right(x) == _right(line) for x in self.about(line.id) if x.id == line.id)

    def about(self, id: str) -> list[Line]:
        """The lines that name this finding, as their target or as its correction."""
        if not self._by_id:
            for line in self.lines:
                self._by_id.setdefault(line.id, []).append(line)
                if line.correction:
                    self._by_id.setdefault(line.correction[0], []).append(line)
        return self._by_id.get(id, [])

    def _break_circles(self) -> None:
        """Two clones may each correct A with B and B with A: the later correction stands."""
        checked: set[str] = set()
        for id in [id for id, line in self.withdrawals.items() if line.correction]:
            path: dict[str, Line] = {}
            while id not in checked and (line := self.withdrawals.get(id)) and line.correction:
                checked.add(id)
                path[id] = line
                id = line.correction[0]
            if id in path:
                circle = list(path.values())[list(path).index(id) :]
                self.withdrawals.pop(_right(max(circle, key=_when)), None)

    def _follow(self, id: str) -> tuple[Line, str]:
        """The line that ends a withdrawn finding's story, and when a correction was last unpinned.

        Remembered, because a status that is corrected daily makes a chain of thousands.
        """
        chain, at = [], id
        while at not in self._followed and (line := self.withdrawals.get(at)):
            chain.append(line)
            if not line.correction:
                break
            at = line.correction[0]
        for line in reversed(chain):
            right = _right(line)
            end, unpinned = self._followed.get(right, (line, ""))
            if (mark := self.marks.get(right)) and mark.op == UNPIN:
                unpinned = max(unpinned, mark.when)
            self._followed[line.id] = end, unpinned
        return self._followed[id]

    def _find_pins(self) -> dict[str, list[str]]:
        pins: dict[str, list[str]] = {}
        for line in reversed(self.lines):
            if line.op != PIN or self.marks[line.id] is not line:
                continue
            id, file = line.id, line.file
            whole = id.partition(".")[0]
            if withdrawn := next((x for x in (id, whole) if x in self.withdrawals), None):
                end, unpinned = self._follow(withdrawn)
                if not end.correction or (unpinned and unpinned >= line.when):
                    continue
                id, file = end.correction
            pins.setdefault(id, [file]).append(line.file)
        return pins


def target(text: str) -> tuple[str, str] | None:
    """The id and file of the whole finding that a line is about."""
    return next(((x.id.partition(".")[0], x.file) for x in LedgerFile(text).lines), None)


def _right(line: Line) -> str:
    return line.correction[0] if line.correction else ""
