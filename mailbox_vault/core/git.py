"""What we need to know about a git repository, read from its files: running git costs too much."""

from __future__ import annotations

import os
import re

from mailbox_vault.core.files import read_bytes


class Repo:
    """One work tree of a repository."""

    __slots__ = ("common_dir", "git_dir", "top")

    def __init__(self, top: str, git_dir: str) -> None:
        self.top = top
        self.git_dir = git_dir
        common = _read(git_dir, "commondir")
        self.common_dir = os.path.realpath(os.path.join(git_dir, common))

    def main_checkout(self) -> str | None:
        """The work tree that outlives the linked ones. A bare repository has none."""
        if os.path.realpath(self.git_dir) == self.common_dir:
            return self.top
        config = _read(self.common_dir, "config") + "\n" + _read(self.common_dir, "config.worktree")
        if re.search(r"(?im)^\s*bare\s*=\s*(true|yes|on|1)\b", config):
            return None
        if work_tree := re.search(r'(?im)^\s*worktree\s*=\s*"?(.+?)"?\s*$', config):
            return os.path.normpath(os.path.join(self.common_dir, work_tree[1]))
        parent, name = os.path.split(self.common_dir)
        return parent if name == ".git" else None

    def project_folder(self) -> str:
        """Where the project's vault belongs: the main checkout, or failing that this work tree."""
        return self.main_checkout() or self.top

    def branch(self) -> str | None:
        head = self._follow("HEAD") or ""
        return head.removeprefix("refs/heads/") if head.startswith("refs/heads/") else None

    def commit(self) -> str | None:
        if self._uses_reftable():
            return run_git(self.top, "rev-parse", "--verify", "-q", "HEAD")
        target = self._follow("HEAD")
        return self._value(target) if target else _read(self.git_dir, "HEAD") or None

    def has_branch(self, name: str) -> bool:
        """Whether the branch exists here or on a remote."""
        if ".." in name:
            return False
        try:
            remotes = os.listdir(os.path.join(self.common_dir, "refs", "remotes"))
        except OSError:
            remotes = []
        places = ["heads", *(f"remotes/{remote}" for remote in {"origin", *remotes})]
        return any(self._value(f"refs/{place}/{name}") for place in places)

    def default_branch(self) -> str | None:
        if target := self._follow("refs/remotes/origin/HEAD"):
            return target.removeprefix("refs/remotes/origin/")
        return next((name for name in ("main", "master", "trunk") if self.has_branch(name)), None)

    def _uses_reftable(self) -> bool:
        return os.path.isdir(os.path.join(self.common_dir, "reftable"))

    def _follow(self, ref: str) -> str | None:
        if self._uses_reftable():
            return run_git(self.top, "symbolic-ref", "-q", ref)
        content = _read(self.git_dir if ref == "HEAD" else self.common_dir, ref)
        return content[5:] if content.startswith("ref: ") else None

    def _value(self, ref: str) -> str | None:
        if self._uses_reftable():
            return run_git(self.top, "rev-parse", "--verify", "-q", ref)
        if loose := _read(self.common_dir, ref):
            return loose
        packed = _read(self.common_dir, "packed-refs") + "\n"
        end = packed.find(f" {ref}\n")
        return packed[packed.rfind("\n", 0, end) + 1 : end] if end >= 0 else None


def find_repo(start: str) -> Repo | None:
    """The work tree that holds the absolute path `start`, which need not exist."""
    for folder in ancestors(start):
        git_dir = os.path.join(folder, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.join(folder, _read(folder, ".git").removeprefix("gitdir: "))
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            return Repo(folder, git_dir)
    return None


def ancestors(path: str) -> list[str]:
    """The path itself, then each folder above it."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def glob_literal(path: str) -> str:
    """The path as a pattern of git's that matches nothing else."""
    return re.sub(r"[][*?\\]", r"\\\g<0>", path)


def run_git(folder: str, *arguments: str) -> str | None:
    """What git printed, or None if it failed, is missing or took too long."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).rstrip("\n")


def _read(folder: str, name: str) -> str:
    try:
        return os.fsdecode(read_bytes(os.path.join(folder, name))).strip()
    except (OSError, ValueError):
        return ""
