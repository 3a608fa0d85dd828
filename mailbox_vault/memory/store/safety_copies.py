"""Safety copies: what we wrote, kept where `git reset --hard` and `git clean` do not reach.

Each copy has its file's path plus `.copy`, under `current/` or, once its mailbox has been cleared,
under `cleared-<time>/`.
"""

from __future__ import annotations

import os

from mailbox_vault.core import files
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.names import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from datetime import datetime

    from mailbox_vault.core.location import Location

CURRENT = "current"
SUFFIX = ".copy"


def places(location: Location) -> list[str]:
    """Where copies go: beside git's own data, else in the vault's state."""
    return list(dict.fromkeys([location.store(), location.state("copies")]))


def keep(location: Location, generation: str, file: str, write: Callable[[str], None]) -> None:
    """Write one copy in the first place that takes it."""
    *preferred, last = (os.path.join(p, generation, file + SUFFIX) for p in places(location))
    for path in preferred:
        try:
            return write(path)
        except MailboxError:
            continue
    return write(last)


def current_texts(location: Location, file: str) -> Iterator[str]:
    """The text of the file's current copy, from each place that can be read."""
    for place in places(location):
        try:
            yield files.read_text(os.path.join(place, CURRENT, file + SUFFIX))
        except OSError:
            continue


def generations(location: Location) -> list[str]:
    """The folders of copies, newest first."""
    found = []
    for place in places(location):
        if os.path.isdir(place):
            found += [(e.name, e.path) for e in os.scandir(place) if e.is_dir()]
    return [path for _, path in sorted(found, reverse=True)]  # `current` sorts after `cleared`


def cleared_agents(location: Location) -> set[str]:
    """The folded names of those whose mailbox has been cleared at some time."""
    try:
        cleared = (path for path in generations(location) if os.path.basename(path) != CURRENT)
        return {fold(folder) for path in cleared for folder in os.listdir(path)}
    except OSError:
        return set()


def copied_files(generation: str) -> Iterator[tuple[str, str]]:
    """Each copy's file, named from the vault's root, and where the copy is."""
    for file, path in walk(generation):
        if file.endswith(SUFFIX):
            yield file.removesuffix(SUFFIX), path


def walk(top: str) -> Iterator[tuple[str, str]]:
    """Every regular file below `top`: its name from there, and its path."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise error

    for folder, _, names in os.walk(top, onerror=refuse):
        for path in (os.path.join(folder, name) for name in sorted(names)):
            if os.path.isfile(path):
                yield os.path.relpath(path, top).replace(os.sep, "/"), path


def cleared_generation(time: datetime) -> str:
    return f"cleared-{time:%Y%m%dT%H%M%S%f}"


def set_aside(location: Location, folder: str, time: datetime) -> None:
    """Copy a whole mailbox, and stop expecting its files in the vault."""
    generation = cleared_generation(time)  # `-whole` sorts as newer than `-ours`
    for file, path in walk(location.path(folder)):
        keep(location, generation + "-whole", f"{folder}/{file}", _writer(files.read_bytes(path)))
    for place in places(location):
        if os.path.isdir(written := os.path.join(place, CURRENT, folder)):
            files.make_folder(os.path.join(place, generation + "-ours"))
            os.rename(written, os.path.join(place, generation + "-ours", folder))


def _writer(content: bytes) -> Callable[[str], None]:
    return lambda path: files.write_atomically(path, content)
