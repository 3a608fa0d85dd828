"""Checks that what agents learn can still be saved and found."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from mailbox_vault.core.location import Location
from mailbox_vault.core.names import agent_folders
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.filenames import CAPTURED
from mailbox_vault.memory.search import semantic

_LEAST_FREE = 64 << 10


def check(location: Location) -> Iterator[Fault]:
    if not location.exists():
        return
    mailboxes = [location.path(folder) for folder in agent_folders(location.root)]
    folders = [location.root, location.state(), *mailboxes]
    folders += [os.path.join(folder, CAPTURED) for folder in mailboxes]
    if closed := [f for f in folders if os.path.isdir(f) and not os.access(f, os.W_OK)]:
        yield Fault(
            "read-only",
            f"{closed[0]} cannot be written by this user, so answers are not filed there",
            "Give this user the folder, for example with chown -R.",
        )
    if shutil.disk_usage(location.root).free < _LEAST_FREE:
        yield Fault(
            "disk-full", "the vault's disk is full, so nothing can be saved", "Free some space."
        )
    if trouble := semantic.trouble(location):
        yield Fault("semantic", *trouble)
