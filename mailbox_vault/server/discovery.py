"""The lock and token files by which clients, and later starts, find a running bridge."""

from __future__ import annotations

import hashlib
import http.client
import json
import os
import re
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from mailbox_vault.core.files import make_folder, read_text, write_atomically
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import VAULT_PATH, Location

Announcement = dict[str, Any]
"""The JSON of a lock file, in WrongStack's format: where a bridge listens, and its token."""

_REQUIRED_FIELDS = {
    "pid": int,
    "host": str,
    "port": int,
    "url": str,
    "token": str,
    "generation": int,
}
# Longer than the protocol's 500 ms, so that a busy server is not taken for a dead one.
_PROBE_SECONDS = 2


def project_id(location: Location) -> str:
    """The name of the vault's project in credentials and in WrongStack's folders."""
    if location.root.endswith(os.sep + VAULT_PATH):
        return slug(os.path.dirname(location.root.removesuffix(VAULT_PATH)))
    if location.work:
        return slug(location.work.project_folder())
    return slug(location.root)


def slug(folder: str) -> str:
    """WrongStack's name for a project's folder: `my-app-4b739b` for `/srv/My App`."""
    name = re.sub("[^a-z0-9]+", "-", os.path.basename(folder).lower()).strip("-")[:40]
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]
    return f"{name or 'project'}-{digest}"


@dataclass(frozen=True)
class DiscoveryFolder:
    """A folder in which a bridge is announced."""

    path: str

    @classmethod
    def of_vault(cls, location: Location) -> DiscoveryFolder:
        return cls(location.state())

    @classmethod
    def of_wrongstack(cls, location: Location) -> DiscoveryFolder:
        home = os.environ.get("WRONGSTACK_HOME", "").strip() or os.path.expanduser("~/.wrongstack")
        return cls(os.path.abspath(os.path.join(home, "projects", project_id(location))))

    @property
    def lock_file(self) -> str:
        return os.path.join(self.path, ".mailbox-bridge.lock")

    @property
    def token_file(self) -> str:
        return os.path.join(self.path, ".mailbox.token")

    def read(self) -> Announcement | None:
        """What the lock file says, or None if it is missing or malformed."""
        try:
            announcement = json_object(read_text(self.lock_file))
        except (OSError, ValueError):
            return None
        for name, kind in _REQUIRED_FIELDS.items():
            if type(announcement.get(name)) is not kind:
                return None
        return announcement

    def announce(self, announcement: Announcement) -> None:
        make_folder(self.path, 0o700)
        # The token first: a client that sees the lock may read either.
        write_atomically(self.token_file, announcement["token"], 0o600)
        write_atomically(self.lock_file, json.dumps(announcement, indent=2) + "\n", 0o600)

    def withdraw(self, announcement: Announcement) -> None:
        """Remove both files, unless another server has taken them over."""
        if self.read() != announcement:
            return
        for path in (self.token_file, self.lock_file):
            with suppress(FileNotFoundError):
                os.unlink(path)


def is_live(announcement: Announcement) -> bool:
    """Whether the announced process exists, and its address answers a health check."""
    if not _is_running(announcement["pid"]):
        return False
    try:
        address = urlsplit(announcement["url"]).netloc
        with closing(http.client.HTTPConnection(address, timeout=_PROBE_SECONDS)) as probe:
            probe.request("GET", "/healthz")
            return 200 <= probe.getresponse().status < 300
    except (OSError, ValueError, OverflowError, http.client.HTTPException):
        return False


def _is_running(pid: int) -> bool:
    if os.name != "posix":  # where signal 0 would interrupt the process; the probe decides alone
        return True
    try:
        os.kill(pid, 0)
    except PermissionError:  # it belongs to another user
        return True
    except (OSError, OverflowError):
        return False
    return pid > 0  # the other numbers stand for groups of processes
