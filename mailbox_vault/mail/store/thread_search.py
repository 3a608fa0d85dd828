"""Finding threads by whatever a list of them shows: words, names and ids."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.mail import addresses
from mailbox_vault.mail.store import queries, rows, search
from mailbox_vault.mail.store.database import Database

if TYPE_CHECKING:
    from sqlite3 import Connection


def search_threads(database: Database, words: str, query: queries.Query, limit: int) -> list[int]:
    """The newest message of each thread that fits every word and passes the filters.

    A message fits a word that is in its text, names its sender or recipient, or is its id.
    """
    phrases = search.phrases(words)
    if not database.exists():
        return []
    fitting = search.holders(database, phrases)
    by_id: set[int] = set()
    with database.read() as db:
        for phrase, seqs in zip(phrases, fitting, strict=True):
            word = phrase.strip('"“”')
            identified = _with_id(db, word)
            by_id |= identified
            seqs.update(identified, _from_or_to(db, word))
    hits = set.intersection(*fitting)
    # A message that was asked for by its id comes before those that only mention it.
    ordered = sorted(hits, key=lambda seq: (seq in by_id, seq), reverse=True)
    return _one_of_each_thread(database, ordered, query, limit)


def _with_id(db: Connection, word: str) -> set[int]:
    try:
        return {rows.resolve(db, word)}
    except (InvalidError, NotFoundError):  # it is the start of several ids, or of none
        return set()


def _from_or_to(db: Connection, name: str) -> list[int]:
    """The mail from or to that address, or one of its instances."""
    tests = [
        f"{column} = :key OR substr({column}, 1, length(:key) + 1) IN (:key || '@', :key || '#')"
        for column in ("sender_key", "recipient_key")
    ]
    query = f"SELECT seq FROM messages WHERE {' OR '.join(tests)}"
    return [seq for (seq,) in db.execute(query, {"key": addresses.key(name)})]


def _one_of_each_thread(
    database: Database, hits: list[int], query: queries.Query, limit: int
) -> list[int]:
    found: list[int] = []
    seen: set[int] = set()
    for start in range(0, len(hits), search.HITS_PER_BATCH):
        batch = hits[start : start + search.HITS_PER_BATCH]
        with database.read() as db:  # briefly, so that senders do not wait for a search
            passing = set(queries.among(db, query, batch))
            for seq in batch:
                if seq in passing and seq not in seen:
                    found.append(seq)
                    seen.update(queries.descendants(db, queries.thread_root(db, seq)))
                if len(found) == limit:
                    return found
    return found
