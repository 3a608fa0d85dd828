"""Verbs that take text or a name out of the vault: forget and rename."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.inputs import given_moment
from mailbox_vault.cli.output import notice
from mailbox_vault.cli.verb import Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.text import one_line

if TYPE_CHECKING:
    from mailbox_vault.forgetting import Forgetting

_IDS = "Findings, such as k3x9q2md, or parts, such as k3x9q2md.2."
_RUN = "All that a run left. Give the id of one of its answers, or the host's id of the session."
_BEFORE = "Captured text from before then: a date, or '90 days'. It may be said again."
_TEXT = "Every part that holds these words."


@verb()
def forget(
    call: Invocation,
    ids: Annotated[list[str] | None, Argument("[ID...]", _IDS)] = None,
    run: Annotated[str | None, Option("--run ID", _RUN)] = None,
    before: Annotated[str | None, Option("--before TIME", _BEFORE)] = None,
    text: Annotated[str | None, Option("--text WORDS", _TEXT)] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", "List what would go, and change nothing.")
    ] = False,
) -> None:
    """Take text out of the vault for good, with all that was made from it."""
    if sum(way is not None for way in (ids or None, run, before, text)) != 1:
        raise UsageError("give ids, --run, --before or --text, and only one of them.")
    moment = given_moment(before, "--before")
    result = call.vault.forget_many(ids or (), run=run, before=moment, text=text, dry_run=dry_run)
    call.answer({"id": ids[0] if ids else None, **result.to_json()}, _described(result, ids))
    for line in result.remains:
        notice(line)


def _described(result: Forgetting, ids: list[str] | None) -> str:
    if not (result.taken or result.also):
        return "Nothing to forget was found."
    lines = ["This would go:" if result.dry_run else "Forgotten:"]
    lines += [f"- [{one.id}] {one_line(one.agent)}: {one.excerpt}" for one in result.taken]
    lines += [f"- {one_line(derived)}" for derived in result.also]
    if result.path:
        what = one_line(", ".join(ids)) if ids else "The text"
        lines.append(f"📦 {what} moved to {result.path}")
    return "\n".join(lines)


@verb()
def rename(
    call: Invocation,
    old: Annotated[str, Argument("OLD", "The agent's name.")],
    new: Annotated[str, Argument("NEW", "Its new name, or the agent to merge it into.")],
) -> None:
    """Rename an agent, or merge it into another."""
    name = call.vault.rename(old, new)
    call.answer({"old": old, "agent": name}, f"📬 The mailbox of {one_line(old)} is now {name}'s")
