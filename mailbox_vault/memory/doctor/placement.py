"""Checks of where the vault and its mailboxes are."""

from __future__ import annotations

import os
from collections.abc import Iterator

from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.mailboxes import DAILY_END, all_mailboxes


def check(location: Location) -> Iterator[Fault]:
    repo = location.home
    if repo and not repo.main_checkout() and location.root == os.path.join(repo.top, VAULT_PATH):
        yield Fault(
            "no-main-checkout",
            "this is a worktree of a bare repository, so its vault is its own and dies with it",
            "Set MAILBOX_VAULT to one folder that all the worktrees share.",
        )
    probe = f"agent/2000-01-01{DAILY_END}"
    if location.exists() and run_git(location.root, "check-ignore", "--no-index", probe):
        rule = (run_git(location.root, "check-ignore", "--no-index", "-v", probe) or "").split("\t")
        yield Fault(
            "ignored-by-git",
            f"git ignores the vault ({rule[0]}), so no other clone gets it",
            "Remove that rule and commit the vault, or make ψ a repository of its own.",
        )
    for mailbox in all_mailboxes(location):
        if len(mailbox.folders) > 1:
            yield Fault(
                "twin-mailboxes",
                f"the folders {' and '.join(mailbox.folders)} are one mailbox, and collide on "
                "macOS and Windows",
                f"Move everything into {mailbox.name}, joining files of the same name.",
            )
