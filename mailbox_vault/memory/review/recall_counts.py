"""How often hooks have told agents of each finding or part, on this machine."""

from __future__ import annotations

import os
from collections import Counter

from mailbox_vault.core import rolling_log
from mailbox_vault.core.location import Location
from mailbox_vault.memory.block.rows import Row

_LOG = "recalled.txt"


def log_path(location: Location) -> str:
    return location.state(_LOG)


def note_told(location: Location, rows: list[Row]) -> None:
    """Note that these rows were told. It takes no lock and never fails: a count may be lost."""
    lines = "".join(f"{row.id} {row.file}\n" for row in rows)
    rolling_log.append(log_path(location), os.fsencode(lines))


def times_told(location: Location) -> dict[tuple[str, str], int]:
    """How often each was told, by id and file, of the last 15,000 or more rows that were."""
    told: Counter[tuple[str, str]] = Counter()
    for path in rolling_log.parts(log_path(location)):
        try:
            with open(path, "rb") as log:
                lines = os.fsdecode(log.read()).split("\n")
        except OSError:
            continue
        for line in filter(None, lines):
            record_id, _, file = line.partition(" ")
            told[record_id, file] += 1
    return told
