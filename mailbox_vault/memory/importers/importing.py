"""An import from start to end: finding the files, and counting what came of each.

The files themselves are only read.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError, NotFoundError, reason
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.memory.importers.claude_memory import ClaudeMemory
from mailbox_vault.memory.importers.claude_sessions import ClaudeSessions
from mailbox_vault.memory.importers.codex_sessions import CodexSessions
from mailbox_vault.memory.importers.cursor_rules import CursorRules
from mailbox_vault.memory.importers.destination import Destination
from mailbox_vault.memory.importers.host_instructions import HostInstructions
from mailbox_vault.memory.importers.importer import Importer, Reading, SkipError
from mailbox_vault.memory.importers.learning_logs import LearningLogs
from mailbox_vault.memory.importers.notes import Notes
from mailbox_vault.memory.importers.project import Project, files_below
from mailbox_vault.memory.importers.tool_notes import Learnings, MemoryBank, Serena
from mailbox_vault.memory.search.index import Index
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, check_agent

_INDEX_SECONDS = 10
_LOADED_BY_HOST = "a host loads this file by itself, so agents would be told it twice"
# A named file goes to the first that claims it. The last claims any file.
_IMPORTERS: Sequence[Importer] = (
    CodexSessions(),
    ClaudeSessions(),
    CursorRules(),
    LearningLogs(),
    ClaudeMemory(),
    Learnings(),
    Serena(),
    MemoryBank(),
    Notes(),
)


@dataclass
class Tally:
    """What came from one source."""

    source: str
    files: int = 0
    written: int = 0
    captured: int = 0
    already_there: int = 0


@dataclass
class Skipped:
    """A file that was left out, or `count` pieces of it."""

    path: str
    reason: str
    count: int = 1


@dataclass
class Imported:
    """What an import brought in, or with `dry_run` would have."""

    dry_run: bool
    sources: list[Tally] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def describe_importable(location: Location) -> str | None:
    """A sentence about what there is to import, if there is anything."""
    project = Project(location)
    files, _ = _without_instructions(project, _usual_files(project))
    file_counts = Counter(files.values())
    if not file_counts:
        return None
    listed = ", ".join(
        f"{importer.title} ({counted(count, importer.noun)})"
        for importer, count in file_counts.items()
    )
    return f"`mailbox import` can bring in {listed}."


def import_memory(
    location: Location,
    paths: Sequence[str],
    *,
    caller: str | None,
    dry_run: bool,
    notify: Notify,
    progress: Callable[[int, int], None] | None,
) -> Imported:
    """Import the files at these paths, or without any, those in each source's usual places.

    After each file, `progress` is given the bytes read so far and their total.
    """
    project = Project(location)
    result = Imported(dry_run)
    if paths:
        files, result.skipped = _named_files(location, project, paths)
    else:
        files = _usual_files(project)
    files, instructions = _without_instructions(project, files)
    result.skipped += instructions
    shareable = project.shareable([file for file in files if file.suffix != ".jsonl"])
    only_shared = not paths and location.choices().get("share_captured")
    tallies = {importer: Tally(importer.title) for importer in files.values()}
    destination = Destination(location, notify, dry_run=dry_run)
    sizes = {file: _size(file) for file in files}
    total_bytes = sum(sizes.values())
    bytes_read = 0
    for file, importer in files.items():
        name = project.name_of(file)
        tally = tallies[importer]
        tally.files += 1
        try:
            reading = _read(importer, file)
            is_shared = file in shareable and not reading.is_personal
            if only_shared and not is_shared:
                raise SkipError("this clone shares captured text. To share this too, name its path")
            agent = _mailbox_for(location, reading, caller)
        except SkipError as error:
            result.skipped.append(Skipped(name, str(error)))
        else:
            if reading.run:
                _add_answers(destination, reading, agent, tally)
            elif reading.texts or reading.entries:
                _add_notes(destination, reading, agent, tally, name, is_shared=is_shared)
            result.skipped += [Skipped(name, why, count) for why, count in reading.left_out.items()]
        bytes_read += sizes[file]
        if progress:
            progress(bytes_read, total_bytes)
    result.sources = list(tallies.values())
    if not dry_run and any(tally.written or tally.captured for tally in result.sources):
        _update_index(location, notify)
    return result


def _usual_files(project: Project) -> dict[Path, Importer]:
    return {file: importer for importer in _IMPORTERS for file in importer.find(project)}


def _named_files(
    location: Location, project: Project, paths: Sequence[str]
) -> tuple[dict[Path, Importer], list[Skipped]]:
    """The files at and below these paths, each with its importer, and those that are left out."""
    files: dict[Path, Importer] = {}
    skipped = []
    vault = os.path.realpath(location.root)
    for path in paths:
        found = {file: _importer_for(file) for file in _files_at(path)}
        foreign = _foreign_sessions(project, found)
        for file, importer in found.items():
            if file in foreign:
                skipped.append(Skipped(project.name_of(file), "it is of another project"))
            elif Path(os.path.realpath(file)).is_relative_to(vault):
                skipped.append(Skipped(project.name_of(file), "it is in the vault already"))
            else:
                files[file] = importer
    return files, skipped


def _without_instructions(
    project: Project, files: dict[Path, Importer]
) -> tuple[dict[Path, Importer], list[Skipped]]:
    """The files that no host loads by itself, and those that are left out because one does."""
    instructions = HostInstructions(project)
    rest = {file: importer for file, importer in files.items() if file not in instructions}
    skipped = [
        Skipped(project.name_of(file), _LOADED_BY_HOST) for file in files if file not in rest
    ]
    return rest, skipped


def _files_at(given: str) -> list[Path]:
    expanded = os.path.expanduser(given)
    if not os.path.exists(expanded):
        raise NotFoundError(f"there is nothing at '{expanded}'. Give a folder or a file.")
    path = Path(os.path.abspath(expanded))
    if path.is_dir():
        return list(files_below(path))
    return [path]


def _importer_for(file: Path) -> Importer:
    return next(importer for importer in _IMPORTERS if importer.claims(file))


def _foreign_sessions(project: Project, files: dict[Path, Importer]) -> set[Path]:
    """The sessions among these files that are another project's.

    If none is this project's, none counts as foreign: they are named because the project has moved.
    """
    started_in = {file: importer.started_in(file) for file, importer in files.items()}
    sessions = {file for file, folder in started_in.items() if folder}
    own = {file for file in sessions if project.holds(started_in[file])}
    if not own:
        return set()
    return sessions - own


def _size(file: Path) -> int:
    try:
        return os.path.getsize(file)
    except OSError:
        return 0


def _read(importer: Importer, file: Path) -> Reading:
    try:
        return importer.read(file)
    except OSError as error:
        raise SkipError(f"it cannot be read: {reason(error)}") from error


def _mailbox_for(location: Location, reading: Reading, caller: str | None) -> str:
    """The mailbox that a file goes to. Raises `SkipError` if none can have its agent's name."""
    name = _agent_of(location, reading, caller)
    name = re.sub(f"[{re.escape(names.FORBIDDEN)}]", "-", one_line(name))  # as in `plugin:agent`
    try:
        check_agent(location, name)
    except InvalidError as error:
        raise SkipError("no mailbox can have the name of its agent") from error
    return Mailbox(location, name).name


