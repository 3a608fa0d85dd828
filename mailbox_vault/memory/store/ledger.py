"""Reading the ledger of pins, retractions and corrections: a JSON line each, the latest winning."""

from __future__ import annotations

import json
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.times import parse_time, precise_stamp

PIN = "pin"
UNPIN = "unpin"
RETRACT = "retract"
SUPERSEDE = "supersede"
UNDO = "undo"
DISMISS = "dismiss"
DISMISSED = "dismissed"
"""The field that makes a line a dismissal. It has the kind of the review's entry."""
CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")

_STORED_OPS = (PIN, UNPIN, RETRACT, SUPERSEDE)
_PRECISE_STAMP_LENGTH = len("2026-01-01T00:00:00.000000Z")
# `json.loads` takes twice as long. This one raises StopIteration where no JSON begins.
_scan_json = json.JSONDecoder().scan_once  # type: ignore[attr-defined]
_when = attrgetter("when")


class BadLineError(ValueError):
    """The fields are not those of a ledger line."""


class Line:
    """One line of the ledger. `id` is a finding's id or a part's key."""

    __slots__ = ("correction", "file", "id", "op", "text", "when")

    def __init__(self, fields: dict[str, Any], text: str = "") -> None:
        op = fields.get("op")
        id = fields.get("id")
        file = fields.get("file")
        time = fields.get("time")
        if op not in _STORED_OPS:
            raise BadLineError("the op is unknown")
        if not (isinstance(id, str) and isinstance(file, str) and isinstance(time, str)):
            raise BadLineError("the id, file or time is not text")
        self.text = text
        """The line as it is in its file. Empty for a correction that only its entry states."""
        self.op: str = op
        self.id = id
        self.file = file
        self.correction: tuple[str, str] | None = None
        """The id and file of what takes the finding's place."""
        if op == SUPERSEDE:
            self._read_correction(fields.get("with"), fields.get("with_file"))
        elif op == UNPIN and DISMISSED in fields:
            self.op = DISMISS
        is_precise = len(time) == _PRECISE_STAMP_LENGTH and time[-1] == "Z"
        if not (is_precise and "1971" < time < "2401"):
            parsed = parse_time(time)
            time = precise_stamp(parsed) if parsed else ""
        self.when = time
        """Its time in UTC, as text that sorts."""

    def _read_correction(self, id: object, file: object) -> None:
        if id == self.id:
            # An undo is stored as a finding that corrects itself, which every release understands.
            self.op = UNDO
        elif isinstance(id, str) and isinstance(file, str):
            self.correction = (id, file)
        else:
            raise BadLineError("the correction's id or file is not text")

    @property
    def correction_id(self) -> str:
        """The id of what takes the finding's place, which is empty if nothing does."""
        return self.correction[0] if self.correction else ""

    @property
    def recorded(self) -> bool:
        """Whether the line is in a ledger's file."""
        return bool(self.text)

    @property
    def fields(self) -> dict[str, Any]:
        """Parse the line again. Keeping the fields of tens of thousands would cost too much."""
        return json_object(self.text)

    @property
    def by(self) -> str | None:
        return self._optional_text("by")

    @property
    def why(self) -> str | None:
        return self._optional_text("why")

    @property
    def fingerprint(self) -> str | None:
        """That of the words which it withdraws. Earlier releases recorded none."""
        if '"words"' not in self.text:
            return None
        return self._optional_text("words")

    def _optional_text(self, name: str) -> str | None:
        value = self.fields.get(name)
        return str(value) if value else None


class LedgerFile:
    """The lines of one file. A line that is repeated counts once."""

    def __init__(self, text: str) -> None:
        self.lines: list[Line] = []
        self.damaged: list[str] = []
        self.has_newer_lines = False
        for line in dict.fromkeys(map(str.strip, text.split("\n"))):
            try:
                fields, end = _scan_json(line, 0)
                if not isinstance(fields, dict):
                    raise BadLineError("it is no object")
                if fields.get("v") != 1 and _is_newer(fields):
                    self.has_newer_lines = True
                elif end == len(line):
                    self.lines.append(Line(fields, line))
                else:
                    raise BadLineError("something follows the object")
            except (ValueError, StopIteration, RecursionError):
                if line and not line.startswith(CONFLICT_MARKS):
                    self.damaged.append(line)


def _is_newer(fields: dict[str, Any]) -> bool:
    version = fields.get("v")
    return isinstance(version, int) and version > version_for(fields.get("id"))


def version_for(id: object) -> int:
    """A line's version: 2 if it is about a part, so that a release without parts passes it over."""
    return 2 if "." in str(id) else 1


