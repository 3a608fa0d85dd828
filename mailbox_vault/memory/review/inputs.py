"""Telling cheaply whether a review is out of date, by the files that it went by."""

from __future__ import annotations

import os
from datetime import date

from mailbox_vault.core.file_stamp import FileStamp, file_stamp, settled_before
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.formats.filenames import LEARNED, LEDGER, LOCAL_FOLDERS
from mailbox_vault.memory.labels.file_versions import full_path
from mailbox_vault.memory.review import recall_counts
from mailbox_vault.memory.review.pairs import written_findings
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot


class ReviewInputs:
    """The memory and the code that it names, at one moment. Make it before the review."""

    def __init__(self, location: Location) -> None:
        self._location = location
        settled = settled_before()
        self._day_and_checkout = _day_and_checkout(location)
        # Memory first, so that a finding which comes while we look for its code is noticed.
        self._memory = _stamps(_memory_paths(location))
        self._code = _stamps(_code_paths(Snapshot(location)))
        stamps = filter(None, [*self._memory.values(), *self._code.values()])
        self._is_settled = all(stamp.changed_ns < settled for stamp in stamps)

    def may_have_changed(self) -> bool:
        return (
            not self._is_settled
            or self._day_and_checkout != _day_and_checkout(self._location)
            or self._memory != _stamps(_memory_paths(self._location))
            or self._code != _stamps(list(self._code))
        )


def _stamps(paths: list[str]) -> dict[str, FileStamp | None]:
    return {path: file_stamp(path) for path in paths}


def _day_and_checkout(location: Location) -> tuple[object, ...]:
    repo = location.work
    if not repo:
        return (date.today(),)
    return date.today(), repo.branch(), repo.commit()


def _memory_paths(location: Location) -> list[str]:
    """The vault's files. Captured answers may be thousands, and count only once they are told."""
    files = listing.every_file(location, captured=False)
    for mailbox in all_mailboxes(location):
        files += [mailbox.file(f"{folder}/{LEDGER}") for folder in LOCAL_FOLDERS]
        files.append(mailbox.file(LEARNED))
    return [*map(location.path, files), recall_counts.log_path(location)]


def _code_paths(snapshot: Snapshot) -> list[str]:
    """The files that written findings name, also where they have moved to."""
    repo = snapshot.location.work
    if not repo:
        return []
    files: set[str] = set()
    for record in written_findings(snapshot, all_mailboxes(snapshot.location)):
        named = record.entry.fields.get("files")
        if isinstance(named, dict):
            files.update(named)
            files.update(change.moved_to for change in snapshot.changes(record) if change.moved_to)
    return [full_path(repo, file) for file in files if not os.path.isabs(file)]
