"""The results that the Python API gives, and how each is made from a snapshot."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from itertools import islice, takewhile
from typing import Any

from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.packages import PACKAGE
from mailbox_vault.core.people import PERSON
from mailbox_vault.core.times import parse_time, stamp
from mailbox_vault.memory.formats import lessons, user_words
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.origin import labels_for
from mailbox_vault.memory.store.hand_offs import SavedContext
from mailbox_vault.memory.store.ledger import RETRACT, Line
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot


class _View:
    def to_json(self) -> dict[str, Any]:
        """The fields as `--json` prints them."""
        return {name: _plain(value) for name, value in vars(self).items()}


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime):
        return stamp(value)
    if isinstance(value, _View):
        return value.to_json()
    return value


@frozen(kw_only=True)
class Change(_View):
    """One line of the ledger: `pin`, `unpin`, `retract`, `supersede` or `undo`."""

    action: str
    id: str
    time: datetime | None
    by: str | None
    why: str | None
    correction: str | None


@frozen(kw_only=True)
class Passage(_View):
    """A whole part, or a whole short finding, as a search shows it."""

    id: str
    heading: str
    """The titles above it, and what introduces its list."""
    text: str
    """Markdown that can be read alone: rows have their table's head, and code has its fences."""
    label: str | None = None
    """What a reader must know about it, such as `retracted`."""


@frozen(kw_only=True)
class Lesson(_View):
    """What a lesson has besides its claim, which is the finding's subject."""

    kind: str
    """`rule`, `trap`, `decision` or `fact`."""
    when: str
    quote: str
    answer: str
    """The id of the captured answer that the quote is from."""
    run: str
    always: bool
    """Whether it is a rule for the start of a session."""


@frozen(kw_only=True)
class Finding(_View):
    """Something that an agent learnt."""

    id: str
    agent: str
    subject: str
    body: str
    time: datetime
    file: str
    author: str | None
    branch: str | None
    commit: str | None
    captured: bool
    pinned: bool
    status: str
    """`current`, `retracted` or `superseded`."""
    labels: tuple[str, ...]
    """Reasons for doubt, such as `auth.py changed since`, and whose words these are."""
    history: tuple[Change, ...]
    snippet: str | None
    """In search results, the passage that matched."""
    part: str | None = None
    """In search results, the id of the part that matched, if the finding has several."""
    asked: str | None = None
    """What a captured answer answers."""
    user: bool = False
    """Whether it is in the user's own vault."""
    passages: tuple[Passage, ...] = ()
    """In search results, the parts to read, in the order of the text."""
    lesson: Lesson | None = None
    """Only for a lesson, which also counts as `captured`: it stays on this machine."""
    person: str | None = None
    """Git's name for the person whose agent wrote it."""
    package: str | None = None
    """In a monorepo, the package in which it was written."""


@frozen(kw_only=True)
class Summary(_View):
    """A mailbox at a glance."""

    agent: str
    files: int
    orders: bool
    last: str | None
    """The date of its newest finding."""
    unread: int
    findings: int = 0
    """How many written findings stand."""
    captured: int = 0
    """How many runs have left captured text, counting a run once for each day."""


@frozen(kw_only=True)
class HandOff(_View):
    """The context that one person's agent has saved last."""

    person: str
    text: str
    time: datetime


@frozen(kw_only=True)
class Contents(_View):
    """What a mailbox holds. Findings are newest first."""

    agent: str
    shared_orders: str
    orders: str
    context: str
    findings: list[Finding]
    more: bool
    """Whether there are older findings than these."""
    files: int
    hand_offs: tuple[HandOff, ...] = ()
    """The teammates', newest first. `context` is one of them if you have none of your own."""


@frozen(kw_only=True)
class Version(_View):
    """Earlier orders or context, and when they were replaced."""

    text: str
    time: datetime | None


@frozen(kw_only=True)
class Problem(_View):
    """Something that `doctor` found."""

    kind: str
    message: str
    remedy: str
    fixed: bool = False


