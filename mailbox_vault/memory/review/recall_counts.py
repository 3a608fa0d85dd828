"""How often hooks have told of each finding or part on this machine."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location
    from mailbox_vault.memory.block.rows import Row

_LOG = "recalled.txt"
_MOST_BYTES = 1 << 20


def count(location: Location, rows: list[Row]) -> None:
    """Not locked, and never a failure: a lost count costs nothing."""
    path = location.state(_LOG)
    try:
        with open(path, "ab") as file:
            file.write(os.fsencode("".join(f"{row.id} {row.file}\n" for row in rows)))
            is_full = file.tell() > _MOST_BYTES
        if is_full:
            os.replace(path, f"{path}.old")
    except OSError:
        pass


def counts(location: Location) -> dict[tuple[str, str], int]:
    """By id and file, over the last 15,000 or more times that anything was told."""
    found: dict[tuple[str, str], int] = {}
    for path in (location.state(f"{_LOG}.old"), location.state(_LOG)):
        try:
            with open(path, "rb") as file:
                lines = os.fsdecode(file.read()).split("\n")
        except OSError:
            continue
        for id, _, name in (line.partition(" ") for line in lines if line):
            found[id, name] = found.get((id, name), 0) + 1
    return found
