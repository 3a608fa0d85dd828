"""The person who works in this clone. All their sessions are `lead`, so we go by git's name.

A hook has no time to start git, so its answer is kept until one of its files of settings changes.
"""

from __future__ import annotations

import json
import os

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.git import Repo, run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line

PERSON = "person"
"""The field of an entry that names the person whose agent wrote it."""
_NOTE = "person.json"
_LONGEST_NAME = 60
_PUNCTUATION = " .,:;<>\"'\\"
"""What git takes off the ends of a name in a commit."""


def own_name(location: Location) -> str:
    """Git's `user.name` in the vault's repository. It is empty if there is none."""
    if not location.home:
        return ""
    try:
        note = json_object(read_text(location.state(_NOTE)))
        if note["state"] == _state_of(location.home, note["files"]):
            return str(note["name"])
    except (OSError, KeyError, TypeError):
        pass
    name, files = _ask_git(location.home)
    if os.path.isdir(location.state()):
        note = {"name": name, "files": files, "state": _state_of(location.home, files)}
        try:
            write_atomically(location.state(_NOTE), json.dumps(note))
        except MailboxError:
            pass  # a vault that cannot be written can still be read
    return name


def storable(name: str) -> str:
    """A name from git on one short line, with secrets masked."""
    from mailbox_vault.core.secrets import guard

    return clip(guard(one_line(name), "the name", redact=True), _LONGEST_NAME)


def key(name: str) -> str:
    """The form in which people's names are compared."""
    return names.fold(name).strip(_PUNCTUATION)


def _ask_git(repo: Repo) -> tuple[str, list[str]]:
    """The name, and the files of settings that git has read."""
    top = repo.project_folder()
    words = (run_git(top, "config", "--list", "--show-origin", "-z") or "").split("\0")
    name = ""
    files = set()
    for origin, setting in zip(words[::2], words[1::2], strict=False):
        if origin.startswith("file:"):
            files.add(os.path.join(top, origin.removeprefix("file:")))
        if setting.startswith("user.name\n"):
            name = setting.partition("\n")[2]
    return storable(name), sorted(files)


def _state_of(repo: Repo, files: list[str]) -> str:
    """A hash that changes when git's settings may have."""
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    usual = [
        os.path.join(repo.common_dir, "config"),
        os.path.expanduser("~/.gitconfig"),
        os.path.join(settings, "git", "config"),
    ]
    stamps = [stamp.values() for stamp in map(file_stamp, usual + files) if stamp]
    variables = sorted(item for item in os.environ.items() if item[0].startswith("GIT_CONFIG"))
    return short_hash(repr([usual, stamps, variables]))
