"""Starting the learner and the sync that the user has switched on, without waiting for them."""

from __future__ import annotations

from mailbox_vault.core import settings, system
from mailbox_vault.core.location import Location
from mailbox_vault.memory.sync import news

LEARN = "learn"
"""The key under which `init` records that a model is to read each session once it has ended."""
NEXT_SYNC = "next-sync"
"""The lock of a sync that is waiting for its turn."""


def start_learning(location: Location) -> None:
    if location.choices().get(LEARN):
        system.start_detached("mailbox_vault.learning", location.root)


def start_sync(location: Location) -> None:
    if not news.syncs_by_itself(location) or not settings.Settings(location).may_keep():
        return
    if not location.is_locked(NEXT_SYNC):
        system.start_detached("mailbox_vault.auto_sync", location.root)
