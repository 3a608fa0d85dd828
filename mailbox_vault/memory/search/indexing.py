"""Reading changed files into the index, a slice at a time, so that any stop keeps the work done."""

from __future__ import annotations

import json
import os
import time

from mailbox_vault.core import names
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.formats.filenames import agent_of
from mailbox_vault.memory.formats.parts import LONGEST, Part, split
from mailbox_vault.memory.search import mentions, slices
from mailbox_vault.memory.search.words import Stemmer

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mailbox_vault.memory.search.changes import Changes
    from mailbox_vault.memory.search.index import Progress
    from mailbox_vault.memory.store.snapshot import Record, Snapshot

_MOST_INDEXED = 4 << 20
_COMMIT_SECONDS = 0.5
_LEAST_FILES = 20
# Words with which a text gives a reason, a limit or a warning, rather than an account.
_EXPLAINING = frozenset(
    """always avoid becaus but cannot caus due howev instead must never no not onli otherwis prevent
    rather sinc so t unless why without""".split()  # noqa: SIM905
)
_LEAD_IN = 120
_EXPLAINS, _IS_CODE = 0.2, 0.3


def update(
    db: sqlite3.Connection,
    snapshot: Snapshot,
    changes: Changes,
    timeout: float,
    progress: Progress | None,
) -> bool:
    """Whether all was read in about `timeout` seconds."""
    db.execute("PRAGMA cache_size = -64000")  # in KiB; the default slows a large build down
    reading = _Reading(db, snapshot, timeout)
    # Until all is read, these folders count as changed.
    folders = {*changes.folders, *(file.rpartition("/")[0] for file in changes.stale)}
    rows = [[os.fsencode(folder)] for folder in folders]
    signature = "SELECT signature, '' FROM folders WHERE folder = ?"
    kept = {folder: db.execute(signature, [os.fsencode(folder)]).fetchone() for folder in folders}
    db.executemany("REPLACE INTO folders VALUES (?, '', '')", rows)
    for file in changes.gone:
        reading.keep_only(file, set())
        db.execute("DELETE FROM files WHERE file = ?", [os.fsencode(file)])
    newest_first = sorted(changes.stale, key=lambda file: file.rpartition("/")[2], reverse=True)
    for done, file in enumerate(newest_first, 1):
        is_late = done > _LEAST_FILES and time.monotonic() > reading.deadline
        if is_late or not reading.read(file, changes.stale[file]):
            reading.commit()
            return False
        if progress:
            progress(done, len(newest_first))
    unread = {file.rpartition("/")[0] for file in changes.stale if file in snapshot.problems}
    for folder in folders:
        if now := changes.folders.get(folder, kept[folder]):
            values = [os.fsencode(folder), now[0], "" if folder in unread else now[1]]
            db.execute("REPLACE INTO folders VALUES (?, ?, ?)", values)
        else:
            db.execute("DELETE FROM folders WHERE folder = ?", [os.fsencode(folder)])
    reading.commit()
    return True


