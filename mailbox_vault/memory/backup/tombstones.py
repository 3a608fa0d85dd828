"""What was taken out on purpose. Git deletes ignored files silently, so absence proves nothing.

Each unit has a count, which is odd while it is removed. Of two clones' counts, the higher wins.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from mailbox_vault.core import files
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.units import Unit
from mailbox_vault.memory.formats.entries import VERSION, json_line
from mailbox_vault.memory.formats.filenames import folded
from mailbox_vault.memory.store.forgotten import FOR_GOOD, REMOVALS, SWEPT, Forgotten

Counts = dict[tuple[str, str], int]
"""The count for a file's folded name and a unit's key."""


class Tombstones:
    """This clone's list of removals. Whoever changes it holds the vault's lock."""

    def __init__(self, location: Location) -> None:
        self._places = location.stores()
        self.counts: Counts = {}
        self._for_good: set[str] = set()
        self._unsaved: Counts = {}
        for place in self._places:
            counts, _ = parse(files.read_text(os.path.join(place, REMOVALS)))
            self.merge(counts)
        self._unsaved.clear()

    def is_removed(self, file: str, unit: Unit) -> bool:
        return self.is_removed_for_good(unit) or self.is_key_removed(file, unit.key)

    def is_removed_for_good(self, unit: Unit) -> bool:
        """Whether the unit, or for a ledger line its finding, was forgotten or edited away."""
        return not self._for_good.isdisjoint((unit.key, unit.slot, unit.about))

    def is_key_removed(self, file: str, key: str) -> bool:
        return _means_removed(self.counts.get((folded(file), key), 0))

    def is_key_removed_for_good(self, key: str) -> bool:
        return key in self._for_good

    def forgotten(self) -> Forgotten:
        """All that is removed for good at this moment, saved or not."""
        return Forgotten(self._for_good)

    def removed_keys(self) -> set[str]:
        return {key for (_, key), count in self.counts.items() if _means_removed(count)}

    def remove(self, file: str, keys: Iterable[str]) -> None:
        self._count_up(file, [key for key in keys if not self.is_key_removed(file, key)])

    def remove_for_good(self, file: str, keys: Iterable[str]) -> None:
        self.merge({(folded(file), key): FOR_GOOD for key in keys})

    def undo(self, file: str, keys: Iterable[str]) -> None:
        """Let these units be in the file again, unless they were removed for good."""
        self._count_up(file, [key for key in keys if self.is_key_removed(file, key)])

    def _count_up(self, file: str, keys: list[str]) -> None:
        places = [(folded(file), key) for key in keys]
        self.merge({place: min(self.counts.get(place, 0) + 1, FOR_GOOD) for place in places})

    def merge(self, counts: Counts) -> None:
        """Take over each count that is higher than ours."""
        for (file, key), count in counts.items():
            if count > self.counts.get((file, key), 0):
                self.counts[file, key] = count
                self._unsaved[file, key] = count
                if count == FOR_GOOD:
                    self._for_good.add(key)

    def save(self, only: Callable[[str, str], bool] | None = None) -> None:
        """Store the changes, or those whose file and key `only` accepts."""
        due = {
            (file, key): count
            for (file, key), count in self._unsaved.items()
            if only is None or only(file, key)
        }
        if due:
            self._store(REMOVALS, files.append, render(due))
        for place in due:
            del self._unsaved[place]

    def note_swept(self) -> None:
        """Record that no file holds forgotten words any more."""
        self._store(SWEPT, files.write_atomically, str(len(self.forgotten().fingerprints)))

    def _store(self, name: str, write: Callable[[str, str], None], text: str) -> None:
        """Write to a file in the first place that takes it, as with safety copies."""
        *preferred, last = self._places
        for place in preferred:
            with suppress(MailboxError):
                write(os.path.join(place, name), text)
                return
        write(os.path.join(last, name), text)


def _means_removed(count: int) -> bool:
    return count % 2 == 1


def parse(text: str) -> tuple[Counts, bool]:
    """Read a list of removals. Gives the counts, and whether every line could be read."""
    counts: Counts = {}
    is_whole = True
    for line in filter(None, text.split("\n")):
        fields = json_object(line)
        file, key, count = fields.get("file"), fields.get("unit"), fields.get("count")
        if (
            fields.get("v") == VERSION
            and isinstance(file, str)
            and isinstance(key, str)
            and type(count) is int
            and 0 < count <= FOR_GOOD
        ):
            counts[file, key] = max(count, counts.get((file, key), 0))
        else:
            is_whole = False
    return counts, is_whole


def render(counts: Counts) -> str:
    return "".join(
        json_line({"v": VERSION, "file": file, "unit": key, "count": count}) + "\n"
        for (file, key), count in sorted(counts.items())
    )