def _agent_of(location: Location, reading: Reading, caller: str | None) -> str:
    """Whose a file is. If it does not say, a note is the caller's and a session is the lead's."""
    if reading.agent:
        return reading.agent
    for name in reading.possible_agents:
        if name and Mailbox(location, name).exists():
            return name
    if caller and not reading.run:
        return caller
    return names.LEAD


def _add_answers(destination: Destination, reading: Reading, agent: str, tally: Tally) -> None:
    answers = []
    for answer in reading.texts:
        if answer.is_worth_keeping():
            answers.append(answer)
        else:
            reading.left_out["an answer is only a sign-off, or private"] += 1
    added = destination.add_answers(answers, agent, reading.run)
    tally.captured += added
    tally.already_there += len(answers) - added


def _add_notes(
    destination: Destination,
    reading: Reading,
    agent: str,
    tally: Tally,
    source: str,
    *,
    is_shared: bool,
) -> None:
    if reading.entries:
        added = destination.add_entries(reading.entries, agent, source, is_shared=is_shared)
    else:
        added = int(destination.add_note(reading.texts[0], agent, source, is_shared=is_shared))
    tally.already_there += len(reading.texts) + len(reading.entries) - added
    if is_shared:
        tally.written += added
    else:
        tally.captured += added


def _update_index(location: Location, notify: Notify) -> None:
    """Index what was imported right away, because a hook has time for only a little of it."""
    index = Index(Snapshot(location), _INDEX_SECONDS)
    index.ask(lambda _: [])  # any question brings it up to date
    if not index.complete:
        notify("not all is indexed yet. Hooks will catch up; any `mailbox search` does so at once.")
