"""Claude Code's memory: each subagent's in its three scopes, and the project's own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from mailbox_vault.core.private import without_private
from mailbox_vault.hosts.events import text_of
from mailbox_vault.memory.formats.markdown import split_front_matter
from mailbox_vault.memory.importers.claude_files import (
    LONGEST_FOLDER_NAME,
    claude_home,
    project_folder_name,
    read_json,
)
from mailbox_vault.memory.importers.importer import Reading, SkipError
from mailbox_vault.memory.importers.notes import EMPTY, Notes, read_markdown
from mailbox_vault.memory.importers.project import Project, files_below
from mailbox_vault.memory.importers.templates import is_unfilled
from mailbox_vault.memory.store.captured import Answer

_INDEX = "MEMORY.md"
_SHARED_SCOPE = "agent-memory"
_LOCAL_SCOPE = "agent-memory-local"
_SCOPES = (_SHARED_SCOPE, _LOCAL_SCOPE)
_KEPT_BY_HAND = ".claude/memory"
"""No folder of the host's own. Many projects keep notes there, often begun from templates."""
_INDEX_LINE = re.compile(
    r"(?m)^ {0,8}[-*+] {1,4}\[(?P<title>.{0,300}?)\]\((?P<link>[^)\n]{1,300})\)"
    r"[ —–:-]*(?P<summary>.*)\n?"
)


class ClaudeMemory(Notes):
    """Folders of notes, each with an index that has a line for every note."""

    title = "Claude Code's memory"

    def find(self, project: Project) -> Iterator[Path]:
        folders = [project.folder(f".claude/{scope}") for scope in _SCOPES]
        folders += [project.folder(_KEPT_BY_HAND), claude_home() / _SHARED_SCOPE]
        folders += _auto_memory_folders(project)
        for folder in folders:
            yield from files_below(folder)

    def claims(self, file: Path) -> bool:
        is_in_scope = any(scope in file.parts for scope in _SCOPES)
        return is_in_scope or _is_kept_by_hand(file) or file.with_name(_INDEX).is_file()

    def read_text(self, file: Path, text: str) -> Reading:
        if file.name == _INDEX:
            try:
                note = self.parse(file, _without_listed_notes(file, text))
            except SkipError:  # it was only an index
                return Reading()
        else:
            title, summary = _listing_of(file)
            note = self.parse(file, text, title, summary)
        folders = file.parts[:-1]
        agents = (below for above, below in pairwise(folders) if above in _SCOPES)
        return Reading([note], agent=next(agents, ""), is_personal=_LOCAL_SCOPE in folders)

    def parse(self, file: Path, text: str, title: str = "", summary: str = "") -> Answer:
        _, lines = split_front_matter(text.split("\n"))
        if _is_kept_by_hand(file) and is_unfilled("\n".join(lines)):
            raise SkipError(EMPTY)
        return super().parse(file, text, title, summary)

    def title_from(self, name: str) -> str:
        return "Notes from Claude Code's memory" if f"{name}.md" == _INDEX else name


def _is_kept_by_hand(file: Path) -> bool:
    return f"/{_KEPT_BY_HAND}/" in file.as_posix()


def _without_listed_notes(index: Path, text: str) -> str:
    """The index without the lines about notes that exist.

    A line whose file has gone stays, as it is all that is left of that note.
    """
    return _INDEX_LINE.sub(lambda line: "" if _linked_note(index.parent, line) else line[0], text)


def _listing_of(note: Path) -> tuple[str, str]:
    """The title and summary that the index gives a note. Both are empty if it is not listed."""
    try:
        index = without_private(read_markdown(note.with_name(_INDEX)))
    except (SkipError, OSError):
        index = ""
    for line in _INDEX_LINE.finditer(index):
        if _linked_note(note.parent, line) == note:
            return line["title"], line["summary"].strip()
    return "", ""


def _linked_note(folder: Path, line: re.Match[str]) -> Path | None:
    """The note in this folder that a line of its index is about, if it is there."""
    name = unquote(line["link"]).removeprefix("./")
    if (
        name.endswith(".md")
        and name != _INDEX
        and "/" not in name
        and os.path.isfile(folder / name)
    ):
        return folder / name
    return None


def _auto_memory_folders(project: Project) -> Iterator[Path]:
    """The folder that the settings name, and the usual one. All work trees share the main one's."""
    # A project's shared settings cannot move it.
    local_settings = project.main_top / ".claude/settings.local.json"
    for settings in (local_settings, claude_home() / "settings.json"):
        configured = os.path.expanduser(text_of(read_json(settings), "autoMemoryDirectory"))
        if configured:
            if os.path.isdir(configured):
                yield Path(configured)
            break
    pattern = project_folder_name(project.main_top)
    if len(pattern) == LONGEST_FOLDER_NAME:
        pattern += "*"
    yield from (claude_home() / "projects").glob(f"{pattern}/memory")
