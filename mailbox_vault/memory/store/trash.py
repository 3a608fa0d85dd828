"""Where text goes when it leaves the vault: a private folder among the temporary files."""

from __future__ import annotations

import os
import tempfile
from itertools import count

from mailbox_vault.core import files, times
from mailbox_vault.core.errors import cannot_write
from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.text import one_line
from mailbox_vault.memory.formats.filenames import SET_ASIDE, is_captured
from mailbox_vault.memory.store.writer import Writer


def private_folder(name: str) -> str:
    """A new folder `mailbox-NAME-TIME` that only this user can read."""
    stamped = f"mailbox-{name}-{times.now().astimezone():%Y%m%d_%H%M%S}"
    first = os.path.join(tempfile.gettempdir(), stamped)
    for attempt in count(1):
        path = first if attempt == 1 else f"{first}-{attempt}"
        try:
            os.mkdir(path, 0o700)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise cannot_write(path, error) from error
    return path


def put_aside(name: str, file: str, text: str) -> str:
    """Save a file's text in such a folder, and give the folder."""
    folder = private_folder(name)
    files.write_atomically(os.path.join(folder, file.rpartition("/")[2]), as_bytes(text))
    return folder


def set_aside(writer: Writer, file: str, text: str) -> None:
    """Keep text that a repair takes out of a file."""
    note = f"From {one_line(file)}, {times.stamp(times.now())}:\n{text.strip()}\n\n"
    beside = f"{file.rpartition('/')[0]}/" if is_captured(file) else ""  # so it stays private
    writer.append(beside + SET_ASIDE, note, copy=False)
