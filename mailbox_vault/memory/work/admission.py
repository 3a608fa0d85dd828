"""The checks that all text passes on its way into a log: private passages, secrets, removals."""

from __future__ import annotations

from mailbox_vault.core.location import Location
from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.store.forgotten import Forgotten

_CHARS_READ = 20_000
"""Text is masked before it is cut to size, because half a secret is not recognised."""


class Admission:
    def __init__(self, location: Location) -> None:
        self._forgotten = Forgotten.load(location)

    def admitted(self, text: str) -> str:
        """The text as it may be logged, which is nothing if it has forgotten words."""
        text = well_formed(without_private(text)[:_CHARS_READ])
        text = guard(text, "the work", redact=True)
        return "" if self._forgotten.has_words_in(text) else text
