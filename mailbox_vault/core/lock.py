"""A lock on a file, which dies with its process."""

from __future__ import annotations

import os
import time

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError, cannot_write

_FIRST_PAUSE_SECONDS = 0.001
_LONGEST_PAUSE_SECONDS = 0.016


class BusyError(MailboxError):
    """Another process kept the lock for longer than we could wait."""


class Lock:
    """An exclusive lock for one `with` block, which waits for it up to `timeout` seconds.

    The file is opened at once, so a folder that cannot be written is known before any waiting.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self._path = path
        self._timeout = timeout
        try:
            self._descriptor = system.open_file(path, os.O_RDWR | os.O_CREAT)
        except OSError as error:
            raise cannot_write(path, error) from error

    def __enter__(self) -> None:
        deadline = time.monotonic() + self._timeout
        pause = _FIRST_PAUSE_SECONDS
        try:
            while not system.try_to_lock(self._descriptor):
                if time.monotonic() >= deadline:
                    raise BusyError(
                        f"another process has held {self._path} for over {self._timeout:g} s. "
                        "Nothing was changed; try again, or end that process if it is stuck."
                    )
                time.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
        except BaseException as error:
            os.close(self._descriptor)
            if isinstance(error, OSError):
                raise cannot_write(self._path, error) from error
            raise

    def __exit__(self, *_: object) -> None:
        system.unlock_and_close(self._descriptor)
