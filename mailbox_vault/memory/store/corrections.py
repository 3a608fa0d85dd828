"""Finding the entries that say that they correct another.

A commit may hold such an entry without its ledger line, and the correction must count all the same.
A correction is never older than what it corrects, so only the days since then are read. Where that
is much work, the result is cached in the vault's state until the files change.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from datetime import date

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.file_stamp import file_stamp, settled_before
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.names import agent_folders
from mailbox_vault.core.times import stamp
from mailbox_vault.memory.formats.entries import may_have_field
from mailbox_vault.memory.formats.filenames import DAILY_END
from mailbox_vault.memory.store.ledger import SUPERSEDE, Line
from mailbox_vault.memory.store.reader import Reader

Claims = list[list[str]]
"""For each correction in a file: its id, its time, and the id of what it corrects."""

_CACHE = "corrections.json"
# Work is counted in bytes looked through. Other steps count as the bytes that take as long.
_WORK_OF_OPENING = 16 << 10
_WORK_OF_A_STAMP = 2 << 10
_WORK_WORTH_CACHING = 512 << 10
_DAY_NS = 86_400 * 10**9
_MOST_DAYS_GUESSED = 20


class StatedCorrections:
    """Reads the days' files from the newest backwards, as far as it is asked to."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._started = time.time_ns()
        self._settled_before = settled_before()
        self._folders = agent_folders(location.root)
        self._cached: dict[str, Claims] = {}
        self._cached_at = 0
        self._load_cache()
        self._unread = sorted({pair for folder in self._folders for pair in self._days(folder)})
        """The name and the file of each day that has not been looked at, oldest first."""
        self._claims: dict[str, Claims] = {}
        self._work = 0

    def since(self, day: date) -> list[Line]:
        """A ledger line for each correction of this day or later that no earlier call gave."""
        first_name = day.isoformat()
        lines = []
        while self._unread:
            name, file = self._unread[-1]
            # A cache has to be complete, so once one is worth making, every day is read.
            if name < first_name and self._work <= _WORK_WORTH_CACHING:
                break
            self._unread.pop()
            for id, when, wrong in self._claims_in(file):
                fields = {"id": wrong, "file": "", "time": when, "with": id, "with_file": file}
                lines.append(Line({"op": SUPERSEDE, **fields}))
        if self._work > _WORK_WORTH_CACHING:
            self._work = 0
            self._save_cache()
        return lines

    def _days(self, folder: str) -> list[tuple[str, str]]:
        """The name and the file of each day in a mailbox that may hold a correction."""
        path = self._location.path(folder)
        since_cached = range(self._cached_at - _DAY_NS, self._started + 2 * _DAY_NS, _DAY_NS)
        try:
            # Git and editors replace a file, which changes its folder. We append to today's only.
            # So in an unchanged folder, only the last days can hold what the cache does not.
            if len(since_cached) <= _MOST_DAYS_GUESSED and self._is_cached(path):
                names = [_utc_date(moment) + DAILY_END for moment in since_cached]
                names += [f.partition("/")[2] for f in self._cached if f.startswith(f"{folder}/")]
            else:
                names = os.listdir(path)
        except OSError:
            return []
        return [(name, f"{folder}/{name}") for name in names if name[10:] == DAILY_END]

    def _claims_in(self, file: str) -> Claims:
        path = f"{self._location.root}/{file}"
        try:
            claims = self._cached.get(file, []) if self._is_cached(path) else self._read(file, path)
        except OSError:
            return []
        if claims:
            self._claims[file] = claims
        else:
            self._work += _WORK_OF_A_STAMP
        return claims

    def _read(self, file: str, path: str) -> Claims:
        data = read_bytes(path)
        self._work += _WORK_OF_OPENING + len(data)
        if not may_have_field(data, "supersedes"):
            return []
        claims = []
        for record in Reader(self._location).skimmed(file):
            wrong = record.field("supersedes")
            if wrong and wrong != record.id:
                claims.append([record.id, stamp(record.time), wrong])
        return claims

    def _is_cached(self, path: str) -> bool:
        """Whether a file or folder is as it was when the cache was made."""
        found = file_stamp(path)
        return found is not None and max(found.changed_ns, found.modified_ns) < self._cached_at

    def _load_cache(self) -> None:
        try:
            cache = json_object(read_bytes(self._location.state(_CACHE)))
        except OSError:
            return
        made_at = cache.get("at")
        claims = cache.get("claims")
        if not isinstance(made_at, int) or not isinstance(claims, dict):
            return
        if cache.get("folders") == self._folders and made_at <= self._started:
            self._cached = claims
            self._cached_at = made_at

    def _save_cache(self) -> None:
        """Save without syncing or locking: a lost or older cache only costs a reader time."""
        cache = {"at": self._settled_before, "folders": self._folders, "claims": self._claims}
        draft = self._location.state(f"{_CACHE}.{os.urandom(4).hex()}")
        try:
            self._location.prepare()
            with open(draft, "w") as file:
                file.write(json.dumps(cache))
            system.replace(draft, self._location.state(_CACHE))
        except (OSError, MailboxError):
            with suppress(OSError):
                system.unlink(draft)


def _utc_date(moment_ns: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment_ns / 1e9))
