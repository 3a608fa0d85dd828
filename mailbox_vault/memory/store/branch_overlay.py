"""What the safety copies hold and the checked-out branch lacks, where git tracks the vault."""

from __future__ import annotations

import os

from mailbox_vault.core.files import read_text
from mailbox_vault.memory.formats.filenames import HISTORIES, LEDGER, ORDERS
from mailbox_vault.memory.store.safety_copies import current_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location


def lacking_lines(location: Location, ledger: str) -> list[str]:
    """The ledger lines that were written in this clone, and are not in this text of the ledger."""
    copies = (
        [c for c in current_texts(location, LEDGER) if c not in ledger] if location.home else []
    )
    if not copies:
        return []
    have = set(map(str.strip, ledger.split("\n")))
    # Only whole lines: a write that was killed leaves the last one without its end.
    lines = (line.strip() for copy in copies for line in copy.split("\n"))
    return [line for line in dict.fromkeys(lines) if line not in have and line.endswith("}")]


def lacking_orders(location: Location, folder: str, orders: str) -> str | None:
    """The orders last given in this clone, if those in the folder are an earlier version or none.

    `folder` is the agent's, or empty for the orders for all.
    """
    copies = current_texts(location, os.path.join(folder, ORDERS)) if location.home else ()
    latest = [copy.strip("\n") for copy in copies if copy.strip()]
    if not latest or orders.strip("\n") in latest:
        return None
    if not orders.strip():
        return None if os.path.exists(location.path(folder, ORDERS)) else latest[-1]
    history = os.path.join(folder, HISTORIES[ORDERS])
    here, there = read_text(location.path(history)), list(current_texts(location, history))
    return latest[-1] if is_rolled_back(orders, latest[-1], here, there) else None


def is_rolled_back(text: str, copied: str, history: str, copied_histories: list[str]) -> bool:
    """Whether the copy replaced this text, and nobody has replaced the copy's text since."""
    from mailbox_vault.memory.formats.records import entries_in

    here, there = (
        {(entry.time_text, entry.body) for each in texts for entry in entries_in(each)}
        for texts in ([history], copied_histories)
    )
    was_replaced = text.strip("\n") in {body for _, body in there}
    return was_replaced and copied.strip("\n") not in {body for _, body in here - there}
