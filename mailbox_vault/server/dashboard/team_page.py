"""The first page: what `status` says, each agent, what is stuck, and what has just happened."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail.board import Teammate
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard import activity
from mailbox_vault.server.dashboard.usage import BlockUsage
from mailbox_vault.server.dashboard.visit import Visit
from mailbox_vault.status import facts, wording

_CHART_DAYS = 14
_MAX_WAITING = 5


@dataclass(frozen=True)
class AgentSummary:
    """One agent's row in the table."""

    teammate: Teammate
    newest: list[Record]
    """The latest findings that stand."""
    findings_per_day: dict[date, int]
    """For each of the last days, oldest first."""
    usage: BlockUsage


def page(visit: Visit) -> Response:
    location = visit.vault.location
    snapshot = visit.snapshot
    mailboxes = {names.fold(mailbox.name): mailbox for mailbox in all_mailboxes(location)}
    problems = []
    try:
        team = visit.board.teammates()
        waiting, waiting_total = visit.board.waiting(limit=_MAX_WAITING)
        events = activity.of_mail(visit.board)
    except MailboxError as error:  # memory does not depend on mail
        team = {key: teammate_without_mail(mailbox.name) for key, mailbox in mailboxes.items()}
        waiting, waiting_total = [], 0
        events = []
        problems.append(str(error))

    has_mail = bool(events)
    status = facts.gather(snapshot, visit.state.caller)
    rows = []
    for key, teammate in team.items():
        mailbox = mailboxes.get(key) or Mailbox(location, teammate.name, [])
        rows.append(_summarize(visit, teammate, mailbox))
    rows.sort(key=lambda row: names.fold(row.teammate.name) != names.LEAD)
    oldest_first = sorted((record for row in rows for record in row.newest), key=Record.order)
    events += activity.of_memory(snapshot, reversed(oldest_first[-activity.LENGTH :]))
    daily_counts = [count for row in rows for count in row.findings_per_day.values()]
    return visit.render(
        "team.html",
        board=visit.board,
        rows=rows,
        days=_CHART_DAYS,
        sections=wording.sections(status),
        next_step=wording.next_step(status),
        has_mail=has_mail,
        lead=names.LEAD,
        busiest=max(daily_counts, default=0),
        waiting=waiting,
        waiting_total=waiting_total,
        problems=problems + read_problems(snapshot),
        feed=activity.latest(events),
    )


def teammate_without_mail(name: str) -> Teammate:
    """An agent that only memory knows, or whose mail cannot be read."""
    return Teammate(
        name=name,
        addresses=[],
        online=False,
        last_seen=None,
        task=None,
        unread=0,
        waiting=0,
        oldest=None,
    )


def read_problems(snapshot: Snapshot) -> list[str]:
    """A sentence for each file that the snapshot has so far failed to read whole."""
    return [
        f"could not read all of {file} ({why}). See `mailbox doctor`."
        for file, why in snapshot.problems.items()
    ]


def _summarize(visit: Visit, teammate: Teammate, mailbox: Mailbox) -> AgentSummary:
    today = date.today()
    days = [today - timedelta(days=back) for back in reversed(range(_CHART_DAYS))]
    newest: list[Record] = []
    counts: Counter[date] = Counter()
    for record in visit.snapshot.newest(mailbox):
        day = record.time.astimezone().date()
        if day < days[0] and len(newest) == activity.LENGTH:
            break
        counts[day] += 1
        if len(newest) < activity.LENGTH and not visit.snapshot.is_withdrawn(record):
            newest.append(record)
    findings_per_day = {day: counts[day] for day in days}
    return AgentSummary(teammate, newest, findings_per_day, visit.block_usage(teammate.name))
