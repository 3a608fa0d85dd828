"""Checks for findings that are somewhere else than the vault."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.memory.backup.restore import Restorer
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.doctor.placement import tracked_files
from mailbox_vault.memory.formats.filenames import is_memory
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.writer import Writer

_MOST_NAMED = 5


def check(location: Location) -> Iterator[Fault]:
    if location.hidden():
        return  # not lost, and another check says so
    for place in safety_copies.places(location):
        found = list(safety_copies.copied_files(os.path.join(place, safety_copies.CURRENT)))
        if location.is_untracked():  # an old commit's files are git's for as long as it is out
            tracked = tracked_files(location)
            found = [copy for copy in found if copy[0] not in tracked]
        if gains := _gains(location, found):
            yield Fault(
                "missing",
                f"the safety copies hold what the vault has lost: {gains}",
                "`mailbox doctor --fix` or `mailbox restore all` brings it back. If you removed it "
                "on purpose, restore it and use `mailbox forget` or `mailbox clear`.",
                partial(_take_all, found),
            )
    for folder in _other_vaults(location):
        found = _uncommitted(folder)
        if gains := _gains(location, found):
            yield Fault(
                "stranded",
                f"{folder} holds what the vault lacks, and dies with its worktree: {gains}",
                "`mailbox doctor --fix` copies it into the vault.",
                partial(_take_all, found),
            )


def _gains(location: Location, found: list[tuple[str, str]]) -> str:
    trial = Restorer(location)
    trial.take_all(copy for copy in found if is_memory(copy[0]))
    named = [f"{file} ({gain})" for file, gain in trial.gains.items()]
    more = len(named) - _MOST_NAMED
    return ", ".join(named[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _take_all(found: list[tuple[str, str]], writer: Writer) -> None:
    Restorer(writer.location, writer).take_all(found)  # what is unreadable is another check's


def _other_vaults(location: Location) -> Iterator[str]:
    """The worktrees' own `mailbox` folders, which other tools write to."""
    repo = location.home
    if not repo or location.root != os.path.join(repo.project_folder(), VAULT_PATH):
        return
    listed = (run_git(repo.top, "worktree", "list", "--porcelain") or "").split("\n")
    tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    if location.work and location.work.lasting().top == repo.top:
        tops.append(location.work.top)  # a submodule of a linked worktree is not listed
    for folder in dict.fromkeys(os.path.realpath(os.path.join(top, VAULT_PATH)) for top in tops):
        if folder != os.path.realpath(location.root) and os.path.isdir(folder):
            yield folder


def _uncommitted(folder: str) -> list[tuple[str, str]]:
    """What is committed there is safe in git, and belongs to that branch."""
    untracked = run_git(folder, "ls-files", "-z", "--others") or ""
    changed = run_git(folder, "diff", "-z", "--name-only", "--relative", "HEAD") or ""
    files = sorted({*untracked.split("\0"), *changed.split("\0")})
    paths = [(file, os.path.join(folder, file)) for file in files if is_memory(file)]
    return [(file, path) for file, path in paths if os.path.isfile(path)]
