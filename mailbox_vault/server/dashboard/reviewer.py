"""Reviews a vault in the background, since on a large one that takes far longer than a page may."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from datetime import datetime

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.os_errors import wrap_os_errors
from mailbox_vault.memory.review.concerns import Concern
from mailbox_vault.memory.review.inputs import ReviewInputs
from mailbox_vault.vault import Vault

_WAIT_SECONDS = 0.15
_PAUSE_FACTOR = 5
"""After a review, no other starts for this many times as long as it took."""


@dataclass(frozen=True)
class Review:
    time: datetime
    concerns: list[Concern]
    notices: list[str]
    error: str | None = None


class BackgroundReviewer:
    def __init__(self, root: str) -> None:
        self.last: Review | None = None
        self._root = root
        self._busy = threading.Lock()
        self._next_due = 0.0
        self._inputs: ReviewInputs | None = None

    @property
    def is_busy(self) -> bool:
        return self._busy.locked()

    def start_if_due(self, *, only_after_a_change: bool) -> None:
        """Start a review if one is due, and wait for it if it is quick."""
        if self.is_busy or time.monotonic() < self._next_due:
            return
        inputs = self._inputs
        if only_after_a_change and inputs and not inputs.may_have_changed():
            return
        if self._busy.acquire(blocking=False):
            thread = threading.Thread(target=self._review, daemon=True)
            thread.start()
            thread.join(_WAIT_SECONDS)

    def _review(self) -> None:
        began = time.monotonic()
        now = times.now()
        notices: list[str] = []
        self._inputs = None  # so that a review that fails is tried again
        try:
            vault = Vault(self._root, on_notice=notices.append)
            inputs = wrap_os_errors(ReviewInputs)(vault.location)
            self.last = Review(now, vault.review(), notices)
            self._inputs = inputs
        except MailboxError as error:
            self.last = Review(now, [], notices, error=str(error))
        finally:
            ended = time.monotonic()
            self._next_due = ended + _PAUSE_FACTOR * (ended - began)
            self._busy.release()
