"""What a prompt leaves with its run, and the reminder to save a rule."""

from __future__ import annotations

import os
import re

from mailbox_vault.core import program
from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import clip, one_line, shell_word
from mailbox_vault.hooks.runs import Run
from mailbox_vault.memory.formats.marks import AFTER

_CHARS_READ = 20_000
_CHARS_KEPT = 1000
_TOPIC_WORDS = 6
_TOPIC_CHARS = 60
"""A prompt with that many words, or more characters than this, is taken to name a topic."""
_RULE_HINTS = ("remember", "now on", "forward", "future")
"""Every match of `_RULE` holds one of these, so most prompts are spared compiling it."""
_RULE = (
    r"(?im)(?:^|[.!;] )[-*\s]{0,4}(?:(?:and|also|please|ok|okay|so),? ){0,2}"
    r"(?:(?:always )?remember(?::|,| that\b| this\b| to always\b| to never\b| never\b)"
    r"|from now on\b|going forward\b|in (?:the )?future,)[^?\n]{4,400}?(?:[.!](?=\s)|$)"
    r"|\b(?:always|never|don't|do not|use)\b[^.?!\n]{0,200} (?:from now on|going forward)[.!]?$"
)


def note_prompt(run: Run, prompt: str) -> None:
    """Keep the prompt for the answer that follows. `Yes, go ahead` is kept with its topic."""
    if not (run.captures and prompt):
        return
    # Masked before it is cut, because half a secret is not recognised.
    said = guard(without_private(prompt)[:_CHARS_READ], "the prompt", redact=True)
    said = clip(one_line(said), _CHARS_KEPT)
    names_topic = len(said.split()) >= _TOPIC_WORDS or len(said) > _TOPIC_CHARS
    if names_topic or not run.task:
        run.asked = run.task = said
    else:
        run.asked = f"{said}{AFTER}{run.task})"


def rule_reminder(prompt: str) -> str:
    """A reminder to save the rule, if the prompt plainly states a lasting one."""
    said = without_private(prompt)[:_CHARS_READ]
    lowered = said.lower()
    if not any(hint in lowered for hint in _RULE_HINTS) or not re.search(_RULE, said):
        return ""
    return (
        "If the user has just given a lasting rule, save it for later sessions: "
        f"{program.for_agents()} orders all --add 'THE RULE'{vault_option()}"
    )


def vault_option() -> str:
    """The `--vault` that a suggested command needs, if this hook was given one."""
    vault = os.environ.get("MAILBOX_VAULT")
    return f" --vault {shell_word(vault)}" if vault else ""
