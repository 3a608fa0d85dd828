"""Whether a step's files and errors are surely unknown. Most are, and this loads no reader."""

from __future__ import annotations

import sqlite3

from mailbox_vault.core.location import Location, users_location
from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.index import is_surely_unknown


def knows_nothing_of(
    location: Location, paths: list[str], outputs: list[str], calls: list[list[str]]
) -> bool:
    """Whether no finding names a file, an error in the outputs, or the words of a failed call."""

    def knows_an_error(db: sqlite3.Connection) -> bool:
        from mailbox_vault.memory.search.error_lines import error_lines
        from mailbox_vault.memory.search.error_query import ErrorQuery, rows_naming
        from mailbox_vault.memory.search.words import Stemmer

        stemmer = Stemmer()
        lines = [line for output in outputs for line in error_lines(output)]
        if any(ErrorQuery(db, stemmer, line).rows() for line in lines):
            return True
        return any(rows_naming(db, stemmer, words) for words in calls)

    def knows_anything(db: sqlite3.Connection) -> bool:
        top = mentions.project_top(location)
        if any(mentions.spellings_of_file(db, mentions.from_top(location, p), top) for p in paths):
            return True
        return bool(outputs) and knows_an_error(db)

    if not is_surely_unknown(location, knows_anything):
        return False
    users = users_location()
    return not (outputs and users.exists()) or is_surely_unknown(users, knows_an_error)
