"""Which of the user's short statements a prompt touches.

A rule such as "use pnpm, not npm" shares one word with the task that it bears on, which is too
little for the gate. So here it counts how much of the statement the prompt has.
"""

from __future__ import annotations

import sqlite3
from itertools import pairwise

from mailbox_vault.memory.search.everyday import EVERYDAY, FILLERS, is_among
from mailbox_vault.memory.search.substance import substance
from mailbox_vault.memory.search.terms import WeightedQuery
from mailbox_vault.memory.search.words import Stemmer

_MOST_WORDS = 8
"""A statement with more words of substance is left to the gate."""
_PROMPT_WORDS = 8
"""Each word in common counts for so many of the prompt's. In a long prompt, one is chance."""
_SHARE = 0.25
_EVERYDAY = 0.4
"""What an everyday word counts for, or one that much of the vault has."""
_RARE_COUNT = 10
_RARE_SHARE = 0.02
_MOST_READ = 1000
_MOST_TOLD = 2
# These are stems: those with which people state any wish, and those that tie one to its moment.
_STATING = frozenset("add avoid keep like must onli prefer stop us want".split())  # noqa: SIM905
_OF_THE_MOMENT = frozenset(("let", "yet", "todai"))
_CLIPPED = {"config": "configur", "db": "databas", "dep": "depend", "doc": "document"}
"""Programmers' short words, by the stem that they stand for."""


def topic_of(stems: str) -> str:
    """The stems by which a statement is touched, in order; empty if it is left to the gate."""
    topic = _topic(stems)
    if len(topic) > _MOST_WORDS or _OF_THE_MOMENT.intersection(stems.split()):
        return ""
    return " ".join(topic)


def rows_touched_by(db: sqlite3.Connection, stemmer: Stemmer, query: WeightedQuery) -> list[int]:
    """The rows of the newest statements of which the query has a good share."""
    sql = f"""SELECT row, topic FROM statements CROSS JOIN findings USING (row)
        WHERE topic != '' ORDER BY time DESC, row DESC LIMIT {_MOST_READ}"""
    statements = db.execute(sql).fetchall()
    if not statements:
        return []
    asked = _topic(stemmer.lines([query.text])[0])
    common = max(_RARE_COUNT, _RARE_SHARE * query.vault_size)

    def weight(stem: str) -> float:
        term = query.by_form.get(stem)
        return _EVERYDAY if is_among(stem, EVERYDAY) or (term and term.count > common) else 1

    def is_touched(stems: list[str]) -> bool:
        shared = [weight(stem) for stem in stems if stem in asked]
        if len(shared) * _PROMPT_WORDS < len(asked) or sum(shared) < _SHARE * sum(
            map(weight, stems)
        ):
            return False
        # Everyday words name something only as a pair, such as `commit message`.
        return 1 in shared or not set(pairwise(stems)).isdisjoint(pairwise(asked))

    return [row for row, topic in statements if is_touched(topic.split())][:_MOST_TOLD]


def _topic(stems: str) -> list[str]:
    in_full = [_CLIPPED.get(stem, stem) for stem in stems.split()]
    telling = [stem for stem in in_full if substance(stem) and stem not in _STATING]
    return list(dict.fromkeys(stem for stem in telling if not is_among(stem, FILLERS)))
