"""What the remote had at the last sync, which says without git whether anything is waiting."""

from __future__ import annotations

import json
import os

from mailbox_vault.core import files
from mailbox_vault.core.file_stamp import SETTLING_NS, FileStamp
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.formats.filenames import MARKER_END, is_captured
from mailbox_vault.memory.sync.news import LAST_SYNC
from mailbox_vault.memory.sync.outgoing import Outgoing


class LastSync:
    def __init__(self, location: Location) -> None:
        self._location = location
        saved = json_object(files.read_text(location.store(LAST_SYNC)))
        self.blobs: dict[str, str] = saved.get("blobs", {})
        """The id of each of the remote's files, by folded name."""
        self.hashes: dict[str, str] = saved.get("hashes", {})
        """The hash that each of those had in the vault. It is empty if changes were left unsent."""
        self.time: int = saved.get("time", 0)
        self.has_pushed: bool = saved.get("has_pushed", False)
        self.remote: str | None = saved.get("remote", None if self.blobs else "")
        """The remote that this clone stays with, if any. None if an earlier release has synced."""

    def save(self) -> None:
        saved = {
            "blobs": self.blobs,
            "has_pushed": self.has_pushed,
            "hashes": self.hashes,
            "remote": self.remote,
            "time": self.time,
        }
        files.write_atomically(self._location.store(LAST_SYNC), json.dumps(saved))

    def has_changed(self, file: str) -> bool:
        """Whether one of the files in `hashes` differs from what the remote had."""
        if not self.hashes[file]:
            return True
        path = self._location.path(file)
        try:
            if FileStamp(os.stat(path)).changed_ns <= self.time - SETTLING_NS:
                return False
            return short_hash(files.read_bytes(path)) != self.hashes[file]
        except OSError:
            return True


def unsent(location: Location) -> int:
    """How many files have changes that the remote lacks. None do where there is no remote."""
    if not (location.is_untracked() and location.has_remote()):
        return 0
    last = LastSync(location)
    outgoing = Outgoing(location)
    changed = [f for f in last.hashes if outgoing.may_send_from(f) and last.has_changed(f)]
    new = [
        file
        for file in listing.every_file(location, captured=outgoing.shares_captured)
        if file not in last.hashes and _has_text_to_send(outgoing, location, file)
    ]
    return len(changed) + len(new)


def may_have_sent_captured(location: Location) -> bool:
    if location.choices().get("share_captured"):
        return True
    return any(map(is_captured, LastSync(location).blobs))


def _has_text_to_send(outgoing: Outgoing, location: Location, file: str) -> bool:
    try:
        # Every run leaves a marker, and most have only their title, which is not worth sending.
        if file.endswith(MARKER_END) and files.read_bytes(location.path(file)).count(b"#") <= 1:
            return False
        if not outgoing.may_send_from(file):
            return False
        return bool(outgoing.text_to_send(file, files.read_text(location.path(file))))
    except OSError:
        return outgoing.may_send_from(file)
