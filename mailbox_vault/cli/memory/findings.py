"""Verbs for findings: write, load, search, show and correct."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.inputs import given_body, given_moment
from mailbox_vault.cli.memory import pages
from mailbox_vault.cli.output import say_styled
from mailbox_vault.cli.parameters import Agent, Body, File, Id, Redact, Since, complete_agent
from mailbox_vault.cli.verb import WITH_USER, Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.limits import CHARS, LINES
from mailbox_vault.core.names import EVERYONE
from mailbox_vault.core.text import clip, one_line

if TYPE_CHECKING:
    from mailbox_vault.mail.message import Message
    from mailbox_vault.memory.store.results import Finding

# How much of what was asked for is repeated when nothing is found.
_QUOTED_QUERY_LENGTH = 200
_QUOTED_ID_LENGTH = 60


@verb(shared=WITH_USER)
def write(
    call: Invocation,
    agent: Agent,
    subject: Annotated[str, Argument("SUBJECT", "What was found, in brief.")],
    body: Body = None,
    file: File = None,
    pin: Annotated[bool, Option("--pin", "Keep it in every spawn block.")] = False,
    supersedes: Annotated[
        str | None, Option("--supersedes ID", "The wrong finding that this one replaces.")
    ] = None,
    redact: Redact = False,
) -> None:
    """Save a finding in an agent's mailbox; `all` is every agent."""
    finding = call.vault.write(
        agent, subject, given_body(body, file), pin=pin, supersedes=supersedes, redact=redact
    )
    where = "for all agents" if finding.agent == EVERYONE else f"to {finding.agent}'s mailbox"
    call.answer(finding, f"📬 Written {where}: {finding.subject}\nid: {finding.id}")


@verb()
def load(
    call: Invocation,
    agent: Agent,
    task: Annotated[
        str | None, Option("--task TEXT", "Add the findings that bear on this task.")
    ] = None,
    lines: Annotated[int, Option("--lines N", "At most this many.", within=(2, None))] = LINES,
    chars: Annotated[int, Option("--chars N", "At most this many.", within=(200, None))] = CHARS,
) -> None:
    """Print the block for an agent's spawn prompt."""
    block = call.vault.load(agent, task, lines=lines, chars=chars)
    call.answer({"agent": call.vault._spelling(agent), "block": block}, block)


@verb(shared=WITH_USER)
def search(
    call: Invocation,
    words: Annotated[list[str] | None, Argument("[WORDS...]", "What to look for.")] = None,
    file: Annotated[
        str | None, Option("--file PATH", "Only what is known about this file or folder.")
    ] = None,
    mail: Annotated[bool, Option("--mail", "Search the mail instead.")] = False,
    agent: Annotated[
        str | None, Option("--agent NAME", "Only this mailbox.", complete=complete_agent)
    ] = None,
    since: Since = None,
    until: Annotated[str | None, Option("--until WHEN", "Only before then.")] = None,
    limit: Annotated[int, Option("--limit N", "At most this many.", within=(1, None))] = 10,
    withdrawn: Annotated[
        bool, Option("--withdrawn", "Include retracted and superseded findings.")
    ] = False,
) -> None:
    """Search findings and captured answers, or the mail."""
    if not words and file is None:
        raise UsageError("give the WORDS to look for, or --file.")
    if mail and (file is not None or withdrawn or call.user):
        raise UsageError("--mail does not go with --file, --withdrawn or --user.")
    query = " ".join(words or [])
    start = given_moment(since)
    end = given_moment(until, "--until", after=start)
    asked = clip(one_line(f"{query} {file or ''}"), _QUOTED_QUERY_LENGTH)
    if mail:
        messages = call.vault.mail.search(query, agent=agent, since=start, until=end, limit=limit)
        _say_messages_found(call, messages, asked)
        return
    if file and os.path.lexists(file):  # otherwise it is taken from the top of the repository
        file = os.path.abspath(file)
    hits = call.vault.search(query, agent, limit, end, since=start, withdrawn=withdrawn, file=file)
    if call.as_json or not hits:
        call.answer(hits, f"No findings match: {asked}")
    else:
        if withdrawn:
            hits = call.vault._for_people(hits)
        for pieces in pages.format_hits(hits):
            say_styled(pieces)


def _say_messages_found(call: Invocation, messages: list[Message], asked: str) -> None:
    from mailbox_vault.cli.mail.pages import say_rows

    if call.as_json or not messages:
        call.answer(messages, f"No messages match: {asked}")
    else:
        say_rows(call, messages)


@verb()
def show(call: Invocation, id: Id) -> None:
    """Show one finding, part or message, whole."""
    try:
        finding = call.vault.show(id)
    except NotFoundError:
        if "." in id:  # only a finding has parts
            raise
        _show_message(call, id)
    else:
        (shown,) = call.vault._for_people([finding])
        call.answer(finding, pages.format_finding(shown), markdown=True)


def _show_message(call: Invocation, message_id: str) -> None:
    """Show the message with an id that no finding has."""
    from mailbox_vault.cli.mail.pages import show_message

    try:
        show_message(call, message_id)
    except NotFoundError as error:
        quoted = clip(one_line(message_id), _QUOTED_ID_LENGTH)
        raise NotFoundError(
            f"no finding or message has the id '{quoted}'. "
            "`mailbox search WORDS` and `mailbox mail list` show ids."
        ) from error


@verb()
def keep(call: Invocation, id: Id) -> None:
    """Make a captured answer, or a part of one, a written finding."""
    _report(call, "Kept as", call.vault.keep(id))


@verb()
def pin(call: Invocation, id: Id) -> None:
    """Keep a finding in its agent's spawn block, however old it gets."""
    _report(call, "📌 Pinned", call.vault.pin(id))


@verb()
def unpin(call: Invocation, id: Id) -> None:
    """Let a pinned finding age like any other."""
    _report(call, "Unpinned", call.vault.unpin(id))


@verb()
def retract(
    call: Invocation,
    id: Id,
    why: Annotated[list[str] | None, Argument("[WHY]", "The reason.")] = None,
    undo: Annotated[bool, Option("--undo", "Let it stand again.")] = False,
    redact: Redact = False,
) -> None:
    """Keep a wrong finding or part out of blocks and searches."""
    if undo and why:
        raise UsageError("--undo takes no reason.")
    finding = call.vault.retract(id, " ".join(why or []), undo=undo, redact=redact)
    _report(call, "Brought back" if undo else "Retracted", finding)


def _report(call: Invocation, action: str, finding: Finding) -> None:
    """Say what was done to a finding, such as "Unpinned"."""
    where = "for all agents" if finding.agent == EVERYONE else f"in {finding.agent}'s mailbox"
    call.answer(finding, f"{action} [{finding.id}] {where}: {one_line(finding.subject)}")
