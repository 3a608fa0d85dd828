"""Recent runs, with what each was told and what it left, for people to look at."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import SUBAGENT
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.store.snapshot import Record, Snapshot

_WITHOUT_ID = {
    rows.ORDERS: "(its standing orders)",
    rows.CONTEXT: "(its saved context)",
    rows.UNFINISHED: "(the work that was left unfinished)",
    rows.TRAPS: "(commands and lint rules that keep failing)",
    rows.MAIL: "(a line about its mail)",
}


@dataclass(frozen=True)
class Told:
    """What an agent was told at one moment."""

    time: datetime
    moment: str
    """`start`, `prompt`, `file`, `error` or `news`."""
    about: str
    """The prompt or the file."""
    ids: list[str]
    _describe: Callable[[], str]

    @property
    def text(self) -> str:
        """The lines as they read today. Only ids are kept, so forgotten text is not here."""
        return self._describe()


@dataclass(frozen=True)
class PastRun:
    """A run as people see it. It may still be going on."""

    key: str
    agent: str
    kind: str
    """The type of an agent that has no mailbox of its own."""
    host: str
    started: datetime
    last_seen: datetime
    ended: bool
    told: list[Told]
    left: list[tuple[str, str]]
    """The id and file of its captured answers, and of what its mailbox gained meanwhile."""


def recent(
    snapshot: Snapshot, limit: int, agent: str | None = None, keys: Collection[str] | None = None
) -> list[PastRun]:
    """The latest runs, newest first: all, or those of one mailbox, or those with these keys."""
    location = snapshot.location
    found: dict[str, Run] = {}
    last_seen: dict[str, float] = {}
    for folder in (runs.PAST, runs.RUNNING):  # a resumed run is in both, and the second counts
        for run in runs.find_all(location, folder):
            found[run.key] = run
            last_seen[run.key] = run.last_seen(location, folder)
    wanted = [run for run in found.values() if run.captures and (keys is None or run.key in keys)]
    if agent is not None:
        wanted = [run for run in wanted if names.fold(run.mailbox) == names.fold(agent)]
    wanted.sort(key=lambda run: run.started, reverse=True)
    return [_past_run(snapshot, run, _time(last_seen[run.key])) for run in wanted[:limit]]


def _past_run(snapshot: Snapshot, run: Run, last_seen: datetime) -> PastRun:
    started = _time(int(run.started))
    left = [(answer_id, file) for answer_id, file in run.answers]
    if not run.anonymous:
        left += _written_between(snapshot, run.mailbox, started, last_seen)
    return PastRun(
        key=run.key,
        agent=run.mailbox,
        kind=run.anonymous_type,
        host=run.host,
        started=started,
        last_seen=last_seen,
        ended=run.ended or (run.kind == SUBAGENT and not run.active),
        told=[_told(snapshot, run, entry) for entry in run.told],
        left=left,
    )


def _written_between(
    snapshot: Snapshot, agent: str, start: datetime, end: datetime
) -> list[tuple[str, str]]:
    """The id and file of each finding that the mailbox gained in that time, oldest first."""
    newest_first = snapshot.written(snapshot.mailbox(agent))
    since_start = list(takewhile(lambda record: record.time >= start, newest_first))
    return [(record.id, record.file) for record in reversed(since_start) if record.time <= end]


def _told(snapshot: Snapshot, run: Run, entry: dict[str, Any]) -> Told:
    ids = [row_id for _kind, row_id, _file in entry["rows"] if row_id]
    describe = partial(_describe_rows, snapshot, run.mailbox, entry)
    return Told(_time(entry["time"]), entry["moment"], entry["about"], ids, describe)


def _describe_rows(snapshot: Snapshot, agent: str, entry: dict[str, Any]) -> str:
    lines = []
    for kind, row_id, file in entry["rows"]:
        if not row_id:
            lines.append(_WITHOUT_ID.get(kind, ""))
            continue
        record = _find(snapshot, entry.get("keys", {}).get(row_id, row_id), file)
        if record:
            lines.append(rows.finding_row(kind, snapshot, record, agent).text)
        else:
            lines.append(f"- [{row_id}] (no longer in the vault)")
    return "\n".join(dict.fromkeys(filter(None, lines)))


def _find(snapshot: Snapshot, key: str, file: str) -> Record | None:
    """What a run was told. An earlier release noted only a part's number, which a cut changes."""
    whole_id, _, part = key.partition(".")
    for vault in filter(None, (snapshot, snapshot.user)):
        record = vault.find(key, file)
        if record and not (part.isdecimal() and whole_id in vault.forgotten):
            return record
    return None


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
