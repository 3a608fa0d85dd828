"""Checks of where the vault and its mailboxes are."""

from __future__ import annotations

import os
from collections.abc import Iterator

from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.core.text import one_line, shell_word
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.filenames import DAILY_END, kind
from mailbox_vault.memory.store.mailboxes import all_mailboxes


def tracked_files(location: Location) -> set[str]:
    return set((run_git(location.root, "ls-files", "-z") or "").split("\0"))


def check(location: Location) -> Iterator[Fault]:
    repo = location.home
    if repo and location.root == os.path.join(repo.top, VAULT_PATH):
        if not repo.main_checkout():
            yield Fault(
                "no-main-checkout",
                "this worktree has no main checkout that we know of, so its vault is its own and "
                "dies with it",
                "Run `mailbox init` in the checkout that should hold the vault, or set "
                "MAILBOX_VAULT to one folder that all the worktrees share.",
            )
        elif repo.dies_with_a_worktree():
            yield Fault(
                "no-main-checkout",
                "the main checkout lacks this submodule, so its vault dies with this worktree",
                "Run `git submodule update --init` in the main checkout, then "
                "`mailbox doctor --fix` here.",
            )
    if repo and (refusal := repo.refusal()):
        yield Fault(
            "git-refuses",
            f"git does not work here, so findings record no files: {one_line(refusal)}",
            "Do what git says, until `git status` works.",
        )
    if warning := location.hidden():
        yield Fault("hidden-by-sparse-checkout", warning, "Until then, nothing can be written.")
    probe = f"agent/2000-01-01{DAILY_END}"
    is_meant_for_git = location.exists() and not location.is_untracked()
    if is_meant_for_git and run_git(location.root, "check-ignore", "--no-index", probe):
        rule = (run_git(location.root, "check-ignore", "--no-index", "-v", probe) or "").split("\t")
        yield Fault(
            "ignored-by-git",
            f"git ignores the vault ({rule[0]}), so no other clone gets it",
            "Remove that rule and commit the vault. Or, if the rule is meant, run `mailbox init` "
            "and share the vault with `mailbox sync`.",
        )
    if location.is_untracked() and any(map(kind, tracked_files(location))):
        yield Fault(
            "tracked-by-git",
            "the checked-out branch tracks files of the vault, so those are not kept up to date",
            "On an old commit, switch back. Otherwise `mailbox init` shows how to untrack them.",
        )
    for mailbox in all_mailboxes(location):
        if len(mailbox.folders) > 1:
            name = shell_word(mailbox.name)
            yield Fault(
                "twin-mailboxes",
                f"the folders {' and '.join(mailbox.folders)} are one mailbox, and collide on "
                "macOS and Windows",
                f"Join them with: mailbox rename {name} {name}",
            )
