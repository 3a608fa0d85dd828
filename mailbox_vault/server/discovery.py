"""The lock and token files by which clients, and later starts, find a running bridge."""

from __future__ import annotations

import hashlib
import http.client
import json
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from mailbox_vault.core.files import make_folder, read_text, write_atomically
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import VAULT_PATH, Location

Lock = dict[str, Any]

_LOCK_FIELDS = {"pid": int, "host": str, "port": int, "url": str, "token": str, "generation": int}
# Longer than the protocol's 500 ms, so that a busy server is not taken for a dead one.
_PROBE_SECONDS = 2


def project_id(location: Location) -> str:
    """The name of the vault's project in credentials and in WrongStack's folders."""
    if location.root.endswith(os.sep + VAULT_PATH):
        return slug(os.path.dirname(location.root.removesuffix(VAULT_PATH)))
    repo = location.work
    return slug(repo.project_folder() if repo else location.root)


def slug(folder: str) -> str:
    name = re.sub("[^a-z0-9]+", "-", os.path.basename(folder).lower()).strip("-")[:40]
    return f"{name or 'project'}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]}"


@dataclass(frozen=True)
class Place:
    """A folder in which a bridge is announced."""

    folder: str

    @classmethod
    def of_wrongstack(cls, location: Location) -> Place:
        home = os.environ.get("WRONGSTACK_HOME", "").strip() or os.path.expanduser("~/.wrongstack")
        return cls(os.path.abspath(os.path.join(home, "projects", project_id(location))))

    @property
    def lock_file(self) -> str:
        return os.path.join(self.folder, ".mailbox-bridge.lock")

    @property
    def token_file(self) -> str:
        return os.path.join(self.folder, ".mailbox.token")

    def read(self) -> Lock | None:
        try:
            lock = json_object(read_text(self.lock_file))
        except (OSError, ValueError):
            return None
        whole = all(type(lock.get(name)) is kind for name, kind in _LOCK_FIELDS.items())
        return lock if whole else None

    def announce(self, lock: Lock) -> None:
        make_folder(self.folder, 0o700)
        # The token first: a client that sees the lock may read either.
        write_atomically(self.token_file, lock["token"], 0o600)
        write_atomically(self.lock_file, json.dumps(lock, indent=2) + "\n", 0o600)

    def withdraw(self, lock: Lock) -> None:
        """Remove both files, unless another server has taken them over."""
        if self.read() == lock:
            for path in (self.token_file, self.lock_file):
                try:
                    os.unlink(path)
                except FileNotFoundError:
                    pass


def is_live(lock: Lock) -> bool:
    if not _is_running(lock["pid"]):
        return False
    try:
        probe = http.client.HTTPConnection(urlsplit(lock["url"]).netloc, timeout=_PROBE_SECONDS)
        try:
            probe.request("GET", "/healthz")
            return probe.getresponse().status // 100 == 2
        finally:
            probe.close()
    except (OSError, ValueError, OverflowError, http.client.HTTPException):
        return False


def _is_running(pid: int) -> bool:
    if os.name != "posix":  # where signal 0 would interrupt the process; the probe decides alone
        return True
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return pid > 0
