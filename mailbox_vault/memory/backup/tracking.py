"""Choosing what git sees: a vault on the code's branches or off them, and captured text or not."""

from __future__ import annotations

import os

from mailbox_vault.core import files, names, system
from mailbox_vault.core.location import IGNORE_FILES, Location
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.store.formatter_guard import keep_formatters_off
from mailbox_vault.memory.store.writer import HIDE_EVERYTHING, Notify, Writer


def untrack(location: Location, notify: Notify) -> None:
    """Give all memory a safety copy, committed or not. From then on git may delete the folder."""
    with Writer(location, notify) as writer:
        if not location.is_untracked():
            objects = GitObjects(location)
            merger = Merger(writer, objects, adopting=True)
            committed = filter(filenames.kind, objects.tracked)
            for file in sorted({*listing.every_file(location), *committed}):
                merger.reconcile(file)
            merger.removals.save()
            location.record_choices(untracked=True)
        location.keep_out_of_git()


def track(location: Location, notify: Notify) -> None:
    """Take our rules out of the vault's ignore files, so that git sees the vault again."""
    with Writer(location, notify):
        location.record_choices(untracked=False)
        for name, rules in IGNORE_FILES.items():
            _remove_rules(location.path(name), rules)
        keep_formatters_off(location)


def _remove_rules(path: str, rules: str) -> None:
    present = files.read_text(path)
    if rules not in present:
        return
    rest = present.replace(rules, "").strip()
    if rest:
        files.write_atomically(path, rest + "\n")
    else:
        system.unlink(path)


def share_captured(location: Location, *, wanted: bool) -> None:
    """Record the choice, and let git see the folders of captured text or not."""
    location.record_choices(share_captured=wanted)
    for agent in names.agent_folders(location.root):
        folder = location.path(agent, filenames.CAPTURED)
        rule = os.path.join(folder, ".gitignore")
        if wanted and files.read_text(rule) == HIDE_EVERYTHING:
            system.unlink(rule)
        elif not wanted and os.path.isdir(folder) and not os.path.lexists(rule):
            files.write_atomically(rule, HIDE_EVERYTHING)
