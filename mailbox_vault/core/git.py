"""What we need to know about a git repository, and running git.

`Repo` reads git's own files wherever it can, because starting git takes too long for a hook.
"""

from __future__ import annotations

import os
import re

from mailbox_vault.core import system
from mailbox_vault.core.files import read_bytes

OUR_FOLDER = "mailbox-vault"
"""The name of our folder inside git's own, where `git clean` does not reach."""
MAIN_NOTE = os.path.join(OUR_FOLDER, "main-checkout")
"""The file that holds the main checkout's path, where git itself keeps no such record."""

# Git sets these variables, with `GIT_` in front, for its hooks and aliases. Passed on, they would
# send our git to that repository instead of ours.
_REPOSITORY_VARIABLES = """ALTERNATE_OBJECT_DIRECTORIES COMMON_DIR CONFIG DIR GLOB_PATHSPECS
GRAFT_FILE ICASE_PATHSPECS IMPLICIT_WORK_TREE INDEX_FILE LITERAL_PATHSPECS NAMESPACE
NOGLOB_PATHSPECS OBJECT_DIRECTORY PREFIX QUARANTINE_PATH SHALLOW_FILE WORK_TREE"""
# The `/worktrees/NAME` in `.git/worktrees/NAME/modules/lib`.
_WORKTREE_ABOVE_MODULE = r"[/\\]worktrees[/\\][^/\\]+(?=[/\\]modules[/\\])"


