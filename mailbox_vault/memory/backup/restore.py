"""`restore`: merging copies of files into the vault, without losing anything on either side."""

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
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.eraser import Eraser
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, Unit, joined
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import HISTORIES, MARKER_END, SNAPSHOT_END
from mailbox_vault.memory.store import documents, safety_copies
from mailbox_vault.memory.store.branch_overlay import is_rolled_back
from mailbox_vault.memory.store.ledger import finding_of_line
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.store.writer import Notify, Writer
from mailbox_vault.memory.work import removal

_MOST_FAILURES_NAMED = 5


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
            f"{location.store()}. "
            "Check the name; what was committed can be had back with git."
        )
    with Writer(location, notify) as writer:
        restorer = Restorer(location, writer, undoing=names.fold(agent) != names.EVERYONE)
        restorer.take_all(_copies_for(location, agent))
    removal.bring_back(location, agent)
    repair(location, notify)  # which gives what came back a current copy
    if restorer.failures:
        raise MailboxError(
            f"could not restore {', '.join(restorer.failures[:_MOST_FAILURES_NAMED])}. "
            "All else is back; correct that and restore again."
        )
    return list(dict.fromkeys([*repaired, *restorer.gains]))


def _copies_for(location: Location, agent: str) -> list[tuple[str, str]]:
    """The file and the path of each copy to restore, newest first."""
    is_everyone = names.fold(agent) == names.EVERYONE
    mailbox = Mailbox(location, agent)
    own = []
    shared = []
    for tree in safety_copies.generations(location):
        for file, path in safety_copies.copied_files(tree.top):
            is_wanted = not tree.is_cleared if is_everyone else mailbox.owns(file)
            if "/" not in file:
                shared.append((file, path))
            elif is_wanted:
                own.append((file, path))
    if not (own or is_everyone or mailbox.exists()):
        return []
    # Without the shared ledger, findings that were withdrawn would come back as true.
    return own + shared


