"""Reading a host's record of a session. Its form is the host's own, so anything may be missing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from mailbox_vault.core.json_text import json_object
from mailbox_vault.hosts.events import Payload

_POLL_SECONDS = 0.03
_HEAD_BYTES = 1 << 20
_TAIL_BYTES = 4 << 20


def oldest_first(path: str) -> Iterator[Payload]:
    """The records at the start of a file of JSON lines."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            yield from map(json_object, file.read(_HEAD_BYTES).split(b"\n"))


def newest_first(path: str, holding: str) -> Iterator[Payload]:
    """The records at the end of a file of JSON lines that hold this text, unless it is empty."""
    wanted = holding.encode(errors="replace")
    if not wanted:
        return
    data = tail(path)
    found = data.rfind(wanted)
    while found >= 0:
        start = data.rfind(b"\n", 0, found) + 1
        end = data.find(b"\n", found)
        if end < 0:
            end = len(data)
        yield json_object(data[start:end])
        found = data.rfind(wanted, 0, start)


def wait_for(path: str, text: str, seconds: float) -> None:
    """Give a host that writes its transcript late the time to create it and reach this text."""
    deadline = time.monotonic() + seconds
    wanted = text.encode(errors="replace")
    while path and wanted not in tail(path) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def tail(path: str, offset: int = 0) -> bytes:
    """The end of the file, from this offset at the earliest."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(size(path) - _TAIL_BYTES, offset))
        return file.read()


def size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
