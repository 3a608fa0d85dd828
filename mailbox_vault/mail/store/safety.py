"""Keeping mail through `git clean`. Hooks import this: keep it light.

`git clean -fdx` passes over a folder that is a repository, so an empty one protects the database
together with its journal. For `git clean -ffdx` and `rm -r` there is a copy in the git folder.
Neither is worth failing a write for: a sandbox may forbid both.
"""

from __future__ import annotations

import os
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import append, make_folder, read_bytes
from mailbox_vault.core.location import Location
from mailbox_vault.mail.store import folder
from mailbox_vault.mail.store.connection import BUSY_CODES, connect
from mailbox_vault.mail.store.folder import ATTACHMENTS, COPY, DATABASE, EMPTY_REPOSITORY

if TYPE_CHECKING:
    from sqlite3 import Connection

_EXCLUDE_PATTERN = "**/.vault/mail/"
_UNFINISHED = "restoring.db"
_MIB = 1 << 20
_SECONDS_BETWEEN_COPIES_PER_MIB = 10
_COPY_TIMEOUT = 0.5
_RESTORE_TIMEOUT = 5


def prepare_folder(location: Location) -> None:
    """Make the vault's mail folder ready for a write, putting back what was deleted from it."""
    location.prepare()
    make_folder(folder.in_vault(location))
    if folder.find_database(location) not in (None, folder.vault_database(location)):
        _restore_from_spare(location)


def holds_mail(db: Connection) -> bool:
    """Whether there are messages or credentials, which are worth protecting.

    Hooks note who is at work in every vault. That alone is not worth a trace in git.
    """
    query = "SELECT EXISTS (SELECT 1 FROM messages) OR EXISTS (SELECT 1 FROM credentials)"
    return bool(db.execute(query).fetchone()[0])


def protect_from_git_clean(location: Location) -> bool:
    """Put an empty repository into the mail folder, and say whether it is there."""
    repo = folder.repository(location)
    if not repo:
        return False
    # A clean takes `.vault/.gitignore`, and git would then list the folder that is left.
    exclude = os.path.join(repo.common_dir, "info", "exclude")
    with suppress(OSError, MailboxError):
        if not os.path.exists(exclude) or _EXCLUDE_PATTERN.encode() not in read_bytes(exclude):
            append(exclude, _EXCLUDE_PATTERN + "\n")
    empty_repository = os.path.join(folder.in_vault(location), EMPTY_REPOSITORY)
    head = os.path.join(empty_repository, "HEAD")
    try:
        for name in ("objects", "refs"):
            os.makedirs(os.path.join(empty_repository, name), exist_ok=True)
        if not os.path.exists(head) or not os.path.getsize(head):
            append(head, "ref: refs/heads/main\n")
    except (OSError, MailboxError):
        return False
    return True


def is_copy_due(location: Location) -> bool:
    """Whether to bring the spare copy up to date after this change.

    A database of up to 1 MiB is copied at every change. A larger one is copied less often the
    larger it is, so that the cost stays flat.
    """
    spare_folder = folder.in_git_folder(location)
    if not spare_folder:
        return False
    try:
        size = os.path.getsize(folder.vault_database(location))
        age = time.time() - os.path.getmtime(os.path.join(spare_folder, COPY))
    except OSError:
        return True
    is_recent = 0 <= age < size / _MIB * _SECONDS_BETWEEN_COPIES_PER_MIB
    return size <= _MIB or not is_recent


def update_copy(db: Connection, location: Location) -> None:
    """Bring the spare copy up to date. `db` is in a read transaction, which keeps writers out."""
    spare_folder = folder.in_git_folder(location)
    if not spare_folder:
        return
    if holds_mail(db):
        _write_copy(db, location, spare_folder)
    _drop_hard_links(db, location, spare_folder)


def every_copy(location: Location) -> list[str]:
    """The files that may hold an earlier state of the database.

    Those of the repository's other vaults count, since this one may have had another name. A hard
    link to a database that is in use is no copy.
    """
    import glob

    paths = [os.path.join(folder.in_vault(location), _UNFINISHED)]
    spare_folder = folder.in_git_folder(location)
    if spare_folder:
        parent = glob.escape(os.path.dirname(spare_folder))
        paths += glob.glob(os.path.join(parent, f"{folder.SPARE_PREFIX}*", "*.db"))
    return [path for path in paths if folder.is_only_link(path)]


