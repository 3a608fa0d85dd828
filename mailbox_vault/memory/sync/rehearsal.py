"""A copy of the vault, so that a dry run can make the very merge that a sync would."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mailbox_vault.core.location import STATE_FOLDER, Location


class _Copy(Location):
    """It has the original's repository, but files and safety copies of its own."""

    def __init__(self, original: Location, folder: str) -> None:
        super().__init__(os.path.join(folder, "vault"), original.home, original.work)
        self._original = original
        self._store = os.path.join(folder, "store")

    def inside(self) -> str:
        return self._original.inside()

    def store(self, *parts: str) -> str:
        if not self.home:
            return super().store(*parts)
        return os.path.join(self._store, *parts)


@contextmanager
def copy_of(location: Location) -> Iterator[Location]:
    """The copy is in a private folder, which is deleted afterwards."""
    with TemporaryDirectory(prefix="mailbox-dry-run-") as folder:
        copy = _Copy(location, folder)
        without_state = shutil.ignore_patterns(STATE_FOLDER)
        with location.lock():
            shutil.copytree(location.root, copy.root, symlinks=True, ignore=without_state)
            for source, target in zip(location.stores(), copy.stores(), strict=True):
                if os.path.isdir(source):
                    shutil.copytree(source, target, symlinks=True)
        for link in [path for path in Path(folder).rglob("*") if path.is_symlink()]:
            link.unlink()
            link.symlink_to("nowhere")  # so that nothing is written through it
        yield copy
