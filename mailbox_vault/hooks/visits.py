"""What an agent is told from the vault of another repository than its project's."""

from __future__ import annotations

import os

from mailbox_vault.core import spelling
from mailbox_vault.core.location import Location
from mailbox_vault.core.settings import Settings
from mailbox_vault.core.text import for_prompt, one_line, utf16_length
from mailbox_vault.hooks.errors import Errors
from mailbox_vault.hooks.recall import Recall
from mailbox_vault.hooks.runs import Run
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import Material, compose
from mailbox_vault.memory.block.select import gather
from mailbox_vault.memory.store.snapshot import Snapshot

_REPAIR_SECONDS = 1
_LEAST_ROOM = 1000
_MOST_FOR_ORDERS = 3000
_VAULTS_KEPT = 20


class Visit:
    """One answer's news from one vault.

    `project` is the folder where the session began, and `settings` are that project's.
    """

    def __init__(
        self, location: Location, run: Run, project: str | None, settings: Settings
    ) -> None:
        assert location.work
        self._location = location
        self._run = run
        self._settings = settings
        self._folder = location.work.top
        self._is_in_project = project is not None and spelling.is_below(self._folder, project)

    def news(self, prompt: str, files: list[str], errors: Errors, room: int) -> str:
        """What bears on the event. A repository below the project begins with orders and pins."""
        run = self._run
        folder = spelling.relative(self._folder, run.cwd or os.sep)
        heading = "From the memory of this repository:"
        if spelling.inside(run.cwd, self._folder) is None:
            name = one_line(for_prompt(folder))
            heading = f"From the memory of {name}/ (for its `mailbox` commands, go there):"
        room -= utf16_length(heading) + 2
        if room < _LEAST_ROOM:
            return ""
        opening = ""
        others = [other for other in run.vaults if not spelling.is_same(other, self._folder)]
        if others == run.vaults:  # it is the first visit
            repair(self._location, timeout=_REPAIR_SECONDS)
            opening = self._orders_and_pins(room) if self._is_in_project else ""
        run.vaults = [*others, self._folder][-_VAULTS_KEPT:]
        run.chars_recalled += len(heading)
        recall = Recall(self._location, run, room - utf16_length(opening), self._settings)
        if prompt:
            retries = run.search_retries  # they are for the project's own index
            recall.add_prompt(prompt)
            run.search_retries = retries
        recall.add_errors(errors.outputs, errors.calls)
        recall.add_files(files)
        if not recall.text():
            run.chars_recalled -= len(heading)
        paragraphs = [text for text in (opening, recall.text()) if text]
        return "\n".join([heading, *paragraphs]) if paragraphs else ""

    def _orders_and_pins(self, room: int) -> str:
        found = gather(Snapshot(self._location), self._run.mailbox, other_names=self._run.own_names)
        material = Material(found.agent)
        material.shared_orders = found.shared_orders
        material.orders = found.orders
        if not self._settings.is_independent(*self._run.own_names):
            material.pins = found.pins
        block = compose(material, chars=min(room, _MOST_FOR_ORDERS))
        told = [row for row in block.rows if row.kind != rows.FRAME]
        self._run.note_told("news", "", told)
        lines = [row.text for row in told]
        if told and told[0].kind == rows.ORDERS:
            lines.insert(0, "Standing orders there:")
        return "\n".join(lines)
