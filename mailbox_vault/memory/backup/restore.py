"""Merging a copy of a file into the vault, without losing anything on either side."""

from __future__ import annotations

import os
from collections.abc import Iterable

from mailbox_vault.core import files, names
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import MailboxError, NotFoundError, reason
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted, well_formed
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, Unit, unit_of
from mailbox_vault.memory.backup.versions import first_key
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import (
    HISTORIES,
    MARKER_END,
    SNAPSHOT_END,
    history_of,
    holds_entries,
    is_captured,
    is_daily,
    ledger_for,
)
from mailbox_vault.memory.formats.parser import TORN, Entry
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.documents import is_among, keep_version, replace_document, versions
from mailbox_vault.memory.store.ledger import target
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.store.writer import Notify, Writer


class Restorer:
    """Takes copies, newest first. Without a writer it only notes what the vault would gain.

    What was removed on purpose stays out, except that `undoing` takes back what was cleared.
    """

    def __init__(
        self, location: Location, writer: Writer | None = None, *, undoing: bool = False
    ) -> None:
        self._removals = Tombstones(location)
        self._undoing = undoing
        self._location = location
        self._writer = writer
        self._documents_seen: set[str] = set()
        self._mailboxes: dict[str, Mailbox] = {}
        self._ids: dict[str, set[str]] = {}
        self.gains: dict[str, str] = {}
        self.failures: list[str] = []

    def take_all(self, found: Iterable[tuple[str, str]]) -> None:
        """Take each file from its copy. One that cannot be read costs that file only."""
        # The ledger last, because its lines wait for their findings.
        for file, copy in sorted(found, key=lambda pair: pair[0] == ledger_for(pair[0])):
            try:
                self._take(file, copy)
            except OSError as error:
                self.failures.append(f"{file} ({reason(error)})")

    def _take(self, file: str, copy: str) -> None:
        folder, _, inside = file.partition("/")
        if inside:
            file = f"{self._mailbox(folder).name}/{inside}"
        name = file.rpartition("/")[2]
        data = files.read_bytes(copy)
        present = self._bytes(file)
        if filenames.kind(file) == filenames.WHOLE and not self._wants_whole(file, as_text(data)):
            return
        if name in HISTORIES and file.count("/") <= 1:
            self._take_document(file, copy, decode(data).strip("\n"))
        elif data == present and not self._undoing:
            return
        elif file == ledger_for(file):
            self._take_lines(file, as_text(data))
        elif holds_entries(file):
            self._take_entries(file, data)
        elif data == present:
            return
        elif present is None:
            self._put(file, data, "the file")
        elif not name.endswith((MARKER_END, SNAPSHOT_END)):
            beside = f"{file}.{short_hash(data)}.restored"
            if self._bytes(beside) is None:
                self._put(beside, data, "a version of the file")
                if self._writer:
                    self._writer.notify(f"{file} has changed, so its copy is now {beside}.")

    def _take_entries(self, file: str, data: bytes) -> None:
        present = _untorn(as_text(self._bytes(file) or b""))
        copied = _untorn(as_text(data))
        wanted = self._wanted(file, [unit_of(file, entry) for entry in copied])
        missing = [
            entry
            for entry in _lacking(present, copied)
            if unit_of(file, entry).key in wanted and not self._was_moved(file, entry)
        ]
        is_history = file.rpartition("/")[2] in HISTORIES.values()
        gain = counted(len(missing), "version" if is_history else "finding")
        if len(missing) == len(copied) and self._bytes(file) is None:
            self._put(file, data, gain)
        elif missing:
            self._append(file, "".join(entry.text() for entry in missing), gain)

    def _wanted(self, file: str, units: list[Unit]) -> set[str]:
        if self._undoing:
            self._removals.reverse(file, [unit.key for unit in units])
            self._removals.save()
        return {unit.key for unit in units if not self._removals.holds(file, unit)}

    def _wants_whole(self, file: str, text: str) -> bool:
        return not self._removals.has_for_good(first_key(file, text))

    def _was_moved(self, file: str, entry: Entry) -> bool:
        """Whether one of our entries now stands in another of the mailbox's files."""
        folder, _, inside = file.partition("/")
        if inside and folder not in self._ids:
            reader, others = Reader(self._location), self._mailbox(folder).finding_files()
            self._ids[folder] = {record.id for f in others for record in reader.records(f)}
        return str(entry.fields.get("id")) in self._ids.get(folder, ())

    def _take_lines(self, file: str, text: str) -> None:
        have = Content(file, as_text(self._bytes(file) or b"")).units
        copied = Content(file, text).units
        wanted = self._wanted(file, list(copied.values())) - have.keys()
        reader = Reader(self._location)
        missing = [unit.text.strip() for key, unit in copied.items() if key in wanted]
        # A line waits for its finding, so that deleting a dangling one is not undone.
        if missing := [line for line in missing if (to := target(line)) and reader.find(*to)]:
            self._append(file, "\n".join(missing) + "\n", counted(len(missing), "line"))

    def _take_document(self, file: str, copy: str, text: str) -> None:
        is_latest = file not in self._documents_seen
        self._documents_seen.add(file)
        present = self._text(file).strip("\n")
        if present == text or not text.strip():
            return
        here = versions(self._text(history_of(file)))
        there = versions(files.read_text(_history_beside(file, copy)))
        rolled_back = any(version.text == present for version in there) and not any(
            version.text == text and version not in there for version in here
        )
        if not present.strip() or (is_latest and rolled_back):
            self.gains[file] = "the latest text"
            if self._writer and present.strip():
                replace_document(self._writer, file, text)
            elif self._writer:
                self._writer.replace(file, files.read_bytes(copy))
        elif not is_among(text, here + there):
            # Editing our text by hand loses nothing, but a worktree's text has no other home.
            if self._writer or not copy.endswith(safety_copies.SUFFIX):
                self.gains[history_of(file)] = "1 version"
            if self._writer:
                keep_version(self._writer, file, text)

    def _put(self, file: str, data: bytes, gain: str) -> None:
        self.gains[file] = gain
        if self._writer:
            # Without its copy, a repair could take a whole file for one that git put there.
            is_watched = filenames.kind(file) == filenames.WHOLE and self._location.is_untracked()
            self._writer.replace(file, data, copy=is_watched)
            self._copy_again(file)

    def _append(self, file: str, text: str, gain: str) -> None:
        self.gains[file] = gain
        if self._writer:
            if well_formed(text) == text:
                self._writer.append(file, text, copy=False)
            else:  # in a code page, whose bytes are kept as they are
                whole = f"{as_text(self._bytes(file) or b'')}\n{text}"
                self._writer.replace(file, as_bytes(whole), copy=False)
            self._copy_again(file)

    def _copy_again(self, file: str) -> None:
        """What came from a cleared mailbox or a worktree needs a current safety copy too."""
        holds_findings = is_daily(file.rpartition("/")[2]) or is_captured(file)
        if holds_findings and holds_entries(file) and not self._location.is_untracked():
            kept = [
                e
                for copy in safety_copies.current_texts(self._location, file)
                for e in _untorn(copy)
            ]
            entries = _untorn(self._text(file))
            if text := "".join(entry.text() for entry in _lacking(kept, entries)):
                safety_copies.keep(
                    self._location, safety_copies.CURRENT, file, lambda p: files.append(p, text)
                )

    def _mailbox(self, folder: str) -> Mailbox:
        if folder not in self._mailboxes:
            self._mailboxes[folder] = Mailbox(self._location, folder)
        return self._mailboxes[folder]

    def _bytes(self, file: str) -> bytes | None:
        try:
            return files.read_bytes(self._location.path(file))
        except FileNotFoundError:
            return None

    def _text(self, file: str) -> str:
        return files.read_text(self._location.path(file))


