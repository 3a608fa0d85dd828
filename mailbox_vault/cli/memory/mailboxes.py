"""Verbs for whole mailboxes: list, read, review, archive, clear and restore."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.inputs import given_moment
from mailbox_vault.cli.memory import pages
from mailbox_vault.cli.output import say_styled, say_table
from mailbox_vault.cli.parameters import Agent, Since, complete_agent
from mailbox_vault.cli.verb import WITH_USER, Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.memory.store.archive import UNKNOWN_TEAM
from mailbox_vault.vault import LATEST

if TYPE_CHECKING:
    from mailbox_vault.memory.store.results import Contents, Summary


All = Annotated[bool, Option("--all", "Every finding, withdrawn ones too.")]


@verb("list")
def list_mailboxes(call: Invocation) -> None:
    """List the mailboxes."""
    summaries = call.vault.list()
    if call.as_json or not summaries:
        call.answer(summaries, _no_mailboxes(call))
    else:
        say_table([], [_cells(summary) for summary in summaries])


def _cells(summary: Summary) -> list[str]:
    # Scripts match the word `files`, whatever the number.
    files = counted(summary.files, "file") if sys.stdout.isatty() else f"{summary.files} files"
    return [
        summary.agent,
        files,
        "orders: yes" if summary.orders else "orders: no",
        f"last: {summary.last or 'never'}",
        f"unread: {summary.unread}" if summary.unread else "",
        f"findings: {summary.findings}",
        f"captured: {counted(summary.captured, 'run')}" if summary.captured else "",
    ]


def _no_mailboxes(call: Invocation) -> str:
    root = call.vault.location.root
    return f"No mailboxes in {root}. Start one: mailbox write scout SUBJECT BODY"


@verb(shared=WITH_USER)
def read(call: Invocation, agent: Agent, everything: All = False, since: Since = None) -> None:
    """Show an agent's orders, context and latest findings."""
    contents = call.vault.read(agent, since=given_moment(since), limit=_limit(everything, since))
    call.answer(contents, _page(call, contents), markdown=True)


@verb("read-all")
def read_all(call: Invocation, everything: All = False, since: Since = None) -> None:
    """Read every mailbox."""
    mailboxes = call.vault.read_all(since=given_moment(since), limit=_limit(everything, since))
    if mailboxes:
        text = "\n\n".join(_page(call, contents) for contents in mailboxes)
        call.answer(mailboxes, text, markdown=True)
    else:
        call.answer(mailboxes, _no_mailboxes(call))


def _page(call: Invocation, contents: Contents) -> str:
    return pages.format_mailbox(contents, call.vault._for_people(contents.findings))


def _limit(everything: bool, since: str | None) -> int | None:
    """How many findings of a mailbox to show. `--all` and `--since` lift the limit."""
    if everything or since:
        return None
    return LATEST


@verb()
def review(
    call: Invocation,
    words: Annotated[
        list[str] | None,
        Argument(
            "[AGENT | ID...]",
            "Only this mailbox. With --dismiss, the ids.",
            complete=complete_agent,
        ),
    ] = None,
    dismiss: Annotated[
        bool,
        Option("--dismiss", "Stop listing these entries or pairs: they are right as they are."),
    ] = False,
) -> None:
    """List what needs a look.

    That is contradictions, repeats, findings whose code has changed, pins that do not fit, old
    hand-offs, and captured text that is told often.
    """
    words = words or []
    if dismiss:
        if not words:
            raise UsageError("--dismiss needs the ids that `mailbox review` lists.")
        dismissed = call.vault.dismiss(*words)
        call.answer(dismissed, "\n".join(map(pages.format_dismissed, dismissed)))
        return
    if len(words) > 1:
        raise UsageError("give one agent, or ids with --dismiss.")
    concerns = call.vault.review(*words)
    if call.as_json or not concerns:
        call.answer(concerns, "Nothing needs a look.")
    else:
        for line in pages.format_concerns(concerns):
            say_styled(line)


@verb()
def archive(
    call: Invocation,
    agent: Agent,
    team: Annotated[str, Argument("[TEAM]", "Its team.")] = UNKNOWN_TEAM,
) -> None:
    """Mark the end of an agent's session."""
    marker = call.vault.archive(agent, team)
    name = marker.parent.name
    team = one_line(team) or UNKNOWN_TEAM
    call.answer(
        {"agent": name, "team": team, "path": str(marker)},
        f"📦 Session archived for {name} (team: {team})",
    )


@verb()
def clear(call: Invocation, agent: Agent) -> None:
    """Move a mailbox out of the vault. `restore` undoes it."""
    name = one_line(call.vault._spelling(agent))
    folder = call.vault.clear(agent)
    call.answer({"agent": name, "path": str(folder)}, f"📦 {name} mailbox moved to {folder}")


@verb()
def restore(call: Invocation, agent: Agent) -> None:
    """Bring back what `clear` or git took away. `all`: what git took from any mailbox."""
    files = call.vault.restore(agent)
    name = one_line(call.vault._spelling(agent))
    if files:
        shown = f"📬 Restored {counted(len(files), 'file')} for {name}"
    else:
        shown = f"Nothing is missing for {name}."
    call.answer({"agent": name, "paths": [str(file) for file in files]}, shown)
