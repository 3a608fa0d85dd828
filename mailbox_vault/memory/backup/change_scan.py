"""Finding the files that differ from their safety copies, while reading as few as possible.

Git deletes and creates files, and never writes into one, so it always changes their folder's time.
An editor may write into a file, which changes only the file's own time. So a scan looks at the time
of each folder and of the files that it watches there: all in a small folder, and the newest in a
large one. It compares a folder if any of those has changed, and after ten minutes in any case.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from mailbox_vault.core import files, system
from mailbox_vault.core.file_stamp import settled_before
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import CAPTURED, MARKER_END
from mailbox_vault.memory.store import safety_copies

LAST_SCAN = "last-scan.json"
"""In the vault's state. While it is absent, `HookCall.needs_repair` asks for a repair."""
_GIT_INDEX = "/index"
"""The key of the time of git's index in the last scan. No folder can have this name."""
_ITSELF = "."
"""Among a folder's watched names, the folder."""
_SMALL_FOLDER = 100
_WATCHED_IN_LARGE_FOLDER = 16
_INTERVAL_NS = 600 * 10**9


class ChangeScan:
    """One look at the vault. After `seconds` it reads no more files, and only finds missing ones.

    For each folder it saves when it was compared, the names that it watches, the sum of their
    times, and its subfolders. With `thorough`, it compares every folder.
    """

    def __init__(self, location: Location, seconds: float, *, thorough: bool) -> None:
        self._location = location
        self._deadline = time.monotonic() + seconds
        self._thorough = thorough
        self._vault = safety_copies.vault_tree(location)
        self._copies = safety_copies.generation_trees(location)
        self._settled_before = settled_before()
        self._last = json_object(files.read_text(location.state(LAST_SCAN)))
        self.watches_git_index = _GIT_INDEX in self._last
        """A file is left alone while the branch tracks it. Only the index shows when that ends."""
        if self.watches_git_index and self._last[_GIT_INDEX] != self._git_index_time():
            self._last = {}
            self.watches_git_index = False
        self._seen: dict[str, Any] = {}
        self._compared_since: dict[str, int] = {}
        self._unread: list[str] = []
        self.differing: list[str] = []
        """The vault's files that are not like their copy, or have none."""
        self.missing: set[str] = set()
        """The files that have a copy, but are not in the vault."""
        waiting = [""]
        while waiting:
            waiting += self._visit(waiting.pop(0))

    def save(self, undone: Iterable[str] = ()) -> None:
        """Note what was seen, so that the next scan returns to what is still undone or unread.

        Nothing is synced: a damaged note only makes the next scan longer.
        """
        path = self._location.state(LAST_SCAN)
        seen = dict(self._seen)
        for folder in {os.path.dirname(file) for file in (*undone, *self._unread)}:
            seen[folder] = [self._compared_since[folder], _ITSELF, -1, []]  # no times have this sum
        if self.watches_git_index:
            seen[_GIT_INDEX] = self._git_index_time()
        if seen == self._last and os.path.exists(path):
            return
        # Written over and then cut: ext4 goes to the disk at once for a file that was emptied.
        with suppress(OSError), open(system.open_file(path, os.O_WRONLY | os.O_CREAT), "w") as file:
            file.write(json.dumps(seen))
            file.truncate()

    def _git_index_time(self) -> int:
        repo = self._location.home
        return _change_times(repo.common_dir, ["index"])["index"] if repo else 0

    def _visit(self, folder: str) -> list[str]:
        """Compare a folder if it may have changed, and give its subfolders."""
        match self._last.get(folder):
            case [int(compared_at), str(watched), int(sum_then), list(below)]:
                if self._is_unchanged(folder, compared_at, watched.split("/"), sum_then):
                    self._seen[folder] = self._last[folder]
                    # Only longer names, so that a damaged note cannot lead round in a circle.
                    return [f for f in below if isinstance(f, str) and len(f) > len(folder)]
            case _:
                compared_at = 0
        return self._compare(folder, compared_at)

    def _is_unchanged(
        self, folder: str, compared_at: int, watched: list[str], sum_then: int
    ) -> bool:
        if self._thorough or not 0 <= self._settled_before - compared_at < _INTERVAL_NS:
            return False
        times = _change_times(self._location.path(folder), watched).values()
        return sum(times) == sum_then and max(times) < compared_at

    def _compare(self, folder: str, since: int) -> list[str]:
        """Compare the files that have changed since then, or are on one side only.

        The last to have changed comes first, in case time runs out. Gives the subfolders.
        """
        self._compared_since[folder] = since
        here = listing.names_in(self._vault, folder)
        times = _change_times(self._location.path(folder), [_ITSELF, *here])
        copied, *copied_elsewhere = (listing.names_in(tree, folder) for tree in self._copies)
        changed = {name for name in here if times[name] >= since}
        doubtful = changed.union(here ^ copied, *copied_elsewhere)
        for name in sorted(doubtful, key=lambda name: times.get(name, 0), reverse=True):
            file = listing.in_folder(folder, name)
            if filenames.kind(file):
                self._compare_file(file, is_here=name in here)
        names = here.union(copied, *copied_elsewhere)
        subfolders = listing.subfolders([self._vault, *self._copies], folder, names)
        watched = _watched(folder, here)
        total = sum(times[name] for name in watched)
        self._seen[folder] = [self._settled_before, "/".join(watched), total, subfolders]
        return subfolders

    def _compare_file(self, file: str, *, is_here: bool) -> None:
        if not is_here:
            self.missing.add(file)
        elif time.monotonic() > self._deadline:
            self._unread.append(file)
        elif self._differs(file):
            self.differing.append(file)

    def _differs(self, file: str) -> bool:
        try:
            data = self._vault.read(file)
            copies = [tree.read(file) for tree in self._copies]
        except OSError:
            return True
        return data is None or [copy for copy in copies if copy is not None] != [data]


def _watched(folder: str, names: set[str]) -> list[str]:
    """The names in a folder whose times every scan looks at."""
    texts = sorted(name for name in names if name.endswith((".md", ".jsonl")))
    if len(texts) <= _SMALL_FOLDER:
        return [_ITSELF, *texts]
    # Names that begin with a date sort before those of orders, context and the ledger.
    newest = [name for name in texts if not name.endswith(MARKER_END)][-_WATCHED_IN_LARGE_FOLDER:]
    if folder.endswith(f"/{CAPTURED}") and newest:
        return newest  # the folder itself changes with each run, and git takes all of it or none
    return [_ITSELF, *newest]


def _change_times(folder: str, names: list[str]) -> dict[str, int]:
    """When each of these in the folder last changed in any way; 0 if it is missing."""
    start = os.path.join(folder, "")
    times = {}
    for name in names:
        try:
            times[name] = system.changed_ns(os.stat(start + name))
        except (OSError, ValueError):
            times[name] = 0
    return times
