"""Checks that what agents learn can still be saved and found."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from mailbox_vault.core.location import Location
from mailbox_vault.core.names import agent_folders
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.filenames import LOCAL_FOLDERS
from mailbox_vault.memory.search import semantic

_LEAST_FREE_BYTES = 64 << 10


def check(location: Location) -> Iterator[Fault]:
    if not location.exists():
        return
    mailboxes = [location.path(folder) for folder in agent_folders(location.root)]
    folders = [location.root, location.state(), *mailboxes]
    folders += [os.path.join(folder, local) for folder in mailboxes for local in LOCAL_FOLDERS]
    read_only = [path for path in folders if os.path.isdir(path) and not os.access(path, os.W_OK)]
    if read_only:
        yield Fault(
            "read-only",
            f"{read_only[0]} cannot be written by this user, so answers are not filed there",
            "Give this user the folder, for example with chown -R.",
        )
    if shutil.disk_usage(location.root).free < _LEAST_FREE_BYTES:
        yield Fault(
            "disk-full", "the vault's disk is full, so nothing can be saved", "Free some space."
        )
    trouble = semantic.trouble(location)
    if trouble:
        message, remedy = trouble
        yield Fault("semantic", message, remedy)
