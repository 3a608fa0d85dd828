"""What the user is told about syncing when a session starts. Every start looks here: keep it light.

A sync in the background has nobody to speak to, so it leaves a note. That names the agents whose
orders have changed, and the orders are read when the note is shown.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from datetime import date

from mailbox_vault.core import system
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.names import EVERYONE
from mailbox_vault.core.text import one_line, printable
from mailbox_vault.memory.store.snapshot import Snapshot

AUTO_SYNC = "auto_sync"
"""The key under which `init` records that sessions are to sync in the background."""
LAST_SYNC = "last-sync.json"
_NOTE = "sync-news.json"
_LONG_AFTER_SECONDS = 12 * 3600


def syncs_by_itself(location: Location) -> bool:
    return location.choices().get(AUTO_SYNC) is True and location.is_untracked()


def leave(location: Location, orders: list[str], notes: list[str], failure: str) -> None:
    """Add to what the user will be told. `failure` replaces an earlier one, even if it is empty."""
    path = location.store(_NOTE)
    before = json_object(read_text(path))
    if orders or notes or failure or before:
        after = {
            "orders": list(dict.fromkeys([*before.get("orders", []), *orders])),
            "notes": list(dict.fromkeys([*before.get("notes", []), *notes])),
            "failure": failure,
        }
        write_atomically(path, json.dumps(after))


def take(location: Location) -> str:
    """What the syncs in the background have left for the user. It is given once."""
    note = json_object(read_text(location.store(_NOTE)))
    if not note:
        return ""
    with suppress(FileNotFoundError):  # another session may be starting too
        system.unlink(location.store(_NOTE))
    snapshot = Snapshot(location)
    orders = {}
    for agent in note.get("orders", []):
        orders[agent] = snapshot.orders(None if agent == EVERYONE else snapshot.mailbox(agent))
    lines = [*quoted_orders(orders), *note.get("notes", [])]
    if lines:
        lines.insert(0, "a sync in the background has brought changes.")
    if note.get("failure"):
        lines.append(f"the last sync in the background failed: {note['failure']}")
    return "\n".join(lines)


def quoted_orders(orders: dict[str, str], verb: str = "are now") -> list[str]:
    """Show each agent's new orders in full, since synced orders pass no code review."""
    lines = []
    for agent, text in orders.items():
        if text:
            lines.append(f"The orders for {one_line(agent)} {verb}:")
            lines += [f"  | {line}" for line in printable(text).splitlines()]
        else:
            lines.append(f"The orders for {one_line(agent)} {verb} empty.")
    return lines


def last_day_if_behind(location: Location) -> str | None:
    """The day of the last sync, if the remote has memory and the code was fetched long after it."""
    if not location.home:
        return None
    synced = _modified(location.store(LAST_SYNC))
    folders = {location.home.common_dir, (location.work or location.home).git_dir}
    fetched = max(_modified(os.path.join(folder, "FETCH_HEAD")) for folder in folders)
    if not synced or fetched - synced < _LONG_AFTER_SECONDS:
        return None
    if syncs_by_itself(location) or not location.is_untracked():
        return None
    if not json_object(read_text(location.store(LAST_SYNC))).get("blobs"):
        return None
    return date.fromtimestamp(synced).isoformat()


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
