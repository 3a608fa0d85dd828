"""Verbs for standing orders and context."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.inputs import given_text
from mailbox_vault.cli.memory import pages
from mailbox_vault.cli.parameters import Agent, File, Redact
from mailbox_vault.cli.verb import WITH_USER, Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.text import one_line

if TYPE_CHECKING:
    from mailbox_vault.memory.store.results import Version


Text = Annotated[list[str] | None, Argument("[TEXT...]", "The new text, or - for stdin.")]
History = Annotated[bool, Option("--history", "Show the earlier versions.")]


@verb("orders", "standing-orders", shared=WITH_USER)
def orders(
    call: Invocation,
    agent: Agent,
    words: Text = None,
    file: File = None,
    add: Annotated[bool, Option("--add", "Add the text instead of replacing.")] = False,
    history: History = False,
    revert: Annotated[bool, Option("--revert", "Undo the last change.")] = False,
    clear: Annotated[
        bool, Option("--clear", "Move them into their history, leaving none.")
    ] = False,
    redact: Redact = False,
) -> None:
    """Show or set an agent's standing orders; `all` is every agent. Also: standing-orders."""
    has_text = bool(words) or file is not None
    if [has_text, history, revert, clear].count(True) > 1:
        raise UsageError("give only one of a text, --history, --revert and --clear.")
    if add and not has_text:
        raise UsageError("--add needs the text to add.")
    name = one_line(call.vault._spelling(agent))
    if history:
        _show_history(call, call.vault.orders_history(agent), f"standing orders for {name}")
    elif revert:
        text = call.vault.revert_orders(agent)
        call.answer({"agent": name, "orders": text}, f"📋 Standing orders reverted for {name}")
    elif clear:
        call.vault.clear_orders(agent)
        call.answer({"agent": name, "orders": ""}, f"📋 Standing orders cleared for {name}")
    elif has_text:
        text = call.vault.orders(agent, given_text(words, file, "the text"), add=add, redact=redact)
        call.answer({"agent": name, "orders": text}, f"📋 Standing orders set for {name}")
    else:
        text = call.vault.orders(agent)
        shown = text if text.strip() else f"No standing orders for {name}."
        call.answer({"agent": name, "orders": text}, shown, markdown=True)


@verb()
def context(
    call: Invocation,
    agent: Agent,
    words: Text = None,
    file: File = None,
    history: History = False,
    redact: Redact = False,
) -> None:
    """Show or replace the hand-off: where an agent's work stands."""
    has_text = bool(words) or file is not None
    if history and has_text:
        raise UsageError("give a text or --history, not both.")
    name = one_line(call.vault._spelling(agent))
    if history:
        _show_history(call, call.vault.context_history(agent), f"context for {name}")
    elif has_text:
        text = call.vault.context(agent, given_text(words, file, "the text"), redact=redact)
        call.answer({"agent": name, "context": text}, f"📝 Context saved for {name}")
    else:
        text = call.vault.context(agent)
        shown = text if text.strip() else f"No saved context for {name}."
        call.answer({"agent": name, "context": text}, shown, markdown=True)


def _show_history(call: Invocation, versions: list[Version], what: str) -> None:
    shown = "\n\n".join(map(pages.format_version, versions)) or f"No earlier {what}."
    call.answer(versions, shown, markdown=True)
