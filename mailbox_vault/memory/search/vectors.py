"""The parts' vectors, in a disposable file of their own: a source of candidates by meaning."""

# The extra may not be installed where the types are checked.
# mypy: disable-error-code="import-not-found, import-untyped, no-any-return"

from __future__ import annotations

import sqlite3
import time

import numpy as np

from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.search import candidates
from mailbox_vault.memory.search.index import VECTORS, connect, is_busy, remove
from mailbox_vault.memory.search.matches import Resolver
from mailbox_vault.memory.search.model import unit
from mailbox_vault.memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from mailbox_vault.memory.search.candidates import Hit, Scope
    from mailbox_vault.memory.search.index import Index, Progress
    from mailbox_vault.memory.search.model import Model, Vectors
    from mailbox_vault.memory.search.ranking import Choice
    from mailbox_vault.memory.store.snapshot import Record

# A finding's vectors are one blob, a byte for each number. `done` of its `parts` are there.
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (digest TEXT, id TEXT, parts INTEGER, done INTEGER, data BLOB);
CREATE UNIQUE INDEX IF NOT EXISTS vectors_by_text ON vectors (digest, parts);
CREATE TABLE IF NOT EXISTS state (model TEXT, caught_up_with TEXT);
"""
_SCALE = 254
_PARTS_AT_ONCE = 4000
_MOST_LOOKED_UP = 2000
_PARTS_SAVED_AT_ONCE = 100
_FEEDBACK = 8


class Store:
    def __init__(self, index: Index, model: Model) -> None:
        self._index, self.model = index, model
        self._batches: list[_Batch] | None = None
        self._path = index.snapshot.location.state(VECTORS)
        self._db = connect(self._path, hurried=index.hurried)
        try:
            self._prepare()
        except sqlite3.DatabaseError as error:
            if is_busy(error):
                raise
            self.discard()
            self._db = connect(self._path, hurried=index.hurried)
            self._prepare()

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def discard(self) -> None:
        self._db.close()
        remove(self._index.snapshot.location, VECTORS)

    def _prepare(self) -> None:
        self._db.executescript(_SCHEMA)
        if self._db.execute("SELECT model FROM state").fetchall() != [(self.model.key,)]:
            self._db.execute("DELETE FROM vectors")
            self._db.execute("DELETE FROM state")
            self._db.execute("INSERT INTO state VALUES (?, '')", [self.model.key])
            self._db.commit()

    def catch_up(self, seconds: float, progress: Progress | None = None) -> None:
        """Embed what is new, newest first, for about this long."""
        ask = self._index.ask
        totals = "SELECT *, (SELECT max(row) || digest FROM findings) FROM totals"
        state = str(ask(lambda db: db.execute(totals).fetchall()))
        if self._db.execute("SELECT caught_up_with FROM state").fetchone() == (state,):
            return
        deadline, missing = time.monotonic() + seconds, self._missing()
        left = total = sum(missing.values())
        rows = iter(missing)
        while left and time.monotonic() <= deadline:
            if not (done := self._embed_some(rows, deadline)):
                break
            left -= done
            if progress:
                progress(total - left, total)
        if not left and self._index.complete:
            self._db.execute("UPDATE state SET caught_up_with = ?", [state])
            self._db.commit()

    def _missing(self) -> dict[int, int]:
        """For each row of the index, the parts still to embed. Drops what the index has lost."""
        sql = "SELECT digest, parts, row FROM findings ORDER BY time DESC"
        indexed = self._index.ask(lambda db: db.execute(sql).fetchall())
        rows = {(digest, parts): row for digest, parts, row in indexed}
        stored = self._db.execute("SELECT digest, parts, done FROM vectors")
        done = {(digest, parts): count for digest, parts, count in stored}
        if self._index.complete:
            gone = done.keys() - rows.keys()
            self._db.executemany("DELETE FROM vectors WHERE digest = ? AND parts = ?", gone)
            self._db.commit()
        return {row: n for key, row in rows.items() if (n := key[1] - done.get(key, 0))}

    def _embed_some(self, rows: Iterator[int], deadline: float) -> int:
        """A batch, saved at its end, so that no lock is held while the model works."""
        vault = Snapshot(self._index.snapshot.location)
        resolver, new, count = Resolver(vault), [], 0
        for row in rows:
            for hit, layout in self._laid_out(row):
                if record := resolver.whole(vault, hit):
                    done, data = self._stored(hit)
                    more = self._embed(_texts(record, layout)[done:], deadline)
                    data += b"".join(more)
                    new.append((hit.digest, hit.id, hit.parts, done + len(more), data))
                    count += len(more)
            if count >= _PARTS_SAVED_AT_ONCE or time.monotonic() > deadline:
                break
        self._db.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)", new)
        self._db.commit()
        return count

    def _laid_out(self, row: int) -> list[tuple[Hit, list[tuple[int, int, float, str]]]]:
        return self._index.ask(lambda db: [(x, x.layout(db)) for x in candidates.hits(db, [row])])

    def give_up_writing(self) -> None:
        self._db.rollback()

    def _embed(self, texts: list[str], deadline: float) -> list[bytes]:
        found = []
        for text in texts:
            numbers = np.clip(np.rint(self.model.embed(text) * _SCALE), -127, 127)
            found.append(numbers.astype(np.int8).tobytes())
            if time.monotonic() > deadline:
                break
        return found

    def _stored(self, hit: Hit) -> tuple[int, bytes]:
        sql = "SELECT done, data FROM vectors WHERE digest = ? AND parts = ?"
        return self._db.execute(sql, [hit.digest, hit.parts]).fetchone() or (0, b"")

    def nearest(self, query: Vectors, least: float) -> list[tuple[str, str]]:
        """The id and digest of the findings that have a part this close, closest first."""
        if self._batches is None:  # `review` asks once for each finding
            self._batches = list(self._read_all())
        found = [one for batch in self._batches for one in batch.closest(query, least)]
        return [(id, digest) for _, id, digest in sorted(found, reverse=True)[:_MOST_LOOKED_UP]]

    def _read_all(self) -> Iterator[_Batch]:
        rows, parts = [], 0
        for row in self._db.execute("SELECT id, digest, done, data FROM vectors"):
            rows.append(row)
            if (parts := parts + row[2]) >= _PARTS_AT_ONCE:
                yield _Batch(rows)
                rows, parts = [], 0
        if rows:
            yield _Batch(rows)

    def of(self, hit: Hit) -> Vectors | None:
        """None until all of its parts are embedded."""
        done, data = self._stored(hit)
        return _matrix(data, done) if done == hit.parts else None


class _Batch:
    def __init__(self, rows: list[tuple[str, str, int, bytes]]) -> None:
        self._ids, self._digests, counts, blobs = zip(*rows, strict=True)
        self._numbers = np.frombuffer(b"".join(blobs), np.int8).reshape(sum(counts), -1)
        self._starts = np.cumsum((0, *counts[:-1]))

    def closest(self, query: Vectors, least: float) -> list[tuple[float, str, str]]:
        cosines = np.einsum("ij,j->i", self._numbers, query / _SCALE)  # BLAS would start threads
        best = np.maximum.reduceat(cosines, self._starts)
        near = np.flatnonzero(best >= least)
        return [(float(best[n]), self._ids[n], self._digests[n]) for n in near]


class Meaning:
    """One text's meaning. Closeness runs from 0, for an unrelated text, to 1."""

    def __init__(
        self, store: Store, text: str, chance: float, fail: Callable[[Exception], None]
    ) -> None:
        self._store, self._chance, self._fail = store, chance, fail
        self._query = store.model.embed(text)
        self._vectors: dict[Hit, Vectors] = {}

    def rows(self, db: sqlite3.Connection, scope: Scope, least: float, most: int) -> list[int]:
        condition, values = scope.sql()
        sql = f"SELECT row FROM findings WHERE id = :id AND digest = :digest AND {condition}"
        found: list[int] = []
        try:
            nearest = self._store.nearest(self._query, least + self._chance * (1 - least))
        except (sqlite3.Error, ValueError) as error:
            self._fail(error)
            return []
        for id, digest in nearest:
            found += [row for (row,) in db.execute(sql, {**values, "id": id, "digest": digest})]
            if len(found) >= most:
                break
        return found

    def measure(self, hits: list[Hit]) -> None:
        try:
            stored = {hit: self._store.of(hit) for hit in hits}
        except (sqlite3.Error, ValueError):
            return  # `rows` has met the same error, and noted it
        self._vectors = {hit: vectors for hit, vectors in stored.items() if vectors is not None}
        for hit, vectors in self._vectors.items():
            hit.closeness = self._closeness(vectors, self._query)
        self._pull(self._query)

    def lean_towards(self, choices: list[Choice]) -> None:
        """The best parts say in the project's words what the query says in the user's."""
        known = (choice for choice in choices[:_FEEDBACK] if choice.hit in self._vectors)
        if best := [self._vectors[choice.hit][choice.number] for choice in known]:
            self._pull(unit(self._query + np.mean(best, axis=0)))

    def _pull(self, query: Vectors) -> None:
        for hit, vectors in self._vectors.items():
            hit.pull = self._closeness(vectors, query)
            hit.whole_pull = self._closeness(unit(vectors.sum(axis=0))[None], query)[0]

    def _closeness(self, vectors: Vectors, query: Vectors) -> list[float]:
        return ((vectors @ query - self._chance) / (1 - self._chance)).tolist()


def _texts(record: Record, layout: list[tuple[int, int, float, str]]) -> list[str]:
    """What the model reads for each part. A captured text's subject only repeats its words."""
    subject = "" if record.is_captured() else record.entry.subject
    parts = ((subject, heading, record.entry.body[start:end]) for start, end, _, heading in layout)
    return [well_formed(": ".join(filter(None, pieces))[:2000]) for pieces in parts]


def _matrix(data: bytes, parts: int) -> Vectors:
    return np.frombuffer(data, np.int8).reshape(parts, -1).astype(np.float32) / np.float32(_SCALE)
