"""The kinds of section that the spawn block is made of, and how each shrinks to fit."""

from __future__ import annotations

from mailbox_vault.core.text import clip, for_prompt, one_line, utf16_length
from mailbox_vault.memory.block.prose import JOINING_COST, Prose
from mailbox_vault.memory.block.rows import LONGEST_LINE, Row

_SHORTEST_LINE = 120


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
            self.shown = [Row(self._row.kind, clip(self._row.text, chars - 1))]


class Findings(Section):
    """A line for each finding. Lines lose sentences before the last are dropped, but no claim."""

    def __init__(self, name: str, heading: str, rows: list[Row]) -> None:
        super().__init__(name, heading, len(rows))
        self._rows = rows

    def wanted_chars(self) -> int:
        return sum(map(_chars, self._rows[: self.granted_lines]))

    def fit(self, chars: int) -> None:
        for row in self._rows[: self.granted_lines]:
            short = row.cut_to(min(_SHORTEST_LINE, chars - 1))
            if _chars(short) > chars:
                break
            self.shown.append(short)
            chars -= _chars(short)
        self._lengthen(chars)

    def _lengthen(self, spare: int) -> None:
        """Share out what is left. Lines that lack little leave their share to the others."""
        lacking = [_chars(self._rows[n]) - _chars(short) for n, short in enumerate(self.shown)]
        waiting = sorted(range(len(lacking)), key=lacking.__getitem__)
        for done, number in enumerate(waiting):
            had = _chars(self.shown[number])
            share = spare // (len(waiting) - done)
            self.shown[number] = self._rows[number].cut_to(had - 1 + share)
            spare -= _chars(self.shown[number]) - had

    def is_left_out(self) -> bool:
        return len(self.shown) < self.wanted_lines


def _chars(row: Row) -> int:
    return utf16_length(row.text) + 1
