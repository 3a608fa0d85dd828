"""What is known already: the few lines that a job shows, and those that a new lesson repeats."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search.substance import substance, total_substance
from mailbox_vault.memory.search.words import Stemmer
from mailbox_vault.memory.store.lessons import every_lesson, standing_rules
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot

STANDING = "standing"
WRITTEN = "written"
"""An order, a pin, or a lesson that was kept or corrected. No lesson replaces those."""
REJECTED = "rejected"

_RULES_SHOWN = 6
"""So many standing rules are in every job, because a user reverses one in any words."""
_MOST_SHOWN = {STANDING: 6, WRITTEN: 3, REJECTED: 2}
_LONGEST_LINE = 400
_SHARE_IF_WRITTEN = 0.8
_SHARE_IF_REJECTED = 0.6


class Line(NamedTuple):
    state: str
    text: str
    stems: frozenset[str]
    record: Record | None


class Known:
    def __init__(self, snapshot: Snapshot) -> None:
        self._stemmer = Stemmer()
        self._rules = [rule.id for rule in standing_rules(snapshot)][:_RULES_SHOWN]
        found = [*_lessons(snapshot), *_orders_and_pins(snapshot)]
        stems = self._stems([text for _, text, _ in found])
        self._lines = [
            Line(state, clip(text, _LONGEST_LINE), own, record)
            for (state, text, record), own in zip(found, stems, strict=True)
            if own
        ]

    def affected_by(self, text: str) -> list[Line]:
        """The lines that a session may restate or reverse. Their number has a fixed limit."""
        (in_session,) = self._stems([text])
        holders = Counter(stem for line in self._lines for stem in line.stems)

        def weight(stems: frozenset[str]) -> float:
            return sum(substance(stem) / math.sqrt(holders[stem]) for stem in stems)

        def share(line: Line) -> float:
            """How many of the line's words the session has, by their rarity."""
            return weight(line.stems & in_session) / weight(line.stems)

        shown = [line for line in self._lines if line.record and line.record.id in self._rules]
        # One word in common will do, because a reversal may share no more: "move the queue".
        touched = [line for line in self._lines if weight(line.stems & in_session)]
        close = sorted((line for line in touched if line not in shown), key=share)
        for state, most in _MOST_SHOWN.items():
            shown += [line for line in reversed(close) if line.state == state][:most]
        return shown

    def standing(self) -> dict[str, Record]:
        """The lessons that a new one can replace, by id."""
        records = [line.record for line in self._lines if line.state == STANDING]
        return {record.id: record for record in records if record}

    def with_same_words(self, claim: str) -> list[Record]:
        """The standing lessons that the claim restates. One other word may make another fact."""
        (stems,) = self._stems([claim])
        same = [line for line in self._lines if line.state == STANDING and line.stems == stems]
        return [line.record for line in same if line.record]

    def is_written(self, claim: str) -> bool:
        (stems,) = self._stems([claim])
        written = [line for line in self._lines if line.state == WRITTEN]
        return any(_share(stems, line.stems) >= _SHARE_IF_WRITTEN for line in written)

    def was_rejected(self, claim: str, quote: str) -> bool:
        """Whether a retracted lesson rests on the same words, or says much the same."""
        (stems,) = self._stems([claim])
        for line in self._lines:
            if line.state != REJECTED or not line.record:
                continue
            overlap = min(_share(stems, line.stems), _share(line.stems, stems))
            if overlap >= _SHARE_IF_REJECTED or line.record.field(lessons.QUOTE) == quote:
                return True
        return False

    def share_a_word(self, first: str, second: str) -> bool:
        first_stems, second_stems = self._stems([first, second])
        return bool(first_stems & second_stems)

    def _stems(self, texts: list[str]) -> list[frozenset[str]]:
        """Each text's stems that can name a topic, and its numbers."""
        lines = self._stemmer.lines(texts)
        return [frozenset(filter(_says_something, line.split())) for line in lines]


def _says_something(stem: str) -> bool:
    return bool(substance(stem)) or stem.isdecimal()


def _share(stems: frozenset[str], other: frozenset[str]) -> float:
    """How much of the first set is in the other."""
    return total_substance(stems & other) / (total_substance(stems) or 1)


def _lessons(snapshot: Snapshot) -> list[tuple[str, str, Record | None]]:
    """Each lesson as it is now. One that a later lesson replaced is left out."""
    found: list[tuple[str, str, Record | None]] = []
    for lesson in every_lesson(snapshot):
        standing = snapshot.standing(lesson)
        withdrawal = snapshot.ledger_for(lesson).withdrawals.get(lesson.id)
        successor = None
        if withdrawal and withdrawal.correction:
            successor = snapshot.find(*withdrawal.correction)
        if standing and not withdrawal:
            found.append((STANDING, lesson.subject, lesson))
        elif standing and not standing.is_lesson():
            found.append((WRITTEN, standing.subject, standing))
        is_wrong = not successor or (successor.is_kept() and not standing)
        if withdrawal and is_wrong:
            found.append((REJECTED, lesson.subject, lesson))
    return found


def _orders_and_pins(snapshot: Snapshot) -> list[tuple[str, str, Record | None]]:
    texts = snapshot.orders().split("\n")
    for mailbox in all_mailboxes(snapshot.location):
        texts += snapshot.orders(mailbox).split("\n")
        for pin in filter(None, (snapshot.find(*place) for place in snapshot.pins(mailbox))):
            texts.append(f"{pin.subject} {pin.gist()}")
    return [(WRITTEN, one_line(text), None) for text in dict.fromkeys(texts)]
