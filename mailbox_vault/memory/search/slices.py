"""A large file of entries in slices, each of which can be indexed and read back by itself."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from mailbox_vault.core.encoding import decode
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats.filenames import holds_entries
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.snapshot import Snapshot

SIZE = 256 << 10
"""A slice ends with the first entry that ends after this many bytes."""
_BETWEEN_ENTRIES = rb"\n---\r?\n(?=\r?\n## [^\n]*\n\*\*Time\*\*: )"


class Slice:
    """The bytes of a file from `start` to `end`. Both are 0 if it is the whole file."""

    __slots__ = ("_content", "end", "hash", "start")

    def __init__(self, content: str | bytes, start: int = 0, end: int = 0) -> None:
        self._content = content
        self.hash = short_hash(content)
        self.start = start
        self.end = end

    def text(self) -> str:
        """Decode it. A slice that the index already has never needs that."""
        return self._content if isinstance(self._content, str) else decode(self._content)


def split_file(snapshot: Snapshot, file: str) -> Iterator[Slice]:
    """The file's slices, in order. Most files are one."""
    data = _read_if_large(snapshot.location.path(file)) if holds_entries(file) else b""
    if not data or b"\n<<<<<<<" in data or b"\0" in data:  # a conflict's sides span entries
        yield Slice(snapshot.text(file))
        return
    between_entries = re.compile(_BETWEEN_ENTRIES)
    start = 0
    while start < len(data):
        boundary = between_entries.search(data, start + SIZE)
        end = boundary.end() if boundary else len(data)
        yield Slice(data[start:end], start, end)
        start = end


def records(snapshot: Snapshot, file: str, start: int, end: int) -> list[Record]:
    """The findings in one slice of a file."""
    if not end:
        return snapshot.records(file)
    try:
        with open(snapshot.location.path(file), "rb") as opened:
            opened.seek(start)
            return snapshot.parse(file, decode(opened.read(end - start)))
    except OSError:
        return []


def digest(record: Record) -> str:
    """A hash of a finding's content, which tells whether the index still describes it."""
    return short_hash(record.entry.subject, record.entry.body, ascii(record.entry.fields))


def _read_if_large(path: str) -> bytes:
    try:
        return read_bytes(path) if os.path.getsize(path) > SIZE else b""
    except OSError:
        return b""  # reading it whole will note why
