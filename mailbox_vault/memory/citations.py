"""Which files of the repository a text names."""

from __future__ import annotations

import os
import re

from mailbox_vault.core.git import Repo, glob_literal, run_git
from mailbox_vault.core.location import PSI

_WORD = re.compile(r"`([^`\n]{1,200})`|[\w@+./\\-]++")
_FILE_NAME = re.compile(
    r"(?:\w\w|[/_.-]\w|^\w(?=\.\w\w)|^)\.[A-Za-z]\w{0,11}$|\w/\w|[A-Z][a-z]+file$"
)
_MOST_CANDIDATES = 40


def cited_files(repo: Repo, text: str) -> list[str]:
    """In the order named. `auth.py` counts for `src/auth.py` if no other file has that name."""
    named = list(dict.fromkeys(_candidates(text[:100_000], repo.top)))[:_MOST_CANDIDATES]
    if not named:
        return []
    patterns = [":(glob)**/" + glob_literal(name) for name in named]
    listed = run_git(repo.top, "ls-files", "-zco", "--exclude-standard", "--", *patterns) or ""
    files = {file for file in listed.split("\0") if file and not file.startswith(f"{PSI}/")}
    cited = []
    for name in named:
        matches = [name] if name in files else [f for f in files if f.endswith(f"/{name}")]
        if len(matches) == 1:
            cited += matches
    return list(dict.fromkeys(cited))


def _candidates(text: str, top: str) -> list[str]:
    found = []
    for match in _WORD.finditer(text):
        for word in (
            [match[1], *(m[0] for m in _WORD.finditer(match[1]))] if match[1] else [match[0]]
        ):
            word = word.removeprefix(top + os.sep).replace("\\", "/").removeprefix("./").rstrip(".")
            inside = len(word) <= 300 and not word.startswith("/") and ".." not in word.split("/")
            if inside and word.isprintable() and _FILE_NAME.search(word):
                found.append(word)
    return found