class Repo:
    """One work tree of a repository."""

    __slots__ = ("common_dir", "git_dir", "top")

    def __init__(self, top: str, git_dir: str) -> None:
        self.top = top
        self.git_dir = git_dir
        """Git's folder for this work tree."""
        self.common_dir = os.path.realpath(os.path.join(git_dir, _read(git_dir, "commondir")))
        """Git's folder for what all the work trees share."""

    def main_checkout(self) -> str | None:
        """The work tree that outlives the linked ones. A bare repository has none."""
        if os.path.realpath(self.git_dir) == self.common_dir:
            return self.top
        return self.noted_checkout() or _checkout_of(self.common_dir)

    def noted_checkout(self) -> str | None:
        """The work tree that we noted as the main one, where git itself keeps no such record."""
        top = _read(self.common_dir, MAIN_NOTE)
        if not top:
            return None
        noted = _repo_at(top)
        if noted and noted.common_dir == self.common_dir:
            return top
        return None

    def is_main_unknown(self) -> bool:
        """Whether the linked worktrees have no way to find a main checkout."""
        main = self.noted_checkout() or _checkout_of(self.common_dir)
        if main and os.path.realpath(self.git_dir) == self.common_dir:
            return os.path.realpath(main) != os.path.realpath(self.top)
        return not (main and _repo_at(main))

    def outside_worktree(self) -> Repo:
        """This repository, or its twin in the main checkout if it is a linked worktree's submodule.

        Git deletes such a submodule's data together with the worktree.
        """
        if "modules" not in self.common_dir:  # spares every hook the pattern's compilation
            return self
        for match in re.finditer(_WORKTREE_ABOVE_MODULE, self.common_dir):
            top = _checkout_of(self.common_dir[: match.start()] + self.common_dir[match.end() :])
            if top and (twin := _repo_at(top)):
                return twin.outside_worktree()
        return self

    def dies_with_a_worktree(self) -> bool:
        """Whether git keeps this repository's data inside that of another's linked worktree."""
        above = ancestors(self.common_dir)[1:]
        return any(os.path.isfile(os.path.join(folder, "commondir")) for folder in above)

    def project_folder(self) -> str:
        """Where the project's vault belongs: the main checkout, or failing that this work tree."""
        return self.main_checkout() or self.top

    def branch(self) -> str | None:
        """The branch that is checked out; None if HEAD is detached."""
        head = self._symbolic_target("HEAD")
        if head and head.startswith("refs/heads/"):
            return head.removeprefix("refs/heads/")
        return None

    def commit(self) -> str | None:
        """The commit that is checked out; None before the first one."""
        if self._uses_reftable():
            return self._resolve("HEAD")
        target = self._symbolic_target("HEAD")
        if target:
            return self._resolve(target)
        return _read(self.git_dir, "HEAD") or None

    def has_branch(self, name: str) -> bool:
        """Whether the branch exists here or on a remote."""
        return bool(self.tip(name))

    def tip(self, branch: str) -> str | None:
        """The commit of the branch here, else of the one on a remote."""
        if ".." in branch:
            return None
        on_remotes = [f"refs/remotes/{remote}/{branch}" for remote in self.remotes() or ["origin"]]
        for ref in (f"refs/heads/{branch}", *on_remotes):
            commit = self._resolve(ref)
            if commit:
                return commit
        return None

    def remotes(self) -> list[str]:
        """The names of the remotes, with `origin` first."""
        found = re.findall(r'(?im)^\s*\[remote "(.+)"\]', _read(self.common_dir, "config"))
        return sorted(dict.fromkeys(found), key=lambda name: name != "origin")

    def default_branch(self) -> str | None:
        """The branch that a remote's HEAD names, else our best guess."""
        for remote in self.remotes() or ["origin"]:
            target = self._symbolic_target(f"refs/remotes/{remote}/HEAD")
            if target:
                return target.removeprefix(f"refs/remotes/{remote}/")
        for name in ("main", "master", "trunk"):
            if self.has_branch(name):
                return name
        first = self._first_branch()
        if first is None and self.has_branch("develop"):
            return "develop"
        return first

    def is_sparse(self) -> bool:
        """Whether a sparse checkout may be hiding tracked files. Runs no git."""
        if not os.path.exists(os.path.join(self.git_dir, "info", "sparse-checkout")):
            return False
        config = _read_config(self.common_dir, self.git_dir)
        values = re.findall(r"(?im)^\s*sparsecheckout\s*=\s*(\w+)", config)
        return not values or values[-1].lower() in ("true", "yes", "on", "1")

    def left_out_by_sparse(self, *paths: str) -> list[str]:
        """The tracked files at or below these paths that a sparse checkout leaves out."""
        if not paths or not self.is_sparse():
            return []
        listed = run_git(self.top, "--literal-pathspecs", "ls-files", "-zt", "--", *paths) or ""
        return [line[2:] for line in listed.split("\0") if line.startswith("S ")]

    def work_trees(self) -> list[str]:
        """The folders that `git worktree list` names: the main one, then each linked one."""
        listed = run_git(self.top, "worktree", "list", "--porcelain") or ""
        return [os.path.normpath(top) for top in re.findall(r"(?m)^worktree (.*)", listed)]

    def refusal(self) -> str | None:
        """Git's own explanation, with its remedy, if it refuses to work in this repository."""
        status, _, complaint = call_git(self.top, "rev-parse", "--git-dir")
        return complaint if status else None

    def _first_branch(self) -> str | None:
        """The branch that got the first commit, as after `git init -b develop`."""
        logs = os.path.join(self.common_dir, "logs", "refs", "heads")
        for folder, _, names in os.walk(logs):
            for name in names:
                if "\tcommit (initial): " in _read(folder, name).partition("\n")[0]:
                    return os.path.relpath(os.path.join(folder, name), logs).replace(os.sep, "/")
        return None

    def _uses_reftable(self) -> bool:
        return os.path.isdir(os.path.join(self.common_dir, "reftable"))

    def _symbolic_target(self, ref: str) -> str | None:
        """The ref that a symbolic ref such as HEAD points to."""
        if self._uses_reftable():
            return run_git(self.top, "symbolic-ref", "-q", ref)
        content = _read(self.git_dir if ref == "HEAD" else self.common_dir, ref)
        if not content.startswith("ref: "):
            return None
        return content.removeprefix("ref: ")

    def _resolve(self, ref: str) -> str | None:
        """The commit of a ref, from its own file or from `packed-refs`."""
        if self._uses_reftable():
            return run_git(self.top, "rev-parse", "--verify", "-q", ref)
        loose = _read(self.common_dir, ref)
        if loose:
            return loose
        packed = _read(self.common_dir, "packed-refs") + "\n"
        end = packed.find(f" {ref}\n")
        if end < 0:
            return None
        start = packed.rfind("\n", 0, end) + 1
        return packed[start:end]


