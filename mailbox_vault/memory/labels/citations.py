"""Which files of the repository a text names."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from mailbox_vault.core import spelling
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.git import Repo, run_git
from mailbox_vault.core.location import PSI

_WORD = r"[\w@+./\\-]+"
_FILE_NAME = (
    r"(?:\w\w|[/_.-]\w|^\w(?=\.\w\w)|^)\.[A-Za-z]\w{0,11}$"  # an extension, but not as in "e.g"
    r"|\w/\w"
    r"|[A-Z][a-z]+file$"  # Makefile, Dockerfile
)
_MOST_TEXT = 100_000
_MOST_LOOKED_UP = 40
_LONGEST_QUOTED = 200
_LONGEST_PATH = 300


class FileNames:
    """The files of a work tree that git does not ignore. Git is asked once, when first needed."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._by_name: dict[str, list[str]] | None = None
        self.git_refused = False
        """Whether git would not list them. Then any file counts that is named by its whole path."""

    def named_in(self, text: str) -> list[str]:
        """The files that a text names, in order.

        `auth.py` counts for `src/auth.py` if no other file has that name.
        """
        top = self._repo.top
        words = path_words(text, top)
        if self._by_name is None:
            if not words or self._are_tracked(words):
                return words
            self._by_name = self._list_by_name()
        if self.git_refused:
            files = (spelling.on_disk(word, top) for word in words)
            return list(filter(self._is_file, files))
        meant = (file_meant(word, self._by_name.get(_name_key(word), []), top) for word in words)
        return [file for file in dict.fromkeys(meant) if file]

    def _are_tracked(self, paths: list[str]) -> bool:
        """Whether each is the whole path of a tracked file, told without running git.

        Git's usual index has each path between its length and a NUL. With another, this says no.
        """
        if len(paths) > _MOST_LOOKED_UP or not all(map(self._is_file, paths)):
            return False
        try:
            index = read_bytes(os.path.join(self._repo.git_dir, "index"))
        except OSError:
            return False
        return all(len(raw).to_bytes(2) + raw + b"\0" in index for raw in map(os.fsencode, paths))

    def _is_file(self, path: str) -> bool:
        return not path.startswith(f"{PSI}/") and os.path.isfile(os.path.join(self._repo.top, path))

    def _list_by_name(self) -> dict[str, list[str]]:
        listed = run_git(self._repo.top, "ls-files", "-zco", "--exclude-standard")
        self.git_refused = listed is None
        by_name: dict[str, list[str]] = {}
        for file in dict.fromkeys((listed or "").split("\0")):
            if not file.startswith(f"{PSI}/"):
                by_name.setdefault(_name_key(file), []).append(file)
        return by_name


def _name_key(path: str) -> str:
    return spelling.loose_key(path).rpartition("/")[2]


def file_meant(word: str, files: list[str], top: str) -> str | None:
    """The file whose path is the word, or else the only one whose path ends in it."""
    if word in files:
        return word
    by_key = {spelling.key(file, top): file for file in files}
    meant = key_meant(spelling.key(word, top), by_key)
    return by_key[meant] if meant else None


def key_meant(word: str, keys: Collection[str]) -> str | None:
    """As `file_meant`, where the word and the files are given as their `spelling.key`."""
    if word in keys:
        return word
    matches = [key for key in keys if key.endswith(f"/{word}")]
    return matches[0] if len(matches) == 1 else None


def path_words(text: str, top: str = "") -> list[str]:
    """The words that look like a path in the repository, whose own path is `top`."""
    text = spelling.without_top(text[:_MOST_TEXT], top).replace("\\", "/")
    words: list[str] = []
    for number, stretch in enumerate(text.split("`")):
        is_quoted = number % 2 == 1
        if is_quoted and len(stretch) <= _LONGEST_QUOTED:  # then it may hold spaces and brackets
            words.append(stretch.partition(":")[0])
        for word in stretch.split():
            if "/" in word or "." in word[:-1] or "file" in word[1:]:
                words += re.findall(_WORD, word)
    paths = dict.fromkeys(map(as_path, dict.fromkeys(words)))
    return [path for path in paths if _looks_like_a_file(path)]


def as_path(word: str) -> str:
    """The word as git would write that path."""
    return word.replace("\\", "/").removeprefix("@").removeprefix("./").rstrip(".")


def _looks_like_a_file(path: str) -> bool:
    """Whether it has the shape of a file's name, and does not lead out of the repository."""
    if not ("." in path or "/" in path or path.endswith("file")):  # spares most words the pattern
        return False
    if len(path) > _LONGEST_PATH or path.startswith("/") or ".." in path.split("/"):
        return False
    return path.isprintable() and bool(re.search(_FILE_NAME, path))
