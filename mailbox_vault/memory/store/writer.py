"""The one way to change the vault's memory: under its lock, synced, and with a safety copy."""

from __future__ import annotations

import os
from collections.abc import Callable

from mailbox_vault.core import files, names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.secrets import guard
from mailbox_vault.memory.formats.filenames import is_captured
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.formatter_guard import opened, ward_off
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location

Notify = Callable[[str], None]


class Writer:
    """Holds the vault's lock for as long as its `with` block lasts."""

    def __init__(
        self, location: Location, notify: Notify | None = None, timeout: float = 60
    ) -> None:
        self.location = location
        self.notify = notify or (lambda _: None)
        self._patience = timeout
        self._snapshot: Snapshot | None = None

    def __enter__(self) -> Writer:
        self._lock = self.location.lock(timeout=self._patience)
        self._lock.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.__exit__()

    @property
    def snapshot(self) -> Snapshot:
        """The memory with all the changes so far."""
        self._snapshot = self._snapshot or Snapshot(self.location)
        return self._snapshot

    def mailbox(self, agent: str) -> Mailbox:
        """The mailbox to write to. Asked for under the lock, so that one spelling wins."""
        mailbox = Mailbox(self.location, agent)
        if not mailbox.is_for_all() and (meant := mailbox.suggestion()):
            self.notify(f"{mailbox.name} is a new mailbox; did you mean {meant}?")
        return mailbox

    def append(self, file: str, text: str, *, copy: bool = True) -> None:
        """`copy=False` is for text that came from the safety copy, or that is no memory."""
        self._write(file, lambda path: files.append(path, opened(file, path, text)), copy)

    def replace(self, file: str, content: str | bytes, *, copy: bool = True) -> None:
        self._write(file, lambda path: files.write_atomically(path, content), copy)

    def _write(self, file: str, write: Callable[[str], None], copy: bool) -> None:
        self._snapshot = None
        ward_off(self.location)
        if is_captured(file):
            self._hide_from_git(file.rpartition("/")[0])
        write(self.location.path(file))
        if copy:
            try:
                safety_copies.keep(self.location, safety_copies.CURRENT, file, write)
            except MailboxError as error:
                self.notify(f"{file} is saved, but has no safety copy: {error}")

    def _hide_from_git(self, folder: str) -> None:
        """Before the first text is there, so that no `git add -A` ever finds any."""
        rule = self.location.path(folder, ".gitignore")
        if not os.path.lexists(rule) and not self.location.choices().get("share_captured"):
            files.write_atomically(rule, "*\n")


def check_agent(location: Location, agent: str) -> None:
    """Refuse a name that no new agent may have, before anything is created."""
    mailbox = Mailbox(location, agent)
    if mailbox.is_for_all() or not mailbox.exists():
        guard(names.check_new(agent), "the agent's name")
