"""Keeping our own memory from being captured again, where it would outlive its removal.

Most answers cite nothing. For those, no finding is read, and what finds echoes is not imported.
"""

from __future__ import annotations

import os
from functools import cached_property

from mailbox_vault.memory.formats.filenames import CONTEXT, HISTORIES, ORDERS
from mailbox_vault.memory.formats.quotations import attributed, cited_ids, quotations
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.snapshot import Snapshot, users_location

_HISTORY_CHARS = 8000
"""How much of the end of a history is read."""
_MOST_PROBES = 300
_PROBE = slice(5, 25)
"""A piece of a sentence that is the same whether or not that has a bullet or a capital."""


class Sources:
    """What of our memory an agent may have had before its eyes."""

    __slots__ = ("files", "since")

    def __init__(self, files: dict[str, str], since: float) -> None:
        self.files = files
        """The file of each finding or part that it was told or has cited, by id."""
        self.since = since
        """When its run began. A context that was saved later is its own word, and no echo."""


class Echoes:
    """Cuts one agent's echoes out of its answer and its prompt."""

    def __init__(self, snapshot: Snapshot, agent: str, sources: Sources) -> None:
        self._snapshot = snapshot
        self._mailbox = snapshot.mailbox(agent)
        self._sources = sources

    def taken_from(self, text: str) -> str:
        """The text without its echoes. It is empty if it has nothing else to say."""
        files = self._sources.files
        cited = [id for id in files if id.partition(".")[0] in text]
        forgotten = []
        if self._snapshot.forgotten.keys:
            forgotten = [id for id in cited_ids(text) if id in self._snapshot.forgotten]
        quoted = []
        documents = [document for document in self._documents if _may_repeat(text, document)]
        quotes = "\n".join(text[start:end] for start, end in quotations(text))
        if quotes:
            likely = {file for file in set(files.values()) if self._may_hold(file, quotes)}
            quoted = [id for id, file in files.items() if file in likely and id not in cited]
            documents += [document for document in self._histories if _may_repeat(quotes, document)]
        spans = attributed(text)
        if not (spans or cited or forgotten or quoted or documents or "mailbox" in text):
            return text
        from mailbox_vault.memory.formats import echo_spans

        spans += echo_spans.of_guide(text) + echo_spans.of_documents(text, documents)
        spans += echo_spans.of_quoted(text, self._records(quoted))
        for record in self._records(cited):
            spans += echo_spans.of_cited(text, record)
        for id in forgotten:
            spans += echo_spans.of_forgotten(text, id, self._snapshot.forgotten.words)
        return echo_spans.without(text, spans)

    def _may_hold(self, file: str, quotes: str) -> bool:
        """Whether the file is worth parsing. Most quotations are of something else."""
        stored = "".join(vault.text(file) for vault in self._vaults)
        return _may_repeat(stored, quotes)

    def _records(self, ids: list[str]) -> list[Record]:
        """The findings or parts, whether or not they stand."""
        records = []
        for id in ids:
            found = (vault.find(id, self._sources.files[id]) for vault in self._vaults)
            record = next(filter(None, found), None)
            if record:
                records.append(record)
        return records

    @cached_property
    def _vaults(self) -> list[Snapshot]:
        users = users_location()
        if self._snapshot.is_users or not users.exists():
            return [self._snapshot]
        return [self._snapshot, Snapshot(users)]

    @cached_property
    def _documents(self) -> list[str]:
        """The orders and the saved context that the agent started with."""
        texts = []
        for vault in self._vaults:
            texts += [vault.text(ORDERS), vault.text(f"{self._mailbox.name}/{ORDERS}")]
        file = f"{self._mailbox.name}/{CONTEXT}"
        try:
            if os.stat(self._snapshot.location.path(file)).st_mtime < self._sources.since:
                texts.append(self._snapshot.text(file))
        except OSError:
            pass
        return texts

    @cached_property
    def _histories(self) -> list[str]:
        """The latest of the orders and contexts that have been replaced."""
        files = [HISTORIES[ORDERS], *(f"{self._mailbox.name}/{h}" for h in HISTORIES.values())]
        return [self._snapshot.text(file)[-_HISTORY_CHARS:] for file in files]


def _may_repeat(text: str, other: str) -> bool:
    """A quick test of whether the text has any sentence of the other, in bold or not."""
    if not other:
        return False
    text = text.replace("*", "")
    sentences = other.replace("*", "").replace(". ", "\n").split("\n")
    probes = (sentence[_PROBE].strip(' ."”“»」。') for sentence in sentences[:_MOST_PROBES])
    return any(probe in text for probe in probes if " " in probe or not probe.isascii())
