"""Reading changed files into the index, a slice at a time, so that any stop keeps the work done."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Callable

from mailbox_vault.core import names
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.limits import SHORT_ANSWER
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.filenames import agent_of
from mailbox_vault.memory.formats.parts import LONGEST, Part, split
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.user_words import is_prompt
from mailbox_vault.memory.search import mentions, passages, slices, wishes
from mailbox_vault.memory.search.changes import Changes, FolderState, folder_of
from mailbox_vault.memory.search.substance import GRAMMAR
from mailbox_vault.memory.search.words import Stemmer
from mailbox_vault.memory.store.snapshot import Snapshot

_LONGEST_BODY = 4 << 20
"""Characters beyond these are not indexed."""
_SECONDS_BETWEEN_COMMITS = 0.5
_FEWEST_FILES = 20
"""This many files are opened, however late it is."""
_COARSE_TIME_BITS = 20
"""A file's time is noted without this many bits of its nanoseconds: to about a millisecond."""

# Stems with which a text gives a reason, a limit or a warning, rather than an account.
_EXPLAINING = frozenset(
    """always avoid becaus but cannot caus due howev instead must never no not onli otherwis prevent
    rather sinc so t unless why without""".split()  # noqa: SIM905
)
_EXPLAINING_BONUS = 0.2
"""What a part gains if it has enough of those stems."""
_ENOUGH_EXPLAINING = 3
"""That many of them bring the whole gain."""
_CODE_PENALTY = 0.3
"""What a part loses if it is all code or table. The agent can read the code itself."""
_PROSE_POWER = 0.3
"""A captured part's worth grows with this power of the share of its words that are grammar."""
_USUAL_GRAMMAR = 0.3
_LEAST_GRAMMAR = 0.1
"""This is added to each share, so that a text without grammar still counts."""
_FREE_WORDS = 5
_LONGEST_LEAD_IN = 200
"""A shorter part that ends in a colon only introduces the next, and is worth nothing."""


def update(
    db: sqlite3.Connection,
    snapshot: Snapshot,
    changes: Changes,
    timeout: float,
    progress: Callable[[int, int], None] | None,
) -> bool:
    """Take the changes in, for about `timeout` seconds. Gives whether all were."""
    db.execute("PRAGMA cache_size = -64000")  # in KiB; the default slows a large build down
    indexer = _Indexer(db, snapshot, timeout)
    folders = {*changes.folders, *map(folder_of, changes.stale)}
    final_states = {folder: _final_state(db, changes, folder) for folder in folders}
    for folder in folders:  # until all is read, they count as changed
        _note_folder(db, folder, FolderState())
    for file in changes.gone:
        indexer.remove_file(file)

    newest_first = sorted(changes.stale, key=lambda file: file.rpartition("/")[2], reverse=True)
    for number, file in enumerate(newest_first, 1):
        is_late = number > _FEWEST_FILES and indexer.is_late()
        if is_late or not indexer.read_file(file, changes.stale[file]):
            indexer.commit()
            return False
        if progress:
            progress(number, len(newest_first))

    with_unread_files = {folder_of(file) for file in changes.stale if file in snapshot.problems}
    for folder, state in final_states.items():
        if not state:
            db.execute("DELETE FROM folders WHERE folder = ?", [os.fsencode(folder)])
        elif folder in with_unread_files:
            _note_folder(db, folder, FolderState(state.signature))
        else:
            _note_folder(db, folder, state)
    indexer.commit()
    return True


def _final_state(db: sqlite3.Connection, changes: Changes, folder: str) -> FolderState | None:
    """What to note for a folder once all is read, or None if it is gone."""
    if folder in changes.folders:
        return changes.folders[folder]
    # Only a file in it has changed, so its signature holds and its digest is unknown.
    sql = "SELECT signature FROM folders WHERE folder = ?"
    noted = db.execute(sql, [os.fsencode(folder)]).fetchone()
    return FolderState(noted[0]) if noted else None


def _note_folder(db: sqlite3.Connection, folder: str, state: FolderState) -> None:
    values = [os.fsencode(folder), state.signature, state.digest]
    db.execute("REPLACE INTO folders VALUES (?, ?, ?)", values)


