"""`sync`: fetch, merge under the vault's lock, and push."""

from __future__ import annotations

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
from mailbox_vault.memory.sync.remote import IN_PROGRESS, Remote, Tree, remote_name
from mailbox_vault.memory.sync.remote_merge import RemoteMerge
from mailbox_vault.memory.sync.report import Synced

_MOST_TRIES = 12
_PAUSE_SECONDS = 0.05
_LOCK_TIMEOUT = 300


def sync(
    location: Location,
    notify: Notify,
    *,
    after_sweep: Callable[[Traces], object],
    send: bool = True,
) -> Synced:
    """Exchange written memory with the remote. Without `send`, only take in what it has.

    `after_sweep` cleans this machine's state once text that another clone forgot is out of memory.
    """
    objects = GitObjects(location)
    remote = _remote(objects)
    report = Synced(remote.name, remote.ref)
    if os.environ.get(IN_PROGRESS):
        return report  # a pre-push hook that syncs would wait for ever for the sync that ran it
    repair(location, notify, thorough=True)
    try:
        with location.lock("sync", timeout=_LOCK_TIMEOUT):
            _exchange(objects, remote, report, notify, after_sweep, send=send)
    except MailboxError:
        if report.received.files:  # sending failed, but these are in the vault
            for line in report.news():
                notify(line)
        raise
    return report


def _remote(objects: GitObjects) -> Remote:
    location = objects.location
    if not location.home:
        raise MailboxError(f"{location.root} is in no git repository, so it has no remote.")
    if not location.is_untracked():
        raise MailboxError(
            "this vault is shared by committing it. To share it with `mailbox sync` instead, "
            "first run: mailbox init --untracked"
        )
    name = remote_name(objects)
    if not name:
        raise MailboxError(
            "this repository has no remote, so the memory stays in this clone. "
            "Add one with `git remote add origin URL`."
        )
    return Remote(objects, name)


def _exchange(
    objects: GitObjects,
    remote: Remote,
    report: Synced,
    notify: Notify,
    after_sweep: Callable[[Traces], object],
    *,
    send: bool,
) -> None:
    """Merge and push, and begin again whenever another clone has pushed in between."""
    tip = remote.tip()
    for attempt in range(1, _MOST_TRIES + 1):
        tree = remote.fetch(tip)
        merge = _merge(objects, tree, report, notify)
        if merge.needs_sweep():
            sweep = _sweep(objects.location, merge.erasures(), notify)
            after_sweep(sweep.traces)
            ids = dict.fromkeys(erasure.before.id for erasure in sweep.traces.erasures)
            if ids:
                report.notes.append(f"Forgotten words were taken out of {listed(list(ids))}.")
            merge = _merge(objects, tree, report, notify)  # for what the sweep has changed
        if not (send and merge.changes):
            return
        merge.refuse_secrets()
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
        if not merge.last_sync.has_pushed:
            report.notes.append(
                f"Whoever can read the repository at {remote.name} can read this memory."
            )
        report.sent = merge.sent
        merge.save_last_sync(pushed=True)
        return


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
