"""The files that findings name, and the findings that name a file."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection, Iterable

from mailbox_vault.core import spelling
from mailbox_vault.core.location import Location
from mailbox_vault.core.packages import package_holding

TYPE_CHECKING = False  # a step with a file loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from mailbox_vault.memory.formats.records import Record
    from mailbox_vault.memory.search.candidates import Scope

# Many folders have a file of such a name, so the bare name says nothing of one below the top.
_USUAL_NAMES = frozenset(
    """__init__ __main__ cargo cmakelists conftest dockerfile index lib main makefile mod package
    page pyproject readme route tsconfig types utils""".split()  # noqa: SIM905
)
_USUAL_PACKAGE_DEPTH = 2
"""Where no folder has a manifest, the package is taken to be this deep, as `packages/web` is."""

LISTED = 2.0
"""The focus of a note's first part on a file that the note lists as one that it concerns."""


class Mention:
    """A path that a part of a finding names."""

    __slots__ = ("among", "name", "part", "path")

    def __init__(self, path: str, part: int, among: int) -> None:
        self.path = path
        self.name = _file_name(path)
        """What the index finds it by, on any disk."""
        self.part = part
        self.among = among
        """How many files that part names, or 0 if a note lists this one as a file it concerns."""


class NamingFindings:
    """The findings that name a file, by their rows in the index, newest first."""

    __slots__ = ("focus", "lengths")

    def __init__(self) -> None:
        self.focus: dict[int, dict[int, float]] = {}
        """For each part that names the file: 1 divided by the number of files that it names."""
        self.lengths: dict[int, int] = {}
        """In words."""


def in_finding(record: Record, parts: list[str], location: Location) -> list[Mention]:
    """The paths that a finding's parts name. One that only its fields name goes to the first."""
    recorded = {_without_tops(location, p).replace("\\", "/") for p in _recorded_paths(record)}
    subject = "" if record.is_captured() and not record.is_lesson() else record.entry.subject
    # A note's first part has its point, wherever else a file that it lists is named.
    listed = recorded if record.is_note() else set()
    found = [Mention(path, 0, 0) for path in listed]
    for number, text in enumerate([f"{subject}\n{parts[0]}", *parts[1:]]):
        paths = _paths_in(_without_tops(location, text), recorded, project_top(location))
        paths -= listed
        found += [Mention(path, number, len(paths)) for path in paths]
    in_text = {mention.path for mention in found}
    return found + [Mention(path, 0, len(recorded)) for path in recorded - in_text]


def _recorded_paths(record: Record) -> set[str]:
    """The paths that were noted in a finding's fields when it was written."""
    paths: set[str] = set()
    for field in ("files", "names"):
        listed = record.entry.fields.get(field)
        if isinstance(listed, dict | list):
            paths.update(path for path in listed if isinstance(path, str) and path.isprintable())
    return paths


def _without_tops(location: Location, text: str) -> str:
    for top in _work_tree_tops(location):
        text = spelling.without_top(text, top)
    return spelling.composed(text)


def _paths_in(text: str, recorded: Collection[str], top: str) -> set[str]:
    """The paths that a text names. The end of a recorded path stands for the whole of it."""
    from mailbox_vault.memory.labels.citations import path_words  # only indexing needs it

    words = text.replace("\\", "/").split()
    likely = [word for word in words if "." in word[:-1] or "/" in word or "file" in word]
    if not likely:
        return set()
    by_key = {spelling.key(path, top): path for path in sorted(recorded)}
    paths = set()
    for word in path_words(" ".join(likely)):
        end = spelling.key(word, top)
        if end in by_key:
            paths.add(by_key[end])
        else:
            completed = [path for key, path in by_key.items() if key.endswith(f"/{end}")]
            paths.update(completed or [word.rstrip("/")])
    return paths


def project_top(location: Location) -> str:
    """The folder from which findings name files."""
    return location.work.top if location.work else location.above_psi()


