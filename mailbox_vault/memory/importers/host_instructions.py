"""The instruction files that hosts load by themselves. Importing one would tell it twice."""

from __future__ import annotations

import os
import re
from pathlib import Path

from mailbox_vault.memory.formats.fingerprints import without_code
from mailbox_vault.memory.importers.claude_files import claude_home
from mailbox_vault.memory.importers.importer import SkipError
from mailbox_vault.memory.importers.notes import read_markdown
from mailbox_vault.memory.importers.project import Project

# Hosts look for these in any folder. `agents.md`, in lower case, is an ordinary page.
_NAMES = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "copilot-instructions.md",
)
_IN_RULES_FOLDER = re.compile(
    r"/\.claude/rules/.*\.md$|/\.(?:github|copilot)/instructions/.*\.instructions\.md$"
)
_MAY_INCLUDE = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "GEMINI.md")
_INCLUDE = re.compile(r"(?<!\S)@([\w./~-]+\.md)\b")


class HostInstructions:
    """Knows them by name, and also what the project's own link to, or include with `@path`."""

    def __init__(self, project: Project) -> None:
        self._real_paths: set[str] = set()
        for top in project.tops:
            waiting = [top / name for name in _MAY_INCLUDE]
            while waiting:
                file = waiting.pop()
                if os.path.realpath(file) not in self._real_paths:
                    self._real_paths.add(os.path.realpath(file))
                    waiting += _included_by(file)
            self._real_paths.update(os.path.realpath(top / name) for name in _NAMES)

    def __contains__(self, file: Path) -> bool:
        return (
            file.name in _NAMES
            or bool(_IN_RULES_FOLDER.search(file.as_posix()))
            or file.is_relative_to(claude_home() / "rules")
            or os.path.realpath(file) in self._real_paths
        )


def _included_by(file: Path) -> list[Path]:
    try:
        text = without_code(read_markdown(file))
    except (SkipError, OSError):
        return []
    return [file.parent / os.path.expanduser(path) for path in _INCLUDE.findall(text)]
