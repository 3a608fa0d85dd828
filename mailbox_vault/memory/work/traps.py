"""The lines about mistakes that sessions keep making, and about lint rules that they break."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, for_prompt, one_line
from mailbox_vault.memory.work import log, mistakes
from mailbox_vault.memory.work.log import WorkLog
from mailbox_vault.memory.work.mistakes import Mistake
from mailbox_vault.memory.work.tally import LINT, MISTAKES, Entry, Tally

_MOST_AT_START = 3
_MOST_RULES = 6
_MOST_LOOKED_AT = 20
_LONGEST_SUBJECT = 90
_SYNTAX = {
    "no matches found": "An unmatched glob",
    "bad substitution": "A substitution that only bash knows",
    "read-only variable: status": "Setting `status`",
    "= not found": "An unquoted word that begins with `=`",
}
"""What a shell's complaint is about, where its mistake has no word."""


class Traps:
    """Reads the logs of earlier runs. `is_removed` says that a text must no longer be told."""

    def __init__(self, location: Location, is_removed: Callable[[str], bool]) -> None:
        self._location = location
        self._is_removed = is_removed
        self._mistakes = Tally(location, MISTAKES)
        self._logs: dict[str, WorkLog | None] = {}

    def at_start(self) -> list[str]:
        """Up to three mistakes, and a line of lint rules, that two sessions or more have met."""
        lines = list(self._commonest().values())
        return [*lines, *self._lint_line()]

    def at_failure(self, mistake: Mistake, run: str) -> str:
        """What is known of a mistake that this run has just made. One other run is enough."""
        entry = self._mistakes.entries.get(mistake.key)
        logs = self._logs_with(mistake.key, entry) if entry else []
        others = [one for one in logs if one.run != run]
        if not others:
            return ""
        has_cure = _cure(mistake.key, others) and mistake.kind != mistakes.SYNTAX
        if not has_cure and mistake.key in self._commonest():
            return ""  # it was told at the start, and the error says the rest
        return _line(mistake, others)

    def _commonest(self) -> dict[str, str]:
        """The line of each mistake to tell at a start, by its key."""
        lines = {}
        for key, entry in self._mistakes.most_met()[:_MOST_LOOKED_AT]:
            logs = self._logs_with(key, entry)
            if len({one.session for one in logs}) > 1:
                lines[key] = _line(Mistake.from_json(entry.about), logs)
            if len(lines) == _MOST_AT_START:
                break
        return lines

    def _logs_with(self, key: str, entry: Entry) -> list[WorkLog]:
        """The logs that have the mistake in words that may still be told."""
        logs = []
        for one in self._read(entry):
            texts = [f"{f.command}\n{f.error}\n{f.worked}" for f in one.failures_with(key)]
            if texts and not any(map(self._is_removed, texts)):
                logs.append(one)
        return logs

    def _lint_line(self) -> list[str]:
        candidates = Tally(self._location, LINT).most_met()[:_MOST_LOOKED_AT]
        repeated = (rule for rule, entry in candidates if self._has_two_sessions(rule, entry))
        by_linter: dict[str, list[str]] = {}
        for rule in islice(repeated, _MOST_RULES):
            linter, _, name = rule.partition(" ")
            by_linter.setdefault(linter, []).append(name)
        if not by_linter:
            return []
        listed = "; ".join(f"{', '.join(names)} ({linter})" for linter, names in by_linter.items())
        return [one_line(for_prompt(f"- Lint rules often broken: {listed}"))]

    def _has_two_sessions(self, rule: str, entry: Entry) -> bool:
        sessions = set()
        for one in self._read(entry):
            if rule in one.lint:
                sessions.add(one.session)
            if len(sessions) > 1:
                return True
        return False

    def _read(self, entry: Entry) -> Iterator[WorkLog]:
        for run in entry.runs:
            if run not in self._logs:
                self._logs[run] = log.find(self._location, run)
            found = self._logs[run]
            if found:
                yield found


def _cure(key: str, logs: list[WorkLog]) -> str:
    """What worked most often, and of equals last."""
    cures = [one.worked for each in logs for one in each.failures_with(key) if one.worked]
    return max(cures, key=cures.count, default="")


def _line(mistake: Mistake, logs: list[WorkLog]) -> str:
    subject = f"`{clip(' '.join([*mistake.name, *mistake.words]), _LONGEST_SUBJECT)}`"
    if mistake.kind == mistakes.MODULE:
        subject = f"Importing `{mistake.words[0]}` in `{' '.join(mistake.name)}`"
    elif mistake.kind == mistakes.SYNTAX:
        subject = _SYNTAX.get(mistake.reason, subject)
    where = f"in {mistake.shell} here" if mistake.shell else "here"
    line = f"- {subject} fails {where} ({mistake.reason})"
    cure = _cure(mistake.key, logs)
    if cure:
        line += f"; {cure} worked"
    return one_line(for_prompt(line))
