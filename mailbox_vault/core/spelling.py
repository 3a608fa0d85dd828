"""One file, several spellings: comparing paths as the people and the disks that write them do.

Two paths are the same if they differ only in Unicode's normal form, in `/` and `\\`, or, on a disk
that ignores it, in letter case. `top` is a folder on the disk in question, usually the project's.
"""

from __future__ import annotations

import os
import re
from functools import lru_cache

from mailbox_vault.core.git import ancestors
from mailbox_vault.core.text import normalized


@lru_cache
def ignores_case(top: str) -> bool:
    """Whether the disk finds a name in another case. It is asked once, and nothing is written."""
    for folder in ancestors(top):
        names = _names_in(folder)
        for name in names:
            other = name.swapcase()
            if name.isascii() and other != name:
                return other not in names and os.path.lexists(os.path.join(folder, other))
    return False


def composed(text: str) -> str:
    """The text in NFC. A pattern needs that, because it takes a lone accent for no letter."""
    return text if text.isascii() else normalized(text)


def loose_key(path: str) -> str:
    """What a path has in common with all that may be the same file on some disk."""
    return composed(composed(path).casefold()).replace("\\", "/")


def key(path: str, top: str) -> str:
    """What a path has in common with its other spellings. It is for comparing, not for showing."""
    if ignores_case(top):
        return loose_key(path)
    return composed(path).replace("\\", "/")


@lru_cache
def pattern(path: str, top: str) -> str:
    """A regular expression for the path's spellings in a `composed` text."""
    steps = map(re.escape, re.split(r"[/\\]", composed(path)))
    flag = "i" if ignores_case(top) or os.path.splitdrive(path)[0] else ""
    return "(?" + flag + ":" + r"[/\\]".join(steps) + ")"


def without_top(text: str, top: str) -> str:
    """The text, `composed`, with each path below `top` named from there."""
    text = composed(text)
    if not top.strip(os.sep):
        return text
    return re.sub(pattern(os.path.join(top, ""), top), "", text)


def inside(path: str, folder: str) -> str | None:
    """The path from the folder, with `/`. It is `.` for the folder itself, and None outside it."""
    steps = _steps(path)
    above = _steps(folder)
    start = os.path.normcase("/".join(steps[: len(above)]))
    wanted = os.path.normcase("/".join(above))
    if start != wanted and key(start, folder) != key(wanted, folder):
        return None
    return "/".join(steps[len(above) :]) or "."


def is_same(path: str, other: str) -> bool:
    return inside(path, other) == "."


def is_below(path: str, folder: str) -> bool:
    return inside(path, folder) not in (None, ".")


def relative(path: str, start: str) -> str:
    """The way from the folder `start` to the path, or the path itself if it is on another drive."""
    for ups, folder in enumerate(ancestors(os.path.abspath(start))):
        rest = inside(os.path.abspath(path), folder)
        if rest is not None:
            return os.path.normpath(os.path.join(*[os.pardir] * ups, rest))
    return path


def on_disk(path: str, top: str) -> str:
    """A path from `top`, with `/`, as the disk spells it. What is not there stays as it is."""
    if path.isascii() and not ignores_case(top):
        return path
    steps: list[str] = []
    for step in path.split("/"):
        steps.append(_name_on_disk(os.path.join(top, *steps), step))
    return "/".join(steps)


def full_on_disk(path: str) -> str:
    """An absolute path as the disk spells it, with any drive in capitals. Links are kept."""
    if path.isascii() and not ignores_case(path):
        return path
    *below, root = ancestors(os.path.normpath(path))
    found = root.upper()
    for step in map(os.path.basename, reversed(below)):
        found = os.path.join(found, _name_on_disk(found, step))
    return found


def pathspec(path: str, top: str) -> str:
    """A path from `top` as git must be asked for it, since git itself heeds case on any disk."""
    magic = "literal,icase" if ignores_case(top) else "literal"
    return f":({magic}){on_disk(path, top)}"


def _name_on_disk(folder: str, name: str) -> str:
    names = _names_in(folder)
    if name in names:
        return name
    wanted = key(name, folder)
    return next((other for other in names if key(other, folder) == wanted), name)


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []


def _steps(path: str) -> list[str]:
    return os.path.normpath(path).rstrip(os.sep).split(os.sep)
