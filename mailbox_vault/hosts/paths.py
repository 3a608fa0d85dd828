"""The files that a prompt, a command or a patch speaks of."""

from __future__ import annotations

import os
import re

_READERS = frozenset(("cat", "sed", "head", "tail", "nl", "bat", "less", "Get-Content"))
_COMMAND_CHARS = 2000
_MOST_WORDS = 50


def in_full(cwd: str, paths: list[str]) -> list[str]:
    return [os.path.normpath(os.path.join(cwd, path)) for path in paths if path]


def mentioned(cwd: str, prompt: str) -> list[str]:
    """The files named as `@path`, `@"a path"` or `@path#L10`, which hosts read without a tool."""
    if "@" not in prompt:
        return []
    found = re.findall(r'(?<![\w@])@(?:"([^"\n]+)"|((?:\\ |[^\s#])+))', prompt)
    bare = [quoted or word.rstrip(".,;:!?)'`").replace("\\ ", " ") for quoted, word in found]
    return _existing(cwd, bare)


def read_by(cwd: str, command: str) -> list[str]:
    """The files that a shell command prints, which is how some models read."""
    command = command[:_COMMAND_CHARS]
    if _READERS.isdisjoint(command.split()):
        return []
    from mailbox_vault.core.shell import stages  # most steps read no file

    found = []
    for stage in stages(command):
        arguments = stage.words[1:]
        if stage.program == "cd" and arguments:
            cwd = os.path.join(cwd, arguments[0])
        elif stage.program in _READERS:
            found += _existing(cwd, arguments)
    return found


def patched(cwd: str, patch: str) -> list[str]:
    """The files of a patch in the form that OpenAI's models write."""
    return in_full(cwd, re.findall(r"(?m)^\*\*\* (?:Update|Add|Delete) File: (.+?)\r?$", patch))


def _existing(cwd: str, words: list[str]) -> list[str]:
    return [path for path in in_full(cwd, words[:_MOST_WORDS]) if os.path.isfile(path)]