class Restorer:
    """Takes copies, newest first. Without a writer it only notes what the vault would gain.

    What was removed on purpose stays out, except that `undoing` takes back what was cleared.
    """

    def __init__(
        self, location: Location, writer: Writer | None = None, *, undoing: bool = False
    ) -> None:
        self._location = location
        self._writer = writer
        self._undoing = undoing
        self._removals = Tombstones(location)
        self._eraser = Eraser(location, self._removals.forgotten())
        self._documents_seen: set[str] = set()
        self._cleared_orders: set[str] = set()
        self._mailboxes: dict[str, Mailbox] = {}
        self._ids_by_folder: dict[str, set[str]] = {}
        self.gains: dict[str, str] = {}
        """For each of the vault's files that gained something, what that is."""
        self.failures: list[str] = []

    def take_all(self, copies: Iterable[tuple[str, str]]) -> None:
        """Take each file from the path beside it. One that cannot be read costs that file only."""
        # Ledgers last, because a line is taken only once its finding is there.
        for file, path in sorted(copies, key=lambda copy: _is_ledger(copy[0])):
            try:
                self._take(file, path)
            except OSError as error:
                self.failures.append(f"{file} ({reason(error)})")

    def _take(self, file: str, path: str) -> None:
        folder, _, inside = file.partition("/")
        if inside:
            file = f"{self._mailbox(folder).name}/{inside}"
        data = files.read_bytes(path)
        present = self._bytes(file)
        left = self._eraser.text(file, as_text(data))
        if left is None:
            return
        if left != as_text(data):
            data = as_bytes(left)
        if filenames.is_document(file) and file.count("/") <= 1:
            self._take_document(file, path, data)
        elif data == present and not self._undoing:
            return
        elif _is_ledger(file):
            self._take_lines(file, data)
        elif filenames.holds_entries(file):
            self._take_entries(file, data)
        elif present is None:
            self._put(file, data, "the file")
        elif data != present and not file.endswith((MARKER_END, SNAPSHOT_END)):
            self._put_beside(file, data)

    def _take_entries(self, file: str, data: bytes) -> None:
        copied = Content(file, as_text(data))
        lost = [unit for unit in self._lost_units(copied) if not self._was_moved(file, unit)]
        is_history = file.rpartition("/")[2] in HISTORIES.values()
        gain = counted(len(lost), "version" if is_history else "finding")
        if len(lost) == len(copied.units) and self._bytes(file) is None:
            self._put(file, data, gain)
        elif lost:
            self._append(file, joined(lost), gain)

    def _take_lines(self, file: str, data: bytes) -> None:
        reader = Reader(self._location)
        lost = []
        for unit in self._lost_units(Content(file, as_text(data))):
            # A line whose finding is missing stays out, so that deleting it is not undone.
            finding = finding_of_line(unit.text)
            if finding and reader.find(*finding):
                lost.append(unit)
        if lost:
            self._append(file, joined(lost), counted(len(lost), "line"))

    def _lost_units(self, copied: Content) -> list[Unit]:
        """The copy's units that the vault lacks, and that nobody removed on purpose."""
        file = copied.file
        if self._undoing:
            self._removals.undo(file, copied.units)
            self._removals.save()
        lost = self._content(file).lost_units(copied)
        return [unit for unit in lost if not self._removals.is_removed(file, unit)]

    def _was_moved(self, file: str, unit: Unit) -> bool:
        """Whether an entry with an id now stands in another of the mailbox's files."""
        folder, _, inside = file.partition("/")
        if not inside or not unit.entry:
            return False
        if folder not in self._ids_by_folder:
            reader = Reader(self._location)
            self._ids_by_folder[folder] = {
                record.id
                for other in self._mailbox(folder).finding_files()
                for record in reader.records(other)
            }
        return str(unit.entry.fields.get("id")) in self._ids_by_folder[folder]

    def _take_document(self, file: str, path: str, data: bytes) -> None:
        """Make a copy of orders or context the text again, or else keep it in the history."""
        is_newest_copy = file not in self._documents_seen
        self._documents_seen.add(file)
        copied = decode(data).strip("\n")
        present = self._text(file).strip("\n")
        if is_newest_copy and data and not copied and file.endswith(filenames.ORDERS):
            self._cleared_orders.add(file)
        elif not copied.strip():
            return
        if present == copied:
            return
        history_file = filenames.history_of(file)
        history = self._text(history_file)
        copied_history = files.read_text(_history_beside(file, path))
        if not present.strip() and file not in self._cleared_orders:
            self.gains[file] = "the latest text"
            if self._writer:
                self._writer.replace(file, data)
        elif is_newest_copy and is_rolled_back(present, copied, history, [copied_history]):
            self.gains[file] = "the latest text"
            if self._writer:
                documents.replace_document(self._writer, file, copied)
        elif not documents.is_among(
            copied, documents.versions(history) + documents.versions(copied_history)
        ):
            # Editing our text by hand loses nothing, but a worktree's text has no other home.
            if self._writer or not path.endswith(safety_copies.SUFFIX):
                self.gains[history_file] = "1 version"
            if self._writer:
                documents.keep_version(self._writer, file, copied)

    def _put(self, file: str, data: bytes, gain: str) -> None:
        self.gains[file] = gain
        if self._writer:
            # Without its copy, a repair could take a whole file for one that git put there.
            needs_copy = filenames.kind(file) == filenames.WHOLE and self._location.is_untracked()
            self._writer.replace(file, data, copy=needs_copy)
            self._complete_copy(self._writer, file)

    def _put_beside(self, file: str, data: bytes) -> None:
        beside = f"{file}.{short_hash(data)}{filenames.RESTORED_END}"
        if self._bytes(beside) is None:
            self._put(beside, data, "a version of the file")
            if self._writer:
                self._writer.notify(f"{file} has changed, so its copy is now {beside}.")

    def _append(self, file: str, text: str, gain: str) -> None:
        self.gains[file] = gain
        if not self._writer:
            return
        if well_formed(text) == text:
            self._writer.append(file, text, copy=False)
        else:  # it is in a code page, whose bytes are kept as they are
            present = as_text(self._bytes(file) or b"")
            self._writer.replace(file, as_bytes(f"{present}\n{text}"), copy=False)
        self._complete_copy(self._writer, file)

    def _complete_copy(self, writer: Writer, file: str) -> None:
        """Add findings that came from a cleared mailbox or a worktree to the current safety copy.

        In an untracked vault, the next repair does that.
        """
        is_history = file.rpartition("/")[2] in HISTORIES.values()
        if not filenames.holds_entries(file) or is_history or self._location.is_untracked():
            return
        content = Content(file, self._text(file))
        uncopied = list(content.units.values())
        for text in safety_copies.current_texts(self._location, file):
            lost_keys = {unit.key for unit in Content(file, text).lost_units(content)}
            uncopied = [unit for unit in uncopied if unit.key in lost_keys]
        if uncopied:
            writer.append_to_copy(file, joined(uncopied))

    def _mailbox(self, folder: str) -> Mailbox:
        if folder not in self._mailboxes:
            self._mailboxes[folder] = Mailbox(self._location, folder)
        return self._mailboxes[folder]

    def _content(self, file: str) -> Content:
        return Content(file, as_text(self._bytes(file) or b""))

    def _bytes(self, file: str) -> bytes | None:
        """The vault's own content, or None if the file is missing and could be created."""
        try:
            return files.read_bytes(self._location.path(file))
        except FileNotFoundError:
            return None

    def _text(self, file: str) -> str:
        return files.read_text(self._location.path(file))


def _is_ledger(file: str) -> bool:
    return file == filenames.ledger_for(file)


def _history_beside(file: str, path: str) -> str:
    """The path of the history that goes with a copy of a document."""
    name = HISTORIES[file.rpartition("/")[2]]
    if path.endswith(safety_copies.SUFFIX):
        name += safety_copies.SUFFIX
    return os.path.join(os.path.dirname(path), name)
