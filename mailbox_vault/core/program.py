"""How to start this installation of the program from a host, whose PATH may not lead to it."""

from __future__ import annotations

import os
import sys

from mailbox_vault.core.text import shell_word

NAME = "mailbox"


def words() -> list[str]:
    """The arguments that start this installation, the first of them a full path."""
    script = os.path.join(os.path.dirname(sys.executable), NAME)
    if os.path.isfile(script):
        return [script]
    return [sys.executable, "-Pm", "mailbox_vault"]


def command() -> str:
    """The shell command that starts this installation."""
    return " ".join(map(shell_word, words()))


def for_agents() -> str:
    """How a command that we suggest must begin, to work where this process runs."""
    return NAME if is_on_path() else command()


def is_on_path() -> bool:
    places = (os.path.join(folder, NAME) for folder in os.get_exec_path())
    return any(os.path.isfile(place) and os.access(place, os.X_OK) for place in places)
