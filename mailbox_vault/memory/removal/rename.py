"""Renaming an agent, or merging it into another.

Everything is added under the new name before anything leaves the old, so a rename that was cut
short has lost nothing, and can be repeated.
"""

from __future__ import annotations

import os
import shutil

from mailbox_vault.core import files, names
from mailbox_vault.core.errors import InvalidError, MailboxError, NewerFormatError
from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.rewriting import Fields, Rewriter
from mailbox_vault.memory.backup.units import Content, joined, unit_of
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import (
    HISTORIES,
    ORDERS,
    holds_findings,
    is_captured,
    is_daily,
)
from mailbox_vault.memory.formats.parser import NEWER
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.removal.clear import record_removal
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.documents import keep_version, replace_document
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent


def rename(location: Location, old: str, new: str, notify: Notify) -> str:
    """Give the new name as its folder spells it."""
    repair(location, notify)
    if Mailbox(location, old).require().is_for_all():
        raise InvalidError("`all` is no agent, and keeps its name.")
    check_agent(location, new)
    with Writer(location, notify) as writer:
        source, target = Mailbox(location, old).require(), Mailbox(location, new)
        is_respelling = source.owns(target.name)
        name = names.check_new(new) if is_respelling else target.name
        _refuse_what_cannot_move(source)
        move = _Move(writer, source, name)
        if is_respelling:
            move.respell()
        move.add_under_new_name()
        move.rewriter.change_lines(move.follow)
        if not is_respelling:
            record_removal(source)
        move.remove_old_folders()
    return name


def _refuse_what_cannot_move(mailbox: Mailbox) -> None:
    location = mailbox.location
    for folder in map(location.path, mailbox.folders):
        inside = (os.path.join(top, n) for top, below, _ in os.walk(folder) for n in below)
        if link := next(filter(os.path.islink, (folder, *inside)), None):
            raise MailboxError(f"{link} is a link. Put what it leads to in its place first.")
    for file in mailbox.finding_files():
        text = (
            files.read_text(location.path(file))
            if filenames.kind(file) == filenames.ENTRIES
            else ""
        )
        if any(entry.flaw == NEWER for entry in entries_in(text)):
            raise NewerFormatError(f"{file}: {NEWER}. Nothing was changed.")


class _Move:
    def __init__(self, writer: Writer, source: Mailbox, name: str) -> None:
        self._writer, self._source, self._name = writer, source, name
        self._reader = Reader(writer.location)
        self.rewriter = Rewriter(writer.location)
        self._reports: dict[str, tuple[str, str]] = {}
        """A report's id comes from its path. For each old id, the new one and its file."""

    def respell(self) -> None:
        """Some systems take both spellings for one folder, which must then not be deleted."""
        for top, _ in self.rewriter.tops:
            folders = self._old_folders(top)
            if folders and self._name not in os.listdir(top):
                os.rename(os.path.join(top, folders[0]), os.path.join(top, self._name))

    def add_under_new_name(self) -> None:
        for top, suffix in self.rewriter.tops:
            is_live = not suffix or os.path.basename(top) == safety_copies.CURRENT
            for folder in self._old_folders(top):
                # The rule that hides captured text from git sorts before that text.
                for inside, path in safety_copies.walk(os.path.join(top, folder)):
                    file = f"{folder}/{inside.removesuffix(suffix)}"
                    if not (is_live and filenames.is_document(file) and filenames.kind(file)):
                        self._add(file, path, top, suffix, is_live=is_live)
        for folder in self._old_folders(self._writer.location.root):
            self._add_documents(folder)
        self.rewriter.removals.save()

    def follow(self, line: Fields) -> Fields:
        line = dict(line)
        for id_name, file_name in (("id", "file"), ("with", "with_file")):
            if isinstance(file := line.get(file_name), str) and self._source.owns(file):
                id, dot, part = str(line.get(id_name)).partition(".")
                id, line[file_name] = self._reports.get(id, (id, self._renamed(file)))
                line[id_name] = id + dot + part
        return line

    def remove_old_folders(self) -> None:
        for top, _ in self.rewriter.tops:
            for folder in self._old_folders(top):
                shutil.rmtree(os.path.join(top, folder))
            files.sync_folder(top)

    def _old_folders(self, top: str) -> list[str]:
        return [f for f in names.agent_folders(top) if self._source.owns(f) and f != self._name]

    def _renamed(self, file: str) -> str:
        return f"{self._name}/{file.partition('/')[2]}"

    def _add(self, file: str, path: str, top: str, suffix: str, *, is_live: bool) -> None:
        new, data = self._renamed(file), files.read_bytes(path)
        target = os.path.join(top, new + suffix)
        present = files.read_bytes(target) if os.path.exists(target) else None
        if filenames.kind(file) in (filenames.ENTRIES, filenames.LINES):
            content = Content(new, self._with_ids(file, as_text(data)))
            if is_live:
                self.rewriter.removals.reverse(new, content.units)
            data = as_bytes(_united(Content(new, as_text(present or b"")), content))
        else:
            if present not in (None, data):
                new = filenames.beside(new, data)
                target = os.path.join(top, new + suffix)
            self._note_report(file, new, as_text(data))
        if data != present:
            files.write_atomically(target, data)
            shutil.copystat(path, target)  # an undated report goes by its file's time

    def _with_ids(self, file: str, text: str) -> str:
        """Other tools' entries have ids that come from the agent's name, so those are stored."""
        is_findings = is_daily(file.rpartition("/")[2]) or is_captured(file)
        records = self._reader.parse(file, text) if is_findings and file.endswith(".md") else []
        if all(record.entry.fields.get("id") == record.id for record in records):
            return text
        content, units = Content(file, text), []
        for record in records:
            entry, unit = record.entry, unit_of(file, record.entry)
            if not entry.fields.get("id"):
                fields = {"id": record.id}
                unit = unit._replace(
                    text=render_entry(entry.subject, record.time, entry.body, fields)
                )
            units.append(unit)
        return joined(content.top, units) + "".join(f"\n{scrap}\n" for scrap in content.scraps)

    def _note_report(self, file: str, new: str, text: str) -> None:
        if holds_findings(file.rpartition("/")[2]) and text.strip():
            (before,), (after,) = (self._reader.parse(name, text) for name in (file, new))
            self._reports.setdefault(before.id, (after.id, new))

    def _add_documents(self, folder: str) -> None:
        """Both agents' orders hold. Of two contexts, the old name's goes into the history."""
        location = self._writer.location
        for name in HISTORIES:
            file, new = f"{folder}/{name}", f"{self._name}/{name}"
            text, present = (files.read_text(location.path(f)).strip("\n") for f in (file, new))
            for copied in safety_copies.current_texts(location, file):
                if copied.strip("\n") not in ("", text):
                    keep_version(self._writer, new, copied.strip("\n"))
            if not text.strip() or f"\n{text}\n" in f"\n{present}\n":
                continue
            if not present.strip():
                self._writer.replace(new, files.read_bytes(location.path(file)))
            elif name == ORDERS:
                replace_document(self._writer, new, f"{present}\n{text}")
            else:
                keep_version(self._writer, new, text)
                self._writer.notify(
                    f"{self._name} keeps its context; {folder}'s is in its history."
                )


def _united(present: Content, coming: Content) -> str:
    if not present.text.strip():
        return coming.text
    new = [unit for key, unit in coming.units.items() if key not in present.units]
    torn = "".join(f"\n{scrap}\n" for scrap in coming.scraps if scrap not in present.scraps)
    return present.text.removesuffix("\n") + "\n" + joined("", new) + torn
