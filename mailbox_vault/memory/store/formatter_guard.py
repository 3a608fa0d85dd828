"""Keeping Markdown formatters off the vault. They change text, such as `*.o` to `_.o`."""

from __future__ import annotations

import os
import re

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import write_atomically
from mailbox_vault.memory.formats.entries import FILE_TOP
from mailbox_vault.memory.formats.filenames import holds_entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location

# Each tool takes the settings nearest to a file. Every clone makes its own, so git must not see
# them: it would refuse to pull a teammate's over ours.
_SETTINGS = {
    ".gitignore": "/.gitignore\n/.markdownlint.json\n/.prettierrc\n",
    ".markdownlint.json": '{ "default": false }\n',
    ".prettierrc": '{ "requirePragma": true }\n',
}


def ward_off(location: Location) -> None:
    """Put the settings in the vault's folder, unless it has some."""
    for name, text in _SETTINGS.items():
        if not os.path.lexists(location.path(name)):
            try:
                write_atomically(location.path(name), text)
            except MailboxError:
                return  # the write that follows says why


def opened(file: str, path: str, text: str) -> str:
    """The text to append at `path`: after our first line, if it begins a file of entries."""
    is_first = holds_entries(file) and not os.path.exists(path) and not text.startswith(FILE_TOP)
    return FILE_TOP + text if is_first else text


def former_subjects(subject: str) -> list[str]:
    """What a formatter may have made this subject of. Other tools' entries have their ids by it."""
    unescaped = re.sub(r"\\(?=[^\w\s]|_)", "", subject)
    starred = re.sub(r"(?<![^\W_])_|_(?![^\W_])", "*", unescaped)
    spellings = dict.fromkeys([subject, unescaped, starred, unescaped.replace("**", "__")])
    return [text + end for text in spellings for end in ("", *".,;:!", "...")]
