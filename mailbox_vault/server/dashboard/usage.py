"""What each line of a spawn block's budget went to."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from mailbox_vault.core.limits import CHARS, LINES
from mailbox_vault.core.text import utf16_length
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import Block
from mailbox_vault.memory.block.contents import phrases

_KINDS = (
    *(rows.ORDERS, rows.RULES, rows.CONTEXT, rows.PINS),
    *(rows.UNFINISHED, rows.TRAPS, rows.MATCHES, rows.RUNS, rows.FINDINGS, rows.MAIL),
)


@dataclass(frozen=True)
class BlockUsage:
    block: Block
    most_lines = LINES
    most_chars = CHARS

    @property
    def chars(self) -> int:
        return utf16_length(self.block.text)

    @cached_property
    def shares(self) -> dict[str, int]:
        """The number of lines of each kind that the block holds."""
        counts = Counter(row.kind for row in self.block.rows)
        return {kind: counts[kind] for kind in _KINDS if counts[kind]}

    @property
    def cells(self) -> dict[str, int]:
        """The whole budget of lines: `shares`, then headings, then what is free."""
        used = len(self.block.rows)
        return self.shares | {rows.FRAME: used - sum(self.shares.values()), "free": LINES - used}

    @property
    def contents(self) -> list[str]:
        """What the block holds, in words such as `orders`, `2 pins`, `14 findings`."""
        found = phrases(self.block.rows)
        if not self.block.orders_are_whole:
            found[rows.ORDERS] = "orders (cut)"
        return list(found.values())
