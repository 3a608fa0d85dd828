"""An agent's findings, newest first, with each file read only when its turn comes."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import groupby

from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.times import stamp
from mailbox_vault.memory.formats.filenames import MARKER_END, holds_findings
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.reader import Reader

# A file is named for its writer's local date, which ends up to 36 hours after that date's 00:00Z.
_LONGEST_DAY = timedelta(hours=36)
# People also add today's finding to a file from a few days ago.
_FILES_ALWAYS_READ = 10


def merged(first: Iterator[Record], second: Iterator[Record]) -> Iterator[Record]:
    """Merge two streams that are newest first into one."""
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
    """The findings in the mailbox's folder of captured text."""
    return _in_files(last_written(mailbox, reader), reader)


def lessons(mailbox: Mailbox, reader: Reader) -> Iterator[Record]:
    """Its lessons. The file of rules, which may be of any day, sorts before the days' files."""
    files = sorted(mailbox.lesson_files(reader.problems), key=_day_of, reverse=True)
    return _in_files(files, reader)


def _in_files(latest_first: Iterable[str], reader: Reader) -> Iterator[Record]:
    waiting: list[Record] = []  # read but not yet given, oldest first
    for file in latest_first:
        records = reader.records(file)
        if not records:
            continue
        latest = max(record.time for record in records)
        while waiting and waiting[-1].time > latest:
            yield waiting.pop()
        for record in records:
            insort(waiting, record, key=Record.order)
    yield from reversed(waiting)


def last_written(mailbox: Mailbox, reader: Reader) -> Iterator[str]:
    """The files of captured text, latest day first, and within a day the last one added to."""

    def last_change(file: str) -> tuple[int, str]:
        found = file_stamp(f"{mailbox.location.root}/{file}")
        return (found.modified_ns if found else 0), file

    files = sorted(mailbox.captured_files(reader.problems), reverse=True)
    if mailbox.has_twins():
        files.sort(key=_day_of, reverse=True)
    for _, files_of_day in groupby(files, _day_of):
        yield from sorted(files_of_day, key=last_change, reverse=True)


def written(
    mailbox: Mailbox, reader: Reader, read: Callable[[str], list[Record]]
) -> Iterator[Record]:
    """The findings in the mailbox's own files, where format 1 also kept captured reports."""
    waiting: list[Record] = []  # read but not yet given, oldest first
    dated: list[tuple[str, str]] = []
    for folder, names in mailbox.listings(reader.problems):
        for name in names:
            if name.endswith(MARKER_END):
                continue
            # A rough test for a date, because it is made on every name of ten years.
            if "1970-" < name < "2100-" and name[4:5] == "-":
                dated.append((name, folder))
            elif holds_findings(name):
                waiting += read(f"{folder}/{name}")
    waiting.sort(key=Record.order)
    opened = 0
    for name, folder in sorted(dated, reverse=True):
        if not holds_findings(name):
            continue
        opened += 1
        while opened > _FILES_ALWAYS_READ and waiting and _is_after(waiting[-1], name[:10]):
            yield waiting.pop()
        for record in read(f"{folder}/{name}"):
            insort(waiting, record, key=Record.order)
    yield from reversed(waiting)


def _day_of(file: str) -> str:
    return file.rpartition("/")[2][:10]


def _is_after(record: Record, day: str) -> bool:
    """Whether the finding is later than anything that a file of that day can hold."""
    return stamp(record.time - _LONGEST_DAY)[:10] >= day
