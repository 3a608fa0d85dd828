"""Whether mail may have changed, without opening it. Every step imports this: keep it light."""

from __future__ import annotations

import os

from mailbox_vault.core import system
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location, user_state
from mailbox_vault.mail import addresses
from mailbox_vault.mail.store import folder

NEW = "new"
"""The subfolder of a `pointer_folder` that pointers arrive in."""
_HEADER_BYTES = 28  # of SQLite's file, up to the end of its count of commits


def pointer_folder(name: str) -> str:
    """Where other projects leave pointers to mail for this name. See `other_projects`."""
    session = addresses.as_tmux_session(addresses.key(name))
    return user_state("handoff", short_hash(session))


def pointer_folders(name: str) -> list[str]:
    """The folders in which a reader finds pointers: `lead@main` also reads those for `lead`."""
    return list(dict.fromkeys(map(pointer_folder, (name, addresses.name_part(name)))))


def current(location: Location, agent: str) -> str:
    """A token that changes with each commit to the mail, and each new pointer for the agent.

    It is empty if the database cannot be read. Call this outside a transaction: closing a
    database's file drops the process's locks on it.
    """
    places = [os.path.join(each, NEW) for each in pointer_folders(agent)]
    try:
        header = _read_header(folder.vault_database(location))
        pointers = [name for place in places if os.path.isdir(place) for name in os.listdir(place)]
    except OSError:
        return ""
    return short_hash(agent, header, *pointers)


def _read_header(path: str) -> bytes:
    descriptor = system.open_file(path, os.O_RDONLY)
    try:
        return os.read(descriptor, _HEADER_BYTES)
    finally:
        os.close(descriptor)
