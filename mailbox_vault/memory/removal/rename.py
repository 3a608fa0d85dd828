"""`rename`: giving an agent's memory another name, or merging it into another agent's.

Everything is added under the new name before anything leaves the old, so a rename that was cut
short has lost nothing, and can be repeated.
"""

from __future__ import annotations

import os

from mailbox_vault.core import files, names
from mailbox_vault.core.errors import InvalidError, MailboxError, NewerFormatError
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.rewriting import Fields, Rewriter
from mailbox_vault.memory.backup.units import Content, joined, unit_of
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.parser import NEWER
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.removal.clear import record_removal
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.documents import keep_version, replace_document
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.store.safety_copies import FileTree
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent
from mailbox_vault.memory.work import removal


def rename(location: Location, old: str, new: str, notify: Notify) -> str:
    """Rename or merge a mailbox, and give the new name as its folder spells it."""
    repair(location, notify)
    if Mailbox(location, old).require().is_for_all():
        raise InvalidError("`all` is no agent, and keeps its name.")
    check_agent(location, new)
    with Writer(location, notify) as writer:
        source = Mailbox(location, old).require()
        target = Mailbox(location, new)
        is_respelling = source.owns(target.name)
        name = names.check_new(new) if is_respelling else target.name
        _refuse_links(source)
        _refuse_newer_entries(source)
        move = _Move(writer, source, name)
        if is_respelling:
            move.respell()
        move.add_under_new_name()
        move.redirect_ledgers()
        if not is_respelling:
            record_removal(writer, source)
        move.delete_old_folders()
    removal.rename(location, old, name)
    return name


def _refuse_links(mailbox: Mailbox) -> None:
    for folder in map(mailbox.location.path, mailbox.folders):
        inside = [os.path.join(top, name) for top, below, _ in os.walk(folder) for name in below]
        for path in (folder, *inside):
            if os.path.islink(path):
                raise MailboxError(f"{path} is a link. Put what it leads to in its place first.")


def _refuse_newer_entries(mailbox: Mailbox) -> None:
    for file in mailbox.finding_files():
        if filenames.kind(file) == filenames.ENTRIES:
            entries = entries_in(files.read_text(mailbox.location.path(file)))
            if any(entry.flaw == NEWER for entry in entries):
                raise NewerFormatError(f"{file}: {NEWER}. Nothing was changed.")


