"""Verbs that show people what the hooks do: status and why."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.output import say, say_json, say_styled
from mailbox_vault.cli.verb import Argument, Invocation, Option, verb
from mailbox_vault.core import names
from mailbox_vault.core.text import clip

if TYPE_CHECKING:
    from mailbox_vault.hooks.why import Explanation, Line

_HEADING_WIDTH = 10
_MISSED_CHARS = 200


@verb()
def status(call: Invocation) -> None:
    """Show whether it works, what it costs, what waits, and what to do next."""
    from mailbox_vault.status import facts, wording

    found = facts.gather(call.vault._snapshot(), names.named_caller(call.caller) or names.LEAD)
    next_step = wording.next_step(found)
    if call.as_json:
        say_json(found.to_json() | {"next": next_step})
        return
    sections = {"Vault": [found.vault], **wording.sections(found), "Next": [next_step]}
    for heading, lines in sections.items():
        say(heading.ljust(_HEADING_WIDTH) + f"\n{' ' * _HEADING_WIDTH}".join(lines))


@verb()
def why(
    call: Invocation,
    words: Annotated[list[str] | None, Argument("[TEXT...]", "A prompt. - reads stdin.")] = None,
    file: Annotated[str | None, Option("--file PATH", "A file that the agent opens.")] = None,
) -> None:
    """Show what a new session would be told, and what it would not, with the reasons."""
    from mailbox_vault.cli.inputs import given_text
    from mailbox_vault.hooks.why import explain
    from mailbox_vault.install import arrivals

    prompt = given_text(words, None, "the prompt") or ""
    location = call.vault._snapshot().location
    files = [] if file is None else [_in_full(file, location.work.top if location.work else "")]
    agent = names.named_caller(call.caller) or names.LEAD
    found = explain(location, agent, prompt, files, notes=arrivals.reasons_for_silence(location))
    if call.as_json:
        say_json(found)
        return
    for note in found.notes:
        say_styled([("Note: ", "bold yellow"), (note, "")])
    if prompt or files:
        _say_recall(found)
    else:
        _say_heading(f"At its start, {found.agent} is told about {found.start_tokens:,} tokens:")
        say(found.start)


def _in_full(file: str, top: str) -> str:
    """A file that is not here is taken from the top of the repository, as in `search`."""
    return os.path.abspath(file if os.path.lexists(file) else os.path.join(top, file))


def _say_recall(found: Explanation) -> None:
    loaded = found.loaded or "no memory, only how to use it"
    say(f"At its start, {found.agent} is told {loaded} (about {found.start_tokens:,} tokens).")
    if found.told_at_start():
        _say_heading("Of that, these come nearest:")
    for line in found.told_at_start():
        say(clip(line.text, _MISSED_CHARS))
    if found.told:
        _say_heading(f"\nThen it is told (about {found.tokens:,} tokens):")
    else:
        _say_heading("\nThen it is told nothing more.")
    for line in found.told:
        _say_line(line, sys.maxsize)
    if found.never_told():
        _say_heading("\nThe nearest misses:")
    for line in found.never_told():
        _say_line(line, _MISSED_CHARS)


def _say_heading(text: str) -> None:
    say_styled([(text, "bold")])


def _say_line(line: Line, most_chars: int) -> None:
    say_styled([(clip(line.text, most_chars), ""), (f"\n    {line.reason}", "cyan")])
