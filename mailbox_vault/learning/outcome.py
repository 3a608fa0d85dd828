"""What one call of `learn` did."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from mailbox_vault.memory.store.results import Finding


@dataclass
class Learned:
    read: int = 0
    """How many sessions were read, in whole or in part."""
    added: list[Finding] = field(default_factory=list)
    replaced: list[Finding] = field(default_factory=list)
    """The lessons whose place the added ones took."""
    dropped: Counter[str] = field(default_factory=Counter)
    """How many of the model's lessons were not stored, by reason."""
    failed: list[str] = field(default_factory=list)
    """The cause of each job that changed nothing, and is to be tried again."""
    waiting: int = 0
    """How many finished sessions are still to be read."""
    running: int = 0
    """How many more will be once they end."""

    def to_json(self) -> dict[str, Any]:
        """The fields as `--json` prints them."""
        return vars(self) | {
            "added": [lesson.to_json() for lesson in self.added],
            "replaced": [lesson.to_json() for lesson in self.replaced],
        }
