"""Putting back what git took from an untracked vault. When nothing is missing, it costs little."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError, failure
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import BusyError
from mailbox_vault.core.text import counted
from mailbox_vault.memory.backup.change_scan import LAST_SCAN, ChangeScan


def repair(
    location: Location,
    notify: Callable[[str], None] | None = None,
    timeout: float = 60,
    *,
    thorough: bool = False,
    agents: Callable[[], Collection[str]] = tuple,
    on_unfinished: Callable[[str], None] | None = None,
) -> list[str]:
    """Bring an untracked vault into step with its safety copies, and give the files that changed.

    It takes the vault's lock if anything differs. What `timeout` seconds leave undone, the next
    call does. A failure is only a notice, so that the caller can go on.

    `thorough` also looks for edits of old files in large folders. `agents` names those whose memory
    is needed first. If files may still be missing at the end, `on_unfinished` is told why.
    """
    if not location.is_untracked():
        return []
    notify = notify or (lambda _: None)
    try:
        changed, hindrance = _repair(location, notify, timeout, thorough, agents)
    except (MailboxError, OSError) as error:
        cause = failure(error) if isinstance(error, OSError) else error
        notify(f"the vault could not be checked against its safety copies: {cause}")
        changed, hindrance = [], str(cause)
        if isinstance(error, BusyError) and os.path.exists(location.state(LAST_SCAN)):
            hindrance = ""  # nothing is missing, and an edit can wait
    if hindrance and on_unfinished:
        on_unfinished(hindrance)
    return changed


def _repair(
    location: Location,
    notify: Callable[[str], None],
    timeout: float,
    thorough: bool,
    agents: Callable[[], Collection[str]],
) -> tuple[list[str], str]:
    """Give the files that changed and, if some are still missing, why."""
    deadline = time.monotonic() + timeout
    scan = ChangeScan(location, timeout / 2, thorough=thorough)
    has_ignore_files = os.path.exists(location.path(".ignore"))
    if has_ignore_files and not scan.missing and not scan.differing:
        scan.save()
        return [], ""
    from mailbox_vault.memory.backup.reconcile import most_urgent_first, reconcile

    location.prepare()
    if scan.missing:
        forget_last_scan(location)  # so that every hook goes on with this until it is done
        files = most_urgent_first(scan.missing, agents()) + scan.differing
    else:
        scan.save(undone=scan.differing)  # so that they do not, even if this one is cut short
        files = scan.differing
    try:
        done = reconcile(location, files, notify, deadline)
    except MailboxError as error:
        if not isinstance(error, BusyError):  # trying again at every hook would not help
            scan.save(undone=files)
        raise
    if done.changed:
        notify(f"{counted(len(done.changed), 'file')} of the vault came back from safety copies.")
    if not scan.missing.isdisjoint(done.postponed):
        return done.changed, "time ran out. The rest comes back during the next steps."
    if done.is_waiting_for_git:
        scan.watches_git_index = True
    scan.save(undone=done.failed + done.postponed)
    lacking = scan.missing.intersection(done.failed)
    return done.changed, f"{min(lacking)} could not be put back." if lacking else ""


def forget_last_scan(location: Location) -> None:
    """Have the next hook make a repair, and the next repair compare every file."""
    with suppress(FileNotFoundError):
        system.unlink(location.state(LAST_SCAN))
