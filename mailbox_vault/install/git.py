"""What git is told. All of it goes in the git folder: it holds for every worktree and branch of
this clone, and there is no file of ours to commit or to collide with another clone's.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from mailbox_vault.core import program
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import write_atomically
from mailbox_vault.core.git import Repo, find_repo, glob_literal, run_git
from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.filenames import CAPTURED, DAILY_END, HISTORIES, LEDGER

_DRIVER = "mailbox"
_KEY = f"merge.{_DRIVER}.driver"
_VERB = " merge-driver %O %A %B"
# If a driver cannot run, git keeps our side and leaves no markers.
_FALL_BACK = " || git merge-file -L ours -L base -L theirs %A %O %B"
_MARK = "# mailbox install"


def holder(location: Location) -> Repo | None:
    """The repository in which the vault's files really are, which a linked `ψ` may change."""
    return find_repo(os.path.realpath(location.root))


def is_committed(location: Location) -> bool:
    return bool(holder(location) and run_git(location.root, "ls-files", "--", "."))


def driver_program(location: Location) -> str | None:
    """The program that merges this vault's findings, if git has been told all that it needs."""
    if not (repo := holder(location)):
        return None
    command = run_git(repo.top, "config", "--get", _KEY) or ""
    present = _marked(_info(repo, "attributes"))
    is_whole = _VERB in command and all(line in present for line in _attributes(location, repo))
    return command.partition(_VERB)[0].replace("%%", "%") if is_whole else None


def register_driver(location: Location) -> list[str]:
    if not (repo := holder(location)) or driver_program(location) == program.command():
        return []
    command = program.command().replace("%", "%%") + _VERB + _FALL_BACK
    if run_git(repo.top, "config", "--local", "--replace-all", _KEY, command) is None:
        raise MailboxError(
            f"git could not set {_KEY} in {repo.common_dir}. Check that `git config --local "
            "--list` works there and that the folder can be written, then try again."
        )
    _edit(_info(repo, "attributes"), add=_attributes(location, repo))
    return [f"Registered the merge driver in {repo.common_dir}"]


def unregister_driver(location: Location) -> list[str]:
    if not (repo := holder(location)):
        return []
    file = _info(repo, "attributes")
    changed = _edit(file, drop=_attributes(location, repo))
    if not _marked(file):  # or another vault of this repository still needs it
        section = _KEY.rpartition(".")[0]
        changed |= run_git(repo.top, "config", "--local", "--remove-section", section) is not None
    return [f"Removed the merge driver from {repo.common_dir}"] if changed else []


def exclude(file: Path, *, wanted: bool) -> bool:
    """Keep a file out of git in this clone, or stop doing so. True if that changed anything."""
    if not (repo := find_repo(str(file.parent))):
        return False
    line = ["/" + glob_literal(file.relative_to(repo.top).as_posix())]
    return _edit(_info(repo, "exclude"), add=line if wanted else [], drop=[] if wanted else line)


def exclude_vault(location: Location, *, wanted: bool) -> bool:
    """The same for the vault, in every worktree. Its folder `teams` is other tools'."""
    if not (repo := location.home):
        return False
    folder = glob_literal(location.inside())
    lines = [f"/{folder}/*", f"!/{folder}/teams/"]
    return _edit(_info(repo, "exclude"), add=lines if wanted else [], drop=[] if wanted else lines)


def is_ignored(file: Path) -> bool:
    """Whether git will leave the file alone; also true outside a repository."""
    folder = str(file.parent)
    return not find_repo(folder) or run_git(folder, "check-ignore", "-q", file.name) is not None


def _attributes(location: Location, repo: Repo) -> list[str]:
    shares = location.choices().get("share_captured")
    inside = Path(os.path.realpath(location.root)).relative_to(repo.top).parts
    folder = "/" + "".join(f"{glob_literal(part)}/" for part in inside)
    drivers = {f"**/{name}": _DRIVER for name in ("????-??-??" + DAILY_END, *HISTORIES.values())}
    drivers |= {f"*/{CAPTURED}/*.md": _DRIVER, f"*/{CAPTURED}/{LEDGER}": "union"} if shares else {}
    quoted = re.sub(r'["\\]', r"\\\g<0>", folder)
    return [f'"{quoted}{name}" merge={way}' for name, way in {**drivers, LEDGER: "union"}.items()]


def _info(repo: Repo, name: str) -> Path:
    return Path(repo.common_dir, "info", name)


def _read(file: Path) -> str:
    """Git compares these files' bytes with file names, so nothing may be recoded."""
    return os.fsdecode(file.read_bytes()) if file.exists() else ""


def _marked(file: Path) -> list[str]:
    """Our lines. Each follows a comment that says whose it is."""
    return re.findall(rf"(?m)^{_MARK}\r?\n(.*?)\r?$", _read(file))


def _edit(file: Path, *, add: list[str] | None = None, drop: list[str] | None = None) -> bool:
    before = text = _read(file)
    for line in drop or []:
        text = re.sub(rf"(?m)^{_MARK}\r?\n{re.escape(line)}\r?(?:\n|\Z)", "", text)
    for line in add or []:
        if line not in _marked(file):
            text += "\n" * (text[-1:] not in ("", "\n")) + f"{_MARK}\n{line}\n"
    if text != before:
        write_atomically(str(file), os.fsencode(text))
    return text != before
