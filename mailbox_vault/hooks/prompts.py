"""What a prompt leaves with its run."""

from __future__ import annotations

import os

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.location import Location
from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.hooks.runs import Run
from mailbox_vault.memory.formats.marks import AFTER
from mailbox_vault.memory.work.places import checkout

_CHARS_READ = 20_000
_CHARS_KEPT = 1000
_TOPIC_WORDS = 6
_TOPIC_CHARS = 60
"""A prompt with that many words, or more characters than this, is taken to name a topic."""


def note_prompt(location: Location, run: Run, prompt: str) -> None:
    """Keep the prompt for the answer that follows. `Yes, go ahead` is kept with its topic."""
    run.edited = []
    if not (run.captures and prompt):
        return
    run.awaits_answer = True
    run.checkout = checkout(location.work)
    # Masked before it is cut, because half a secret is not recognised.
    said = guard(without_private(prompt)[:_CHARS_READ], "the prompt", redact=True)
    said = clip(one_line(said), _CHARS_KEPT)
    names_topic = len(said.split()) >= _TOPIC_WORDS or len(said) > _TOPIC_CHARS
    if names_topic or not run.task:
        run.asked = run.task = said
    else:
        run.asked = f"{said}{AFTER}{run.task})"


def vault_option() -> str:
    """The `--vault` that a suggested command needs, if this hook was given one."""
    vault = os.environ.get("MAILBOX_VAULT")
    return f" --vault {shell_word(vault)}" if vault else ""
