"""`forget` from end to end: the memory, all that was made from it, and a list of what went."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from mailbox_vault.core.errors import InvalidError, MailboxError, NotFoundError
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, counted, listed, one_line, well_formed
from mailbox_vault.hooks import history, runs, unfiled
from mailbox_vault.hooks.capture import save_waiting
from mailbox_vault.hooks.traces import forget_in_runs
from mailbox_vault.learning.progress import forget_causes
from mailbox_vault.mail.traces import forget_tasks, messages_holding
from mailbox_vault.memory.backup.traces import Traces
from mailbox_vault.memory.formats.phrases import Phrase
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.user_words import prompt_id
from mailbox_vault.memory.labels.file_versions import VersionCache
from mailbox_vault.memory.removal import selection
from mailbox_vault.memory.removal.forget import Outcome, forget, forget_lines
from mailbox_vault.memory.removal.selection import Selection
from mailbox_vault.memory.search import index
from mailbox_vault.memory.store.lessons import every_lesson
from mailbox_vault.memory.store.snapshot import Snapshot, users_location
from mailbox_vault.memory.store.writer import Notify
from mailbox_vault.memory.work.removal import Removal

_EXCERPT_CHARS = 80
_LOCK_SECONDS = 60
_MOST_RUNS = 1000


@dataclass
class Taken:
    """A finding that went, or a part that lost words."""

    id: str
    agent: str
    file: str
    excerpt: str


@dataclass
class Forgetting:
    """What a `forget` took, or with `dry_run` would have."""

    dry_run: bool
    path: str | None = None
    """The private temporary folder that now holds the text."""
    taken: list[Taken] = field(default_factory=list)
    also: list[str] = field(default_factory=list)
    """In words, what went with those."""
    remains: list[str] = field(default_factory=list)
    """In words, where some of the text still stands."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Job:
    """Forgets in one vault. `look_up` gives the finding or part for an id, or raises."""

    def __init__(self, location: Location, notify: Notify, *, dry_run: bool = False) -> None:
        self._location = location
        self._notify = notify
        self._dry_run = dry_run
        self._whole_runs: set[str] = set()
        """The runs whose records lose all their text."""
        self._before = 0.0
        """The time before which logs of work go whole."""

    def by_ids(self, ids: Sequence[str], look_up: Callable[[str], Record]) -> Forgetting:
        try:
            records = [look_up(id) for id in ids]
        except NotFoundError:
            if len(ids) > 1 or self._dry_run:
                raise
            # The ledger may still speak of it.
            path = forget_lines(self._location, ids[0])
            return Forgetting(False, path, also=[f"the ledger's lines about {one_line(ids[0])}"])
        if len({record.is_users for record in records}) > 1:
            raise InvalidError(
                "some of these are in your own vault and some in the project's, so nothing was "
                "changed. Forget each kind by itself."
            )
        if records[0].is_users:
            self._location = users_location()
        return self._forget(lambda snapshot: selection.by_ids(snapshot, records))

    def captured_before(self, time: datetime) -> Forgetting:
        time = time.astimezone()  # a time without a zone is a local one
        self._before = time.timestamp()
        for run in runs.find_all(self._location, runs.PAST):
            is_resumed = runs.find(self._location, run.key)
            if run.last_seen(self._location, runs.PAST) < self._before and not is_resumed:
                self._whole_runs.add(run.key)
        return self._forget(lambda snapshot: selection.captured_before(snapshot, time))

    def with_text(self, text: str) -> Forgetting:
        phrase = Phrase(text)
        return self._forget(lambda snapshot: selection.with_phrase(snapshot, phrase))

    def of_run(self, name: str, look_up: Callable[[str], Record]) -> Forgetting:
        """Forget what a run left, and for a session's own agent what its subagents left too.

        `name` is the run's key, the id of one of its answers, or the host's id of the session.
        """
        keys = self._whole_runs = {name, short_hash(name, "")}
        with suppress(NotFoundError):
            keys.add(look_up(name).field("run") or name)
        records = runs.find_all(self._location, runs.PAST) + runs.find_all(self._location)
        own = [run for run in records if run.key in keys or run.session_key in keys]
        keys.update(run.key for run in own)
        written = _written_meanwhile(self._location, keys)
        result = self._forget(
            lambda snapshot: selection.of_runs(snapshot, keys, [run.marker for run in own])
        )
        if not (own or result.taken or result.also):
            raise NotFoundError(
                f"no run has the id {clip(one_line(name), 60)}. Give the id of one of its captured "
                "answers, which `mailbox read AGENT` shows, or your host's id of the session."
            )
        gone = {taken.id for taken in result.taken}
        staying = [id for id in written if id not in gone]
        if staying:
            result.remains.append(
                f"Findings that were written during the run stay: {listed(staying)}. "
                "To remove them too: mailbox forget ID..."
            )
        return result

    def remove_traces(self, traces: Traces, without_prompt: Collection[str] = ()) -> list[str]:
        """Clean this machine's state after a sweep, and give the runs whose records changed."""
        location = self._location
        erased = [erasure.before for erasure in traces.erasures]
        ids = {record.id for record in erased}
        index.discard(location, ids.union(map(prompt_id, [*ids, *without_prompt])))
        named = [record.entry.fields.get("files") for record in erased]
        hashes = {str(one) for files in named if isinstance(files, dict) for one in files.values()}
        VersionCache(location).drop(hashes, traces.are_in)
        for run in runs.find_all(location):
            if run.key in self._whole_runs:
                traces.prompts.setdefault(run.key, set()).add(run.task)
        changed = self._clean_runs(traces)
        forget_causes(location, traces.are_in)
        try:
            forget_tasks(location, traces.is_forgotten_prompt)
        except MailboxError as error:
            self._notify(f"the mail may still show a forgotten prompt as an agent's task: {error}")
        return changed

    def _clean_runs(self, traces: Traces) -> list[str]:
        """Clean the runs' records, and then their logs of work, which hooks fill from those."""
        location = self._location
        records = forget_in_runs(location, traces, self._whole_runs, dry_run=self._dry_run)
        removal = Removal(traces.are_in, traces.what_stays_of, self._whole_runs, self._before)
        return list(dict.fromkeys(records + removal.apply(location, dry_run=self._dry_run)))

    def _forget(self, select: Callable[[Snapshot], Selection]) -> Forgetting:
        location = self._location
        result = Forgetting(self._dry_run)
        if not location.exists():
            return result
        if not self._dry_run and unfiled.waiting(location):
            save_waiting(location, _LOCK_SECONDS)  # so that they are searched like the rest
        outcome = forget(location, select, self._notify, dry_run=self._dry_run)
        result.path = outcome.folder
        result.taken = [_taken(record) for record in outcome.taken]
        if self._dry_run:
            records = self._clean_runs(outcome.traces)
        else:
            records = self.remove_traces(outcome.traces, outcome.without_prompt)
        if outcome.without_prompt:
            result.also.append(f"the prompt that is kept with {listed(outcome.without_prompt)}")
        if records:
            result.also.append(f"text in the record of {counted(len(records), 'run')}")
        if outcome.other_files:
            result.also.append(f"text in {listed(outcome.other_files)}")
        result.remains = _remains(location, outcome)
        if not self._before:
            result.remains += _lessons_that_stay(location, outcome.taken)
        return result


