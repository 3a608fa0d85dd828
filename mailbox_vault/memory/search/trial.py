"""What recall notes for `mailbox why`: each candidate that it takes or drops, with the reason."""

from __future__ import annotations

from collections.abc import Iterator

from mailbox_vault.core.text import listed
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search.matches import Match

_WORDS_NAMED = 6


class Trial:
    """The code that drops a candidate says why, so a reason cannot differ from what happens."""

    def __init__(self) -> None:
        self.taken: list[tuple[Record, str, str]] = []
        """Each with its line, and then its reason."""
        self.refused: list[tuple[Record, str]] = []
        """Those that do not match well enough, the best first."""
        self._dropped: list[tuple[Record, str]] = []
        self._not_reached: list[tuple[Iterator[Match], str]] = []

    def take(self, match: Match, line: str, *, for_file: bool) -> None:
        if match.is_aside:
            reason = "Its session said this on the same point as the next line."
        elif for_file:
            reason = "It names the file."
        elif match.words:
            reason = f"It shares these words with the prompt: {listed(match.words, _WORDS_NAMED)}."
        else:
            reason = "It is close to the prompt in meaning."
        self.taken.append((match.record, line, reason))

    def drop(self, record: Record, reason: str) -> None:
        self._dropped.append((record, reason))

    def drop_rest(self, matches: Iterator[Match], reason: str) -> None:
        """They are read only at the end, because reading a match makes it count as told."""
        self._not_reached.append((matches, reason))

    def dropped(self) -> list[tuple[Record, str]]:
        """Those that match well enough, and are not told all the same."""
        for matches, reason in self._not_reached:
            for match in matches:
                self.drop(match.record, reason)
        return self._dropped
