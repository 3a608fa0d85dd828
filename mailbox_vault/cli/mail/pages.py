"""Messages as the mail verbs print them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from mailbox_vault.cli.output import say, say_table
from mailbox_vault.cli.verb import Invocation
from mailbox_vault.core.text import clip, one_line, printable
from mailbox_vault.core.times import now, stamp
from mailbox_vault.mail.addresses import is_group, spoken
from mailbox_vault.mail.message import Message, Receipt, short_id

if TYPE_CHECKING:
    from mailbox_vault.mail.board import Board


_MAX_SUBJECT_IN_ROW = 100


def say_changed(call: Invocation, done: str, messages: Sequence[Message]) -> None:
    """Print a line for each message, starting with the word for what was done to it."""
    lines = (f"{done}: {short_id(message.id)} {one_line(message.subject)}" for message in messages)
    call.answer(messages, "\n".join(lines))


def say_messages(messages: Sequence[Message], board: Board | None = None) -> None:
    """Print messages, and with a board the state of each.

    Bodies are indented, so that none can pose as a heading.
    """
    for number, message in enumerate(messages):
        body = printable(message.body).rstrip().splitlines()
        lines = [*_heading(message, board), *(f"    {line}".rstrip() for line in body)]
        if number > 0:
            lines.insert(0, "")
        say("\n".join(lines))


def show_message(call: Invocation, message_id: str) -> None:
    """Print one message whole, with its receipts. `NotFoundError` if there is none."""
    message = call.vault.mail.get(message_id)
    board = call.vault.mail._board
    lines = [*_heading(message, board), f"  id: {message.id} ({message.mail_id})"]
    lines += [f"  {_receipt(receipt)}" for receipt in message.receipts]
    if is_group(message.to):
        _, unread = board.readers(message)
        if unread:
            lines.append(f"  not read by {one_line(', '.join(unread))} yet")
    elif board.state(message).startswith("unread"):
        lines.append(f"  not read by {message.to} yet")
    if message.body:
        lines += ["", message.body]
    call.answer(message, "\n".join(lines))


def say_rows(call: Invocation, messages: Sequence[Message]) -> None:
    """Print a table of messages.

    A terminal gets what fits 80 columns. A pipe gets the cells that scripts have come to rely on.
    """
    board = call.vault.mail._board
    rows = []
    for message in messages:
        route = f"{message.sender} → {spoken(message.to)}"
        if sys.stdout.isatty():
            cells = [short_age(message.time), route, message.type, board.state(message)]
        else:
            read_state = _read_state(message, board)
            cells = [stamp(message.time), route, message.type, message.status, read_state]
        subject = clip(one_line(message.subject), _MAX_SUBJECT_IN_ROW)
        rows.append([short_id(message.id), *cells, subject])
    say_table(("Id", "Age", "Route", "Type", "State", "Subject"), rows)


def short_age(time: datetime) -> str:
    """How long ago the time was, in its largest unit: `40s`, `3m`, `5h`, `12d`."""
    seconds = max(int((now() - time).total_seconds()), 0)
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"


def _read_state(message: Message, board: Board) -> str:
    if is_group(message.to):
        return board.reading(message)
    return "read" if any(receipt.read_at for receipt in message.receipts) else "unread"


def _heading(message: Message, board: Board | None) -> list[str]:
    details = [" · ".join(_facts(message, board))]
    if message.labels:
        details.append(f"labels: {', '.join(message.labels)}")
    for name, value in message.refs.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        details.append(f"{name}: {shown}")
    lines = [one_line(f"[{short_id(message.id)}] {message.subject}")]
    lines += [f"  {one_line(detail)}" for detail in details]
    lines += [f"  attached: {file.path} ({file.size:,} bytes)" for file in message.attachments]
    return lines


def _facts(message: Message, board: Board | None) -> list[str]:
    """The message's route and time, and whatever else about it is out of the ordinary."""
    facts = [f"{message.type} from {message.sender} to {spoken(message.to)}", stamp(message.time)]
    if message.priority != "normal":
        facts.append(f"{message.priority} priority")
    if message.audience == "leaders":
        facts.append("leaders only")
    if board and is_group(message.to):
        facts.append(board.state(message))
    elif board or message.status == "holding":
        facts.append(message.status)
    if message.run_ended and message.waiting:
        facts.append("meant for a run that has ended")
    if message.reply_to:
        facts.append(f"in reply to {short_id(message.reply_to)}")
    if message.expires_at:
        facts.append(f"expiry {stamp(message.expires_at)}")
    if message.deleted_at:
        facts.append(f"deleted by {message.deleted_by}")
    return facts


def _receipt(receipt: Receipt) -> str:
    parts = [f"read {stamp(receipt.read_at)}" if receipt.read_at else "not read"]
    if receipt.completed_at:
        completed = f"completed {stamp(receipt.completed_at)}"
        if receipt.completed_by != receipt.reader:
            completed += f" by {receipt.completed_by}"
        parts.append(completed)
    if receipt.outcome:
        parts.append(f"outcome: {receipt.outcome}")
    return one_line(f"{receipt.reader}: {', '.join(parts)}")
