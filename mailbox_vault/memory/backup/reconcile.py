"""The part of a repair that takes the lock. It runs only when a file differs from its copy."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError, reason
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.store.writer import Notify, Writer

_RECENT_ANSWERS = 20
"""So many of a mailbox's newest captured files are enough for its spawn block."""


class Reconciled(NamedTuple):
    changed: list[str]
    """The vault's files that were written or deleted."""
    failed: list[str]
    postponed: list[str]
    """The files for which there was no time."""
    is_waiting_for_git: bool
    """Whether a file was left alone because the checked-out branch tracks it."""


def reconcile(location: Location, files: list[str], notify: Notify, deadline: float) -> Reconciled:
    """Make these files agree with their copies, in this order, until the deadline has passed."""
    failed = []
    postponed = []
    with Writer(location, notify, round(max(deadline - time.monotonic(), 0), 1)) as writer:
        location.keep_out_of_git()
        merger = Merger(writer, GitObjects(location, offline=True))
        tracked = merger.objects.tracked if files else {}
        for number, file in enumerate(files):
            if number and time.monotonic() > deadline:
                postponed = files[number:]
                break
            try:
                if file in tracked or not _put_back(merger, file):
                    merger.reconcile(file)
            except (OSError, MailboxError) as error:
                failed.append(file)
                cause = f"{reason(error)}." if isinstance(error, OSError) else error
                notify(f"{file} could not be repaired: {cause}")
        merger.removals.save()
    for file in set(merger.held_removed_text) - set(merger.left_to_git):
        notify(
            f"{file} held text that was cleared, forgotten or edited away earlier, and that is "
            "out again. `mailbox restore` undoes a clear; other text must be written anew."
        )
    return Reconciled(merger.changed, failed, postponed, bool(merger.left_to_git))


def _put_back(merger: Merger, file: str) -> bool:
    """Copy a missing marker or file of entries back unparsed. False if it needs a merge."""
    is_plain = filenames.kind(file) == filenames.ENTRIES or file.endswith(filenames.MARKER_END)
    if not is_plain or os.path.lexists(merger.location.path(file)):
        return False
    held = merger.with_copies(file)
    if len(held.copies) != 1 or held.is_linked():
        return False
    (tree,) = held.copies
    merger.writer.put_back(tree, file)
    merger.changed.append(file)
    return True


def most_urgent_first(files: Collection[str], agents: Collection[str]) -> list[str]:
    """Sort files for a repair that may run out of time, while these agents wait for their memory.

    Ledgers are first: without its ledger, a finding that was withdrawn would be served as true.
    Then come orders and context, those agents' findings and recent answers, other findings, other
    captured text, and last what only records the past. Within each, the newest is first.
    """
    waiting = {names.EVERYONE, *map(names.fold, agents)}
    answers: Counter[str] = Counter()
    ranks = {}
    for file in sorted(files, key=os.path.basename, reverse=True):
        agent = names.fold(filenames.agent_of(file))
        if filenames.kind(file) == filenames.LINES:
            ranks[file] = 0
        elif filenames.is_document(file):
            ranks[file] = 1
        elif filenames.is_captured(file):
            answers[agent] += 1
            ranks[file] = 2 if agent in waiting and answers[agent] <= _RECENT_ANSWERS else 4
        elif filenames.holds_findings(os.path.basename(file)):
            ranks[file] = 2 if agent in waiting else 3
        else:
            ranks[file] = 5
    return sorted(ranks, key=ranks.__getitem__)
