"""Telling git about the merge driver, and about the files that it is to leave alone.

All of it goes in the git folder: it holds for every worktree and branch of this clone, and there
is no file of ours to commit or to collide with another clone's.
"""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from mailbox_vault.core import program
from mailbox_vault.core.command_line import posix_line
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import write_atomically
from mailbox_vault.core.git import Repo, find_repo, glob_literal, run_git
from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.filenames import CAPTURED, DAILY_END, HISTORIES, LEDGER

_DRIVER = "mailbox"
_DRIVER_SECTION = f"merge.{_DRIVER}"
_DRIVER_KEY = f"{_DRIVER_SECTION}.driver"
_DRIVER_ARGUMENTS = " merge-driver %O %A %B"
# If a driver cannot run, git keeps our side and leaves no markers.
_FALL_BACK = "git merge-file -L ours -L base -L theirs %A %O %B"
_OR_ELSE = " || "
_OTHER_PROGRAMS_KEPT = 2
_MARK = "# mailbox install"
"""The comment above each of our lines in git's files."""


def repo_holding(location: Location) -> Repo | None:
    """The repository in which the vault's files really are, which a linked `ψ` may change."""
    return find_repo(os.path.realpath(location.root))


def is_committed(location: Location) -> bool:
    return bool(repo_holding(location) and run_git(location.root, "ls-files", "--", "."))


def driver_programs(location: Location) -> list[list[str]]:
    """The programs that git tries for this vault's findings, if it has been told all it needs."""
    repo = repo_holding(location)
    if not repo:
        return []
    present = _our_lines(_info_file(repo, "attributes"))
    if not all(line in present for line in _attribute_lines(location, repo)):
        return []
    command = (run_git(repo.top, "config", "--get", _DRIVER_KEY) or "").replace("%%", "%")
    *calls, _fall_back = command.split(_DRIVER_ARGUMENTS)
    try:
        programs = [shlex.split(call.removeprefix(_OR_ELSE)) for call in calls]
    except ValueError:
        return []
    return [words for words in programs if words]


def register_driver(location: Location) -> list[str]:
    """Have git merge the vault's files with this installation, and say what that changed.

    A program that does not run here stays behind it, as another machine may share the checkout.
    """
    repo = repo_holding(location)
    earlier = driver_programs(location)
    if not repo or program.words() in earlier:
        return []
    elsewhere = [words for words in earlier if not program.can_run(words[0])]
    calls = [
        posix_line(words).replace("%", "%%") + _DRIVER_ARGUMENTS  # git has its own sh on Windows
        for words in [program.words(), *elsewhere[:_OTHER_PROGRAMS_KEPT]]
    ]
    command = _OR_ELSE.join([*calls, _FALL_BACK])
    if run_git(repo.top, "config", "--local", "--replace-all", _DRIVER_KEY, command) is None:
        raise MailboxError(
            f"git could not set {_DRIVER_KEY} in {repo.common_dir}. Check that `git config --local "
            "--list` works there and that the folder can be written, then try again."
        )
    _set_lines(_info_file(repo, "attributes"), _attribute_lines(location, repo), wanted=True)
    return [f"Registered the merge driver in {repo.common_dir}"]


def unregister_driver(location: Location) -> list[str]:
    """Undo `register_driver`, and say what that changed."""
    repo = repo_holding(location)
    if not repo:
        return []
    attributes = _info_file(repo, "attributes")
    changed = _set_lines(attributes, _attribute_lines(location, repo), wanted=False)
    if not _our_lines(attributes):  # otherwise another vault of this repository still needs it
        output = run_git(repo.top, "config", "--local", "--remove-section", _DRIVER_SECTION)
        changed = changed or output is not None
    if not changed:
        return []
    return [f"Removed the merge driver from {repo.common_dir}"]


def exclude(file: Path, *, wanted: bool) -> bool:
    """Keep a file out of git in this clone, or stop doing so. True if that changed anything."""
    repo = find_repo(str(file.parent))
    if not repo:
        return False
    line = "/" + glob_literal(file.relative_to(repo.top).as_posix())
    return _set_lines(_info_file(repo, "exclude"), [line], wanted=wanted)


def exclude_vault(location: Location, *, wanted: bool) -> bool:
    """Keep the vault out of git in every worktree, or stop doing so. True if that changed anything.

    Its folder `teams` belongs to other tools, and stays visible.
    """
    if not location.home:
        return False
    folder = glob_literal(location.inside())
    lines = [f"/{folder}/*", f"!/{folder}/teams/"]
    return _set_lines(_info_file(location.home, "exclude"), lines, wanted=wanted)


def is_ignored(file: Path) -> bool:
    """Whether git will leave the file alone; also true outside a repository."""
    folder = str(file.parent)
    return not find_repo(folder) or run_git(folder, "check-ignore", "-q", file.name) is not None


def _attribute_lines(location: Location, repo: Repo) -> list[str]:
    """The lines that tell git which driver merges which of the vault's files."""
    drivers = {f"**/????-??-??{DAILY_END}": _DRIVER}
    for history in HISTORIES.values():
        drivers[f"**/{history}"] = _DRIVER
    if location.choices().get("share_captured"):
        drivers[f"*/{CAPTURED}/*.md"] = _DRIVER
        drivers[f"*/{CAPTURED}/{LEDGER}"] = "union"
    drivers[LEDGER] = "union"

    inside = Path(os.path.realpath(location.root)).relative_to(repo.top)
    folder = "/" + "".join(f"{glob_literal(part)}/" for part in inside.parts)
    escaped = folder.replace("\\", "\\\\").replace('"', '\\"')
    return [f'"{escaped}{pattern}" merge={driver}' for pattern, driver in drivers.items()]


def _info_file(repo: Repo, name: str) -> Path:
    return Path(repo.common_dir, "info", name)


def _read(file: Path) -> str:
    """Read one of git's files without recoding it: git compares its bytes with file names."""
    if not file.exists():
        return ""
    return os.fsdecode(file.read_bytes())


def _our_lines(file: Path) -> list[str]:
    return re.findall(rf"(?m)^{_MARK}\r?\n(.*?)\r?$", _read(file))


def _set_lines(file: Path, lines: list[str], *, wanted: bool) -> bool:
    """Add these lines of ours to a file, or remove them. True if that changed it."""
    before = _read(file)
    present = _our_lines(file)
    text = before
    for line in lines:
        if not wanted:
            text = re.sub(rf"(?m)^{_MARK}\r?\n{re.escape(line)}\r?(?:\n|\Z)", "", text)
        elif line not in present:
            if text and not text.endswith("\n"):
                text += "\n"
            text += f"{_MARK}\n{line}\n"
    if text == before:
        return False
    write_atomically(str(file), os.fsencode(text))
    return True
