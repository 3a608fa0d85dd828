"""The project that is imported into: which folders are its own, and which files it may share."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from mailbox_vault.core import spelling
from mailbox_vault.core.git import call_git, find_repo
from mailbox_vault.core.location import VAULT_PATH, Location


class Project:
    """The code that a vault is about, in all of its work trees."""

    def __init__(self, location: Location) -> None:
        self._repo = location.work
        if self._repo:
            current, main = self._repo.top, self._repo.project_folder()
        else:
            current = main = location.root.removesuffix(VAULT_PATH)
        self._top = _project_top(current, location)
        self.main_top = _project_top(main, location)
        """The main checkout's folder. Without git, it is the one above the vault."""
        self.tops = list(dict.fromkeys([self._top, self.main_top]))
        """The folders of the current work tree and of the main one."""

    @cached_property
    def work_trees(self) -> list[Path]:
        """The top folder of every work tree, some perhaps twice."""
        listed = self._repo.work_trees() if self._repo else []
        return self.tops + [Path(top) for top in listed]

    def folder(self, name: str) -> Path:
        """The folder of this name in the current work tree, unless only the main one has it.

        An untracked folder is often only in the main one.
        """
        for top in self.tops:
            if (top / name).is_dir():
                return top / name
        return self._top / name

    def holds(self, folder: str | None) -> bool:
        """Whether work in this folder was work on the project, and not on one inside it."""
        if not folder or not os.path.isabs(folder) or not folder.isprintable():
            return False
        folder = os.path.realpath(folder)
        repo = find_repo(folder)
        if self._repo:
            return repo is not None and spelling.is_same(repo.common_dir, self._repo.common_dir)
        return not repo and spelling.inside(folder, str(self._top)) is not None

    def name_of(self, file: Path) -> str:
        """The file's path from the project's top or else from `~`, so that it names no user."""
        for top in self.tops:
            if file.is_relative_to(top):
                return file.relative_to(top).as_posix()
        if file.is_relative_to(Path.home()):
            return f"~/{file.relative_to(Path.home()).as_posix()}"
        return file.as_posix()

    def shareable(self, files: list[Path]) -> set[Path]:
        """Those files that are in the project, and that git would let anyone commit."""
        real_paths = {file: os.path.realpath(file) for file in files}
        allowed: set[str] = set()
        for top in self.tops:
            inside = {path for path in real_paths.values() if self._top_of(path) == top}
            if self._repo and inside:
                inside = _not_ignored(top, inside)
            allowed |= inside
        return {file for file, path in real_paths.items() if path in allowed}

    def _top_of(self, file: str) -> Path | None:
        """The top of the work tree that holds the file, or of the project if git has none."""
        repo = find_repo(file)
        if repo:
            return Path(repo.top)
        return self._top if Path(file).is_relative_to(self._top) else None


def _project_top(folder: str, location: Location) -> Path:
    """The folder's real path. If it is the vault itself, the current folder stands in for it."""
    if folder == location.root:
        return Path.cwd()
    return Path(folder).resolve()


def _not_ignored(top: Path, paths: set[str]) -> set[str]:
    """Those that git does not ignore, or none if git fails."""
    feed = b"\0".join(map(os.fsencode, paths))
    status, ignored, _ = call_git(str(top), "check-ignore", "-z", "--stdin", feed=feed)
    if status not in (0, 1):  # 1 says that none is ignored
        return set()
    return paths - set(os.fsdecode(ignored).split("\0"))


def files_below(folder: Path) -> Iterator[Path]:
    """The files in a folder and below it, in order, without hidden ones and installed packages.

    Folders that may not be read come last, so that the caller can report them.
    """
    errors: list[OSError] = []
    for top, folders, files in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in _visible(folders) if name != "node_modules"]
        for name in _visible(files):
            yield Path(top, name)
    for error in errors:
        if isinstance(error, PermissionError):
            yield Path(error.filename)


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
