"""Which files of the repository a text names."""

from __future__ import annotations

import os
import re

from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import PSI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.git import Repo

_WORD = r"[\w@+./\\-]+"
_FILE_NAME = r"(?:\w\w|[/_.-]\w|^\w(?=\.\w\w)|^)\.[A-Za-z]\w{0,11}$|\w/\w|[A-Z][a-z]+file$"
_MOST_TEXT = 100_000
_MOST_LOOKED_UP = 40


class FileNames:
    """The files of a work tree that git does not ignore. It is asked once, when first needed."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._by_name: dict[str, list[str]] | None = None
        self.is_guessing = False
        """Whether git refused to say. Then any file counts, if it is named by its whole path."""

    def named(self, text: str) -> list[str]:
        """In the order named. `auth.py` counts for `src/auth.py` if no other file has that name."""
        words = path_words(text, self._repo.top)
        if self._by_name is None:
            if not words or self._are_tracked(words):
                return words
            self._by_name = self._list()
        if self.is_guessing:
            return list(filter(self._is_file, words))
        found = (meant(word, self._by_name.get(word.rpartition("/")[2], [])) for word in words)
        return list(dict.fromkeys(filter(None, found)))

    def _are_tracked(self, paths: list[str]) -> bool:
        """A quick yes for whole paths. Git's usual index has each between its length and a NUL."""
        if len(paths) > _MOST_LOOKED_UP or not all(map(self._is_file, paths)):
            return False
        try:
            index = read_bytes(os.path.join(self._repo.git_dir, "index"))
        except OSError:
            return False
        return all(len(raw).to_bytes(2) + raw + b"\0" in index for raw in map(os.fsencode, paths))

    def _is_file(self, path: str) -> bool:
        return not path.startswith(f"{PSI}/") and os.path.isfile(os.path.join(self._repo.top, path))

    def _list(self) -> dict[str, list[str]]:
        listed = run_git(self._repo.top, "ls-files", "-zco", "--exclude-standard")
        self.is_guessing = listed is None
        by_name: dict[str, list[str]] = {}
        for file in dict.fromkeys((listed or "").split("\0")):
            if not file.startswith(f"{PSI}/"):
                by_name.setdefault(file.rpartition("/")[2], []).append(file)
        return by_name


def meant(word: str, files: list[str]) -> str | None:
    """The one of these files that the word can only mean."""
    matches = [word] if word in files else [file for file in files if file.endswith(f"/{word}")]
    return matches[0] if len(matches) == 1 else None


def path_words(text: str, top: str = "") -> list[str]:
    """The words that look like a path in the repository, whose own path is `top`."""
    text = text[:_MOST_TEXT]
    if top.strip(os.sep):
        text = text.replace(top + os.sep, "")
    words: list[str] = []
    for number, stretch in enumerate(text.split("`")):
        if number % 2 and len(stretch) <= 200:  # quoted, a path may hold spaces and brackets
            words.append(stretch.partition(":")[0])
        for word in stretch.split():
            if "/" in word or "." in word[:-1] or "file" in word[1:]:
                words += re.findall(_WORD, word)
    found = []
    for word in dict.fromkeys(words):
        path = word.replace("\\", "/").removeprefix("@").removeprefix("./").rstrip(".")
        inside = len(path) <= 300 and not path.startswith("/") and ".." not in path.split("/")
        might_be = "." in path or "/" in path or path.endswith("file")
        if inside and might_be and path.isprintable() and re.search(_FILE_NAME, path):
            found.append(path)
    return list(dict.fromkeys(found))
