"""The copy of the skill that a host reads. Whatever else stood in its place is kept."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

from mailbox_vault.core import command_line, program
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.ids import short_hash
from mailbox_vault.install.target import Target

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the skill inside the package, and a clone has it beside the package.
_SOURCE = _PACKAGE / "skill" if (_PACKAGE / "skill").is_dir() else _PACKAGE.parent / "skill"
_SCRIPT = "scripts/mailbox.sh"
_SCRIPT_IN_SKILL = f"${{CLAUDE_SKILL_DIR}}/{_SCRIPT}"
_GRANT = rf"Bash\({re.escape(_SCRIPT_IN_SKILL)} ([^)]*)\)"
_PLUGINS_LINE = r"(?m)^.*CLAUDE_PLUGIN_DATA.*\n"
_ON_WINDOWS = "If plain `mailbox` is on the PATH, use that.\n"
_PYTHON_PATH = "scripts/python-path"

# This file keeps the copy out of git, marks it as ours, and records the digest of its files.
_STAMP = ".gitignore"
_STAMP_START = "# A copy made by `mailbox install` for this machine. Content: "

# The folders in which we set aside somebody else's skill, and a copy of ours that was edited.
_BACKUP = "mailbox-skill-backup"
_EDITED = "mailbox-skill-edited"


def command(target: Target) -> list[str]:
    """The words by which the skill starts the program: its own script, which needs bash."""
    if command_line.FOR_POWERSHELL:
        return program.words()
    return [str(target.skill_folder / _SCRIPT)]


def is_installed(target: Target) -> bool:
    return _recorded_digest(target) is not None


def is_stale(target: Target) -> bool:
    """Whether the copy came from another release, lacks a file, or names a Python that has gone."""
    python = read_text(str(target.skill_folder / _PYTHON_PATH)).strip()
    wanted = _wanted_files(target)
    missing = wanted.keys() - _read_files(target.skill_folder).keys()
    is_other_release = _recorded_digest(target) != _digest(wanted)
    return is_other_release or bool(missing) or not os.path.exists(python)


def install(target: Target) -> list[str]:
    """Put the skill in place, and say what that changed."""
    folder = target.skill_folder
    files = {**_wanted_files(target), _PYTHON_PATH: os.fsencode(sys.executable) + b"\n"}
    digest = _digest(files)
    if _recorded_digest(target) == digest and _read_files(folder) == files:
        return []
    action = "Updated" if is_installed(target) else "Installed"
    changes = _clear_place(target)
    # The stamp first: a copy that is cut short must not pass for somebody else's skill.
    write_atomically(str(folder / _STAMP), f"{_STAMP_START}{digest}\n*\n")
    for name, content in files.items():
        mode = 0o755 if name.endswith(".sh") else None
        write_atomically(str(folder / name), content, mode)
    return [*changes, f"{action} the skill in {folder}"]


def uninstall(target: Target) -> list[str]:
    """Remove our copy and put back the skill that it replaced. Say what that changed."""
    if not is_installed(target):
        return []
    changes = [*_clear_place(target), f"Removed the skill from {target.skill_folder}"]
    backups = _count_set_aside(target, _BACKUP)
    if backups:
        shutil.move(_set_aside_folder(target, _BACKUP, backups), target.skill_folder)
        changes.append(f"Put back the earlier {target.skill_folder}")
    return changes


def _clear_place(target: Target) -> list[str]:
    """Delete an unedited copy of ours. Move anything else aside, and say so."""
    folder = target.skill_folder
    if not os.path.lexists(folder):
        return []
    if _recorded_digest(target) == _digest(_read_files(folder)):
        shutil.rmtree(folder)
        return []
    name = _EDITED if is_installed(target) else _BACKUP
    aside = _set_aside_folder(target, name, _count_set_aside(target, name) + 1)
    shutil.move(folder, aside)
    return [f"Moved what was in {folder} to {aside}"]


def _set_aside_folder(target: Target, name: str, number: int) -> Path:
    """`name`, `name-2` and so on. They are outside `skills`, or the host would load them."""
    if number > 1:
        name = f"{name}-{number}"
    return target.skill_folder.parent.parent / name


def _count_set_aside(target: Target, name: str) -> int:
    count = 0
    while os.path.lexists(_set_aside_folder(target, name, count + 1)):
        count += 1
    return count


def _wanted_files(target: Target) -> dict[str, bytes]:
    """This release's skill, with the placeholders filled in that the host would not fill."""
    files = _read_files(_SOURCE)
    files.pop(_PYTHON_PATH, None)
    text = files["SKILL.md"].decode()
    host = target.host
    line = command_line.shell_line(command(target))
    # That line is for the plugin, whose copy nobody fills in for the system.
    text = re.sub(_PLUGINS_LINE, _ON_WINDOWS if command_line.FOR_POWERSHELL else "", text)
    if not host.fills_in_skills:
        text = re.sub(r"(?m)^allowed-tools:.*\n", "", text)
        text = text.replace("$ARGUMENTS", "what follows this skill's name.")
    elif command_line.FOR_POWERSHELL:
        words = command(target)
        text = re.sub(_GRANT, lambda grant: " ".join(host.permissions(words, grant[1])), text)
    # Claude Code fills in the folder unquoted, and its grant then misses a path with a space.
    if not host.fills_in_skills or command_line.FOR_POWERSHELL or line.startswith("'"):
        text = text.replace(_SCRIPT_IN_SKILL, line)
        text = text.replace("${CLAUDE_SKILL_DIR}", str(target.skill_folder))
    files["SKILL.md"] = text.encode()
    return files


def _read_files(folder: Path) -> dict[str, bytes]:
    """The content of a skill's files, by their paths in its folder."""
    files = {}
    for path in folder.rglob("*"):
        if path.is_file() and path.name not in (_STAMP, ".DS_Store"):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def _digest(files: dict[str, bytes]) -> str:
    """A hash of the files, except the one that names this machine's Python."""
    names = sorted(files.keys() - {_PYTHON_PATH})
    return short_hash(*names, *(files[name] for name in names))


def _recorded_digest(target: Target) -> str | None:
    """The digest in the copy's stamp, or None if what is there is not a copy of ours."""
    if target.skill_folder.is_symlink():
        return None
    stamp = read_text(str(target.skill_folder / _STAMP))
    if not stamp.startswith(_STAMP_START):
        return None
    return stamp.removeprefix(_STAMP_START).partition("\n")[0]
