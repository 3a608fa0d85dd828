"""Where mail's files are. Every step of an agent imports this: keep it light.

The database stays in the vault, since a sandboxed agent may write there but not in the git folder.
`safety` protects it from `git clean`, and keeps a spare copy in the git folder.
"""

from __future__ import annotations

import os

from mailbox_vault.core.git import Repo, find_repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location

DATABASE = "mail.db"
COPY = "copy.db"
SPARE_PREFIX = ".mail-"
"""How the name of a vault's folder in the git folder begins."""
ATTACHMENTS = "attachments"
EMPTY_REPOSITORY = ".git"
"""What makes `git clean` pass over the mail folder."""


def in_vault(location: Location) -> str:
    """The vault's folder for mail."""
    return location.state("mail")


def in_git_folder(location: Location) -> str | None:
    """The folder for this vault's spare copy, or None if it can have none."""
    repo = repository(location)
    if not repo:
        return None
    try:
        vault = short_hash(os.path.relpath(os.path.realpath(location.root), repo.common_dir))
    except ValueError:  # on another drive
        return None
    return os.path.join(repo.common_dir, "mailbox-vault", SPARE_PREFIX + vault)


def vault_database(location: Location) -> str:
    """The file that mail is written to. It need not exist."""
    return os.path.join(in_vault(location), DATABASE)


def find_database(location: Location) -> str | None:
    """The file to read mail from: the vault's, else the spare one. None if there is no mail."""
    own = vault_database(location)
    if os.path.lexists(own):
        return own
    spare = _find_spare_database(location)
    if spare:
        return spare
    return own if os.path.lexists(own) else None  # it may just have been put back


def repository(location: Location) -> Repo | None:
    """The repository that really holds the vault, so that all who link to the vault agree."""
    return find_repo(os.path.realpath(location.root))


def is_only_link(path: str) -> bool:
    """Whether the file exists and has no other hard link."""
    try:
        return os.stat(path).st_nlink == 1
    except OSError:
        return False


def _find_spare_database(location: Location) -> str | None:
    """The spare of a database that was deleted. One that was moved on purpose is not brought back.

    It was moved if the empty repository is still there, or if it has a hard link elsewhere.
    """
    if os.path.lexists(os.path.join(in_vault(location), EMPTY_REPOSITORY)):
        return None
    spare_folder = in_git_folder(location)
    if not spare_folder:
        return None
    for name in (DATABASE, COPY):  # release 1.0 kept a hard link, not a copy
        path = os.path.join(spare_folder, name)
        if is_only_link(path):
            return path
    return None
