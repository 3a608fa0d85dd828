"""Finding mail by its words, through an index of its own that can be deleted at any time.

A message's text never changes and its number only grows, so the index catches up from its last one.

`core.words` says what an identifier's pieces are, and which scripts have no spaces. Memory indexes
an identifier and its pieces side by side, which would break up a phrase. So here a text has three
spellings, each in a column, and a phrase is found if any of its spellings is in any of them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from mailbox_vault.core.errors import InvalidError, MailboxError
from mailbox_vault.core.text import normalized, well_formed
from mailbox_vault.core.words import is_unspaced, token_words
from mailbox_vault.mail.store import folder, inbox, queries
from mailbox_vault.mail.store.connection import connect
from mailbox_vault.mail.store.database import Database

if TYPE_CHECKING:
    from sqlite3 import Connection, Cursor, Row

# Releases that spell words differently may run side by side, so each way of spelling has a file of
# its own. `index.db` is that of the releases which do not split identifiers.
_INDEX_FILE = "index-2.db"
_TABLES = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (written, joined, split, "
    "content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2')",
    "CREATE TABLE IF NOT EXISTS last (seq INTEGER NOT NULL, id TEXT NOT NULL)",
)
_NEXT_TEXTS = """SELECT seq, id, subject || ' ' || body || ' ' || coalesce((
        SELECT group_concat(atom, ' ') FROM (
            SELECT atom FROM json_each(labels)
            UNION ALL SELECT atom FROM json_tree(details, '$.refs')
            UNION ALL SELECT atom FROM json_tree(details, '$.attachments') WHERE key = 'name')
    ), '') AS text
    FROM messages JOIN contents USING (seq) WHERE seq > ? ORDER BY seq LIMIT 500"""
_PHRASE_OR_WORD = re.compile(r'["“”][^"“”]+["“”]|[^\s"“”]+')
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# Only a word with a capital or an underscore after its start can have pieces. Most have neither.
_POSSIBLE_IDENTIFIER = re.compile(r"\b\w[^\WA-Z_]*+[A-Z_]\w*")
_MAX_PHRASES = 50
HITS_PER_BATCH = 200
_INDEX_TIMEOUT = 30
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_Result = TypeVar("_Result")


class _Spellings(NamedTuple):
    """One text in three ways. SQLite then splits each at spaces, punctuation and underscores."""

    written: str
    """`if user_isActive`"""
    joined: str
    """`if userisactive`"""
    split: str
    """`if user is active`"""


def search(database: Database, words: str, query: queries.Query, limit: int) -> list[int]:
    """The newest messages that hold every word and pass the filters. "A phrase" is one word."""
    match = " AND ".join(map(_match_any_spelling, phrases(words)))
    if not database.exists():
        return []
    return _with_index(database, lambda index: _newest_hits(index, database, match, query, limit))


def holders(database: Database, wanted: list[str]) -> list[set[int]]:
    """For each phrase, all the messages that hold it, hidden ones included."""

    def look_up(index: Connection) -> list[set[int]]:
        return [{seq for (seq,) in _hits(index, _match_any_spelling(each))} for each in wanted]

    return _with_index(database, look_up)


def phrases(words: str) -> list[str]:
    """The words and quoted phrases that the user typed."""
    typed = _PHRASE_OR_WORD.findall(well_formed(words).replace("\0", " "))
    found = [phrase for phrase in typed if _LETTER_OR_DIGIT.search(phrase)]
    if not 0 < len(found) <= _MAX_PHRASES:
        raise InvalidError(f"give from 1 to {_MAX_PHRASES} words to search the mail for.")
    return found


def _with_index(database: Database, use: Callable[[Connection], _Result]) -> _Result:
    """Bring the index up to date, and give what `use` makes of it."""
    mail_folder = folder.in_vault(database.location)
    index_file = os.path.join(mail_folder, _INDEX_FILE)
    # A damaged index is made again. Where none can be kept, one is made in memory for this search.
    for path in (index_file, index_file, None):
        try:
            with closing(connect(path, create=True, timeout=_INDEX_TIMEOUT)) as index:
                _catch_up(index, database)
                return use(index)
        except Exception as error:
            sqlite_error = getattr(error, "sqlite_errorname", "")
            if not sqlite_error:
                raise
            if path and sqlite_error.startswith(_DAMAGED) and os.access(mail_folder, os.W_OK):
                os.unlink(path)
            failure = error
    raise MailboxError(f"cannot search the mail: {failure}. It needs a SQLite with FTS5.")


def _match_any_spelling(phrase: str) -> str:
    """The phrase as a query for FTS5, in which none of it is taken for syntax."""
    alternatives = []
    for spelling in dict.fromkeys(_spell(phrase)):
        alternative = '"' + spelling.replace('"', " ") + '"'
        if not spelling.isascii():
            alternative += "*"  # English has its stems; other words are found by their start
        alternatives.append(alternative)
    return f"({' OR '.join(alternatives)})"


def _spell(text: str) -> _Spellings:
    written = _space_out_unspaced_scripts(text)
    return _Spellings(
        written,
        joined=_POSSIBLE_IDENTIFIER.sub(_join_identifier, written),
        split=_POSSIBLE_IDENTIFIER.sub(_split_identifier, written),
    )


def _join_identifier(word: re.Match[str]) -> str:
    whole_and_pieces = token_words(word[0], indexed=True)
    if len(whole_and_pieces) <= 1:
        return word[0]
    return whole_and_pieces[0]


def _split_identifier(word: re.Match[str]) -> str:
    whole_and_pieces = token_words(word[0], indexed=True)
    if len(whole_and_pieces) <= 1:
        return word[0]
    return " ".join(whole_and_pieces[1:])


def _space_out_unspaced_scripts(text: str) -> str:
    """Make a word of each character of Chinese, Thai and the like: a run of them is a phrase."""
    if text.isascii():
        return text
    text = normalized(text, "NFKC")
    return text.translate({ord(char): f" {char} " for char in set(text) if is_unspaced(char)})


def _hits(index: Connection, match: str) -> Cursor:
    query = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC"
    return index.execute(query, (match,))


def _newest_hits(
    index: Connection, database: Database, match: str, query: queries.Query, limit: int
) -> list[int]:
    hits = _hits(index, match)
    found: list[int] = []
    while len(found) < limit:
        batch = [seq for (seq,) in hits.fetchmany(HITS_PER_BATCH)]
        if not batch:
            break
        with database.read() as db:
            found += queries.among(db, query, batch)
    return found[:limit]


def _catch_up(index: Connection, database: Database) -> None:
    """Index the mail that was stored since the last search."""
    index.execute("PRAGMA synchronous = OFF")
    for table in _TABLES:
        index.execute(table)
    with database.read() as db:
        if _last_indexed(index, db) == inbox.last_seq(db):
            return
    index.execute("BEGIN IMMEDIATE")
    with database.read() as db:
        seq = _last_indexed(index, db)
    if seq is None:
        index.execute("INSERT INTO words (words) VALUES ('delete-all')")
        index.execute("DELETE FROM last")
        seq = 0
    while True:
        with database.read() as db:  # briefly, so that senders do not wait for the index
            messages = db.execute(_NEXT_TEXTS, (seq,)).fetchall()
        if not messages:
            break
        _add(index, messages)
        seq = messages[-1]["seq"]
    index.execute("COMMIT")


def _add(index: Connection, messages: list[Row]) -> None:
    for message in messages:
        written, joined, split = _spell(message["text"])
        if joined == split == written:  # a text without identifiers is indexed once
            joined = split = ""
        index.execute(
            "INSERT INTO words (rowid, written, joined, split) VALUES (?, ?, ?, ?)",
            (message["seq"], written, joined, split),
        )
    last = messages[-1]
    index.execute("REPLACE INTO last (rowid, seq, id) VALUES (1, ?, ?)", (last["seq"], last["id"]))


def _last_indexed(index: Connection, db: Connection) -> int | None:
    """The number of the last message in the index, or None if it is of another database."""
    last = index.execute("SELECT seq, id FROM last").fetchone()
    if not last:
        return 0
    same = db.execute("SELECT seq FROM messages WHERE seq = ? AND id = ?", tuple(last)).fetchone()
    return same["seq"] if same else None
