"""Moving a mailbox out of the vault, and bringing back what has gone from it."""

from __future__ import annotations

import os
import shutil

from mailbox_vault.core import times
from mailbox_vault.core.files import sync_folder
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup import listing, versions
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import is_captured
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.trash import private_folder
from mailbox_vault.memory.store.writer import Writer
from mailbox_vault.memory.sync.last_sync import LastSync


def clear(location: Location, agent: str) -> str:
    """Move the mailbox to a private temporary folder, and give that folder's path."""
    repair(location)
    Mailbox(location, agent).require()
    with Writer(location):
        mailbox = Mailbox(location, agent).require()
        target = private_folder(mailbox.name)
        record_removal(mailbox)
        for folder in mailbox.folders:
            safety_copies.set_aside(location, folder, times.now())
            is_twin = folder != mailbox.name
            _move(location.path(folder), os.path.join(target, folder) if is_twin else target)
        sync_folder(location.root)
    return target


def _move(path: str, target: str) -> None:
    os.makedirs(target, exist_ok=True)
    if os.path.islink(path):
        shutil.copytree(path, target, symlinks=True, dirs_exist_ok=True)
        os.chmod(target, 0o700)
        os.unlink(path)
    else:
        for name in os.listdir(path):
            shutil.move(os.path.join(path, name), os.path.join(target, name))
        os.rmdir(path)


def record_removal(mailbox: Mailbox) -> None:
    """The caller holds the vault's lock, and takes the files away afterwards."""
    location = mailbox.location
    removals, known = Tombstones(location), versions.load(location)
    tops = listing.copy_paths(location)
    shares = location.choices().get("share_captured")
    captured = bool(shares) or any(map(is_captured, LastSync(location).blobs))
    for file in listing.every_file(location, captured=captured):
        if "/" not in file or not mailbox.owns(file):
            continue
        try:
            held = FileWithCopies(location, file, tops)
        except OSError:
            continue  # what cannot be read was never sent
        for text in {held.text() or "", *held.copied_texts()}:
            if filenames.kind(file) == filenames.WHOLE:
                removals.remove(file, versions.keys(known, file, text))
            else:
                removals.remove(file, Content(file, text).units)
    removals.save()
