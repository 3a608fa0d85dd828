"""The record of a running agent, which one hook leaves for the next. A quiet step imports this."""

from __future__ import annotations

import json
import os
import sys
import time

from mailbox_vault.core import system
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.files import make_folder, read_bytes, replace_unsynced
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import Lock
from mailbox_vault.hosts.events import MAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

    from mailbox_vault.core.settings import Settings
    from mailbox_vault.memory.block.rows import Row
    from mailbox_vault.memory.search.trial import Trial

RUNNING = "runs"
PAST = "past-runs"
"""The two folders of records, in the vault's state."""
EDITS = "edits"
"""A folder beside them, with an empty file `RUN.FILE` for each key in a run's `changed`."""

_FLAG = ".overlap"
PAST_KEPT = 200
_PAST_BEFORE_PRUNING = 250
_TOLD_KEPT = 100
_FILES_KEPT = 500
_ABOUT_CHARS = 200
_LIVE_SECONDS = 1800
_HOOK_STARTED_NS = time.time_ns()

_STORED_AS = {
    "answers": "left",
    "captures": "keeps",
    "chars_told": "spent",
    "identified": "settled",
    "known_ids": "known",
    "mail_token": "mail_sign",
    "needs_archive": "due",
    "prompt_hash": "searched",
    "search_retries": "tries",
    "session_mailbox": "home",
    "shown_ids": "ids",
    "told": "noted",
}
"""The attributes of `Run` that have another key in a record. Releases share these keys."""


