"""Verbs for whole mailboxes: list, read, archive, clear and restore."""

from __future__ import annotations

import sys

from mailbox_vault.cli.inputs import given_moment
from mailbox_vault.cli.memory import pages
from mailbox_vault.cli.output import say_styled, say_table
from mailbox_vault.cli.parameters import Agent, Since, complete_agent
from mailbox_vault.cli.verb import SHARED, Annotated, Argument, Call, Option, verb
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.memory.store.archive import UNKNOWN_TEAM
from mailbox_vault.vault import LATEST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.memory.store.results import Summary


All = Annotated[bool, Option("--all", "Every finding, withdrawn ones too.")]


@verb("list")
def list_mailboxes(call: Call) -> None:
    """List the mailboxes."""
    rows = call.vault.list()
    if call.as_json or not rows:
        call.answer(rows, _nothing_yet(call))
    else:
        say_table([], [_cells(row, for_people=sys.stdout.isatty()) for row in rows])


def _cells(row: Summary, *, for_people: bool) -> list[str]:
    # Scripts match the word `files`, whatever the number.
    files = counted(row.files, "file") if for_people else f"{row.files} files"
    orders, last = f"orders: {'yes' if row.orders else 'no'}", f"last: {row.last or 'never'}"
    unread = f"unread: {row.unread}" if row.unread else ""
    captured = f"captured: {counted(row.captured, 'run')}" if row.captured else ""
    return [row.agent, files, orders, last, unread, f"findings: {row.findings}", captured]


def _nothing_yet(call: Call) -> str:
    return (
        f"No mailboxes in {call.vault.location.root}. Start one: mailbox write scout SUBJECT BODY"
    )


@verb(shared=SHARED)
def read(call: Call, agent: Agent, everything: All = False, since: Since = None) -> None:
    """Show an agent's orders, context and latest findings."""
    limit = None if everything or since else LATEST
    contents = call.vault.read(agent, since=given_moment(since), limit=limit)
    call.answer(contents, pages.contents(contents), markdown=True)


@verb("read-all")
def read_all(call: Call, everything: All = False, since: Since = None) -> None:
    """Read every mailbox."""
    found = call.vault.read_all(
        since=given_moment(since), limit=None if everything or since else LATEST
    )
    shown = "\n\n".join(map(pages.contents, found))
    call.answer(found, shown or _nothing_yet(call), markdown=bool(found))


@verb()
def review(
    call: Call,
    agent: Annotated[
        str | None, Argument("[AGENT]", "Only this mailbox.", complete=complete_agent)
    ] = None,
) -> None:
    """List what needs a look.

    That is contradictions, repeats, findings whose code has changed, pins that do not fit, old
    hand-offs, and captured text that is told often.
    """
    concerns = call.vault.review(agent)
    if call.as_json or not concerns:
        call.answer(concerns, "Nothing needs a look.")
    else:
        for line in pages.advice(concerns):
            say_styled(line)


@verb()
def archive(
    call: Call, agent: Agent, team: Annotated[str, Argument("[TEAM]", "Its team.")] = UNKNOWN_TEAM
) -> None:
    """Mark the end of an agent's session."""
    marker = call.vault.archive(agent, team)
    name, team = marker.parent.name, one_line(team) or UNKNOWN_TEAM
    call.answer(
        {"agent": name, "team": team, "path": str(marker)},
        f"📦 Session archived for {name} (team: {team})",
    )


@verb()
def clear(call: Call, agent: Agent) -> None:
    """Move a mailbox out of the vault. `restore` undoes it."""
    name = one_line(call.vault._spelling(agent))
    folder = call.vault.clear(agent)
    call.answer({"agent": name, "path": str(folder)}, f"📦 {name} mailbox moved to {folder}")


@verb()
def restore(call: Call, agent: Agent) -> None:
    """Bring back what `clear` or git took away. `all`: what git took from any mailbox."""
    files = call.vault.restore(agent)
    name = one_line(call.vault._spelling(agent))
    done = f"📬 Restored {counted(len(files), 'file')}" if files else "Nothing is missing"
    shown = f"{done} for {name}" + ("" if files else ".")
    call.answer({"agent": name, "paths": [str(file) for file in files]}, shown)
