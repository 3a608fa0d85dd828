"""Finding the vault, and making it ready for a write."""

from __future__ import annotations

import os

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import make_folder, read_bytes, read_text, write_atomically
from mailbox_vault.core.git import MAIN_NOTE, OUR_FOLDER, Repo, ancestors, find_repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.lock import BusyError, Lock

TYPE_CHECKING = False  # every hook loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

# Made from the name's UTF-8 bytes, so that a process in the C locale finds the same folder.
PSI = os.fsdecode("ψ".encode())
VAULT_PATH = os.path.join(PSI, "memory", "mailbox")
STATE_FOLDER = ".vault"
CHOICES = "choices.json"
IGNORE_FILES = {
    # Git's own list of exclusions is not enough: a project's `!*.md` overrides it.
    ".gitignore": "# mailbox init: `mailbox sync` shares this folder\n/*\n!/teams/\n",
    ".ignore": "# mailbox init: lets ripgrep search what git ignores\n!*\n.*\n",
}


class Location:
    """Where a vault is, whether or not it exists yet."""

    __slots__ = ("folder", "home", "root", "work")

    def __init__(self, root: str, home: Repo | None, work: Repo | None, folder: str = "") -> None:
        self.root = root
        """The `mailbox` folder."""
        self.home = home
        """The repository that holds the vault."""
        self.work = work
        """The work tree that the caller is in: findings speak of its branch and files."""
        self.folder = folder
        """The folder that the caller is in, if that is known."""

    def exists(self) -> bool:
        return os.path.isdir(self.root)

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def above_psi(self) -> str:
        """The folder that holds `ψ`, which is the project where there is no repository."""
        return os.path.normpath(self.path("..", "..", ".."))

    def state(self, *parts: str) -> str:
        """A path in this machine's state: locks, the index, mail, running agents."""
        return self.path(STATE_FOLDER, *parts)

    def inside(self) -> str:
        """The vault's path from the top of its project, with `/` on every system."""
        top = self.home.project_folder() if self.home else self.root
        return os.path.relpath(self.root, top).replace(os.sep, "/")

    def store(self, *parts: str) -> str:
        """A path in what this clone keeps out of git's reach: safety copies and choices."""
        if not self.home:
            return self.state("copies", *parts)
        key = short_hash(os.fsencode(self.inside()))
        return os.path.join(self.home.common_dir, OUR_FOLDER, key, *parts)

    def stores(self) -> list[str]:
        """The folders that may be `store`: beside git's own data, else in the vault's state."""
        return list(dict.fromkeys([self.store(), self.state("copies")]))

    def choices(self) -> dict[str, Any]:
        """What `init` recorded for this clone, such as `untracked` and `share_captured`."""
        try:
            recorded = read_bytes(self.store(CHOICES))
        except OSError:
            return {}
        from mailbox_vault.core.json_text import json_object  # a look for mail needs no JSON

        return json_object(recorded)

    def record_choices(self, **choices: object) -> None:
        """Add to this clone's choices, or change some of them."""
        import json

        before = self.choices()
        after = before | choices
        if after != before:
            write_atomically(self.store(CHOICES), json.dumps(after) + "\n")

    def is_untracked(self) -> bool:
        """Whether `init` has put the vault off the code's branches."""
        return self.home is not None and self.choices().get("untracked") is True

    def has_remote(self) -> bool:
        """Whether the vault's repository has a remote, through which others may get the memory."""
        return self.home is not None and bool(self.home.remotes())

    def sparse_warning(self) -> str | None:
        """A warning, if a sparse checkout leaves out files of a tracked vault."""
        if not self.home:
            return None
        main = find_repo(self.home.project_folder())
        if not main or not main.is_sparse() or self.is_untracked():
            return None
        vault = self.inside()
        if all(file.startswith(f"{vault}/teams/") for file in main.left_out_by_sparse(vault)):
            return None  # those are other tools' files
        return (
            "a sparse checkout hides the committed memory. Show it with: "
            f"git -C {shell_word(main.top)} sparse-checkout add {shell_word(vault)}"
        )

    def prepare(self) -> None:
        """Create the vault and its state folder if need be. Only writers call this."""
        ignore = self.state(".gitignore")
        if not os.path.exists(ignore):
            make_folder(self.state())
            self.keep_out_of_git()
            write_atomically(ignore, "*\n")
        self._note_main_checkout()

    def keep_out_of_git(self) -> None:
        """Give an untracked vault its ignore files, which `git clean -x` takes with the rest."""
        if not self.is_untracked():
            return
        for name, rules in IGNORE_FILES.items():
            present = read_text(self.path(name))
            if rules not in present:
                write_atomically(self.path(name), f"{present}\n{rules}".lstrip())

    def _note_main_checkout(self) -> None:
        """Record which work tree holds the vault, if git's own files do not show it.

        After `git init --separate-git-dir`, nothing else tells a linked worktree where it is.
        """
        repo = self.home
        if not repo or repo.git_dir == os.path.join(repo.top, ".git") or not repo.is_main_unknown():
            return
        if repo.main_checkout() == repo.top or self.is_untracked():
            try:
                write_atomically(os.path.join(repo.common_dir, MAIN_NOTE), os.fsencode(repo.top))
            except MailboxError:
                pass  # a sandbox may close git's folder to us

    def lock(self, name: str = "write", timeout: float = 60) -> Lock:
        """A lock over the whole vault that dies with its process. It cannot be nested."""
        if name == "write":
            warning = self.sparse_warning()
            if warning:
                raise MailboxError(f"nothing was written, because {warning}")
        self.prepare()
        return Lock(self.state(f"{name}.lock"), timeout)

    def is_locked(self, name: str) -> bool:
        """Whether another process holds this lock at the moment."""
        try:
            with self.lock(name, timeout=0):
                return False
        except BusyError:
            return True


