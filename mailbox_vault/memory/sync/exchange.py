"""`sync`: fetch, merge under the vault's lock, and push."""

from __future__ import annotations

import os
import random
import time

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.auto_restore import look_again, repair
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.backup.rewriting import Rewriter
from mailbox_vault.memory.search import index
from mailbox_vault.memory.store.writer import Notify, Writer
from mailbox_vault.memory.sync.remote import IN_PROGRESS, Remote, remote_name
from mailbox_vault.memory.sync.remote_merge import RemoteMerge
from mailbox_vault.memory.sync.report import Synced

_MOST_TRIES = 12


def sync(location: Location, notify: Notify, *, send: bool = True) -> Synced:
    """Exchange written memory with the remote. Without `send`, only take in what it has."""
    objects = GitObjects(location)
    remote = _remote(objects)
    report = Synced(remote.name, remote.ref)
    if os.environ.get(IN_PROGRESS):
        return report  # a pre-push hook that syncs would wait for ever for the sync that ran it
    repair(location, notify)
    try:
        with location.lock("sync", timeout=300):
            _exchange(objects, remote, report, notify, send=send)
    except MailboxError:
        for line in report.news() if report.received.files else ():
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
    if not (name := remote_name(objects)):
        raise MailboxError(
            "this repository has no remote, so the memory stays in this clone. "
            "Add one with `git remote add origin URL`."
        )
    return Remote(objects, name)


def _exchange(
    objects: GitObjects, remote: Remote, report: Synced, notify: Notify, *, send: bool
) -> None:
    tip = remote.tip()
    for attempt in range(1, _MOST_TRIES + 1):
        tree = remote.fetch(tip)
        with Writer(objects.location, notify) as writer:
            merger = Merger(writer, objects)
            meeting = RemoteMerge(merger, tree, report)
            meeting.merge()
            if merger.left_to_git:
                look_again(objects.location)
            if meeting.has_forgotten:
                Rewriter(objects.location).purge()
        if meeting.has_forgotten:
            index.discard(objects.location)
        meeting.note(pushed=False)
        if not (send and meeting.changes):
            return
        meeting.refuse_secrets()
        try:
            remote.push(tree.commit, meeting.changes)
        except MailboxError as error:
            # Only the tip tells a lost race from a refusal: servers word both as they like.
            time.sleep(random.uniform(0, 0.05 * attempt))
            if attempt == _MOST_TRIES or (tip := _moved_tip(remote, tree.commit)) is None:
                raise error
            continue
        if not meeting.last.has_pushed:
            report.notes.append(
                f"Whoever can read the repository at {remote.name} can read this memory."
            )
        report.sent = meeting.sent
        meeting.note(pushed=True)
        return


def _moved_tip(remote: Remote, before: str | None) -> str | None:
    try:
        return tip if (tip := remote.tip()) != before else None
    except MailboxError:
        return None
