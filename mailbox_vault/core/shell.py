"""A command line as its simple commands, in POSIX shells and in PowerShell.

This is a reading for hints. `shlex` cannot give it: it loses line breaks and how a word was quoted,
and raises on much that agents really run.
"""

from __future__ import annotations

import re

_COMMAND_CHARS = 5000
_HERE_DOCUMENT = r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)"
_TOKEN = (
    r"#.*"
    r"|[\d*&]?[<>]+(?:&\d| *[^\s|&;()]*)"  # a redirection with its target
    r"|&&|\|\||[|&;()\n]"
    r"""|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\\S|[^\s'"|&;()<>])+"""
)
_QUOTED = r"""'([^']*)'|"((?:\\.|[^"\\])*)\""""
_SEPARATORS = ("&&", "||", "|", "&", ";", "(", ")", "\n")
_KEYWORDS = ("!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while")
_WRAPPERS = ("env", "exec", "nohup", "source", ".", "sudo", "time", "timeout", "xargs")
_MOST_NAME_WORDS = 3


class Stage:
    """One simple command of a line."""

    def __init__(self, before: str) -> None:
        self.before = before
        """The separator in front of it, such as `|` or `&&`."""
        self.settings: list[str] = []
        """The variables that are set for it, as `NAME=VALUE`."""
        self.wrappers: list[str] = []
        """What only starts its program, such as `timeout 5`."""
        self.words: list[str] = []
        """Its program and the arguments, without quotes."""
        self.typed: list[str] = []
        """The same words with their quotes."""
        self.redirections: list[str] = []

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""

    def name(self) -> list[str]:
        """Its program, with the words that may be subcommands: `gh pr diff`, `python -m pip`."""
        arguments = self.words[1:]
        most = _MOST_NAME_WORDS
        if self.program == "git":
            most = 2
            while arguments[:1] in (["-C"], ["-c"]):
                arguments = arguments[2:]
            arguments = [word for word in arguments if word != "--no-pager"]
        elif arguments[:1] == ["-m"] and "python" in self.program:
            return self.words[:most]
        name = self.words[:1]
        for word in arguments[: most - 1]:
            if not _may_be_subcommand(word):
                break
            name.append(word)
        return name

    def holds(self, word: str) -> bool:
        """Whether an argument is the word, or has it as `-oP` has `-P` and `--json=a,b` has `b`."""
        return any(word in pieces(argument) for argument in self.words[1:])

    def _add(self, token: str) -> None:
        word = token
        if "'" in token or '"' in token:
            word = re.sub(_QUOTED, lambda quoted: quoted[1] or quoted[2] or "", token)
        if self.words:
            if not word and self.words[-1].startswith("-"):  # `sed -i ''` is not `sed -i`
                self.words[-1] += " ''"
                self.typed[-1] += " ''"
                return
        elif token in _KEYWORDS:
            return
        elif "=" in token and token.partition("=")[0].isidentifier():
            self.settings.append(token)
            return
        elif word in _WRAPPERS or (self.wrappers and word[:1] in "-{0123456789"):
            self.wrappers.append(word)
            return
        self.words.append(word)
        self.typed.append(token)


def stages(command: str) -> list[Stage]:
    """The simple commands, in order. Comments and the text of here-documents are left out."""
    command = command[:_COMMAND_CHARS].replace("\\\n", " ").replace("`\n", " ")
    if "<<" in command:
        command = re.sub(_HERE_DOCUMENT, r"\2", command)
    found = [Stage("")]
    for token in re.findall(_TOKEN, command):
        if token in _SEPARATORS:
            if found[-1].words or found[-1].settings:
                found.append(Stage(token))
        elif token.lstrip("0123456789*&").startswith(("<", ">")):
            found[-1].redirections.append(token.replace(" ", ""))
        elif not token.startswith("#"):
            found[-1]._add(token)
    return [stage for stage in found if stage.words]


def pieces(argument: str) -> list[str]:
    """The argument, and each flag or value that is joined in it."""
    found = [argument, *argument.replace("=", ",").split(",")]
    if argument.startswith("-") and argument[2:3] not in (".", " "):  # `sed -i.bak` lacks `-i`
        for letter in argument[1:]:
            if not letter.isalpha():
                break
            found.append(f"-{letter}")
    return found


def base_name(program: str) -> str:
    """A program's name without its folder, and without the ending that Windows gives it."""
    name = program.replace("\\", "/").rpartition("/")[2]
    return name.removesuffix(".exe").removesuffix(".cmd")


def _may_be_subcommand(word: str) -> bool:
    letters = word.replace("-", "").replace(":", "").replace("_", "")
    return word[:1].islower() and letters.isalnum() and not any(map(str.isdigit, word[2:]))
