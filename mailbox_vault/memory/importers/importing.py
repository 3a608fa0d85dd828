"""Finding the files, and storing what is new in them. The files themselves are only read."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError, NotFoundError, reason
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.memory.formats.filenames import is_captured
from mailbox_vault.memory.importers import (
    claude_memory,
    claude_sessions,
    codex_sessions,
    learnings,
    memory_bank,
    notes,
    serena,
)
from mailbox_vault.memory.importers.source import Project, Reading, SkipError, Source, files_below
from mailbox_vault.memory.removal.forget import Forgotten
from mailbox_vault.memory.search.index import Index
from mailbox_vault.memory.store import captured, findings, ledger_edits
from mailbox_vault.memory.store.captured import Answer
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent

_INDEX_SECONDS = 10
# A named file goes to the first that claims it.
SOURCES: Sequence[Source] = [
    module.SOURCE
    for module in (
        *(codex_sessions, claude_sessions, claude_memory),
        *(learnings, serena, memory_bank, notes),
    )
]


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


def mention(location: Location) -> str | None:
    """A sentence about what there is to import, if there is anything."""
    found = Counter(_usual_files(Project(location)).values())
    listed = ", ".join(f"{s.title} ({counted(count, s.noun)})" for s, count in found.items())
    return f"`mailbox import` can bring in {listed}." if found else None


def import_memory(
    location: Location,
    paths: Sequence[str],
    *,
    caller: str | None,
    dry_run: bool,
    notify: Notify,
    progress: Callable[[int, int], None] | None,
) -> Imported:
    """`progress` is given the bytes read and their total."""
    project, result = Project(location), Imported(dry_run)
    files = _named_files(location, project, paths, result) if paths else _usual_files(project)
    shareable = project.shareable([file for file in files if file.suffix != ".jsonl"])
    shares_captured = location.choices().get("share_captured")
    tallies = {source: Tally(source.title) for source in files.values()}
    shelf = _Shelf(location, notify, dry_run=dry_run)
    sizes = {file: os.path.getsize(file) if os.path.exists(file) else 0 for file in files}
    done, total = 0, sum(sizes.values())
    for file, source in files.items():
        name, tally = project.name_of(file), tallies[source]
        tally.files += 1
        try:
            reading = _read(source, file)
            is_shared = file in shareable and not reading.is_personal
            if shares_captured and not is_shared and not paths:
                raise SkipError("this clone shares captured text. To share this too, name its path")
            agent = _mailbox_for(location, reading, names.LEAD if reading.run else caller)
        except SkipError as error:
            result.skipped.append(Skipped(name, str(error)))
        else:
            if reading.run:
                shelf.add_answers(reading, agent, tally)
            elif reading.texts:
                shelf.add_note(reading.texts[0], name, agent, tally, is_shared=is_shared)
            result.skipped += (Skipped(name, *why) for why in reading.left_out.items())
        if progress:
            progress(done := done + sizes[file], total)
    result.sources = list(tallies.values())
    if not dry_run and any(tally.written or tally.captured for tally in result.sources):
        _index(location, notify)
    return result


def _index(location: Location, notify: Notify) -> None:
    """Now, because a hook has time for only a little of it."""
    index = Index(Snapshot(location), _INDEX_SECONDS)
    index.ask(lambda _: [])
    if not index.complete:
        notify("not all is indexed yet. Hooks will catch up; any `mailbox search` does so at once.")


def _usual_files(project: Project) -> dict[Path, Source]:
    return {file: source for source in SOURCES for file in source.find(project)}


def _named_files(
    location: Location, project: Project, paths: Sequence[str], result: Imported
) -> dict[Path, Source]:
    files: dict[Path, Source] = {}
    for given in paths:
        if not os.path.exists(given := os.path.expanduser(given)):
            raise NotFoundError(f"there is nothing at '{given}'. Give a folder or a file.")
        path, vault = Path(os.path.abspath(given)), os.path.realpath(location.root)
        below = files_below(path) if path.is_dir() else [path]
        found = {file: next(s for s in SOURCES if s.claims(file)) for file in below}
        sessions = {f: at for f, source in found.items() if (at := source.started_in(f))}
        foreign = {file for file, folder in sessions.items() if not project.holds(folder)}
        for file, source in found.items():
            # If none is this project's, they are named because the project has moved.
            if file in foreign and len(foreign) < len(sessions):
                result.skipped.append(Skipped(project.name_of(file), "it is of another project"))
            elif Path(os.path.realpath(file)).is_relative_to(vault):
                result.skipped.append(Skipped(project.name_of(file), "it is in the vault already"))
            else:
                files[file] = source
    return files


def _read(source: Source, file: Path) -> Reading:
    try:
        return source.read(file)
    except OSError as error:
        raise SkipError(f"it cannot be read: {reason(error)}") from error


def _mailbox_for(location: Location, reading: Reading, default: str | None) -> str:
    labelled = (label for label in reading.labels if Mailbox(location, label).exists())
    name = reading.agent or next(labelled, None) or default or names.LEAD
    name = re.sub(f"[{re.escape(names.FORBIDDEN)}]", "-", one_line(name))  # as in `plugin:agent`
    try:
        check_agent(location, name)
    except InvalidError as error:
        raise SkipError("no mailbox can have the name of its agent") from error
    return Mailbox(location, name).name


class _Shelf:
    """Knows what the vault has, under any name and in any state, and adds only the rest."""

    def __init__(self, location: Location, notify: Notify, *, dry_run: bool) -> None:
        self._writer, self._dry_run = Writer(location, notify), dry_run
        self._ids: set[str] = set()
        self._forgotten = Forgotten(location)
        self._words: set[int] = set()
        self._versions: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        """For each mailbox and file of notes, the id and place of what it once held."""
        for mailbox in all_mailboxes(location):
            for file in mailbox.finding_files():
                for record in Snapshot(location).records(file):  # a new one, which holds no others
                    self._ids.add(record.id)
                    self._words.add(_words(record.entry.body))
                    if source := record.field("source"):
                        self._versions[mailbox.name, source].append((record.id, file))

    def add_answers(self, reading: Reading, agent: str, tally: Tally) -> None:
        new = []
        for answer in reading.texts:
            if not answer.is_worth_keeping():
                reading.left_out["an answer is only a sign-off, or private"] += 1
            elif (words := _words(answer.text)) in self._words or self._had(answer.id(agent)):
                tally.already_there += 1
            else:
                self._words.add(words)
                new.append(answer)
        if new and not self._dry_run:
            with self._writer:  # for one run at a time, so that no hook waits long
                captured.capture(self._writer, agent, reading.run, new, are_new=True)
        tally.captured += len(new)

    def add_note(
        self, note: Answer, source: str, agent: str, tally: Tally, *, is_shared: bool
    ) -> None:
        if self._had(id := note.id(agent)):
            tally.already_there += 1
            return
        self._ids.add(id)
        tally.written += is_shared
        tally.captured += not is_shared
        if self._dry_run:
            return
        note.fields["source"] = source
        with self._writer as writer:
            if is_shared:
                mailbox, fields = writer.snapshot.mailbox(agent), {"by": agent, **note.fields}
                added = findings.add(
                    writer, mailbox, note.subject, note.text, fields, time=note.time, id=id
                )
                stored = [(id, added.file)]
            else:
                stored = captured.capture(writer, agent, source, [note])
            for place in self._versions[agent, source] if stored else ():
                old, new = writer.snapshot.find(*place), writer.snapshot.find(*stored[0])
                # A shared ledger must not point at text that stays on this machine.
                may_point = is_shared or is_captured(place[1])
                if old and new and may_point and not writer.snapshot.is_withdrawn(old):
                    ledger_edits.supersede(writer, old, new, agent)

    def _had(self, id: str) -> bool:
        return id in self._ids or id in self._forgotten


def _words(text: str) -> int:
    return hash(" ".join(text.split()))
