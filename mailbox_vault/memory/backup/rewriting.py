"""Changing stored text everywhere that this clone keeps it: the vault, then each safety copy."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

from mailbox_vault.core import files, names
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, digest, joined
from mailbox_vault.memory.backup.versions import first_key
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.entries import json_line
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.ledger import LedgerFile

Fields = dict[str, Any]


class Rewriter:
    """Whoever uses one holds the vault's lock."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.removals = Tombstones(location)
        copies = [(path, safety_copies.SUFFIX) for path in safety_copies.generations(location)]
        self.tops = [(location.root, ""), *copies]
        """Each folder that is laid out like the vault, and what its files' names end in."""

    def texts(self, file: str) -> list[str]:
        found = (os.path.join(top, file + suffix) for top, suffix in self.tops)
        return [as_text(files.read_bytes(path)) for path in found if os.path.isfile(path)]

    def change(
        self,
        wanted: Callable[[str], bool],
        change: Callable[[str, str], str | None],
        tops: list[tuple[str, str]] | None = None,
    ) -> None:
        """`change` gets a file's name and text, and gives its new text, or None to delete it."""
        for file, path in _every_file(self.tops if tops is None else tops):
            if wanted(file) and filenames.kind(file):
                before = as_text(files.read_bytes(path))
                if (after := change(file, before)) is None:
                    os.unlink(path)
                    files.sync_folder(os.path.dirname(path))
                elif after != before:
                    files.write_atomically(path, as_bytes(after))

    def purge(self) -> None:
        """Take what is removed for good out of the copies of cleared mailboxes."""

        def without(file: str, text: str) -> str | None:
            if filenames.kind(file) == filenames.WHOLE:
                return None if self.removals.has_for_good(first_key(file, text)) else text
            content = Content(file, text)
            left = [u for u in content.units.values() if not self.removals.is_for_good(u)]
            return text if len(left) == len(content.units) else joined(content.top, left) or None

        cleared = [
            top for top in self.tops[1:] if os.path.basename(top[0]) != safety_copies.CURRENT
        ]
        self.change(lambda _: True, without, cleared)

    def change_lines(self, change: Callable[[Fields], Fields | None]) -> None:
        """Change or drop lines in every ledger, and record that for other clones."""

        def changed(file: str, text: str) -> str | None:
            kept = []
            for old in filter(None, map(str.strip, text.split("\n"))):
                line = next(iter(LedgerFile(old).lines), None)
                if not line or (fields := change(line.fields)) == line.fields:
                    kept.append(old)
                    continue
                self.removals.remove(file, [digest(old)])
                if fields:
                    kept.append(json_line(fields))
                    self.removals.reverse(file, [digest(kept[-1])])
            return "".join(f"{line}\n" for line in kept) or None

        self.change(lambda file: filenames.kind(file) == filenames.LINES, changed)
        self.removals.save()


def _every_file(tops: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for top, suffix in tops:
        found = [(name, os.path.join(top, name)) for name in listing.listed(top)]
        for agent in names.agent_folders(top):
            inside = safety_copies.walk(os.path.join(top, agent))
            found += [(f"{agent}/{name}", path) for name, path in inside]
        for name, path in found:
            if name.endswith(suffix) and os.path.isfile(path):
                yield name.removesuffix(suffix), path
