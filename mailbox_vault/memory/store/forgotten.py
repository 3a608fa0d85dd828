"""What was forgotten, as far as this clone knows, and what that leaves of a finding.

`backup/tombstones.py` writes the list of removals. Every reader asks here, so this only skims it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property

from mailbox_vault.core.encoding import decode
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.ids import digest
from mailbox_vault.core.location import Location

TYPE_CHECKING = False  # a step that is logged loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from mailbox_vault.memory.formats.fingerprints import Fingerprints, Found
    from mailbox_vault.memory.formats.records import Record

REMOVALS = "removals.jsonl"
FOR_GOOD = 999_999_999
"""The count of text that was forgotten or edited away. It holds in whichever file the text is."""
SWEPT = "swept.txt"
"""Beside that list: how many of its fingerprints have been looked for in every file."""
RESTATES = "restates"
"""The field in which a written finding names the fingerprints whose words it states on purpose."""


class Forgotten:
    """`keys` are all that was removed for good: hashes of ids and of versions, and fingerprints."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.keys = set(keys)
        self.fingerprints = [key for key in self.keys if key.startswith("words ")]

    @classmethod
    def load(cls, location: Location) -> Forgotten:
        listed = "\n".join(map(decode, _read_from_each_place(location, REMOVALS)))
        if not listed:
            return cls([])
        # The count stands before or after the unit, if a tool has put the fields in another order.
        count = rf'"count": ?{FOR_GOOD}'
        after = re.findall(rf'"unit": ?"([^"]+)", ?{count}', listed)
        return cls(after + re.findall(rf'{count}.*"unit": ?"([^"]+)"', listed))

    def __contains__(self, id: str) -> bool:
        """Whether the finding with this id was forgotten, whole or in part."""
        return self.is_whole_forgotten(id) or key_of_cut(id) in self.keys

    def is_whole_forgotten(self, id: str) -> bool:
        return digest(id) in self.keys

    def is_swept(self, location: Location) -> bool:
        """Whether the words are out of all files. A crash or an older release may leave some."""
        count = str(len(self.fingerprints)).encode()
        return not self.fingerprints or count in _read_from_each_place(location, SWEPT)

    @cached_property
    def words(self) -> Fingerprints:
        from mailbox_vault.memory.formats.fingerprints import Fingerprints

        return Fingerprints(self.fingerprints)

    @cached_property
    def _parts_by_finding(self) -> dict[str, list[str]]:
        """For a finding's id, the keys of its parts that were forgotten."""
        from mailbox_vault.memory.formats.fingerprints import id_of

        found: dict[str, list[str]] = {}
        for key in map(id_of, self.fingerprints):
            if "." in key:
                found.setdefault(key.partition(".")[0], []).append(key)
        return found

    def has_words_in(self, text: str) -> bool:
        """Whether a text from outside the findings holds forgotten words."""
        return bool(self.fingerprints and self.words.find(text))

    def find_in(self, record: Record) -> list[Found]:
        """Where a whole finding holds forgotten words that it did not state on purpose."""
        if not self.fingerprints:
            return []
        from mailbox_vault.memory.formats.cutting import find_in

        restated = record.entry.fields.get(RESTATES)
        if not isinstance(restated, list):
            restated = []
        id = record.field("id") or record.id
        own_ids = self._parts_by_finding.get(id, [])
        if not record.is_report:  # whose id comes from its path, where another may stand later
            own_ids = [id, *own_ids]
        found = find_in(record, self.words, own_ids)
        return [place for place in found if place.name not in restated]

    def remainder(self, record: Record) -> Record | None:
        """What is left of a whole finding: itself, a copy without forgotten words, or None."""
        stated_id = record.field("id")
        if stated_id and self.is_whole_forgotten(stated_id):
            return None
        if record.is_lesson():
            return None if self._takes_lesson(record) else record
        found = self.find_in(record)
        if not found:
            return record
        from mailbox_vault.memory.formats.cutting import without_words

        return without_words(record, found)

    def _takes_lesson(self, lesson: Record) -> bool:
        """A lesson goes whole: with any of its words, and with any that its answer has lost."""
        from mailbox_vault.memory.formats import lessons

        if key_of_cut(lesson.field(lessons.ANSWER) or "") in self.keys:
            return True
        return bool(self.find_in(lesson)) or self.has_words_in(lessons.all_text(lesson))


def key_of_cut(id: str) -> str:
    """The key, in the list of removals, that says that this finding has lost forgotten words."""
    return digest(id, "cut")


def _read_from_each_place(location: Location, name: str) -> list[bytes]:
    contents = []
    for place in location.stores():
        try:
            contents.append(read_bytes(os.path.join(place, name)))
        except OSError:
            continue
    return contents
