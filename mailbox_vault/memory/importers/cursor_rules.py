"""Cursor's rules. No host that we have hooks in loads them."""

from __future__ import annotations

import re
from pathlib import Path

from mailbox_vault.memory.importers.importer import Reading
from mailbox_vault.memory.importers.notes import Notes, front_matter_fields

# It is seldom YAML, and need only begin with a key.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n\s*([\w-]+:.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_FILE_LINK = re.compile(r"\[(?P<label>[^][\n]*)\]\(mdc:(?P<path>[^()\n]+)\)")


class CursorRules(Notes):
    """Notes whose front matter tells Cursor when to load them. Only its description is kept."""

    title = "Cursor's rules"
    noun = "rule"
    folder = ".cursor/rules"

    def claims(self, file: Path) -> bool:
        return file.suffix.lower() == ".mdc" or super().claims(file)

    def read_text(self, file: Path, text: str) -> Reading:
        description = ""
        # A rule may have an empty front matter above its own.
        while front_matter := _FRONT_MATTER.match(text):
            fields = front_matter_fields((front_matter[1] or "").split("\n"))
            description = fields.get("description") or description
            text = text[front_matter.end() :]
        return Reading([self.parse(file, _FILE_LINK.sub(_plain_link, text), summary=description)])

    def title_from(self, name: str) -> str:
        return re.sub(r"^\d+[_-]|[_-]", " ", name).strip() or name


def _plain_link(link: re.Match[str]) -> str:
    """The path that a link leads to, after its label if that says more."""
    if link["path"].endswith(link["label"].strip("`")):
        return link["path"]
    return f"{link['label']} ({link['path']})"
