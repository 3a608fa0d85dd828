"""Merging two clones' orders line by line, against the text that both began with.

Git's merge calls two changes a conflict if they merely touch, as a changed last line and an added
one do. Orders are a list of rules, so here only two changes of the same line are a conflict.
"""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import NamedTuple

from mailbox_vault.memory.formats.conflicts import marked, split_conflicts
from mailbox_vault.memory.formats.markdown import has_words

Rule = tuple[str, ...]
"""One line, or all the lines of an earlier conflict, which no merge may cut up."""


class Merged(NamedTuple):
    text: str
    has_conflict: bool
    """Whether this merge has put both versions of a line between conflict markers."""


class _Edit(NamedTuple):
    """The rules that one side has in place of the base's from `start` up to `end`."""

    start: int
    end: int
    is_ours: bool
    rules: list[Rule]


def merge_lines(base: str, theirs: str, ours: str) -> Merged:
    """Keep both sides' changes. Where both have added lines in one place, theirs come first."""
    return _Merge(_rules(base), _rules(theirs), _rules(ours)).result()


class _Merge:
    def __init__(self, base: list[Rule], theirs: list[Rule], ours: list[Rule]) -> None:
        self._base = base
        self._edits = _edits(base, theirs, is_ours=False) + _edits(base, ours, is_ours=True)
        self._old = set(filter(_says_something, base))
        self._removed = self._old - (set(theirs) & set(ours))
        """These stay out, even if the other side has only moved them."""
        self._added_by_both = set(filter(_says_something, theirs)) & set(ours) - self._old
        self._merged: list[Rule] = []
        self._has_conflict = False

    def result(self) -> Merged:
        position = 0
        for group in _overlapping(self._edits):
            self._take(self._base[position : group[0].start])
            position = max(edit.end for edit in group)
            theirs = [rule for edit in group if not edit.is_ours for rule in edit.rules]
            ours = [rule for edit in group if edit.is_ours for rule in edit.rules]
            if len(group) == 1 or theirs == ours:
                self._take(theirs or ours)
            else:
                self._take_rivals(theirs, ours, self._base[group[0].start : position])
        self._take(self._base[position:])
        text = "\n".join(line for rule in self._merged for line in rule).strip("\n")
        return Merged(text + "\n", self._has_conflict)

    def _take(self, rules: list[Rule]) -> None:
        for rule in rules:
            is_repeat = rule in self._added_by_both and rule in self._merged
            if not is_repeat and rule not in self._removed:
                self._merged.append(rule)

    def _take_rivals(self, theirs: list[Rule], ours: list[Rule], before: list[Rule]) -> None:
        """Take what the two sides have put in place of the same lines."""
        only_theirs = [rule for rule in theirs if self._is_one_sided(rule)]
        only_ours = [rule for rule in ours if self._is_one_sided(rule)]
        is_disputed = bool(only_theirs and only_ours)
        if self._added_by_both.isdisjoint(theirs + ours):  # one may have cut what the other changed
            is_disputed = bool(only_theirs or only_ours)
        if not is_disputed or self._removed.isdisjoint(before):
            self._take(theirs + ours)
            return
        agreed = self._old | self._added_by_both
        self._take([rule for rule in theirs + ours if rule in agreed])
        sides = [_unmarked([r for r in side if r not in agreed]) for side in (theirs, ours)]
        self._merged.append(marked(*sides))
        self._has_conflict = True

    def _is_one_sided(self, rule: Rule) -> bool:
        return _says_something(rule) and rule not in self._old and rule not in self._added_by_both


def _rules(text: str) -> list[Rule]:
    if not text.strip():
        return []
    rules: list[Rule] = []
    for part in split_conflicts(text.strip("\n")):
        if isinstance(part, str):
            rules.append((part,))
        else:
            rules.append(marked(*part))
    return rules


def _unmarked(rules: list[Rule]) -> list[str]:
    """Their lines, with both sides of an earlier conflict, so that conflicts never nest."""
    lines = []
    for part in split_conflicts("\n".join(line for rule in rules for line in rule)):
        if isinstance(part, str):
            lines.append(part)
        else:
            lines += part[0] + part[1]
    return lines if rules else []


def _says_something(rule: Rule) -> bool:
    """Whether it is more than a gap, a ruler or a code fence, of which a text may need several."""
    return len(rule) > 1 or (has_words(rule[0]) and not rule[0].lstrip().startswith(("```", "~~~")))


def _edits(base: list[Rule], side: list[Rule], *, is_ours: bool) -> list[_Edit]:
    edits = []
    matcher = SequenceMatcher(None, base, side, autojunk=False)
    for action, start, end, first, last in matcher.get_opcodes():
        if action == "equal":
            continue
        if end - start == last - first:  # each line has been changed by itself
            for number, rule in enumerate(side[first:last], start):
                edits.append(_Edit(number, number + 1, is_ours, [rule]))
        else:
            edits.append(_Edit(start, end, is_ours, side[first:last]))
    return edits


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    """The edits in order, with those in one group that concern the same lines."""
    groups: list[list[_Edit]] = []
    end = 0
    for edit in sorted(edits):
        if groups and (edit.start < end or groups[-1] == [edit._replace(is_ours=False)]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
        end = max(end, edit.end)
    return groups
