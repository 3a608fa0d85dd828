"""Any folder of Markdown notes. Each file becomes one finding."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import yaml

from mailbox_vault.core import limits, times
from mailbox_vault.core.git import run_git
from mailbox_vault.core.private import without_private
from mailbox_vault.memory.formats import reports
from mailbox_vault.memory.formats.markdown import has_words, heading, split_front_matter
from mailbox_vault.memory.importers.source import Project, Reading, SkipError, files_below
from mailbox_vault.memory.store.captured import Answer

_ENDINGS = (".md", ".markdown")
_SUBJECT = 200
"""Where a subject is cut."""
_DATES = ("updated", "modified", "created", "date")


class Notes:
    title = "Markdown notes"
    noun = "note"
    folder = ""
    """Where in a project a tool keeps them."""

    def find(self, project: Project) -> Iterator[Path]:
        return files_below(project.folder(self.folder)) if self.folder else iter(())

    def claims(self, file: Path) -> bool:
        return not self.folder or f"/{self.folder}/" in file.as_posix()

    def started_in(self, file: Path) -> None:
        return None

    def read(self, file: Path) -> Reading:
        return Reading([self.note(file, text_in(file))])

    def note(self, file: Path, text: str, title: str = "", summary: str = "") -> Answer:
        """`title` and `summary` are what an index says of it."""
        front_matter, lines = split_front_matter(text.split("\n"))
        fields, body = _fields(front_matter), "\n".join(lines).strip("\n")
        dates = [fields.pop(key, "") for key in _DATES]
        title = fields.pop("title", "") or fields.pop("name", "") or reports.title(body) or title
        summary = fields.pop("description", "") or summary
        if not summary and not any(has_words(line) and not heading(line)[0] for line in lines):
            raise SkipError("the note is empty, or has only headings")
        subject = ": ".join(filter(None, (title or self.title_from(file.stem), summary)))
        first, _, rest = body.partition("\n")
        if heading(first) == (1, title) and len(subject) <= _SUBJECT:
            body = rest.strip("\n")
        if len(subject) > _SUBJECT or not body:
            body = f"{summary}\n\n{body}"
        others = "\n".join(f"{key}: {value}" for key, value in fields.items() if value)
        return Answer(f"{body}\n\n{others}", subject=subject, time=_time(file, dates, body))

    def title_from(self, name: str) -> str:
        """For a note that has no title but its file's name."""
        return name


def text_in(file: Path) -> str:
    if os.path.isdir(file):  # `files_below` could not list it
        raise SkipError("the folder cannot be read")
    if file.suffix.lower() not in _ENDINGS or not file.is_file():
        raise SkipError("the file is not Markdown")
    if file.stat().st_size > limits.TEXT_BYTES:
        raise SkipError("the note is over 1 MiB. Split it")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := file.read_text("utf-8-sig")):
            # Pasted from a page, these would hide front matter, headings and lists.
            return without_private(text.replace("\N{NO-BREAK SPACE}", " "))
    raise SkipError("the note is not in UTF-8, or holds a NUL. Save it as UTF-8 text")


def _fields(front_matter: list[str]) -> dict[str, str]:
    """Each on one line. Agents seldom quote a value, so YAML would refuse `a: b` or cut `a #1`."""
    fields = {}
    for key, value in re.findall(
        r"(?m)^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", "\n".join(front_matter)
    ):
        if value.lstrip().startswith("- "):
            value = ",".join(item.strip().removeprefix("-") for item in value.strip().split("\n"))
        value = " ".join(re.sub(r"^ *[>|][+-]? *\n", "", value).split())
        if value[:1] in "\"'":
            with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
                quoted = yaml.load(value, yaml.BaseLoader)
                value = quoted if isinstance(quoted, str) else value
        fields[key.lower()] = value
    return fields


def _time(file: Path, dates: list[str], body: str) -> datetime:
    """The date that the note gives, else that of its last commit, which a clone does not change."""
    said = map(times.parse_time, (*dates, file.stem.replace("_", " ")))
    time = next(filter(None, said), None) or reports.field_time(body, "updated date created time")
    if time and times.stamp(time).endswith("T00:00:00Z"):  # a day, wherever the user is
        time = time.replace(tzinfo=None).astimezone()
    if not time:
        last = ("--literal-pathspecs", "log", "-1", "--format=%at", "--", file.name)
        committed = run_git(str(file.parent), *last) or ""
        seconds = int(committed) if committed.isdecimal() else file.stat().st_mtime
        time = datetime.fromtimestamp(max(min(seconds, times.now().timestamp()), 0), UTC)
    return min(time, times.now())


SOURCE = Notes()
