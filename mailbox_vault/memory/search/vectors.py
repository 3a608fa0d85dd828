"""The parts' vectors, in a disposable file of their own: a source of candidates by meaning."""

# The extra may not be installed where the types are checked.
# mypy: disable-error-code="import-not-found, import-untyped, no-any-return"

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search.candidates import Hit, PartLayout, Scope, read_hits, read_layouts
from mailbox_vault.memory.search.index import (
    VECTORS,
    Index,
    Progress,
    connect,
    is_busy,
    remove_state_files,
)
from mailbox_vault.memory.search.matches import Resolver
from mailbox_vault.memory.search.model import Model, Vectors, unit
from mailbox_vault.memory.search.part_ranking import PartScore, Similarity
from mailbox_vault.memory.store.snapshot import Snapshot

# A finding's vectors are one blob, a byte for each number. `done` of its `parts` are there.
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (digest TEXT, id TEXT, parts INTEGER, done INTEGER, data BLOB);
CREATE UNIQUE INDEX IF NOT EXISTS vectors_by_text ON vectors (digest, parts);
CREATE TABLE IF NOT EXISTS state (model TEXT, caught_up_with TEXT);
"""
LONGEST_EMBEDDED = 2000
"""The model is given at most this many characters of a text."""
_SCALE = 254
"""A number is stored times this, so that a byte holds -0.5 to 0.5."""
_PARTS_COMPARED_AT_ONCE = 4000
_PARTS_SAVED_AT_ONCE = 100
_MOST_NEAREST = 2000
"""At most this many close findings are looked up in the index, to find those in scope."""
_FEEDBACK_PARTS = 8
"""The query is moved towards this many of the best parts."""


class _Stored(NamedTuple):
    """A row of the table `vectors`."""

    digest: str
    id: str
    parts: int
    done: int
    data: bytes


class _Near(NamedTuple):
    """A finding, with the cosine of its closest part."""

    cosine: float
    id: str
    digest: str


class VectorStore:
    """The vectors of one index's findings. A damaged file, or another model's, starts empty."""

    def __init__(self, index: Index, model: Model) -> None:
        self.model = model
        self._index = index
        self._batches: list[_Batch] | None = None
        path = index.snapshot.location.state(VECTORS)
        self._db = connect(path, hurried=index.hurried)
        try:
            self._prepare()
        except sqlite3.DatabaseError as error:
            if is_busy(error):
                raise
            self.discard()
            self._db = connect(path, hurried=index.hurried)
            self._prepare()

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def discard(self) -> None:
        self._db.close()
        remove_state_files(self._index.snapshot.location, VECTORS)

    def roll_back(self) -> None:
        self._db.rollback()

    def catch_up(self, timeout: float, progress: Progress | None = None) -> None:
        """Embed what is new, newest first, for about this many seconds."""
        totals = "SELECT *, (SELECT max(row) || digest FROM findings) FROM totals"
        index_state = str(self._index.ask(lambda db: db.execute(totals).fetchall()))
        if self._db.execute("SELECT caught_up_with FROM state").fetchone() == (index_state,):
            return
        deadline = time.monotonic() + timeout
        missing = self._prune_and_count_missing()
        total = sum(missing.values())
        left = total
        rows = iter(missing)
        while left and time.monotonic() <= deadline:
            embedded = self._embed_batch(rows, deadline)
            if not embedded:
                break
            left -= embedded
            if progress:
                progress(total - left, total)
        if not left and self._index.complete:
            self._db.execute("UPDATE state SET caught_up_with = ?", [index_state])
            self._db.commit()

    def nearest(self, query: Vectors, least_cosine: float) -> list[_Near]:
        """The findings that have a part this close, closest first."""
        if self._batches is None:  # they are kept, because `review` asks once for each finding
            self._batches = list(self._read_batches())
        found = [near for batch in self._batches for near in batch.near(query, least_cosine)]
        return sorted(found, reverse=True)[:_MOST_NEAREST]

    def vectors_of(self, hit: Hit) -> Vectors | None:
        """A vector for each of the finding's parts, or None until all of them are embedded."""
        stored = self._stored(hit)
        if stored.done != hit.part_count:
            return None
        return _matrix(stored.data, stored.done).astype(np.float32) / np.float32(_SCALE)

    def _prepare(self) -> None:
        self._db.executescript(_SCHEMA)
        if self._db.execute("SELECT model FROM state").fetchall() != [(self.model.key,)]:
            self._db.execute("DELETE FROM vectors")
            self._db.execute("DELETE FROM state")
            self._db.execute("INSERT INTO state VALUES (?, '')", [self.model.key])
            self._db.commit()

    def _prune_and_count_missing(self) -> dict[int, int]:
        """Drop what the index has lost, and give the number of parts that each row still lacks."""
        sql = "SELECT digest, parts, row FROM findings ORDER BY time DESC"
        indexed = self._index.ask(lambda db: db.execute(sql).fetchall())
        rows = {(digest, parts): row for digest, parts, row in indexed}
        stored = self._db.execute("SELECT digest, parts, done FROM vectors")
        done = {(digest, parts): count for digest, parts, count in stored}
        if self._index.complete:
            gone = done.keys() - rows.keys()
            self._db.executemany("DELETE FROM vectors WHERE digest = ? AND parts = ?", gone)
            self._db.commit()
        missing = {
            row: parts - done.get((digest, parts), 0) for (digest, parts), row in rows.items()
        }
        return {row: count for row, count in missing.items() if count}

    def _embed_batch(self, rows: Iterator[int], deadline: float) -> int:
        """Embed the next few rows, and give the number of parts.

        They are saved at the end, so that no lock is held while the model works.
        """
        vault = Snapshot(self._index.snapshot.location)
        resolver = Resolver(vault)
        to_save = []
        embedded = 0
        for row in rows:
            for hit, layouts in self._read_from_index(row):
                record = resolver.whole(vault, hit)
                if not record:
                    continue
                stored = self._stored(hit)
                new = self._embed(_texts(record, layouts[stored.done :]), deadline)
                done = stored.done + len(new)
                to_save.append(stored._replace(done=done, data=stored.data + b"".join(new)))
                embedded += len(new)
            if embedded >= _PARTS_SAVED_AT_ONCE or time.monotonic() > deadline:
                break
        self._db.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)", to_save)
        self._db.commit()
        return embedded

    def _read_from_index(self, row: int) -> list[tuple[Hit, list[PartLayout]]]:
        """The finding in this row with its parts, or nothing if the row is gone."""

        def question(db: sqlite3.Connection) -> list[tuple[Hit, list[PartLayout]]]:
            return [
                (hit, list(read_layouts(db, hit, range(hit.part_count)).values()))
                for hit in read_hits(db, [row])
            ]

        return self._index.ask(question)

    def _embed(self, texts: list[str], deadline: float) -> list[bytes]:
        """The texts' vectors as they are stored: the first, and as many more as time allows."""
        found = []
        for text in texts:
            numbers = np.clip(np.rint(self.model.embed(text) * _SCALE), -127, 127)
            found.append(numbers.astype(np.int8).tobytes())
            if time.monotonic() > deadline:
                break
        return found

    def _stored(self, hit: Hit) -> _Stored:
        sql = "SELECT done, data FROM vectors WHERE digest = ? AND parts = ?"
        done, data = self._db.execute(sql, [hit.digest, hit.part_count]).fetchone() or (0, b"")
        return _Stored(hit.digest, hit.id, hit.part_count, done, data)

    def _read_batches(self) -> Iterator[_Batch]:
        batch = []
        parts = 0
        rows = self._db.execute("SELECT digest, id, parts, done, data FROM vectors")
        for stored in map(_Stored._make, rows):
            batch.append(stored)
            parts += stored.done
            if parts >= _PARTS_COMPARED_AT_ONCE:
                yield _Batch(batch)
                batch = []
                parts = 0
        if batch:
            yield _Batch(batch)


