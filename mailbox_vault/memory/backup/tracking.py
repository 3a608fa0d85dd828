"""Taking a vault off the code's branches, or putting it back on them."""

from __future__ import annotations

import os

from mailbox_vault.core import files, names
from mailbox_vault.core.location import IGNORE_FILES, Location
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import CAPTURED
from mailbox_vault.memory.store.formatter_guard import ward_off
from mailbox_vault.memory.store.writer import Notify, Writer


def untrack(location: Location, notify: Notify) -> None:
    """Give all memory a safety copy, committed or not. From then on git may delete the folder."""
    with Writer(location, notify) as writer:
        if not location.is_untracked():
            objects = GitObjects(location)
            merger = Merger(writer, objects, adopting=True)
            for file in sorted(
                {*listing.every_file(location), *filter(filenames.kind, objects.tracked)}
            ):
                merger.settle(file)
            merger.removals.save()
            location.record_choices(untracked=True)
        location.keep_out_of_git()


def track(location: Location, notify: Notify) -> None:
    with Writer(location, notify):
        location.record_choices(untracked=False)
        for name, rules in IGNORE_FILES.items():
            if rules in (present := files.read_text(location.path(name))):
                if rest := present.replace(rules, "").strip():
                    files.write_atomically(location.path(name), rest + "\n")
                else:
                    os.unlink(location.path(name))
        ward_off(location)


def share_captured(location: Location, *, wanted: bool) -> None:
    """Record the choice, and let git see the folders of captured text or not."""
    location.record_choices(share_captured=wanted)
    for agent in names.agent_folders(location.root):
        rule = location.path(agent, CAPTURED, ".gitignore")
        if wanted and files.read_text(rule) == "*\n":
            os.unlink(rule)
        elif not wanted and os.path.isdir(os.path.dirname(rule)) and not os.path.lexists(rule):
            files.write_atomically(rule, "*\n")
