"""Verbs that take text or a name out of the vault: forget and rename."""

from __future__ import annotations

from typing import Annotated

from mailbox_vault.cli.parameters import Id
from mailbox_vault.cli.verb import Argument, Invocation, verb
from mailbox_vault.core.text import one_line


@verb()
def forget(call: Invocation, id: Id) -> None:
    """Take a finding's text out of the vault, its safety copies and its index."""
    folder = call.vault.forget(id)
    call.answer({"id": id, "path": str(folder)}, f"📦 {one_line(id)} moved to {folder}")


@verb()
def rename(
    call: Invocation,
    old: Annotated[str, Argument("OLD", "The agent's name.")],
    new: Annotated[str, Argument("NEW", "Its new name, or the agent to merge it into.")],
) -> None:
    """Rename an agent, or merge it into another."""
    name = call.vault.rename(old, new)
    call.answer({"old": old, "agent": name}, f"📬 The mailbox of {one_line(old)} is now {name}'s")