def find_repo(start: str) -> Repo | None:
    """The work tree that holds the absolute path `start`, which need not exist."""
    for folder in ancestors(start):
        repo = _repo_at(folder)
        if repo:
            return repo
    return None


def _repo_at(folder: str) -> Repo | None:
    """The work tree whose top is this very folder."""
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        git_dir = os.path.join(folder, _read(folder, ".git").removeprefix("gitdir: "))
    if not os.path.isfile(os.path.join(git_dir, "HEAD")):
        return None
    return Repo(folder, git_dir)


def _checkout_of(common_dir: str) -> str | None:
    """The main checkout's top folder, as far as git's own folder shows it."""
    config = _read_config(common_dir, common_dir)
    if re.search(r"(?im)^\s*bare\s*=\s*(true|yes|on|1)\b", config):
        return None
    work_tree = re.search(r'(?im)^\s*worktree\s*=\s*"?(.+?)"?\s*$', config)
    if work_tree:
        return os.path.normpath(os.path.join(common_dir, work_tree[1]))
    parent, name = os.path.split(common_dir)
    return parent if name == ".git" else None


def _read_config(common_dir: str, git_dir: str) -> str:
    """The repository's settings, followed by those of one work tree."""
    return _read(common_dir, "config") + "\n" + _read(git_dir, "config.worktree")


def ancestors(path: str) -> list[str]:
    """The path itself, then each folder above it."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def glob_literal(path: str) -> str:
    """The path as a pattern of git's that matches nothing else."""
    return re.sub(r"[][*?\\]", r"\\\g<0>", path)


def batch_contents(printed: bytes) -> list[bytes | None]:
    """Split the output of `git cat-file --batch`: each object asked for, or None if missing."""
    contents: list[bytes | None] = []
    at = 0
    while (end := printed.find(b"\n", at)) >= 0:
        size = printed[at:end].rpartition(b" ")[2]
        at = end + 1
        if size.isdigit():
            contents.append(printed[at : at + int(size)])
            at += int(size) + 1
        else:
            contents.append(None)
    return contents


def run_git(folder: str, *arguments: str) -> str | None:
    """What git printed, or None if it failed, is missing or took too long."""
    status, printed, _ = call_git(folder, *arguments)
    return None if status else os.fsdecode(printed).rstrip("\n")


def call_git(
    folder: str, *arguments: str, feed: bytes = b"", seconds: float = 10, may_fetch: bool = False
) -> tuple[int, bytes, str]:
    """Run git, and give its exit status, its output and its error text.

    `feed` is its input. The status is -1 if it could not be started, or was ended because it took
    more than `seconds`. Only with `may_fetch` can a partial clone ask its remote for what it lacks.
    """
    import subprocess

    environment = git_environment()
    if not may_fetch:
        environment["GIT_ALLOW_PROTOCOL"] = "none"  # only newer gits know GIT_NO_LAZY_FETCH
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return -1, b"", f"git could not be started: {error}"
    with process:
        try:
            printed, complaint = process.communicate(feed, system.longest_wait(seconds))
        except subprocess.TimeoutExpired:
            return -1, b"", f"git did not finish within {seconds:g} s"
        finally:
            if process.returncode is None:
                system.end_with_children(process.pid, gently=True)  # so git removes its locks
    return process.returncode, printed, complaint.decode(errors="replace").strip()


def git_environment(**variables: str) -> dict[str, str]:
    """Our environment with these variables, in which git finds our repository and cannot prompt."""
    dropped = {f"GIT_{name}" for name in _REPOSITORY_VARIABLES.split()}
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return {**kept, "GIT_TERMINAL_PROMPT": "0", **variables}


def _read(folder: str, name: str) -> str:
    """The trimmed text of one of git's files; empty if it cannot be read."""
    try:
        return os.fsdecode(read_bytes(os.path.join(folder, name))).strip()
    except (OSError, ValueError):
        return ""
