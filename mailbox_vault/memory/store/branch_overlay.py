"""What the safety copies hold and the checked-out branch lacks, where git tracks the vault.

An older branch must not bring back withdrawn findings or earlier orders, so readers lay these over
the branch's files. Nothing is written.
"""

from __future__ import annotations

import os

from mailbox_vault.core.files import read_text
from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.filenames import LEDGER, ORDERS, history_of
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.safety_copies import current_texts


def left_to_git(location: Location, file: str = "") -> set[str]:
    """The files of an untracked vault that the branch tracks all the same, and that are unchanged.

    Git would refuse to leave the branch once we changed one. With `file`, only that is looked at.
    """
    if not location.is_untracked():
        return set()
    listed = run_git(location.root, "--literal-pathspecs", "ls-files", "-ztcm", "--", file or ".")
    rows = set((listed or "").split("\0"))
    tracked = {row.removeprefix("H ") for row in rows if row.startswith("H ")}
    return {name for name in tracked if f"C {name}" not in rows}


def lacking_lines(location: Location, ledger: str) -> list[str]:
    """The ledger lines that were written in this clone, and are not in this text of the ledger."""
    if not location.home:
        return []
    copies = [copy for copy in current_texts(location, LEDGER) if copy not in ledger]
    if not copies:
        return []
    present = {line.strip() for line in ledger.split("\n")}
    copied = dict.fromkeys(line.strip() for copy in copies for line in copy.split("\n"))
    # Only whole lines: a write that was killed leaves the last one without its end.
    return [line for line in copied if line not in present and line.endswith("}")]


def lacking_orders(location: Location, mailbox: Mailbox | None, orders: str) -> str | None:
    """The orders last given in this clone, if the branch has an earlier version or no file.

    They are empty if they were cleared. Without a mailbox, it is about the orders for all.
    """
    if not location.home:
        return None
    if mailbox and (mailbox.is_for_all() or mailbox.has_twins() or "/" in mailbox.name):
        return None
    file = f"{mailbox.name}/{ORDERS}" if mailbox else ORDERS
    copies = [copy.strip("\n") for copy in current_texts(location, file) if copy]
    if not copies or orders.strip("\n") in copies:
        return None
    latest = copies[-1]
    if not orders.strip() and not os.path.exists(location.path(file)):
        return latest
    history = read_text(location.path(history_of(file)))
    copied_histories = list(current_texts(location, history_of(file)))
    if is_rolled_back(orders, latest, history, copied_histories):
        return latest
    return None


def is_rolled_back(text: str, copied: str, history: str, copied_histories: list[str]) -> bool:
    """Whether git has put an earlier version of a document in the place of the copied one.

    That is so if the copied text once replaced this one, and has not been replaced itself since.
    """
    in_copies = _versions(copied_histories)
    only_in_vault = _versions([history]) - in_copies
    text_was_replaced = any(body == text.strip("\n") for _, body in in_copies)
    copied_was_replaced = any(body == copied.strip("\n") for _, body in only_in_vault)
    return text_was_replaced and not copied_was_replaced


def _versions(histories: list[str]) -> set[tuple[str | None, str]]:
    """The time and text of each version in these histories."""
    return {(entry.time_text, entry.body) for text in histories for entry in entries_in(text)}
