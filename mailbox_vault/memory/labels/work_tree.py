"""Comparing the reader's work tree with the branch and files that a finding recorded.

Most findings need only a file's hash, so the modules that run git or read code are imported where
an answer has to be worked out.
"""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING

from mailbox_vault.core import spelling
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.git import Repo
from mailbox_vault.core.ids import is_short_hash, short_hash
from mailbox_vault.core.times import stamp
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.file_versions import VersionCache, current_content, full_path

if TYPE_CHECKING:
    from mailbox_vault.memory.labels.source_code import SourceCode

CHANGED, GONE, MOVED = "changed", "gone", "moved"
MOST_FILES = 40
"""How many files one finding records."""
_MOST_PARSED = 16


class FileChange:
    """What has become of a file, as far as it concerns one finding."""

    __slots__ = ("file", "moved_to", "state")

    def __init__(self, file: str, state: str, moved_to: str = "") -> None:
        self.file = file
        self.state = state
        self.moved_to = moved_to


class _RecordedFile:
    """A file as one finding, or one part of a finding, saw it."""

    __slots__ = ("files_named", "hash", "path", "record")

    def __init__(self, record: Record, path: str, file_hash: str, files_named: list[str]) -> None:
        self.record = record
        self.path = path
        self.hash = file_hash
        self.files_named = files_named
        """The files that the record names, this among them. A part may name none."""


