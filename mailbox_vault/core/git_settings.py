"""The settings of git's that concern us. A quiet step imports this.

A hook has no time to start git, so its answer is kept until one of its files of settings changes.
"""

from __future__ import annotations

import json
import os

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.files import read_bytes, write_atomically
from mailbox_vault.core.git import run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location

USER_NAME = "user.name"
_OURS = "mailbox."
_NOTE = "git-settings.json"

Values = dict[str, list[str]]
"""Each setting's values in git's order, in which the last overrides the others."""


def read(location: Location) -> Values:
    """`user.name` and each `mailbox.*`, with secrets masked. If git fails, its last answer."""
    values, files, state = _read_note(location)
    before = _state_of(location, files)
    if state == before:
        return values
    answer = _ask_git(location)
    if not answer:
        return values
    has_changed_meanwhile = before != _state_of(location, files)
    values, files = answer
    if os.path.isdir(location.state()) and not has_changed_meanwhile:
        note = {"values": values, "files": files, "state": _state_of(location, files)}
        try:
            write_atomically(location.state(_NOTE), json.dumps(note))
        except MailboxError:
            pass  # a vault that cannot be written can still be read
    return values


def _read_note(location: Location) -> tuple[Values, list[str], str]:
    try:
        note = json_object(read_bytes(location.state(_NOTE)))
        values = {name: list(map(str, found)) for name, found in note["values"].items()}
        return values, list(map(str, note["files"])), note["state"]
    except (OSError, KeyError, TypeError, AttributeError):
        return {}, [], ""


def _ask_git(location: Location) -> tuple[Values, list[str]] | None:
    """The values, and the files of settings that git has read."""
    from mailbox_vault.core.secrets import guard

    # Unless its folder is named, git passes over a repository that another user owns.
    folder = location.home.common_dir if location.home else os.path.abspath(os.sep)
    printed = run_git(folder, "--git-dir=.", "config", "--list", "--show-origin", "-z")
    if printed is None:
        return None
    words = printed.split("\0")
    values: Values = {}
    files = set()
    for origin, setting in zip(words[::2], words[1::2], strict=False):
        if origin.startswith("file:"):
            files.add(os.path.normpath(os.path.join(folder, origin.removeprefix("file:"))))
        name, has_value, value = setting.partition("\n")
        if name == USER_NAME or name.startswith(_OURS):
            masked = guard(value, "the setting", redact=True) if has_value else "true"
            values.setdefault(name, []).append(masked)
    return values, sorted(files)


def _state_of(location: Location, files: list[str]) -> str:
    """A hash that changes when git's settings may have."""
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    usual = [os.path.expanduser("~/.gitconfig"), os.path.join(settings, "git", "config")]
    if location.home:
        usual.append(os.path.join(location.home.common_dir, "config"))
    stamps = [stamp.values() for stamp in map(file_stamp, dict.fromkeys(usual + files)) if stamp]
    variables = sorted(item for item in os.environ.items() if item[0].startswith("GIT_CONFIG"))
    return short_hash(repr([usual, stamps, variables]))
