"""Arguments and options that several verbs take."""

from __future__ import annotations

from typing import Annotated

from mailbox_vault.cli.verb import Argument, Option
from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import locate


def complete_agent(incomplete: str) -> list[str]:
    """The names of the agents that begin with this text, for the shell to offer."""
    try:
        agents = names.agent_folders(locate().root)
    except MailboxError:
        return []
    return [agent for agent in agents if names.fold(agent).startswith(names.fold(incomplete))]


Agent = Annotated[str, Argument("AGENT", "The agent's name.", complete=complete_agent)]
Id = Annotated[str, Argument("ID", "The id, such as k3x9q2md, or k3x9q2md.2 for a part.")]
Body = Annotated[list[str] | None, Argument("[BODY...]", "Words, or - or a pipe.")]
File = Annotated[str | None, Option("--file PATH", "Take the text from this file.")]
Since = Annotated[str | None, Option("--since WHEN", "From then on: a date, yesterday, '2 days'.")]
Redact = Annotated[bool, Option("--redact", "Mask secrets instead of refusing the text.")]