def finding(
    snapshot: Snapshot,
    record: Record,
    snippet: str | None = None,
    part: str | None = None,
    passages: Iterable[Passage] = (),
) -> Finding:
    """Describe a finding, with what the ledger and the repository say of it now."""
    status = status_of(snapshot, record)
    shown = record
    if status == "current":
        shown = snapshot.standing(record) or record
    home = snapshot.home_of(record)
    origin = [*user_words.labels(record), *lessons.labels(record), *snapshot.origin.labels(record)]
    return Finding(
        id=record.id,
        agent=record.agent,
        subject=" > ".join(filter(None, (shown.subject, shown.heading))),
        body=shown.entry.body,
        time=record.time,
        file=record.file,
        author=record.field("by"),
        branch=record.field("branch"),
        commit=record.field("commit"),
        captured=record.is_captured(),
        pinned=snapshot.is_pinned(record),
        status=status,
        labels=(*origin, *snapshot.labels(record)),
        history=tuple(_change(home, line) for line in _history(snapshot, record)),
        snippet=snippet,
        part=part,
        asked=snapshot.without_withdrawn_prompt(record).field("asked"),
        user=record.is_users,
        passages=tuple(passages),
        lesson=_lesson(record) if record.is_lesson() else None,
        person=record.field(PERSON),
        package=record.field(PACKAGE),
    )


def _lesson(record: Record) -> Lesson:
    return Lesson(
        kind=record.field(lessons.KIND) or "",
        when=record.field(lessons.WHEN) or "",
        quote=record.field(lessons.QUOTE) or "",
        answer=record.field(lessons.ANSWER) or "",
        run=record.field("run") or "",
        always=lessons.is_for_every_session(record),
    )


def doubts(found: Finding) -> list[str]:
    """The labels that are reasons for doubt. The others only say where it comes from."""
    origins = (user_words.LABEL, lessons.LABEL, *labels_for(found.person, found.package))
    return [label for label in found.labels if label not in origins]


def is_doubtful(found: Finding) -> bool:
    return bool(doubts(found))


def status_of(snapshot: Snapshot, record: Record) -> str:
    """Whether a finding or part is `current`, `retracted` or `superseded`."""
    withdrawals = snapshot.ledger_for(record).withdrawals
    withdrawal = withdrawals.get(record.key) or withdrawals.get(record.whole.id)
    if withdrawal and withdrawal.op != RETRACT:
        return "superseded"
    # Its words may also have been withdrawn under another id.
    return "retracted" if snapshot.is_withdrawn(record) else "current"


def _history(snapshot: Snapshot, record: Record) -> list[Line]:
    """The lines about a part and its finding, or about a finding and its withdrawn parts."""
    ledger = snapshot.ledger_for(record)
    if record.span:
        keys = [record.key, record.whole.id]
    else:
        keys = [record.key, *ledger.withdrawn_parts.get(record.id, [])]
    lines = {line for key in keys for line in ledger.about(key)}
    return sorted(lines, key=lambda line: line.when)


def _change(snapshot: Snapshot, line: Line) -> Change:
    part = snapshot.find(line.id, line.file) if "." in line.id else None
    return Change(
        action=line.op,
        id=part.id if part else line.id,
        time=parse_time(line.when),
        by=line.by,
        why=line.why,
        correction=line.correction[0] if line.correction else None,
    )


def summary(snapshot: Snapshot, mailbox: Mailbox, unread: int) -> Summary:
    newest = next(snapshot.newest(mailbox), None)
    written = (record for record in snapshot.written(mailbox) if not record.is_captured())
    return Summary(
        agent=mailbox.name,
        files=len(mailbox.files()),
        orders=bool(snapshot.orders(mailbox)),
        last=newest.day if newest else None,
        unread=unread,
        findings=sum(not snapshot.is_withdrawn(record) for record in written),
        captured=len(mailbox.captured_files()),
    )


def contents(
    snapshot: Snapshot, mailbox: Mailbox, since: datetime | None, limit: int | None
) -> Contents:
    """Read a mailbox. Without `since` and `limit`, withdrawn findings are included and marked."""
    records: Iterable[Record] = snapshot.newest(mailbox)
    if limit is None:
        records = sorted(records, key=Record.order, reverse=True)
    if since:
        records = takewhile(lambda record: record.time >= since, records)
    if since or limit is not None:
        records = (record for record in records if not snapshot.is_withdrawn(record))
    remaining = iter(records)
    findings = [finding(snapshot, record) for record in islice(remaining, limit)]
    saved = SavedContext(snapshot, mailbox)
    return Contents(
        agent=mailbox.name,
        shared_orders=snapshot.orders(),
        orders=snapshot.orders(mailbox),
        context=saved.own_or_latest,
        findings=findings,
        more=next(remaining, None) is not None,
        files=len(mailbox.files()),
        hand_offs=tuple(
            HandOff(person=s.person, text=s.text, time=s.time) for s in saved.teammates
        ),
    )
