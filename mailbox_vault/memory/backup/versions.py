"""Files that are replaced whole, such as orders, have numbered versions.

The number tells orders that went from A to B and back to A from a clone that still has the first A.
"""

from __future__ import annotations

from typing import NamedTuple

from mailbox_vault.core import files
from mailbox_vault.core.ids import digest
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.entries import VERSION, json_line
from mailbox_vault.memory.formats.filenames import folded

VERSIONS = "versions.jsonl"
LARGEST = 1 << 33
"""The largest number and time that a line may have."""


class NumberedVersion(NamedTuple):
    number: int
    time: int
    """When the text was written, in seconds."""
    hash: str

    def key(self, file: str) -> str:
        """Its name in the list of removals."""
        return digest(folded(file), str(self.number), self.hash)


Versions = dict[str, NumberedVersion]
"""A version for each file, by folded name."""


def first_key(file: str, text: str) -> str:
    """The key that the text has in a clone that has not synced this file yet."""
    return NumberedVersion(0, 0, digest(text)).key(file)


def keys_to_remove(synced: Versions, file: str, text: str) -> list[str]:
    """The keys that go with a file: of its text, and of the version that other clones have."""
    keys = [first_key(file, text)]
    if folded(file) in synced:
        keys.append(synced[folded(file)].key(file))
    return keys


def load(location: Location) -> Versions:
    """The version of each file that this clone last synced."""
    synced, _ = parse(files.read_text(location.store(VERSIONS)))
    return synced


def save(location: Location, synced: Versions) -> None:
    files.write_atomically(location.store(VERSIONS), render(synced))


def parse(text: str) -> tuple[Versions, bool]:
    """Read a list of versions. Gives them, and whether every line could be read."""
    found = {}
    is_whole = True
    for line in filter(None, text.split("\n")):
        fields = json_object(line)
        if (
            fields.get("v") == VERSION
            and _is_in_range(fields.get("number"))
            and _is_in_range(fields.get("time"))
            and isinstance(fields.get("file"), str)
            and isinstance(fields.get("hash"), str)
        ):
            version = NumberedVersion(fields["number"], fields["time"], fields["hash"])
            found[fields["file"]] = version
        else:
            is_whole = False
    return found, is_whole


def _is_in_range(value: object) -> bool:
    return type(value) is int and 0 <= value <= LARGEST


def render(versions: Versions) -> str:
    return "".join(
        json_line({"v": VERSION, "file": file, **version._asdict()}) + "\n"
        for file, version in sorted(versions.items())
    )
