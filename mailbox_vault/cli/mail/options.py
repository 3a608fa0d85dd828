"""Arguments and options that the mail verbs share."""

from __future__ import annotations

from datetime import timedelta
from typing import Annotated

from mailbox_vault.cli.verb import Argument, UsageError
from mailbox_vault.core.errors import InvalidError

IdArgument = Annotated[str, Argument("ID", "A message's id, or the start of it.")]
IdsArgument = Annotated[list[str], Argument("ID...", "Messages' ids, or the starts of them.")]


def given_duration(text: str, option: str) -> timedelta:
    """Read an option's value as a duration, or raise a usage error that names the option."""
    from mailbox_vault.core.human_times import parse_duration  # heavy, and rarely needed

    try:
        return parse_duration(text)
    except InvalidError as error:
        raise UsageError(f"Invalid value for {option}: {error}") from error
