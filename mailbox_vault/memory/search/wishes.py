"""Which of the user's short statements a prompt touches.

A rule such as "use pnpm, not npm" shares one word with the task that it bears on, which is too
little for the gate. So here it counts how much of the statement the prompt has.
"""

from __future__ import annotations

import sqlite3

from mailbox_vault.memory.search.everyday import EVERYDAY, FILLERS, is_among
from mailbox_vault.memory.search.substance import substance
from mailbox_vault.memory.search.terms import WeightedQuery

_MOST_WORDS = 8
"""A statement with more words of substance is left to the gate."""
_SHARE = 0.25
_EVERYDAY = 0.4
"""What an everyday word counts for, or one that much of the vault has."""
_LEAST = 2 * _EVERYDAY
_RARE_COUNT = 10
_RARE_SHARE = 0.02
_MOST_READ = 1000
_MOST_TOLD = 2
# The stems with which people state any wish.
_STATING = frozenset("add avoid keep like must onli prefer stop us want".split())  # noqa: SIM905


def topic_of(stems: str) -> str:
    """The stems by which a statement is touched; empty if it has too many."""
    topic = {stem for stem in stems.split() if substance(stem) and not is_among(stem, FILLERS)}
    topic -= _STATING
    return " ".join(sorted(topic)) if len(topic) <= _MOST_WORDS else ""


def rows_touched_by(db: sqlite3.Connection, query: WeightedQuery) -> list[int]:
    """The rows of the newest statements of which the query has a good share."""
    common = max(_RARE_COUNT, _RARE_SHARE * query.vault_size)

    def weight(stem: str) -> float:
        term = query.by_form.get(stem)
        return _EVERYDAY if is_among(stem, EVERYDAY) or (term and term.count > common) else 1

    sql = f"""SELECT row, topic FROM statements CROSS JOIN findings USING (row)
        ORDER BY time DESC, row DESC LIMIT {_MOST_READ}"""
    rows = []
    for row, topic in db.execute(sql):
        stems = topic.split()
        shared = sum(weight(stem) for stem in stems if stem in query.by_form)
        if shared >= _LEAST and shared >= _SHARE * sum(map(weight, stems)):
            rows.append(row)
    return rows[:_MOST_TOLD]
