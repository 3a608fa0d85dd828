"""Which files are ours to repair and to exchange, and how each kind is merged."""

from __future__ import annotations

import os

from mailbox_vault.memory.formats.filenames import (
    CAPTURED,
    is_our_folder,
    kind,
)
from mailbox_vault.memory.store import safety_copies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location


def copy_paths(location: Location) -> list[str]:
    return [os.path.join(place, safety_copies.CURRENT) for place in safety_copies.places(location)]


def listed(folder: str, suffix: str = "") -> set[str]:
    """The names in a folder, without the suffix that those of copies have."""
    try:
        found = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return set()
    return {name.removesuffix(suffix) for name in found} if suffix else set(found)


def subfolders(folder: str, inside: set[str], tops: list[str]) -> list[str]:
    """Those of a folder's names that are folders of ours, in the vault or among its copies."""
    if folder:
        inside = {name for name in inside if name == CAPTURED or name[:5] == "team-"}
    below = filter(is_our_folder, (f"{folder}/{name}".lstrip("/") for name in sorted(inside)))
    return [f for f in below if any(os.path.isdir(os.path.join(top, f)) for top in tops)]


def every_file(location: Location, *, captured: bool = True) -> list[str]:
    """Each file of ours that the vault or its current copies hold."""
    copies = copy_paths(location)
    found, folders = [], [""]
    for folder in folders:
        inside = listed(location.path(folder))
        for top in copies:
            inside |= listed(os.path.join(top, folder), safety_copies.SUFFIX)
        inside -= {CAPTURED} if folder and not captured else set()
        folders += subfolders(folder, inside, [location.root, *copies])
        found += [f"{folder}/{name}".lstrip("/") for name in sorted(inside)]
    return list(filter(kind, found))
