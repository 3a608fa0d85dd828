"""The model that this clone's user chose for learning in the background.

The clone's choices hold only a random name. The command is in the user's own state, under that
name, so that no file that comes with a repository can make us run a program.
"""

from __future__ import annotations

import os
import secrets

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location, user_state
from mailbox_vault.hooks.background import LEARN
from mailbox_vault.learning.model import Model


def chosen_command(location: Location) -> str | None:
    path = _command_file(location)
    if not path:
        return None
    return read_text(path).strip() or None


def choose(location: Location, command: str | None) -> None:
    """Record the command, or with None stop learning in the background."""
    former = _command_file(location)
    location.record_choices(**{LEARN: secrets.token_hex(16) if command else None})
    if former and os.path.exists(former):
        os.unlink(former)
    path = _command_file(location)
    if path and command:
        write_atomically(path, f"{command}\n", 0o600)


def model_for(location: Location, command: str | None) -> Model:
    """The model that the command names, or else the chosen one."""
    if command is None:
        command = chosen_command(location)
    if command is None:
        raise InvalidError(
            "say which model is to read your sessions: mailbox learn --with claude, codex or a "
            "program such as llm. In an agent, type /mailbox learn."
        )
    return Model(command)


def _command_file(location: Location) -> str | None:
    name = location.choices().get(LEARN)
    if not isinstance(name, str):
        return None
    return user_state("learn", f"{short_hash(name)}{short_hash(name, LEARN)}.txt")
