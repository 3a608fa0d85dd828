"""What a new session would be told and what it would not, by the hooks' own code and for nobody."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from mailbox_vault import hosts
from mailbox_vault.core import settings
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import identity, step, welcome
from mailbox_vault.hooks.cost import Cost
from mailbox_vault.hooks.errors import Errors
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts import paths
from mailbox_vault.hosts.events import CONTEXT_LIMIT, MAIL_ROOM, NEW, PROMPT, START, HookEvent
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import passages
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.search.substance import can_name_a_topic
from mailbox_vault.memory.search.trial import Trial
from mailbox_vault.memory.store.snapshot import Snapshot

_MOST_MISSES = 5
_MOST_FOR_SMALL_TALK = 20

_ONLY_AT_FIRST = " Later in a session it would need a closer match."
_AT_THE_START = "The session has it from its start, so it is not told again."
_WITHDRAWN = "It has been withdrawn."
_SMALL_TALK = "Nothing is looked up for a prompt with fewer than two key words."
_SKILL = "Nothing is looked up for a prompt that begins with /mailbox."


@dataclass(frozen=True)
class Line:
    """A finding or a part, and why it would be told or not."""

    id: str
    text: str
    """As an agent would read it. For withdrawn text there is only the id."""
    reason: str


@dataclass(frozen=True)
class Explanation:
    agent: str
    start: str
    """The text that the session gets at its start."""
    loaded: str
    """What memory that holds, in a few words."""
    start_tokens: int
    text: str
    """The text that it gets for the prompt and the files."""
    tokens: int
    told: list[Line]
    missed: list[Line]
    """What came nearest, and is not told for the prompt and the files."""
    notes: list[str]
    """Whatever else keeps memory from it."""

    def told_at_start(self) -> list[Line]:
        """Those of `missed` that the session has already."""
        return [line for line in self.missed if line.reason == _AT_THE_START]

    def never_told(self) -> list[Line]:
        return [line for line in self.missed if line.reason != _AT_THE_START]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def explain(
    location: Location,
    agent: str,
    prompt: str,
    files: list[str],
    *,
    notes: list[str],
    agent_type: str = "",
    without: Collection[str] = (),
) -> Explanation:
    """Play a session's start, and then its first prompt with these files, named in full.

    `notes` say what keeps the hooks from running at all. `without` has the ids of findings to
    pass over, such as a past run's own answers.
    """
    session = _MadeUpSession(location, agent, agent_type, without)
    text = session.ask(prompt, files)
    also_later = set()
    if session.trial.taken:
        later = _MadeUpSession(location, agent, agent_type, without)
        later.run.has_topic = True
        later.ask(prompt, files)
        also_later = {record.id for record, _, _ in later.trial.taken}
    told = [
        Line(record.id, line, reason if record.id in also_later else reason + _ONLY_AT_FIRST)
        for record, line, reason in session.trial.taken
    ]
    if prompt and not can_name_a_topic(prompt):
        session.refuse_all_for(prompt, _SMALL_TALK)
    missed = session.misses()
    notes = notes + _notes(location, session.run, prompt, files, is_blank=not (told or missed))
    return Explanation(
        agent=session.run.agent,
        start=session.start,
        loaded=session.run.loaded,
        start_tokens=Cost(session.start).tokens,
        text=text,
        tokens=Cost(text).tokens,
        told=told,
        missed=missed,
        notes=notes,
    )


class _MadeUpSession:
    def __init__(
        self, location: Location, agent: str, agent_type: str, without: Collection[str]
    ) -> None:
        self._location = location
        self._without = without
        self._host = hosts.named(hosts.DEFAULT)
        self._snapshot = Snapshot(location, with_user=True)
        self.trial = Trial()
        self.run = Run("why")
        self.run.trial = self.trial
        self.run.agent = identity.mailbox_for(location, agent)
        self.run.agent_type = agent_type
        self.run.cwd = location.folder or os.getcwd()
        self.run.captures = settings.Settings(location).may_keep()
        event = self._event(START)
        event.cause = NEW
        self.start = welcome.spawn_block(location, self._host, event, self.run)
        self._known_at_start = set(self.run.shown_ids)
        self.run.known_ids += without

    def ask(self, prompt: str, files: list[str]) -> str:
        event = self._event(PROMPT)
        event.files = [*paths.mentioned(self.run.cwd, prompt), *files]
        news = step.News(CONTEXT_LIMIT - MAIL_ROOM)
        prompt = step.take_prompt(self._location, self.run, prompt)
        step.add_memory(news, self._location, self._host, event, self.run, prompt, Errors([]))
        return news.text()

    def refuse_all_for(self, prompt: str, reason: str) -> None:
        """Count what has the prompt's words as missed, though recall has not looked for it."""
        matches = Finder(self._snapshot, self.run.mailbox).for_task(prompt)
        for match in islice(matches, _MOST_FOR_SMALL_TALK):
            self.trial.refused.append((match.record, reason))

    def misses(self) -> list[Line]:
        """The best part of each of the findings that came nearest."""
        seen = {*self._without, *(record.whole.id for record, _, _ in self.trial.taken)}
        lines = []
        for record, reason in (*self.trial.dropped(), *self.trial.refused):
            if record.whole.id in seen or record.id.partition(".")[0] in self._without:
                continue
            seen.add(record.whole.id)
            standing = self._snapshot.standing(record)
            if not standing:
                lines.append(Line(record.id, f"- [{record.id}]", _WITHDRAWN))
            elif standing.id != record.id:
                fate = f"It has been replaced by [{standing.id}]."
                lines.append(Line(record.id, f"- [{record.id}]", fate))
            elif self._known_at_start.isdisjoint((record.id, record.whole.id)):
                lines.append(self._line(standing, reason))
            else:
                lines.append(self._line(standing, _AT_THE_START))
            if len(lines) == _MOST_MISSES:
                break
        return lines

    def _line(self, record: Record, reason: str) -> Line:
        quote = passages.quote(record)
        row = rows.finding_row(rows.MATCHES, self._snapshot, record, self.run.mailbox, quote)
        return Line(record.id, row.text, reason)

    def _event(self, kind: str) -> HookEvent:
        return HookEvent({"cwd": self.run.cwd}, "", kind)


def _notes(
    location: Location, run: Run, prompt: str, files: list[str], *, is_blank: bool
) -> list[str]:
    """`is_blank` says that there are no lines, whose reasons would explain it."""
    notes = []
    if settings.Settings(location).is_independent(*run.own_names):
        notes.append(f"{settings.INDEPENDENT} gives {run.agent} its orders and no findings.")
    if prompt.startswith("/mailbox"):
        return [*notes, _SKILL]
    if is_blank and prompt:
        is_unknown = can_name_a_topic(prompt)
        notes.append("Nothing that is stored has these words." if is_unknown else _SMALL_TALK)
    if is_blank and files:
        notes.append("Nothing that is stored names this file.")
    return notes
