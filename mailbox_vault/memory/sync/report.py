"""What a sync sent and received, as data and in words."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from mailbox_vault.core.text import counted, one_line
from mailbox_vault.memory.sync.news import quoted_orders

_MOST_AGENTS_NAMED = 4


@dataclass
class Movement:
    """What a sync moved in one direction."""

    findings: int = 0
    removed: int = 0
    """Findings that were cleared or forgotten, and the old text of those that were edited."""
    ledger_lines: int = 0
    orders: dict[str, str] = field(default_factory=dict)
    """Each agent's new orders, which are empty if they were removed."""
    context: list[str] = field(default_factory=list)
    """The agents whose context changed."""
    files: list[str] = field(default_factory=list)
    subjects: dict[str, list[str]] = field(default_factory=dict)
    """Those of the new findings, by their file."""

    def summary(self) -> str:
        parts = []
        if self.findings:
            parts.append(counted(self.findings, "finding"))
        if self.removed:
            parts.append(counted(self.removed, "removal"))
        if self.ledger_lines:
            parts.append(f"{counted(self.ledger_lines, 'change')} to pins and corrections")
        if self.orders:
            parts.append(f"orders for {_named(list(self.orders))}")
        if self.context:
            parts.append(f"context for {_named(self.context)}")
        if not parts and self.files:
            parts.append(counted(len(self.files), "file"))
        return "; ".join(parts) or "nothing"

    def listing(self) -> list[str]:
        """Each file, with the subjects of its new findings."""
        lines = []
        for file in sorted(set(self.files)):
            lines.append(f"  {one_line(file)}")
            lines += [f"    - {one_line(subject)}" for subject in self.subjects.get(file, [])]
        return lines


def _named(agents: list[str]) -> str:
    if len(agents) > _MOST_AGENTS_NAMED:
        return counted(len(agents), "agent")
    return one_line(", ".join(agents))


@dataclass
class Synced:
    """The result of a sync."""

    remote: str
    ref: str
    sent: Movement = field(default_factory=Movement)
    received: Movement = field(default_factory=Movement)
    notes: list[str] = field(default_factory=list)
    dry_run: bool = False
    """Whether all this only would happen."""
    url: str = ""
    """Where pushes to the remote go."""

    def to_json(self) -> dict[str, Any]:
        """The fields as `--json` prints them."""
        return asdict(self)

    def news(self) -> list[str]:
        arrived = f"Received from {self.remote}: {self.received.summary()}."
        return [arrived, *quoted_orders(self.received.orders), *self.notes]

    def text(self) -> str:
        if self.dry_run:
            return "\n".join(self._forecast())
        if not (self.sent.files or self.received.files):
            return "\n".join([f"Already in step with {self.remote}.", *self.notes])
        return "\n".join([f"Sent to {self.remote}: {self.sent.summary()}.", *self.news()])

    def _forecast(self) -> list[str]:
        return [
            f"Would send to {self.url}, as {self.ref}: {self.sent.summary()}.",
            *self.sent.listing(),
            f"Would receive: {self.received.summary()}.",
            *self.received.listing(),
            *quoted_orders(self.sent.orders | self.received.orders, "would be"),
            *self.notes,
            "This was a dry run: nothing was sent or changed.",
        ]
