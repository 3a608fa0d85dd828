"""Writing and reading command lines: for PowerShell on Windows, and for a POSIX shell elsewhere."""

from __future__ import annotations

import re
import sys

FOR_POWERSHELL = sys.platform == "win32"
EXE = ".exe" if sys.platform == "win32" else ""

POSIX_WORD = r"""(?:[\w@%+=:,./-]+|'(?:[^']|'"'"')*')"""
"""The pattern of a word as `posix_word` writes it."""
_QUOTE = "['‘’‚‛]"  # PowerShell takes all of these for one
POWERSHELL_WORD = rf"(?:[\w%+=:./-][\w@%+=:./-]*|'(?:(?!{_QUOTE}).|{_QUOTE}{{2}})*')"
"""The pattern of a word as `powershell_word` writes it."""


def shell_word(text: str) -> str:
    """The text as one word of a command that we suggest, quoted if need be."""
    return powershell_word(text) if FOR_POWERSHELL else posix_word(text)


def shell_line(words: list[str]) -> str:
    """The command that we suggest, for running these words."""
    return powershell_line(words) if FOR_POWERSHELL else posix_line(words)


def posix_word(text: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]+", text):
        return text
    import shlex

    return shlex.quote(text)


def posix_line(words: list[str]) -> str:
    return " ".join(map(posix_word, words))


def powershell_word(text: str) -> str:
    # Unquoted, `-a.b` would be split, and `1e3` may become a number.
    if re.fullmatch(r"(?:[^\W\d]|/|--)[\w@%+=:./-]*|-\w+", text) and text != "--%":
        return text
    return "'" + re.sub(_QUOTE, r"\g<0>\g<0>", text) + "'"


def powershell_line(words: list[str]) -> str:
    line = " ".join(map(powershell_word, words))
    return f"& {line}" if line.startswith("'") else line  # or it would only print the name


def powershell_words(line: str) -> list[str]:
    """The words of a line that `powershell_line` wrote."""
    words = []
    for word in re.findall(POWERSHELL_WORD, line):
        if word.startswith("'"):
            word = re.sub(f"({_QUOTE}){_QUOTE}", r"\1", word[1:-1])
        words.append(word)
    return words


def typed_words(line: str) -> list[str]:
    """The words of a command that a person typed. On Windows a backslash is part of a path."""
    import shlex

    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split = True
    reader.commenters = ""
    if FOR_POWERSHELL:
        reader.escape = ""
    return list(reader)
