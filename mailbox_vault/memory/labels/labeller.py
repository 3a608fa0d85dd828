"""Whether a finding still speaks of the code that its reader has.

A finding records a hash of each file that it names. While the hash holds, nothing more is done.
When it does not, the version that the finding saw is compared with today's, in the places that
the finding names.
"""

from __future__ import annotations

import os
import time

from mailbox_vault.core.ids import is_short_hash, short_hash
from mailbox_vault.core.text import clip
from mailbox_vault.core.times import stamp
from mailbox_vault.memory.labels.file_versions import Cache, content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.git import Repo
    from mailbox_vault.core.location import Location
    from mailbox_vault.memory.formats.records import Record
    from mailbox_vault.memory.labels.named_code import Source

CHANGED, GONE, MOVED = "changed", "gone", "moved"
MOST_FILES = 40
_MOST_COPIED = 150_000
_LONGEST_NAMES = 60
_PATIENCE = 2.0


def recorded(location: Location, text: str) -> dict[str, object]:
    """The fields that say where in git a new finding's writer stands, and what it names there."""
    from mailbox_vault.memory.labels.citations import FileNames

    if not (repo := location.work):
        return {}
    names = FileNames(repo)
    read = ((file, content(repo, file)) for file in names.named(text)[:MOST_FILES])
    versions = {file: (short_hash(data), data) for file, data in read if data is not None}
    # Git may never get to see those that were changed last. Ignored files are not ours to copy.
    cache, room = Cache(location), 0 if names.is_guessing else _MOST_COPIED
    for file in sorted(versions, key=lambda file: -_status(repo.top, file)[0]):
        hash, data = versions[file]
        if room > 0 and not cache.has_copy(hash):
            cache.keep_copy(hash, data)
            room -= len(data)
    return {
        "branch": repo.branch(),
        "commit": (repo.commit() or "")[:12],
        "files": {file: hash for file, (hash, _) in versions.items()},
    }


class Change:
    """What has become of a file, as far as it concerns one finding."""

    __slots__ = ("file", "moved_to", "state")

    def __init__(self, file: str, state: str, moved_to: str | None = None) -> None:
        self.file = file
        self.state = state
        self.moved_to = moved_to


class Labeller:
    """Labels findings for a reader in one work tree, looking at each branch and file once."""

    def __init__(self, location: Location) -> None:
        self._tree = _Tree(location.work, Cache(location)) if location.work else None
        self._spent = 0.0

    def labels(self, record: Record) -> list[str]:
        labels = [record.entry.flaw] if record.entry.flaw else []
        if not self._tree:
            return labels
        if self._tree.is_elsewhere(branch := record.field("branch")):
            return [*labels, f"on branch {branch}"]  # its files are that branch's, not ours
        # An agent is waiting. Past our timeout, any change to a file counts for now.
        start = time.monotonic()
        changes = self._tree.changes(record, roughly=self._spent > _PATIENCE)
        self._spent += time.monotonic() - start
        if moved := [change for change in changes if change.state == MOVED]:
            more = f", and {len(moved) - 1} more moved" * (len(moved) > 1)
            places = (_some([place or ""]) for place in (moved[0].file, moved[0].moved_to))
            labels.append(" moved to ".join(places) + more)
        for state, words in ((CHANGED, "changed since"), (GONE, "gone")):
            if files := [change.file for change in changes if change.state == state]:
                labels.append(f"{_some(files)} {words}")
        return labels

    def changes(self, record: Record) -> list[Change]:
        if not self._tree or self._tree.is_elsewhere(record.field("branch")):
            return []
        return self._tree.changes(record, roughly=False)