class _Move:
    """The steps of a rename. Each is taken in the vault and in every generation of copies."""

    def __init__(self, writer: Writer, source: Mailbox, name: str) -> None:
        self._writer = writer
        self._source = source
        self._name = name
        self._reader = Reader(writer.location)
        self._rewriter = Rewriter(writer)
        self._reports: dict[str, tuple[str, str]] = {}
        """A report's id comes from its path. For each old id, the new one and its file."""

    def respell(self) -> None:
        """Rename the folder itself: some systems take both spellings for one folder."""
        for tree in self._rewriter.trees:
            folders = self._old_folders(tree)
            if folders and self._name not in os.listdir(tree.top):
                self._writer.rename_folder(tree, folders[0], self._name)

    def add_under_new_name(self) -> None:
        for tree in self._rewriter.trees:
            for folder in self._old_folders(tree):
                for inside, path in safety_copies.walk(os.path.join(tree.top, folder)):
                    file = f"{folder}/{inside.removesuffix(tree.suffix)}"
                    is_document = filenames.is_document(file) and filenames.kind(file)
                    if tree.is_cleared or not is_document:
                        self._add_file(tree, file, path)
        for folder in self._old_folders(self._writer.vault):
            for name in filenames.HISTORIES:
                self._add_document(folder, name)
        self._rewriter.removals.save()

    def redirect_ledgers(self) -> None:
        self._rewriter.change_lines(self._redirected)

    def delete_old_folders(self) -> None:
        for tree in self._rewriter.trees:
            for folder in self._old_folders(tree):
                self._writer.delete_folder(tree, folder)

    def _old_folders(self, tree: FileTree) -> list[str]:
        folders = names.agent_folders(tree.top)
        return [folder for folder in folders if self._source.owns(folder) and folder != self._name]

    def _renamed(self, file: str) -> str:
        return f"{self._name}/{file.partition('/')[2]}"

    def _redirected(self, line: Fields) -> Fields:
        """The ledger line with the new file, and a report's new id, of each finding that moved."""
        line = dict(line)
        for id_field, file_field in (("id", "file"), ("with", "with_file")):
            file = line.get(file_field)
            if isinstance(file, str) and self._source.owns(file):
                id, dot, part = str(line.get(id_field)).partition(".")
                new_id, new_file = self._reports.get(id, (id, self._renamed(file)))
                line[id_field] = new_id + dot + part
                line[file_field] = new_file
        return line

    def _add_file(self, tree: FileTree, file: str, path: str) -> None:
        new = self._renamed(file)
        data = files.read_bytes(path)
        present = tree.read(new)
        if filenames.kind(file) in (filenames.ENTRIES, filenames.LINES):
            coming = Content(new, self._with_stated_ids(file, as_text(data)))
            if not tree.is_cleared:
                self._rewriter.removals.undo(new, coming.units)
            data = as_bytes(_appended(Content(new, as_text(present or b"")), coming))
        else:
            if present not in (None, data):
                new = filenames.rival_name(new, data)
            self._note_report(file, new, as_text(data))
        if data != present:
            # An undated report goes by its file's time.
            self._writer.put_like(tree, new, data, path)

    def _with_stated_ids(self, file: str, text: str) -> str:
        """Write the ids of other tools' entries into them, since those come from the old name."""
        name = file.rpartition("/")[2]
        if not (name.endswith(".md") and (filenames.is_daily(name) or filenames.is_captured(file))):
            return text
        records = self._reader.parse(file, text)
        if all(record.entry.fields.get("id") == record.id for record in records):
            return text
        units = []
        for record in records:
            entry = record.entry
            unit = unit_of(file, entry)
            if not entry.fields.get("id"):
                stated = render_entry(entry.subject, record.time, entry.body, {"id": record.id})
                unit = unit._replace(text=stated)
            units.append(unit)
        content = Content(file, text)
        return joined(units, top=content.top, scraps=content.scraps)

    def _note_report(self, file: str, new: str, text: str) -> None:
        if filenames.holds_findings(file.rpartition("/")[2]) and text.strip():
            (before,) = self._reader.parse(file, text)
            (after,) = self._reader.parse(new, text)
            self._reports.setdefault(before.id, (after.id, new))

    def _add_document(self, folder: str, name: str) -> None:
        """Join two agents' orders. Of two contexts, the old name's goes into the history."""
        location = self._writer.location
        file = f"{folder}/{name}"
        new = self._renamed(file)
        text = files.read_text(location.path(file)).strip("\n")
        present = files.read_text(location.path(new)).strip("\n")
        for copied in safety_copies.current_texts(location, file):
            if copied.strip("\n") not in ("", text):
                keep_version(self._writer, new, copied.strip("\n"))
        if not text.strip() or f"\n{text}\n" in f"\n{present}\n":
            return
        if not present.strip():
            self._writer.replace(new, files.read_bytes(location.path(file)))
        elif name == filenames.ORDERS:
            replace_document(self._writer, new, f"{present}\n{text}")
        else:
            keep_version(self._writer, new, text)
            self._writer.notify(f"{self._name} keeps its context; {folder}'s is in its history.")


def _appended(present: Content, coming: Content) -> str:
    """The present text, followed by all that only the other has.

    Two agents' entries are never edits of each other, even with the same time and subject.
    """
    if not present.text.strip():
        return coming.text
    scraps = [scrap for scrap in coming.scraps if scrap not in present.scraps]
    return present.text.removesuffix("\n") + "\n" + joined(present.new_units(coming), scraps=scraps)
