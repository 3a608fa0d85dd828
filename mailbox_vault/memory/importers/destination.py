"""Storing imported notes and answers, each only once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from mailbox_vault.core.location import Location
from mailbox_vault.core.text import one_line
from mailbox_vault.memory.formats.filenames import is_captured
from mailbox_vault.memory.formats.quotations import cited_ids
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.importers.importer import LogEntry
from mailbox_vault.memory.search.passages import holds
from mailbox_vault.memory.store import captured, findings, ledger_edits
from mailbox_vault.memory.store.captured import Answer, cleaned
from mailbox_vault.memory.store.echoes import Sources
from mailbox_vault.memory.store.ledger import UNDO
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer

_WHY_REPLACED = "Its entries were imported one by one."


class _Stored(NamedTuple):
    """Where a finding is in the vault."""

    id: str
    file: str


class Destination:
    """The vault that is imported into.

    It knows what the vault has or had, under any name and in any state, and adds only the rest.
    """

    def __init__(self, location: Location, notify: Notify, *, dry_run: bool) -> None:
        self._writer = Writer(location, notify)
        self._dry_run = dry_run
        self._snapshot = Snapshot(location)
        self._agents = [mailbox.name for mailbox in all_mailboxes(location)]
        self._files: dict[str, str] = {}
        """The file of each id. It is empty for a note that this import has brought."""
        self._text_hashes: set[int] = set()
        self._versions: defaultdict[tuple[str, str], list[_Stored]] = defaultdict(list)
        """What earlier imports made of each note, by its mailbox and its file's name."""
        for mailbox in all_mailboxes(location):
            for file in mailbox.finding_files():
                # A snapshot for each file, so that only one file is in memory at a time.
                for record in Snapshot(location).records(file):
                    self._files[record.id] = file
                    self._text_hashes.add(_text_hash(record.entry.body))
                    source = record.field("source")
                    if source:
                        self._versions[mailbox.name, source].append(_Stored(record.id, file))

    def add_answers(self, answers: list[Answer], agent: str, run: str) -> int:
        """Capture those of a run's answers that are new, and give their number."""
        new = []
        for answer in answers:
            cited = cited_ids(f"{answer.text}\n{answer.asked}")
            files = {id: self._files[id] for id in cited if id in self._files}
            answer.sources = Sources(files, answers[0].time.timestamp())
            text_hash = _text_hash(answer.text)
            if text_hash not in self._text_hashes and self._admit(answer, agent):
                self._text_hashes.add(text_hash)
                new.append(answer)
        if new and not self._dry_run:
            with self._writer as writer:  # for one run at a time, so that no hook waits long
                captured.capture(writer, agent, run, new, are_new=True)
        return len(new)

    def add_entries(
        self, entries: list[LogEntry], agent: str, source: str, *, is_shared: bool
    ) -> int:
        """Store those of a log's entries that are new, and give their number.

        They take the place of a finding that holds the whole log, as earlier releases made. If a
        person has chosen that one, it stays, and only the entries that it lacks are added.
        """
        wholes = self._standing_versions(source)
        chosen = [whole for whole in wholes if _is_chosen(self._snapshot, whole)]
        current = {entry.note.id(agent) for entry in entries}  # a log may use one name twice
        added = 0
        for name, note, claims in entries:
            is_held = any(all(holds(one.entry.body, text) for text in claims) for one in chosen)
            if not is_held and not any(map(self._snapshot.has_removed_words, claims)):
                place = f"{source}#{one_line(cleaned(name))}"
                added += self.add_note(note, agent, place, is_shared=is_shared, spared=current)
        for whole in wholes:
            if whole not in chosen and not self._dry_run:
                with self._writer as writer:
                    # As its own twin it withdraws no words, so the entries can go on saying them.
                    ledger_edits.retract(writer, whole, agent, _WHY_REPLACED, twins=[whole])
        return added

    def add_note(
        self,
        note: Answer,
        agent: str,
        source: str,
        *,
        is_shared: bool,
        spared: Collection[str] = (),
    ) -> bool:
        """Store a note if it is new, and say whether it was. It supersedes its earlier versions.

        `source` names its file. A shared note is written as a finding, and any other is captured.
        `spared` has the ids of findings from the same source that are no versions of it.
        """
        if not self._admit(note, agent):
            return False
        note_id = note.id(agent)
        self._files[note_id] = ""
        if self._dry_run:
            return True
        note.fields["source"] = source
        with self._writer as writer:
            if is_shared:
                stored: _Stored | None = _write_note(writer, note, note_id, agent)
            else:
                stored = _capture_note(writer, note, agent, source)
            for earlier in self._versions[agent, source]:
                if earlier.id in spared:
                    continue
                # A shared ledger must not point at text that stays on this machine.
                if stored and (is_shared or is_captured(earlier.file)):
                    _supersede(writer, earlier, stored, agent)
        return True

    def _standing_versions(self, source: str) -> list[Record]:
        """What stands of a whole file in any mailbox: its import, or the kept copy of that."""
        found = {}
        for agent in self._agents:
            for version in self._versions[agent, source]:
                record = self._snapshot.find(*version)
                standing = self._snapshot.standing(record) if record else None
                if standing and (standing.is_kept() or standing.field("source") == source):
                    found[standing.id] = standing.whole
        return list(found.values())

    def _admit(self, answer: Answer, agent: str) -> bool:
        """Take out what must not be stored, and say whether the rest is new to the vault."""
        # Earlier releases recorded no words, only an id, which comes from the agent's name too.
        forgotten = self._snapshot.forgotten
        if forgotten.keys and any(answer.id(other) in forgotten for other in self._agents):
            return False
        text = answer.text
        id = answer.id(agent)
        if id in self._files or not captured.admit(self._snapshot, answer, id, agent):
            return False
        return answer.text == text or _text_hash(answer.text) not in self._text_hashes


def _is_chosen(snapshot: Snapshot, record: Record) -> bool:
    """Whether a person has kept the finding, pinned any of it, or undone its retraction."""
    ledger = snapshot.ledger_for(record)
    is_pinned = any(key.partition(".")[0] == record.id for key in ledger.pins)
    is_restored = any(line.op == UNDO for line in ledger.about(record.id))
    return record.is_kept() or is_pinned or is_restored


def _text_hash(text: str) -> int:
    """A hash that is the same for the same words, however they are spaced."""
    return hash(" ".join(text.split()))


def _write_note(writer: Writer, note: Answer, note_id: str, agent: str) -> _Stored:
    mailbox = writer.snapshot.mailbox(agent)
    fields = {"by": agent, **note.fields}
    added = findings.add(
        writer, mailbox, note.subject, note.text, fields, time=note.time, id=note_id
    )
    return _Stored(note_id, added.file)


def _capture_note(writer: Writer, note: Answer, agent: str, source: str) -> _Stored | None:
    stored = captured.capture(writer, agent, source, [note])
    return _Stored(*stored[0]) if stored else None


def _supersede(writer: Writer, earlier: _Stored, later: _Stored, agent: str) -> None:
    old = writer.snapshot.find(earlier.id, earlier.file)
    new = writer.snapshot.find(later.id, later.file)
    if old and new and not writer.snapshot.is_withdrawn(old):
        ledger_edits.supersede(writer, old, new, agent, is_newer_version=True)
