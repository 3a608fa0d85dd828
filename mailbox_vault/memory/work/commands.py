"""Logging a step's commands: each failure, what worked after it, and the lint rules broken."""

from __future__ import annotations

from mailbox_vault.core.location import Location
from mailbox_vault.core.private import without_private
from mailbox_vault.core.shell import base_name, stages
from mailbox_vault.core.text import clip, printable
from mailbox_vault.hosts.events import Command
from mailbox_vault.memory.search.error_lines import error_lines
from mailbox_vault.memory.work import clues, cures, lint
from mailbox_vault.memory.work.admission import Admission
from mailbox_vault.memory.work.diagnosis import diagnose
from mailbox_vault.memory.work.log import Failure, WorkLog
from mailbox_vault.memory.work.mistakes import Mistake
from mailbox_vault.memory.work.tally import LINT, MISTAKES, Tally

_WATCHED = 6
"""What worked must be among so many commands after the failure."""
_COMMAND_CHARS = 500
_ERROR_CHARS = 300
_WORKED_CHARS = 200
_MOST_RULES = 20
_OWN_PROGRAMS = ("mailbox", "mailbox.sh", "mailbox_vault")


class CommandLogger:
    """Adds to one run's log. Hold the folder's lock, and save the log afterwards."""

    def __init__(self, location: Location, log: WorkLog) -> None:
        self._location = location
        self._log = log
        self._admission = Admission(location)

    def note(self, command: Command) -> None:
        if _is_our_own(command):  # it may have the very words that it is to forget
            return
        if clues.may_show_lint(command):
            self._note_lint(command)
        found = diagnose(command)
        if not found and (not command.has_failed or self._may_be_called_rightly(command)):
            self._note_success(command)
        if found or command.has_failed:
            self._note_failure(command)
        for failure in self._log.failures:
            failure.watched = max(failure.watched - 1, 0)

    def _may_be_called_rightly(self, failed: Command) -> bool:
        """Whether a failed command bears on a known mistake, and got as far as running checks."""
        is_watching = any(failure.watched and failure.mistake for failure in self._log.failures)
        entries = Tally(self._location, MISTAKES).entries.values()
        known = (Mistake.from_json(entry.about) for entry in entries)
        bears_on_one = is_watching or any(mistake.is_repeated_by(failed) for mistake in known)
        return bears_on_one and cures.has_run_its_checks(failed)

    def _note_lint(self, command: Command) -> None:
        broken = lint.broken_rules(without_private(command.output))[:_MOST_RULES]
        rules = [f"{linter} {rule}" for linter, rule in broken]
        new = [rule for rule in rules if rule not in self._log.lint]
        if not new:
            return
        tally = Tally(self._location, LINT)
        for rule in new:
            if self._admission.admitted(rule) == rule:
                self._log.lint.append(rule)
                tally.add(rule, {}, self._log.run)
        tally.save()

    def _note_failure(self, command: Command) -> None:
        """All that is logged comes from the admitted text, so no secret is blamed or told."""
        admitted = self._admission.admitted
        output = printable(without_private(command.output))
        found = diagnose(Command(command.text, output, has_failed=command.has_failed))
        lines = [found.line] if found else error_lines(output)
        if not lines:
            return
        text = admitted(command.text)
        error = admitted(_whole_line(lines[0], output))
        if not (text and error):
            return
        failure = Failure(clip(text, _COMMAND_CHARS), clip(error, _ERROR_CHARS))
        failure.watched = _WATCHED + 1
        found = found and diagnose(Command(text, error, has_failed=True, shell=command.shell))
        if found:
            failure.mistake = found.mistake
            failure.stage = found.stage
            tally = Tally(self._location, MISTAKES)
            tally.add(found.mistake.key, found.mistake.to_json(), self._log.run)
            tally.save()
        self._log.failures.append(failure)

    def _note_success(self, command: Command) -> None:
        has_failed_checks = command.has_failed
        command = Command(command.text, command.output, has_failed=False, shell=command.shell)
        tally = Tally(self._location, MISTAKES)
        gone = [
            key
            for key, entry in tally.entries.items()
            if cures.disproves(command, Mistake.from_json(entry.about))
        ]
        watched = [failure for failure in self._log.failures if failure.watched]
        if has_failed_checks:
            watched = [failure for failure in watched if failure.mistake]
        text = self._admission.admitted(command.text) if watched else ""
        admitted = Command(text, command.output, has_failed=False, shell=command.shell)
        for failure in watched:
            failure.worked = _what_worked(failure, admitted)
            if failure.worked or (failure.mistake and failure.mistake.key in gone):
                failure.watched = 0
        for key in gone:
            del tally.entries[key]
        if gone:
            tally.save()


def _what_worked(failure: Failure, command: Command) -> str:
    if failure.mistake:
        return cures.cure(failure.mistake, failure.command, failure.stage, command)
    names = [stage.name() for stage in stages(failure.command) if stage.program != "cd"]
    if names and names[0] in [stage.name() for stage in stages(command.text)]:
        return f"`{clip(command.text, _WORKED_CHARS)}`"
    return ""


def _whole_line(start: str, output: str) -> str:
    """The line that begins so. It may have been cut, in the middle of a secret."""
    return output[output.find(start) :].partition("\n")[0]


def _is_our_own(command: Command) -> bool:
    if "mailbox" not in command.text:
        return False
    words = [word for stage in stages(command.text) for word in stage.words[:3]]
    return any(base_name(word) in _OWN_PROGRAMS for word in words)
