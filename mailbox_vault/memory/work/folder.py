"""Where work is logged: beside git's own data, which no commit, `sync` or `git clean` reaches."""

from __future__ import annotations

import os

from mailbox_vault.core.files import make_folder, read_bytes
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import Lock

TYPE_CHECKING = False  # a quiet step imports this, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
_LOCK_SECONDS = 3


def path(location: Location, *parts: str) -> str:
    """A path in that folder. It is not among the safety copies, or it would count as some."""
    top = f"{location.store()}-work" if location.home else location.state("work")
    return os.path.join(top, *parts)


def lock(location: Location, timeout: float = _LOCK_SECONDS) -> Lock:
    """The lock for any change in the folder. Take no other lock while you hold it."""
    make_folder(path(location), 0o700)
    return location.lock("work", timeout)


def read(file: str) -> dict[str, Any]:
    """The JSON object in one of its files; an empty one if that is missing or damaged."""
    try:
        return json_object(read_bytes(file))
    except (FileNotFoundError, NotADirectoryError):
        return {}


def is_newer(stored: dict[str, Any]) -> bool:
    """Whether a later release wrote it, so that it must be neither read nor changed."""
    version = stored.get("v")
    return isinstance(version, int) and version > VERSION