class WorkTree:
    """The reader's work tree. It looks at each branch and file once."""

    def __init__(self, repo: Repo, cache: VersionCache) -> None:
        self._repo = repo
        self._cache = cache
        self._unmerged: dict[str, bool] = {}
        self._hashes: dict[str, str | None] = {}
        self._gone: dict[str, bool] = {}
        self._parsed: dict[bytes, SourceCode] = {}

    def is_unmerged(self, branch: str | None) -> bool:
        """Whether the branch has work that is neither here nor on the default branch."""
        if not branch:
            return False
        if branch not in self._unmerged:
            self._unmerged[branch] = self._has_unmerged_work(branch)
        return self._unmerged[branch]

    def changes(self, record: Record) -> list[FileChange]:
        """The files that have moved or gone, or in which what the record is about has changed."""
        hashes = _recorded_hashes(record)
        named = self._files_named(record, list(hashes))
        changes = []
        # A part that names no file may name what one of its answer's files defines.
        for file in named or hashes:
            if self._hash(file) != hashes[file]:
                changes += self._changes_to(_RecordedFile(record, file, hashes[file], named))
        return changes

    def rough_changes(self, record: Record) -> list[FileChange]:
        """The files that the record names and that differ in any way. This runs no git."""
        hashes = _recorded_hashes(record)
        named = self._files_named(record, list(hashes))
        return [self._changed_or_gone(file) for file in named if self._hash(file) != hashes[file]]

    @cached_property
    def _head(self) -> str:
        return self._repo.commit() or ""

    def _has_unmerged_work(self, branch: str) -> bool:
        repo = self._repo
        if branch == repo.branch():
            return False
        default = repo.default_branch()
        if branch == default:
            return False
        tip = repo.tip(branch)
        if not tip:
            return False
        default_tip = repo.tip(default) if default else None
        targets = [commit for commit in dict.fromkeys([self._head, default_tip]) if commit]

        def work_out() -> bool:
            from mailbox_vault.memory.labels.git_history import is_merged

            return any(is_merged(repo, branch, tip, target) for target in targets)

        return not self._cache.is_true(("merged", branch, tip, *targets), work_out)

    def _files_named(self, record: Record, files: list[str]) -> list[str]:
        """Those of its finding's files that a part names. A whole finding names them all."""
        if not files or record.whole is record:
            return files
        text = _text_of(record)
        loose_text = spelling.loose_key(text)
        if not any(spelling.loose_key(file).rpartition("/")[2] in loose_text for file in files):
            return []
        from mailbox_vault.memory.labels.citations import file_meant, path_words

        top = self._repo.top
        meant = (file_meant(word, files, top) for word in path_words(text, top))
        return [file for file in dict.fromkeys(meant) if file]

    def _changes_to(self, file: _RecordedFile) -> list[FileChange]:
        """What has become of a file whose path no longer holds the recorded version."""
        path = file.path
        if self._is_gone(path):
            if self._is_hidden(path):
                return []
            path = self._new_path(file) or path
        is_changed = self._is_changed(file, path)
        changes = []
        if path != file.path and (file.files_named or is_changed):
            changes.append(FileChange(file.path, MOVED, path))
        if is_changed:
            changes.append(self._changed_or_gone(path))
        return changes

    def _changed_or_gone(self, path: str) -> FileChange:
        return FileChange(path, GONE if self._is_gone(path) else CHANGED)

    def _hash(self, path: str) -> str | None:
        """The file's hash, or None if it is missing, too large or cannot be read."""
        if path not in self._hashes:
            content = current_content(self._repo, path)
            self._hashes[path] = None if content is None else short_hash(content)
        return self._hashes[path]

    def _is_gone(self, path: str) -> bool:
        if path not in self._gone:
            self._gone[path] = file_stamp(full_path(self._repo, path)) is None
        return self._gone[path]

    def _checkout_state(self) -> tuple[str, ...]:
        """What an answer about the checked-out files depends on."""
        # The index's size changes with the names in it, and not with each `git status`.
        index = file_stamp(os.path.join(self._repo.git_dir, "index"))
        return self._repo.top, self._head, str(index.size if index else 0)

    def _is_hidden(self, path: str) -> bool:
        """Whether a missing file is only left out by a sparse checkout."""
        if not self._repo.is_sparse():
            return False
        question = ("hidden", path, *self._checkout_state())
        return self._cache.is_true(question, lambda: bool(self._repo.left_out_by_sparse(path)))

    def _new_path(self, file: _RecordedFile) -> str:
        """Where a missing file has moved to. Empty if it is nowhere to be found."""

        def work_out() -> str:
            from mailbox_vault.memory.labels.git_history import new_path

            text = self._earlier_text(file)
            path = new_path(self._repo, file.path, file.hash, text, _commit_of(file.record))
            return path if path and path.isprintable() else ""

        question = ("moved", file.path, file.hash, *self._checkout_state())
        path = self._cache.answer(question, work_out)
        if path and self._is_gone(path):  # it has moved again since that answer was saved
            return work_out()
        return path

    def _is_changed(self, file: _RecordedFile, path: str) -> bool:
        """Whether the file, which is at `path` today, differs in what the record is about."""
        current_hash = self._hash(path)
        if current_hash == file.hash:
            return False
        if file.files_named and self._is_gone(path):
            return True
        text = _text_of(file.record)
        versions = (file.hash, current_hash or "")
        question = ("changed", text, file.path, *versions, *file.files_named)
        return self._cache.is_true(question, lambda: self._named_code_differs(file, path, text))

    def _named_code_differs(self, file: _RecordedFile, path: str, text: str) -> bool:
        from mailbox_vault.memory.labels.comparison import differs
        from mailbox_vault.memory.labels.masking import has_mask, masked
        from mailbox_vault.memory.labels.named_code import CodeNames

        names = CodeNames(text, file.path, file.files_named, self._repo.top)
        if not file.files_named and not names.written_as_code:
            return False
        earlier = self._earlier_text(file)
        current = current_content(self._repo, path) or b""
        if has_mask(earlier):  # or each secret would look like a change
            current = masked(current)
        return differs(names, self._parse(earlier), self._parse(current))

    def _earlier_text(self, file: _RecordedFile) -> bytes:
        """The file as the finding saw it, or as near to that as git can tell."""
        # What is only near is saved for this commit alone: a later one may bring the real version.
        nearest_name = short_hash(file.hash, self._head)
        for name in (file.hash, nearest_name):
            copy = self._cache.read_copy(name)
            if copy is not None:
                return copy
        from mailbox_vault.memory.labels.git_history import earlier_text

        commit = _commit_of(file.record)
        found = earlier_text(self._repo, file.path, file.hash, commit, stamp(file.record.time))
        self._cache.save_copy(file.hash if found.is_exact else nearest_name, found.text)
        return found.text

    def _parse(self, content: bytes) -> SourceCode:
        from mailbox_vault.memory.labels.source_code import SourceCode

        if content not in self._parsed:
            if len(self._parsed) >= _MOST_PARSED:
                self._parsed.clear()
            self._parsed[content] = SourceCode(content)
        return self._parsed[content]


def _text_of(record: Record) -> str:
    """All the words in which a finding or a part may name code."""
    subject = record.subject
    if record.span and record.is_captured():
        subject = ""  # a captured answer's subject is only another of its sentences
    return f"{subject}\n\n{record.heading}\n\n{record.entry.body}"


def _recorded_hashes(record: Record) -> dict[str, str]:
    """The hash of each file that it recorded, without any that an edit has made unsafe to open."""
    files = record.entry.fields.get("files")
    if not isinstance(files, dict):
        return {}
    hashes = {}
    for file, file_hash in list(files.items())[:MOST_FILES]:
        if isinstance(file_hash, str) and is_short_hash(file_hash) and _stays_inside(file):
            hashes[file] = file_hash
    return hashes


def _stays_inside(file: str) -> bool:
    return not os.path.isabs(file) and ".." not in file.replace("\\", "/").split("/")


def _commit_of(record: Record) -> str:
    """The commit that it recorded. Empty unless that is all hex digits, and so safe to give git."""
    commit = record.field("commit") or ""
    return commit if set(commit) <= set("0123456789abcdef") else ""
