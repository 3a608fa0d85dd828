"""The ledger's record of what somebody has dismissed from the review.

A dismissal is about one kind of concern and its findings. So it hides neither a pair with a third
finding, nor a concern of another kind about the same one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.file_versions import VersionCache, current_content
from mailbox_vault.memory.labels.work_tree import MOVED
from mailbox_vault.memory.store import ledger_edits
from mailbox_vault.memory.store.ledger import DISMISSED
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Writer

CODE_CHANGED = "changed"
"""The kind of concern whose dismissal lasts only until the code changes again."""

_Fields = dict[str, Any]


class Dismissals:
    """The dismissals in one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._lines: dict[tuple[str, ...], list[_Fields]] = {}
        for line in snapshot.ledger.dismissals:
            fields = line.fields
            if isinstance(fields.get("ids"), list):
                entry = _entry(str(fields[DISMISSED]), [str(key) for key in fields["ids"]])
                self._lines.setdefault(entry, []).append(fields)

    def has(self, kind: str, *records: Record) -> bool:
        """Whether the concern of this kind about these findings is dismissed."""
        lines = self._lines.get(_entry(kind, [record.key for record in records]), [])
        if kind == CODE_CHANGED:
            # Any line will do, since each branch may have had its own version dismissed.
            return any(self._is_code_as_dismissed(records[0], line) for line in reversed(lines))
        return bool(lines)

    def has_id(self, kind: str, id: str) -> bool:
        """Whether a concern that has an id of its own, and no finding, is dismissed."""
        return _entry(kind, [id]) in self._lines

    def _is_code_as_dismissed(self, record: Record, line: _Fields) -> bool:
        """Whether what the finding is about has stayed the same since this dismissal."""
        versions = line.get("versions")
        if not isinstance(versions, dict):
            return False
        recorded = record.entry.fields.get("files", {})
        edited_since = {}
        for file, content in _changed_files(self._snapshot, record).items():
            dismissed_hash = versions.get(short_hash(file))
            if dismissed_hash == _hash_of(content):
                continue
            if not dismissed_hash or file not in recorded:
                return False
            edited_since[file] = dismissed_hash
        if not edited_since:
            return True
        # An edit elsewhere in a file does not count, so judge the finding as if written then.
        then = record.with_body(record.entry.body)
        then.entry.fields = record.entry.fields | {
            "files": recorded | edited_since,
            "commit": line.get("commit"),
        }
        return not any(change.file in edited_since for change in self._snapshot.changes(then))


def add(writer: Writer, kind: str, records: Sequence[Record], by: str) -> None:
    """Dismiss the concern of this kind about these findings."""
    first = records[0]
    fields: _Fields = {"ids": [record.key for record in records], "by": by}
    if kind == CODE_CHANGED:
        fields |= _note_code(writer.snapshot, first)
    ledger_edits.dismiss(writer, kind, first.whole.id, first.file, fields)


def add_id(writer: Writer, kind: str, id: str, file: str, by: str) -> None:
    """Dismiss a concern that is about a file, and has an id of its own."""
    ledger_edits.dismiss(writer, kind, id, file, {"ids": [id], "by": by})


def _entry(kind: str, keys: list[str]) -> tuple[str, ...]:
    return (kind, *sorted(keys))


def _note_code(snapshot: Snapshot, record: Record) -> _Fields:
    """Save copies of a finding's changed files, and give the fields that name those versions."""
    cache = VersionCache(snapshot.location)
    versions = {}
    for file, content in _changed_files(snapshot, record).items():
        versions[short_hash(file)] = _hash_of(content)
        if content is not None:
            cache.save_copy(_hash_of(content), content)
    repo = snapshot.location.work
    return {"versions": versions, "commit": repo.commit() if repo else None}


def _changed_files(snapshot: Snapshot, record: Record) -> dict[str, bytes | None]:
    """The content of each file that has changed since the finding, or None if it has gone."""
    repo = snapshot.location.work
    if not repo:
        return {}
    files = [change.file for change in snapshot.changes(record) if change.state != MOVED]
    return {file: current_content(repo, file) for file in files}


def _hash_of(content: bytes | None) -> str:
    return "" if content is None else short_hash(content)
