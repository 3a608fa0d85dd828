"""What has happened lately, in memory and in mail, whichever process did it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from mailbox_vault.core import names
from mailbox_vault.core.times import parse_time
from mailbox_vault.mail.addresses import spoken
from mailbox_vault.mail.board import Board
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard.rendering import finding_link, message_link

LENGTH = 12
_VERDICTS = {"pin": "pinned", "unpin": "unpinned", "retract": "retracted", "undo": "brought back"}
_ASKING = {"ask": "asked", "assign": "assigned to", "review": "asked for review by"}


@dataclass(frozen=True)
class Happening:
    time: datetime
    kind: str
    actor: str
    verb: str
    subject: str
    link: str


def of_memory(snapshot: Snapshot, newest: Iterable[Record]) -> list[Happening]:
    found = [
        _about(r, r.time, "runs", r.agent, "reported")
        if r.is_captured()
        else _about(r, r.time, "findings", r.agent, "found")
        for r in newest
    ]
    lines = (line for file in snapshot.ledger_files().values() for line in file.lines)
    verdicts = sorted((line for line in lines if line.op in _VERDICTS), key=lambda line: line.when)
    for line in verdicts[-LENGTH:]:
        record, time = snapshot.find(line.id, line.file), parse_time(line.when)
        if record and time:
            kind = {"retract": "retracted", "undo": "done"}.get(line.op, "pins")
            found.append(_about(record, time, kind, line.by or names.LEAD, _VERDICTS[line.op]))
    return found


def of_mail(board: Board) -> list[Happening]:
    found = []
    for sent in board.latest(limit=LENGTH):
        verb = "replied to" if sent.reply_to else _ASKING.get(sent.type, "wrote to")
        verb, link = f"{verb} {spoken(sent.to)}", message_link(sent.id)
        found.append(Happening(sent.time, "mail", sent.sender, verb, sent.subject, link))
    for time, actor, done in board.completions(LENGTH):
        link = message_link(done.id)
        found.append(Happening(time, "done", actor, "completed", done.subject, link))
    return found


def latest(happenings: Iterable[Happening]) -> list[Happening]:
    return sorted(happenings, key=lambda happening: happening.time, reverse=True)[:LENGTH]


def _about(record: Record, time: datetime, kind: str, actor: str, verb: str) -> Happening:
    return Happening(time, kind, actor, verb, record.subject, finding_link(record))
