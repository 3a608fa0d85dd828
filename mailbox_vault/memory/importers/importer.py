"""What the importer of every source has to do, and what it gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from mailbox_vault.memory.importers.project import Project
from mailbox_vault.memory.store.captured import Answer


class SkipError(Exception):
    """Why a whole file is left out."""


class LogEntry(NamedTuple):
    """One of the many notes in a log."""

    name: str
    """What the log calls it, which stays when it is edited."""
    note: Answer
    claims: list[str]
    """Its heading and its summary as the log words them. If one was removed, it stays out."""


@dataclass
class Reading:
    """What one file holds: a note, which has a subject, a log's entries, or a run's answers."""

    texts: list[Answer] = field(default_factory=list)
    entries: list[LogEntry] = field(default_factory=list)
    run: str = ""
    """The run's name, as its hooks would have given it. A note has none."""
    agent: str = ""
    """Whose it is, if the file says."""
    possible_agents: tuple[str, ...] = ()
    """Names that count as its agent's only if a mailbox has one of them."""
    is_personal: bool = False
    """Whether its tool keeps it from the team, although it is in the repository."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many pieces of it could not be used, by reason."""


class Importer(Protocol):
    """Finds and reads the files of one source."""

    title: str
    """What the user is told that the source is."""
    noun: str
    """What one of its files is called."""

    def find(self, project: Project) -> Iterator[Path]:
        """The files in its usual places. This reads no more than the start of any."""

    def claims(self, file: Path) -> bool:
        """Whether a file that the user named is of this kind."""

    def started_in(self, file: Path) -> str | None:
        """For a session, the folder that it worked in."""

    def read(self, file: Path) -> Reading:
        """Read one file. Raises `SkipError` or `OSError`."""
