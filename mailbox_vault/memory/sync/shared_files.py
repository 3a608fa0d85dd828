"""Which files a remote may hold."""

from __future__ import annotations

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import printable
from mailbox_vault.memory.formats.filenames import SNAPSHOT_END, is_learned, kind

_FORBIDDEN = frozenset(names.FORBIDDEN + "\t\n")
_MOST_BYTES_IN_A_NAME = 240


def is_exchanged(file: str) -> bool:
    """Whether a remote may hold it: a name of ours that is safe to create on every system.

    A skill's snapshot is a copy of a file in the user's home, so it stays here, as lessons do.
    """
    try:  # as UTF-8, whatever the locale made of it
        name = file.encode(errors="surrogateescape").decode()
        agent, slash, _ = name.partition("/")
        if slash and names.fold(agent) != names.EVERYONE:
            names.check_new(agent)
    except (UnicodeError, InvalidError):
        return False
    if not kind(name) or name.endswith(SNAPSHOT_END) or is_learned(name) or printable(name) != name:
        return False
    return all(
        len(part.encode()) <= _MOST_BYTES_IN_A_NAME and _FORBIDDEN.isdisjoint(part)
        for part in name.split("/")
    )
