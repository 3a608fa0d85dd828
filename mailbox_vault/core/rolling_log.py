"""A log in two files, of which the older is dropped when the newer is full."""

from __future__ import annotations

from contextlib import suppress

from mailbox_vault.core import system

_MOST_BYTES = 1 << 20


def parts(path: str) -> tuple[str, str]:
    """The log's files, the older first. Either may be missing."""
    return f"{path}.old", path


def append(path: str, lines: bytes) -> None:
    """Add to the log. It takes no lock and never fails, so lines may be lost."""
    older, newer = parts(path)
    with suppress(OSError):
        with open(newer, "ab") as log:
            log.write(lines)
            is_full = log.tell() > _MOST_BYTES
        if is_full:
            system.replace(newer, older)
