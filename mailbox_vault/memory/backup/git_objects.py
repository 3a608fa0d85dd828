"""Git's object store, reached without touching the user's index, branches or stash."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from functools import cached_property

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.git import batch_contents, call_git
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line

_TIMEOUT_SECONDS = 120


class GitObjects:
    """With `offline`, what a partial clone has not fetched counts as missing."""

    def __init__(self, location: Location, *, offline: bool = False) -> None:
        self.location = location
        self._offline = offline
        self.top = location.home.project_folder() if location.home else location.root
        self._blobs: dict[str, bytes | None] = {}

    def git(self, *arguments: str, feed: bytes = b"") -> bytes:
        """Run git and give what it prints. A failure is an error."""
        status, printed, complaint = call_git(
            self.top, *arguments, feed=feed, seconds=_TIMEOUT_SECONDS, may_fetch=not self._offline
        )
        if status:
            raise MailboxError(
                f"git {arguments[0]} failed in {self.top}: {clip(one_line(complaint), 500)} "
                "Nothing was lost. Correct that and try again."
            )
        return printed

    def try_git(self, *arguments: str) -> str:
        """Run git and give what it prints, or nothing if it fails, as for a missing setting."""
        status, printed, _ = call_git(self.top, *arguments)
        return "" if status else os.fsdecode(printed).strip()

    def list_files(self, *arguments: str) -> list[tuple[list[str], str]]:
        """Run `ls-tree -z` or `ls-files -sz`, and give each row's columns and file name."""
        rows = (row.partition("\t") for row in os.fsdecode(self.git(*arguments)).split("\0"))
        return [(columns.split(), name) for columns, _, name in rows if name]

    def blob_id(self, data: bytes) -> str:
        """The id that git would give to this content."""
        return hashlib.new(self._algorithm, b"blob %d\0%s" % (len(data), data)).hexdigest()

    @cached_property
    def _algorithm(self) -> str:
        return self.git("rev-parse", "--show-object-format").decode().strip()

    def load(self, ids: Iterable[str | None]) -> None:
        """Read many blobs with one process, for `text` to give later."""
        wanted = [id for id in dict.fromkeys(ids) if id and id not in self._blobs]
        if not wanted:
            return
        readable = self._present(wanted) if self._offline else wanted
        printed = self.git("cat-file", "--batch", feed="\n".join(readable).encode())
        self._blobs.update(dict.fromkeys(wanted))
        self._blobs.update(zip(readable, batch_contents(printed), strict=False))

    def _present(self, ids: Iterable[str]) -> list[str]:
        """Those of the blobs that this clone has. Asking `cat-file` would fetch the others."""
        options = ["--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing"]
        listed = self.git("rev-list", *options, "--stdin", feed="\n".join(ids).encode())
        return listed.decode().split()

    def text(self, id: str | None) -> str | None:
        """A blob's text, or None if there is no such blob."""
        if not id:
            return None
        self.load([id])
        data = self._blobs[id]
        return None if data is None else as_text(data)

    def first_commit_with(self, text: str, tip: str) -> tuple[int, str] | None:
        """The time and the committer of the commit below `tip` that brought a file of this text."""
        blob = self.blob_id(as_bytes(text))
        options = ("--no-show-signature", "-s", "--format=%ct %cn", f"--find-object={blob}")
        oldest = self.try_git("log", *options, tip, "--").rpartition("\n")[2]
        seconds, _, committer = oldest.partition(" ")
        if not seconds.isdecimal():
            return None
        return int(seconds), committer

    @cached_property
    def tracked(self) -> dict[str, str]:
        """The vault's files that the checked-out branch tracks, each with its blob's id."""
        prefix = f"{self.location.inside()}/".removeprefix("./")
        rows = self.list_files("--literal-pathspecs", "ls-files", "-sz", "--", prefix or ".")
        return {name.removeprefix(prefix): id for (_, id, _), name in rows}

    def committed(self, file: str) -> str | None:
        """The file's text on the checked-out branch, if that tracks it."""
        id = self.tracked.get(file)
        if id and id not in self._blobs:
            self.load(self.tracked.values())  # the others are likely to be asked for next
        return self.text(id)

    def was_ever_committed(self, file: str, text: str) -> bool:
        """Whether git may have put this text into the folder, rather than a person."""
        ids = {self.blob_id(as_bytes(text.replace("\n", end))) for end in ("\n", "\r\n")}
        present = self._present(ids)
        if not present:
            return False  # as for nearly every edit, which spares a walk through the history
        # With `--find-object`, a partial clone would fetch every version of the file.
        log = ["log", "--all", "--full-history", "--format=", "--no-show-signature", "--no-follow"]
        changes = ["--raw", "--no-abbrev", "--no-renames", "--", f"{self.location.inside()}/{file}"]
        status, printed, complaint = call_git(
            self.top, "--literal-pathspecs", *log, *changes, seconds=_TIMEOUT_SECONDS
        )
        if status < 0:
            raise MailboxError(f"{complaint}. Nothing was lost. Correct that and try again.")
        lacks_history = status > 0  # as a clone without trees does. But git has had this text
        return lacks_history or any(id.encode() in printed for id in present)
