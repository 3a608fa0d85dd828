"""Opening a SQLite file. Hooks import this: keep it light."""

from __future__ import annotations

import os
import stat
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

# SQLite's primary result codes. The module that names them is loaded only to open a file.
BUSY_CODES = (5, 6)  # BUSY, LOCKED
DAMAGED_CODES = (1, 11, 26)  # ERROR (as for a missing table), CORRUPT, NOTADB


def connect(path: str | None, *, create: bool = False, timeout: float = 0) -> Connection:
    """Open a connection whose transactions are begun by hand. With no path, it is in memory.

    `timeout` is how many seconds a statement waits for another process's lock.
    """
    if TYPE_CHECKING:
        import sqlite3
    else:
        import _sqlite3 as sqlite3  # the package around it takes as long again to import

    target = ":memory:"
    if path:
        escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
        mode = "rwc" if create else "rw"
        target = f"file:{escaped}?mode={mode}"
    db = sqlite3.connect(
        target, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True
    )
    db.row_factory = sqlite3.Row
    if path and create:
        share_write_access(path)
    return db


def share_write_access(path: str) -> None:
    """Let the group and others write the file, if they may read it and write its folder.

    SQLite creates files that only their owner can write, whatever the umask.
    """
    try:
        mode = stat.S_IMODE(os.stat(path).st_mode)
        folder_mode = os.stat(os.path.dirname(path)).st_mode
        wider = mode
        for read, write in ((stat.S_IRGRP, stat.S_IWGRP), (stat.S_IROTH, stat.S_IWOTH)):
            if mode & read and folder_mode & write:
                wider |= write
        if mode & stat.S_IWUSR and wider != mode:
            os.chmod(path, wider)
    except OSError:  # it is another user's
        pass


def result_code(error: BaseException) -> int:
    """The primary result code of an error from SQLite, and 0 for any other error."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
