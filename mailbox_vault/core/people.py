"""The person who works in this clone. All their sessions are `lead`, so we go by git's name."""

from __future__ import annotations

from mailbox_vault.core import git_settings, names
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line

PERSON = "person"
"""The field of an entry that names the person whose agent wrote it."""
_LONGEST_NAME = 60
_PUNCTUATION = " .,:;<>\"'\\"
"""What git takes off the ends of a name in a commit."""


def own_name(location: Location) -> str:
    """Git's `user.name` in the vault's repository. It is empty if there is none."""
    found = git_settings.read(location).get(git_settings.USER_NAME) if location.home else None
    return clip(one_line(found[-1]), _LONGEST_NAME) if found else ""


def storable(name: str) -> str:
    """A name from git on one short line, with secrets masked."""
    from mailbox_vault.core.secrets import guard

    return clip(guard(one_line(name), "the name", redact=True), _LONGEST_NAME)


def key(name: str) -> str:
    """The form in which people's names are compared."""
    return names.fold(name).strip(_PUNCTUATION)
