"""What bears on a prompt, a file or an error, and what is very like a new finding."""

# Small talk needs no ranking, and most questions find nothing. So the gate, the pipeline and
# `matches` are imported where they are first needed.

from __future__ import annotations

import os
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.memory.search import mentions
from mailbox_vault.memory.search.index import Index, Progress
from mailbox_vault.memory.store.snapshot import Snapshot

if TYPE_CHECKING:
    from mailbox_vault.memory.search.lineup import Lineup
    from mailbox_vault.memory.search.matches import Match
    from mailbox_vault.memory.search.part_ranking import PartScore
    from mailbox_vault.memory.search.pipeline import Pipeline
    from mailbox_vault.memory.search.trial import Trial
    from mailbox_vault.memory.search.vectors import Meaning

    Question = Callable[[sqlite3.Connection, Meaning | None], list[PartScore]]

_CAPTURED_FOR_A_PROMPT = 4
"""So many captured parts are given at most. A file or an error gets one."""
_BODY_EMBEDDED = 600
"""This many characters of a new finding's body give its meaning, after its subject."""


class Finder:
    """Each method gives what stands, best first, and reads a finding only when it is taken.

    `told` has the ids to leave out. `folder` is where the agent works. `timeout` is how many
    seconds the index may take to catch up; without it, we wait until it has. `trial` is told what
    is passed over, and why.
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
        trial: Trial | None = None,
    ) -> None:
        self._trial = trial
        self.snapshot = snapshot
        self.folder = folder
        self.own = {names.fold(agent), names.EVERYONE} if agent else set()
        """The mailboxes that count as the agent's own."""
        self._top = mentions.project_top(snapshot.location)
        self._only_strong = only_strong
        self._told = set(told)
        self._own_index = Index(snapshot, timeout, progress)
        self._indexes = [self._own_index]
        if snapshot.user:
            self._indexes.append(Index(snapshot.user, timeout, progress))
        self._cached_pipeline: Pipeline | None = None
        self._lineup: Lineup | None = None

    @property
    def complete(self) -> bool:
        """False if the index was busy or behind, so that asking later may bring more."""
        return all(index.complete for index in self._indexes)

    def for_prompt(self, text: str, *, is_first: bool = True) -> Iterator[Match]:
        """What clearly bears on a prompt. That is often nothing, because nobody has asked.

        `is_first` is false once the agent's context has had a prompt with a topic.
        """
        from mailbox_vault.memory.search.substance import can_name_a_topic

        if not can_name_a_topic(text):
            return iter(())

        def question(db: sqlite3.Connection, meaning: Meaning | None) -> list[PartScore]:
            return self._pipeline().for_prompt(db, text, meaning, is_first=is_first)

        return self._find(self._indexes, question, _CAPTURED_FOR_A_PROMPT, text)

    def for_task(self, text: str) -> Iterator[Match]:
        """What may bear on a task. It is ranked as for a prompt, but a weak match will do."""

        def question(db: sqlite3.Connection, meaning: Meaning | None) -> list[PartScore]:
            return self._pipeline().for_task(db, text, meaning)

        return self._find(self._indexes, question, sys.maxsize, text)

    def for_file(self, path: str, task: str = "") -> Iterator[Match]:
        """What is known of a file. `path` is absolute, or from the top of the work tree."""
        path = mentions.from_top(self.snapshot.location, path)

        def question(db: sqlite3.Connection, _: Meaning | None) -> list[PartScore]:
            spellings = mentions.spellings_of_file(db, path, self._top)
            if not spellings:
                return []
            return self._pipeline().for_file(db, spellings, task)

        # The user's findings name other projects' files.
        return self._find([self._own_index], question, 1)

    def for_error(self, output: str) -> Iterator[Match]:
        """What is known of the error in a failed command's output."""
        from mailbox_vault.memory.search.error_lines import error_lines

        lines = error_lines(output)
        if not lines:
            return iter(())
        return self._find(self._indexes, lambda db, _: self._pipeline().for_error(db, lines), 1)

    def for_call(self, words: list[str]) -> Iterator[Match]:
        """The written findings that name a program with the argument that it has just rejected."""
        from mailbox_vault.memory.search.error_query import names_all

        matches = self._find(self._indexes, lambda db, _: self._pipeline().for_call(db, words), 0)
        return (match for match in matches if names_all(match.quote, words))

    def alike(self, subject: str, body: str) -> Iterator[Match]:
        """This vault's written findings that are very like this one, whole.

        They do not count as told, so a later call may give the same ones.
        """
        from mailbox_vault.memory.search.matches import Resolver

        def question(db: sqlite3.Connection, meaning: Meaning | None) -> list[PartScore]:
            return self._pipeline().alike(db, subject, body, meaning)

        parts = self._ask(self._own_index, question, f"{subject}: {body[:_BODY_EMBEDDED]}")
        return Resolver(self.snapshot).wholes(parts, self._told)

    def _pipeline(self) -> Pipeline:
        from mailbox_vault.memory.search.pipeline import Pipeline

        if not self._cached_pipeline:
            package = mentions.package_of(self.snapshot.location, self.folder or _current_folder())
            self._cached_pipeline = Pipeline(
                self.own,
                self._told,
                package,
                top=self._top,
                only_strong=self._only_strong,
                explains=self._trial is not None,
                revised_at=self.snapshot.revised_at,
            )
        return self._cached_pipeline

    def _find(
        self, indexes: list[Index], question: Question, most_captured: int, text_to_embed: str = ""
    ) -> Iterator[Match]:
        """Put a question to each index, and give the answers of all in one order."""
        answers = [self._ask(index, question, text_to_embed) for index in indexes]
        if not any(answers):
            return iter(())
        from mailbox_vault.memory.search.lineup import Lineup
        from mailbox_vault.memory.search.matches import merge_vaults

        if not self._lineup:
            self._lineup = Lineup(self.snapshot, self._told, self._pipeline().stemmer, self._trial)
        by_vault = {index.snapshot: index for index in indexes}
        parts = merge_vaults(list(by_vault), answers)
        return self._lineup.matches(
            [(by_vault[vault], part) for vault, part in parts], most_captured
        )

    def _ask(self, index: Index, question: Question, text_to_embed: str) -> list[PartScore]:
        """One index's answer. If it cannot be searched, the snapshot notes that as a problem."""
        try:
            meaning = self._pipeline().meaning(index, text_to_embed) if text_to_embed else None
            parts = index.ask(lambda db: question(db, meaning))
        except MailboxError as error:
            self.snapshot.problems["the search index"] = str(error)
            return []
        if self._trial:
            self._report_refused(index, self._trial)
        return parts

    def _report_refused(self, index: Index, trial: Trial) -> None:
        from mailbox_vault.memory.search.matches import Resolver

        pipeline, resolver = self._pipeline(), Resolver(self.snapshot)
        for part, reason in pipeline.refused:
            record = resolver.part(index.snapshot, part)
            if record:
                trial.refused.append((record, reason))
        pipeline.refused = []


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "."
