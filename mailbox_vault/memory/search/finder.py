"""What bears on a prompt, a file or an error, and what is very like a new finding."""

from __future__ import annotations

import os

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Collection, Iterator

    from mailbox_vault.memory.search.index import Progress
    from mailbox_vault.memory.search.matches import Match
    from mailbox_vault.memory.search.questions import Questions
    from mailbox_vault.memory.search.ranking import Choice
    from mailbox_vault.memory.search.vectors import Meaning
    from mailbox_vault.memory.store.snapshot import Snapshot

    Job = Callable[[sqlite3.Connection, Meaning | None], list[Choice]]

_USERS = 0.6


class Finder:
    """Each method gives what stands, best first, and reads a finding only when it is taken.

    `told` has the ids to leave out. `folder` is where the agent works. `timeout` is how many
    seconds the index may take to catch up; without it, we wait until it has.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        agent: str | None = None,
        *,
        told: Collection[str] = (),
        only_strong: bool = False,
        folder: str = "",
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.snapshot, self.folder, self._only_strong = snapshot, folder, only_strong
        self.own = {names.fold(agent), names.EVERYONE} if agent else set()
        self._told = set(told)
        self._quoted: list[set[str]] = []
        vaults = [snapshot, *filter(None, [snapshot.user])]
        self._indexes = [Index(vault, timeout, progress) for vault in vaults]
        self._questions: Questions | None = None

    @property
    def complete(self) -> bool:
        """False if the index was busy or behind, so that asking later may bring more."""
        return all(index.complete for index in self._indexes)

    def for_prompt(self, text: str) -> Iterator[Match]:
        """Often nothing: nobody has asked."""
        from mailbox_vault.memory.search.gate import is_small_talk

        if is_small_talk(text):
            return iter(())
        return self._ask(lambda db, meaning: self._asking().prompt(db, text, meaning), text)

    def for_task(self, text: str) -> Iterator[Match]:
        """The same ranking, for one who has asked."""
        return self._ask(lambda db, meaning: self._asking().task(db, text, meaning), text)

    def for_file(self, path: str, task: str = "") -> Iterator[Match]:
        """`path` is absolute, or from the top of the work tree."""
        path = mentions.from_top(self.snapshot.location, path)

        def job(db: sqlite3.Connection, _: object) -> list[Choice]:
            spellings = mentions.of_file(db, path)
            return self._asking().file(db, spellings, task) if spellings else []

        return self._ask(
            job, indexes=self._indexes[:1]
        )  # the user's findings name other projects' files

    def for_error(self, output: str) -> Iterator[Match]:
        from mailbox_vault.memory.search.gate import error_lines

        if not (lines := error_lines(output)):
            return iter(())
        return self._ask(lambda db, _: self._asking().error(db, lines))

    def alike(self, subject: str, body: str) -> Iterator[Match]:
        """Whole written findings of this vault. A later call may give the same ones."""
        from mailbox_vault.memory.search.matches import Resolver

        def job(db: sqlite3.Connection, meaning: Meaning | None) -> list[Choice]:
            return self._asking().alike(db, subject, body, meaning)

        choices = self._choices(self._indexes[0], job, f"{subject}: {body[:600]}")
        return Resolver(self.snapshot).wholes(choices, self._told)

    def _asking(self) -> Questions:
        """Imported late, so that a file of which nothing is known costs little."""
        from mailbox_vault.memory.search.questions import Questions

        if not self._questions:
            package = mentions.package(self.snapshot.location, self.folder or _current_folder())
            self._questions = Questions(self.own, self._told, package)
        return self._questions

    def _ask(
        self,
        job: Job,
        text: str = "",
        indexes: list[Index] | None = None,
    ) -> Iterator[Match]:
        found = [
            (choice.score * (_USERS if number else 1), index.snapshot, choice)
            for number, index in enumerate(indexes or self._indexes)
            for choice in self._choices(index, job, text)
            if not self._only_strong or (choice.gate and choice.gate.is_strong(choice))
        ]
        if not found:
            return iter(())
        from mailbox_vault.memory.search.matches import Resolver

        found.sort(key=lambda one: -one[0])
        return Resolver(self.snapshot).parts([one[1:] for one in found], self._told, self._quoted)

    def _choices(self, index: Index, job: Job, text: str) -> list[Choice]:
        try:
            meaning = index.meaning(text) if text else None
            return index.ask(lambda db: job(db, meaning))
        except MailboxError as error:
            self.snapshot.problems["the search index"] = str(error)
            return []


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "."
