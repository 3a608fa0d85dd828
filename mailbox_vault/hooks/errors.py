"""The errors of one step: what to look up for them, and what earlier runs found out."""

from __future__ import annotations

from mailbox_vault.core.location import Location
from mailbox_vault.core.settings import Settings
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import Command
from mailbox_vault.memory.work.tally import MISTAKES, Tally

TYPE_CHECKING = False  # every prompt loads this module, and only an error needs the shell's parser
if TYPE_CHECKING:
    from mailbox_vault.memory.work.mistakes import Mistake

_MOST_ERRORS = 3
_HEADING = "Earlier runs met this error too:"


class Errors:
    """`commands` are those that may have failed, whatever their exit status."""

    def __init__(self, commands: list[Command]) -> None:
        self.outputs: list[str] = []
        self.calls: list[list[str]] = []
        """For each argument that was rejected, the words by which a note would name that."""
        self._mistakes: list[Mistake] = []
        for command in commands:
            if len(self.outputs) < _MOST_ERRORS:
                self._add(command)

    def _add(self, command: Command) -> None:
        from mailbox_vault.core.shell import base_name
        from mailbox_vault.memory.work import mistakes
        from mailbox_vault.memory.work.diagnosis import diagnose

        found = diagnose(command)
        if command.has_failed:
            self.outputs.append(command.output)
        elif found:
            self.outputs.append(found.line)
        if not found:
            return
        mistake = found.mistake
        self._mistakes.append(mistake)
        if mistake.kind in (mistakes.OPTION, mistakes.SUBCOMMAND) and mistake.words:
            self.calls.append([base_name(mistake.name[-1]), *mistake.words])

    def met_before(self, location: Location, run: Run) -> str:
        """A line for each mistake that another run has made too, unless this one has been told."""
        known = Tally(location, MISTAKES).entries if self._mistakes else {}
        text = ""
        for mistake in self._mistakes:
            entry = known.get(mistake.key)
            if not entry or entry.runs == [run.key] or mistake.key in run.mistakes_told:
                continue
            from mailbox_vault.memory.store.snapshot import Snapshot
            from mailbox_vault.memory.work.traps import Traps

            traps = Traps(location, Snapshot(location).has_removed_words)
            line = traps.at_failure(mistake, run.key)
            longer = f"{text or _HEADING}\n{line}"
            if line and len(longer) <= run.recall_room(Settings(location)):
                text = longer
                run.mistakes_told.append(mistake.key)
        run.chars_recalled += len(text)
        return text
