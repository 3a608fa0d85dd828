"""What bears on a prompt, a file or an error, within the budget of the agent's context.

Most files have no match, so what shows and counts matches is imported only once there is one.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from mailbox_vault.core import program, spelling
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.location import Location
from mailbox_vault.core.settings import BUDGET, INDEPENDENT, Settings
from mailbox_vault.core.text import for_prompt, one_line, utf16_length
from mailbox_vault.hooks.prompts import vault_option
from mailbox_vault.hooks.runs import Run
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.search.substance import can_name_a_topic
from mailbox_vault.memory.store.snapshot import Snapshot

if TYPE_CHECKING:
    from mailbox_vault.memory.block.rows import Row
    from mailbox_vault.memory.search.matches import Match

_INDEX_SECONDS = 0.3
_RETRIES = 5
"""How many later steps search for a prompt that found the index not ready."""

_ANSWER_CHARS = 4000
_CONTEXT_CHARS = 30_000
"""After this much in one context, or the user's larger budget, only strong matches are told."""
_MORE_CHARS = 300
"""This much of the room is kept for the line that says how to get more."""

_LINES_FOR_PROMPT = 8
_LINES_FOR_ERRORS = 2
_LINES_FOR_ONE_FILE = 3
_LINES_FOR_ALL_FILES = 8

_MOST_FILES = 20
_MOST_MATCHES_TRIED = 16
_WORDS_IN_SEARCH = 6
_TASK_CHARS = 500

_BEYOND_LINES = "It matches, but better ones have taken all the lines."
_BEYOND_ROOM = "It matches, but there is no room left for it."


class Recall:
    """Collects the text for one answer of a hook, and notes it in the run."""

    def __init__(self, location: Location, run: Run, room: int, settings: Settings) -> None:
        """`settings` are those of the run's own project."""
        allowed = run.recall_room(settings)
        self._run = run
        self._room = min(room, _ANSWER_CHARS, allowed)
        self._why_no_room = _BEYOND_ROOM
        if self._room == allowed:
            limit = INDEPENDENT if settings.is_independent(*run.own_names) else BUDGET
            self._why_no_room = f"It matches, but the setting {limit} holds it back."
        self._snapshot = Snapshot(location, with_user=True)
        self._finder = Finder(
            self._snapshot,
            run.mailbox,
            told=run.known_ids,
            only_strong=run.chars_told > max(_CONTEXT_CHARS, settings.budget() or 0),
            folder=run.cwd,
            timeout=None if run.trial else _INDEX_SECONDS,
            trial=run.trial,
        )
        self._lines: list[str] = []

    def text(self) -> str:
        return "\n".join(self._lines)

    def add_prompt(self, prompt: str, retries: int = _RETRIES) -> None:
        """Add what bears on the prompt. If the index is not ready, later steps will try again."""
        matches = self._finder.for_prompt(prompt, is_first=not self._run.has_topic)
        self._add("From earlier sessions:", matches, _LINES_FOR_PROMPT, "prompt", self._run.asked)
        self._run.search_retries = 0 if self._finder.complete else retries
        if self._finder.complete and can_name_a_topic(prompt):
            self._run.has_topic = True

    def retry_prompt(self) -> None:
        self.add_prompt(self._run.asked, self._run.search_retries - 1)

    def add_files(self, paths: list[str]) -> None:
        run = self._run
        lines_left = _LINES_FOR_ALL_FILES
        for path in paths[:_MOST_FILES]:
            if lines_left <= 0:
                break
            name = spelling.relative(path, run.cwd) if os.path.isabs(run.cwd) else path
            matches = self._finder.for_file(path, run.task[:_TASK_CHARS])
            most = min(_LINES_FOR_ONE_FILE, lines_left)
            lines_left -= self._add(f"Known about {name}:", matches, most, "file", name)
            if self._finder.complete:
                run.note_files([path])

    def add_errors(self, outputs: list[str], calls: list[list[str]]) -> None:
        """Add what is known of the errors in these outputs, and of calls that were rejected."""
        by_call = map(self._finder.for_call, calls)
        by_output = map(self._finder.for_error, outputs)
        matches = chain.from_iterable(chain(by_call, by_output))
        self._add("Known about this error:", matches, _LINES_FOR_ERRORS, "error", "")

    def _add(
        self, heading: str, matches: Iterator[Match], most: int, moment: str, about: str
    ) -> int:
        """Add the best matches that fit, under the heading, and give their number."""
        rows: list[Row] = []
        left_out: Match | None = None
        room = self._room - utf16_length(heading) - 1 - _MORE_CHARS
        for match in islice(matches, _MOST_MATCHES_TRIED):
            row = self._row_if_new(match)
            if row is None:
                self._drop(match, "It matches, but has nothing new to tell.")
                continue
            # No shorter line takes its place: that may be what this one has taken back.
            if most <= 0 or utf16_length(row.text) >= room:
                left_out = left_out or match
                self._drop_rest(chain([match], matches), has_lines_left=most > 0)
                break
            if match.is_surplus:
                left_out = left_out or match
                continue
            if self._run.trial:
                self._run.trial.take(match, row.text, for_file=moment == "file")
            rows.append(row)
            room -= utf16_length(row.text) + 1
            if not match.is_aside:
                most -= 1
        if not rows:
            return 0
        lines = [one_line(for_prompt(heading)), *(row.text for row in rows)]
        more = _more(left_out, about if moment == "file" else "") if left_out else ""
        if more and utf16_length(more) < room + _MORE_CHARS:
            lines.append(more)
        self._lines += lines
        added = sum(utf16_length(line) + 1 for line in lines)
        self._room -= added
        self._run.chars_recalled += added
        self._note_told(moment, about, rows)
        return len(rows)

    def _drop(self, match: Match, reason: str) -> None:
        if self._run.trial:
            self._run.trial.drop(match.record, reason)

    def _drop_rest(self, matches: Iterator[Match], *, has_lines_left: bool) -> None:
        reason = self._why_no_room if has_lines_left else _BEYOND_LINES
        if self._run.trial:
            self._run.trial.drop_rest(matches, reason)

    def _row_if_new(self, match: Match) -> Row | None:
        """The line for a match, with only what no earlier line has told the agent."""
        from mailbox_vault.memory.block.rows import (
            MATCHES,
            SAID_EARLIER,
            continued_row,
            finding_row,
        )

        run, record = self._run, match.record
        if record.id in run.chars_said or record.whole.id in run.chars_said:
            return continued_row(self._snapshot, record, run.mailbox, run.chars_said)
        label = SAID_EARLIER if match.is_earlier else ""
        return finding_row(MATCHES, self._snapshot, record, run.mailbox, match.quote, label=label)

    def _note_told(self, moment: str, about: str, rows: list[Row]) -> None:
        from mailbox_vault.memory.review.recall_counts import note_told

        self._run.note_told(moment, about, rows)
        if self._run.captures and not self._run.trial:
            note_told(self._snapshot.location, rows)


def _more(left_out: Match, file: str) -> str:
    """A line with the search that shows what was left out."""
    if file:
        arguments = f"--file {shell_word(one_line(for_prompt(file)))}"
    else:
        arguments = shell_word(" ".join(left_out.words[:_WORDS_IN_SEARCH]) or left_out.record.id)
    return f"More is known: {program.for_agents()} search {arguments}{vault_option()}"
