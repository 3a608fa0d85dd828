"""The tables, and how a database gets them. Hooks import this: keep it light.

Times are milliseconds since 1970, and a `key` is an address as `addresses.key` gives it. A `seq` is
a message's number in the order of storing.

`STEPS[n]` takes a database from version n to n + 1. A released step is never changed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

VERSION = 1

# The values of `messages.stage`: how far the addressee has come with a message.
UNREAD = 0
READ = 1
COMPLETED = 2
WITHDRAWN = 3  # hidden, or closed by its status

# Pieces of SQL about a row of `messages m`. SQLite uses a partial index only for a query that
# repeats the index's condition, so the first two must stay as the indexes below have them.
IS_REQUEST = "type IN ('ask', 'assign', 'review')"
IS_ANSWER = (
    "(type = 'result' OR reply_to IS NOT NULL AND type NOT IN ('ask', 'assign', 'review', 'steer'))"
)
INSTANCE_RECEIPTS = """SELECT 1 FROM receipts r WHERE r.seq = m.seq
    AND substr(reader_key, 1, length(recipient_key) + 1)
    IN (recipient_key || '@', recipient_key || '#')"""
"""The receipts of the addressee's instances, such as `tester@s1` for mail to `tester`."""

_FIRST_STEP = (
    # `stage` and `completed_at` follow from the receipts and flags: see `receipts.update_stage`.
    """CREATE TABLE messages (
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, mail_id TEXT NOT NULL UNIQUE,
        foreign_id TEXT, sender TEXT NOT NULL, sender_key TEXT NOT NULL, sender_session TEXT,
        recipient TEXT NOT NULL, recipient_key TEXT NOT NULL, type TEXT NOT NULL,
        priority TEXT NOT NULL, leaders_only INTEGER NOT NULL, subject TEXT NOT NULL,
        labels TEXT NOT NULL, reply_to TEXT, sent_at INTEGER NOT NULL, expires_at INTEGER,
        flag TEXT, hidden TEXT, hidden_at INTEGER, hidden_by TEXT,
        stage INTEGER NOT NULL DEFAULT 0, completed_at INTEGER, completed_by TEXT)""",
    """CREATE INDEX inboxes
        ON messages (recipient_key, stage, seq, expires_at, leaders_only, sender_key)""",
    "CREATE INDEX by_recipient ON messages (recipient_key, sent_at)",
    "CREATE INDEX by_sender ON messages (sender_key, sent_at)",
    "CREATE INDEX by_time ON messages (sent_at)",
    "CREATE INDEX by_parent ON messages (reply_to) WHERE reply_to IS NOT NULL",
    "CREATE INDEX by_foreign_id ON messages (foreign_id) WHERE foreign_id IS NOT NULL",
    """CREATE INDEX open_asks ON messages (seq)
        WHERE type IN ('ask', 'assign', 'review') AND completed_at IS NULL AND stage < 3""",
    "CREATE TABLE contents (seq INTEGER PRIMARY KEY, details TEXT NOT NULL, body TEXT NOT NULL)",
    """CREATE TABLE receipts (
        seq INTEGER, reader_key TEXT, reader TEXT NOT NULL, read_at INTEGER, completed_at INTEGER,
        completed_by TEXT, outcome TEXT, PRIMARY KEY (seq, reader_key)) WITHOUT ROWID""",
    """CREATE TABLE cursors (
        reader_key TEXT, purpose TEXT, seq INTEGER NOT NULL,
        PRIMARY KEY (reader_key, purpose)) WITHOUT ROWID""",
    """CREATE TABLE events (
        number INTEGER PRIMARY KEY, at INTEGER NOT NULL, seq INTEGER NOT NULL,
        actor TEXT NOT NULL, action TEXT NOT NULL, old TEXT, new TEXT)""",
    "CREATE INDEX by_message ON events (seq)",
    "CREATE TABLE names (key TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE agents (
        key TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, role TEXT, session TEXT,
        status TEXT NOT NULL, tool TEXT, task TEXT, iterations INTEGER NOT NULL DEFAULT 0,
        tool_calls INTEGER NOT NULL DEFAULT 0, pid INTEGER, source TEXT NOT NULL,
        seen_at INTEGER NOT NULL, beat_at INTEGER) WITHOUT ROWID""",
    """CREATE TABLE clients (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, session TEXT NOT NULL, pid INTEGER NOT NULL,
        source TEXT NOT NULL, seen_at INTEGER NOT NULL) WITHOUT ROWID""",
    """CREATE TABLE credentials (
        id TEXT PRIMARY KEY, verifier TEXT NOT NULL, record TEXT NOT NULL)""",
)

STEPS = (_FIRST_STEP,)

# Made at the first write. They need no new version, as release 1.0 works with and without them.
_ADDITIONS = (
    f"""CREATE INDEX IF NOT EXISTS unacknowledged
        ON messages (recipient_key, stage, seq, expires_at, leaders_only, type, reply_to)
        WHERE stage = {READ} AND NOT {IS_ANSWER}""",
    f"""UPDATE messages AS m SET stage = {COMPLETED}
        WHERE stage < {COMPLETED} AND EXISTS ({INSTANCE_RECEIPTS} AND r.completed_at)""",
)


def upgrade(db: Connection, version: int) -> None:
    """Give a database of that version whatever it lacks, within the caller's transaction."""
    query = "SELECT 1 FROM sqlite_master WHERE name = 'unacknowledged'"
    has_additions = db.execute(query).fetchone()
    if version == VERSION and has_additions:
        return
    for step in (*STEPS[version:], _ADDITIONS):
        for statement in step:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {VERSION}")
