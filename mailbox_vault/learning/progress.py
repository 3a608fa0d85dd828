"""Which answers have been read, and which jobs have failed and why."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from mailbox_vault.core import times
from mailbox_vault.core.errors import NewerFormatError
from mailbox_vault.core.files import make_folder, write_atomically
from mailbox_vault.core.location import Location
from mailbox_vault.memory.work import folder

FILE = "learning.json"
_TRIES_AT_ONCE = 3
MOST_TRIES = 6
"""The tries after the first three are a day apart, which outlasts a plan's limit or an outage."""
CUT_SHORT = "learning was ended before the reply came"
_DAY_SECONDS = 24 * 3600


class Tries(NamedTuple):
    """The failed tries of one job with one model."""

    model: str
    """A hash of its command, which may hold a key."""
    number: int
    time: float
    cause: str


class Progress:
    """Hold the lock for learning from before it is read until it is saved."""

    def __init__(self, location: Location) -> None:
        self._location = location
        stored = folder.read(folder.path(location, FILE))
        if folder.is_newer(stored):
            raise NewerFormatError(
                "a newer release has made lessons here, so nothing was changed. "
                "Upgrade mailbox-vault."
            )
        self.read: set[str] = set(_field(stored, "read", []))
        """The ids of the captured answers that have been learnt from."""
        self.tries = {job: Tries(*row) for job, row in _field(stored, "tries", {}).items()}
        self.handed_out: list[str] = _field(stored, "handed_out", [])
        """The answers in the job that `learn --job` gave last, until its reply comes."""
        self.calls: dict[str, int] = _field(stored, "calls", {})
        """For today's date, how often a model was called in the background."""

    def failures(self, job: str, model: str) -> int:
        tries = self.tries.get(job)
        return tries.number if tries and tries.model == model else 0

    def may_try(self, job: str, model: str) -> bool:
        failures = self.failures(job, model)
        if failures < _TRIES_AT_ONCE:
            return True
        return failures < MOST_TRIES and time.time() - self.tries[job].time >= _DAY_SECONDS

    def count_try(self, job: str, model: str, cause: str) -> None:
        self.tries[job] = Tries(model, self.failures(job, model) + 1, time.time(), cause)

    def calls_today(self) -> int:
        return self.calls.get(times.local_date(times.now()), 0)

    def count_call(self) -> None:
        self.calls = {times.local_date(times.now()): self.calls_today() + 1}

    def mark_read(self, ids: list[str]) -> None:
        self.read.update(ids)
        self.tries = {job: tries for job, tries in self.tries.items() if job not in self.read}

    def save(self) -> None:
        stored = {
            "v": folder.VERSION,
            "read": sorted(self.read),
            "tries": self.tries,
            "handed_out": self.handed_out,
            "calls": self.calls,
        }
        make_folder(folder.path(self._location), 0o700)
        write_atomically(folder.path(self._location, FILE), json.dumps(stored))


def forget_causes(location: Location, holds_words: Callable[[str], bool]) -> None:
    """Take forgotten words out of what programs said as they failed. It waits for no learner."""
    if folder.is_newer(folder.read(folder.path(location, FILE))):
        return
    progress = Progress(location)
    for job, tries in progress.tries.items():
        if holds_words(tries.cause):
            progress.tries[job] = tries._replace(cause="the program failed")
            progress.save()


def _field(stored: dict[str, Any], name: str, default: object) -> Any:
    value = stored.get(name)
    return value if type(value) is type(default) else default
