"""Files that are replaced whole, such as orders, have numbered versions.

The number tells orders that went from A to B and back to A from a clone that still has the first A.
"""

from __future__ import annotations

from typing import NamedTuple

from mailbox_vault.core import files
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.memory.backup.units import digest
from mailbox_vault.memory.formats.entries import VERSION, json_line
from mailbox_vault.memory.formats.filenames import folded

VERSIONS = "versions.jsonl"
LARGEST = 1 << 33


class Version(NamedTuple):
    number: int
    time: int
    """When the text was written, in seconds."""
    hash: str

    def key(self, file: str) -> str:
        """Its name in the list of removals."""
        return digest(folded(file), str(self.number), self.hash)


def first_key(file: str, text: str) -> str:
    """The key that the text has in a clone that has not synced this file yet."""
    return Version(0, 0, digest(text)).key(file)


def keys(known: dict[str, Version], file: str, text: str) -> list[str]:
    """Those to remove with a file: of its text, and of the version that other clones have."""
    last = known.get(folded(file))
    return [first_key(file, text), *([last.key(file)] if last else [])]


def load(location: Location) -> dict[str, Version]:
    """The version of each file that this clone last synced, by folded name."""
    return parse(files.read_text(location.store(VERSIONS)))[0]


def parse(text: str) -> tuple[dict[str, Version], bool]:
    """The versions, and whether every line could be read."""
    found, is_whole = {}, True
    for line in map(json_object, filter(None, text.split("\n"))):
        numbers = (line.get("number"), line.get("time"))
        if (
            line.get("v") == VERSION
            and all(type(number) is int and 0 <= number <= LARGEST for number in numbers)
            and all(isinstance(line.get(name), str) for name in ("file", "hash"))
        ):
            found[line["file"]] = Version(line["number"], line["time"], line["hash"])
        else:
            is_whole = False
    return found, is_whole


def render(versions: dict[str, Version]) -> str:
    return "".join(
        json_line({"v": VERSION, "file": file, **version._asdict()}) + "\n"
        for file, version in sorted(versions.items())
    )
