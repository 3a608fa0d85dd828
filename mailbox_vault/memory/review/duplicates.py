"""Written findings that say nearly the same as another, or nearly the opposite."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.review.relation import CONTRADICTION, Claim, relation, share_only_files
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store.snapshot import Snapshot

MOST_ALIKE = 3
_LONGEST_SUBJECT = 160
_INDEX_SECONDS = 0.3
"""A write does not wait for an index to be built."""


class Alike(NamedTuple):
    """A finding that is like another."""

    record: Record
    relation: str | None
    """`CONTRADICTION` or `DUPLICATE`, or None if it is clearly neither."""


def most_alike(finder: Finder, record: Record) -> list[Alike]:
    """The few findings that are most like this one."""
    found = []
    for match in finder.alike(record.subject, record.entry.body):
        if match.record.id == record.id:
            continue
        claim = Claim(record)  # only now, since most findings have no match
        other = Claim(match.record)
        if match.by_meaning or not share_only_files(claim, other):
            found.append(Alike(match.record, relation(claim, other, by_meaning=match.by_meaning)))
        if len(found) == MOST_ALIKE:
            break
    return found


def mention_alike(snapshot: Snapshot, record: Record, notify: Callable[[str], None]) -> None:
    """Tell a writer what its new finding may correct or repeat."""
    found = most_alike(Finder(snapshot, timeout=_INDEX_SECONDS), record)
    if not found:
        return
    lines = [f"{record.id} is saved, but is very like:"]
    for other, kind in found:
        subject = clip(one_line(other.subject), _LONGEST_SUBJECT)
        line = f"  [{other.id}] {other.day} {other.agent}: {subject}"
        if kind == CONTRADICTION:
            line += " (seems to disagree)"
        lines.append(line)
    flags = f"--supersedes {found[0].record.id}"
    if record.is_users:
        flags += " --user"
    lines.append(f"If it replaces one, write it again with {flags}")
    notify("\n".join(lines))
