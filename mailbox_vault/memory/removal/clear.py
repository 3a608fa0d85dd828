"""`clear`: moving a mailbox out of the vault, in such a way that only `restore` brings it back."""

from __future__ import annotations

import os

from mailbox_vault.core import files, times
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup import listing, versions
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.trash import private_folder
from mailbox_vault.memory.store.writer import Writer
from mailbox_vault.memory.sync.last_sync import may_have_sent_captured
from mailbox_vault.memory.work import removal


def clear(location: Location, agent: str) -> str:
    """Move the mailbox to a private temporary folder, and give that folder's path."""
    repair(location)
    Mailbox(location, agent).require()  # before the lock, which would create a vault
    with Writer(location) as writer:
        mailbox = Mailbox(location, agent).require()
        target = private_folder(mailbox.name)
        record_removal(writer, mailbox)
        for folder in mailbox.folders:
            _keep_for_restore(writer, folder)
            is_twin = folder != mailbox.name
            writer.move_out(folder, os.path.join(target, folder) if is_twin else target)
    removal.set_aside(location, mailbox.name)
    return target


def _keep_for_restore(writer: Writer, folder: str) -> None:
    """Copy the folder as it is, and put its current copies where no repair looks."""
    now = times.now()
    # Generations are restored in reverse order of their names, so `whole` comes before `ours`.
    whole = safety_copies.cleared_generation(now, "whole")
    for name, path in safety_copies.walk(writer.location.path(folder)):
        writer.put_copy(whole, f"{folder}/{name}", files.read_bytes(path))
    writer.retire_copies(folder, safety_copies.cleared_generation(now, "ours"))


def record_removal(writer: Writer, mailbox: Mailbox) -> None:
    """Record that all of a mailbox's text is removed. The caller then takes its files away."""
    location = writer.location
    removals = Tombstones(location)
    synced = versions.load(location)
    copy_trees = safety_copies.generation_trees(location)
    for file in listing.every_file(location, captured=may_have_sent_captured(location)):
        if "/" not in file or not mailbox.owns(file):
            continue
        try:
            held = FileWithCopies(writer, file, copy_trees)
        except OSError:
            continue  # what cannot be read was never sent
        for text in {held.text() or "", *held.copied_texts()}:
            if filenames.kind(file) == filenames.WHOLE:
                removals.remove(file, versions.keys_to_remove(synced, file, text))
            else:
                removals.remove(file, Content(file, text).units)
    removals.save()