def finding_of_line(text: str) -> tuple[str, str] | None:
    """The id and file of the whole finding that a line is about, or None if it cannot be read."""
    lines = LedgerFile(text).lines
    if not lines:
        return None
    return lines[0].id.partition(".")[0], lines[0].file


class Ledger:
    """What all the lines come to: which findings are pinned, and which are withdrawn."""

    def __init__(self, lines: Iterable[Line]) -> None:
        # A merge puts lines in any order, so their times decide.
        self.lines = sorted(lines, key=_when)
        self.marks: dict[str, Line] = {}
        """For an id, its last pin or unpin."""
        self.withdrawals: dict[str, Line] = {}
        """For each withdrawn id, the retraction or correction that holds."""
        self.dismissals: list[Line] = []
        for line in self.lines:
            if line.op in (PIN, UNPIN):
                self.marks[line.id] = line
            elif line.op == UNDO:
                self.withdrawals.pop(line.id, None)
            elif line.op == DISMISS:
                self.dismissals.append(line)
            else:
                self.withdrawals[line.id] = line
        self._break_circles()
        self._lines_by_id: dict[str, list[Line]] = {}
        self._followed: dict[str, tuple[Line, str]] = {}
        self.pins = self._find_pins()
        """For each pinned id, newest pin first: its file, then those of what it corrects."""
        self.withdrawn_parts: dict[str, list[str]] = {}
        """For a finding's id, the keys of its parts that are withdrawn."""
        for key in self.withdrawals:
            if "." in key:
                self.withdrawn_parts.setdefault(key.partition(".")[0], []).append(key)

    def outcome(self, id: str) -> Line | None:
        """The last line in a finding's chain of corrections, or None if the finding stands."""
        if id not in self.withdrawals:
            return None
        last, _ = self._follow(id)
        return last

    def has(self, correction: Line) -> bool:
        """Whether one of its lines makes this correction, even one that was undone later."""
        latest = self.withdrawals.get(correction.id)
        if latest and latest.correction == correction.correction:
            return True
        return any(
            line.id == correction.id and line.correction_id == correction.correction_id
            for line in self.about(correction.id)
        )

    def about(self, id: str) -> list[Line]:
        """The lines that name this finding, as their target or as its correction."""
        if not self._lines_by_id:
            for line in self.lines:
                self._lines_by_id.setdefault(line.id, []).append(line)
                if line.correction:
                    self._lines_by_id.setdefault(line.correction_id, []).append(line)
        return self._lines_by_id.get(id, [])

    def _break_circles(self) -> None:
        """Let the later correction stand where one clone corrected A with B and one B with A."""
        corrections = {id: line for id, line in self.withdrawals.items() if line.correction}
        checked: set[str] = set()
        for start in corrections:
            path: list[str] = []
            id = start
            while id in corrections and id not in checked:
                checked.add(id)
                path.append(id)
                id = corrections[id].correction_id
            if id in path:
                circle = [corrections[member] for member in path[path.index(id) :]]
                del self.withdrawals[max(circle, key=_when).correction_id]

    def _follow(self, id: str) -> tuple[Line, str]:
        """Follow a withdrawn finding's chain of corrections.

        Gives its last line, and when a correction in it was last unpinned. Results are remembered,
        because a status that is corrected daily makes a chain of thousands.
        """
        chain = []
        link = id
        while link in self.withdrawals and link not in self._followed:
            line = self.withdrawals[link]
            chain.append(line)
            if not line.correction:
                break
            link = line.correction_id
        for line in reversed(chain):
            last, unpinned_at = self._followed.get(line.correction_id, (line, ""))
            mark = self.marks.get(line.correction_id)
            if mark and mark.op == UNPIN:
                unpinned_at = max(unpinned_at, mark.when)
            self._followed[line.id] = (last, unpinned_at)
        return self._followed[id]

    def _find_pins(self) -> dict[str, list[str]]:
        pins: dict[str, list[str]] = {}
        for line in reversed(self.lines):
            if line.op == PIN and self.marks[line.id] is line:
                pinned = self._pinned_by(line)
                if pinned:
                    id, file = pinned
                    pins.setdefault(id, [file]).append(line.file)
        return pins

    def _pinned_by(self, pin: Line) -> tuple[str, str] | None:
        """The id and file of what a pin holds now. It passes to a correction, until an unpin."""
        for id in (pin.id, pin.id.partition(".")[0]):
            if id in self.withdrawals:
                last, unpinned_at = self._follow(id)
                if unpinned_at and unpinned_at >= pin.when:
                    return None
                return last.correction
        return pin.id, pin.file
