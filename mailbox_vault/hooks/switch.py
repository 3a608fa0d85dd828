"""Whether a user's hooks are on in a project, and what has been heard from each host there.

The hooks are in the user's own settings, so every project's sessions call them. What the user
chose is noted in git's own folder, which no clone brings along and `git clean` does not reach.
It is noted for one home folder, because a container or a second user may share the checkout.
"""

from __future__ import annotations

import os

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.git import OUR_FOLDER, Repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import locate, project_at, user_state

# The origins that a hook names with `--from`. One in a project's own settings names none.
INIT = "init"
"""In the user's settings, for the projects where `init` was run."""
USER = "user"
"""In the user's settings, for all projects."""
PLUGIN = "plugin"

ON = "on"
OFF = "off"
UNKNOWN_HOST = "unknown"
RESTORED_HOSTS = "restored_hosts"
"""Among a clone's choices, the hosts that an earlier release's `init` set up."""


class Switch:
    """One user's notes about one host in the project that holds a folder."""

    def __init__(self, folder: str, host: str) -> None:
        self._folder = folder
        self._host = host
        repo, top = project_at(folder)
        # A folder outside git may become a repository later, and its note then still counts.
        self._places = [user_state("projects", short_hash(os.fsencode(os.path.realpath(top))))]
        if repo:
            self._places.insert(0, _place_in(repo))

    def position(self) -> str:
        """`ON` after `init`, `OFF` after `uninstall`, and otherwise empty."""
        for place in self._places:
            try:
                noted = read_text(os.path.join(place, self._host)).strip()
            except OSError:  # as in a home folder that is closed to us
                continue
            if noted:
                return noted
        return ""

    def lets_through(self, origin: str) -> bool:
        """Whether a hook of this origin acts here."""
        position = self.position()
        if position:
            return position == ON
        return origin != INIT or self.was_set_up_earlier()

    def was_set_up_earlier(self) -> bool:
        """Whether `init` was run by a release that put the hooks in the project."""
        try:
            location = locate(start=self._folder)
        except MailboxError:
            return False
        hosts = location.choices().get(RESTORED_HOSTS) if location.home else None
        return isinstance(hosts, list) and self._host in hosts

    def set(self, position: str) -> None:
        write_atomically(os.path.join(self._places[0], self._host), f"{position}\n")

    def clear(self) -> None:
        """Forget the position, and what was heard."""
        for place in self._places:
            for name in (self._host, f"{self._host}.heard"):
                if os.path.exists(os.path.join(place, name)):
                    os.unlink(os.path.join(place, name))
            if os.path.isdir(place) and not os.listdir(place):
                os.removedirs(place)

    def note_heard(self, what: str = "") -> None:
        """Note that an event has arrived. Nothing is lost if that cannot be done."""
        try:
            os.makedirs(self._places[0], exist_ok=True)
            with open(self._heard_file(), "wb") as file:
                file.write(what.encode(errors="replace"))
        except OSError:
            pass

    def last_heard(self) -> tuple[float, str] | None:
        """When `note_heard` was last called, and with what."""
        try:
            return os.path.getmtime(self._heard_file()), read_text(self._heard_file())
        except OSError:
            return None

    def _heard_file(self) -> str:
        return os.path.join(self._places[0], f"{self._host}.heard")


def _place_in(repo: Repo) -> str:
    user = short_hash(os.fsencode(os.path.normpath(os.path.expanduser("~"))))
    return os.path.join(repo.common_dir, OUR_FOLDER, f"hooks-{user}")
