"""The part of a repair that runs only when some file differs from its safety copy."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable

from mailbox_vault.core import files
from mailbox_vault.core.errors import reason
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import is_captured
from mailbox_vault.memory.store.writer import Writer


class Mending:
    def __init__(self, location: Location, notify: Callable[[str], None], timeout: float) -> None:
        self._location, self._notify, self._patience = location, notify, timeout
        self.is_complete = True
        self.is_waiting_for_git = False

    def run(self, suspects: list[str]) -> list[str]:
        """Give the vault's files that changed."""
        deadline = time.monotonic() + self._patience
        with Writer(self._location, self._notify, self._patience) as writer:
            self._location.keep_out_of_git()
            merger = Merger(writer, GitObjects(self._location))
            for file in sorted(sorted(suspects, reverse=True), key=_urgency):
                if time.monotonic() > deadline:
                    self.is_complete = False
                    break
                try:
                    if not self._put_back(merger, file):
                        merger.settle(file)
                except OSError as error:
                    self.is_complete = False
                    self._notify(f"{file} could not be repaired: {reason(error)}.")
            merger.removals.save()
        self.is_waiting_for_git = bool(merger.left_to_git)
        for file in set(merger.dropped) - set(merger.left_to_git):
            self._notify(
                f"{file} held text that was cleared, forgotten or edited away earlier, and that is "
                "out again. `mailbox restore` undoes a clear; other text must be written anew."
            )
        return merger.changed

    def _put_back(self, merger: Merger, file: str) -> bool:
        """Thousands of files may be missing. Their copies are on disk, so these are not synced."""
        if filenames.kind(file) != filenames.ENTRIES or os.path.lexists(self._location.path(file)):
            return False
        held = merger.holding(file)
        if len(held.copies) != 1 or file in merger.objects.tracked or held.is_linked():
            return False
        files.make_folder(os.path.dirname(held.path))
        draft = self._location.state("repair.tmp")
        shutil.copy2(next(iter(held.copies)), draft)
        os.replace(draft, held.path)
        merger.changed.append(file)
        return True


def _urgency(file: str) -> tuple[bool, bool, bool]:
    """Ledgers first, or what was withdrawn would be served as true; then orders; then findings."""
    return (
        filenames.kind(file) != filenames.LINES,
        not filenames.is_document(file),
        is_captured(file),
    )
