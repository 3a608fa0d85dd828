"""The first page's list of what has happened lately in memory and in mail, in any process."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from mailbox_vault.core import names
from mailbox_vault.core.times import parse_time
from mailbox_vault.mail.addresses import spoken
from mailbox_vault.mail.board import Board
from mailbox_vault.mail.message import Message
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard.links import finding_link, message_link
from mailbox_vault.server.dashboard.markup import gist

LENGTH = 12
"""How many events the list shows."""


class _Wording(NamedTuple):
    kind: str
    verb: str


_LEDGER_WORDING = {
    "pin": _Wording("pins", "pinned"),
    "unpin": _Wording("pins", "unpinned"),
    "retract": _Wording("retracted", "retracted"),
    "undo": _Wording("done", "brought back"),
}
_REQUEST_VERBS = {"ask": "asked", "assign": "assigned to", "review": "asked for review by"}


@dataclass(frozen=True)
class Activity:
    """One event in the list."""

    time: datetime
    kind: str
    """The CSS class of its coloured mark."""
    actor: str
    verb: str
    subject: str
    link: str


def of_memory(snapshot: Snapshot, newest: Iterable[Record]) -> list[Activity]:
    """The writing of these findings, and the latest pins and retractions of any finding."""
    events = []
    for record in newest:
        wording = _Wording("findings", "found")
        if record.is_captured():
            wording = _Wording("runs", "reported")
        events.append(_about_finding(record, record.time, record.agent, wording))

    lines = [
        line
        for file in snapshot.ledger_files().values()
        for line in file.lines
        if line.op in _LEDGER_WORDING
    ]
    lines.sort(key=lambda line: line.when)
    for line in lines[-LENGTH:]:
        subject = snapshot.find(line.id, line.file)
        time = parse_time(line.when)
        if subject and time:
            actor = line.by or names.LEAD
            events.append(_about_finding(subject, time, actor, _LEDGER_WORDING[line.op]))
    return events


def of_mail(board: Board) -> list[Activity]:
    """The latest messages and completions."""
    events = []
    for sent in board.latest(limit=LENGTH):
        verb = f"{_sending_verb(sent)} {spoken(sent.to)}"
        link = message_link(sent.id)
        events.append(Activity(sent.time, "mail", sent.sender, verb, sent.subject, link))
    for time, actor, done in board.completions(LENGTH):
        link = message_link(done.id)
        events.append(Activity(time, "done", actor, "completed", done.subject, link))
    return events


def latest(events: Iterable[Activity]) -> list[Activity]:
    return sorted(events, key=lambda event: event.time, reverse=True)[:LENGTH]


def _about_finding(record: Record, time: datetime, actor: str, wording: _Wording) -> Activity:
    subject = gist(record.entry.body) if record.span else record.subject
    return Activity(time, wording.kind, actor, wording.verb, subject, finding_link(record))


def _sending_verb(message: Message) -> str:
    if message.reply_to:
        return "replied to"
    return _REQUEST_VERBS.get(message.type, "wrote to")
