"""Starting the learner and the sync that the user has switched on, without waiting for them."""

from __future__ import annotations

import os
import sys

from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs
from mailbox_vault.memory.sync import news

LEARN = "learn"
"""The key under which `init` records that a model is to read each session once it has ended."""
NEXT_SYNC = "next-sync"
"""The lock of a sync that is waiting for its turn."""


def start_learning(location: Location) -> None:
    if not location.choices().get(LEARN):
        return
    import subprocess

    subprocess.Popen(
        [sys.executable, "-Pm", "mailbox_vault.learning", location.root],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=location.home.project_folder() if location.home else None,
        start_new_session=True,
    )


def start_sync(location: Location) -> None:
    if runs.mode() != "on" or not news.syncs_by_itself(location):
        return
    if location.is_locked(NEXT_SYNC):
        return
    # Importing `subprocess` would make a start a tenth slower.
    command = [sys.executable, "-Xutf8", "-Pm", "mailbox_vault.auto_sync", location.root]
    silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=silent, setsid=True)
