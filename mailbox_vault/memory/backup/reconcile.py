"""The part of a repair that takes the lock. It runs only when a file differs from its copy."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from mailbox_vault.core.errors import reason
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.store.writer import Notify, Writer


class Reconciled(NamedTuple):
    changed: list[str]
    """The vault's files that were written or deleted."""
    is_complete: bool
    is_waiting_for_git: bool
    """Whether a file was left alone because the checked-out branch tracks it."""


def reconcile(location: Location, files: list[str], notify: Notify, timeout: float) -> Reconciled:
    """Make these files agree with their copies, the most urgent first, until time runs out."""
    deadline = time.monotonic() + timeout
    is_complete = True
    with Writer(location, notify, timeout) as writer:
        location.keep_out_of_git()
        merger = Merger(writer, GitObjects(location))
        newest_first = sorted(files, reverse=True)
        for file in sorted(newest_first, key=_urgency):
            if time.monotonic() > deadline:
                is_complete = False
                break
            try:
                if not _put_back(merger, file):
                    merger.reconcile(file)
            except OSError as error:
                is_complete = False
                notify(f"{file} could not be repaired: {reason(error)}.")
        merger.removals.save()
    for file in set(merger.held_removed_text) - set(merger.left_to_git):
        notify(
            f"{file} held text that was cleared, forgotten or edited away earlier, and that is "
            "out again. `mailbox restore` undoes a clear; other text must be written anew."
        )
    return Reconciled(merger.changed, is_complete, bool(merger.left_to_git))


def _put_back(merger: Merger, file: str) -> bool:
    """Copy a missing file of entries back without parsing it. False if it needs a merge."""
    if filenames.kind(file) != filenames.ENTRIES or os.path.lexists(merger.location.path(file)):
        return False
    held = merger.with_copies(file)
    if len(held.copies) != 1 or file in merger.objects.tracked or held.is_linked():
        return False
    (tree,) = held.copies
    merger.writer.put_back(tree, file)
    merger.changed.append(file)
    return True


def _urgency(file: str) -> tuple[bool, bool, bool]:
    """A sort key: ledgers, then orders and context, then written findings, then captured text.

    Without its ledger, a finding that was withdrawn would be served as true.
    """
    return (
        filenames.kind(file) != filenames.LINES,
        not filenames.is_document(file),
        filenames.is_captured(file),
    )
