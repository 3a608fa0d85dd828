"""A file as the units that are added and removed whole: its entries, or its ledger lines.

Repair, restore, rename and sync all tell by this module whether two units are the same.
"""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import NamedTuple

from mailbox_vault.core.ids import digest
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.conflicts import sides
from mailbox_vault.memory.formats.parser import NEWER, TANGLED, TORN, Entry, split_entries
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store.ledger import CONFLICT_MARKS, LedgerFile

_SHARE_OF_WORDS_IN_AN_EDIT = 0.5


class Unit(NamedTuple):
    key: str
    """A hash of all that it says."""
    slot: str
    """A hash of what an edit leaves the same: an entry's id, or else its time and subject."""
    text: str
    words: str
    """What people or agents wrote in it."""
    is_unique: bool = True
    """Whether no other unit can have its slot by chance."""
    about: str = ""
    """For a ledger line, the slot of its finding."""
    entry: Entry | None = None

    @property
    def has_id(self) -> bool:
        return self.entry is not None and isinstance(self.entry.fields.get("id"), str)

    @property
    def anchor(self) -> str:
        """What it has in common with any edit of it, even one of its subject."""
        if self.entry and not self.has_id:
            return f"time {self.entry.time_text or ''}"
        return self.slot

    def may_be_edited_into(self, new: Unit) -> bool:
        """Whether a unit with the same anchor looks like an edit of this one."""
        if self.slot == new.slot:
            return self.is_unique or are_alike(self.words, new.words)
        # Its subject was changed. Without an exact time, only the same body shows that.
        body = self.words.partition("\n")[2]
        if body and body == new.words.partition("\n")[2]:
            return True
        return self.is_unique and are_alike(self.words, new.words)


class Content:
    """One version of a file."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        self.top = ""
        """What stands above the first entry."""
        self.units: dict[str, Unit] = {}
        """By key, in the file's order."""
        self.scraps: list[str] = []
        """Torn entries and damaged lines, which are never passed on."""
        self.is_tangled = False
        if filenames.kind(file) == filenames.LINES:
            self._read_lines()
        elif text.strip():
            self._read_entries()

    def new_units(self, other: Content) -> list[Unit]:
        """The other version's units that this one does not have word for word."""
        return [unit for key, unit in other.units.items() if key not in self.units]

    def lost_units(self, earlier: Content) -> list[Unit]:
        """An earlier version's units that this one has neither word for word nor edited.

        The original of an edited entry must not come back: it would get a new id, which no
        retraction names.
        """
        taken = set()
        for unit in self.units.values():
            is_edited = unit.is_unique and unit.key not in earlier.units
            has_damaged_id = unit.entry is not None and unit.entry.ours and not unit.has_id
            if unit.has_id or (is_edited and not has_damaged_id):
                taken.add(unit.slot)
        lost = []
        for unit in self.new_units(earlier):
            slots = {unit.slot}
            if unit.entry:  # the edit may have taken out the comment with its id
                slots.add(_slot_without_id(self.file, unit.entry))
            if taken.isdisjoint(slots):
                lost.append(unit)
        return lost

    def _read_lines(self) -> None:
        self.scraps = LedgerFile(self.text).damaged
        damaged = set(self.scraps)
        for text in map(str.strip, self.text.split("\n")):
            if text and text not in damaged and not text.startswith(CONFLICT_MARKS):
                self._add(_unit_of_line(text))

    def _read_entries(self) -> None:
        top, _ = split_entries(sides(self.text)[0])
        self.top = top.strip("\n")
        for entry in entries_in(self.text):
            if entry.flaw == TANGLED:
                self.is_tangled = True
            if entry.flaw == TORN:
                self.scraps.append("\n".join(entry.lines))
            else:
                self._add(unit_of(self.file, entry))

    def _add(self, unit: Unit) -> None:
        self.units.setdefault(unit.key, unit)


def unit_of(file: str, entry: Entry) -> Unit:
    text = entry.text()
    time = entry.time_text or ""
    words = f"{entry.subject}\n{entry.body}"
    id = entry.fields.get("id")
    if isinstance(id, str):
        fields = text if entry.flaw == NEWER else repr(sorted(entry.fields.items()))
        return Unit(digest(id, time, words, fields), digest(id), text, words, entry=entry)
    slot = _slot_without_id(file, entry)
    has_exact_time = time.count(":") >= 2 and parse_time(time) is not None
    return Unit(digest(slot, words), slot, text, words, is_unique=has_exact_time, entry=entry)


def _slot_without_id(file: str, entry: Entry) -> str:
    # A script may write the same entry into several mailboxes, where each has a life of its own.
    return digest(filenames.folded(file), entry.time_text or "", entry.subject)


def _unit_of_line(text: str) -> Unit:
    fields = json_object(text)
    return Unit(
        key=digest(text),
        slot=digest(*(repr(fields.get(name)) for name in ("op", "id", "time", "file"))),
        text=f"{text}\n",
        words=str(fields.get("why", "")),
        about=digest(str(fields.get("id")).partition(".")[0]),
    )


def joined(units: list[Unit], *, top: str = "", scraps: list[str] | None = None) -> str:
    """The text of a file with these units, between its top and any scraps that it is to keep."""
    text = f"{top}\n" if top.strip() else ""
    text += "".join(unit.text for unit in units)
    return text + "".join(f"\n{scrap}\n" for scrap in scraps or [])


def are_alike(one: str, other: str) -> bool:
    """Whether the other text looks like an edit of the one, rather than something else."""
    if one in other:
        return True
    shared = SequenceMatcher(None, one.split(), other.split()).quick_ratio()
    return shared >= _SHARE_OF_WORDS_IN_AN_EDIT
