"""The figures of `status`. None needs a look at every run, so that it stays quick."""

from __future__ import annotations

import heapq
import time
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from mailbox_vault.core import names, times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.location import Location
from mailbox_vault.core.settings import Settings
from mailbox_vault.hooks import cost, failures
from mailbox_vault.hooks.background import LEARN
from mailbox_vault.hosts import every_host
from mailbox_vault.install import arrivals
from mailbox_vault.learning.progress import Progress
from mailbox_vault.mail import notices
from mailbox_vault.memory.review import last_review
from mailbox_vault.memory.store import newest
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.memory.sync.last_sync import unsent

DAYS = 7
MOST_TO_LEARN = 10
"""Sessions to learn from are counted up to this many."""
_MOST_FINDINGS_READ = 500
_DAY_SECONDS = 24 * 3600


class _Figures:
    def to_json(self) -> dict[str, Any]:
        return {
            name: times.stamp(value) if isinstance(value, datetime) else value
            for name, value in vars(self).items()
        }


@frozen(kw_only=True)
class HostState(_Figures):
    name: str
    title: str
    state: str
    """One of those in `arrivals`."""
    last_heard: datetime | None


@frozen(kw_only=True)
class Stored(_Figures):
    """What stands in the project's vault."""

    findings: int
    has_more_findings: bool
    """Whether there are older ones, which were not counted."""
    pins: int
    lessons: int
    runs: int
    """Those that have left answers. A run counts once for each day on which it did."""
    orders: list[str]
    """The mailboxes that have any."""


@frozen(kw_only=True)
class Told(_Figures):
    """What hooks told in the last `DAYS`. A session includes its subagents."""

    sessions: int
    lines: int
    tokens: int
    """Those two are means for one session."""
    most_tokens: int


@frozen(kw_only=True)
class Waiting(_Figures):
    unsent: int
    to_learn: int | None
    """None for a user who has never made lessons."""
    to_review: int
    """Of what the last review listed."""
    reviewed: datetime | None
    unreviewed: int
    """The findings that were written after that."""
    mail: int
    own_mail: int
    """The unread messages of whoever is asking."""


@frozen(kw_only=True)
class Facts(_Figures):
    vault: str
    exists: bool
    hosts: list[HostState]
    mode: str
    budget: int | None
    independent: list[str]
    stored: Stored
    told: Told
    waiting: Waiting
    problems: list[str]
    """Each says what is wrong, and then what to do."""


def gather(snapshot: Snapshot, caller: str) -> Facts:
    location = snapshot.location
    settings = Settings(location)
    problems = [f"{message} {remedy}" for message, remedy in arrivals.wrong_settings(location)]
    if failures.logged_within(location, _DAY_SECONDS):
        problems.append("Hooks have failed in the last day. See: mailbox doctor")
    mailboxes = all_mailboxes(location)
    entries = heapq.merge(*map(snapshot.written, mailboxes), key=Record.order, reverse=True)
    written = [
        record.time
        for record in islice(entries, _MOST_FINDINGS_READ)
        if not record.is_captured() and not snapshot.is_withdrawn(record)
    ]
    stored = _stored(snapshot, mailboxes, len(written), has_more=next(entries, None) is not None)
    waiting = _waiting(snapshot, caller, written, problems)
    if snapshot.problems:
        problems.append("Some of the memory cannot be read. See: mailbox doctor")
    return Facts(
        vault=location.root,
        exists=location.exists(),
        hosts=_hosts(location),
        mode=settings.mode(),
        budget=settings.budget(),
        independent=settings.independent(),
        stored=stored,
        told=_told(location),
        waiting=waiting,
        problems=problems,
    )


def _hosts(location: Location) -> list[HostState]:
    found = []
    for host in every_host():
        state = arrivals.state_of(host, location)
        if state:
            heard = arrivals.last_heard(host, location)
            when = datetime.fromtimestamp(heard, UTC) if heard else None
            found.append(HostState(name=host.name, title=host.title, state=state, last_heard=when))
    return found


def _stored(
    snapshot: Snapshot, mailboxes: list[Mailbox], findings: int, *, has_more: bool
) -> Stored:
    lessons = [lesson for mailbox in mailboxes for lesson in newest.lessons(mailbox, snapshot)]
    orders = [box.name for box in mailboxes if not box.is_for_all() and snapshot.orders(box)]
    if snapshot.orders():
        orders.insert(0, names.EVERYONE)
    return Stored(
        findings=findings,
        has_more_findings=has_more,
        pins=len({pin for mailbox in mailboxes for pin in snapshot.pins(mailbox)}),
        # Whether a lesson has gone with its answer would take a look at that run.
        lessons=sum(lesson.id not in snapshot.ledger.withdrawals for lesson in lessons),
        runs=sum(len(mailbox.captured_files()) for mailbox in mailboxes),
        orders=orders,
    )


def _told(location: Location) -> Told:
    sessions = cost.of_sessions(location, time.time() - DAYS * _DAY_SECONDS)
    count = max(len(sessions), 1)
    return Told(
        sessions=len(sessions),
        lines=round(sum(one.lines for one in sessions) / count),
        tokens=cost.tokens_in(sum(one.size for one in sessions) // count),
        most_tokens=cost.tokens_in(max((one.size for one in sessions), default=0)),
    )


def _waiting(
    snapshot: Snapshot, caller: str, written: list[datetime], problems: list[str]
) -> Waiting:
    """What cannot be counted is added to `problems`."""
    location = snapshot.location
    mail = own_mail = 0
    to_learn = None
    try:
        mail = notices.waiting_count(location)
        own_mail = notices.unread_count(location, caller)
    except MailboxError:
        problems.append("The mail cannot be read. See: mailbox doctor")
    try:
        to_learn = _sessions_to_learn(location, problems)
    except MailboxError:
        problems.append("No lessons can be made. See: mailbox doctor")
    reviewed, to_review = last_review.still_open(snapshot)
    return Waiting(
        unsent=unsent(location),
        to_learn=to_learn,
        to_review=to_review,
        reviewed=reviewed,
        unreviewed=sum(not reviewed or when > reviewed for when in written),
        mail=max(mail, own_mail),
        own_mail=own_mail,
    )


def _sessions_to_learn(location: Location, problems: list[str]) -> int | None:
    progress = Progress(location)
    if not (progress.read or location.choices().get(LEARN)):
        return None
    from mailbox_vault.learning import waiting  # most users never need it

    count = waiting.Waiting(location).count(progress.read, MOST_TO_LEARN)
    if count and progress.tries and not location.is_locked("learn"):
        problems.append("Making lessons has failed. See: mailbox doctor")
    return count