class _Indexer:
    """Writes files' findings into the index until its time is up."""

    def __init__(self, db: sqlite3.Connection, snapshot: Snapshot, timeout: float) -> None:
        self._db = db
        self._snapshot = snapshot
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._has_added_a_slice = False
        self._last_commit = time.monotonic()
        self._stemmer: Stemmer | None = None
        self._pending_words: list[tuple[int | None, str, str, str]] = []
        """Rows for the table `words`, which the next commit inserts."""

    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def read_file(self, file: str, signature: str) -> bool:
        """Index the file's new slices, and drop those that it has lost. False if time ran out."""
        self._note_file(file, "", time.time_ns())  # until all is read, it counts as changed
        sql = "SELECT hash, slice FROM slices WHERE file = ?"
        ids_by_hash = dict(self._db.execute(sql, [os.fsencode(file)]))
        current = set()
        for piece in slices.split_file(self._snapshot, file):
            if piece.hash in ids_by_hash:
                moved = "UPDATE slices SET start = ?, end = ? WHERE slice = ?"
                self._db.execute(moved, [piece.start, piece.end, ids_by_hash[piece.hash]])
            elif self._has_added_a_slice and self.is_late():
                return False
            else:
                ids_by_hash[piece.hash] = self._add_slice(file, piece)
            current.add(ids_by_hash[piece.hash])
            if time.monotonic() > self._last_commit + _SECONDS_BETWEEN_COMMITS:
                self.commit()
        self._remove_slices(file, keep=current)
        if file in self._snapshot.problems:
            signature = ""
        stamp = file_stamp(self._snapshot.location.path(file))
        self._note_file(file, signature, stamp.modified_ns if stamp else 0)
        return True

    def remove_file(self, file: str) -> None:
        self._remove_slices(file, keep=set())
        self._db.execute("DELETE FROM files WHERE file = ?", [os.fsencode(file)])

    def commit(self) -> None:
        # Together, because FTS5 writes out what it has whenever another statement comes between.
        sql = "INSERT INTO words (rowid, subject, asked, body) VALUES (?, ?, ?, ?)"
        self._db.executemany(sql, self._pending_words)
        self._db.commit()
        self._pending_words = []
        self._last_commit = time.monotonic()

    def _note_file(self, file: str, signature: str, modified_ns: int) -> None:
        modified = modified_ns >> _COARSE_TIME_BITS
        values = [os.fsencode(file), os.fsencode(folder_of(file)), signature, modified]
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", values)

    def _add_slice(self, file: str, piece: slices.Slice) -> int:
        """Index a slice's findings, and give its id."""
        if not self._has_added_a_slice:  # the time starts anew, so every search makes progress
            self._has_added_a_slice = True
            self._deadline = time.monotonic() + self._timeout
        values = [os.fsencode(file), piece.hash, piece.start, piece.end]
        added = self._db.execute("INSERT INTO slices VALUES (NULL, ?, ?, ?, ?)", values)
        slice_id = added.lastrowid or 0
        for record in self._snapshot.parse(file, piece.text()):
            self._add_or_move(record, slice_id)
            prompt = passages.stating_prompt(record)
            if prompt:
                self._add_or_move(prompt, slice_id, _found_by(prompt, record))
        return slice_id

    def _add_or_move(self, record: Record, slice_id: int, found_by: str = "") -> None:
        digest = slices.digest(record)
        if not self._move_finding(record, digest, slice_id):
            self._add_finding(record, digest, slice_id, found_by)

    def _remove_slices(self, file: str, keep: set[int]) -> None:
        db = self._db
        indexed = db.execute("SELECT slice FROM slices WHERE file = ?", [os.fsencode(file)])
        for slice_id in {slice_id for (slice_id,) in indexed} - keep:
            rows = db.execute("SELECT row FROM findings WHERE slice = ?", [slice_id]).fetchall()
            db.executemany("DELETE FROM words WHERE rowid = ?", rows)
            for table in ("findings", "layouts", "mentions", "statements"):
                db.executemany(f"DELETE FROM {table} WHERE row = ?", rows)
            db.execute("DELETE FROM slices WHERE slice = ?", [slice_id])

    def _move_finding(self, record: Record, digest: str, slice_id: int) -> bool:
        """Move a finding to this slice if its file held it before. Gives whether it did.

        That way an append costs only what it adds.
        """
        indexed = self._db.execute(
            """SELECT row, slice FROM findings CROSS JOIN slices USING (slice)
            WHERE id = ? AND digest = ? AND file = ?""",
            [record.id, digest, os.fsencode(record.file)],
        ).fetchone()
        if not indexed:
            return False
        row, former_slice_id = indexed
        self._db.execute(
            "UPDATE findings SET slice = ?, position = ?, time = ? WHERE row = ?",
            [slice_id, record.position, record.time.timestamp(), row],
        )
        # The former slice is no longer whole, so no text may be taken for it.
        self._db.execute("UPDATE slices SET hash = '' WHERE slice = ?", [former_slice_id])
        return True

    def _add_finding(self, record: Record, digest: str, slice_id: int, found_by: str) -> None:
        """Index a finding, or a prompt, which is one part and is `found_by` other words."""
        body = found_by or record.entry.body[:_LONGEST_BODY]
        learned_from = ""
        if record.is_lesson():  # it ranks as a written finding does, whose body is its `when`
            body = record.field(lessons.WHEN) or ""
            learned_from = record.field(lessons.ANSWER) or record.id
        is_captured = record.is_captured() and not learned_from
        parts = [Part(0, len(body), body, "")]
        if not (found_by or learned_from):
            parts = _parts(body, is_captured=is_captured)
        # A title lies between two parts, and its words go with the part below it.
        starts = [0, *(part.end for part in parts[:-1])]
        texts = [body[start : part.end] for start, part in zip(starts, parts, strict=True)]

        self._stemmer = self._stemmer or Stemmer()
        all_texts = ["" if found_by else record.entry.subject, record.field("asked") or "", *texts]
        subject, asked, *part_stems = self._stemmer.lines(map(well_formed, all_texts))
        length = sum(stems.count(" ") + 1 for stems in (subject, asked, *part_stems) if stems)
        row = self._db.execute(
            "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                record.id,
                digest,
                slice_id,
                record.position,
                os.fsencode(names.fold(agent_of(record.file))),
                record.time.timestamp(),
                is_captured,
                length,
                len(parts),
                learned_from,
            ],
        ).lastrowid
        self._pending_words.append((row, subject, asked, "\n".join(part_stems)))
        if is_prompt(record):
            topic = wishes.topic_of(self._stemmer.lines([passages.quote(record)])[0])
            self._db.execute("INSERT INTO statements VALUES (?, ?)", [row, topic])

        layout = []
        for part, stems in zip(parts, part_stems, strict=True):
            worth = _worth(part.text, stems, is_alone=len(parts) == 1)
            if is_captured:
                worth *= _prose_factor(stems)
            layout.append([part.start, part.end, round(worth, 2), part.heading])
        self._db.execute("INSERT INTO layouts VALUES (?, ?)", [row, json.dumps(layout)])
        mentioned = mentions.in_finding(record, texts, self._snapshot.location)
        self._db.executemany(
            "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?, ?)",
            [(one.name, one.path, row, one.part, one.among) for one in mentioned],
        )


