"""Reading the vault's files as findings, before the ledger is asked whether they stand."""

from __future__ import annotations

import os
from datetime import UTC, datetime, timedelta

from mailbox_vault.core import names
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import reason
from mailbox_vault.core.file_stamp import FileStamp, file_stamp, settled_before
from mailbox_vault.core.files import read_bytes, read_text
from mailbox_vault.core.git import find_repo, run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.times import local_date, parse_time, stamp
from mailbox_vault.memory.formats.filenames import agent_of, is_captured, is_daily, starts_with_date
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record, entries_by_id
from mailbox_vault.memory.store.mailboxes import Mailbox

_SKIMMED_FROM_BYTES = 128 << 10
_REPORTS_WHEN_SKIMMING = 6
_MOST_CACHED_BYTES = 32 << 20
_CHARS_SEARCHED_FOR_A_TIME = 50_000
# Time zones span 26 hours. So by our clock, this is when somebody's day can begin and end.
_EARLIEST_IN_DAY = timedelta(hours=-26)
_LATEST_IN_DAY = timedelta(hours=24 + 26)


class FileCache:
    """Parsed files, kept while they are unchanged: an open page asks for them every two seconds.

    Threads share it without a lock. At worst, a file is parsed twice.
    """

    def __init__(self) -> None:
        self._files: dict[str, tuple[FileStamp, list[Record]]] = {}
        self._bytes = 0

    def get(self, file: str, current: FileStamp) -> list[Record] | None:
        """The file's records, if they were parsed when it had this stamp."""
        cached_stamp, records = self._files.get(file, (None, None))
        return records if cached_stamp == current else None

    def add(self, file: str, current: FileStamp, records: list[Record]) -> None:
        if self._bytes > _MOST_CACHED_BYTES:
            self._files = {}
            self._bytes = 0
        self._files[file] = (current, records)
        self._bytes += current.size


