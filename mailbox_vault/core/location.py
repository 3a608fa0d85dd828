"""Finding the vault, and making it ready for a write."""

from __future__ import annotations

import json
import os

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import make_folder, read_bytes, read_text, write_atomically
from mailbox_vault.core.git import MAIN_NOTE, OUR_FOLDER, Repo, ancestors, find_repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.lock import Lock
from mailbox_vault.core.text import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Spelled as an escape of the file system's own bytes, so that a C locale finds the same folder.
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

    __slots__ = ("home", "root", "work")

    def __init__(self, root: str, home: Repo | None, work: Repo | None) -> None:
        self.root = root
        """The `mailbox` folder."""
        self.home = home
        """The repository that holds the vault."""
        self.work = work
        """The work tree that the caller is in: findings speak of its branch and files."""

    def exists(self) -> bool:
        return os.path.isdir(self.root)

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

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

    def choices(self) -> dict[str, Any]:
        """What `init` recorded for this clone, such as `untracked` and `share_captured`."""
        try:
            recorded = read_bytes(self.store(CHOICES))
        except OSError:
            return {}
        from mailbox_vault.core.json_text import json_object

        return json_object(recorded)

    def record_choices(self, **choices: object) -> None:
        """Add to this clone's choices, or change some of them."""
        before = self.choices()
        after = before | choices
        if after != before:
            write_atomically(self.store(CHOICES), json.dumps(after) + "\n")

    def is_untracked(self) -> bool:
        """Whether `init` has put the vault off the code's branches."""
        return self.home is not None and self.choices().get("untracked") is True

    def hidden(self) -> str | None:
        """A warning, if a sparse checkout leaves out files of a tracked vault."""
        main = self.home and find_repo(self.home.project_folder())
        if not main or not main.is_sparse() or self.is_untracked():
            return None
        if all(file.startswith(f"{self.inside()}/teams/") for file in main.hidden(self.inside())):
            return None
        return (
            "a sparse checkout hides the committed memory. Show it with: "
            f"git -C {shell_word(main.top)} sparse-checkout add {shell_word(self.inside())}"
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
        for name, rules in IGNORE_FILES.items() if self.is_untracked() else ():
            if rules not in (present := read_text(self.path(name))):
                write_atomically(self.path(name), f"{present}\n{rules}".lstrip())

    def _note_main_checkout(self) -> None:
        """After `git init --separate-git-dir`, nothing else tells a worktree where the vault is."""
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
        if name == "write" and (warning := self.hidden()):
            raise MailboxError(f"nothing was written, because {warning}")
        self.prepare()
        return Lock(self.state(f"{name}.lock"), timeout)


def locate(
    path: str | os.PathLike[str] | None = None, *, start: str | None = None, work: str | None = None
) -> Location:
    """The vault at `path`, else at `MAILBOX_VAULT`, else the one for the folder `start`.

    `start` is the current folder by default. `work` is the caller's folder, if it is another.
    """
    named = os.fspath(path) if path is not None else os.environ.get("MAILBOX_VAULT", "")
    start = _above_psi(os.path.abspath(start) if start else _current_folder(named))
    here = find_repo(start)
    if named:
        root = os.path.abspath(os.path.expanduser(named))
        home = find_repo(_above_psi(root))
        belongs_to_home = home and root.endswith(VAULT_PATH)
        if not here or (home and belongs_to_home and home.common_dir != here.common_dir):
            here = home
    else:
        home = here and here.lasting()
        root = os.path.join(_project_folder(start, home), VAULT_PATH)
    _refuse_broken_path(root)
    return Location(root, home, (work and find_repo(os.path.abspath(work))) or here)


def user_state(*parts: str) -> str:
    """A path in what we keep for this user outside any vault."""
    state = os.environ.get("XDG_STATE_HOME", "")
    state = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
    return os.path.join(state, "mailbox-vault", *parts)


def _project_folder(start: str, repo: Repo | None) -> str:
    if repo:
        return repo.project_folder()
    return next((f for f in ancestors(start) if os.path.lexists(os.path.join(f, PSI))), start)


def _current_folder(named: str) -> str:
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
    """From inside `ψ`, which may be a repository of its own, the folder that holds it."""
    return next((os.path.dirname(f) for f in ancestors(path) if os.path.basename(f) == PSI), path)


def _refuse_broken_path(root: str) -> None:
    for folder in ancestors(root):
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
