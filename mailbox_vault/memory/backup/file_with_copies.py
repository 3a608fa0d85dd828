"""What this clone holds of one file: the vault's own, and its safety copies."""

from __future__ import annotations

import os

from mailbox_vault.core import files
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.location import Location
from mailbox_vault.memory.store import safety_copies


class FileWithCopies:
    """Whoever changes one holds the vault's lock."""

    def __init__(self, location: Location, file: str, tops: list[str]) -> None:
        self._location = location
        self.file = file
        self.path = location.path(file)
        self._copy_paths = [os.path.join(top, file + safety_copies.SUFFIX) for top in tops]
        self.data = _read(self.path)
        found = {path: _read(path) for path in self._copy_paths}
        self.copies = {path: data for path, data in found.items() if data is not None}
        """Newest first. A sandboxed agent writes its copies to another place than the rest."""
        if len(self.copies) > 1:
            newest_first = sorted(self.copies, key=os.path.getmtime, reverse=True)
            self.copies = {path: self.copies[path] for path in newest_first}

    def is_settled(self) -> bool:
        return list(self.copies.values()) == ([] if self.data is None else [self.data])

    def is_linked(self) -> bool:
        """Whether a link inside the vault leads to it. What lies behind one is not ours."""
        parts = self.file.split("/")
        return any(os.path.islink(self._location.path(*parts[: n + 1])) for n in range(len(parts)))

    def text(self) -> str | None:
        return None if self.data is None else as_text(self.data)

    def copied_texts(self) -> list[str]:
        return list(map(as_text, self.copies.values()))

    def store(self, text: str | None, *, in_vault: bool = True, time: float | None = None) -> bool:
        """Make this the file's text, or delete the file. True if the vault's own changed.

        The copy comes last: a file that differs from its copy is taken to be the newer one.
        """
        is_same = text == self.text()
        data = self.data if is_same or text is None else as_bytes(text)
        if changed := in_vault and not is_same:
            self.data = None if text is None else data
            _write(self.path, self.data, time)
        self._copy(None if text is None else data, time)
        return changed

    def _copy(self, data: bytes | None, time: float | None) -> None:
        kept = {}

        def write(path: str) -> None:
            if self.copies.get(path) != data:
                _write(path, data, time)
            kept[path] = data or b""

        if data is not None:
            safety_copies.keep(self._location, safety_copies.CURRENT, self.file, write)
        for path in self.copies.keys() - kept.keys():
            # If the first place refused the copy, as it does in a sandbox, its old one stays.
            if data is None or path != self._copy_paths[0]:
                _write(path, None, None)
        self.copies = kept


def _read(path: str) -> bytes | None:
    try:
        return files.read_bytes(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _write(path: str, data: bytes | None, time: float | None) -> None:
    if data is None:
        os.unlink(path)
        files.sync_folder(os.path.dirname(path))
        return
    files.write_atomically(path, data)
    if time:
        os.utime(path, (time, time))
