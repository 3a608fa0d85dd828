"""Mail that is found under its recipient's name from any folder. Hooks import this: keep it light.

The message stays in its sender's vault. The user's state folder holds a pointer to it: a file named
by the message's id, in a folder for the recipient, with the vault's path in it.
"""

from __future__ import annotations

import os

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import make_folder, read_bytes, write_atomically
from mailbox_vault.core.location import Location, locate
from mailbox_vault.mail import addresses
from mailbox_vault.mail.change_token import NEW, handoff_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mailbox_vault.mail.message import Message
    from mailbox_vault.mail.store.store import Store

_ANNOUNCED, _FINISHED = "announced", "finished"


def publish(location: Location, message: Message) -> None:
    to = message.to
    is_for_one = not addresses.is_group(to) and addresses.Recipient(to).receives(
        to, message.audience
    )
    if is_for_one and not is_published(to, message.id):
        make_folder(handoff_folder(message.to), 0o700)
        root = os.fsencode(os.path.realpath(location.root))
        write_atomically(os.path.join(handoff_folder(message.to), NEW, message.id), root)


def is_published(name: str, message_id: str) -> bool:
    places = (os.path.join(handoff_folder(name), stage) for stage in (NEW, _ANNOUNCED, _FINISHED))
    return any(os.path.isfile(os.path.join(place, message_id)) for place in places)


def is_elsewhere(location: Location, folder: str) -> bool:
    """Whether an agent that works in the folder has another vault than this one."""
    try:
        return os.path.realpath(locate("", start=folder).root) != os.path.realpath(location.root)
    except MailboxError:
        return False


class Elsewhere:
    """The mail that other projects have handed to one name. A vault out of reach is passed over."""

    def __init__(self, location: Location, name: str) -> None:
        self._own, self._name = location, name
        self._stores: dict[str, Store] = {}

    def waiting(self) -> tuple[list[Message], list[Message]]:
        """What is unread, and what was read and still waits; oldest first."""
        opened = self._open(self._pointers(NEW, _ANNOUNCED))
        found = sorted((message for _, message in opened), key=lambda message: message.time)
        return list(filter(_is_unread, found)), [m for m in found if not _is_unread(m)]

    def announce(self) -> list[Message]:
        """The unread mail that no earlier call gave."""
        foreign = [pair for pair in self._pointers(NEW) if not self._is_own(pair[1])]
        found = [message for pointer, message in self._open(foreign) if _move(pointer, _ANNOUNCED)]
        return sorted(filter(_is_unread, found), key=lambda message: message.time)

    def find(self, message_id: str) -> Store | None:
        """Where a message is: also a finished one, or this name's own answer to one."""
        roots = {root for _, root in self._pointers(NEW, _ANNOUNCED, _FINISHED)}
        for root in sorted(roots):
            try:
                message = self._store(root).get(message_id)
            except MailboxError:
                continue
            is_own = handoff_folder(message.sender) == handoff_folder(self._name)
            if is_published(self._name, message.id) or (is_own and message.reply_to):
                return self._store(root)
        return None

    def _open(self, pointers: list[tuple[str, str]]) -> Iterator[tuple[str, Message]]:
        """The mail that waits in other vaults. Pointers to what is finished are moved away."""
        for pointer, root in pointers:
            try:
                message = self._store(root).find(os.path.basename(pointer))
            except MailboxError:
                continue
            if message and not message.waiting:
                _move(pointer, _FINISHED)
            elif message and not self._is_own(root):
                yield pointer, message

    def _is_own(self, root: str) -> bool:
        return root == os.path.realpath(self._own.root)

    def _pointers(self, *stages: str) -> list[tuple[str, str]]:
        found = []
        for folder in (os.path.join(handoff_folder(self._name), stage) for stage in stages):
            for name in os.listdir(folder) if os.path.isdir(folder) else ():
                try:
                    pointer = os.path.join(folder, name)
                    found.append((pointer, os.fsdecode(read_bytes(pointer))))
                except OSError:  # another process has moved it on
                    continue
        return found

    def _store(self, root: str) -> Store:
        from mailbox_vault.mail.store.store import Store

        if root not in self._stores:
            self._stores[root] = Store(locate(root, start=root))
        return self._stores[root]


def _is_unread(message: Message) -> bool:
    return not ((receipt := message.receipt(message.to)) and receipt.read_at)


def _move(pointer: str, stage: str) -> bool:
    target = os.path.join(os.path.dirname(os.path.dirname(pointer)), stage)
    try:
        os.makedirs(target, exist_ok=True)
        os.rename(pointer, os.path.join(target, os.path.basename(pointer)))
    except OSError:  # another process was first, or a sandbox forbids it
        return False
    return True
