"""Keeping Markdown formatters off the vault. They change text, such as `*.o` to `_.o`."""

from __future__ import annotations

import os
import re

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import write_atomically
from mailbox_vault.core.location import Location

# Each tool takes the settings nearest to a file. Every clone makes its own, so git must not see
# them: it would refuse to pull a teammate's over ours.
_SETTINGS = {
    ".gitignore": "/.gitignore\n/.markdownlint.json\n/.prettierrc\n",
    ".markdownlint.json": '{ "default": false }\n',
    ".prettierrc": '{ "requirePragma": true }\n',
}
_ESCAPING_BACKSLASH = r"\\(?=[^\w\s]|_)"
_UNDERSCORE_AT_EDGE_OF_WORD = r"(?<![^\W_])_|_(?![^\W_])"
# markdownlint takes these off the end of a heading.
_HEADING_ENDS = ("", ".", ",", ";", ":", "!", "...")


def keep_formatters_off(location: Location) -> None:
    """Put settings that turn formatters off into the vault's folder, unless it has its own."""
    for name, text in _SETTINGS.items():
        if not os.path.lexists(location.path(name)):
            try:
                write_atomically(location.path(name), text)
            except MailboxError:
                return  # the write that follows fails too, and reports the cause


def former_subjects(subject: str) -> list[str]:
    """List the subjects that a formatter would have turned into this one.

    Other tools' entries get their ids from their subjects, so a formatter can change those ids.
    """
    unescaped = re.sub(_ESCAPING_BACKSLASH, "", subject)
    starred = re.sub(_UNDERSCORE_AT_EDGE_OF_WORD, "*", unescaped)
    spellings = dict.fromkeys([subject, unescaped, starred, unescaped.replace("**", "__")])
    return [spelling + end for spelling in spellings for end in _HEADING_ENDS]