def locate(
    path: str | os.PathLike[str] | None = None, *, start: str | None = None, work: str | None = None
) -> Location:
    """The vault at `path`, else at `MAILBOX_VAULT`, else the one for the folder `start`.

    `start` is the current folder by default. `work` is the caller's folder, if it is another.
    """
    if path is None:
        path = os.environ.get("MAILBOX_VAULT", "")
    named = os.fspath(path)
    start = _above_psi(os.path.abspath(start) if start else _current_folder(named))
    work_repo = find_repo(start)
    if named:
        root = os.path.abspath(os.path.expanduser(named))
        home = find_repo(_above_psi(root))
        if not work_repo or _is_another_projects(root, home, work_repo):
            work_repo = home
    elif work_repo:
        home = work_repo.outside_worktree()
        root = os.path.join(home.project_folder(), VAULT_PATH)
    else:
        home = None
        root = os.path.join(_nearest_with_psi(start), VAULT_PATH)
    _refuse_broken_path(root)
    folder = start
    if work:
        folder = os.path.abspath(work)
        work_repo = find_repo(folder) or work_repo
    return Location(root, home, work_repo, folder)


def project_at(folder: str) -> tuple[Repo | None, str]:
    """The repository that holds the folder, if any, and the project's top folder."""
    start = _above_psi(os.path.abspath(folder))
    repo = find_repo(start)
    if repo:
        return repo.outside_worktree(), repo.top
    return None, _nearest_with_psi(start)


def users_location() -> Location:
    """The user's own vault, which is loaded beside that of every project."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return Location(os.path.join(os.path.abspath(data), "mailbox-vault", "memory"), None, None)


def user_state(*parts: str) -> str:
    """A path in what we keep for this user outside any vault."""
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        state = os.path.expanduser("~/.local/state")
    return os.path.join(state, "mailbox-vault", *parts)


def _is_another_projects(root: str, home: Repo | None, current: Repo) -> bool:
    """Whether the vault is in the usual place of a repository other than the current one."""
    return home is not None and root.endswith(VAULT_PATH) and home.common_dir != current.common_dir


def _nearest_with_psi(start: str) -> str:
    """The nearest folder at or above `start` that holds a `ψ`; `start` if none does."""
    for folder in ancestors(start):
        if os.path.lexists(os.path.join(folder, PSI)):
            return folder
    return start


def _current_folder(named: str) -> str:
    """The current folder. If it has been deleted, the full path of a `named` vault stands in."""
    try:
        physical = os.getcwd()
    except OSError as error:
        if os.path.isabs(named):
            return named
        raise MailboxError(
            "the current folder no longer exists. Change to the project's folder, "
            "or give --vault with a full path."
        ) from error
    # After `cd ψ` through a symlink, only the shell remembers which project we came from.
    logical = os.environ.get("PWD", "")
    if PSI in logical.split(os.sep) and os.path.realpath(logical) == physical:
        return logical
    return physical


def _above_psi(path: str) -> str:
    """The folder that holds `ψ`, for a path inside it; any other path as it is.

    `ψ` may be a repository of its own, which must not be taken for the project.
    """
    for folder in ancestors(path):
        if os.path.basename(folder) == PSI:
            return os.path.dirname(folder)
    return path


def _refuse_broken_path(root: str) -> None:
    """Raise an error if a dangling link or a file is where the vault needs a folder."""
    for folder in ancestors(root):
        if not os.path.lexists(folder):  # asked first, as another process may be creating it
            continue
        if os.path.isdir(folder):
            return
        if os.path.islink(folder):
            raise MailboxError(
                f"{folder} is a link to {os.readlink(folder)}, which is not a folder that can be "
                "reached. Mount or restore that folder, or correct the link."
            )
        if os.path.exists(folder):
            raise MailboxError(
                f"{folder} is a file, but the vault needs a folder there. "
                "Move the file, or name another vault with --vault."
            )
