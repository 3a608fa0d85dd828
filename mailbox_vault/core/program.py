"""How to start this installation of the program from a host, whose PATH may not lead to it."""

from __future__ import annotations

import os
import re
import sys

from mailbox_vault.core.command_line import EXE, shell_line

NAME = "mailbox"
AS_MODULE = ["-Pm", "mailbox_vault"]
"""What follows a Python's path, where there is no script beside it."""
_FIRST_LINE_BYTES = 4096


def words() -> list[str]:
    """The arguments that start this installation, the first of them a full path.

    The path has `/` on Windows too, so that PowerShell and Git Bash both read it unquoted.
    """
    script = os.path.join(os.path.dirname(sys.executable), NAME + EXE)
    if os.path.isfile(script):
        return [script.replace(os.sep, "/")]
    return [sys.executable.replace(os.sep, "/"), *AS_MODULE]


def for_agents() -> str:
    """How a command that we suggest must begin, to work where this process runs."""
    return NAME if is_on_path() else shell_line(words())


def is_on_path() -> bool:
    return any(_is_program(os.path.join(folder, NAME + EXE)) for folder in os.get_exec_path())


def can_run(path: str) -> bool:
    """Whether the program is still there. Its path comes from a file, so it is not started."""
    if not _is_program(path):
        return False
    try:
        with open(path, "rb") as file:
            interpreter = re.match(rb"#!(/\S+)", file.read(_FIRST_LINE_BYTES))
    except OSError:
        return False
    return not interpreter or os.path.exists(interpreter[1])  # a virtualenv may outlive its Python


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
