"""An agent's folder, and what the names of the files in it mean."""

from __future__ import annotations

import os

from mailbox_vault.core import names
from mailbox_vault.core.errors import NotFoundError, reason
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.formats.filenames import (
    CAPTURED,
    agent_of,
    holds_findings,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location


class Mailbox:
    """One agent's memory. Files are named from the vault's root, with `/` on every system."""

    __slots__ = ("folders", "location", "name")

    def __init__(self, location: Location, name: str, folders: list[str] | None = None) -> None:
        self.location = location
        if folders is None:
            wanted = names.fold(name)
            folders = [f for f in names.agent_folders(location.root) if names.fold(f) == wanted]
        self.folders = folders
        """None yet, one, or several whose names differ only in case."""
        self.name = folders[0] if folders else names.clean(name)

    def exists(self) -> bool:
        return bool(self.folders)

    def file(self, name: str) -> str:
        """Where a file of this name is, or would be written."""
        files = [f"{folder}/{name}" for folder in self.folders or [self._new_folder()]]
        return next((f for f in files if os.path.lexists(self.location.path(f))), files[0])

    def is_for_all(self) -> bool:
        return names.fold(self.name) == names.EVERYONE

    def _new_folder(self) -> str:
        return names.EVERYONE if self.is_for_all() else names.check_new(self.name)

    def listings(self, problems: dict[str, str]) -> list[tuple[str, list[str]]]:
        """Each folder that may hold findings, with the names in it. Notes the unreadable ones."""
        found = []
        folders = list(self.folders)
        for folder in folders:
            try:
                inside = os.listdir(self.location.path(folder))
            except OSError as error:
                problems[f"{folder}/"] = reason(error)
                continue
            found.append((folder, inside))
            if "/" not in folder:
                teams = [n for n in inside if n[:5] == "team-" and n.endswith("-archive")]
                below = (f"{folder}/{name}" for name in teams)
                folders += [path for path in below if os.path.isdir(self.location.path(path))]
        return found

    def files(self) -> list[str]:
        """Those of every folder that can be read, except captured text."""
        return sorted(
            f"{folder}/{name}"
            for folder, inside in self.listings({})
            for name in inside
            if name[0] != "." and name != CAPTURED and not name.endswith("-archive")
        )

    def captured_files(self, problems: dict[str, str] | None = None) -> list[str]:
        """One for each run and day, in no order."""
        found = []
        for folder in (f"{folder}/{CAPTURED}" for folder in self.folders):
            try:
                inside = os.listdir(self.location.path(folder))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                (problems if problems is not None else {})[f"{folder}/"] = reason(error)
                continue
            found += [
                f"{folder}/{name}" for name in inside if name[-3:] == ".md" and name[0] != "."
            ]
        return found

    def finding_files(self) -> list[str]:
        """Written ones, then captured ones."""
        written = [file for file in self.files() if holds_findings(file.rpartition("/")[2])]
        return written + sorted(self.captured_files())

    def owns(self, file: str) -> bool:
        return names.fold(agent_of(file)) == names.fold(self.name)

    def suggestion(self) -> str | None:
        """The existing name that this one may be a slip for."""
        known = [] if self.exists() else names.agent_folders(self.location.root)
        return names.close_match(self.name, known)

    def require(self) -> Mailbox:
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
