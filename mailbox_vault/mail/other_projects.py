"""Mail across projects: found under its recipient's name from any folder.

The message stays in its sender's vault. The user's state folder holds a pointer to it: a file named
by the message's id, in a folder for the recipient, with the vault's path in it. A pointer moves
through the subfolders `new`, `announced` and `finished`.

Hooks import this: keep it light.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import make_folder, read_bytes, write_atomically
from mailbox_vault.core.location import Location, locate
from mailbox_vault.mail import addresses
from mailbox_vault.mail.change_token import NEW, pointer_folder, pointer_folders

if TYPE_CHECKING:
    from mailbox_vault.mail.message import Message
    from mailbox_vault.mail.store.store import Store

_ANNOUNCED = "announced"
_FINISHED = "finished"
_STAGES = (NEW, _ANNOUNCED, _FINISHED)


def publish(location: Location, message: Message) -> None:
    """Leave a pointer to the message, if it is for one agent who may read it."""
    to = message.to
    if addresses.is_group(to) or not addresses.Recipient(to).receives(to, message.audience):
        return
    if is_published(to, message.id):
        return
    make_folder(pointer_folder(to), 0o700)
    root = os.fsencode(os.path.realpath(location.root))
    write_atomically(os.path.join(pointer_folder(to), NEW, message.id), root)


def is_published(name: str, message_id: str) -> bool:
    return any(os.path.isfile(os.path.join(place, message_id)) for place in _places(name, _STAGES))


def _places(name: str, stages: Iterable[str]) -> list[str]:
    """The folders that hold the name's pointers at these stages."""
    return [os.path.join(folder, stage) for stage in stages for folder in pointer_folders(name)]


def has_other_vault(folder: str, location: Location) -> bool:
    """Whether an agent that works in the folder has another vault than this one."""
    try:
        return os.path.realpath(locate("", start=folder).root) != os.path.realpath(location.root)
    except MailboxError:
        return False


class _Pointer:
    def __init__(self, path: str) -> None:
        self.path = path
        self.message_id = os.path.basename(path)
        self.vault_root = os.fsdecode(read_bytes(path))

    def move_to(self, stage: str) -> bool:
        """Move the file on, and say whether this process did."""
        target = os.path.join(os.path.dirname(os.path.dirname(self.path)), stage)
        try:
            os.makedirs(target, exist_ok=True)
            os.rename(self.path, os.path.join(target, self.message_id))
        except OSError:  # another process was first, or a sandbox forbids it
            return False
        return True


class OtherProjects:
    """The mail that other projects have published for one name. A vault out of reach is skipped."""

    def __init__(self, location: Location, name: str) -> None:
        self._location = location
        self._name = name
        self._stores: dict[str, Store] = {}

    def waiting(self) -> tuple[list[Message], list[Message]]:
        """What is unread, and what was read and still waits, each oldest first."""
        found = self._load_waiting(self._pointers(NEW, _ANNOUNCED))
        messages = _oldest_first(message for _, message in found)
        unread = [message for message in messages if not _is_read(message)]
        read = [message for message in messages if _is_read(message)]
        return unread, read

    def unread(self) -> list[Message]:
        unread, _ = self.waiting()
        return unread

    def announce(self, types: Collection[str] | None = None) -> list[Message]:
        """Give the unread mail that no earlier call gave: all of it, or that of these types."""
        pointers = [pointer for pointer in self._pointers(NEW) if not self._is_local(pointer)]
        new = []
        for pointer, message in self._load_waiting(pointers):
            if types is not None and message.type not in types:
                continue
            is_first_to_announce = pointer.move_to(_ANNOUNCED)
            if is_first_to_announce and not _is_read(message):
                new.append(message)
        return _oldest_first(new)

    def find_store(self, message_id: str) -> Store | None:
        """The store of a message that was published for this name, or of the name's own reply."""
        roots = {pointer.vault_root for pointer in self._pointers(*_STAGES)}
        for root in sorted(roots):
            try:
                message = self._store(root).get(message_id)
            except MailboxError:
                continue
            is_own = pointer_folder(message.sender) in pointer_folders(self._name)
            if is_published(self._name, message.id) or (is_own and message.reply_to):
                return self._store(root)
        return None

    def _load_waiting(self, pointers: list[_Pointer]) -> Iterator[tuple[_Pointer, Message]]:
        """Load the mail that waits in other vaults. Pointers to finished mail are moved away."""
        for pointer in pointers:
            try:
                message = self._store(pointer.vault_root).find(pointer.message_id)
            except MailboxError:
                continue
            if not message:
                continue
            if not message.waiting:
                pointer.move_to(_FINISHED)
            elif not self._is_local(pointer):
                yield pointer, message

    def _is_local(self, pointer: _Pointer) -> bool:
        return pointer.vault_root == os.path.realpath(self._location.root)

    def _pointers(self, *stages: str) -> list[_Pointer]:
        pointers = []
        for folder in _places(self._name, stages):
            if not os.path.isdir(folder):
                continue
            for name in os.listdir(folder):
                try:
                    pointers.append(_Pointer(os.path.join(folder, name)))
                except OSError:  # another process has moved it on
                    continue
        return pointers

    def _store(self, root: str) -> Store:
        from mailbox_vault.mail.store.store import Store  # heavy, and most names have no pointers

        if root not in self._stores:
            self._stores[root] = Store(locate(root, start=root))
        return self._stores[root]


def _is_read(message: Message) -> bool:
    receipt = message.receipt(message.to)
    return bool(receipt and receipt.read_at)


def _oldest_first(messages: Iterable[Message]) -> list[Message]:
    return sorted(messages, key=lambda message: message.time)
