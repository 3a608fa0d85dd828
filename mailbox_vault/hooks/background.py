"""Starting the learner that the user has switched on, without waiting for it."""

from __future__ import annotations

import sys

from mailbox_vault.core.location import Location

LEARN = "learn"
"""The key under which `init` records that a model is to read each session once it has ended."""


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
