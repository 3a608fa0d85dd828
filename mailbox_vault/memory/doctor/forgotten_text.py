"""Checking that no file has got forgotten text back, as `git reset` does in a tracked vault."""

from __future__ import annotations

from collections.abc import Iterator

from mailbox_vault.core.files import as_text
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.eraser import Eraser
from mailbox_vault.memory.backup.rewriting import Rewriter
from mailbox_vault.memory.backup.sweep import Sweep
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.branch_overlay import left_to_git
from mailbox_vault.memory.store.forgotten import Forgotten
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.writer import Writer


def check(location: Location) -> Iterator[Fault]:
    forgotten = Forgotten.load(location)
    if not forgotten.keys:
        return
    eraser = Eraser(location, forgotten)
    vault = safety_copies.vault_tree(location)
    gits = left_to_git(location)
    for mailbox in all_mailboxes(location):
        for file in mailbox.finding_files():
            try:
                text = as_text(vault.read(file) or b"")
            except OSError:
                continue  # another check reports it
            if file not in gits and eraser.text(file, text) != text:
                yield Fault(
                    "forgotten-text",
                    f"{file} holds text that was forgotten, which agents are not told",
                    "`mailbox doctor --fix` takes it out again. To have it back, write it anew.",
                    _sweep,
                )
                return


def _sweep(writer: Writer) -> None:
    rewriter = Rewriter(writer)
    Sweep(rewriter, rewriter.removals.forgotten().words).apply()
