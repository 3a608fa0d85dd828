"""What every source is given, and what it gives."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

from mailbox_vault.core.git import call_git, find_repo, run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.memory.store.captured import Answer


class SkipError(Exception):
    """Why a whole file is left out."""


@dataclass
class Reading:
    """What one file holds: a note, which has a subject, or the answers of a run."""

    texts: list[Answer] = field(default_factory=list)
    run: str = ""
    """The run's name, as its hooks would have given it. A note has none."""
    agent: str = ""
    """Whose it is, if the file says."""
    labels: tuple[str, ...] = ()
    """Names that count as its agent's only if a mailbox has one of them."""
    is_personal: bool = False
    """Whether its tool keeps it from the team, although it is in the repository."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many pieces of it could not be used, by reason."""


class Source(Protocol):
    title: str
    noun: str
    """What one of its files is called."""

    def find(self, project: Project) -> Iterator[Path]:
        """The files in its usual places. This reads no more than the start of any."""

    def claims(self, file: Path) -> bool:
        """Whether a file that the user named is of this kind."""

    def started_in(self, file: Path) -> str | None:
        """For a session, the folder that it worked in."""

    def read(self, file: Path) -> Reading:
        """Raises `SkipError` or `OSError`."""


class Project:
    """The code that a vault is about, in all of its work trees."""

    def __init__(self, location: Location) -> None:
        self._repo = repo = location.work
        above = location.root.removesuffix(VAULT_PATH)
        tops = [repo.top, repo.project_folder()] if repo else [above]
        self.tops = [Path(top if top != location.root else ".").resolve() for top in tops]
        """The current work tree first, and the main one last."""

    @cached_property
    def work_trees(self) -> list[Path]:
        listed = self._repo and run_git(self._repo.top, "worktree", "list", "--porcelain")
        lines = (listed or "").split("\n")
        return self.tops + [Path(line[9:]) for line in lines if line.startswith("worktree ")]

    def folder(self, name: str) -> Path:
        """In the current work tree if it is there, since an untracked one may be in the main."""
        return next((top / name for top in self.tops if (top / name).is_dir()), self.tops[0] / name)

    def holds(self, folder: str | None) -> bool:
        """Whether work in this folder was work on the project, and not on one inside it."""
        if not folder or not os.path.isabs(folder) or not folder.isprintable():
            return False
        repo = find_repo(folder := os.path.realpath(folder))
        if self._repo:
            return repo is not None and repo.common_dir == self._repo.common_dir
        return not repo and Path(folder).is_relative_to(self.tops[0])

    def name_of(self, file: Path) -> str:
        """Its path from the project's top or else from `~`, which names no user."""
        for start, folder in (*(("", top) for top in self.tops), ("~/", Path.home())):
            if file.is_relative_to(folder):
                return start + file.relative_to(folder).as_posix()
        return file.as_posix()

    def shareable(self, files: list[Path]) -> set[Path]:
        """Those that are in the repository, and that git would let anyone commit."""
        found: set[Path] = set()
        real = {file: os.path.realpath(file) for file in files}
        for top in dict.fromkeys(self.tops):
            inside = {f: r for f, r in real.items() if self._top_of(r) == top}
            if self._repo and inside:
                feed = b"\0".join(map(os.fsencode, inside.values()))
                status, listed, _ = call_git(str(top), "check-ignore", "-z", "--stdin", feed=feed)
                ignored = set(os.fsdecode(listed).split("\0"))
                inside = {f: r for f, r in inside.items() if status in (0, 1) and r not in ignored}
            found.update(inside)
        return found

    def _top_of(self, file: str) -> Path | None:
        if repo := find_repo(file):
            return Path(repo.top)
        return self.tops[0] if Path(file).is_relative_to(self.tops[0]) else None


def files_below(folder: Path) -> Iterator[Path]:
    """In order, without hidden files and installed packages. An unreadable folder is given too."""
    closed: list[OSError] = []
    for top, folders, files in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(f for f in folders if f[0] != "." and f != "node_modules")
        yield from (Path(top, name) for name in sorted(files) if name[0] != ".")
    yield from (Path(error.filename) for error in closed if isinstance(error, PermissionError))