class Reader:
    """Reads files of findings, each once, and notes in `problems` what it could not read."""

    def __init__(self, location: Location, cache: FileCache | None = None) -> None:
        self.location = location
        self.problems: dict[str, str] = {}
        self._cache = cache
        self._parsed: dict[str, list[Record]] = {}
        self._skimmed: dict[tuple[str, str | None], list[Record]] = {}
        self._commit_times: dict[str, dict[str, datetime]] = {}

    def text(self, file: str) -> str:
        """The file's text, which is empty if the file is missing or cannot be read."""
        path = self.location.path(file)
        try:
            text = read_text(path)
            if not text and os.path.islink(path):
                os.stat(path)  # raises for a link that leads nowhere, which is not an empty file
        except OSError as error:
            self.problems[file] = reason(error)
            return ""
        except ValueError:
            return ""  # a ledger line names what no file can be called
        return text

    def document(self, mailbox: Mailbox, name: str) -> str:
        return mailbox.document(name, self.text)

    def records(self, file: str) -> list[Record]:
        """The findings in a file, in its order."""
        current = file_stamp(self.location.path(file)) if self._cache else None
        if not self._cache or not current:
            return self._parse_once(file)
        records = self._cache.get(file, current)
        if records is None:
            is_settled = current.changed_ns < settled_before()
            records = self._parse_once(file)
            if is_settled and file not in self.problems:
                self._cache.add(file, current, records)
        return records

    def _parse_once(self, file: str) -> list[Record]:
        if file not in self._parsed:
            self._parsed[file] = self.parse(file, self.text(file))
        return self._parsed[file]

    def skimmed(self, file: str, id: str | None = None) -> list[Record]:
        """Like `records`, but quicker on a large day's file, where format 1 kept captured reports.

        Of such a file it gives the entry with this id, or else the written findings and the last
        few reports.
        """
        if (file, id) not in self._skimmed:
            self._skimmed[file, id] = self._skim(file, id) or self.records(file)
        return self._skimmed[file, id]

    def _skim(self, file: str, wanted_id: str | None) -> list[Record]:
        if file in self._parsed or not is_daily(file.rpartition("/")[2]):
            return []
        path = self.location.path(file)
        try:
            if os.stat(path).st_size < _SKIMMED_FROM_BYTES:
                return []
            data = read_bytes(path)
        except (OSError, ValueError):
            return []
        from mailbox_vault.memory.formats.skim import skim

        reports_seen = 0

        def is_wanted(id: str, is_report: bool) -> bool:
            """Asked for each entry, from the end of the file."""
            nonlocal reports_seen
            if wanted_id:
                return id == wanted_id
            if not is_report:
                return True
            reports_seen += 1
            return reports_seen <= _REPORTS_WHEN_SKIMMING

        return self.parse(file, decode(skim(data, is_wanted)))

    def find(self, id: str, file: str) -> Record | None:
        """The finding that a ledger line or the index points to."""
        parts = file.replace("\\", "/").split("/")
        if len(parts) < 2 or any(not part or part.startswith(".") for part in parts):
            return None
        if not os.path.exists(self.location.path(file)):
            parts[0] = self._folder_as_spelled_here(parts[0])
        file = "/".join(parts)
        already_read = self._skimmed.get((file, None), [])
        return _with_id(id, already_read) or _with_id(id, self.skimmed(file, id))

    def _folder_as_spelled_here(self, agent: str) -> str:
        mailbox = Mailbox(self.location, agent)
        return mailbox.name if mailbox.exists() else agent

    def parse(self, file: str, text: str) -> list[Record]:
        """The findings that the file would hold if this were its text."""
        if not text.strip():
            return []
        name = file.rpartition("/")[2]
        if not (is_daily(name) or is_captured(file)):
            return [self._report(file, text)]
        day = name[:10]
        entries = entries_by_id(agent_of(file), day, text)
        stated_times = [parse_time(entry.time_text or "", day=day) for entry in entries.values()]
        # Without a time of its own, an entry keeps its place among its neighbours.
        first_stated = next(filter(None, stated_times), None)
        time = first_stated or _start_of_day(name) or self._last_change(file)
        records = []
        for position, (id, entry) in enumerate(entries.items()):
            time = stated_times[position] or time
            if entry.is_readable():
                record = Record(id, file, entry, time, _writers_day(name, time))
                record.position = position
                records.append(record)
                if entry.has_damaged_comment():
                    self.problems.setdefault(file, "an entry's comment is damaged")
            elif entry.flaw:
                self.problems[file] = entry.flaw
        return records

    def _report(self, file: str, text: str) -> Record:
        """Read a file that is one finding as a whole."""
        from mailbox_vault.memory.formats import reports

        agent, _, inside = file.partition("/")
        name = inside.rpartition("/")[2]
        entry = Entry(reports.title(text) or name[: -len(".md")].replace("_", " "))
        entry.body = text.strip("\n")
        entry.fields = {"branch": reports.branch(text)}
        time = (
            reports.field_time(text, "time")
            or parse_time(name.replace("_", " "))
            or reports.field_time(text, "date created updated")
            or parse_time(text[:_CHARS_SEARCHED_FOR_A_TIME])
            or self._last_change(file)
        )
        if stamp(time).endswith("T00:00:00Z"):  # only a date was given, which is a local one
            time = _start_of_day(stamp(time)) or time
        id = short_hash(names.fold(agent), names.clean(inside))
        record = Record(id, file, entry, time, _writers_day(name, time))
        record.is_report = True
        return record

    def _last_change(self, file: str) -> datetime:
        """When git first saw the file, or else the file's own time, which cloning resets."""
        folder, _, inside = file.partition("/")
        if folder not in self._commit_times:
            self._commit_times[folder] = _first_commit_times(self.location.path(folder))
        if inside in self._commit_times[folder]:
            return self._commit_times[folder][inside]
        try:
            return datetime.fromtimestamp(int(os.stat(self.location.path(file)).st_mtime), UTC)
        except (OSError, ValueError, OverflowError):
            return datetime.fromtimestamp(0, UTC)


def _with_id(id: str, records: list[Record]) -> Record | None:
    return next((record for record in records if record.id == id), None)


def _start_of_day(name: str) -> datetime | None:
    """Local midnight of the date that the name begins with, if that is a likely date."""
    try:
        day = datetime.fromisoformat(name[:10])
        return day.astimezone(UTC) if 1971 <= day.year <= 2400 else None
    except ValueError:
        return None


def _writers_day(name: str, time: datetime) -> str:
    """The date in a file's name, if it was that date somewhere at this time; else the local one."""
    local = local_date(time)
    if local == name[:10] or not starts_with_date(name):
        return local
    start = _start_of_day(name)
    if start and _EARLIEST_IN_DAY <= time - start <= _LATEST_IN_DAY:
        return name[:10]
    return local


def _first_commit_times(folder: str) -> dict[str, datetime]:
    """Ask git when each of the folder's files was added."""
    if not find_repo(os.path.realpath(folder)):
        return {}
    options = ("--format=%x01%at", "--name-only", "--relative", "--no-renames", "--diff-filter=A")
    log = run_git(folder, "log", "-z", *options, "--", ".") or ""
    times = {}
    for commit in log.split("\x01")[1:]:
        seconds, *files = commit.replace("\0\n", "\0").split("\0")
        if seconds.isdigit():
            times.update(dict.fromkeys(files, datetime.fromtimestamp(int(seconds), UTC)))
    return times
