"""What a new finding records about the code, and the labels that a reader gets from that.

A finding records a hash of each file that it names. While the hash holds, nothing more is done.
When it does not, the version that the finding saw is compared with today's, in the places that
the finding is about.
"""

from __future__ import annotations

import os
import time

from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.git import Repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.file_versions import VersionCache, current_content
from mailbox_vault.memory.labels.work_tree import (
    CHANGED,
    GONE,
    MOST_FILES,
    MOVED,
    FileChange,
    WorkTree,
)

COMMIT_DIGITS = 12
_MOST_BYTES_COPIED = 150_000
_LONGEST_FILE_LIST = 60
_COMPARING_SECONDS = 2.0
"""An agent is waiting. Once comparing has taken this long, any change to a file gets a label."""


def code_fields(location: Location, text: str) -> dict[str, object]:
    """The fields to record with a new finding: branch, commit, and a hash of each file it names.

    This also saves copies of those files, to compare later versions with.
    """
    from mailbox_vault.memory.labels.citations import FileNames  # readers do not need it

    repo = location.work
    if not repo:
        return {}
    file_names = FileNames(repo)
    contents = {}
    for file in file_names.named_in(text)[:MOST_FILES]:
        content = current_content(repo, file)
        if content is not None:
            contents[file] = content
    hashes = {file: short_hash(content) for file, content in contents.items()}
    if not file_names.git_refused:  # or some may be ignored files, which are not ours to copy
        _save_copies(VersionCache(location), repo, contents, hashes)
    return {
        "branch": repo.branch(),
        "commit": (repo.commit() or "")[:COMMIT_DIGITS],
        "files": hashes,
    }


def _save_copies(
    cache: VersionCache, repo: Repo, contents: dict[str, bytes], hashes: dict[str, str]
) -> None:
    """Copy the files that were changed last, since git may never get to see those versions."""

    def modified(file: str) -> int:
        stamp = file_stamp(os.path.join(repo.top, file))
        return stamp.modified_ns if stamp else 0

    copied = 0
    for file in sorted(contents, key=modified, reverse=True):
        if copied < _MOST_BYTES_COPIED and not cache.has_copy(hashes[file]):
            cache.save_copy(hashes[file], contents[file])
            copied += len(contents[file])


class Labeller:
    """Labels findings for a reader in one work tree, looking at each branch and file once."""

    def __init__(self, location: Location) -> None:
        self._tree = WorkTree(location.work, VersionCache(location)) if location.work else None
        self._seconds_spent = 0.0

    def labels(self, record: Record) -> list[str]:
        """Reasons to doubt the finding, such as `auth.py changed since`."""
        labels = []
        if record.entry.flaw:
            labels.append(record.entry.flaw)
        if not self._tree:
            return labels
        branch = record.field("branch")
        if self._tree.is_unmerged(branch):
            return [*labels, f"on branch {branch}"]  # its files are that branch's, not ours
        if self._seconds_spent > _COMPARING_SECONDS:
            changes = self._tree.rough_changes(record)
        else:
            start = time.monotonic()
            changes = self._tree.changes(record)
            self._seconds_spent += time.monotonic() - start
        return labels + _describe(changes)

    def changes(self, record: Record) -> list[FileChange]:
        """What has become of the files that the finding names, however long that takes to tell."""
        if not self._tree or self._tree.is_unmerged(record.field("branch")):
            return []
        return self._tree.changes(record)


def _describe(changes: list[FileChange]) -> list[str]:
    """One label each for the moved files, the changed ones and those that are gone."""
    labels = []
    moved = [change for change in changes if change.state == MOVED]
    if moved:
        label = f"{_file_list([moved[0].file])} moved to {_file_list([moved[0].moved_to])}"
        if len(moved) > 1:
            label += f", and {len(moved) - 1} more moved"
        labels.append(label)
    for state, words in ((CHANGED, "changed since"), (GONE, "gone")):
        files = [change.file for change in changes if change.state == state]
        if files:
            labels.append(f"{_file_list(files)} {words}")
    return labels


def _file_list(files: list[str]) -> str:
    """Name the files so briefly that a block's line has room for the words that follow."""
    text = _first_files(files)
    if len(text) > _LONGEST_FILE_LIST:
        text = _first_files([file.rpartition("/")[2] for file in files])
    return clip(text, _LONGEST_FILE_LIST)


def _first_files(files: list[str]) -> str:
    if len(files) <= 2:
        return ", ".join(files)
    return f"{files[0]} and {len(files) - 1} more"
