"""The versions of files that findings speak of, and what we have worked out about them.

All that is kept here is a disposable cache in this machine's state: git can mostly give it again.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import suppress

from mailbox_vault.core import spelling, system
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import as_text, make_folder, read_bytes
from mailbox_vault.core.git import Repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location

_LARGEST_FILE = 1 << 20
_FOLDER = "versions"
_COPIES_KEPT = 2000
_MOST_COPIES = 2200

# Each answer is stored as a line break, a key, a space, the answer and a tab. The tab shows that
# it was not cut short.
_ANSWERS_FILE = "notes"
_MOST_ANSWERS_BYTES = 200_000
_LONGEST_LINE = 5000
_MODE = 0o600
_YES, _NO = "y", ""


def full_path(repo: Repo, file: str) -> str:
    """Where a recorded file is in the work tree, which may have it in another normal form."""
    path = os.path.join(repo.top, file)
    if file.isascii() or os.path.lexists(path):
        return path
    return os.path.join(repo.top, spelling.on_disk(file, repo.top))


def current_content(repo: Repo, file: str) -> bytes | None:
    """The file in the work tree, with LF line ends. None if it is too large or cannot be read."""
    path = full_path(repo, file)
    with suppress(OSError, ValueError):
        if os.path.getsize(path) <= _LARGEST_FILE:
            return read_bytes(path).replace(b"\r\n", b"\n")
    return None


class VersionCache:
    """Copies of files by their hash, and answers that took git or a comparison to work out.

    Where it cannot be written, as in a read-only vault, things are worked out each time.
    """

    def __init__(self, location: Location) -> None:
        self._location = location
        self._answers: bytes | None = None

    def read_copy(self, name: str) -> bytes | None:
        import zlib  # most loads need no copy

        try:
            return zlib.decompress(read_bytes(self._path(name)))
        except (OSError, zlib.error):
            return None

    def has_copy(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def save_copy(self, name: str, data: bytes) -> None:
        """Save a file with its secrets masked.

        It is compressed, which keeps it out of searches and shows if it was cut short.
        """
        import zlib

        from mailbox_vault.memory.labels.masking import masked

        self._write(name, zlib.compress(masked(data), 1), append=False)
        if name.startswith("0"):  # names are hashes, so this is one time in 32
            self._drop_oldest()

    def drop(self, hashes: Collection[str], holds: Callable[[str], bool]) -> None:
        """Delete the copies with these hashes, and those with a secret or a text that `holds`.

        It also empties the saved answers. Raises `OSError` if something cannot be deleted.
        """
        if not os.path.isdir(self._path()):
            return
        self._answers = None
        for name in os.listdir(self._path()):
            with suppress(FileNotFoundError):  # another process has deleted it
                if name == _ANSWERS_FILE:
                    os.truncate(self._path(name), 0)
                elif name in hashes or self._may_hold(name, holds):
                    os.unlink(self._path(name))

    def answer(self, question: tuple[str, ...], work_out: Callable[[], str]) -> str:
        """Give the saved answer to a question, or else work it out and save it.

        The question has to hold all that the answer depends on. The answer is one line of text.
        """
        answers = self._saved_answers()
        # Two hashes, because one is short enough for two questions to share it.
        key = f"\n{short_hash(*question)}{short_hash('', *question)} ".encode()
        start = answers.find(key)
        if start >= 0:
            saved = answers[start + len(key) : start + _LONGEST_LINE].partition(b"\n")[0]
            if saved.endswith(b"\t"):
                return os.fsdecode(saved[:-1])
        answer = work_out()
        self._save_answer(key + os.fsencode(answer) + b"\t")
        return answer

    def is_true(self, question: tuple[str, ...], work_out: Callable[[], bool]) -> bool:
        """As `answer`, for a question whose answer is yes or no."""
        return self.answer(question, lambda: _YES if work_out() else _NO) == _YES

    def _may_hold(self, name: str, holds: Callable[[str], bool]) -> bool:
        """Whether a copy has a secret or a text that `holds`, or is too damaged to tell."""
        from mailbox_vault.core.secrets import find_secrets

        copy = self.read_copy(name)
        if copy is None:
            return True
        text = as_text(copy)
        return holds(text) or bool(find_secrets(text))

    def _saved_answers(self) -> bytes:
        if self._answers is None:
            try:
                self._answers = read_bytes(self._path(_ANSWERS_FILE))
            except OSError:
                self._answers = b""
        return self._answers

    def _save_answer(self, line: bytes) -> None:
        """Add a line to the file of answers, or start that anew if it is full."""
        answers = self._saved_answers()
        has_room = len(answers) <= _MOST_ANSWERS_BYTES
        self._answers = line + answers if has_room else line
        self._write(_ANSWERS_FILE, line, append=has_room)

    def _path(self, name: str = "") -> str:
        return self._location.state(_FOLDER, name)

    def _write(self, name: str, data: bytes, *, append: bool) -> None:
        with suppress(OSError, MailboxError):
            if not os.path.isdir(self._path()):
                self._location.prepare()
                make_folder(self._path(), 0o700 if system.needs_private_folder(_MODE) else 0o777)
            with open(self._path(name), "ab" if append else "wb", opener=_open_private) as file:
                file.write(data)

    def _drop_oldest(self) -> None:
        with suppress(OSError):
            names = os.listdir(self._path())
            if len(names) > _MOST_COPIES:
                oldest_first = sorted(map(self._path, names), key=os.path.getmtime)
                for path in oldest_first[:-_COPIES_KEPT]:
                    os.unlink(path)


def _open_private(path: str, flags: int) -> int:
    return system.open_file(path, flags, _MODE)
