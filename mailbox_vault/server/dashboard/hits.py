"""What a page of search hits shows whole, and so may have buttons for."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.text import one_line
from mailbox_vault.memory.search.lookup import look_up
from mailbox_vault.memory.store.results import Finding, Passage
from mailbox_vault.memory.store.snapshot import Record
from mailbox_vault.server.dashboard.visit import Visit


class Hit(NamedTuple):
    finding: Finding
    targets: dict[str, Finding]
    """By a passage's id, the part or the short finding that its buttons act on."""


def with_targets(visit: Visit, results: list[Finding]) -> list[Hit]:
    """Give each passage its target. One that the page shows twice gets it once, in its own hit."""
    taken = {
        passage.id for found in results for passage in found.passages if _is_own(found, passage)
    }
    hits = []
    for found in results:
        targets = {}
        for passage in found.passages:
            if not _is_own(found, passage) and passage.id in taken:
                continue
            taken.add(passage.id)
            target = _target(visit, found, passage)
            if target:
                targets[passage.id] = target
        hits.append(Hit(_as_on_other_pages(visit, found), targets))
    return hits


def _is_own(found: Finding, passage: Passage) -> bool:
    """Whether it is from the finding itself, and not something that its session said later."""
    return passage.id.partition(".")[0] == found.id.partition(".")[0]


def _target(visit: Visit, found: Finding, passage: Passage) -> Finding | None:
    """What the passage's id names, unless that has words which the passage does not show."""
    record = _find_beside(visit, found, passage.id)
    if not record:
        with suppress(NotFoundError):
            record = look_up(visit.snapshot, passage.id)
    if not record:
        return None
    target = visit.finding(record)
    return target if one_line(target.body) in one_line(passage.text) else None


def _as_on_other_pages(visit: Visit, found: Finding) -> Finding:
    record = _find_beside(visit, found, found.id)
    if not record:
        return found
    finding = visit.finding(record)
    return replace(finding, snippet=found.snippet, part=found.part, passages=found.passages)


def _find_beside(visit: Visit, found: Finding, finding_id: str) -> Record | None:
    """Look for an id in the file of this result."""
    snapshot = visit.snapshot.user if found.user else visit.snapshot
    return snapshot.find(finding_id, found.file) if snapshot else None