def _untorn(text: str) -> list[Entry]:
    return [entry for entry in entries_in(text) if entry.flaw != TORN]


def _lacking(present: list[Entry], copied: list[Entry]) -> list[Entry]:
    """The copied entries that are not present, neither as they were nor edited.

    An edited one must not come back: it would get a new id, which no retraction names.
    """
    have, known = set(map(_key, present)), set(map(_key, copied))
    edited = {(e.subject, e.time_text) for e in present if _key(e) not in known and _is_timed(e)}
    return [
        entry
        for entry in copied
        if _key(entry) not in have and (entry.subject, entry.time_text) not in edited
    ]


def _is_timed(entry: Entry) -> bool:
    """Whether it is another tool's, stamped so exactly that subject and time tell it apart."""
    text = entry.time_text or ""
    return not entry.ours and text.count(":") >= 2 and parse_time(text) is not None


def _key(entry: Entry) -> object:
    id = entry.fields.get("id")
    return id if isinstance(id, str) else (entry.time_text, entry.subject, entry.body)


def _history_beside(file: str, copy: str) -> str:
    suffix = safety_copies.SUFFIX if copy.endswith(safety_copies.SUFFIX) else ""
    return os.path.join(os.path.dirname(copy), HISTORIES[file.rpartition("/")[2]] + suffix)


def restore(location: Location, agent: str, notify: Notify) -> list[str]:
    """Merge the safety copies into the vault, and give the files that gained something.

    `all` takes every mailbox, but leaves what was cleared on purpose.
    """
    repaired = repair(location, notify)
    if not _copies_for(location, agent):
        if Mailbox(location, agent).exists():
            return []
        raise NotFoundError(
            f"there are no safety copies for {names.clean(agent)} in "
            f"{safety_copies.places(location)[0]}. "
            "Check the name; what was committed can be had back with git."
        )
    with Writer(location, notify) as writer:
        recovery = Restorer(location, writer, undoing=names.fold(agent) != names.EVERYONE)
        recovery.take_all(_copies_for(location, agent))
    repair(location, notify)  # which gives what came back a current copy
    if recovery.failures:
        raise MailboxError(
            f"could not restore {', '.join(recovery.failures[:5])}. All else is back; "
            "correct that and restore again."
        )
    return list(dict.fromkeys([*repaired, *recovery.gains]))


def _copies_for(location: Location, agent: str) -> list[tuple[str, str]]:
    everyone = names.fold(agent) == names.EVERYONE
    mailbox = Mailbox(location, agent)
    own, shared = [], []
    for generation in safety_copies.generations(location):
        for file, path in safety_copies.copied_files(generation):
            if "/" not in file:
                shared.append((file, path))
            elif (
                os.path.basename(generation) == safety_copies.CURRENT
                if everyone
                else mailbox.owns(file)
            ):
                own.append((file, path))
    # Without the ledger, findings that were withdrawn would come back as true.
    return own + shared if own or everyone or mailbox.exists() else []
