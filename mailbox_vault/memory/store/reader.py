"""Parsed files, kept while they are unchanged: an open page asks for them every two seconds."""

from __future__ import annotations

import os
from datetime import UTC, datetime

from mailbox_vault.core import names
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import reason
from mailbox_vault.core.file_stamp import settled_before
from mailbox_vault.core.files import read_bytes, read_text
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.times import local_date, parse_time, stamp
from mailbox_vault.memory.formats.filenames import agent_of, is_captured, is_daily, starts_with_date
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record, identify
from mailbox_vault.memory.store.mailboxes import Mailbox

_LARGE = 128 << 10
_LAST_REPORTS = 6


_MOST_BYTES = 32 << 20


class FileCache:
    """Threads share it without a lock: at worst a file is parsed twice."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[tuple[int, int, int], list[Record]]] = {}
        self._bytes = 0

    def records(self, reader: Reader, file: str) -> list[Record]:
        try:
            found = os.stat(reader.location.path(file))
        except (OSError, ValueError):
            return Reader.records(reader, file)
        signature = found.st_size, found.st_mtime_ns, found.st_ctime_ns
        if (kept := self._files.get(file)) and kept[0] == signature:
            return kept[1]
        is_settled = found.st_ctime_ns < settled_before()
        records = Reader.records(reader, file)
        if is_settled and file not in reader.problems:
            if self._bytes > _MOST_BYTES:
                self._files, self._bytes = {}, 0
            self._files[file] = signature, records
            self._bytes += found.st_size
        return records


class Reader:
    """Reads files of findings, each once, and notes what it could not read."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.problems: dict[str, str] = {}
        self._files: dict[str, list[Record]] = {}
        self._skimmed: dict[tuple[str, str | None], list[Record]] = {}
        self._commit_times: dict[str, dict[str, datetime]] = {}

    def text(self, file: str) -> str:
        path = self.location.path(file)
        try:
            if not (text := read_text(path)) and os.path.islink(path):
                os.stat(path)  # a link that leads nowhere is not an empty file
        except OSError as error:
            self.problems[file] = reason(error)
            return ""
        except ValueError:
            return ""  # a ledger line names what no file can be called
        return text

    def document(self, mailbox: Mailbox, name: str) -> str:
        texts = (self.text(f"{folder}/{name}") for folder in mailbox.folders)
        return "\n\n".join(text.strip("\n") for text in texts if text.strip())

    def records(self, file: str) -> list[Record]:
        if file not in self._files:
            self._files[file] = self.parse(file, self.text(file))
        return self._files[file]

    def skimmed(self, file: str, id: str | None = None) -> list[Record]:
        """The records, but of a large day's captured reports only the last few and this one."""
        if (file, id) not in self._skimmed:
            self._skimmed[file, id] = self._skim(file, id) or self.records(file)
        return self._skimmed[file, id]

    def _skim(self, file: str, wanted: str | None) -> list[Record]:
        path, name = self.location.path(file), file.rpartition("/")[2]
        try:
            if file in self._files or os.stat(path).st_size < _LARGE or not is_daily(name):
                return []
            data = read_bytes(path)
        except (OSError, ValueError):
            return []
        from mailbox_vault.memory.formats.skim import skim

        last = iter(range(_LAST_REPORTS))

        def is_wanted(id: str, is_captured: bool) -> bool:
            return id == wanted if wanted else not is_captured or next(last, None) is not None

        return self.parse(file, decode(skim(data, is_wanted)))

    def find(self, id: str, file: str) -> Record | None:
        """The finding that a ledger line or the index points to."""
        parts = file.replace("\\", "/").split("/")
        if len(parts) < 2 or any(part[:1] in ("", ".") for part in parts):
            return None
        if not os.path.exists(self.location.path(file)):
            spelled = names.agent_folders(self.location.root)
            parts[0] = next((f for f in spelled if names.fold(f) == names.fold(parts[0])), parts[0])
        file = "/".join(parts)
        seen = self._skimmed.get((file, None), [])
        found = next((record for record in seen if record.id == id), None)
        return found or next((r for r in self.skimmed(file, id) if r.id == id), None)

    def parse(self, file: str, text: str) -> list[Record]:
        if not text.strip():
            return []
        name = file.rpartition("/")[2]
        if not (is_daily(name) or is_captured(file)):
            return [self._report(file, text)]
        entries = identify(agent_of(file), name[:10], text)
        for entry in entries.values():
            if entry.flaw and not entry.is_readable():
                self.problems[file] = entry.flaw
        times = [parse_time(e.time_text or "", day=name[:10]) for e in entries.values()]
        # Without a time of its own, an entry keeps its place among its neighbours.
        time = next(filter(None, times), None) or _start_of_day(name) or self._last_change(file)
        records = []
        for position, (id, entry) in enumerate(entries.items()):
            time = times[position] or time
            if entry.is_readable():
                records.append(Record(id, file, entry, time, _day(name, time)))
                records[-1].position = position
        return records

    def _report(self, file: str, text: str) -> Record:
        from mailbox_vault.memory.formats import reports

        agent, _, inside = file.partition("/")
        name = inside.rpartition("/")[2]
        entry = Entry(reports.title(text) or name[:-3].replace("_", " "))
        entry.body = text.strip("\n")
        entry.fields = {"branch": reports.branch(text)}
        time = (
            reports.field_time(text, "time")
            or parse_time(name.replace("_", " "))
            or reports.field_time(text, "date created updated")
            or parse_time(text[:50_000])
            or self._last_change(file)
        )
        if stamp(time).endswith("T00:00:00Z"):
            time = _start_of_day(stamp(time)) or time
        id = short_hash(names.fold(agent), names.clean(inside))
        record = Record(id, file, entry, time, _day(name, time))
        record.is_report = True
        return record

    def _last_change(self, file: str) -> datetime:
        """When git first saw the file, else its own time, which a clone scrambles."""
        folder, _, inside = file.partition("/")
        if folder not in self._commit_times:
            self._commit_times[folder] = _commit_times(self.location.path(folder))
        if committed := self._commit_times[folder].get(inside):
            return committed
        try:
            return datetime.fromtimestamp(int(os.stat(self.location.path(file)).st_mtime), UTC)
        except (OSError, ValueError, OverflowError):
            return datetime.fromtimestamp(0, UTC)


def _start_of_day(name: str) -> datetime | None:
    try:
        day = datetime.fromisoformat(name[:10])
        return day.astimezone(UTC) if 1971 <= day.year <= 2400 else None
    except ValueError:
        return None


def _day(name: str, time: datetime) -> str:
    local = local_date(time)
    if local != name[:10] and starts_with_date(name) and (start := _start_of_day(name)):
        return name[:10] if -26 <= (time - start).total_seconds() / 3600 <= 50 else local
    return local


def _commit_times(folder: str) -> dict[str, datetime]:
    from mailbox_vault.core.git import find_repo, run_git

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
