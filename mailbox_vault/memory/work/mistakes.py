"""A mistake in a command: what an error blames, apart from the names and paths of the moment."""

from __future__ import annotations

import re

from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.shell import Stage, stages
from mailbox_vault.hosts.events import Command
from mailbox_vault.memory.work.clues import may_have_words

TYPE_CHECKING = False  # a quiet step may import this, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

# The kinds of mistake
PROGRAM = "program"
"""A program that is missing, or cannot be run."""
SUBCOMMAND = "subcommand"
"""A subcommand, script or target that its program does not have."""
OPTION = "option"
"""A flag or value that its program rejects. With no such word, the program fails with any."""
MODULE = "module"
"""A module that an interpreter cannot import."""
SYNTAX = "syntax"
"""Something that this shell does not take."""
CALL = "call"
"""Any other complaint of a program. It holds only for calls of the same `shape`."""

_SETTING_UP = ("export", "nvm", "conda", "eval", "fnm", "pyenv")
_OF_THE_MOMENT = r"(?<![\w.-])(?:\d+|(?=[a-f]*\d)[0-9a-f]{7,40})(?![\w.-])"


class Mistake:
    """`name` is the program with its subcommands, and `words` are what the error blames."""

    def __init__(
        self,
        kind: str,
        name: list[str],
        words: list[str],
        reason: str,
        shell: str = "",
        set_up: str = "",
    ) -> None:
        self.kind = kind
        self.name = name
        self.words = words
        self.reason = reason
        """A few of the error's own words."""
        self.shell = shell
        self.set_up = set_up
        """What its command did first, as `set_up_for` gives it."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Mistake:
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def key(self) -> str:
        """The same for each time that it is made."""
        reason = self.reason if self.kind in (CALL, SYNTAX) else ""
        return short_hash(self.kind, self.shell, reason, *self.name, *self.words)

    def is_repeated_by(self, command: Command) -> bool:
        if not may_have_words(command, self.name, self.words):
            return False
        return any(self.is_in(stage, command) for stage in stages(command.text))

    def new_set_up(self, stage: Stage, all_stages: list[Stage]) -> str:
        """What a later command does before this stage, unless the failed one did that too."""
        found = set_up_for(self.kind, stage, all_stages)
        return "" if found == self.set_up else found

    def is_in(self, stage: Stage, command: Command) -> bool:
        """Whether the stage does what went wrong."""
        if command.shell != self.shell or not may_have_words(command, self.name, self.words):
            return False
        if self.kind == SYNTAX:
            return True
        if self.kind == PROGRAM:
            return self.words[0] in (*stage.wrappers, stage.program)
        if stage.name()[: len(self.name)] != self.name:
            return False
        if self.kind == CALL:
            return stage.name() == self.name and shape(stage) == self.words
        if self.kind == MODULE:
            return imports(command.text, self.words[0])
        if self.kind == SUBCOMMAND:
            return arguments(stage, self.name)[:1] == self.words
        return all(map(stage.holds, self.words))


def set_up_for(kind: str, stage: Stage, all_stages: list[Stage]) -> str:
    """What a command does before this stage that may spare it a mistake of this kind."""
    if kind == SYNTAX:
        return ""
    for earlier in all_stages[: all_stages.index(stage)]:
        goes_down = earlier.program == "cd" and "".join(earlier.words[1:2])[:1].isalnum()
        if is_setting_up(earlier) or (goes_down and kind in (CALL, SUBCOMMAND)):
            return " ".join([*earlier.wrappers, *earlier.typed, "&&"])
    return " ".join(setting for setting in stage.settings if "PATH=" in setting)


def is_setting_up(stage: Stage) -> bool:
    return stage.program in _SETTING_UP or stage.wrappers[:1] in (["source"], ["."])


def arguments(stage: Stage, name: list[str]) -> list[str]:
    """The stage's words that follow this name of it."""
    position = 0
    for word in name:
        position = stage.words.index(word, position) + 1
    return stage.words[position:]


def shape(stage: Stage) -> list[str]:
    """The stage's arguments up to its first operand, with `N` for each number in them."""
    words = []
    for word in arguments(stage, stage.name()):
        words.append(without_numbers(word))
        if not word.startswith("-"):
            break
    return words


def without_numbers(text: str) -> str:
    """The text with `N` for each number or hash that stands by itself."""
    return re.sub(_OF_THE_MOMENT, "N", text)


def imports(code: str, module: str) -> bool:
    """Whether the code in a command imports the module."""
    statement = rf"\b(?:import|from|require)\b[\w ,.('\"\\]*?(?<![\w.]){re.escape(module)}\b"
    return bool(re.search(statement, code))
