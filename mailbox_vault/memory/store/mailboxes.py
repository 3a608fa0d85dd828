"""Finding an agent's folder, and listing the files in it."""

from __future__ import annotations

import os
from collections.abc import Callable

from mailbox_vault.core import names
from mailbox_vault.core.errors import NotFoundError, reason
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.formats.filenames import (
    CAPTURED,
    LEARNED,
    LOCAL_FOLDERS,
    agent_of,
    holds_findings,
)


class Mailbox:
    """One agent's memory. Files are named from the vault's root, with `/` on every system."""

    __slots__ = ("folders", "location", "name")

    def __init__(self, location: Location, name: str, folders: list[str] | None = None) -> None:
        self.location = location
        if folders is None:
            wanted = names.fold(name)
            folders = [f for f in names.agent_folders(location.root) if names.fold(f) == wanted]
        self.folders = folders
        """Empty until the first write. Git can bring twins, whose names differ only in case."""
        self.name = folders[0] if folders else names.clean(name)

    def exists(self) -> bool:
        return bool(self.folders)

    def is_for_all(self) -> bool:
        return names.fold(self.name) == names.EVERYONE

    def has_twins(self) -> bool:
        return len(self.folders) > 1

    def owns(self, file: str) -> bool:
        return names.fold(agent_of(file)) == names.fold(self.name)

    def file(self, name: str) -> str:
        """Where a file of this name is, or would be written."""
        if not self.folders:
            folder = names.EVERYONE if self.is_for_all() else names.check_new(self.name)
            return f"{folder}/{name}"
        for folder in self.folders:
            if os.path.lexists(self.location.path(folder, name)):
                return f"{folder}/{name}"
        return f"{self.folders[0]}/{name}"

    def document(self, name: str, read: Callable[[str], str]) -> str:
        """The text of the orders, the context or a history, joined from all twin folders."""
        texts = [read(f"{folder}/{name}") for folder in self.folders]
        return "\n\n".join(text.strip("\n") for text in texts if text.strip())

    def listings(self, problems: dict[str, str]) -> list[tuple[str, list[str]]]:
        """Each folder that may hold written findings, with the names in it.

        Those that cannot be read are noted in `problems`.
        """
        own = self._list(self.folders, problems)
        team_archives = [
            f"{folder}/{name}"
            for folder, inside in own
            for name in inside
            if name.startswith("team-")
            and name.endswith("-archive")
            and os.path.isdir(self.location.path(folder, name))
        ]
        return own + self._list(team_archives, problems)

    def _list(self, folders: list[str], problems: dict[str, str]) -> list[tuple[str, list[str]]]:
        found = []
        for folder in folders:
            try:
                found.append((folder, os.listdir(self.location.path(folder))))
            except OSError as error:
                problems[f"{folder}/"] = reason(error)
        return found

    def files(self) -> list[str]:
        """All its files but captured text and lessons, from every folder that can be read."""
        return sorted(
            f"{folder}/{name}"
            for folder, inside in self.listings({})
            for name in inside
            if name[0] != "." and name not in LOCAL_FOLDERS and not name.endswith("-archive")
        )

    def captured_files(self, problems: dict[str, str] | None = None) -> list[str]:
        """Its files of captured text, one for each run and day, in no order."""
        return self._files_in(CAPTURED, problems)

    def lesson_files(self, problems: dict[str, str] | None = None) -> list[str]:
        """Its files of lessons, in no order."""
        return self._files_in(LEARNED, problems)

    def _files_in(self, local_folder: str, problems: dict[str, str] | None) -> list[str]:
        found = []
        for twin in self.folders:
            folder = f"{twin}/{local_folder}"
            try:
                inside = os.listdir(self.location.path(folder))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                if problems is not None:
                    problems[f"{folder}/"] = reason(error)
                continue
            found += [
                f"{folder}/{name}" for name in inside if name.endswith(".md") and name[0] != "."
            ]
        return found

    def finding_files(self) -> list[str]:
        """Its files of written findings, then those of captured text and of lessons."""
        written = [file for file in self.files() if holds_findings(file.rpartition("/")[2])]
        return written + sorted(self.captured_files() + self.lesson_files())

    def suggestion(self) -> str | None:
        """The existing name that this one may be a typing mistake for."""
        if self.exists():
            return None
        return names.close_match(self.name, names.agent_folders(self.location.root))

    def require(self) -> Mailbox:
        """Give this mailbox, or raise if the agent has none."""
        if self.exists():
            return self
        meant = self.suggestion()
        way_out = f"Did you mean {meant}?" if meant else "`mailbox list` shows who has one."
        raise NotFoundError(f"no mailbox for {clip(one_line(self.name), 200)}. {way_out}")


def all_mailboxes(location: Location) -> list[Mailbox]:
    twins: dict[str, list[str]] = {}
    for folder in names.agent_folders(location.root):
        twins.setdefault(names.fold(folder), []).append(folder)
    return [Mailbox(location, folders[0], folders) for folders in twins.values()]
