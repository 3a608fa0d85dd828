"""Arguments and options that the mail verbs share."""

from __future__ import annotations

from typing import Annotated

import typer

IdArgument = Annotated[
    str, typer.Argument(metavar="ID", help="A message's id, or the start of it.")
]
IdsArgument = Annotated[
    list[str], typer.Argument(metavar="ID...", help="Messages' ids, or the starts of them.")
]
MailAsOption = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="NAME",
        help="Who is calling. Default: MAILBOX_AGENT, else the tmux session's name, else lead.",
    ),
]
