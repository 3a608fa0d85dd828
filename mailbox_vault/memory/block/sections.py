"""The kinds of section that the spawn block is made of, and how each shrinks to fit."""

from __future__ import annotations

from mailbox_vault.core.text import clip, for_prompt, one_line, utf16_length
from mailbox_vault.memory.block.prose import JOINING_COST, Prose
from mailbox_vault.memory.block.rows import LONGEST_LINE, Row

_SHORTEST_LINE = 120
_SHORTEST_ONLY_LINE = 60
"""How short a finding may get if it is the only one that its section shows."""
_SHORTEST_FINDING = 20
"""No finding's line is shorter, since it has an id and a date."""


class Section:
    """A piece of the block that wants lines and characters, and may be granted fewer."""

    def __init__(self, name: str, heading: str, wanted_lines: int) -> None:
        self.name = name
        """What the block's last line calls it, if it is left out."""
        self.heading = heading
        self.wanted_lines = wanted_lines
        self.granted_lines = 0
        self.shown: list[Row] = []

    def wanted_chars(self) -> int:
        """The characters that it would like, line breaks included."""
        raise NotImplementedError

    def fit(self, chars: int) -> None:
        """Fill `shown`, within the lines granted and these characters."""
        raise NotImplementedError

    def is_left_out(self) -> bool:
        """Whether the block's last line has to mention it."""
        return not self.shown


class Text(Section):
    """Orders or saved context. It says so itself where it is cut."""

    def __init__(self, name: str, heading: str, kind: str, prose: Prose) -> None:
        super().__init__(name, heading, len(prose.lines))
        self._kind = kind
        self._prose = prose
        self.is_whole = not prose.lines

    def wanted_chars(self) -> int:
        return self._prose.size() + JOINING_COST * self.wanted_lines

    def fit(self, chars: int) -> None:
        self.is_whole = self._prose.fits(self.granted_lines, chars)
        lines = self._prose.fitted(self.granted_lines, chars)
        self.shown = [Row(self._kind, line) for line in lines]


class Notice(Section):
    """One line without a heading, about mail or trouble."""

    def __init__(self, name: str, kind: str, text: str | None) -> None:
        super().__init__(name, "", 1 if text else 0)
        self._row = Row(kind, clip(one_line(for_prompt(text or "")), LONGEST_LINE - 1))

    def wanted_chars(self) -> int:
        return utf16_length(self._row.text) + 1

    def fit(self, chars: int) -> None:
        if chars >= min(self.wanted_chars(), _SHORTEST_LINE):
            self.shown = [self._row.cut_to(chars - 1)]


class Findings(Section):
    """A line for each finding. Lines are cut to `shortest` characters before any is dropped."""

    def __init__(
        self, name: str, heading: str, rows: list[Row], shortest: int = _SHORTEST_LINE
    ) -> None:
        super().__init__(name, heading, len(rows))
        self._rows = rows
        self._shortest = shortest

    def wanted_chars(self) -> int:
        return sum(utf16_length(row.text) + 1 for row in self._rows[: self.granted_lines])

    def fit(self, chars: int) -> None:
        most = min(self.granted_lines, max(chars, 0) // _SHORTEST_FINDING)
        for count in range(most, 0, -1):
            rows = self._rows[:count]
            width = _widest([utf16_length(row.text) for row in rows], chars - count)
            if width is None:
                self.shown = rows
                return
            shortest = self._shortest if count > 1 else _SHORTEST_ONLY_LINE
            if width >= shortest:
                self.shown = [row.cut_to(width) for row in rows]
                return

    def is_left_out(self) -> bool:
        return len(self.shown) < self.wanted_lines


def _widest(lengths: list[int], chars: int) -> int | None:
    """How wide lines may be, or None if all fit. Short ones leave their share to long ones."""
    for number, length in enumerate(sorted(lengths)):
        share = chars // (len(lengths) - number)
        if length > share:
            return share
        chars -= length
    return None
