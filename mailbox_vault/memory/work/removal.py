"""Taking text and whole runs out of the logs, and making them follow their mailbox."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import suppress

from mailbox_vault.core.files import make_folder
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.names import fold
from mailbox_vault.memory.work import folder, log
from mailbox_vault.memory.work.log import CLEARED, STANDING, WorkLog
from mailbox_vault.memory.work.tally import LINT, MISTAKES, PLACES, Tally

_LOCK_SECONDS = 60


class Removal:
    """What is to go from the logs."""

    def __init__(
        self,
        holds_words: Callable[[str], bool],
        what_stays_of: Callable[[str, str], str],
        runs: Collection[str] = (),
        before: float = 0,
    ) -> None:
        self._holds_words = holds_words
        self._what_stays_of = what_stays_of
        """Is given a prompt and the key of its run."""
        self._runs = runs
        self._before = before
        """The logs of those runs, and of their subagents, and any older than this, go whole."""

    def apply(self, location: Location, *, dry_run: bool = False) -> list[str]:
        """Clean every log, and give the keys of the runs whose logs change."""
        changed = []
        for place in _places(location):
            with folder.lock(place, _LOCK_SECONDS):
                changed += self._apply(place, dry_run=dry_run)
        return changed

    def _apply(self, location: Location, *, dry_run: bool) -> list[str]:
        changed = []
        staying = {}
        for which in (CLEARED, STANDING):
            for one in log.find_each(location, log.runs_in(location, which), which):
                if one.run in self._runs or one.session in self._runs or one.time < self._before:
                    changed.append(one.run)
                    if not dry_run:
                        os.unlink(log.path_of(location, one.run, which))
                    continue
                staying[one.run] = one
                if self._clean(one):
                    changed.append(one.run)
                    if not dry_run:
                        one.save(location, which)
        if not dry_run:
            _prune_tallies(location, staying)
            _remove_scraps(location, staying)
        return changed

    def _clean(self, one: WorkLog) -> bool:
        """Take the words out of a log in memory, and say whether there were any."""
        holds = self._holds_words
        before = _texts(one)
        for task in one.tasks:
            task.asked = self._what_stays_of(task.asked, one.run)
            task.files = [file for file in task.files if not holds(file)]
        one.failures = [f for f in one.failures if not (holds(f.command) or holds(f.error))]
        for failure in one.failures:
            if holds(failure.worked):
                failure.worked = ""
        one.lint = [rule for rule in one.lint if not holds(rule)]
        if holds(one.place):
            one.place = ""
        return _texts(one) != before


def _places(location: Location) -> list[Location]:
    """The vault as each way to its logs sees it: some may date from before `git init`."""
    without_git = Location(location.root, None, None)
    by_folder = {folder.path(place): place for place in (without_git, location)}
    return [place for path, place in by_folder.items() if os.path.isdir(path)]


def _texts(one: WorkLog) -> str:
    return repr([one.place, one.lint, *map(vars, one.tasks), *(f.to_json() for f in one.failures)])


def _prune_tallies(location: Location, logs: dict[str, WorkLog]) -> None:
    """Drop what no log has any longer."""
    tests: dict[str, Callable[[WorkLog, str], object]] = {
        MISTAKES: WorkLog.failures_with,
        LINT: lambda one, rule: rule in one.lint,
        PLACES: lambda one, key: short_hash(one.place) == key,
    }
    for name, has in tests.items():
        tally = Tally(location, name)
        for key, entry in list(tally.entries.items()):
            entry.runs = [run for run in entry.runs if run in logs and has(logs[run], key)]
            if not entry.runs:
                del tally.entries[key]
        tally.save()


def _remove_scraps(location: Location, logs: Collection[str]) -> None:
    """Delete the drafts and the damaged logs that a crash has left, which cannot be searched."""
    for which in (CLEARED, STANDING):
        with suppress(FileNotFoundError):
            for entry in os.scandir(folder.path(location, which)):
                is_log = entry.name.removesuffix(".json") in logs
                if not is_log and not folder.is_newer(folder.read(entry.path)):
                    os.unlink(entry.path)


def set_aside(location: Location, mailbox: str) -> None:
    """Put a cleared mailbox's logs where no hook looks."""
    _move(location, mailbox, STANDING, CLEARED)


def bring_back(location: Location, mailbox: str) -> None:
    _move(location, mailbox, CLEARED, STANDING)


def _move(location: Location, mailbox: str, source: str, target: str) -> None:
    if not log.runs_in(location, source):
        return
    with folder.lock(location, _LOCK_SECONDS):
        make_folder(folder.path(location, target))
        for one in _logs_of(location, mailbox, source):
            os.replace(*(log.path_of(location, one.run, which) for which in (source, target)))


def rename(location: Location, old: str, new: str) -> None:
    if not log.runs_in(location, STANDING):
        return
    with folder.lock(location, _LOCK_SECONDS):
        for one in _logs_of(location, old, STANDING):
            one.mailbox = new
            one.save(location)


def _logs_of(location: Location, mailbox: str, which: str) -> list[WorkLog]:
    logs = log.find_each(location, log.runs_in(location, which), which)
    return [one for one in logs if fold(one.mailbox) == fold(mailbox)]
