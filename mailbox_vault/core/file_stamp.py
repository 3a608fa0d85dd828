"""Telling that a file has changed, without reading it."""

from __future__ import annotations

import os
import time

from mailbox_vault.core import system

SETTLING_NS = 2_000_000_000
"""The longest tick of a file system's clock. Two changes within one tick get the same time."""


class FileStamp:
    """A file's size and times. Two stamps are equal if nothing has changed the file in between."""

    __slots__ = ("changed_ns", "modified_ns", "size")

    def __init__(self, status: os.stat_result) -> None:
        self.size = status.st_size
        self.modified_ns = status.st_mtime_ns
        """When its content was written. Programs can set this, and copies may keep it."""
        self.changed_ns = system.changed_ns(status)
        """When anything about it changed. No program can set this, except on Windows."""

    def values(self) -> tuple[int, int, int]:
        return self.size, self.modified_ns, self.changed_ns

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileStamp) and self.values() == other.values()

    def __hash__(self) -> int:
        return hash(self.values())


def file_stamp(path: str) -> FileStamp | None:
    """The stamp of a file or folder, or None if it is missing or cannot be reached."""
    try:
        return FileStamp(os.stat(path))
    except (OSError, ValueError):
        return None


def settled_before() -> int:
    """The time, in nanoseconds, before which a file must have changed for its stamp to be trusted.

    A file that changed later may change again within the same tick, and keep its stamp.
    """
    return time.time_ns() - SETTLING_NS