def _found_by(prompt: Record, answer: Record) -> str:
    """What the user stated, and a short answer, which may name what that was about."""
    reply = answer.entry.body if len(answer.entry.body) <= SHORT_ANSWER else ""
    return f"{passages.quote(prompt)} {reply}"


def _parts(body: str, *, is_captured: bool) -> list[Part]:
    """The parts of a long text, or of a captured one with headings. Any other text is one part."""
    if len(body) > LONGEST or (is_captured and "\n#" in body):
        parts = split(body)
        if len(parts) > 1:
            return parts
    return [Part(0, len(body), body, "")]


def _worth(text: str, stems: str, *, is_alone: bool) -> float:
    """How likely a part is to hold something that the code itself would not say. Usually 1."""
    if not is_alone and len(text) < _LONGEST_LEAD_IN and text.rstrip("*").endswith(":"):
        return 0  # "Here is a summary of the changes:"
    explaining = list(filter(_EXPLAINING.__contains__, stems.split()))
    gain = _EXPLAINING_BONUS * (min(len(explaining), _ENOUGH_EXPLAINING) / _ENOUGH_EXPLAINING)
    loss = _CODE_PENALTY * _code_length(text) / max(len(text), 1)
    return (1 + gain) * (1 - loss)


def _prose_factor(stems: str) -> float:
    """1 for sentences, and less for a text with little grammar, such as a list of changed files."""
    words = stems.split()
    grammar = len([word for word in words if word in GRAMMAR]) / (len(words) + _FREE_WORDS)
    share = (_LEAST_GRAMMAR + grammar) / (_LEAST_GRAMMAR + _USUAL_GRAMMAR)
    return float(min(share, 1) ** _PROSE_POWER)


def _code_length(text: str) -> int:
    """How many characters are in lines that look like code or a table."""
    length = 0
    is_fenced = False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            is_fenced = not is_fenced
            length += len(line)
        elif is_fenced or line.startswith(("\t", "    ", "|")) or line.endswith(("{", "}", ";")):
            length += len(line)
    return length
