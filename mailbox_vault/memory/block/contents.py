"""What a block holds, in a few words for a person."""

from __future__ import annotations

from mailbox_vault.core.text import counted
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.rows import Row

_NAMED = {
    rows.ORDERS: "orders",
    rows.CONTEXT: "the hand-off",
    rows.UNFINISHED: "unfinished work",
    rows.MAIL: "a note about mail",
}
_COUNTED = {
    rows.RULES: "learned rule",
    rows.TRAPS: "known trap",
    rows.PINS: "pin",
    rows.MATCHES: "matching finding",
    rows.RUNS: "earlier answer",
    rows.FINDINGS: "finding",
}


def phrases(shown: list[Row]) -> dict[str, str]:
    """Words for each kind of row, such as `2 pins`, in the block's order."""
    kinds = [row.kind for row in shown if row.kind != rows.FRAME]
    found = {}
    for kind in kinds:
        if kind in _COUNTED:
            found[kind] = counted(kinds.count(kind), _COUNTED[kind])
        else:
            found[kind] = _NAMED[kind]
    return found


def described(shown: list[Row]) -> str:
    """Such as `orders, 2 pins and 5 findings`. It is empty if the rows hold no memory."""
    words = list(phrases(shown).values())
    if len(words) > 1:
        return f"{', '.join(words[:-1])} and {words[-1]}"
    return "".join(words)
