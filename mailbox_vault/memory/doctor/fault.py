"""A problem together with its repair."""

from __future__ import annotations

from collections.abc import Callable

from mailbox_vault.memory.store.results import Problem
from mailbox_vault.memory.store.writer import Writer


class Fault:
    """What a check gives. `repair` is None where only a person can mend the problem."""

    def __init__(
        self, kind: str, message: str, remedy: str, repair: Callable[[Writer], None] | None = None
    ) -> None:
        self.problem = Problem(kind=kind, message=message, remedy=remedy)
        self.repair = repair
