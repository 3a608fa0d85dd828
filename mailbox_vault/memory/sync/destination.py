"""Which remote a vault is synced with, and through which repository on this machine."""

from __future__ import annotations

import os

from mailbox_vault.core.errors import InvalidError, MailboxError
from mailbox_vault.core.files import make_folder
from mailbox_vault.core.location import VAULT_PATH, Location, users_location
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.sync.last_sync import LastSync
from mailbox_vault.memory.sync.remote import Remote

REF = "refs/mailbox/v1"
_USERS_REF = "refs/mailbox/user"
"""Another than a project's, so that the two never mix, even on one remote."""
_USERS_REMOTE = "remote"
"""The choice that holds the address for the user's own vault."""


class _PrivateObjects(GitObjects):
    """An empty repository in the state of the user's own vault. It only holds the ref."""

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.top = location.state("sync")
        if not os.path.exists(os.path.join(self.top, ".git", "refs")):
            location.prepare()
            make_folder(self.top)
            self.git("init", "-q", "--template=")

    def was_ever_committed(self, file: str, text: str) -> bool:
        return False  # git checks nothing out here


def remote_for(location: Location, address: str | None, *, in_background: bool) -> Remote:
    """The vault's remote. `address` names one for the user's own vault."""
    if location.root == users_location().root:
        return _users_remote(location, address)
    if address is not None:
        raise InvalidError(
            "only your own vault is synced with an address, so add --user. A project's remote is "
            "chosen with: git config mailbox.remote NAME"
        )
    require_syncable(location)
    objects = GitObjects(location)
    name = remote_name(objects)
    if not name:
        raise MailboxError(
            "this repository has no remote, so the memory stays in this clone. "
            "Add one with `git remote add origin URL`."
        )
    own_ref = REF
    if location.inside() != VAULT_PATH.replace(os.sep, "/"):  # a repository may hold several
        own_ref = f"{REF}-{os.path.basename(location.store())}"
    ref = objects.try_git("config", "mailbox.ref") or own_ref
    if not ref.startswith("refs/"):
        ref = f"refs/heads/{ref}"
    return Remote(objects, name, ref, own_ref, in_background=in_background)


def require_syncable(location: Location) -> None:
    if not location.home:
        raise MailboxError(f"{location.root} is in no git repository, so it has no remote.")
    if not location.is_untracked():
        raise MailboxError(
            "this vault is shared by committing it. To share it with `mailbox sync` instead, "
            "first run: mailbox init --untracked"
        )


def remote_name(objects: GitObjects) -> str | None:
    """The remote that `mailbox.remote` names, else the one in use, else the one for pushes."""
    named = objects.try_git("config", "mailbox.remote")
    if named:
        return named
    remotes = objects.location.home.remotes() if objects.location.home else []
    first = next(iter(remotes), None)
    last = LastSync(objects.location)
    if last.remote in remotes:
        return last.remote
    if last.remote is None:
        return first  # the earlier release that has synced knew no other
    for_pushes = objects.try_git("config", "remote.pushDefault")
    return for_pushes if for_pushes in remotes else first


def stay_with(remote: Remote) -> None:
    """After a sync, see that later ones use the same remote unless the user names another."""
    location = remote.objects.location
    if not location.home:
        location.record_choices(**{_USERS_REMOTE: remote.address})
        return
    last = LastSync(location)
    if last.blobs and last.remote != remote.address:
        is_named = remote.objects.try_git("config", "mailbox.remote")
        last.remote = "" if is_named else remote.address
        last.save()


def _users_remote(location: Location, address: str | None) -> Remote:
    if address and os.path.exists(address):
        address = os.path.abspath(address)
    address = address or location.choices().get(_USERS_REMOTE)
    if not address:
        raise InvalidError(
            "your own vault has no remote yet. Create an empty private repository, and name it "
            "once on each machine: mailbox sync --user URL"
        )
    return Remote(_PrivateObjects(location), address, _USERS_REF, _USERS_REF, in_background=False)
