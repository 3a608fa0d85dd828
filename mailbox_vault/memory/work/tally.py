"""Which runs met the same thing, so that no hook has to read every log to find that out."""

from __future__ import annotations

import json
import time

from mailbox_vault.core.files import replace_unsynced
from mailbox_vault.core.location import Location
from mailbox_vault.memory.work import folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MISTAKES, LINT, PLACES = "mistakes", "lint", "places"
"""The three tallies."""

_MOST_ENTRIES = 200
_MOST_RUNS = 12
_KEPT_SECONDS = 90 * 24 * 3600


class Entry:
    """One thing, and the latest runs that met it, newest first."""

    def __init__(self, about: dict[str, Any], runs: list[str], time: float) -> None:
        self.about = about
        self.runs = runs
        self.time = time
        """When the last one did."""


class Tally:
    """A small table in one file. It only points at logs: a run whose log is gone does not count."""

    def __init__(self, location: Location, name: str) -> None:
        self._path = folder.path(location, f"{name}.json")
        stored = folder.read(self._path)
        self._is_newer = folder.is_newer(stored)
        self.entries: dict[str, Entry] = {}
        """By key, the one that was met last at the end."""
        if self._is_newer:
            return
        oldest = time.time() - _KEPT_SECONDS
        try:
            entries = {key: Entry(*fields) for key, fields in stored.get("entries", {}).items()}
            self.entries = {key: entry for key, entry in entries.items() if entry.time > oldest}
        except (AttributeError, TypeError):
            pass  # it is damaged, and starts anew

    def add(self, key: str, about: dict[str, Any], run: str) -> None:
        entry = self.entries.pop(key, None) or Entry(about, [], 0)
        entry.runs = [run, *(other for other in entry.runs if other != run)]
        if len(entry.runs) > _MOST_RUNS:
            del entry.runs[-2]  # the first stays, as it may be the only one that found a cure
        entry.time = time.time()
        self.entries[key] = entry
        if len(self.entries) > _MOST_ENTRIES:
            met_once = [key for key, entry in self.entries.items() if len(entry.runs) == 1]
            del self.entries[next(iter(met_once[:-1] or self.entries))]

    def most_met(self) -> list[tuple[str, Entry]]:
        """The entries that several runs have met: the commonest first, and of equals the latest."""
        several = [(key, entry) for key, entry in self.entries.items() if len(entry.runs) > 1]
        return sorted(several, key=lambda pair: (len(pair[1].runs), pair[1].time), reverse=True)

    def save(self) -> None:
        """Hold the folder's lock from before it was read."""
        if self._is_newer:
            return
        entries = {key: list(vars(entry).values()) for key, entry in self.entries.items()}
        replace_unsynced(self._path, json.dumps({"v": folder.VERSION, "entries": entries}))
