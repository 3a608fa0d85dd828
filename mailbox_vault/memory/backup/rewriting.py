"""Changing stored text everywhere that this clone keeps it: the vault, then each safety copy."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from mailbox_vault.core import files, names
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.ids import digest
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, joined
from mailbox_vault.memory.backup.versions import first_key
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.entries import json_line
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.branch_overlay import left_to_git
from mailbox_vault.memory.store.ledger import LedgerFile
from mailbox_vault.memory.store.safety_copies import FileTree
from mailbox_vault.memory.store.writer import Writer

Fields = dict[str, Any]
TextChange = Callable[[str, str], str | None]
"""Gets a file's name and text, and gives its new text, or None to delete it."""
LineChange = Callable[[Fields], Fields | None]
"""Gets a ledger line's fields, and gives its new ones, or None to drop it."""


class Rewriter:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.location = writer.location
        self.removals = Tombstones(self.location)
        self.trees = [writer.vault, *safety_copies.generations(self.location)]

    def trees_by_file(self) -> dict[str, list[FileTree]]:
        """Each file of ours, with the trees that have it. The vault comes first."""
        found: dict[str, list[FileTree]] = {}
        for tree in self.trees:
            for file in _our_files(tree):
                found.setdefault(file, []).append(tree)
        return found

    def store(self, tree: FileTree, file: str, text: str | None) -> None:
        """Replace a file in one tree, or with None delete it."""
        if tree.is_vault and file in self.left_to_git:
            return
        if text is None:
            self.writer.delete(tree, file)
        else:
            self.writer.put(tree, file, as_bytes(text))

    @cached_property
    def left_to_git(self) -> set[str]:
        """The vault's files that stay as they are, because an old branch tracks them."""
        return left_to_git(self.location)

    def texts(self, file: str) -> list[str]:
        """The file's text in each tree that has it."""
        paths = [tree.path(file) for tree in self.trees]
        return [as_text(files.read_bytes(path)) for path in paths if os.path.isfile(path)]

    def change(self, wanted: Callable[[str], bool], change: TextChange) -> None:
        """Change every file of ours whose name is `wanted`."""
        for tree in self.trees:
            self._change_in(tree, filter(wanted, _our_files(tree)), change)

    def change_lines(self, change: LineChange) -> None:
        """Change or drop lines in every ledger, and record that for other clones."""
        self.change(
            lambda file: filenames.kind(file) == filenames.LINES,
            lambda file, text: self._changed_ledger(file, text, change),
        )
        self.removals.save()

    def purge(self) -> None:
        """Take what is removed for good out of the copies of cleared mailboxes."""
        for tree in self.trees:
            if tree.is_cleared:
                self._change_in(tree, _our_files(tree), self._without_removed_for_good)

    def _change_in(self, tree: FileTree, chosen: Iterator[str], change: TextChange) -> None:
        for file in chosen:
            before = as_text(files.read_bytes(tree.path(file)))
            after = change(file, before)
            if after != before:
                self.store(tree, file, after)

    def _changed_ledger(self, file: str, text: str, change: LineChange) -> str | None:
        kept = []
        for old in filter(None, map(str.strip, text.split("\n"))):
            readable = LedgerFile(old).lines
            if not readable:
                kept.append(old)
                continue
            fields = change(readable[0].fields)
            if fields == readable[0].fields:
                kept.append(old)
                continue
            self.removals.remove(file, [digest(old)])
            if fields:
                new = json_line(fields)
                self.removals.undo(file, [digest(new)])
                kept.append(new)
        return "".join(f"{line}\n" for line in kept) or None

    def _without_removed_for_good(self, file: str, text: str) -> str | None:
        if filenames.is_leftover(file):
            return text
        if filenames.kind(file) == filenames.WHOLE:
            is_removed = self.removals.is_key_removed_for_good(first_key(file, text))
            return None if is_removed else text
        content = Content(file, text)
        units = content.units.values()
        left = [unit for unit in units if not self.removals.is_removed_for_good(unit)]
        if len(left) == len(units):
            return text
        return joined(left, top=content.top) or None


def _our_files(tree: FileTree) -> Iterator[str]:
    """The files of memory in a tree, by their names in the vault."""
    found = list(listing.names_in(tree, ""))
    for agent in names.agent_folders(tree.top):
        for name, _ in safety_copies.walk(os.path.join(tree.top, agent)):
            if name.endswith(tree.suffix):
                found.append(f"{agent}/{name.removesuffix(tree.suffix)}")
    ours = (file for file in found if filenames.kind(file) or filenames.is_leftover(file))
    return (file for file in ours if os.path.isfile(tree.path(file)))