class Run:
    """One agent, from its start to the end of its session. Every attribute is saved as JSON."""

    trial: Trial | None = None
    """Only a run that `why` has made up has one. It is never saved, and leaves no other trace."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.session = ""
        self.host = ""
        self.started = time.time()
        self.process: list[str] = []
        """The process that its session lives in, as `processes.describe` gives it."""
        self.cwd = ""
        self.captures = True
        """Whether its prompts and answers may be kept."""

        # Who it is
        self.kind = MAIN
        self.agent = ""
        """Its name, or its type."""
        self.agent_type = ""
        self.team = ""
        self.anonymous = False
        """Whether it is of a built-in type that has no mailbox."""
        self.session_mailbox = ""
        """For an anonymous agent, the mailbox of the session that spawned it."""
        self.address = ""
        """Its session's own address for mail, such as `lead@main`, if it needs one."""
        self.identified = False
        """Whether its name and task have been looked up, which cannot be done at its start."""

        # What it was asked
        self.task = ""
        """The last prompt that named a topic. Like all text here, it has its secrets masked."""
        self.asked = ""
        """The prompt of this turn."""
        self.search_retries = 0
        """How many more steps will search for the prompt, because the index was not ready."""
        self.awaits_answer = False
        self.checkout: list[str] = []
        """Where that prompt was given, as `places.checkout` names it."""

        # What it has done
        self.edited: list[str] = []
        """A hash of each file whose edit has been noted in this turn."""
        self.changed: dict[str, list[Any]] = {}
        """The arguments of an `overlaps.Edit` for each file that it has edited, by its key."""
        self.entered = ""
        """The folder where it works in this turn, if that is in a repository below the project."""
        self.must_stop = False
        """Whether it has been kept going for mail in this turn, or has handed back its report."""
        self.watched_commands = 0
        """How many more of its commands may show what works in place of one that failed."""

        # What it has been told
        self.welcomed = False
        """Whether it has had its spawn block."""
        self.loaded = ""
        """What memory it got at its latest start, in a few words for the user."""
        self.compacted = False
        """Whether its context has been compacted since then."""
        self.documents: dict[str, str] = {}
        """A hash of the `orders` that it was given, and of the `context` given or saved by it."""
        self.context_stamp: list[int] = []
        """The stamp of its mailbox's saved context, when that was last looked at."""
        self.mail_token = ""
        self.mail_time = 0.0
        """The mail's change token when the mail was last opened for it, and when that was."""
        self.watched: dict[str, list[int]] = {}
        """The ledgers that could withdraw what it was shown, with their stamps when last read."""
        self.knows_unfinished = False
        """Whether it was told of unfinished work, which its own may finish or leave behind."""
        self.overlaps_seen: list[str] = []
        """A hash for each edit by another run that it has been told of, or need not be."""
        self.told: list[dict[str, Any]] = []
        """What it was told and when, by id, for people to look at."""
        self.forget_context()

        # What it leaves
        self.answers: list[list[str]] = []
        """The id and file of each of its captured answers."""
        self.handed_back = ""
        self.sent = ""
        """What it has handed back, and what it has sent the lead, in this turn."""
        self.reports: list[str] = []
        """Reports that a hook of format 1 left to be filed."""
        self.marker = ""
        """The file that marks its end, once it has been archived."""
        self.active = False
        """Whether it has done anything since the marker was written."""
        self.needs_archive = False
        """Whether it has stopped and is still to be archived."""
        self.ended = False

    def forget_context(self) -> None:
        """Reset what we know of the agent's context, which is new or has been emptied."""
        self.shown_ids: list[str] = []
        """The findings and parts that it has been shown, in whole or in short."""
        self.known_ids: list[str] = []
        """Those that are whole in its context, its own answers among them."""
        self.chars_said: dict[str, int] = {}
        """For each of the others, how much its line held, so that a later one can go on there."""
        self.withdrawn: list[str] = []
        """Those that it has been told are wrong."""
        self.files: list[str] = []
        """The files that have been looked up for it."""
        self.mistakes_told: list[str] = []
        """The keys of the mistakes that it has been told of as it made them."""
        self.vaults: list[str] = []
        """A folder of each other repository whose vault it has been told from, the latest last."""
        self.prompt_hash = ""
        """A hash of the last prompt."""
        self.has_topic = False
        """Whether it has had a prompt that says more than a greeting does."""
        self.chars_told = 0
        self.chars_recalled = 0
        """What has counted against `mailbox.budget`."""

    @property
    def session_key(self) -> str:
        """The key of the run of its session's own agent."""
        return short_hash(self.session, "")

    @property
    def is_session(self) -> bool:
        """Whether it is its session's own agent, and not one that was started inside it."""
        return self.key == self.session_key

    @property
    def mailbox(self) -> str:
        """The mailbox that its answers go to."""
        if self.anonymous and self.session_mailbox:
            return self.session_mailbox
        return self.agent

    @property
    def mail_name(self) -> str:
        """The name under which it reads mail."""
        return self.address or self.agent

    @property
    def anonymous_type(self) -> str:
        """Its type if it has no mailbox of its own, and otherwise empty."""
        return self.agent if self.anonymous else ""

    @property
    def own_names(self) -> list[str]:
        """The names by which a user may mean it. The host calls a second scout `scout-2`."""
        first, _, number = self.agent.rpartition("-")
        return [self.agent, self.agent_type, self.mailbox, first if number.isdecimal() else ""]

    def recall_room(self, settings: Settings) -> int:
        """How many more characters the user's settings let us tell it unasked."""
        budget = settings.budget()
        if settings.is_independent(*self.own_names):
            return 0
        return sys.maxsize if budget is None else max(budget - self.chars_recalled, 0)

    def note_files(self, paths: list[str]) -> None:
        """Remember that these files have been looked up for it."""
        self.files = [*self.files, *paths][-_FILES_KEPT:]

    def note_told(self, moment: str, about: str, rows: list[Row]) -> None:
        """Remember that it has been told these rows. `history.Told` explains the arguments."""
        for row in rows:
            self.chars_told += len(row.text) + 1
            if not row.id:
                continue
            if row.id not in self.shown_ids:
                self.shown_ids.append(row.id)
            if row.is_whole:
                self.known_ids.append(row.id)
            else:
                self.chars_said[row.id] = row.chars_said
            if row.ledger not in self.watched:
                self.watched[row.ledger] = _stamp_when_read(row.ledger)
        if rows and self.captures:
            entry = {
                "time": time.time(),
                "moment": moment,
                "about": about[:_ABOUT_CHARS],
                "rows": [[row.kind, row.id, row.file] for row in rows],
                # A part's number changes when an earlier part is forgotten. Its key does not.
                "keys": {r.record.id: r.record.key for r in rows if r.record and r.record.span},
            }
            self.told = [*self.told[-_TOLD_KEPT:], entry]

    def save(self, location: Location, folder: str = RUNNING) -> None:
        """Replace its record. Hold the run's lock. Nothing is synced: a power cut ends the run."""
        record = {_STORED_AS.get(name, name): value for name, value in vars(self).items()}
        replace_unsynced(record_path(location, self.key, folder), json.dumps(record))

    def touch(self, location: Location) -> None:
        """Move `last_seen` to now, without writing the record."""
        os.utime(record_path(location, self.key))

    def last_seen(self, location: Location, folder: str = RUNNING) -> float:
        try:
            return os.stat(record_path(location, self.key, folder)).st_mtime
        except FileNotFoundError:  # another hook has just swept it
            return 0


