"""An agent's newest findings, without reading the rest of its history."""

from __future__ import annotations

import os
from bisect import insort
from datetime import timedelta
from itertools import groupby

from mailbox_vault.core.times import stamp
from mailbox_vault.memory.formats.filenames import MARKER_END, holds_findings
from mailbox_vault.memory.formats.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from mailbox_vault.memory.store.mailboxes import Mailbox
    from mailbox_vault.memory.store.reader import Reader

# A file is named for its writer's local date, which ends up to 36 hours after that date's 00:00Z.
_LONGEST_DAY = timedelta(hours=36)
# People also add today's finding to a file from a few days ago.
_ALWAYS_READ = 10


def newest_first(mailbox: Mailbox, reader: Reader) -> Iterator[Record]:
    """Every finding in the mailbox, withdrawn or not. Files are read as they are needed."""
    return merged(written(mailbox, reader, reader.records), captured(mailbox, reader))


def merged(first: Iterator[Record], second: Iterator[Record]) -> Iterator[Record]:
    """Two streams that are newest first, as one."""
    other = next(second, None)
    for record in first:
        while other and other.order() > record.order():
            yield other
            other = next(second, None)
        yield record
    if other:
        yield other
        yield from second


def captured(mailbox: Mailbox, reader: Reader) -> Iterator[Record]:
    """Those in the folder of captured text."""
    waiting: list[Record] = []
    for file in last_written(mailbox, reader):
        if records := reader.records(file):
            latest = max(record.time for record in records)
            while waiting and waiting[-1].time > latest:
                yield waiting.pop()
            for record in records:
                insort(waiting, record, key=Record.order)
    yield from reversed(waiting)


def last_written(mailbox: Mailbox, reader: Reader) -> Iterator[str]:
    """The files of captured text by day, and within a day the last one added to first."""
    root = mailbox.location.root
    files = sorted(mailbox.captured_files(reader.problems), reverse=True)
    if mailbox.folders[1:]:
        files.sort(key=_day, reverse=True)
    for _, of_day in groupby(files, _day):
        yield from sorted(of_day, key=lambda file: (_changed(f"{root}/{file}"), file), reverse=True)


def _day(file: str) -> str:
    return file.rpartition("/")[2][:10]


def _changed(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def written(
    mailbox: Mailbox, reader: Reader, read: Callable[[str], list[Record]]
) -> Iterator[Record]:
    """Those in the mailbox's own files, where format 1 also kept captured reports."""
    waiting: list[Record] = []
    dated: list[str] = []
    for folder, listed in mailbox.listings(reader.problems):
        inside = [name for name in listed if not name.endswith(MARKER_END)]  # one for each run
        # A rough test, because it is made on every name of ten years.
        undated = {name for name in inside if not "1970-" < name < "2100-" or name[4:5] != "-"}
        for name in filter(holds_findings, undated):
            waiting += read(f"{folder}/{name}")
        dated += [f"{name}/{folder}" for name in inside if name not in undated]
    waiting.sort(key=Record.order)
    opened = 0
    for place in sorted(dated, reverse=True):
        name, _, folder = place.partition("/")
        if holds_findings(name):
            opened += 1
            while opened > _ALWAYS_READ and waiting and _is_after(waiting[-1], name[:10]):
                yield waiting.pop()
            for record in read(f"{folder}/{name}"):
                insort(waiting, record, key=Record.order)
    yield from reversed(waiting)


def _is_after(record: Record, day: str) -> bool:
    """Whether the finding is later than anything that a file of that day can hold."""
    return stamp(record.time - _LONGEST_DAY)[:10] >= day
