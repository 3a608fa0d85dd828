"""Where work is done. Every prompt asks, so this stays light."""

from __future__ import annotations

from mailbox_vault.core import spelling
from mailbox_vault.core.git import Repo


def checkout(work: Repo | None) -> list[str]:
    """The branch, or the work tree if it has none, and the commit. Both are empty without git."""
    if not work:
        return ["", ""]
    return [work.branch() or spelling.full_on_disk(work.top), work.commit() or ""]
