"""Where text goes when it is taken out of a file, so that a mistake can still be undone."""

from __future__ import annotations

import os
import tempfile

from mailbox_vault.core import files, times
from mailbox_vault.core.errors import cannot_write
from mailbox_vault.core.text import one_line
from mailbox_vault.memory.formats.filenames import SET_ASIDE, is_captured
from mailbox_vault.memory.store.writer import Writer


def private_folder(name: str) -> str:
    """Make a temporary folder `mailbox-NAME-TIME` that only this user can read."""
    stamped = f"mailbox-{name}-{times.now().astimezone():%Y%m%d_%H%M%S}"
    first_choice = os.path.join(tempfile.gettempdir(), stamped)
    path = first_choice
    attempt = 1
    while True:
        try:
            os.mkdir(path, 0o700)
            return path
        except FileExistsError:
            attempt += 1
            path = f"{first_choice}-{attempt}"
        except OSError as error:
            raise cannot_write(path, error) from error


def save_in_private_folder(name: str, file: str, text: str) -> str:
    """Save text that leaves the vault under its file's name, and give the new private folder."""
    folder = private_folder(name)
    files.write_atomically(os.path.join(folder, os.path.basename(file)), files.as_bytes(text))
    return folder


def set_aside(writer: Writer, file: str, text: str) -> None:
    """Add damaged text that a repair takes out of a file to the vault's `set-aside.txt`."""
    note = f"From {one_line(file)}, {times.stamp(times.now())}:\n{text.strip()}\n\n"
    target = SET_ASIDE
    if is_captured(file):  # captured text stays in its folder, which git does not see
        target = f"{os.path.dirname(file)}/{SET_ASIDE}"
    writer.append(target, note, copy=False)
