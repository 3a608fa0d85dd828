"""The team page: each agent at a glance, what is stuck, and what has just happened."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail.board import Teammate
from mailbox_vault.mail.message import Message
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard import activity as feed
from mailbox_vault.server.dashboard.request import Visit
from mailbox_vault.server.dashboard.usage import Usage

_DAYS = 14
_MOST_WAITING = 5


@dataclass(frozen=True)
class Row:
    mate: Teammate
    newest: list[Record]
    """The latest findings that stand."""
    activity: dict[date, int]
    """Findings on each of the last days, oldest first."""
    usage: Usage


def page(visit: Visit) -> Response:
    location, snapshot = visit.vault.location, visit.snapshot
    mailboxes = {names.fold(mailbox.name): mailbox for mailbox in all_mailboxes(location)}
    troubles: list[str] = []
    waiting: list[Message] = []
    try:
        team = visit.board.teammates()
        waiting, total = visit.board.waiting(limit=_MOST_WAITING)
        happenings = feed.of_mail(visit.board)
    except MailboxError as error:  # memory does not depend on mail
        team = {key: without_mail(mailbox.name) for key, mailbox in mailboxes.items()}
        total, happenings, troubles = 0, [], [str(error)]
    rows = []
    for key, mate in team.items():
        mailbox = mailboxes.get(key) or Mailbox(location, mate.name, [])
        rows.append(Row(mate, *_recent(mailbox, snapshot), visit.usage(mate.name)))
    newest = sorted((r for row in rows for r in row.newest), key=Record.order)[-feed.LENGTH :]
    happenings += feed.of_memory(snapshot, newest[::-1])
    return visit.page(
        "team.html",
        board=visit.board,
        rows=rows,
        days=_DAYS,
        unsent=visit.vault._unsent(),
        busiest=max((count for row in rows for count in row.activity.values()), default=0),
        waiting=waiting,
        waiting_total=total,
        troubles=troubles + unreadable(snapshot),
        feed=feed.latest(happenings),
    )


def without_mail(name: str) -> Teammate:
    return Teammate(name, [], False, None, None, 0, 0, None)


def unreadable(snapshot: Snapshot) -> list[str]:
    return [
        f"could not read all of {file} ({why}). See `mailbox doctor`."
        for file, why in snapshot.problems.items()
    ]


def _recent(mailbox: Mailbox, snapshot: Snapshot) -> tuple[list[Record], dict[date, int]]:
    days = [date.today() - timedelta(days=back) for back in reversed(range(_DAYS))]
    newest: list[Record] = []
    counts: Counter[date] = Counter()
    for record in snapshot.newest(mailbox):
        day = record.time.astimezone().date()
        if day < days[0] and len(newest) == feed.LENGTH:
            break
        counts[day] += 1
        if len(newest) < feed.LENGTH and not snapshot.is_withdrawn(record):
            newest.append(record)
    return newest, {day: counts[day] for day in days}
