"""What bears on a prompt, a file or an error, within the budget of the agent's context."""

from __future__ import annotations

import os

from mailbox_vault.core.text import units
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mailbox_vault.core.location import Location
    from mailbox_vault.hooks.runs import Run
    from mailbox_vault.memory.block.rows import Row
    from mailbox_vault.memory.search.matches import Match

_INDEX_SECONDS = 0.3
_PROMPT_LINES, _CHARS = 10, 4000
_FILE_LINES, _STEP_LINES, _ERROR_LINES = 3, 8, 2
_CONTEXT_CHARS = 30_000
"""After this much in one context, only very strong matches are told."""
_MOST_FILES = 20
_MOST_TRIED = 16
_USEFUL_LINE = 200
_TRIES = 5


class Recall:
    """Collects the text for one answer of a hook, and notes it in the run."""

    def __init__(self, location: Location, run: Run, room: int) -> None:
        self._run, self._room = run, min(room, _CHARS)
        self._snapshot = Snapshot(location, with_user=True)
        self._finder = Finder(
            self._snapshot,
            run.mailbox,
            told=run.known,
            only_strong=run.spent > _CONTEXT_CHARS,
            folder=run.cwd,
            timeout=_INDEX_SECONDS,
        )
        self._lines: list[str] = []
        self._shown = 0

    def text(self) -> str:
        return "\n".join(self._lines)

    def prompt(self, text: str, *, is_retry: bool = False) -> None:
        heading = "From earlier sessions:"
        self._tell(heading, self._finder.for_prompt(text), _PROMPT_LINES, "prompt", self._run.asked)
        tries = self._run.tries - 1 if is_retry else _TRIES
        self._run.tries = 0 if self._finder.complete else tries

    def files(self, paths: list[str]) -> None:
        run, before = self._run, self._shown
        for path in paths[:_MOST_FILES]:
            if (most := min(_FILE_LINES, _STEP_LINES - self._shown + before)) <= 0:
                break
            name = os.path.relpath(path, run.cwd) if os.path.isabs(run.cwd) else path
            self._tell(
                f"Known about {name}:",
                self._finder.for_file(path, run.task[:500]),
                most,
                "file",
                name,
            )
            if self._finder.complete:
                run.files = [*run.files[-500:], path]

    def errors(self, outputs: list[str]) -> None:
        matches = (match for output in outputs[:3] for match in self._finder.for_error(output))
        self._tell("Known about this error:", matches, _ERROR_LINES, "error", "")

    def _tell(
        self, heading: str, matches: Iterator[Match], most: int, moment: str, about: str
    ) -> None:
        rows: list[Row] = []
        room = self._room - units(heading) - 1
        for _, match in zip(range(_MOST_TRIED), matches, strict=False):
            from mailbox_vault.memory.block.rows import MATCHES, finding_row, has_shown

            if match.record.whole.id in self._run.ids and has_shown(match.record):
                continue
            row = finding_row(MATCHES, self._snapshot, match.record, self._run.mailbox, match.quote)
            if units(row.text) < room:
                rows.append(row)
                room -= units(row.text) + 1
            if len(rows) == most or room < _USEFUL_LINE:
                break
        if rows:
            from mailbox_vault.core.text import for_prompt, one_line
            from mailbox_vault.memory.review.recall_counts import count

            self._lines += [one_line(for_prompt(heading)), *(row.text for row in rows)]
            self._room, self._shown = room, self._shown + len(rows)
            self._run.note(moment, about, rows)
            if self._run.keeps:
                count(self._snapshot.location, rows)
