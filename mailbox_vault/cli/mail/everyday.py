"""The everyday mail verbs."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.inputs import given_body
from mailbox_vault.cli.mail import pages
from mailbox_vault.cli.mail.options import IdArgument, IdsArgument, given_duration
from mailbox_vault.cli.mail.pages import say_changed, say_messages
from mailbox_vault.cli.output import notice, say, say_json, say_table
from mailbox_vault.cli.parameters import Body, File, Redact, complete_agent
from mailbox_vault.cli.verb import Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.text import clip, counted, one_line
from mailbox_vault.mail.addresses import is_group, spoken
from mailbox_vault.mail.message import AUDIENCES, PRIORITIES, TYPES, Message, short_id

if TYPE_CHECKING:
    from mailbox_vault.mail.roster import Member
    from mailbox_vault.vault import Vault

_MAX_REMINDED = 5
_MAX_REMINDER_LENGTH = 200
_MAX_TASK_LENGTH = 60
_Attach = Annotated[
    list[str] | None, Option("--attach PATH", "Attach a copy of a file. Can be repeated.")
]
_NoWake = Annotated[bool, Option("--no-wake", "Do not nudge the recipient.")]
_Peek = Annotated[bool, Option("--peek", "Leave the mail unread.")]


@verb()
def send(
    call: Invocation,
    to: Annotated[str, Argument("TO", "An agent, or all.", complete=complete_agent)],
    subject: Annotated[str, Argument("SUBJECT", "What it is about, in brief.")],
    body: Body = None,
    kind: Annotated[
        str | None, Option("--type TYPE", f"One of {', '.join(TYPES)}. Default: note.")
    ] = None,
    priority: Annotated[
        str, Option("--priority", "Shown to the reader.", choices=PRIORITIES)
    ] = "normal",
    attach: _Attach = None,
    label: Annotated[list[str] | None, Option("--label LABEL", "Can be repeated.")] = None,
    ref: Annotated[
        list[str] | None, Option("--ref KIND=VALUE", "A link: issue=URL, depends_on=ID.")
    ] = None,
    ttl: Annotated[str | None, Option("--ttl DURATION", "Hide it after, say, 2h.")] = None,
    audience: Annotated[
        str, Option("--audience", "Who may receive it.", choices=AUDIENCES)
    ] = "all",
    reply_to: Annotated[
        str | None, Option("--reply-to ID", "Join that thread, leaving the message open.")
    ] = None,
    no_wake: _NoWake = False,
    new: Annotated[bool, Option("--new", "TO is a new agent, not a typo.")] = False,
    file: File = None,
    redact: Redact = False,
) -> None:
    """Send a message, and wake the recipient."""
    if kind is not None and kind not in TYPES:
        raise UsageError(f"Invalid value for --type: use one of: {', '.join(TYPES)}.")
    lifetime = None if ttl is None else given_duration(ttl, "--ttl")
    message = call.vault.mail.send(
        to,
        subject,
        given_body(body, file),
        type=kind,
        priority=priority,
        audience=audience,
        labels=label or (),
        refs=_given_refs(ref or []),
        attachments=attach or (),
        ttl=lifetime,
        reply_to=reply_to,
        new=new,
        redact=redact,
    )
    _report_sent(call, message, no_wake=no_wake)


@verb()
def check(call: Invocation, peek: _Peek = False) -> None:
    """Print unread mail, oldest first, and mark what was printed as read."""
    call.vault.mail.check(peek=peek, show=partial(_say_page, call))


@verb()
def wait(
    call: Invocation,
    timeout: Annotated[
        str | None, Option("--timeout S", "Give up after S seconds, or 5m. Default: never.")
    ] = None,
    peek: _Peek = False,
) -> None:
    """Wait until there is unread mail, then check."""
    seconds = None
    if timeout is not None:
        seconds = given_duration(timeout, "--timeout").total_seconds()
    gc.freeze()  # spares the exit a collection of everything imported
    call.vault.mail.wait(seconds, peek=peek, show=partial(_say_page, call))


@verb()
def reply(
    call: Invocation,
    message_id: IdArgument,
    body: Body = None,
    attach: _Attach = None,
    no_wake: _NoWake = False,
    file: File = None,
    redact: Redact = False,
) -> None:
    """Answer a message under its subject, and complete it."""
    text = given_body(body, file)
    message = call.vault.mail.reply(message_id, text, attachments=attach or (), redact=redact)
    _report_sent(call, message, no_wake=no_wake)


@verb()
def ack(
    call: Invocation,
    message_ids: IdsArgument,
    outcome: Annotated[str | None, Option("--outcome TEXT", "What came of it.")] = None,
    redact: Redact = False,
) -> None:
    """Complete messages that you have dealt with."""
    messages = call.vault.mail.ack(*message_ids, outcome=outcome, redact=redact)
    say_changed(call, "acked", messages)


@verb()
def thread(call: Invocation, message_id: IdArgument) -> None:
    """Print the whole conversation that a message is in."""
    messages = call.vault.mail.thread(message_id)
    if call.as_json:
        say_json(messages)
    else:
        say_messages(messages, call.vault.mail._board)


@verb()
def who(call: Invocation) -> None:
    """List the agents: when each was last seen, and its unread mail."""
    members = call.vault.mail.who()
    if call.as_json:
        say_json(members)
    elif not members:
        say("No agents yet. Start with: mailbox send NAME SUBJECT")
    elif sys.stdout.isatty():
        _say_member_table(members)
    else:
        _say_member_lines(members)


def _say_member_table(members: list[Member]) -> None:
    rows = []
    for member in members:
        *cells, task = _member_cells(member, pages.short_age)
        rows.append([*cells, clip(one_line(task), _MAX_TASK_LENGTH)])
    say_table(("Agent", "State", "Seen", "Unread", "Oldest", "To ack", "Task"), rows)


def _say_member_lines(members: list[Member]) -> None:
    """Print the table for a pipe, where there are no headings and each cell has a label."""
    from mailbox_vault.core import human_times  # heavy, and the other verbs here do without it

    labels = ("", "", "last seen: ", "unread: ", "oldest: ", "not acknowledged: ", "task: ")
    rows = []
    for member in members:
        cells = zip(labels, _member_cells(member, human_times.age), strict=True)
        rows.append([label + cell if cell else "" for label, cell in cells])
    say_table((), rows)


def _member_cells(member: Member, age: Callable[[datetime], str]) -> list[str]:
    return [
        member.agent,
        "online" if member.online else "offline",
        age(member.last_seen) if member.last_seen else "never",
        str(member.unread),
        age(member.oldest_unread) if member.oldest_unread else "",
        str(member.owed or ""),
        member.task or "",
    ]


def _given_refs(pairs: list[str]) -> dict[str, str | list[str]]:
    """Read `--ref` options. A kind has a list if it is repeated, and `depends_on` always does."""
    values_by_kind: dict[str, list[str]] = {}
    for pair in pairs:
        kind, _, value = pair.partition("=")
        if not value or not kind.replace("-", "_").isidentifier():
            raise UsageError("Invalid value for --ref: use KIND=VALUE, such as issue=URL.")
        values_by_kind.setdefault(kind, []).append(value)
    refs: dict[str, str | list[str]] = {}
    for kind, values in values_by_kind.items():
        is_list = len(values) > 1 or kind == "depends_on"
        refs[kind] = values if is_list else values[0]
    return refs


def _report_sent(call: Invocation, message: Message, *, no_wake: bool) -> None:
    """Print the message's id, and then wake its recipient: it is stored whatever comes of that."""
    sent = f"📨 Sent to {spoken(message.to)}: {message.subject}\nid: {short_id(message.id)}"
    call.answer(message, sent)
    if not no_wake:
        _say_aside(call, call.vault.mail.wake(message))
    elif not call.as_json:
        say("wakeup: skipped (--no-wake)")


