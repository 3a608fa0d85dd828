"""A file as the units that are added and removed whole: its entries, or its ledger lines."""

from __future__ import annotations

from difflib import SequenceMatcher
from hashlib import blake2b
from typing import NamedTuple

from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.conflicts import sides
from mailbox_vault.memory.formats.parser import NEWER, TANGLED, TORN, Entry, split_entries
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store.ledger import CONFLICT_MARKS, LedgerFile


class Unit(NamedTuple):
    key: str
    """A hash of all that it says."""
    slot: str
    """A hash of what an edit leaves the same."""
    text: str
    words: str
    """What people or agents wrote in it."""
    is_unique: bool = True
    """Whether no other unit can have its slot by chance."""
    about: str = ""
    """For a ledger line, the slot of its finding."""
    moment: str = ""
    """For another tool's entry, its Time line."""

    def may_be_edited_into(self, new: Unit) -> bool:
        if self.slot == new.slot:
            return self.is_unique or are_alike(self.words, new.words)
        # Its subject was changed. Without an exact time, only the same body shows that.
        bodies = {unit.words.partition("\n")[2] for unit in (self, new)}
        has_same_body = len(bodies) == 1 and bodies != {""}
        is_close = has_same_body or (self.is_unique and are_alike(self.words, new.words))
        return self.moment == new.moment and is_close


class Content:
    """One version of a file."""

    def __init__(self, file: str, text: str) -> None:
        self.text = text
        self.top = ""
        self.units: dict[str, Unit] = {}
        self.scraps: list[str] = []
        """Torn entries and damaged lines, which are never passed on."""
        self.is_tangled = False
        if filenames.kind(file) == filenames.LINES:
            self._read_lines()
        elif text.strip():
            self._read_entries(file)

    def _read_lines(self) -> None:
        self.scraps = LedgerFile(self.text).damaged
        damaged = {"", *self.scraps}
        for text in map(str.strip, self.text.split("\n")):
            if text not in damaged and not text.startswith(CONFLICT_MARKS):
                line = json_object(text)
                slot = digest(*(repr(line.get(name)) for name in ("op", "id", "time", "file")))
                about = digest(str(line.get("id")).partition(".")[0])
                self._add(
                    Unit(digest(text), slot, f"{text}\n", str(line.get("why", "")), about=about)
                )

    def _read_entries(self, file: str) -> None:
        self.top = split_entries(sides(self.text)[0])[0].strip("\n")
        for entry in entries_in(self.text):
            self.is_tangled |= entry.flaw == TANGLED
            if entry.flaw == TORN:
                self.scraps.append("\n".join(entry.lines))
            else:
                self._add(unit_of(file, entry))

    def _add(self, unit: Unit) -> None:
        self.units.setdefault(unit.key, unit)


def unit_of(file: str, entry: Entry) -> Unit:
    text, time = entry.text(), entry.time_text or ""
    words = f"{entry.subject}\n{entry.body}"
    if isinstance(id := entry.fields.get("id"), str):
        said = text if entry.flaw == NEWER else repr(sorted(entry.fields.items()))
        return Unit(digest(id, time, words, said), digest(id), text, words)
    # A script may write the same entry into several mailboxes, where each has a life of its own.
    slot = digest(filenames.folded(file), time, entry.subject)
    is_timed = time.count(":") >= 2 and parse_time(time) is not None
    return Unit(digest(slot, words), slot, text, words, is_timed, moment=time or "none")


def joined(top: str, units: list[Unit]) -> str:
    return (f"{top}\n" if top.strip() else "") + "".join(unit.text for unit in units)


def are_alike(one: str, other: str) -> bool:
    """Whether the other text looks like an edit of the one, rather than something else."""
    return one in other or SequenceMatcher(None, one.split(), other.split()).quick_ratio() >= 0.5


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()
