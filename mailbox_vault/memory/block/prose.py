"""Orders and context made fit for the spawn block: fewer lines, and cut only between rules."""

from __future__ import annotations

import re
from itertools import pairwise

from mailbox_vault.core.text import clip, for_prompt, one_line, utf16_length
from mailbox_vault.memory.formats.conflicts import split_conflicts
from mailbox_vault.memory.formats.markdown import (
    fence_after,
    has_words,
    heading,
    is_bare_fence,
    split_front_matter,
)

_SEPARATOR = " · "
JOINING_COST = len(_SEPARATOR) - 1
"""How much longer two lines get when they are joined: the separator replaces a line break."""
_WRAPPED_WIDTH = 50
"""A line that is longer than this may have been wrapped by an editor."""

_CONFLICT_START = "**Merge conflict: two rival versions follow. Ask which one holds. Version 1:**"
_CONFLICT_MIDDLE = "**Version 2:**"
_CONFLICT_END = "**End of the conflict.**"


class Prose:
    """Texts as a list of rules, each of one line or more. `label` goes before the first."""

    __slots__ = ("_cut_notice", "_rules", "lines")

    def __init__(self, texts: list[str], cut_notice: str, label: str = "") -> None:
        self._rules: list[list[str]] = []
        for text in texts:
            self._rules += _split_rules(_lines_with_both_sides(for_prompt(text)))
        if label and self._rules:
            first_rule = self._rules[0]
            first_rule[0] = f"({label}) {first_rule[0]}"
        self.lines = [line for rule in self._rules for line in rule]
        self._cut_notice = cut_notice

    def size(self) -> int:
        """Its characters, with a line break after each line."""
        return _size(self.lines)

    def fits(self, lines: int, chars: int) -> bool:
        """Whether all of it is within these characters, once it is joined into so many lines."""
        joins = max(len(self.lines) - lines, 0)
        return self.size() + JOINING_COST * joins <= chars

    def fitted(self, lines: int, chars: int) -> list[str]:
        """The lines to show. A cut text ends in the notice, or is dropped if that has no room."""
        if self.fits(lines, chars):
            return _join(self.lines, lines)
        room = chars - utf16_length(self._cut_notice) - len(_SEPARATOR)
        if room < 0:
            return []
        kept = self._first_rules(room)
        if lines == 1:
            return _join([*kept, self._cut_notice], 1)
        return [*_join(kept, lines - 1), self._cut_notice]

    def _first_rules(self, room: int) -> list[str]:
        """The lines of as many whole rules as fit, or else the start of the first rule."""
        kept: list[str] = []
        used = 0
        for rule in self._rules:
            used += _size(rule) + JOINING_COST * len(rule)
            if used > room:
                return kept or _first_sentences(" ".join(rule), room - len(_SEPARATOR))
            kept += rule
        return kept


def _size(lines: list[str]) -> int:
    return sum(map(utf16_length, lines)) + len(lines)


def _join(lines: list[str], most: int) -> list[str]:
    """Join lines until there are at most so many, the shortest neighbours first."""
    while len(lines) > most:
        excess = len(lines) - most
        # Each pass joins pairs that are no longer than the middle one of the `excess` shortest.
        pair_lengths = sorted(len(first) + len(second) for first, second in pairwise(lines))
        longest_pair = pair_lengths[(excess - 1) // 2]
        joined = [lines[0]]
        for line in lines[1:]:
            if excess and len(joined[-1]) + len(line) <= longest_pair:
                joined[-1] += _SEPARATOR + line
                excess -= 1
            else:
                joined.append(line)
        lines = joined
    return lines


def _first_sentences(text: str, room: int) -> list[str]:
    """As much as fits of a rule that is too long by itself, as one line or none."""
    start = clip(text, room)
    if not start:
        return []
    sentence_ends = [match.end() for match in re.finditer(r"[.!?](?= )|。", start)]
    if sentence_ends:
        start = start[: sentence_ends[-1]]
    return [start]


def _lines_with_both_sides(text: str) -> list[str]:
    """The lines of a text without its front matter, and with git's conflicts spelled out."""
    lines: list[str] = []
    for part in split_conflicts(text):
        if isinstance(part, str):
            lines.append(part)
        else:
            ours, theirs = (split_front_matter(side)[1] or ["(nothing)"] for side in part)
            lines += [_CONFLICT_START, *ours, _CONFLICT_MIDDLE, *theirs, _CONFLICT_END]
    return split_front_matter(lines)[1]


def _split_rules(lines: list[str]) -> list[list[str]]:
    """Group lines into rules, and drop those that say nothing. Code stays with the rule above."""
    rules: list[list[str]] = []
    fence = ""
    after_blank = True
    for line in lines:
        text = one_line(line)
        is_code = bool(fence)
        fence = fence_after(line, fence)
        says_something = bool(text) if is_code else has_words(text)
        if not says_something or is_bare_fence(text):
            after_blank = not text
            continue
        text = _inline(text, is_code=is_code)
        if rules and (is_code or _continues(rules[-1][-1], line, after_blank)):
            rules[-1].append(text)
        else:
            rules.append([text])
        after_blank = False
    return rules


def _inline(text: str, *, is_code: bool) -> str:
    """Turn code and headings into inline Markdown, which cannot change the block's structure."""
    if is_code or text.startswith(("```", "~~~")):
        if "`" in text or text.startswith("~"):
            return f"`` {text} ``"
        return f"`{text}`"
    level, title = heading(text)
    return f"**{title}**" if level else text


def _continues(above: str, line: str, after_blank: bool) -> bool:
    """Whether the line belongs to the rule above: it is indented, or wrapped from it."""
    if line[0] in " \t":
        return True
    if after_blank or line[0] in "-*+#":
        return False
    if above[-1] in ",;":
        return True
    return len(above) > _WRAPPED_WIDTH and above[-1] not in ".!?" and line[0].islower()
