"""The versions of files that findings speak of, and what we have worked out about them.

All that is kept here is a disposable cache in this machine's state: git can mostly give it again.
"""

from __future__ import annotations

import os

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mailbox_vault.core.git import Repo
    from mailbox_vault.core.location import Location

LARGEST_FILE = 1 << 20
_FOLDER = "versions"
_NOTES = "notes"
_MOST_COPIES = 2000
_MOST_NOTES_BYTES = 200_000


def content(repo: Repo, file: str) -> bytes | None:
    """The file with LF line ends, unless it is too large or cannot be read."""
    path = os.path.join(repo.top, file)
    try:
        if os.path.getsize(path) <= LARGEST_FILE:
            return read_bytes(path).replace(b"\r\n", b"\n")
    except (OSError, ValueError):
        pass
    return None


class Cache:
    """Where it cannot be written, as in a read-only vault, things are worked out each time."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._notes: bytes | None = None

    def copy(self, name: str) -> bytes | None:
        import zlib

        try:
            return zlib.decompress(read_bytes(self._path(name)))
        except (OSError, zlib.error):
            return None

    def has_copy(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def keep_copy(self, name: str, data: bytes) -> None:
        """Compressed, which keeps it out of searches and shows if it was cut short."""
        import zlib

        self._write(name, zlib.compress(data, 1), os.O_TRUNC)
        if name.startswith("0"):  # one time in 32
            self._drop_oldest()

    def answer(self, question: tuple[str, ...], work_out: Callable[[], str]) -> str:
        """One line of text. The question has to hold all that the answer depends on."""
        if self._notes is None:
            try:
                self._notes = read_bytes(self._path(_NOTES))
            except OSError:
                self._notes = b""
        key = f"\n{short_hash(*question)}{short_hash('', *question)} ".encode()
        if (start := self._notes.find(key)) >= 0:
            line = self._notes[start + len(key) : start + 5000].partition(b"\n")[0]
            if line.endswith(b"\t"):
                return os.fsdecode(line[:-1])
        answer = work_out()
        note, is_full = key + os.fsencode(answer) + b"\t", len(self._notes) > _MOST_NOTES_BYTES
        self._notes = note if is_full else note + self._notes
        self._write(_NOTES, note, os.O_TRUNC if is_full else os.O_APPEND)
        return answer

    def _path(self, name: str = "") -> str:
        return self._location.state(_FOLDER, name)

    def _write(self, name: str, data: bytes, how: int) -> None:
        def opener(path: str, flags: int) -> int:
            return os.open(path, flags & ~os.O_TRUNC | how, 0o600)

        try:
            if not os.path.isdir(self._path()):
                self._location.prepare()
                os.makedirs(self._path(), exist_ok=True)
            with open(self._path(name), "wb", opener=opener) as file:
                file.write(data)
        except (OSError, MailboxError):
            pass

    def _drop_oldest(self) -> None:
        try:
            names = os.listdir(self._path())
            if len(names) > _MOST_COPIES * 1.1:
                for path in sorted(map(self._path, names), key=os.path.getmtime)[:-_MOST_COPIES]:
                    os.unlink(path)
        except OSError:
            pass