def find(location: Location, key: str, folder: str = RUNNING) -> Run | None:
    """The run with this key, if it has a record. A missing or damaged field gets its default."""
    try:
        record = json_object(read_bytes(record_path(location, key, folder)))
    except (OSError, ValueError):
        return None
    if record.get("key") != key:
        return None
    run = Run(key)
    for name, default in vars(run).items():
        value = record.get(_STORED_AS.get(name, name))
        if type(value) is type(default):
            setattr(run, name, value)
    return run


def find_all(
    location: Location, folder: str = RUNNING, keys: Container[str] | None = None
) -> list[Run]:
    wanted = [key for key in _keys(location, folder) if keys is None or key in keys]
    found = [find(location, key, folder) for key in wanted]
    return [run for run in found if run]


def others_with(location: Location, run: Run, text: str) -> list[Run]:
    """The other running agents whose record holds the text. Only those are parsed."""
    found = []
    for key in _keys(location, RUNNING):
        if key == run.key:
            continue
        try:
            record = read_bytes(record_path(location, key))
        except OSError:
            continue
        if text.encode() in record:
            found.append(find(location, key))
    return [other for other in found if other]


def has_active_namesake(location: Location, run: Run) -> bool:
    """Whether another run of the same agent is at work."""
    others = others_with(location, run, json.dumps(run.agent))
    return any(other.agent == run.agent and other.active and not other.ended for other in others)


def is_live(location: Location, run: Run) -> bool:
    """Whether a session is surely open, or a subagent or teammate surely at work."""
    from mailbox_vault.core import processes

    is_alive = processes.is_alive(run.process)
    if run.ended or is_alive is False:
        return False
    is_recent = time.time() - run.last_seen(location) < _LIVE_SECONDS
    if not run.is_session:
        return run.active and is_recent  # one that is cut off has no event for its end
    return is_alive or is_recent


def _keys(location: Location, folder: str) -> list[str]:
    try:
        files = os.listdir(location.state(folder))
    except OSError:
        return []
    return [file.removesuffix(".json") for file in files if file.endswith(".json")]


def lock_run(location: Location, key: str) -> Lock:
    """The lock that keeps other hooks away from one run."""
    location.prepare()
    make_folder(location.state(RUNNING))
    return location.lock(f"{RUNNING}/{key}")


def retire(location: Location, run: Run) -> None:
    """Move the run among the past ones, and drop the oldest of those.

    What it was told is kept for a resumed session, and for people to look at.
    """
    run.ended = True
    run.task = run.asked = run.address = ""
    run.changed = {}
    folder = location.state(PAST)
    make_folder(folder)
    run.save(location, PAST)
    remove(location, run.key)
    if len(os.listdir(folder)) > _PAST_BEFORE_PRUNING:
        oldest_first = sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)
        for entry in oldest_first[:-PAST_KEPT]:
            system.unlink(entry.path)


def remove(location: Location, key: str) -> None:
    """Delete a running agent's record, with its draft, its flag and its marks."""
    paths = [location.state(EDITS, mark) for mark in edit_marks(location) if mark.startswith(key)]
    paths += [location.state(RUNNING, key + end) for end in (".json", ".json.new", _FLAG)]
    for path in paths:
        try:
            system.unlink(path)
        except FileNotFoundError:
            pass


def remove_lock(location: Location, key: str) -> None:
    """Delete the lock of a run that has no record. Do not hold it: Windows would refuse."""
    try:
        if not os.path.exists(record_path(location, key)):
            os.unlink(location.state(RUNNING, f"{key}.lock"))
    except OSError:
        pass  # another hook has just deleted it, or is waiting for it


def stamp(path: str) -> list[int]:
    """The file's stamp as a record holds it; zeros if there is no file."""
    found = file_stamp(path)
    return list(found.values()) if found else [0, 0, 0]


def has_same_content(earlier: list[int], later: list[int]) -> bool:
    """Whether two stamps agree in size and time of writing. Release 1.1 stored only those."""
    return earlier[:2] == later[:2]


def _stamp_when_read(path: str) -> list[int]:
    """The stamp of a file that this hook has read.

    If the file has changed while the hook ran, it may have been read before that. Then this is
    empty, which equals no stamp, so that the next step reads the file again.
    """
    current = stamp(path)
    _size, *times = current
    return current if max(times) < _HOOK_STARTED_NS else []


def record_path(location: Location, key: str, folder: str = RUNNING) -> str:
    return location.state(folder, f"{key}.json")


def flag_path(location: Location, key: str) -> str:
    """An empty file that is there when another run has edited one of this run's files."""
    return location.state(RUNNING, key + _FLAG)


def edit_marks(location: Location) -> list[str]:
    try:
        return os.listdir(location.state(EDITS))
    except OSError:
        return []
