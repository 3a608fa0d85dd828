"""The hidden verbs behind the skill's `mailbox-*.sh` scripts, which send mail across projects.

They keep the scripts' arguments, phrases and exit statuses. "Hand-off" in their names means that
mail, and not an agent's saved context.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from mailbox_vault.cli.inputs import given_text
from mailbox_vault.cli.mail.options import IdArgument
from mailbox_vault.cli.output import notice, say
from mailbox_vault.cli.parameters import Redact
from mailbox_vault.cli.verb import Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core import names
from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.text import one_line
from mailbox_vault.core.times import stamp
from mailbox_vault.mail import tmux
from mailbox_vault.mail.addresses import spoken
from mailbox_vault.vault import Vault

_Name = Annotated[str | None, Option("--name --from --as NAME")]
_MAX_LISTED = 100
_STARTUP_SECONDS = 30
_NOT_FOUND_STATUS = 3


@verb("mail handoff-send", shared=["--vault"], hidden=True)
def send(
    call: Invocation,
    to: Annotated[str, Argument("TO")],
    summary: Annotated[str | None, Option("--summary")] = None,
    message: Annotated[str | None, Option("--message")] = None,
    summary_file: Annotated[str | None, Option("--summary-file")] = None,
    message_file: Annotated[str | None, Option("--message-file")] = None,
    files: Annotated[list[str] | None, Option("--file")] = None,
    no_wakeup: Annotated[bool, Option("--no-wakeup")] = False,
    wait: Annotated[bool, Option("--wait")] = False,
    new: Annotated[bool, Option("--new")] = False,
    redact: Redact = False,
    name: _Name = None,
) -> None:
    """Send a message, and wake the recipient. It needs a summary and a message."""
    if summary_file == message_file == "-":
        raise UsageError("only one of the texts can come from standard input.")
    subject = _required_text(summary, summary_file, "summary")
    body = _required_text(message, message_file, "message")
    mail = _open_vault(call, name).mail
    mail._sends_across_projects = True
    with _exit_if_not_found():
        sent = mail.send(to, subject, body, attachments=files or (), new=new, redact=redact)
    say(f"envelope: {sent.id}")
    if no_wakeup:
        say("wakeup: skipped (--no-wakeup)")
    else:
        say(mail.wake(sent, timeout=_STARTUP_SECONDS if wait else 0))


@verb("mail handoff-check", shared=["--vault"], hidden=True)
def check(call: Invocation, name: _Name = None) -> None:
    """List the mail that is not acknowledged. Nothing is marked as read."""
    mail = _open_vault(call, name).mail
    oldest, count = mail._pending(_MAX_LISTED)
    if not count:
        say(f"no pending mail for {mail.name}")
        return
    say(f"{mail.name} has {count} pending envelope(s):")
    for message in oldest:
        say(f"  [{message.id}]  from={message.sender}  sent={stamp(message.time)}")
        say(f"     summary: {one_line(message.subject)}")
        if message.attachments:
            say(f"     attachments ({len(message.attachments)}):")
            say("\n".join(f"       {file.path}" for file in message.attachments))
    if count > _MAX_LISTED:
        say(f"  and {count - _MAX_LISTED} more, listed once these are acked")
    say("\nRead one with mailbox-read.sh <id>; when it is dealt with, run mailbox-ack.sh <id>.")


@verb("mail handoff-read", shared=["--vault"], hidden=True)
def read(call: Invocation, message_id: IdArgument, name: _Name = None) -> None:
    """Print one message. It is not marked as read."""
    with _exit_if_not_found():
        message = _open_vault(call, name).mail.get(message_id)
    say(f"FROM: {message.sender}\nTO:   {spoken(message.to)}\nSENT: {stamp(message.time)}")
    say(f"ID:   {message.id}\nSUMMARY: {one_line(message.subject)}\n\n{message.body}")
    if message.attachments:
        say("\nATTACHMENTS:")
        say("\n".join(f"  {file.path}  ({file.size} bytes)" for file in message.attachments))


@verb("mail handoff-ack", shared=["--vault"], hidden=True)
def ack(call: Invocation, message_id: IdArgument, name: _Name = None) -> None:
    """Complete one message."""
    mail = _open_vault(call, name).mail
    with _exit_if_not_found():
        _, message, reader = mail._find(message_id)
        receipt = message.receipt(reader.name)
        if (receipt and receipt.completed_at) or not reader.receives(message.to):
            raise NotFoundError(
                f"{message.id} is not pending for {mail.name}. Run mailbox-check.sh to see what is."
            )
    mail.ack(message.id)
    say(f"acked: {one_line(message_id)} -> delivered/")


@verb("mail handoff-list", shared=["--vault"], hidden=True)
def list_mailboxes(call: Invocation) -> None:
    """List the mailboxes and the tmux sessions."""
    vault = _open_vault(call, None)
    say(f"=== mailboxes ({vault.location.root}) ===")
    for member in vault.mail.who():
        delivered = vault.mail._board.delivered(member.agent)
        pending = member.unread + member.owed
        say(f"  {one_line(member.agent):<20}  pending={pending}  delivered={delivered}")
    say("=== active tmux sessions ===")
    for session in tmux.active_panes():
        say(f"  {one_line(session)}")


@verb("mail handoff-resume-hook", shared=["--vault"], hidden=True)
def resume_hook(
    call: Invocation, agent: Annotated[str | None, Argument("[AGENT]")] = None, name: _Name = None
) -> None:
    """Print a first prompt if mail is waiting."""
    line = _open_vault(call, agent or name).mail.hint()
    if line:
        say(line)


def _open_vault(call: Invocation, name: str | None) -> Vault:
    caller = names.named_caller(name) or os.environ.get("COPILOT_AGENT_NAME")
    return Invocation(call.path, caller).vault


def _required_text(inline: str | None, file: str | None, what: str) -> str:
    if inline is not None and file is not None:
        raise UsageError(f"give --{what} or --{what}-file, not both.")
    text = inline if file is None else given_text(None, file, f"the {what}")
    if not text or not text.strip():
        raise UsageError(f"--{what} is required and cannot be empty.")
    return text


@contextmanager
def _exit_if_not_found() -> Iterator[None]:
    try:
        yield
    except NotFoundError as error:
        notice(str(error))
        sys.exit(_NOT_FOUND_STATUS)
