"""Checks for findings that are somewhere else than the vault."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.core.text import listed
from mailbox_vault.memory.backup.restore import Restorer
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.doctor.placement import tracked_files
from mailbox_vault.memory.formats.filenames import is_memory
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.writer import Writer

_MOST_NAMED = 5

_Copies = list[tuple[str, str]]
"""Files, each named from the vault's root and with the path of a copy of it."""


def check(location: Location) -> Iterator[Fault]:
    if location.sparse_warning():
        return  # not lost, and another check says so
    for place in location.stores():
        copies = _current_copies(location, place)
        gains = _describe_gains(location, copies)
        if gains:
            yield Fault(
                "missing",
                f"the safety copies hold what the vault has lost: {gains}",
                "`mailbox doctor --fix` or `mailbox restore all` brings it back. If you removed it "
                "on purpose, restore it and use `mailbox forget` or `mailbox clear`.",
                partial(_restore, copies),
            )
    for folder in _other_vaults(location):
        copies = _uncommitted(folder)
        gains = _describe_gains(location, copies)
        if gains:
            yield Fault(
                "stranded",
                f"{folder} holds what the vault lacks, and dies with its worktree: {gains}",
                "`mailbox doctor --fix` copies it into the vault.",
                partial(_restore, copies),
            )


def _current_copies(location: Location, place: str) -> _Copies:
    copies = list(safety_copies.copied_files(os.path.join(place, safety_copies.CURRENT)))
    if not location.is_untracked():
        return copies
    # While an old commit that tracks files of the vault is checked out, those are git's.
    tracked = tracked_files(location)
    return [(file, path) for file, path in copies if file not in tracked]


def _describe_gains(location: Location, copies: _Copies) -> str:
    """Say what restoring these would bring into the vault. Empty if nothing."""
    trial = Restorer(location)
    trial.take_all((file, path) for file, path in copies if is_memory(file))
    gains = [f"{file} ({gain})" for file, gain in trial.gains.items()]
    return listed(gains, _MOST_NAMED)


def _restore(copies: _Copies, writer: Writer) -> None:
    # Its failures are not looked at: another check reports the files that cannot be read.
    Restorer(writer.location, writer).take_all(copies)


def _other_vaults(location: Location) -> Iterator[str]:
    """The worktrees' own `mailbox` folders, which other tools write to."""
    repo = location.home
    if not repo or location.root != os.path.join(repo.project_folder(), VAULT_PATH):
        return
    tops = repo.work_trees()
    if location.work and location.work.outside_worktree().top == repo.top:
        tops.append(location.work.top)  # a submodule of a linked worktree is not listed
    for folder in dict.fromkeys(os.path.realpath(os.path.join(top, VAULT_PATH)) for top in tops):
        if folder != os.path.realpath(location.root) and os.path.isdir(folder):
            yield folder


def _uncommitted(folder: str) -> _Copies:
    """The folder's new and changed files. What is committed is safe, and belongs to its branch."""
    untracked = run_git(folder, "ls-files", "-z", "--others") or ""
    changed = run_git(folder, "diff", "-z", "--name-only", "--relative", "HEAD") or ""
    files = sorted({*untracked.split("\0"), *changed.split("\0")})
    copies = [(file, os.path.join(folder, file)) for file in files if is_memory(file)]
    return [(file, path) for file, path in copies if os.path.isfile(path)]
