"""`sync`: fetch, merge under the vault's lock, and push."""

from __future__ import annotations

import copy
import os
import random
import time
from collections.abc import Callable

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import listed
from mailbox_vault.memory.backup.auto_restore import forget_last_scan, repair
from mailbox_vault.memory.backup.eraser import Erasure
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.backup.rewriting import Rewriter
from mailbox_vault.memory.backup.sweep import Sweep
from mailbox_vault.memory.backup.traces import Traces
from mailbox_vault.memory.store.writer import Notify, Writer
from mailbox_vault.memory.sync import news
from mailbox_vault.memory.sync.destination import stay_with
from mailbox_vault.memory.sync.rehearsal import copy_of
from mailbox_vault.memory.sync.remote import IN_PROGRESS, Remote, Tree
from mailbox_vault.memory.sync.remote_merge import RemoteMerge
from mailbox_vault.memory.sync.report import Synced

_MOST_TRIES = 12
_PAUSE_SECONDS = 0.05
_LOCK_TIMEOUT = 300
_WHO_CAN_READ = "Whoever can read the repository there can read this memory."


class Exchange:
    """One sync. `after_sweep` cleans this machine's state of what another clone has forgotten."""

    def __init__(
        self, remote: Remote, notify: Notify, after_sweep: Callable[[Traces], object]
    ) -> None:
        self._remote = remote
        self._objects = remote.objects
        self._location = remote.objects.location
        self._notify = notify
        self._after_sweep = after_sweep
        self.report = Synced(remote.name, remote.ref, url=remote.urls)
        """It is filled in as the sync goes, so it also shows how far one got that failed."""

    def run(self, *, send: bool = True, announce: Notify | None = None) -> Synced:
        """Exchange written memory with the remote. Without `send`, only take in what it has.

        Before a clone's first push, `announce` is told where that goes. By default that is a
        notice, and one of the report's notes.
        """
        if os.environ.get(IN_PROGRESS):
            return self.report  # a pre-push hook that syncs would wait for the sync that ran it
        repair(self._location, self._notify, thorough=True)
        try:
            with self._location.lock("sync", timeout=_LOCK_TIMEOUT):
                self._exchange(send, announce or self._announce)
                if send:
                    stay_with(self._remote)
                    news.leave(self._location, [], [], failure="")
        except MailboxError:
            if self.report.received.files:  # sending failed, but these are in the vault
                for line in self.report.news():
                    self._notify(line)
            raise
        return self.report

    def rehearse(self) -> Synced:
        """Find out what `run` would do. Git gets the remote's objects, but no ref moves."""
        self.report.dry_run = True
        repair(self._location, self._notify, thorough=True)
        tree = self._remote.fetch(self._remote.tip(), moves_ref=False)
        with copy_of(self._location) as location:
            objects = copy.copy(self._objects)
            objects.location = location
            merge = _merge_and_sweep(objects, tree, self.report, _ignore, _ignore)
        merge.refuse_secrets(self._location)
        self.report.sent = merge.sent
        if merge.changes and not merge.last_sync.has_pushed:
            self.report.notes.append(_WHO_CAN_READ)
        return self.report

    def _exchange(self, send: bool, announce: Notify) -> None:
        """Merge and push, and begin again whenever another clone has pushed in between."""
        remote = self._remote
        tip = remote.tip()
        for attempt in range(1, _MOST_TRIES + 1):
            tree = remote.fetch(tip)
            merge = _merge_and_sweep(
                self._objects, tree, self.report, self._notify, self._after_sweep
            )
            if not (send and merge.changes):
                return
            merge.refuse_secrets(self._location)
            if attempt == 1 and not merge.last_sync.has_pushed:
                announce(where_it_goes(remote))
            try:
                remote.push(tree.commit, merge.changes)
            except MailboxError:
                # Only the tip tells a lost race from a refusal: servers word both as they like.
                time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))
                if attempt == _MOST_TRIES:
                    raise
                tip = _moved_tip(remote, tree.commit)
                if tip is None:
                    raise
                continue
            self.report.sent = merge.sent
            merge.save_last_sync(pushed=True)
            return

    def _announce(self, message: str) -> None:
        self._notify(message)
        self.report.notes.append(message)


def where_it_goes(remote: Remote) -> str:
    return f"The memory goes to {remote.urls}, as {remote.ref}. {_WHO_CAN_READ}"


def _ignore(_: object) -> None:
    pass


def _merge_and_sweep(
    objects: GitObjects,
    tree: Tree,
    report: Synced,
    notify: Notify,
    after_sweep: Callable[[Traces], object],
) -> RemoteMerge:
    merge = _merge(objects, tree, report, notify)
    if not merge.needs_sweep():
        return merge
    sweep = _sweep(objects.location, merge.erasures(), notify)
    after_sweep(sweep.traces)
    ids = dict.fromkeys(erasure.before.id for erasure in sweep.traces.erasures)
    if ids:
        were = "would be" if report.dry_run else "were"
        report.notes.append(f"Forgotten words {were} taken out of {listed(list(ids))}.")
    return _merge(objects, tree, report, notify)  # for what the sweep has changed


def _merge(objects: GitObjects, tree: Tree, report: Synced, notify: Notify) -> RemoteMerge:
    """Take the remote's tree into the vault."""
    with Writer(objects.location, notify) as writer:
        merger = Merger(writer, objects)
        merge = RemoteMerge(merger, tree, report)
        merge.merge()
        if merger.left_to_git:
            forget_last_scan(objects.location)
    merge.save_last_sync(pushed=False)
    return merge


def _sweep(location: Location, erased: list[Erasure], notify: Notify) -> Sweep:
    """Take forgotten words out of the files that a merge does not look at."""
    with Writer(location, notify) as writer:
        rewriter = Rewriter(writer)
        sweep = Sweep(rewriter, rewriter.removals.forgotten().words, erased=erased)
        sweep.apply()
    return sweep


def _moved_tip(remote: Remote, before: str | None) -> str | None:
    """The remote's tip, if it can be read and is another than before."""
    try:
        tip = remote.tip()
    except MailboxError:
        return None
    return tip if tip != before else None