class _Reading:
    def __init__(self, db: sqlite3.Connection, snapshot: Snapshot, timeout: float) -> None:
        self.db, self.snapshot, self.timeout = db, snapshot, timeout
        self.deadline = time.monotonic() + timeout
        self.stemmer: Stemmer | None = None
        self.words: list[tuple[int | None, str, str, str]] = []
        self.has_begun = False
        """The time starts anew with the first new slice, so that every search makes progress."""
        self.committed = time.monotonic()

    def read(self, file: str, signature: str) -> bool:
        """False if time ran out."""
        name = os.fsencode(file)
        self._note(file, "", time.time_ns())
        known = dict(self.db.execute("SELECT hash, slice FROM slices WHERE file = ?", [name]))
        current = set()
        for hash, start, end, text in slices.of(self.snapshot, file):
            if slice := known.get(hash):
                moved = "UPDATE slices SET start = ?, end = ? WHERE slice = ?"
                self.db.execute(moved, [start, end, slice])
            elif self.has_begun and time.monotonic() > self.deadline:
                return False
            else:
                if not self.has_begun:
                    self.has_begun, self.deadline = True, time.monotonic() + self.timeout
                added = "INSERT INTO slices VALUES (NULL, ?, ?, ?, ?)"
                slice = self.db.execute(added, [name, hash, start, end]).lastrowid or 0
                known[hash] = slice
                for record in self.snapshot.parse(file, text()):
                    self._take(record, slice)
            current.add(slice)
            if time.monotonic() > self.committed + _COMMIT_SECONDS:
                self.commit()
        self.keep_only(file, current)
        try:
            changed = os.stat(self.snapshot.location.path(file)).st_mtime_ns
        except OSError:
            changed = 0
        self._note(file, "" if file in self.snapshot.problems else signature, changed)
        return True

    def commit(self) -> None:
        # Together, because FTS5 writes out what it has whenever another statement comes between.
        added = "INSERT INTO words (rowid, subject, asked, body) VALUES (?, ?, ?, ?)"
        self.db.executemany(added, self.words)
        self.db.commit()
        self.words, self.committed = [], time.monotonic()

    def keep_only(self, file: str, current: set[int]) -> None:
        known = self.db.execute("SELECT slice FROM slices WHERE file = ?", [os.fsencode(file)])
        for slice in {slice for (slice,) in known} - current:
            rows = self.db.execute("SELECT row FROM findings WHERE slice = ?", [slice]).fetchall()
            self.db.executemany("DELETE FROM words WHERE rowid = ?", rows)
            for table in ("findings", "layouts", "mentions"):
                self.db.executemany(f"DELETE FROM {table} WHERE row = ?", rows)
            self.db.execute("DELETE FROM slices WHERE slice = ?", [slice])

    def _note(self, file: str, signature: str, changed: int) -> None:
        values = [os.fsencode(file), os.fsencode(file.rpartition("/")[0]), signature, changed >> 20]
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", values)

    def _take(self, record: Record, slice: int) -> None:
        """A finding that its file held before is only moved, so an append costs what it adds."""
        digest, when = slices.digest(record), record.time.timestamp()
        same = self.db.execute(
            """SELECT row, slice FROM findings CROSS JOIN slices USING (slice)
            WHERE id = ? AND digest = ? AND file = ?""",
            [record.id, digest, os.fsencode(record.file)],
        ).fetchone()
        if same:
            moved = "UPDATE findings SET slice = ?, position = ?, time = ? WHERE row = ?"
            self.db.execute(moved, [slice, record.position, when, same[0]])
            self.db.execute("UPDATE slices SET hash = '' WHERE slice = ?", [same[1]])
            return
        body = record.entry.body[:_MOST_INDEXED]
        has_sections = record.is_captured() and "\n#" in body
        parts = split(body) if len(body) > LONGEST or has_sections else []
        parts = parts if len(parts) > 1 else [Part(0, len(body), body, "")]
        # A title lies between two parts, and its words go with the part below it.
        starts = [0, *(part.end for part in parts)]
        texts = [body[start : part.end] for start, part in zip(starts, parts, strict=False)]
        self.stemmer = self.stemmer or Stemmer()
        head = [record.entry.subject, record.field("asked") or ""]
        subject, asked, *lines = self.stemmer.lines(map(well_formed, head + texts))
        length = sum(text.count(" ") + 1 for text in (subject, asked, *lines) if text)
        agent = os.fsencode(names.fold(agent_of(record.file)))
        values = [record.id, digest, slice, record.position, agent, when]
        row = self.db.execute(
            "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*values, record.is_captured(), length, len(parts)],
        ).lastrowid
        self.words.append((row, subject, asked, "\n".join(lines)))
        layout = [
            [part.start, part.end, _worth(part.text, line, is_alone=len(parts) == 1), part.heading]
            for part, line in zip(parts, lines, strict=True)
        ]
        self.db.execute("INSERT INTO layouts VALUES (?, ?)", [row, json.dumps(layout)])
        named = mentions.in_finding(record, texts, self.snapshot.location)
        rows = [(name, path, row, part, among) for name, path, part, among in named]
        self.db.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?, ?)", rows)


def _worth(text: str, stems: str, *, is_alone: bool) -> float:
    """How likely a part is to hold something that the code itself would not say."""
    if not is_alone and len(text) < _LEAD_IN and text.rstrip("*").endswith(":"):
        return 0  # "Here is a summary of the changes:"
    reasons = min(sum(map(_EXPLAINING.__contains__, stems.split())), 3) / 3
    code, fenced = 0, False
    for line in text.split("\n"):
        is_fence = line.lstrip().startswith("```")
        fenced ^= is_fence
        if fenced or is_fence or line.startswith(("\t", "    ", "|")) or line[-1:] in "{};":
            code += len(line)
    return round((1 + _EXPLAINS * reasons) * (1 - _IS_CODE * code / max(len(text), 1)), 2)
