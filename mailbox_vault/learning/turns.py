"""A captured answer with its prompt, as a model may read it: without what was withdrawn."""

from __future__ import annotations

import re
from typing import NamedTuple

from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.user_words import is_prompt, prompt_of
from mailbox_vault.memory.search.passages import is_answer
from mailbox_vault.memory.store.snapshot import Snapshot

_LONGEST_ANSWER = 8000
_END_OF_A_LONG_ANSWER = 2000
_LONGEST_TASK = 300
_ABOUT_US = r"^[/$]mailbox\b|\blearn --(?:job|reply)\b"
"""What such a turn says is our own memory again, or the lessons that were just made."""


class Turn(NamedTuple):
    record: Record
    user: str
    """The user's own words. A subagent's turn has none."""
    task: str
    """What another agent asked, for a subagent's turn."""
    answer: str

    def size(self) -> int:
        return len(self.user) + len(self.task) + len(self.answer)


def is_turn(record: Record) -> bool:
    """Whether it is from a session, and no imported note."""
    return is_answer(record) or is_prompt(record)


def turn_of(snapshot: Snapshot, record: Record) -> Turn | None:
    """The turn as it stands, or None if it has nothing to learn from."""
    standing = snapshot.standing(record)
    if not standing or not standing.is_captured():
        return None
    if is_prompt(record):
        return Turn(record, standing.entry.body, task="", answer="")
    asked = own_words(standing.field("asked") or "")
    if re.search(_ABOUT_US, asked):
        return None
    answer = _shortened(standing.entry.body)
    prompt = prompt_of(record)
    if not prompt:
        return Turn(record, user="", task=clip(asked, _LONGEST_TASK), answer=answer)
    return Turn(record, asked if snapshot.standing(prompt) else "", task="", answer=answer)


def _shortened(answer: str) -> str:
    """A long answer's beginning and end, where its conclusions are."""
    if len(answer) <= _LONGEST_ANSWER:
        return answer
    beginning = answer[: _LONGEST_ANSWER - _END_OF_A_LONG_ANSWER]
    return f"{beginning}\n[shortened here]\n{answer[-_END_OF_A_LONG_ANSWER:]}"
