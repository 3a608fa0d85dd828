"""Pins, retractions and corrections: a JSON line each, of which the latest wins."""

from __future__ import annotations

import json

from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.entry_format import is_newer
from mailbox_vault.memory.mailboxes import LEDGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mailbox_vault.memory.records import Reader, Record

    Line = dict[str, Any]

PIN, UNPIN, RETRACT, SUPERSEDE = "pin", "unpin", "retract", "supersede"
CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


class Ledger:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.lines: list[Line] = []
        self.damaged: list[str] = []
        self.has_newer_lines = False
        self._by_id: dict[str, list[Line]] = {}
        for text in dict.fromkeys(map(str.strip, reader.text(LEDGER).split("\n"))):
            if text and not text.startswith(CONFLICT_MARKS):
                self._take(text)
        # A merge puts lines in any order, so their times decide.
        self.lines.sort(key=_when)
        self.marks = {x["id"]: x for x in self.lines if x["op"] in (PIN, UNPIN)}
        self.withdrawals = {x["id"]: x for x in self.lines if x["op"] in (RETRACT, SUPERSEDE)}
        self._break_circles()
        self.pins = self._find_pins()
        """For each pinned id, newest pin first: its file, then those of what it corrects."""

    def standing(self, record: Record) -> Record | None:
        """The finding itself, the correction that has taken its place, or None if retracted."""
        if record.id not in self.withdrawals:
            return record
        end = self.follow(record.id, record.file)
        return self._reader.find(*end) if end else None

    def follow(self, id: str, file: str) -> tuple[str, str] | None:
        while line := self.withdrawals.get(id):
            if line["op"] == RETRACT:
                return None
            id, file = line["with"], line["with_file"]
        return id, file

    def about(self, id: str) -> list[Line]:
        """The lines that name this finding, as their target or as its correction."""
        if not self._by_id:
            for line in self.lines:
                for named in {line["id"], str(line.get("with"))}:
                    self._by_id.setdefault(named, []).append(line)
        return self._by_id.get(id, [])

    def _take(self, text: str) -> None:
        line = _parse(text)
        if is_newer(line):
            self.has_newer_lines = True
            self._reader.problems[LEDGER] = "a line is in a newer format; upgrade mailbox-vault"
        elif _is_whole(line):
            self.lines.append(line)
        else:
            self.damaged.append(text)
            self._reader.problems.setdefault(LEDGER, "a line is damaged")

    def _break_circles(self) -> None:
        """Two clones may each correct A with B and B with A: the later correction stands."""
        checked: set[str] = set()
        for id in list(self.withdrawals):
            path: dict[str, Line] = {}
            while id not in checked and (line := self.withdrawals.get(id)):
                if line["op"] == RETRACT:
                    break
                checked.add(id)
                path[id] = line
                id = str(line["with"])
            if id in path:
                circle = list(path.values())[list(path).index(id) :]
                self.withdrawals.pop(max(circle, key=_when)["with"], None)

    def _find_pins(self) -> dict[str, list[str]]:
        pins: dict[str, list[str]] = {}
        for line in reversed(self.lines):
            if line["op"] != PIN or self.marks[line["id"]] is not line:
                continue
            if end := self.follow(line["id"], line["file"]):
                own = self.marks.get(end[0], line)
                if own["op"] == PIN or _when(own) < _when(line):
                    pins.setdefault(end[0], [end[1]]).append(line["file"])
        return pins


def target(text: str) -> tuple[str, str] | None:
    """The id and file that a line is about."""
    line = _parse(text)
    return (line["id"], line["file"]) if _is_whole(line) else None


def _parse(text: str) -> Line:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return line if isinstance(line, dict) else {}


def _when(line: Line) -> float:
    time = parse_time(line["time"])
    return time.timestamp() if time else 0


def _is_whole(line: Line) -> bool:
    needed = ["op", "id", "file", "time"]
    if line.get("op") == SUPERSEDE:
        needed += ["with", "with_file"]
    known = line.get("op") in (PIN, UNPIN, RETRACT, SUPERSEDE)
    return known and all(isinstance(line.get(key), str) for key in needed)
