"""Putting back what git took from an untracked vault. When nothing is missing, it costs little.

Git deletes and creates files, and never writes into one, so it always changes their folder's time.
Only the folders that have changed since the last scan are compared with their copies.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mailbox_vault.core import files
from mailbox_vault.core.errors import MailboxError, failure
from mailbox_vault.core.file_stamp import file_stamp, settled_before
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import CAPTURED, CONTEXT, DAILY_END, LEDGER, ORDERS
from mailbox_vault.memory.store import safety_copies

_LAST_SCAN = "last-look.json"
_GIT_INDEX = "/index"
"""The key of the time of git's index in the last scan. No folder can have this name."""


def repair(
    location: Location, notify: Callable[[str], None] | None = None, timeout: float = 60
) -> list[str]:
    """Bring an untracked vault into step with its safety copies, and give the files that changed.

    It takes the vault's lock if anything differs. What `timeout` seconds leave undone, the next
    call does. A failure is only a notice, so that the caller can go on.
    """
    if not location.is_untracked():
        return []
    notify = notify or (lambda _: None)
    try:
        return _repair(location, notify, timeout)
    except (MailboxError, OSError) as error:
        cause = failure(error) if isinstance(error, OSError) else error
        notify(f"the vault could not be checked against its safety copies: {cause}")
        return []


def _repair(location: Location, notify: Callable[[str], None], timeout: float) -> list[str]:
    scan = ChangeScan(location)
    has_ignore_files = os.path.exists(location.path(".ignore"))
    if has_ignore_files and not scan.differing:
        scan.save()
        return []
    from mailbox_vault.memory.backup.reconcile import reconcile

    done = reconcile(location, scan.differing, notify, timeout)
    if done.changed:
        notify(f"{counted(len(done.changed), 'file')} of the vault came back from safety copies.")
    if done.is_waiting_for_git:
        scan.watches_git_index = True
    if done.is_complete:
        scan.save()
    return done.changed


def forget_last_scan(location: Location) -> None:
    """Have the next repair compare every file."""
    with suppress(FileNotFoundError):
        os.unlink(location.state(_LAST_SCAN))


class ChangeScan:
    """Finds the files that differ from their copies.

    For each folder it saves when it was compared, the times of the folder and of a few files in it,
    and its subfolders. For a folder of captured text it saves the name of one file.
    """

    def __init__(self, location: Location) -> None:
        self._location = location
        self._vault = safety_copies.vault_tree(location)
        self._copies = safety_copies.generation_trees(location)
        self._settled_before = settled_before()
        self._last = json_object(files.read_text(location.state(_LAST_SCAN)))
        self.watches_git_index = _GIT_INDEX in self._last
        """A file is left alone while the branch tracks it. Only the index shows when that ends."""
        if self.watches_git_index and self._last[_GIT_INDEX] != self._git_index_time():
            self._last = {}
            self.watches_git_index = False
        self._seen: dict[str, Any] = {}
        self.differing: list[str] = []
        self._visit_all()

    def save(self) -> None:
        """Save without syncing: a damaged note only makes the next scan longer."""
        seen = dict(self._seen)
        if self.watches_git_index:
            seen[_GIT_INDEX] = self._git_index_time()
        if seen != self._last:
            with suppress(OSError), open(self._location.state(_LAST_SCAN), "w") as file:
                file.write(json.dumps(seen))

    def _git_index_time(self) -> int:
        repo = self._location.home
        return _changed_at(os.path.join(repo.common_dir, "index")) if repo else 0

    def _visit_all(self) -> None:
        today = time.strftime("%Y-%m-%d") + DAILY_END
        waiting = self._visit("", [ORDERS, LEDGER])
        while waiting:
            folder = waiting.pop(0)
            if folder.endswith(f"/{CAPTURED}"):
                self._visit_captured(folder)
            else:
                waiting += self._visit(folder, [ORDERS, CONTEXT, today])

    def _visit(self, folder: str, watched: list[str]) -> list[str]:
        """Compare a folder if it has changed, and give its subfolders.

        Editors and other tools write into the `watched` files without changing the folder's time.
        """
        path = self._location.path(folder, "")
        times = [_changed_at(path), *(_changed_at(path + name) for name in watched)]
        match self._last.get(folder):
            case [int(compared_at), list(times_then), list(below)]:
                if times_then == times and max(times) < compared_at:
                    self._seen[folder] = self._last[folder]
                    # Only longer names, so that a damaged note cannot lead round in a circle.
                    return [f for f in below if isinstance(f, str) and len(f) > len(folder)]
            case _:
                compared_at = 0
        names = self._compare(folder, compared_at)
        subfolders = listing.subfolders([self._vault, *self._copies], folder, names)
        self._seen[folder] = [self._settled_before, times, subfolders]
        return list(subfolders)

    def _visit_captured(self, folder: str) -> None:
        """Compare a folder of captured text only if one known file has gone.

        It changes with each run, and git takes all of its thousands of files or none.
        """
        sample = self._last.get(folder)
        if not isinstance(sample, str) or not os.path.exists(self._location.path(folder, sample)):
            names = self._compare(folder, 0)
            sample = min((name for name in names if name.endswith(".md")), default=None)
        self._seen[folder] = sample

    def _compare(self, folder: str, since: int) -> set[str]:
        """Compare the files that have changed since then, or are on one side only.

        Gives all the names in the folder and among its copies.
        """
        path = self._location.path(folder, "")
        here = listing.names_in(self._vault, folder)
        copied, *copied_elsewhere = (listing.names_in(tree, folder) for tree in self._copies)
        changed = {name for name in here if not since or _changed_at(path + name) >= since}
        for name in changed.union(here ^ copied, *copied_elsewhere):
            file = listing.in_folder(folder, name)
            if filenames.kind(file) and self._differs(file):
                self.differing.append(file)
        return here.union(copied, *copied_elsewhere)

    def _differs(self, file: str) -> bool:
        try:
            data = self._vault.read(file)
            copies = [tree.read(file) for tree in self._copies]
        except OSError:
            return True
        return data is None or [copy for copy in copies if copy is not None] != [data]


def _changed_at(path: str) -> int:
    found = file_stamp(path)
    return found.changed_ns if found else 0
