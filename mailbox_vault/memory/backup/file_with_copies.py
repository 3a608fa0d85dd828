"""What this clone holds of one file: the vault's own, and its current safety copies."""

from __future__ import annotations

import os

from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.memory.store.safety_copies import CURRENT, FileTree
from mailbox_vault.memory.store.writer import Writer


class FileWithCopies:
    """`trees` are the current generation's folders, the preferred one first."""

    def __init__(self, writer: Writer, file: str, trees: list[FileTree]) -> None:
        self._writer = writer
        self._trees = trees
        self.file = file
        self.data = writer.vault.read(file)
        """The vault's own content, or None if it lacks the file."""
        self.copies: dict[FileTree, bytes] = {}
        """Newest first. A sandboxed agent writes its copies to another place than the rest."""
        for tree in trees:
            copy = tree.read(file)
            if copy is not None:
                self.copies[tree] = copy
        if len(self.copies) > 1:
            newest_first = sorted(self.copies, key=self.modified_in, reverse=True)
            self.copies = {tree: self.copies[tree] for tree in newest_first}

    def matches_copy(self) -> bool:
        """Whether it has exactly one copy and equals that, or is missing and has none."""
        if self.data is None:
            return not self.copies
        return list(self.copies.values()) == [self.data]

    def is_linked(self) -> bool:
        """Whether a link inside the vault leads to it. What lies behind one is not ours."""
        path = self._writer.location.root
        for part in self.file.split("/"):
            path = os.path.join(path, part)
            if os.path.islink(path):
                return True
        return False

    def text(self) -> str | None:
        return None if self.data is None else as_text(self.data)

    def copied_texts(self) -> list[str]:
        return [as_text(copy) for copy in self.copies.values()]

    def modified_in(self, tree: FileTree) -> float:
        return os.path.getmtime(tree.path(self.file))

    def store(self, text: str | None, *, in_vault: bool = True, time: float | None = None) -> bool:
        """Make this the file's text, or with None delete the file. True if the vault changed.

        The copy comes last: a file that differs from its copy is taken to be the newer one.
        """
        is_same = text == self.text()
        if text is None:
            data = None
        elif is_same:
            data = self.data  # in the encoding that it has
        else:
            data = as_bytes(text)
        changes_vault = in_vault and not is_same
        if changes_vault:
            if data is None:
                self._writer.delete(self._writer.vault, self.file)
            else:
                self._writer.put(self._writer.vault, self.file, data, modified=time)
            self.data = data
        if data is None:
            self._delete_copies()
        else:
            self._store_copy(data, time)
        return changes_vault

    def _delete_copies(self) -> None:
        for tree in self.copies:
            self._writer.delete(tree, self.file)
        self.copies = {}

    def _store_copy(self, data: bytes, time: float | None) -> None:
        def write(tree: FileTree) -> None:
            if self.copies.get(tree) != data:
                self._writer.put(tree, self.file, data, modified=time)

        stored_in = self._writer.in_first_place(CURRENT, write)
        for tree in self.copies:
            # If the preferred place refused the copy, as it does in a sandbox, its old one stays.
            if tree not in (stored_in, self._trees[0]):
                self._writer.delete(tree, self.file)
        self.copies = {stored_in: data}
