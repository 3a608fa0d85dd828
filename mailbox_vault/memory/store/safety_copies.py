"""Safety copies: what we wrote, kept where `git reset --hard` and `git clean` do not reach.

Copies are grouped in generations, each a folder that is laid out like the vault. A copy has its
file's path plus `.copy`. It is in the generation `current` or, once its mailbox has been cleared,
in one called `cleared-<time>-...`. This module finds and reads them; `Writer` writes them.
"""

# Annotations are not postponed here: a NamedTuple would compile them, which every hook would feel.

import os
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from mailbox_vault.core import files
from mailbox_vault.core.location import Location
from mailbox_vault.core.names import fold

CURRENT = "current"
SUFFIX = ".copy"


class FileTree(NamedTuple):
    """A folder that is laid out like the vault: the vault itself, or a generation of copies."""

    top: str
    is_vault: bool = False

    @property
    def suffix(self) -> str:
        """What the names of its files have at their end, beyond those in the vault."""
        return "" if self.is_vault else SUFFIX

    @property
    def is_cleared(self) -> bool:
        """Whether it holds the copies of mailboxes that were cleared."""
        return not self.is_vault and os.path.basename(self.top) != CURRENT

    def path(self, file: str) -> str:
        return os.path.join(self.top, file + self.suffix)

    def read(self, file: str) -> bytes | None:
        """The file's content, or None if the tree does not have it."""
        try:
            return files.read_bytes(self.path(file))
        except (FileNotFoundError, NotADirectoryError):
            return None


def vault_tree(location: Location) -> FileTree:
    return FileTree(location.root, is_vault=True)


def generation_trees(location: Location, generation: str = CURRENT) -> list[FileTree]:
    """That generation's folder in each place, whether it exists or not. The preferred is first."""
    return [FileTree(os.path.join(place, generation)) for place in location.stores()]


def generations(location: Location) -> list[FileTree]:
    """Every generation that exists, newest first."""
    found = []
    for place in location.stores():
        if os.path.isdir(place):
            found += [(entry.name, entry.path) for entry in os.scandir(place) if entry.is_dir()]
    # `current` sorts after `cleared`, and the names of the cleared ones sort by time.
    return [FileTree(path) for _, path in sorted(found, reverse=True)]


def cleared_generation(time: datetime, ending: str) -> str:
    """Name a generation for what was cleared at this time."""
    return f"cleared-{time:%Y%m%dT%H%M%S%f}-{ending}"


def current_texts(location: Location, file: str) -> Iterator[str]:
    """The text of the file's current copy, from each place that can be read."""
    for tree in generation_trees(location):
        try:
            yield files.read_text(tree.path(file))
        except OSError:
            continue


def has_same_copy(location: Location, file: str) -> bool:
    """Whether the vault's file can be read, and a current copy has the same content."""
    try:
        data = files.read_bytes(location.path(file))
        return any(tree.read(file) == data for tree in generation_trees(location))
    except (OSError, ValueError):
        return False


def cleared_agents(location: Location) -> set[str]:
    """The folded names of the agents whose mailbox has been cleared at some time."""
    try:
        cleared = [tree for tree in generations(location) if tree.is_cleared]
        return {fold(folder) for tree in cleared for folder in os.listdir(tree.top)}
    except OSError:
        return set()


def copied_files(generation: str) -> Iterator[tuple[str, str]]:
    """For each copy in a generation's folder: its file's name in the vault, and its own path."""
    for file, path in walk(generation):
        if file.endswith(SUFFIX):
            yield file.removesuffix(SUFFIX), path


def walk(top: str) -> Iterator[tuple[str, str]]:
    """For every regular file below `top`: its name from there, and its path."""
    for folder, _, names in os.walk(top, onerror=_raise_unless_missing):
        for name in sorted(names):
            path = os.path.join(folder, name)
            if os.path.isfile(path):
                yield os.path.relpath(path, top).replace(os.sep, "/"), path


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error
