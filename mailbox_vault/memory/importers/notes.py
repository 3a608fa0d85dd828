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
from mailbox_vault.core.private import has_unclosed_tag, without_private
from mailbox_vault.memory.formats import reports
from mailbox_vault.memory.formats.markdown import heading, split_front_matter
from mailbox_vault.memory.importers.importer import Reading, SkipError
from mailbox_vault.memory.importers.project import Project, files_below
from mailbox_vault.memory.importers.templates import is_written, without_comments
from mailbox_vault.memory.store.captured import Answer

_EXTENSIONS = (".md", ".markdown", ".mdc")
_LONGEST_SUBJECT = 200
"""`Answer` cuts a subject there, so what a longer one says has to be in the body too."""
_DATE_KEYS = ("updated", "modified", "created", "date")
_FIELD = re.compile(r"(?m)^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)")
"""A key of the front matter, and its value up to the next key."""
EMPTY = "the note is empty, or has only headings and blanks to fill in"
_NOT_TEXT = "the note is not in UTF-8, or holds a NUL. Save it as UTF-8 text"
_NO_TRANSCRIPT = "it holds no session of Claude Code or Codex, as UTF-8 with a JSON object a line"
_UNCLOSED = "a <private> tag is not closed, so the rest of the note is left out"


class Notes:
    """The importer for notes that the user names, and the base of those for a tool's notes."""

    title = "Markdown notes"
    noun = "note"
    folder = ""
    """Where in a project the tool keeps them."""

    def find(self, project: Project) -> Iterator[Path]:
        if self.folder:
            yield from files_below(project.folder(self.folder))

    def claims(self, file: Path) -> bool:
        return not self.folder or f"/{self.folder}/" in file.as_posix()

    def started_in(self, file: Path) -> None:
        return None

    def read(self, file: Path) -> Reading:
        text = read_markdown(file)
        is_cut = has_unclosed_tag(text)
        try:
            reading = self.read_text(file, without_private(text))
        except SkipError:
            if not is_cut:
                raise
            reading = Reading()  # nothing stands before the tag
        if is_cut:
            reading.left_out[_UNCLOSED] += 1
        return reading

    def read_text(self, file: Path, text: str) -> Reading:
        """Read what is left of a note without its private text."""
        return Reading([self.parse(file, text)])

    def parse(self, file: Path, text: str, title: str = "", summary: str = "") -> Answer:
        """Make a finding of a note. `title` and `summary` count only if it has none of its own."""
        front_matter, lines = split_front_matter(text.split("\n"))
        fields = front_matter_fields(front_matter)
        body = "\n".join(lines).strip("\n")
        dates = [fields.pop(key, "") for key in _DATE_KEYS]
        title = fields.pop("title", "") or fields.pop("name", "") or reports.title(body) or title
        summary = fields.pop("description", "") or summary
        if not summary and not any(map(is_written, without_comments(body).split("\n"))):
            raise SkipError(EMPTY)

        subject = ": ".join(filter(None, (title or self.title_from(file.stem), summary)))
        subject_is_cut = len(subject) > _LONGEST_SUBJECT
        first_line, _, rest = body.partition("\n")
        if heading(first_line) == (1, title) and not subject_is_cut:
            body = rest.strip("\n")
        if subject_is_cut or not body:
            body = f"{summary}\n\n{body}"
        other_fields = "\n".join(f"{key}: {value}" for key, value in fields.items() if value)
        time = (
            stated_time([*dates, file.stem.replace("_", " ")])
            or _in_users_zone(reports.field_time(body, "updated date created time"))
            or last_changed(file)
        )
        note = Answer(f"{body}\n\n{other_fields}", subject=subject, time=min(time, times.now()))
        shown = without_comments(note.text).strip()
        if shown != note.text:
            note.as_said = note.text  # so its id is the one that earlier releases gave it
            note.text = shown
        return note

    def title_from(self, name: str) -> str:
        """Make a title of a file's name, for a note that has no other."""
        return name


def read_markdown(file: Path) -> str:
    """A note's whole text, private passages included. Raises `SkipError` if it is not a note."""
    if os.path.isdir(file):  # `files_below` could not list it
        raise SkipError("the folder cannot be read")
    if not file.is_file():
        raise SkipError("it is no regular file, or a link that leads nowhere")
    if not os.access(file, os.R_OK):
        raise SkipError("it cannot be read: permission denied")
    if file.suffix == ".jsonl":  # no reader of sessions has claimed it
        raise SkipError(_NO_TRANSCRIPT)
    if file.suffix.lower() not in _EXTENSIONS:
        raise SkipError("the file is not Markdown")
    if file.stat().st_size > limits.TEXT_BYTES:
        raise SkipError("the note is over 1 MiB. Split it")
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SkipError(_NOT_TEXT) from error
    if "\0" in text:
        raise SkipError(_NOT_TEXT)
    # Pasted from a page, these would hide front matter, headings and lists.
    return text.replace("\N{NO-BREAK SPACE}", " ")


def front_matter_fields(front_matter: list[str]) -> dict[str, str]:
    """Read front matter, with each value on one line.

    It is not read as YAML, which would refuse `a: b` or cut `a #1`: agents seldom quote a value.
    """
    found = _FIELD.findall("\n".join(front_matter))
    return {key.lower(): _field_value(value) for key, value in found}


def _field_value(value: str) -> str:
    if value.lstrip().startswith("- "):
        value = ",".join(item.strip().removeprefix("-") for item in value.strip().split("\n"))
    value = re.sub(r"^ *[>|][+-]? *\n", "", value)  # YAML's mark for a value of several lines
    value = " ".join(value.split())
    if value.startswith(('"', "'")):
        with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
            unquoted = yaml.load(value, yaml.BaseLoader)
            if isinstance(unquoted, str):
                return unquoted
    return value


def stated_time(texts: list[str]) -> datetime | None:
    """The time in the first of these texts that has one."""
    return _in_users_zone(next(filter(None, map(times.parse_time, texts)), None))


def _in_users_zone(time: datetime | None) -> datetime | None:
    if time and times.stamp(time).endswith("T00:00:00Z"):  # only a day, so the user's own
        return time.replace(tzinfo=None).astimezone()
    return time


def last_changed(file: Path) -> datetime:
    """The time of the file's last commit, which a clone does not change, or else its own."""
    log = ("--literal-pathspecs", "log", "-1", "--format=%at", "--", file.name)
    committed = run_git(str(file.parent), *log) or ""
    seconds = int(committed) if committed.isdecimal() else file.stat().st_mtime
    seconds = max(min(seconds, times.now().timestamp()), 0)
    return datetime.fromtimestamp(seconds, UTC)
