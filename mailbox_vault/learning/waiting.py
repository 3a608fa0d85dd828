"""Which finished sessions are still to be read, and in which order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from mailbox_vault.core import times
from mailbox_vault.core.file_stamp import FileStamp, file_stamp
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs, sweep
from mailbox_vault.learning.turns import Turn, is_turn, turn_of
from mailbox_vault.memory.formats.entries import stated_ids
from mailbox_vault.memory.formats.filenames import folded
from mailbox_vault.memory.store.captured import ids_captured_here
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.sync.last_sync import LastSync

_MOST_CHARS = 16_000
"""A session with more text than this is split, between two turns."""
_RECENT = timedelta(days=7)
_FILES_COUNTED = 100


class Piece(NamedTuple):
    """The turns of one job, oldest first: a session with its unnamed subagents, or some of it."""

    session: str
    turns: list[Turn]
    is_last: bool

    @property
    def ids(self) -> list[str]:
        return [turn.record.id for turn in self.turns]

    @property
    def key(self) -> str:
        return self.turns[0].record.id

    @property
    def time(self) -> datetime:
        return self.turns[-1].record.time

    def is_backlog(self) -> bool:
        """Whether it was imported, or is old. Such work must not delay today's."""
        return bool(self.turns[0].record.field("source")) or self.time < times.now() - _RECENT


class Waiting:
    """Looks for unread turns. Asked again, it reads only the files that have changed."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._files: dict[str, tuple[FileStamp | None, list[Turn]]] = {}
        self.running = 0
        """How many sessions had unread turns at the last look, but had not ended."""

    def pieces(self, read: Collection[str]) -> list[Piece]:
        """Recent sessions in the order of their ends, and then the backlog in its order."""
        sessions: dict[str, list[Turn]] = defaultdict(list)
        for turn in self._unread(read):
            sessions[_session_of(turn)].append(turn)
        live = sessions.keys() & self._live_runs()
        self.running = len(live)
        found = [
            piece
            for key, turns in sessions.items()
            if key not in live
            for piece in split(key, turns)
        ]
        return sorted(found, key=lambda one: (one.is_backlog(), one.turns[-1].record.order()))

    def count(self, read: Collection[str], most: int) -> int:
        """How many finished sessions are unread, up to `most`. Only the latest files are opened."""
        location = self._location
        snapshot = Snapshot(location)
        files = [file for mailbox in all_mailboxes(location) for file in mailbox.captured_files()]
        stamps = {file: file_stamp(location.path(file)) for file in files}
        written = {file: stamp.modified_ns for file, stamp in stamps.items() if stamp}
        live = self._live_runs()
        sessions: set[str] = set()
        for file in nlargest(_FILES_COUNTED, written, key=written.__getitem__):
            turns = self._turns_in(snapshot, file, read)
            sessions |= {_session_of(turn) for turn in turns if turn.record.id not in read} - live
            if len(sessions) >= most:
                return most
        return len(sessions)

    def _live_runs(self) -> set[str]:
        running = runs.find_all(self._location)
        return {run.key for run in running if not sweep.has_ended(self._location, run)}

    def _unread(self, read: Collection[str]) -> list[Turn]:
        snapshot = Snapshot(self._location)
        found: dict[str, Turn] = {}
        for mailbox in all_mailboxes(self._location):
            for file in mailbox.captured_files():
                stamp = file_stamp(self._location.path(file))
                if file not in self._files or self._files[file][0] != stamp:
                    self._files[file] = stamp, self._turns_in(snapshot, file, read)
                found |= {turn.record.id: turn for turn in self._files[file][1]}
        return [turn for id, turn in found.items() if id not in read]

    def _turns_in(self, snapshot: Snapshot, file: str, read: Collection[str]) -> list[Turn]:
        if all(id in read for id in stated_ids(snapshot.text(file))):
            return []
        records = list(filter(is_turn, snapshot.records(file)))
        if folded(file) in self._shared_files:  # a teammate's words are not this user's
            own = ids_captured_here(self._location)
            records = [record for record in records if record.id in own]
        return list(filter(None, (turn_of(snapshot, record) for record in records)))

    @cached_property
    def _shared_files(self) -> set[str]:
        """The files that `sync` or a commit may have brought."""
        from mailbox_vault.memory.backup.git_objects import GitObjects  # `status` seldom needs it

        committed = GitObjects(self._location).tracked if self._location.home else {}
        return {*LastSync(self._location).blobs, *map(folded, committed)}


def _session_of(turn: Turn) -> str:
    return turn.record.session() or turn.record.file


def split(session: str, turns: list[Turn]) -> list[Piece]:
    """A session's turns in time order, in as few pieces as the limit allows."""
    groups: list[list[Turn]] = [[]]
    size = 0
    for turn in sorted(turns, key=lambda turn: turn.record.order()):
        if groups[-1] and size + turn.size() > _MOST_CHARS:
            groups.append([])
            size = 0
        groups[-1].append(turn)
        size += turn.size()
    return [Piece(session, group, is_last=group is groups[-1]) for group in groups]
