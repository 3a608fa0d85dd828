"""The log of one run's work: what it was asked, what it edited, and which commands failed."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Iterator

from mailbox_vault.core.files import make_folder, replace_unsynced
from mailbox_vault.core.location import Location
from mailbox_vault.memory.work import folder
from mailbox_vault.memory.work.mistakes import Mistake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STANDING = "runs"
CLEARED = "cleared"
"""The two folders of logs. The second has those of mailboxes that were cleared."""

_MOST_TASKS = 100
_MOST_FAILURES = 100


class Task:
    """A prompt, and the files that were edited for it."""

    def __init__(self, asked: str, commit: str | None, files: list[str], time: float = 0) -> None:
        self.asked = asked
        self.commit = commit
        """The commit that was checked out at its last edit; None once the run has made another."""
        self.files = files
        """From the top of the work tree."""
        self.time = time
        """When its last edit was logged."""


class Failure:
    """A command that failed, with the line that says why."""

    def __init__(
        self,
        command: str,
        error: str,
        mistake: dict[str, Any] | None = None,
        stage: int = 0,
        worked: str = "",
        watched: int = 0,
    ) -> None:
        self.command = command
        self.error = error
        self.mistake = Mistake.from_json(mistake) if mistake else None
        """What was wrong with the command itself. A failing test has none."""
        self.stage = stage
        """The number of the stage that made that mistake."""
        self.worked = worked
        """What then worked, as it is told."""
        self.watched = watched
        """How many more commands may show that."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"mistake": self.mistake.to_json() if self.mistake else None}


class WorkLog:
    """All text in it has passed `admission.admitted`."""

    def __init__(self, run: str) -> None:
        self.run = run
        self.session = ""
        """The key of the run of its session's own agent."""
        self.mailbox = ""
        self.time = time.time()
        """When it last worked."""
        self.tasks: list[Task] = []
        self.failures: list[Failure] = []
        self.lint: list[str] = []
        """Each rule that it broke, as `LINTER RULE`."""

        # Only for a session's own agent
        self.place = ""
        """Its branch, or its work tree if that has none."""
        self.commit = ""
        """What was checked out there when it last worked."""
        self.is_answered = False
        """Whether its last prompt got an answer."""
        self.has_ended = False
        self.process: list[str] = []

    def task(self, asked: str) -> Task:
        """The task for this prompt, which is added unless it is the latest."""
        if not self.tasks or self.tasks[-1].asked != asked:
            self.tasks.append(Task(asked, commit=None, files=[]))
        return self.tasks[-1]

    def failures_with(self, key: str) -> list[Failure]:
        """Those that made the mistake with this key."""
        return [one for one in self.failures if one.mistake and one.mistake.key == key]

    def save(self, location: Location, which: str = STANDING) -> None:
        """Hold the folder's lock from before it was read."""
        file = path_of(location, self.run, which)
        if folder.is_newer(folder.read(file)):
            return
        stored = {"v": folder.VERSION, **vars(self)}
        stored["tasks"] = [vars(task) for task in self.tasks[-_MOST_TASKS:]]
        stored["failures"] = [failure.to_json() for failure in self.failures[-_MOST_FAILURES:]]
        make_folder(os.path.dirname(file))
        replace_unsynced(file, json.dumps(stored))


def path_of(location: Location, run: str, which: str = STANDING) -> str:
    return folder.path(location, which, f"{run}.json")


def find(location: Location, run: str, which: str = STANDING) -> WorkLog | None:
    """The run's log, unless it has none, or one that is damaged or of a newer format."""
    stored = folder.read(path_of(location, run, which))
    if stored.get("run") != run or folder.is_newer(stored):
        return None
    log = WorkLog(run)
    for name, default in vars(log).items():
        if type(stored.get(name)) is type(default):
            setattr(log, name, stored[name])
    try:
        log.tasks = [Task(**fields) for fields in stored["tasks"]]
        log.failures = [Failure(**fields) for fields in stored["failures"]]
    except (KeyError, TypeError):
        return None
    return log


def find_each(location: Location, runs: Iterable[str], which: str = STANDING) -> Iterator[WorkLog]:
    for run in runs:
        log = find(location, run, which)
        if log:
            yield log


def runs_in(location: Location, which: str) -> list[str]:
    try:
        files = os.listdir(folder.path(location, which))
    except FileNotFoundError:
        return []
    return [file.removesuffix(".json") for file in files if file.endswith(".json")]