def _say_page(call: Invocation, page: Sequence[Message]) -> None:
    """Print what `check` found, and then what is left for the caller to do."""
    name = call.vault.mail.name
    as_me = f"--as {shell_word(name)}"
    unread, _ = call.vault.mail.counts()
    reminder = _reminder(call.vault)
    if call.as_json:
        say_json(page)
    elif page:
        say_messages(page)
        say()
        if any(not is_group(message.to) for message in page):
            say(f"Then: mailbox reply ID TEXT {as_me}, or mailbox ack ID {as_me}")
    else:
        say(f"no pending mail for {name}")
    if unread > len(page):
        more = counted(unread - len(page), "more unread message")
        _say_aside(call, f"{more}. Run: mailbox check {as_me}")
    if reminder:
        _say_aside(call, reminder)


def _reminder(vault: Vault) -> str | None:
    """A list of the mail that was read and still waits: the agent may have crashed since."""
    oldest, count = vault.mail._owed(_MAX_REMINDED)
    if not count:
        return None
    lines = [f"{count:,} read earlier but not acknowledged. To read one again: mailbox show ID"]
    for message in oldest:
        about = f"{message.type} from {message.sender}: {message.subject}"
        lines.append(f"- [{short_id(message.id)}] {clip(one_line(about), _MAX_REMINDER_LENGTH)}")
    if count > len(oldest):
        listing = f"mailbox mail list --to {shell_word(vault.mail.name)} --waiting"
        lines.append(f"and {count - len(oldest):,} more. See: {listing}")
    return "\n".join(lines)


def _say_aside(call: Invocation, text: str) -> None:
    """Print text that is no part of the answer: with `--json`, as a notice."""
    if call.as_json:
        notice(text)
    else:
        say(text)
