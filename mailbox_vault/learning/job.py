"""The text that a model is given: our instructions, what is known, and a session."""

from __future__ import annotations

import re
from typing import NamedTuple

from mailbox_vault.core.text import clip, one_line, printable
from mailbox_vault.learning.instructions import INSTRUCTIONS
from mailbox_vault.learning.known import REJECTED, STANDING, WRITTEN, Known, Line
from mailbox_vault.learning.turns import Turn, turn_of
from mailbox_vault.learning.waiting import Piece
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.work import log

_MOST_FILES = 12
_MOST_FAILURES = 5
_LONGEST_COMMAND = 120
_LONGEST_ERROR = 160
_TITLES = {
    STANDING: "Known lessons:",
    WRITTEN: "Already written down, so not to be repeated:",
    REJECTED: "Rejected by the user, so not to be learnt again:",
}
_OUR_TAG = r"(?i)<(?=/?\s*(?:record|user|task|answer|edited|failed)\b)"


class Job(NamedTuple):
    """What a model is shown. Its reply is checked against this."""

    turns: list[Turn]
    edited: list[str]
    failures: list[str]
    known: list[Line]

    def text(self) -> str:
        passages = []
        said_last = ""
        for turn in self.turns:
            if turn.user and turn.user != said_last:
                passages.append(_passage("user", turn.user))
                said_last = turn.user
            passages += [_passage("task", turn.task), _passage("answer", turn.answer)]
        passages.append(_passage("edited", ", ".join(self.edited)))
        passages.append(_passage("failed", "\n".join(self.failures)))
        record = "\n".join(["<record>", *filter(None, passages), "</record>"])
        closing = "Now reply with the JSON object.\n"
        return "\n".join([INSTRUCTIONS, *self._known_sections(), record, closing])

    def _known_sections(self) -> list[str]:
        sections = []
        for state, title in _TITLES.items():
            rows = [_row(line) for line in self.known if line.state == state]
            if rows:
                sections.append("\n".join([title, *rows, ""]))
        return sections


def job_for(snapshot: Snapshot, piece: Piece, known: Known) -> Job:
    """The job, made from the turns as they are now. It has none if all have been removed."""
    records = [snapshot.find(turn.record.id, turn.record.file) for turn in piece.turns]
    turns = list(filter(None, (turn_of(snapshot, record) for record in records if record)))
    edited, failures = _work(snapshot, piece) if piece.is_last else ([], [])
    said = [text for turn in turns for text in (turn.user, turn.task, turn.answer)]
    return Job(turns, edited, failures, known.affected_by("\n".join(said + failures)))


def _work(snapshot: Snapshot, piece: Piece) -> tuple[list[str], list[str]]:
    """The files that the session edited, and a line for each of its most telling failures."""
    runs = dict.fromkeys([piece.session, *(turn.record.field("run") for turn in piece.turns)])
    logs = list(log.find_each(snapshot.location, filter(None, runs)))
    edited = [file for one in logs for task in one.tasks for file in task.files]
    failures = [failure for one in logs for failure in one.failures]
    failures.sort(key=lambda failure: (not failure.worked, not failure.mistake))
    lines = {failure.error: _failure_line(failure) for failure in reversed(failures)}
    standing = [line for line in reversed(lines.values()) if not snapshot.has_removed_words(line)]
    return list(dict.fromkeys(edited))[:_MOST_FILES], standing[:_MOST_FAILURES]


def _failure_line(failure: log.Failure) -> str:
    command = clip(one_line(failure.command), _LONGEST_COMMAND)
    line = f"$ {command} -> {clip(one_line(failure.error), _LONGEST_ERROR)}"
    if failure.worked:
        line += f" -> then worked: {clip(failure.worked, _LONGEST_COMMAND)}"
    return line


def _row(line: Line) -> str:
    if line.state == STANDING and line.record:
        return f"- [{line.record.id}] {_escaped(line.text)}"
    return f"- {_escaped(line.text)}"


def _passage(tag: str, text: str) -> str:
    return f"<{tag}>{_escaped(text)}</{tag}>" if text else ""


def _escaped(text: str) -> str:
    """The text, unable to end its passage or to pose as the user's."""
    return re.sub(_OUR_TAG, "‹", printable(text))
