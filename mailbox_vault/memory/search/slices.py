"""A large file of entries in slices, each of which can be indexed and read back by itself."""

from __future__ import annotations

import os
import re

from mailbox_vault.core.encoding import decode
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats.filenames import holds_entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from mailbox_vault.memory.store.snapshot import Record, Snapshot

SIZE = 256 << 10
_BETWEEN_ENTRIES = rb"\n---\r?\n(?=\r?\n## [^\n]*\n\*\*Time\*\*: )"


def of(snapshot: Snapshot, file: str) -> Iterator[tuple[str, int, int, Callable[[], str]]]:
    """Each slice's hash, first and last byte, and text. A whole file has 0 for both."""
    data = _large(snapshot.location.path(file)) if holds_entries(file) else b""
    if not data or b"\n<<<<<<<" in data or b"\0" in data:  # a conflict's sides span entries
        text = snapshot.text(file)
        yield short_hash(text), 0, 0, lambda: text
        return
    start, boundary = 0, re.compile(_BETWEEN_ENTRIES)
    while start < len(data):
        found = boundary.search(data, start + SIZE)
        end = found.end() if found else len(data)
        piece = data[start:end]
        yield short_hash(piece), start, end, lambda piece=piece: decode(piece)  # type: ignore[misc]
        start = end


def records(snapshot: Snapshot, file: str, start: int, end: int) -> list[Record]:
    if not end:
        return snapshot.records(file)
    try:
        with open(snapshot.location.path(file), "rb") as opened:
            opened.seek(start)
            return snapshot.parse(file, decode(opened.read(end - start)))
    except OSError:
        return []


def digest(record: Record) -> str:
    """What tells whether the index still describes a finding."""
    return short_hash(record.entry.subject, record.entry.body, ascii(record.entry.fields))


def _large(path: str) -> bytes:
    try:
        return read_bytes(path) if os.path.getsize(path) > SIZE else b""
    except OSError:
        return b""  # reading it whole will note why
