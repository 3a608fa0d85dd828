"""Which messages of a thread are about one matter: a request, and what was added to it."""

from __future__ import annotations

from collections.abc import Sequence

from mailbox_vault.mail import addresses
from mailbox_vault.mail.message import REQUESTS, Message


class Matters:
    """A thread's messages by matter. Each request starts one, and so does the first message."""

    def __init__(self, thread: Sequence[Message]) -> None:
        """`thread` has the oldest message first."""
        self._by_id: dict[str, list[Message]] = {}
        for message in thread:
            matter: list[Message] = []
            if message.reply_to and message.type not in REQUESTS:
                matter = self._by_id.get(message.reply_to, [])
            matter.append(message)
            self._by_id[message.id] = matter

    def waiting_with(self, message: Message) -> list[Message]:
        """The other messages that its sender wrote about the same matter, and that wait."""
        sender = addresses.key(message.sender)
        return [
            other
            for other in self._by_id.get(message.id, [])
            if other.waiting and other.id != message.id and addresses.key(other.sender) == sender
        ]

    def follow_ups(self, message: Message) -> list[Message]:
        """What its sender added for the same recipient, if the message starts its matter."""
        if self._by_id.get(message.id, [message])[0].id != message.id:
            return []
        to = addresses.key(message.to)
        return [other for other in self.waiting_with(message) if addresses.key(other.to) == to]
