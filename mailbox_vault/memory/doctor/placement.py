"""Checks of where the vault and its mailboxes are."""

from __future__ import annotations

import os
from collections.abc import Iterator

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.core.text import one_line
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.filenames import DAILY_END, kind
from mailbox_vault.memory.store.mailboxes import all_mailboxes


def tracked_files(location: Location) -> set[str]:
    """The files of the vault that git tracks, named from its root."""
    return set((run_git(location.root, "ls-files", "-z") or "").split("\0"))


def check(location: Location) -> Iterator[Fault]:
    yield from _check_main_checkout(location)
    yield from _check_git(location)
    yield from _check_twins(location)


def _check_main_checkout(location: Location) -> Iterator[Fault]:
    """Find out whether the vault would be deleted together with a linked worktree."""
    repo = location.home
    if not repo or location.root != os.path.join(repo.top, VAULT_PATH):
        return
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


def _check_git(location: Location) -> Iterator[Fault]:
    """Find out whether git works here, and treats the vault as it is meant to."""
    refusal = location.home.refusal() if location.home else None
    if refusal:
        yield Fault(
            "git-refuses",
            f"git does not work here, so findings record no files: {one_line(refusal)}",
            "Do what git says, until `git status` works.",
        )
    hidden = location.sparse_warning()
    if hidden:
        yield Fault("hidden-by-sparse-checkout", hidden, "Until then, nothing can be written.")
    if location.is_untracked():
        if any(kind(file) for file in tracked_files(location)):
            yield Fault(
                "tracked-by-git",
                "the checked-out branch tracks files of the vault, so those are not kept up to "
                "date",
                "On an old commit, switch back. Otherwise `mailbox init` shows how to untrack "
                "them.",
            )
    elif location.exists():
        rule = _ignoring_rule(location)
        if rule is not None:
            yield Fault(
                "ignored-by-git",
                f"git ignores the vault ({rule}), so no other clone gets it",
                "Remove that rule and commit the vault. Or, if the rule is meant, run "
                "`mailbox init` and share the vault with `mailbox sync`.",
            )


def _ignoring_rule(location: Location) -> str | None:
    """The place and text of the rule by which git would ignore a file of findings, if any."""
    example = f"agent/2000-01-01{DAILY_END}"
    # First without -v, which also names a rule that takes the file back in.
    if not run_git(location.root, "check-ignore", "--no-index", example):
        return None
    explained = run_git(location.root, "check-ignore", "--no-index", "-v", example) or ""
    return explained.partition("\t")[0]


def _check_twins(location: Location) -> Iterator[Fault]:
    """Find the mailboxes that have several folders, such as `scout` and `Scout`."""
    for mailbox in all_mailboxes(location):
        if len(mailbox.folders) > 1:
            name = shell_word(mailbox.name)
            yield Fault(
                "twin-mailboxes",
                f"the folders {' and '.join(mailbox.folders)} are one mailbox, and collide on "
                "macOS and Windows",
                f"Join them with: mailbox rename {name} {name}",
            )
