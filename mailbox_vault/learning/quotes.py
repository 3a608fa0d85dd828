"""Finding a lesson's quote in the session that it is said to be from."""

from __future__ import annotations

from typing import NamedTuple

from mailbox_vault.core.text import clip, normalized, one_line
from mailbox_vault.learning.job import Job
from mailbox_vault.learning.turns import Turn

_FEWEST_LETTERS = 8
"""A shorter quote is in any text. It counts only if it is all that the user said."""
_LONGEST_QUOTE = 300


class Evidence(NamedTuple):
    turn: Turn
    words: str
    """As the session has them, and not as the model copied them."""
    is_users: bool


def evidence_for(quote: str, job: Job) -> Evidence | None:
    """Where the quote is: in the user's words if they have it, and in the latest turn that does."""
    latest_first = job.turns[::-1]
    places = [(turn, turn.user, True) for turn in latest_first]
    places += [(turn, text, False) for turn in latest_first for text in (turn.answer, turn.task)]
    places += [(turn, line, False) for turn in latest_first[:1] for line in job.failures]
    wanted, _ = _letters(normalized(quote))
    for turn, text, is_users in places:
        text = normalized(text)
        letters, positions = _letters(text)
        is_enough = len(wanted) >= _FEWEST_LETTERS or (is_users and wanted == letters)
        start = letters.find(wanted)
        if wanted and is_enough and start >= 0:
            words = text[positions[start] : positions[start + len(wanted) - 1] + 1]
            return Evidence(turn, clip(one_line(words), _LONGEST_QUOTE), is_users)
    return None


def _letters(text: str) -> tuple[str, list[int]]:
    """The text's letters and digits, and where each is. Models change marks, spaces and case."""
    positions = [at for at, character in enumerate(text) if character.isalnum()]
    return "".join(text[at].lower()[0] for at in positions), positions
