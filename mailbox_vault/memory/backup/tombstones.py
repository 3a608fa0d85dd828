"""What was taken out on purpose. Git deletes ignored files silently, so absence proves nothing.

Each unit has a count, which is odd while it is removed. Of two clones' counts, the higher wins.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from mailbox_vault.core import files
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.units import Unit
from mailbox_vault.memory.formats.entries import VERSION, json_line
from mailbox_vault.memory.formats.filenames import folded
from mailbox_vault.memory.store import safety_copies

REMOVALS = "removals.jsonl"
FOR_GOOD = 999_999_999
"""The count of text that was forgotten or edited away. It holds in whichever file the text is."""

Counts = dict[tuple[str, str], int]


class Tombstones:
    """This clone's list. Whoever changes it holds the vault's lock."""

    def __init__(self, location: Location) -> None:
        self._paths = [os.path.join(place, REMOVALS) for place in safety_copies.places(location)]
        self.counts: Counts = {}
        self._for_good: set[str] = set()
        self._unsaved: Counts = {}
        for path in self._paths:
            self.take(parse(files.read_text(path))[0])
        self._unsaved.clear()

    def is_for_good(self, unit: Unit) -> bool:
        return not self._for_good.isdisjoint((unit.key, unit.slot, unit.about))

    def has_for_good(self, key: str) -> bool:
        return key in self._for_good

    def holds(self, file: str, unit: Unit) -> bool:
        return self.is_for_good(unit) or self.has_key(file, unit.key)

    def has_key(self, file: str, key: str) -> bool:
        return self.counts.get((folded(file), key), 0) % 2 == 1

    def remove(self, file: str, keys: Iterable[str]) -> None:
        places = [(folded(file), key) for key in keys]
        self.take({place: self.counts.get(place, 0) | 1 for place in places})

    def remove_for_good(self, file: str, keys: Iterable[str]) -> None:
        self.take({(folded(file), key): FOR_GOOD for key in keys})

    def reverse(self, file: str, keys: Iterable[str]) -> None:
        removed = [(folded(file), key) for key in keys if self.has_key(file, key)]
        self.take({place: min(self.counts[place] + 1, FOR_GOOD) for place in removed})

    def take(self, counts: Counts) -> None:
        for place, count in counts.items():
            if count > self.counts.get(place, 0):
                self.counts[place] = self._unsaved[place] = count
                if count == FOR_GOOD:
                    self._for_good.add(place[1])

    def save(self, only: Callable[[str, str], bool] | None = None) -> None:
        """All changes, or those of some files and keys. They go where safety copies go."""
        due = {place: n for place, n in self._unsaved.items() if not only or only(*place)}
        for path in self._paths if due else ():
            try:
                files.append(path, render(due))
                break
            except MailboxError:
                if path == self._paths[-1]:
                    raise
        for place in due:
            del self._unsaved[place]


def parse(text: str) -> tuple[Counts, bool]:
    """The counts, and whether every line could be read."""
    counts: Counts = {}
    is_whole = True
    for line in map(json_object, filter(None, text.split("\n"))):
        file, key, count = line.get("file"), line.get("unit"), line.get("count")
        is_count = line.get("v") == VERSION and type(count) is int and 0 < count <= FOR_GOOD
        if isinstance(file, str) and isinstance(key, str) and is_count:
            counts[file, key] = max(line["count"], counts.get((file, key), 0))
        else:
            is_whole = False
    return counts, is_whole


def render(counts: Counts) -> str:
    return "".join(
        json_line({"v": VERSION, "file": file, "unit": key, "count": count}) + "\n"
        for (file, key), count in sorted(counts.items())
    )
