"""Git's object store, reached without touching the user's index, branches or stash."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from functools import cached_property

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.git import call_git
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line

_SECONDS = 120


class GitObjects:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.top = location.home.project_folder() if location.home else location.root
        self._blobs: dict[str, bytes | None] = {}

    def git(self, *arguments: str, feed: bytes = b"") -> bytes:
        status, printed, complaint = call_git(self.top, *arguments, feed=feed, seconds=_SECONDS)
        if status:
            raise MailboxError(
                f"git {arguments[0]} failed in {self.top}: {clip(one_line(complaint), 500)} "
                "Nothing was lost. Correct that and try again."
            )
        return printed

    def word(self, *arguments: str) -> str:
        """What git prints, or nothing if it fails, as it does for a setting that is not there."""
        status, printed, _ = call_git(self.top, *arguments)
        return "" if status else os.fsdecode(printed).strip()

    def listing(self, *arguments: str) -> list[tuple[list[str], str]]:
        """The columns and the name in each row that `ls-tree -z` or `ls-files -sz` prints."""
        rows = (row.partition("\t") for row in os.fsdecode(self.git(*arguments)).split("\0"))
        return [(columns.split(), name) for columns, _, name in rows if name]

    def blob_id(self, data: bytes) -> str:
        return hashlib.new(self._algorithm, b"blob %d\0%s" % (len(data), data)).hexdigest()

    @cached_property
    def _algorithm(self) -> str:
        return self.git("rev-parse", "--show-object-format").decode().strip()

    def load(self, ids: Iterable[str]) -> None:
        """Read many blobs with one process."""
        wanted = [id for id in dict.fromkeys(ids) if id not in self._blobs]
        data = self.git("cat-file", "--batch", feed="\n".join(wanted).encode()) if wanted else b""
        at = 0
        for id in wanted:
            end = data.index(b"\n", at)
            size, at = data[at:end].split()[-1], end + 1
            self._blobs[id] = None
            if size.isdigit():
                self._blobs[id], at = data[at : at + int(size)], at + int(size) + 1

    def text(self, id: str | None) -> str | None:
        self.load([id] if id else [])
        data = self._blobs[id] if id else None
        return None if data is None else as_text(data)

    @cached_property
    def tracked(self) -> dict[str, str]:
        """The vault's files that the checked-out branch tracks, each with its blob."""
        prefix = f"{self.location.inside()}/".removeprefix("./")
        rows = self.listing("--literal-pathspecs", "ls-files", "-sz", "--", prefix or ".")
        return {name.removeprefix(prefix): columns[1] for columns, name in rows}

    def committed(self, file: str) -> str | None:
        """The file's text on the checked-out branch, if that tracks it."""
        if (id := self.tracked.get(file)) and id not in self._blobs:
            self.load(self.tracked.values())
        return self.text(id)

    def was_ever_committed(self, file: str, text: str) -> bool:
        """Whether git may have put this text into the folder, rather than a person."""
        blobs = {self.blob_id(as_bytes(text.replace("\n", end))) for end in ("\n", "\r\n")}
        self.load(blobs)
        if not (wanted := [f"--find-object={b}" for b in blobs if self._blobs[b] is not None]):
            return False  # as for nearly every edit, which spares a walk through the history
        log = ["--literal-pathspecs", "log", "--all", "-1", "--full-history", "--format=%H"]
        return bool(self.git(*log, *wanted, "--", f"{self.location.inside()}/{file}"))