def _written_meanwhile(location: Location, keys: Collection[str]) -> list[str]:
    """The ids of what the runs' mailboxes gained while they ran. Others may have written it."""
    snapshot = Snapshot(location)
    left = [pair for run in history.recent(snapshot, _MOST_RUNS, keys=keys) for pair in run.left]
    found = (snapshot.find(id, file) for id, file in dict.fromkeys(left))
    return [record.id for record in found if record and not record.is_captured()]


def _remains(location: Location, outcome: Outcome) -> list[str]:
    remains = []
    if outcome.still_in:
        remains.append(
            f"Some of the words still stand in {listed(outcome.still_in)}. Edit them out there, "
            "or forget the finding that has them."
        )
    try:
        messages = messages_holding(location, outcome.traces.are_in)
    except MailboxError as error:
        remains.append(f"Mail was not searched: {error}")
    else:
        if messages:
            remains.append(
                f"Some of the words still stand in mail: {listed(messages)}. "
                "See 'Erase a message' in docs/guide/remove.md."
            )
    if outcome.is_in_git:
        remains.append(
            "git's history may still hold the text. "
            "See 'Remove a name everywhere' in docs/guide/remove.md."
        )
    return remains


def _lessons_that_stay(location: Location, taken: list[Record]) -> list[str]:
    """A warning about other lessons of the same sessions: their model had read the words too."""
    sessions = {record.session() for record in taken if not record.is_lesson()} - {None}
    if not sessions:
        return []
    gone = {record.id for record in taken}
    lessons = every_lesson(Snapshot(location))
    staying = [one.id for one in lessons if one.session() in sessions and one.id not in gone]
    if not staying:
        return []
    return [
        f"Other lessons of the same session stay, and may say it in other words: "
        f"{listed(staying)}. To remove them too: mailbox forget ID..."
    ]


def _taken(record: Record) -> Taken:
    is_whole = record.whole is record
    words = record.entry.subject if is_whole else record.entry.body
    excerpt = clip(one_line(well_formed(words)), _EXCERPT_CHARS)
    return Taken(record.id, record.agent, record.file, excerpt)
