"""Putting back what git took from an untracked vault. When nothing is missing, it costs little.

Git deletes and creates files, and never writes into one, so it always changes their folder's time.
Only the folders that have changed since the last look are compared with their copies.
"""

from __future__ import annotations

import json
import os
import time

from mailbox_vault.core import files
from mailbox_vault.core.errors import MailboxError, failure
from mailbox_vault.core.file_stamp import settled_before
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.text import counted
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import CAPTURED, CONTEXT, DAILY_END, LEDGER, ORDERS
from mailbox_vault.memory.store.safety_copies import SUFFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from mailbox_vault.core.location import Location

LAST_LOOK = "last-look.json"
_INDEX = "/index"


def repair(
    location: Location, notify: Callable[[str], None] | None = None, timeout: float = 60
) -> list[str]:
    """Give the files that changed. What `timeout` seconds leave undone, the next call does.

    It takes the vault's lock if need be. A failure is a notice, so that the caller can go on.
    """
    if not location.is_untracked():
        return []
    tell = notify or (lambda _: None)
    try:
        look = _Look(location)
        changed: list[str] = []
        if look.suspects or not os.path.exists(location.path(".ignore")):
            from mailbox_vault.memory.backup.reconcile import Mending

            mending = Mending(location, tell, timeout)
            changed = mending.run(look.suspects)
            if changed:
                tell(f"{counted(len(changed), 'file')} of the vault came back from safety copies.")
            if not mending.is_complete:
                return changed
            look.follows_index |= mending.is_waiting_for_git
        look.save()
    except (MailboxError, OSError) as error:
        cause = failure(error) if isinstance(error, OSError) else error
        tell(f"the vault could not be checked against its safety copies: {cause}")
        return []
    return changed


def look_again(location: Location) -> None:
    """Have the next repair compare every file."""
    if os.path.exists(location.state(LAST_LOOK)):
        os.unlink(location.state(LAST_LOOK))


class _Look:
    """The files that may differ from their copies."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._copies = listing.copy_paths(location)
        self._settled = settled_before()
        self._before = json_object(files.read_text(location.state(LAST_LOOK)))
        # While the branch tracks a file we leave it alone, and only the index shows when that ends.
        self.follows_index = _INDEX in self._before
        if self.follows_index and self._before[_INDEX] != self._index():
            self._before, self.follows_index = {}, False
        self._seen: dict[str, Any] = {}
        self.suspects: list[str] = []
        today = time.strftime("%Y-%m-%d") + DAILY_END
        folders = [""]
        for folder in folders:
            if folder.endswith(f"/{CAPTURED}"):
                self._visit_captured(folder)
                continue
            # Editors and other tools write into these without changing the folder's time.
            watched = (ORDERS, CONTEXT, today) if folder else (ORDERS, LEDGER)
            folders += self._visit(folder, ("", *watched))

    def save(self) -> None:
        seen = {**self._seen, _INDEX: self._index()} if self.follows_index else self._seen
        if seen != self._before:
            try:  # not synced: a damaged note only costs a longer look
                with open(self._location.state(LAST_LOOK), "w") as file:
                    file.write(json.dumps(seen))
            except OSError:
                pass

    def _index(self) -> int:
        repo = self._location.home
        return _changed_at(os.path.join(repo.common_dir, "index")) if repo else 0

    def _visit(self, folder: str, watched: tuple[str, ...]) -> list[str]:
        """Note the folder's suspects, and give its subfolders."""
        path = self._location.path(folder, "")
        state = [_changed_at(path + name) for name in watched]
        match self._before.get(folder):
            case [int(since), list(earlier), list(below)] as noted:
                if earlier == state and max(state) < since:
                    self._seen[folder] = noted
                    return [f for f in below if isinstance(f, str) and len(f) > len(folder)]
            case _:
                since = 0
        subfolders = listing.subfolders(
            folder, self._compare(folder, since), [self._location.root, *self._copies]
        )
        self._seen[folder] = [self._settled, state, subfolders]
        return subfolders

    def _visit_captured(self, folder: str) -> None:
        """It changes with each run, and git takes all of its thousands of files or none."""
        witness = self._before.get(folder)
        if not (isinstance(witness, str) and os.path.exists(self._location.path(folder, witness))):
            witness = min((n for n in self._compare(folder, 0) if n.endswith(".md")), default=None)
        self._seen[folder] = witness

    def _compare(self, folder: str, since: int) -> set[str]:
        """Compare what has changed since then, or is on one side only. Gives all the names."""
        path = self._location.path(folder, "")
        here = listing.listed(path)
        copied = [listing.listed(os.path.join(top, folder), SUFFIX) for top in self._copies]
        changed = {name for name in here if not since or _changed_at(path + name) >= since}
        for name in changed.union(here ^ copied[0], *copied[1:]):
            file = f"{folder}/{name}".lstrip("/")
            if filenames.kind(file) and self._differs(file):
                self.suspects.append(file)
        return here.union(*copied)

    def _differs(self, file: str) -> bool:
        copies = [os.path.join(top, file + SUFFIX) for top in self._copies]
        try:
            copied = [files.read_bytes(path) for path in filter(os.path.exists, copies)]
            return copied != [files.read_bytes(self._location.path(file))]
        except OSError:
            return True


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
