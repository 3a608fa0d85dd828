"""Finding mail by its words, through an index of its own that can be deleted at any time.

A message's text never changes and its number only grows, so the index catches up from its last one.
"""

from __future__ import annotations

import os
import re

from mailbox_vault.core.errors import InvalidError, MailboxError
from mailbox_vault.core.text import normalized, well_formed
from mailbox_vault.mail.store import folder, inbox, queries
from mailbox_vault.mail.store.connection import connect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from mailbox_vault.mail.store.database import Database

_TABLES = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5"
    "(text, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2')",
    "CREATE TABLE IF NOT EXISTS last (seq INTEGER NOT NULL, id TEXT NOT NULL)",
)
_TEXTS = """SELECT seq, id, subject || ' ' || body, (SELECT group_concat(atom, ' ') FROM (
        SELECT atom FROM json_each(labels) UNION ALL SELECT atom FROM json_tree(details, '$.refs')
        UNION ALL SELECT atom FROM json_tree(details, '$.attachments') WHERE key = 'name'))
    FROM messages JOIN contents USING (seq) WHERE seq > ? ORDER BY seq LIMIT 500"""
# Scripts that put no spaces between words: each character is a word, and a query is a phrase.
_UNSPACED = "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af])"
_MOST_WORDS, _BATCH, _DAMAGED = 50, 200, ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def search(database: Database, words: str, query: queries.Query, limit: int) -> list[int]:
    """The newest messages that hold every word and pass the filters. "A phrase" is one word."""
    pieces = re.findall(r'["“”][^"“”]+["“”]|[^\s"“”]+', well_formed(words).replace("\0", " "))
    phrases = [_spaced(piece).replace('"', " ") for piece in pieces if re.search(r"[^\W_]", piece)]
    if not 0 < len(phrases) <= _MOST_WORDS:
        raise InvalidError(f"give from 1 to {_MOST_WORDS} words to search the mail for.")
    if not database.exists():
        return []
    # English has its stems; other languages are found by the start of a word.
    match = " ".join(f'"{phrase}"{"" if phrase.isascii() else "*"}' for phrase in phrases)
    path = os.path.join(folder.in_vault(database.location), "index.db")
    # A damaged index is made again. Where none can be kept, one is made for this search alone.
    for place in (path, path, None):
        try:
            return _search(place, database, match, query, limit)
        except Exception as error:
            if not (name := getattr(error, "sqlite_errorname", "")):
                raise
            if place and name.startswith(_DAMAGED) and os.access(os.path.dirname(path), os.W_OK):
                os.unlink(path)
            failure = error
    raise MailboxError(f"cannot search the mail: {failure}. It needs a SQLite with FTS5.")


def _search(
    path: str | None, database: Database, match: str, query: queries.Query, limit: int
) -> list[int]:
    index = connect(path, create=True, timeout=30)
    try:
        _catch_up(index, database)
        hits = index.execute(
            "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC", (match,)
        )
        found: list[int] = []
        while len(found) < limit and (batch := [seq for (seq,) in hits.fetchmany(_BATCH)]):
            with database.read() as db:
                found += queries.among(db, query, batch)
        return found[:limit]
    finally:
        index.close()


def _catch_up(index: Connection, database: Database) -> None:
    index.execute("PRAGMA synchronous = OFF")
    for table in _TABLES:
        index.execute(table)
    with database.read() as db:
        if _covered(index, db) == inbox.last_seq(db):
            return
    index.execute("BEGIN IMMEDIATE")
    with database.read() as db:
        seq = _covered(index, db)
    if seq is None:  # another database has been put in its place
        index.execute("INSERT INTO words (words) VALUES ('delete-all')")
        index.execute("DELETE FROM last")
    while True:
        with database.read() as db:  # briefly, so that senders do not wait for the index
            rows = db.execute(_TEXTS, (seq or 0,)).fetchall()
        if not rows:
            break
        texts = ((number, _spaced(f"{text} {more or ''}")) for number, _, text, more in rows)
        index.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", texts)
        seq = rows[-1]["seq"]
        index.execute("REPLACE INTO last (rowid, seq, id) VALUES (1, ?, ?)", (seq, rows[-1]["id"]))
    index.execute("COMMIT")


def _covered(index: Connection, db: Connection) -> int | None:
    if not (last := index.execute("SELECT seq, id FROM last").fetchone()):
        return 0
    same = db.execute("SELECT seq FROM messages WHERE seq = ? AND id = ?", tuple(last)).fetchone()
    return same[0] if same else None


def _spaced(text: str) -> str:
    return text if text.isascii() else re.sub(_UNSPACED, r" \1 ", normalized(text, "NFKC"))
