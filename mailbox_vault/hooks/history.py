"""Recent runs, with what each was told and what it left, for people to look at."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.hooks import runs
from mailbox_vault.hosts.events import SUBAGENT
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.store.snapshot import Snapshot

_WITHOUT_ID = {
    rows.ORDERS: "(its standing orders)",
    rows.CONTEXT: "(its saved context)",
    rows.MAIL: "(a line about its mail)",
}


@dataclass(frozen=True)
class Told:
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


def recent(snapshot: Snapshot, limit: int, agent: str | None = None) -> list[PastRun]:
    """Newest first."""
    location = snapshot.location
    seen = {
        r.key: (r, r.last_seen(location, runs.PAST)) for r in runs.everyone(location, runs.PAST)
    }
    seen |= {run.key: (run, run.last_seen(location)) for run in runs.everyone(location)}
    found = [
        (run, last)
        for run, last in seen.values()
        if run.keeps and (agent is None or names.fold(run.mailbox) == names.fold(agent))
    ]
    found.sort(key=lambda one: one[0].started, reverse=True)
    return [_describe(snapshot, *one) for one in found[:limit]]


def _describe(snapshot: Snapshot, run: runs.Run, last: float) -> PastRun:
    started, last_seen = _time(int(run.started)), _time(last)
    since = takewhile(lambda r: r.time >= started, snapshot.written(snapshot.mailbox(run.mailbox)))
    written = [(r.id, r.file) for r in since if r.time <= last_seen and not run.anonymous]
    return PastRun(
        key=run.key,
        agent=run.mailbox,
        kind=run.agent * run.anonymous,
        host=run.host,
        started=started,
        last_seen=last_seen,
        ended=run.ended or (run.kind == SUBAGENT and not run.active),
        told=[_told(snapshot, run, entry) for entry in run.noted],
        left=[(id, file) for id, file in run.left] + written[::-1],
    )


def _told(snapshot: Snapshot, run: runs.Run, entry: dict[str, Any]) -> Told:
    ids = [id for _, id, _ in entry["rows"] if id]
    describe = partial(_lines, snapshot, run.mailbox, entry["rows"])
    return Told(_time(entry["time"]), entry["moment"], entry["about"], ids, describe)


def _lines(snapshot: Snapshot, agent: str, told: list[list[str]]) -> str:
    lines = []
    for kind, id, file in told:
        found = (vault.find(id, file) for vault in (snapshot, snapshot.user) if vault and id)
        if record := next(filter(None, found), None):
            lines.append(rows.finding_row(kind, snapshot, record, agent).text)
        else:
            lines.append(f"- [{id}] (no longer in the vault)" if id else _WITHOUT_ID.get(kind, ""))
    return "\n".join(dict.fromkeys(filter(None, lines)))


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
