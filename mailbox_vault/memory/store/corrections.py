"""Entries that say that they correct another. A commit may hold one without its ledger line.

A correction is never older than what it corrects, so only the days since then are looked at.
What many or large files said is kept in the vault's state, until they change.
"""

from __future__ import annotations

import json
import os
import time

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.file_stamp import settled_before
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.names import agent_folders
from mailbox_vault.core.times import stamp
from mailbox_vault.memory.formats.filenames import DAILY_END
from mailbox_vault.memory.store.ledger import SUPERSEDE, Line
from mailbox_vault.memory.store.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location

_KEPT = "corrections.json"
# Work is counted in bytes looked through. Opening a file, or asking for its time, takes as long as:
_OPENING, _ASKING = 16 << 10, 2 << 10
_WORTH_KEEPING = 512 << 10
_DAY_NS = 86_400 * 10**9
_MOST_DAYS = 20


class Corrections:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._started = time.time_ns()
        self._settled = settled_before()
        self._folders = agent_folders(location.root)
        self._kept: dict[str, list[list[str]]] = {}
        """For a file, each correction's id and time, and the id of what it corrects."""
        self._kept_at = 0
        self._take_kept()
        self._unseen = sorted({x for folder in self._folders for x in self._day_files(folder)})
        self._claims: dict[str, list[list[str]]] = {}
        self._work = 0

    def since(self, day: str) -> list[Line]:
        """The lines that the files of this day and later call for, less those given before."""
        lines = []
        # Once the answer is worth keeping, it is made complete.
        while self._unseen and (self._unseen[-1][0] >= day or self._work > _WORTH_KEEPING):
            file = self._unseen.pop()[1]
            for id, when, wrong in self._in_file(file):
                fields = {"id": wrong, "file": "", "time": when, "with": id, "with_file": file}
                lines.append(Line({"op": SUPERSEDE, **fields}))
        if self._work > _WORTH_KEEPING:
            self._keep()
        return lines

    def _take_kept(self) -> None:
        try:
            kept = json_object(read_bytes(self._location.state(_KEPT)))
        except OSError:
            return
        match kept:
            case {"at": int(at), "claims": dict(claims), "folders": self._folders}:
                self._kept, self._kept_at = (claims, at) if at <= self._started else ({}, 0)

    def _day_files(self, folder: str) -> list[tuple[str, str]]:
        """Those that may hold a correction, each after its name."""
        path = self._location.path(folder)
        days = range(self._kept_at - _DAY_NS, self._started + 2 * _DAY_NS, _DAY_NS)
        try:
            # Git and editors replace a file, which changes its folder. We append to today's only.
            if len(days) <= _MOST_DAYS and _changed(path) < self._kept_at:
                names = [time.strftime("%Y-%m-%d", time.gmtime(t / 1e9)) + DAILY_END for t in days]
                names += [f.partition("/")[2] for f in self._kept if f.startswith(f"{folder}/")]
            else:
                names = os.listdir(path)
        except OSError:
            return []
        return [(name, f"{folder}/{name}") for name in names if name[10:] == DAILY_END]

    def _in_file(self, file: str) -> list[list[str]]:
        path = f"{self._location.root}/{file}"
        try:
            is_known = _changed(path) < self._kept_at
            claims = self._kept.get(file, []) if is_known else self._read(file, path)
        except OSError:
            return []
        if claims:
            self._claims[file] = claims
        else:
            self._work += _ASKING
        return claims

    def _read(self, file: str, path: str) -> list[list[str]]:
        data = read_bytes(path)
        self._work += _OPENING + len(data)
        if b'"supersedes":' not in data and b"\0" not in data:
            return []
        said = ((r, r.field("supersedes")) for r in Reader(self._location).skimmed(file))
        return [[r.id, stamp(r.time), wrong] for r, wrong in said if wrong and wrong != r.id]

    def _keep(self) -> None:
        """Not synced and not locked: a lost or older copy only costs the next reader time."""
        self._work = 0
        kept = {"at": self._settled, "folders": self._folders, "claims": self._claims}
        draft = self._location.state(f"{_KEPT}.{os.urandom(4).hex()}")
        try:
            self._location.prepare()
            with open(draft, "w") as file:
                file.write(json.dumps(kept))
            os.replace(draft, self._location.state(_KEPT))
        except (OSError, MailboxError):
            if os.path.exists(draft):
                os.unlink(draft)


def _changed(path: str) -> int:
    found = os.stat(path)
    return max(found.st_ctime_ns, found.st_mtime_ns)
