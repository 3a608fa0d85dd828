"""Tools that keep Markdown notes in a folder of the project, each with its way to name files."""

from __future__ import annotations

import re

from mailbox_vault.core.location import PSI
from mailbox_vault.memory.importers.notes import Notes


class Learnings(Notes):
    """The lessons that other tools keep beside the vault, each in a file named `DATE_slug.md`."""

    title = "learnings in ψ"
    folder = f"{PSI}/memory/learnings"

    def title_from(self, name: str) -> str:
        return re.sub(r"^\d{4}-\d\d-\d\d[_-]|[_-]", " ", name).strip() or name


class Serena(Notes):
    """Serena's memories, with names such as `suggested_commands.md`."""

    title = "Serena's memories"
    folder = ".serena/memories"

    def title_from(self, name: str) -> str:
        return name.replace("_", " ").strip() or name


class MemoryBank(Notes):
    """The memory bank of Cline and its relatives, with names such as `activeContext.md`."""

    title = "the memory bank"
    folder = "memory-bank"

    def title_from(self, name: str) -> str:
        return re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", name)