class _Tree:
    """The reader's work tree."""

    def __init__(self, repo: Repo, cache: Cache) -> None:
        self._repo = repo
        self._cache = cache
        self._elsewhere: dict[str, bool] = {}
        self._hashes: dict[str, str] = {}
        self._sources: dict[bytes, Source] = {}
        self._commit: str | None = None

    def is_elsewhere(self, branch: str | None) -> bool:
        """Whether the branch has work that is neither here nor on the default branch."""
        if branch and branch not in self._elsewhere:
            self._elsewhere[branch] = branch != self._repo.branch() and self._is_open(branch)
        return self._elsewhere.get(branch or "", False)

    def changes(self, record: Record, *, roughly: bool) -> list[Change]:
        hashes = _hashes_in(record)
        # A captured answer's subject is only another of its sentences.
        subject = "" if record.span and record.is_captured() else record.subject
        text = f"{subject}\n{record.heading}\n{record.entry.body}" if hashes else ""
        is_whole = record.whole is record
        named = list(hashes) if is_whole else self._named(text, list(hashes))
        changes = []
        # A part that names no file may name what one of its answer's files defines.
        for file in named or hashes:
            then, place = hashes[file], file
            if self._hash(file) == then or (roughly and not named):
                continue
            if self._hash(file) == GONE and not roughly:
                place = self._place(record, file, then) or file
                if place == ".":
                    continue
            now = self._hash(place)
            question = (text, str(len(named)), file, then, now)
            is_changed = now != then and (
                roughly
                or bool(named and now == GONE)
                or self._differs(record, question, place, len(named))
            )
            if place != file and (named or is_changed):
                changes.append(Change(file, MOVED, place))
            if is_changed:
                changes.append(Change(place, GONE if now == GONE else CHANGED))
        return changes

    def _is_open(self, branch: str) -> bool:
        repo = self._repo
        if branch == (default := repo.default_branch()) or not (tip := repo.tip(branch)):
            return False
        targets = list(dict.fromkeys(filter(None, (self._head(), default and repo.tip(default)))))

        def work_out() -> str:
            from mailbox_vault.memory.labels.git_history import is_merged

            return "y" * any(is_merged(repo, branch, tip, target) for target in targets)

        return not self._cache.answer(("merged", branch, tip, *targets), work_out)

    def _named(self, part: str, files: list[str]) -> list[str]:
        if not any(file.rpartition("/")[2] in part for file in files):
            return []
        from mailbox_vault.memory.labels.citations import meant, path_words

        found = (meant(word, files) for word in path_words(part, self._repo.top))
        return list(dict.fromkeys(filter(None, found)))

    def _head(self) -> str:
        if self._commit is None:
            self._commit = self._repo.commit() or ""
        return self._commit

    def _hash(self, file: str) -> str:
        if file not in self._hashes:
            if (data := content(self._repo, file)) is not None:
                self._hashes[file] = short_hash(data)
            else:
                self._hashes[file] = "" if _status(self._repo.top, file)[0] else GONE
        return self._hashes[file]

    def _place(self, record: Record, file: str, then: str) -> str:
        """Where a missing file is now: "" if nowhere, "." if a sparse checkout only hides it."""
        repo = self._repo

        def work_out() -> str:
            from mailbox_vault.memory.labels.git_history import new_place

            if repo.hidden(file):
                return "."
            text = self._earlier(record, file, then)
            place = new_place(repo, file, then, text, _commit_of(record))
            return place if place.isprintable() else ""

        # The index's size changes with the names in it, and not with each `git status`.
        state = (repo.top, self._head(), str(_status(repo.git_dir, "index")[1]))
        place = self._cache.answer(("place", file, then, *state), work_out)
        return work_out() if place not in ("", ".") and self._hash(place) == GONE else place

    def _differs(self, record: Record, question: tuple[str, ...], place: str, named: int) -> bool:
        text, _, file, then, _ = question

        def work_out() -> str:
            from mailbox_vault.memory.labels import named_code
            from mailbox_vault.memory.labels.citations import path_words

            names = named_code.Names(text, path_words(text), file)
            if not named and not names.sure:
                return ""
            old = self._source(self._earlier(record, file, then))
            new = self._source(content(self._repo, place) or b"")
            if not named:
                return "y" * named_code.defines_differently(names, old, new)
            lines = names.lines_of(file, is_only_file=named == 1)
            return "y" * (named_code.differs(names, lines, old, new) is not False)

        return bool(self._cache.answer(("differs", *question), work_out))

    def _earlier(self, record: Record, file: str, then: str) -> bytes:
        """The file as the finding saw it, or as near to that as git can tell."""
        nearest = short_hash(then, self._head())
        for name in (then, nearest):
            if (text := self._cache.copy(name)) is not None:
                return text
        from mailbox_vault.memory.labels.git_history import earlier_text

        text, is_exact = earlier_text(
            self._repo, file, then, _commit_of(record), stamp(record.time)
        )
        self._cache.keep_copy(then if is_exact else nearest, text)
        return text

    def _source(self, data: bytes) -> Source:
        from mailbox_vault.memory.labels.named_code import Source

        if data not in self._sources:
            if len(self._sources) >= 16:
                self._sources.clear()
            self._sources[data] = Source(data)
        return self._sources[data]


def _hashes_in(record: Record) -> dict[str, str]:
    """The files that it recorded, without any that an edit has made unsafe to look at."""
    files = record.entry.fields.get("files")
    return {
        file: hash
        for file, hash in (list(files.items())[:MOST_FILES] if isinstance(files, dict) else [])
        if isinstance(hash, str) and is_short_hash(hash)
        if not os.path.isabs(file) and ".." not in file.replace("\\", "/").split("/")
    }


def _commit_of(record: Record) -> str:
    commit = record.field("commit") or ""
    return "" if commit.strip("0123456789abcdef") else commit


def _status(folder: str, file: str) -> tuple[float, int]:
    """When the file was last changed, and its size; zeros if it is not there."""
    try:
        status = os.stat(os.path.join(folder, file))
    except (OSError, ValueError):
        return 0, 0
    return status.st_mtime or 1, status.st_size


def _some(files: list[str]) -> str:
    """Short enough that a block's line keeps the words that follow."""
    for named in (files, [file.rpartition("/")[2] for file in files]):
        text = ", ".join(named) if len(named) <= 2 else f"{named[0]} and {len(named) - 1} more"
        if len(text) <= _LONGEST_NAMES:
            break
    return clip(text, _LONGEST_NAMES)
