"""A sync in the background. A hook starts this, detached, with the vault's path.

Syncs keep a distance. One that comes too soon waits for its turn and is not dropped, since it may
carry the last hand-off of the day. While one waits, no other is needed.
"""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path

from mailbox_vault.core.location import Location, locate
from mailbox_vault.core.lock import BusyError
from mailbox_vault.hooks.background import NEXT_SYNC
from mailbox_vault.hooks.failures import cause_of
from mailbox_vault.memory.sync import news
from mailbox_vault.memory.sync.report import Synced
from mailbox_vault.vault import Vault

_DISTANCE_SECONDS = 15
_PROBE_SECONDS = 0.2
"""A hook holds the lock for a moment, to see whether a sync waits."""
_TURN_SECONDS = 3600
_LAST_START = "auto-sync.started"


def sync_in_turn(location: Location) -> None:
    started = Path(location.state(_LAST_START))
    try:
        with location.lock(NEXT_SYNC, _PROBE_SECONDS):
            if started.exists():
                since = time.time() - started.stat().st_mtime
                time.sleep(min(max(_DISTANCE_SECONDS - since, 0), _DISTANCE_SECONDS))
            if not news.syncs_by_itself(location):
                return
            with location.lock("sync", _TURN_SECONDS):  # a slow remote must not build a queue
                started.touch()
    except BusyError:
        return
    _sync(location)


def _sync(location: Location) -> None:
    report = Synced("", "")
    failure = ""
    try:
        exchange = Vault._at(location)._exchange(in_background=True)
        report = exchange.report
        exchange.run()
    except Exception as error:  # nobody reads this process's output
        failure = cause_of(error, chars=1000)
    # Some notes come at every sync, and are news only when something has moved.
    notes = report.notes if report.sent.files or report.received.files else []
    news.leave(location, list(report.received.orders), notes, failure)


if __name__ == "__main__":
    os.chdir(os.sep)  # the session's work tree may be deleted while this waits
    sync_in_turn(locate(sys.argv[1]))
