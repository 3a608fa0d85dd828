"""Reviews a vault in the background, since on a large one that takes far longer than a page may."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from datetime import datetime

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.memory.review.concerns import Concern
from mailbox_vault.vault import Vault

_WAIT_SECONDS = 0.15
_REST = 5
"""How many times as long as a review took there is no new one."""


@dataclass(frozen=True)
class Review:
    time: datetime
    concerns: list[Concern]
    notices: list[str]
    error: str | None


class Reviewer:
    def __init__(self, root: str) -> None:
        self.last: Review | None = None
        self._root = root
        self._busy = threading.Lock()
        self._rests_until = 0.0

    @property
    def is_busy(self) -> bool:
        return self._busy.locked()

    def begin(self) -> None:
        """Start a review if one is due, and wait for it if it is quick."""
        if time.monotonic() >= self._rests_until and self._busy.acquire(blocking=False):
            thread = threading.Thread(target=self._review, daemon=True)
            thread.start()
            thread.join(_WAIT_SECONDS)

    def _review(self) -> None:
        began, now = time.monotonic(), times.now()
        notices: list[str] = []
        try:
            self.last = Review(
                now, Vault(self._root, on_notice=notices.append).review(), notices, None
            )
        except MailboxError as error:
            self.last = Review(now, [], notices, str(error))
        finally:
            self._rests_until = time.monotonic() + _REST * (time.monotonic() - began)
            self._busy.release()
