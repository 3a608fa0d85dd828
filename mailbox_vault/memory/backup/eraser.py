"""Taking forgotten words out of a file's text. Sweeps, repair, restore and sync all do it here."""

from __future__ import annotations

import re
from typing import NamedTuple

from mailbox_vault.core.location import Location
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.backup.units import Content, Unit, joined, unit_of
from mailbox_vault.memory.backup.versions import first_key
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.cutting import cut, has_letters
from mailbox_vault.memory.formats.entries import render_entry, stated_ids
from mailbox_vault.memory.formats.records import Record, entries_in
from mailbox_vault.memory.store.forgotten import Forgotten
from mailbox_vault.memory.store.reader import Reader


class Erasure(NamedTuple):
    """A finding that has lost words, and what is left of it."""

    before: Record
    after: Record | None


class Eraser:
    """It changes no file. Orders, context, their histories and ledgers pass through unchanged.

    `expired` has the keys of entries that are to go although their words are not forgotten.
    """

    def __init__(
        self, location: Location, forgotten: Forgotten, expired: frozenset[str] = frozenset()
    ) -> None:
        self.forgotten = forgotten
        self._expired = expired
        self._reader = Reader(location)
        self.erasures: list[Erasure] = []
        self.replaced: set[tuple[str, str]] = set()
        """The file and key of each entry that was cut. Record their removal once that is stored."""

    def text(self, file: str, text: str) -> str | None:
        """The file's text without what was forgotten, or None if nothing is left."""
        if not (self.forgotten.keys or self._expired):
            return text
        name = file.rpartition("/")[2]
        if _has_entries_of_findings(file):
            return self._entries(file, text)
        if filenames.kind(file) == filenames.WHOLE and first_key(file, text) in self.forgotten.keys:
            if filenames.holds_findings(name):
                self.erasures += [Erasure(old, None) for old in self._reader.parse(file, text)]
            return None
        if name.endswith(filenames.MARKER_END):
            return self._marker(text)
        if filenames.holds_findings(name):
            return self._report(file, text)
        if filenames.is_leftover(file):
            return self._plain(text) or None
        return text

    def unit(self, file: str, unit: Unit) -> Unit | None:
        """The entry without what was forgotten, or None if nothing is left."""
        if not (self.forgotten.keys or self._expired) or not _has_entries_of_findings(file):
            return unit
        is_gone = unit.slot in self.forgotten.keys or unit.key in self._expired
        if not is_gone and not self.forgotten.fingerprints:
            return unit
        records = self._reader.parse(file, unit.text)
        if len(records) != 1:  # it is of a newer format
            return None if is_gone else unit
        (record,) = records
        left = None if is_gone else self.forgotten.remainder(record)
        if left is record:
            return unit
        self.erasures.append(Erasure(record, left))
        self.replaced.add((file, unit.key))
        return rewritten(left) if left else None

    def _entries(self, file: str, text: str) -> str | None:
        content = Content(file, text)
        before = list(content.units.values())
        left = list(filter(None, (self.unit(file, unit) for unit in before)))
        scraps = [self._plain(scrap) for scrap in content.scraps if not self._is_gone(scrap)]
        if left == before and scraps == content.scraps:
            return text
        if not left and not any(scraps):
            return None
        return joined(left, top=content.top, scraps=list(filter(None, scraps)))

    def _report(self, file: str, text: str) -> str | None:
        if not self.forgotten.fingerprints:
            return text
        for record in self._reader.parse(file, text):
            left = self.forgotten.remainder(record)
            if left is not record:
                self.erasures.append(Erasure(record, left))
                return f"{left.entry.body}\n" if left else None
        return text

    def _marker(self, text: str) -> str:
        """A marker without its lines about forgotten findings. An older one quotes subjects."""

        def unless_forgotten(line: re.Match[str]) -> str:
            return "" if line[1] in self.forgotten else line[0]

        return re.sub(r"(?m)^- \[([0-9a-z]{8})\].*\n?", unless_forgotten, text)

    def _is_gone(self, scrap: str) -> bool:
        """Whether a torn entry is that of a forgotten finding."""
        return any(map(self.forgotten.is_whole_forgotten, stated_ids(scrap)))

    def _plain(self, text: str) -> str:
        found = self.forgotten.words.find(well_formed(text))
        if not found:
            return text
        left = cut(text, [(place.start, place.end) for place in found])
        return left if has_letters(left) else ""


def rewritten(record: Record) -> Unit:
    """The entry for a finding that has been changed. It states its id, whoever wrote it."""
    entry = record.entry
    fields = {name: value for name, value in entry.fields.items() if name not in ("v", "chars")}
    text = render_entry(entry.subject, record.time, entry.body, {"id": record.id} | fields)
    return unit_of(record.file, entries_in(text)[0])


def _has_entries_of_findings(file: str) -> bool:
    is_history = file.rpartition("/")[2] in filenames.HISTORIES.values()
    return filenames.holds_entries(file) and not is_history
