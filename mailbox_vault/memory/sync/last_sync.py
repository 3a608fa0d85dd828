"""What the remote had at the last sync, which says without git whether anything is waiting."""

from __future__ import annotations

import json
import os

from mailbox_vault.core import files
from mailbox_vault.core.file_stamp import SETTLING_NS
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.json_text import json_object
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.sync import shared_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location

_LAST_SYNC = "last-sync.json"


class LastSync:
    __slots__ = ("_path", "blobs", "has_pushed", "hashes", "time")

    def __init__(self, location: Location) -> None:
        self._path = location.store(_LAST_SYNC)
        noted = json_object(files.read_text(self._path))
        self.blobs: dict[str, str] = noted.get("blobs", {})
        """The remote's files, by folded name."""
        self.hashes: dict[str, str] = noted.get("hashes", {})
        """Those files as the vault names them: their hash there, or nothing if it had more."""
        self.time: int = noted.get("time", 0)
        self.has_pushed: bool = noted.get("has_pushed", False)

    def save(self) -> None:
        noted = {name: getattr(self, name) for name in self.__slots__[1:]}
        files.write_atomically(self._path, json.dumps(noted))


def unsent(location: Location) -> int:
    """How many files have changes that the remote lacks. None do where there is no remote."""
    choices = location.choices()
    if not (choices.get("untracked") and location.home and location.home.remotes()):
        return 0
    last, share = LastSync(location), bool(choices.get("share_captured"))
    own = listing.every_file(location, captured=share)
    count = 0
    for file in {*own, *last.hashes}:
        try:
            if not (known := last.hashes.get(file)):
                count += known == "" or shared_files.is_shared(file, share_captured=share)
            elif os.stat(path := location.path(file)).st_ctime_ns > last.time - SETTLING_NS:
                count += short_hash(files.read_bytes(path)) != known
        except OSError:
            count += 1
    return count
