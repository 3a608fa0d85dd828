"""The files that findings name, and the findings that name a file."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mailbox_vault.core.location import Location
    from mailbox_vault.memory.search.candidates import Scope
    from mailbox_vault.memory.store.snapshot import Record

# Many folders have a file of such a name, so the bare name says nothing of one below the top.
_USUAL_NAMES = frozenset(
    """__init__ __main__ cargo cmakelists conftest dockerfile index lib main makefile mod package
    page pyproject readme route tsconfig types utils""".split()  # noqa: SIM905
)
_MANIFESTS = """package.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle
    build.gradle.kts composer.json Gemfile mix.exs pubspec.yaml Package.swift BUILD BUILD.bazel"""


def in_finding(
    record: Record, parts: list[str], location: Location
) -> list[tuple[str, str, int, int]]:
    """Each file's name and path, the part that names it, and how many files that part names."""
    from mailbox_vault.memory.labels.citations import path_words

    listed = [record.entry.fields.get(field) for field in ("files", "names")]
    paths = [p for some in listed if isinstance(some, dict | list) for p in some]
    resolved = {path: _name(path) for path in paths if isinstance(path, str) and path.isprintable()}
    tops = [repo.top + os.sep for repo in (location.work, location.home) if repo]
    found, unplaced = [], dict(resolved)
    subject = "" if record.is_captured() else record.entry.subject
    for number, text in enumerate([f"{subject}\n{parts[0]}", *parts[1:]]):
        for top in tops:
            text = text.replace(top, "")
        likely = [w for w in text.split() if "." in w[:-1] or "/" in w or "file" in w]
        named = set()
        for word in path_words(" ".join(likely)) if likely else ():
            full = [word] if word in resolved else [p for p in resolved if p.endswith(f"/{word}")]
            named.update(full or [word.rstrip("/")])
        found += [(_name(path), path, number, len(named)) for path in named]
        unplaced = {path: name for path, name in unplaced.items() if path not in named}
    return found + [(name, path, 0, len(resolved)) for path, name in unplaced.items()]


def from_top(location: Location, path: str) -> str:
    """The path as findings spell it. A relative one is from the top of the work tree."""
    path = os.path.normpath(path)
    if os.path.isabs(path) and path.isprintable():
        tops = [repo.top for repo in (location.work, location.home) if repo]
        tops = tops or [os.path.normpath(location.path("..", "..", ".."))]
        spellings = ((p, top) for p in (path, os.path.realpath(path)) for top in tops)
        inside = (os.path.relpath(p, top) for p, top in spellings if _is_within(p, top, os.sep))
        path = next(inside, path)
    return path.replace(os.sep, "/").encode(errors="replace").decode()


def of_file(db: sqlite3.Connection, path: str) -> list[str]:
    """The ways in which findings spell this file: its path, or an end that fits no other."""
    sql = "SELECT DISTINCT path FROM mentions WHERE name = ?"
    known = [spelled for (spelled,) in db.execute(sql, [_name(path)])]
    ends = [end for end in known if f"/{path}".endswith(f"/{end}")]
    others = [other for other in known if other not in ends]
    is_usual = _name(path).partition(".")[0].lower() in _USUAL_NAMES

    def is_clear(end: str) -> bool:
        fits_another = any(other.endswith(f"/{end}") for other in others)
        return not fits_another and ("/" in end or not is_usual)

    return [end for end in ends if end == path or is_clear(end)]


def of_file_or_folder(db: sqlite3.Connection, path: str) -> list[str]:
    """By hand, `auth.py` also asks for `src/auth.py`, and `src` for all that is in it."""
    every = (spelled for (spelled,) in db.execute("SELECT DISTINCT path FROM mentions"))
    found = [spelled for spelled in every if path == "." or f"/{path}/" in f"/{spelled}/"]
    return list(dict.fromkeys(of_file(db, path) + found))


def naming(
    db: sqlite3.Connection, paths: list[str], scope: Scope
) -> tuple[dict[int, dict[int, float]], list[tuple[int, int]]]:
    """How much each part of each row is about these paths; and each row's length, newest first."""
    condition, values = scope.sql()
    sql = f"""SELECT time, row, length, part, among FROM mentions CROSS JOIN findings USING (row)
        WHERE name = :name AND path = :path AND {condition}"""
    found = [
        mention
        for path in paths
        for mention in db.execute(sql, {**values, "name": _name(path), "path": path})
    ]
    about: dict[int, dict[int, float]] = {}
    lengths = {}
    for _, row, length, part, among in sorted(found, reverse=True):
        about.setdefault(row, {})[part] = 1 / max(among, 1)
        lengths[row] = length
    return about, list(lengths.items())


def package(location: Location, folder: str) -> str:
    """In a monorepo, the package that holds the folder; empty at the top."""
    inside = from_top(location, folder)
    if not location.work or inside == "." or os.path.isabs(inside):
        return ""
    steps = inside.split("/")
    for depth in range(len(steps), 0, -1):
        at = os.path.join(location.work.top, *steps[:depth])
        if any(os.path.exists(os.path.join(at, name)) for name in _MANIFESTS.split()):
            return "/".join(steps[:depth])
    return "/".join(steps[:2])


def within(db: sqlite3.Connection, package: str, rows: list[int]) -> set[int]:
    """Those of the rows that name a file in the package."""
    sql = f"SELECT row, path FROM mentions WHERE row IN ({','.join(map(str, rows))})"
    return {row for row, path in db.execute(sql) if _is_within(path, package, "/")}


def _is_within(path: str, folder: str, separator: str) -> bool:
    return (path + separator).startswith(folder.rstrip(separator) + separator)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
