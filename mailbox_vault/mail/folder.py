"""Where mail's files are. Hooks import this: keep it light.

`git clean -fdx` deletes `.vault/`, so each file has a second name, a hard link, inside the git
folder. That costs no space and is never out of date.
"""

from __future__ import annotations

import os

from mailbox_vault.core.errors import cannot_write
from mailbox_vault.core.files import make_folder
from mailbox_vault.core.ids import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location

DATABASE = "mail.db"


def home(location: Location) -> str:
    return location.state("mail")


def current(location: Location) -> str | None:
    """The folder to read mail from, or None if there has never been any."""
    if os.path.lexists(os.path.join(home(location), DATABASE)):
        return home(location)
    spare = _spare(location)
    try:
        # A database that still has another name was moved away on purpose, not deleted.
        return spare if spare and os.stat(os.path.join(spare, DATABASE)).st_nlink == 1 else None
    except OSError:
        return None


def prepare(location: Location) -> str:
    """The folder to write mail to, with whatever was deleted from it put back."""
    location.prepare()
    folder, source = home(location), current(location)
    make_folder(folder)
    if source and source != folder:
        # Bottom up, so that the database comes last and an interrupted recovery is run again.
        for parent, _, files in os.walk(source, topdown=False):
            target = os.path.normpath(os.path.join(folder, os.path.relpath(parent, source)))
            make_folder(target)
            for name in files:
                try:
                    os.link(os.path.join(parent, name), os.path.join(target, name))
                except FileExistsError:
                    pass
                except OSError as error:
                    raise cannot_write(target, error) from error
    return folder


def keep_spare(location: Location, *parts: str) -> None:
    """Give a file its second name, where there is a git folder and it takes hard links."""
    if not (spare := _spare(location)):
        return
    path, link = os.path.join(home(location), *parts), os.path.join(spare, *parts)
    try:
        if os.path.exists(link):
            if os.path.samefile(path, link):
                return
            os.unlink(link)
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.link(path, link)
    except OSError:
        pass


def _spare(location: Location) -> str | None:
    if not location.home:
        return None
    git_folder = location.home.common_dir
    try:
        vault = short_hash(os.path.relpath(os.path.realpath(location.root), git_folder))
    except ValueError:  # on another drive
        return None
    return os.path.join(git_folder, "mailbox-vault", f".mail-{vault}")
