"""What our text costs in an agent's context: a log of sizes, and the user's line at a start."""

from __future__ import annotations

import os
import time

from mailbox_vault.core import rolling_log
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.location import Location

_LOG = "told.txt"
_BYTES_IN_A_TOKEN = 3.8
"""docs/reference/figures.md says how this was measured."""


class Cost:
    """An amount of text. Lines that are empty do not count."""

    __slots__ = ("lines", "size")

    def __init__(self, text: str = "") -> None:
        self.lines = sum(bool(line) for line in text.split("\n"))
        self.size = len(text.encode(errors="replace"))

    @property
    def tokens(self) -> int:
        return tokens_in(self.size)


def tokens_in(size: int) -> int:
    """An estimate for so many bytes, to two figures at most."""
    estimate = round(size / _BYTES_IN_A_TOKEN)
    return round(estimate, min(2 - len(str(estimate)), -1))


def note(location: Location, session: str, text: str) -> None:
    """Log the size of what a session or one of its subagents was told. This never fails."""
    cost = Cost(text)
    line = f"{time.time():.0f} {session} {cost.lines} {cost.size}\n"
    rolling_log.append(location.state(_LOG), line.encode())


def of_sessions(location: Location, since: float) -> list[Cost]:
    """What each session has been told since then, with its subagents."""
    sessions: dict[bytes, Cost] = {}
    for path in rolling_log.parts(location.state(_LOG)):
        if not os.path.isfile(path) or os.path.getmtime(path) < since:
            continue
        for line in read_bytes(path).splitlines():
            try:
                when, session, lines, size = line.split()
                if int(when) < since:
                    continue
                more_lines, more_size = int(lines), int(size)
            except ValueError:
                continue  # a write was cut short
            if session not in sessions:
                sessions[session] = Cost()
            sessions[session].lines += more_lines
            sessions[session].size += more_size
    return list(sessions.values())
