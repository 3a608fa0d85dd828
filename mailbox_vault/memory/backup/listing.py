"""Listing the files that are ours to repair and to exchange, in the vault and among its copies."""

from __future__ import annotations

import os

from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.filenames import LOCAL_FOLDERS, is_our_folder, kind
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.safety_copies import FileTree


def names_in(tree: FileTree, folder: str) -> set[str]:
    """The names in one of a tree's folders, as the vault would have them."""
    try:
        found = os.listdir(os.path.join(tree.top, folder))
    except (FileNotFoundError, NotADirectoryError):
        return set()
    if tree.is_vault:
        return set(found)
    return {name.removesuffix(safety_copies.SUFFIX) for name in found}


def in_folder(folder: str, name: str) -> str:
    """Name a file from the vault's root. The root itself is the folder with an empty name."""
    return f"{folder}/{name}" if folder else name


def subfolders(trees: list[FileTree], folder: str, names: set[str]) -> list[str]:
    """Those of a folder's names that are folders of ours in any of the trees."""
    if folder:  # it may hold thousands of files, which this passes over quickly
        names = {name for name in names if name in LOCAL_FOLDERS or name.startswith("team-")}
    candidates = filter(is_our_folder, (in_folder(folder, name) for name in sorted(names)))
    return [
        candidate
        for candidate in candidates
        if any(os.path.isdir(os.path.join(tree.top, candidate)) for tree in trees)
    ]


def every_file(location: Location, *, captured: bool = True) -> list[str]:
    """Each file of ours that the vault or its current copies hold."""
    trees = [safety_copies.vault_tree(location), *safety_copies.generation_trees(location)]
    found = []
    waiting = [""]
    while waiting:
        folder = waiting.pop(0)
        names = {name for tree in trees for name in names_in(tree, folder)}
        if folder and not captured:
            names.difference_update(LOCAL_FOLDERS)
        waiting += subfolders(trees, folder, names)
        found += [in_folder(folder, name) for name in sorted(names)]
    return [file for file in found if kind(file)]