def _write_copy(db: Connection, location: Location, spare_folder: str) -> None:
    os.makedirs(spare_folder, exist_ok=True)
    path = os.path.join(spare_folder, COPY)
    is_first = not os.path.exists(path)
    last_copied = 0 if is_first else _last_seq_in_common(db, path)
    if last_copied is None:
        _set_aside(path)
        last_copied = 0
    _link_attachments(db, folder.in_vault(location), spare_folder, after=last_copied)
    _back_up(db, path, synchronous=False)
    if is_first:
        os.chmod(path, os.stat(folder.vault_database(location)).st_mode & 0o777)
        for other in _of_every_vault(spare_folder, COPY):
            # Another copy of the same mail was made under the vault's earlier name.
            if other != path and _last_seq_in_common(db, other):
                system.unlink(other)


def _restore_from_spare(location: Location) -> None:
    """Put back the attachments and then the database, so that an interrupted run is repeated."""
    mail_folder = folder.in_vault(location)
    database = folder.vault_database(location)
    unfinished = os.path.join(mail_folder, _UNFINISHED)
    with location.lock("mail"):
        source = folder.find_database(location)
        if source is None or source == database:
            return
        with closing(connect(source, timeout=_RESTORE_TIMEOUT)) as db:
            try:
                _link_attachments(db, os.path.dirname(source), mail_folder, after=0)
                _back_up(db, unfinished, synchronous=True)
            except db.Error as error:
                raise MailboxError(
                    f"cannot bring the deleted mail back from {source}: {error}. "
                    "If that file is damaged, move it aside to start anew; memory is not affected."
                ) from error
        system.replace(unfinished, database)
        system.flush_folder(mail_folder)


def _back_up(db: Connection, path: str, *, synchronous: bool) -> None:
    def give_up_if_busy(status: int, *_: int) -> None:
        if status in BUSY_CODES:
            raise db.OperationalError("database is locked")

    with closing(connect(path, create=True, timeout=_COPY_TIMEOUT)) as target:
        target.execute(f"PRAGMA synchronous = {'FULL' if synchronous else 'OFF'}")
        db.backup(target, progress=give_up_if_busy)


def _last_seq_in_common(db: Connection, path: str) -> int | None:
    """The number of the file's last message, or 0 if it is empty.

    None means that it may hold mail that `db` lacks, and so must not be overwritten.
    """
    query = "SELECT seq, id FROM messages ORDER BY seq DESC LIMIT 1"
    with closing(connect(path, timeout=_COPY_TIMEOUT)) as other:
        try:
            last = other.execute(query).fetchone()
        except db.DatabaseError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            if os.path.getsize(path):
                return None  # it is damaged
            return 0
    if not last:
        return 0
    same = db.execute("SELECT seq FROM messages WHERE seq = ? AND id = ?", tuple(last)).fetchone()
    return same["seq"] if same else None


def _set_aside(path: str) -> None:
    system.rename(path, os.path.join(os.path.dirname(path), f"replaced-{os.urandom(4).hex()}.db"))


def _drop_hard_links(db: Connection, location: Location, spare_folder: str) -> None:
    """Remove the hard links to the database that release 1.0 makes in the git folder.

    After a crash, the database would be found there without its journal.
    """
    link = os.path.join(spare_folder, DATABASE)
    if folder.is_only_link(link) and _last_seq_in_common(db, link) is None:
        _set_aside(link)
    for other in _of_every_vault(spare_folder, DATABASE):
        if other == link or os.path.samefile(other, folder.vault_database(location)):
            system.unlink(other)


def _of_every_vault(spare_folder: str, filename: str) -> list[str]:
    """The files of that name in the spare folders of all of the repository's vaults."""
    parent = os.path.dirname(spare_folder)
    paths = (os.path.join(parent, name, filename) for name in os.listdir(parent))
    return [path for path in paths if os.path.exists(path)]


def _link_attachments(db: Connection, source: str, target: str, *, after: int) -> None:
    """Hard-link the attachments of the messages after that number from one folder into another.

    They never change, so a link is as good as a copy.
    """
    files = db.execute(
        "SELECT json_extract(value, '$.file') FROM contents, json_each(details, '$.attachments') "
        "WHERE seq > ?",
        (after,),
    )
    for (file,) in files:
        link = os.path.join(target, ATTACHMENTS, file)
        with suppress(OSError):  # it is there already, or gone, or on another file system
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.link(os.path.join(source, ATTACHMENTS, file), link)