def from_top(location: Location, path: str) -> str:
    """The path as findings spell it. A relative one is from the top of the work tree."""
    path = os.path.normpath(path)
    if os.path.isabs(path) and path.isprintable():
        path = _relative_to_top(location, path)
    return path.replace(os.sep, "/").encode(errors="replace").decode()


def _relative_to_top(location: Location, path: str) -> str:
    """An absolute path as seen from the top of the project, or as it is if it lies outside."""
    tops = _work_tree_tops(location) or [location.above_psi()]
    for candidate in (path, os.path.realpath(path)):
        for top in tops:
            inside = spelling.inside(candidate, top)
            if inside:
                return inside
    return path


def spellings_of_file(db: sqlite3.Connection, path: str, top: str) -> list[str]:
    """The ways in which findings spell this file: its path, or an end that fits no other."""
    name = _file_name(path)
    sql = "SELECT DISTINCT path FROM mentions WHERE name = ?"
    keys = {known: spelling.key(known, top) for (known,) in db.execute(sql, [name])}
    if not keys:
        return []
    whole = spelling.key(path, top)
    ends = [end for end in keys.values() if f"/{whole}".endswith(f"/{end}")]
    others = [other for other in keys.values() if other not in ends]
    is_usual = name.partition(".")[0] in _USUAL_NAMES

    def is_clear(end: str) -> bool:
        fits_another = any(other.endswith(f"/{end}") for other in others)
        return not fits_another and ("/" in end or not is_usual)

    meant = {end for end in ends if end == whole or is_clear(end)}
    return [known for known, key in keys.items() if key in meant]


def spellings_of_file_or_folder(db: sqlite3.Connection, path: str, top: str) -> list[str]:
    """The paths that a search means: `auth.py` also asks for `src/auth.py`, `src` for all in it."""
    known = (one for (one,) in db.execute("SELECT DISTINCT path FROM mentions"))
    wanted = f"/{spelling.key(path, top)}/"
    found = [one for one in known if path == "." or wanted in f"/{spelling.key(one, top)}/"]
    return list(dict.fromkeys(spellings_of_file(db, path, top) + found))


def findings_naming(db: sqlite3.Connection, paths: list[str], scope: Scope) -> NamingFindings:
    condition, values = scope.sql()
    sql = f"""SELECT time, row, length, part, among FROM mentions CROSS JOIN findings USING (row)
        WHERE name = :name AND path = :path AND {condition}"""
    found: list[tuple[float, int, int, int, int]] = []
    for path in paths:
        found += db.execute(sql, {**values, "name": _file_name(path), "path": path})
    naming = NamingFindings()
    for _, row, length, part, among in sorted(found, reverse=True):
        naming.focus.setdefault(row, {})[part] = 1 / among if among else LISTED
        naming.lengths[row] = length
    return naming


def package_of(location: Location, folder: str) -> str:
    """In a monorepo, the package that holds the folder. It is empty at the top."""
    inside = from_top(location, folder)
    if not location.work or inside == "." or os.path.isabs(inside):
        return ""
    steps = inside.split("/")
    package = package_holding(location.work, os.path.join(location.work.top, *steps))
    return package or "/".join(steps[:_USUAL_PACKAGE_DEPTH])


def rows_in_package(
    db: sqlite3.Connection, package: str, top: str, rows: Iterable[int]
) -> set[int]:
    """Those of the rows that name a file in the package."""
    sql = f"SELECT row, path FROM mentions WHERE row IN ({','.join(map(str, rows))})"
    start = f"{spelling.key(package, top)}/"
    return {row for row, path in db.execute(sql) if f"{spelling.key(path, top)}/".startswith(start)}


def _work_tree_tops(location: Location) -> list[str]:
    return [repo.top for repo in (location.work, location.home) if repo]


def _file_name(path: str) -> str:
    return spelling.loose_key(path).rpartition("/")[2]
