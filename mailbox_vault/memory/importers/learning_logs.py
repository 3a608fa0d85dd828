"""The logs in `.learnings/`, to which self-improving agents append an entry for each lesson."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from mailbox_vault.core import times
from mailbox_vault.memory.formats.fingerprints import without_code
from mailbox_vault.memory.formats.markdown import fence_after, heading, is_item, split_front_matter
from mailbox_vault.memory.importers.importer import Reading, SkipError
from mailbox_vault.memory.importers.log_entries import ENTRY_ID, SECTIONS, entry_from
from mailbox_vault.memory.importers.notes import Notes, last_changed
from mailbox_vault.memory.importers.templates import is_written, without_comments

_USUAL_LOGS = ("learnings", "errors", "feature_requests")
_ENTRY_LEVEL = 2
_EXAMPLE_ID = re.compile(r"[A-Z]-YYYY|\[[A-Z]{2,8}-\d{8}-\w+\]|YYYY-MM-DD\]|# \[?YYYY")


class LearningLogs(Notes):
    """Each entry of a log becomes a finding. Any other file there is an ordinary note."""

    title = "the logs in .learnings"
    noun = "file"
    folder = ".learnings"

    def read_text(self, file: Path, text: str) -> Reading:
        _, lines = split_front_matter(without_comments(text).split("\n"))
        sections = list(_sections(lines))
        has_ids = any(ENTRY_ID.match(title) for _, title, _ in sections)
        if not has_ids and file.stem.lower() not in _USUAL_LOGS:
            return super().read_text(file, text)
        default_time = last_changed(file)
        reading = Reading()
        for level, title, below in sections:
            if _is_entry(level, title, below):
                entry = entry_from(title or file.stem, below, default_time)
                if entry:
                    reading.entries.append(entry)
        if not reading.entries:
            raise SkipError("the log has no entries yet")
        return reading


def _sections(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """The level, heading and lines of each stretch that may be an entry, and of the opening."""
    level, title = 0, ""
    below: list[str] = []
    fence = ""
    for line in lines:
        new_level, new_title = heading(line)
        is_numbered = new_level > 0 and bool(ENTRY_ID.match(new_title))
        # Logs are appended to blindly, so an entry may follow one that left its code block open.
        if is_numbered and _is_dated(title):
            fence = ""
        is_outer = 0 < new_level <= max(level, _ENTRY_LEVEL) and new_title.lower() not in SECTIONS
        is_diary = new_level > 0 and _is_dated(new_title) and not _is_dated(title)
        if not fence and (is_numbered or is_outer or is_diary):
            yield level, title, below
            level, title, below = new_level, new_title, []
        else:
            below.append(line)
        fence = fence_after(line, fence)
    yield level, title, below


def _is_dated(title: str) -> bool:
    return bool(ENTRY_ID.match(title) or times.parse_time(title))


def _is_entry(level: int, title: str, lines: list[str]) -> bool:
    """Whether a section holds a lesson. A log's introduction, legend and sample entry do not."""
    if _is_dated(title):
        return True
    text = "\n".join(lines)
    shows_format = any(line.startswith("#") and _EXAMPLE_ID.search(line) for line in lines)
    if shows_format or _EXAMPLE_ID.search(title):
        return False
    prose = [line for line in without_code(text).split("\n") if is_written(line)]
    if level < _ENTRY_LEVEL:
        return any(map(is_item, prose)) or any(heading(line)[0] for line in lines)
    return any(not line.startswith("|") for line in prose)
