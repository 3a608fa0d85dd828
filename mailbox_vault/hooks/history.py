"""Recent runs, with what each was told and what it left, for people to look at."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import SUBAGENT
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.store.snapshot import Record, Snapshot

_ANSWERS_READ_FOR_A_TITLE = 3
_WITHOUT_ID = {
    rows.ORDERS: "(its standing orders)",
    rows.CONTEXT: "(its saved context)",
    rows.UNFINISHED: "(the work that was left unfinished)",
    rows.TRAPS: "(commands and lint rules that keep failing)",
    rows.MAIL: "(a line about its mail)",
}


@dataclass(frozen=True)
class ToldLine:
    text: str
    is_withdrawn: bool = False
    """Whether its finding has been retracted or corrected since."""


@dataclass(frozen=True)
class Told:
    """What an agent was told at one moment."""

    time: datetime
    moment: str
    """`start`, `prompt`, `file`, `error` or `news`."""
    about: str
    """The prompt or the file."""
    ids: list[str]
    _describe: Callable[[], list[ToldLine]]

    @property
    def lines(self) -> list[ToldLine]:
        """The lines as they read today. Only ids are kept, so forgotten text is not here."""
        return self._describe()

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


@dataclass(frozen=True)
class PastRun:
    """A run as people see it. It may still be going on."""

    key: str
    agent: str
    kind: str
    """The type of an agent that has no mailbox of its own."""
    title: str
    """Its first prompt, of those that are still on record. It is empty if none is."""
    host: str
    started: datetime
    last_seen: datetime
    ended: bool
    told: list[Told]
    left: list[tuple[str, str]]
    """The id and file of its captured answers, and of what its mailbox gained meanwhile."""


def recent(
    snapshot: Snapshot,
    limit: int,
    agent: str | None = None,
    keys: Collection[str] | None = None,
    *,
    offset: int = 0,
) -> list[PastRun]:
    """The latest runs, newest first: all, or those of one mailbox, or those with these keys."""
    found = _on_record(snapshot.location, keys)
    if agent is not None:
        found = [run for run in found if names.fold(run.mailbox) == names.fold(agent)]
    return [_past_run(snapshot, run) for run in found[offset : offset + limit]]


def told_of(snapshot: Snapshot, record: Record, limit: int) -> tuple[list[PastRun], int]:
    """The latest runs that were told a part, or a finding or any part of it, and how many were."""

    def is_in(entry: dict[str, Any]) -> bool:
        keys = [entry.get("keys", {}).get(row_id, row_id) for _, row_id, _ in entry["rows"]]
        if record.span:
            return record.key in keys or record.whole.id in keys
        return any(key and key.partition(".")[0] == record.id for key in keys)

    found = [run for run in _on_record(snapshot.location) if any(map(is_in, run.told))]
    return [_past_run(snapshot, run) for run in found[:limit]], len(found)


def _on_record(location: Location, keys: Collection[str] | None = None) -> list[Run]:
    """The runs that keep what they did, newest first. A resumed one is in both folders."""
    folders = (runs.PAST, runs.RUNNING)
    found = {run.key: run for folder in folders for run in runs.find_all(location, folder, keys)}
    kept = [run for run in found.values() if run.captures]
    return sorted(kept, key=lambda run: run.started, reverse=True)


def _past_run(snapshot: Snapshot, run: Run) -> PastRun:
    location = snapshot.location
    started = _time(int(run.started))
    last_seen = _time(run.last_seen(location) or run.last_seen(location, runs.PAST))
    left = [(answer_id, file) for answer_id, file in run.answers]
    if not run.anonymous:
        left += _written_between(snapshot, run.mailbox, started, last_seen)
    return PastRun(
        key=run.key,
        agent=run.mailbox,
        kind=run.anonymous_type,
        title=_first_prompt(snapshot, run),
        host=run.host,
        started=started,
        last_seen=last_seen,
        ended=run.ended or (run.kind == SUBAGENT and not run.active),
        told=[_told(snapshot, run, entry) for entry in run.told],
        left=left,
    )


def _first_prompt(snapshot: Snapshot, run: Run) -> str:
    """A prompt is kept with its answer, and with what it brought up. The earlier one counts."""
    prompts = [(e["time"], e["about"]) for e in run.told if e["moment"] == "prompt" and e["about"]]
    for answer_id, file in run.answers[:_ANSWERS_READ_FOR_A_TITLE]:
        answer = snapshot.find(answer_id, file)
        asked = snapshot.without_withdrawn_prompt(answer).field("asked") if answer else None
        if answer and asked:
            prompts.append((answer.time.timestamp(), asked))
            break
    _, first = min(prompts, default=(0, run.task))
    return own_words(first)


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


def _describe_rows(snapshot: Snapshot, agent: str, entry: dict[str, Any]) -> list[ToldLine]:
    lines = []
    for kind, row_id, file in entry["rows"]:
        if not row_id:
            lines.append(ToldLine(_WITHOUT_ID.get(kind, "")))
            continue
        record = _find(snapshot, entry.get("keys", {}).get(row_id, row_id), file)
        if record:
            text = rows.finding_row(kind, snapshot, record, agent).text
            lines.append(ToldLine(text, _is_withdrawn(snapshot, record)))
        else:
            lines.append(ToldLine(f"- [{row_id}] (no longer in the vault)"))
    return [line for line in dict.fromkeys(lines) if line.text]


def _is_withdrawn(snapshot: Snapshot, record: Record) -> bool:
    """An answer that has been kept has a new id, but its words stand."""
    standing = snapshot.standing(record)
    return not standing or (standing.id != record.id and not standing.is_kept())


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
