"""The agent that an MCP server acts as, and the rights that it has."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from functools import cached_property

from mailbox_vault.core import times
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.store.store import CAPABILITIES, Draft, Recipient, Store
from mailbox_vault.mail.wake.background import Waker
from mailbox_vault.server.callers import Caller


class Tier(IntEnum):
    """Decides which tools there are, and what they may do. Each includes those before it."""

    READ = 0
    WRITE = 1
    ADMIN = 2


_READ_CAPABILITIES = ("mail.read.self", "memory.read.all")
_CAPABILITIES_OF_TIER = {
    Tier.READ: _READ_CAPABILITIES,
    Tier.WRITE: (*_READ_CAPABILITIES, "mail.send.directive", "memory.write.all"),
    Tier.ADMIN: CAPABILITIES,
}


@dataclass(frozen=True, kw_only=True)
class ServerIdentity:
    """The identity and rights that a server is started with. No tool's argument changes them."""

    store: Store
    actor: str
    """The address for mail."""
    author: str
    """The name for memory, which unlike `actor` never comes from a tmux session."""
    session: str
    name: str
    """Shown in presence."""
    role: str | None
    tier: Tier
    started: datetime = field(default_factory=times.now)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the server stops, so that the calls that wait for mail return."""

    @cached_property
    def reader(self) -> Recipient:
        return Recipient(self.actor, session=self.session, role=self.role)

    @cached_property
    def caller(self) -> Caller:
        return Caller(self.reader, _CAPABILITIES_OF_TIER[self.tier], self.session, self.role)

    @cached_property
    def _waker(self) -> Waker:
        return Waker(self.store)

    def send(
        self, draft: Draft, *, parent_status: str | None = None, completing: Recipient | None = None
    ) -> Message:
        """Store a message as `Store.send` does, and wake its recipient."""
        message = self.store.send(draft, parent_status=parent_status, completing=completing)
        self._waker.wake(message)
        return message