class _Batch:
    """The vectors of many findings in one matrix."""

    def __init__(self, findings: list[_Stored]) -> None:
        self._ids = [finding.id for finding in findings]
        self._digests = [finding.digest for finding in findings]
        counts = [finding.done for finding in findings]
        self._numbers = _matrix(b"".join(finding.data for finding in findings), sum(counts))
        self._first_parts = np.cumsum([0, *counts[:-1]])

    def near(self, query: Vectors, least_cosine: float) -> list[_Near]:
        cosines = np.einsum("ij,j->i", self._numbers, query / _SCALE)  # BLAS would start threads
        best = np.maximum.reduceat(cosines, self._first_parts)
        places = np.flatnonzero(best >= least_cosine)
        return [_Near(float(best[n]), self._ids[n], self._digests[n]) for n in places]


class Meaning:
    """One text's meaning. Closeness to it runs from 0, for an unrelated text, to 1.

    `chance` is the model's cosine for unrelated texts. `on_error` is told if the store fails.
    """

    def __init__(
        self, store: VectorStore, text: str, chance: float, on_error: Callable[[Exception], None]
    ) -> None:
        self._store = store
        self._chance = chance
        self._on_error = on_error
        self._query = store.model.embed(text)
        self._vectors_by_row: dict[int, Vectors] = {}
        """Those of the candidates that were measured last."""

    def nearest_rows(
        self, db: sqlite3.Connection, scope: Scope, least_closeness: float, most: int
    ) -> list[int]:
        """The rows of the findings in scope that have a part this close, closest first."""
        least_cosine = least_closeness + self._chance * (1 - least_closeness)
        try:
            nearest = self._store.nearest(self._query, least_cosine)
        except (sqlite3.Error, ValueError) as error:
            self._on_error(error)
            return []
        condition, values = scope.sql()
        sql = f"SELECT row FROM findings WHERE id = :id AND digest = :digest AND {condition}"
        found: list[int] = []
        for near in nearest:
            rows = db.execute(sql, {**values, "id": near.id, "digest": near.digest})
            found += [row for (row,) in rows]
            if len(found) >= most:
                break
        return found

    def measure(self, hits: list[Hit]) -> dict[int, Similarity]:
        """The similarity of each candidate that is embedded, by its row."""
        try:
            stored = {hit.row: self._store.vectors_of(hit) for hit in hits}
        except (sqlite3.Error, ValueError):
            stored = {}  # `nearest_rows` has met the same error, and noted it
        self._vectors_by_row = {row: found for row, found in stored.items() if found is not None}
        return self._similarities(self._query)

    def measure_with_feedback(self, best_first: list[PartScore]) -> dict[int, Similarity]:
        """Measure the same candidates again, with the query moved towards the best parts.

        Those say in the project's words what the query says in the user's.
        """
        best = [
            self._vectors_by_row[part.hit.row][part.number]
            for part in best_first[:_FEEDBACK_PARTS]
            if part.hit.row in self._vectors_by_row
        ]
        if not best:
            return self._similarities(self._query)
        return self._similarities(unit(self._query + np.mean(best, axis=0)))

    def _similarities(self, moved_query: Vectors) -> dict[int, Similarity]:
        similarities = {}
        for row, vectors in self._vectors_by_row.items():
            whole = unit(vectors.sum(axis=0))
            similarities[row] = Similarity(
                closeness=self._closeness(vectors, self._query),
                feedback_similarity=self._closeness(vectors, moved_query),
                whole_feedback_similarity=self._closeness(whole[np.newaxis], moved_query)[0],
            )
        return similarities

    def _closeness(self, vectors: Vectors, query: Vectors) -> list[float]:
        return ((vectors @ query - self._chance) / (1 - self._chance)).tolist()


def _texts(record: Record, layouts: list[PartLayout]) -> list[str]:
    """What the model reads for each part. A captured text's subject only repeats its words."""
    if record.is_lesson():
        text = f"{record.entry.subject} {record.field(lessons.WHEN) or ''}"
        return [well_formed(text[:LONGEST_EMBEDDED])]
    subject = "" if record.is_captured() else record.entry.subject
    texts = []
    for layout in layouts:
        pieces = [subject, layout.heading, record.entry.body[layout.start : layout.end]]
        texts.append(well_formed(": ".join(filter(None, pieces))[:LONGEST_EMBEDDED]))
    return texts


def _matrix(data: bytes, parts: int) -> NDArray[np.int8]:
    """Stored vectors, with a row for each part."""
    return np.frombuffer(data, np.int8).reshape(parts, -1)
