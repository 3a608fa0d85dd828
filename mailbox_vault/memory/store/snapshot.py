"""The memory as it is now: every question about it, and the only judge of what stands."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from mailbox_vault.core import names
from mailbox_vault.core.location import Location, users_location
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.filenames import LEDGER, LOCAL_FOLDERS, ORDERS, agent_of
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.formats.records import Record, derived_id
from mailbox_vault.memory.formats.user_words import is_prompt
from mailbox_vault.memory.store import newest, safety_copies
from mailbox_vault.memory.store.branch_overlay import lacking_lines, lacking_orders
from mailbox_vault.memory.store.corrections import StatedCorrections
from mailbox_vault.memory.store.forgotten import Forgotten
from mailbox_vault.memory.store.ledger import DISMISS, PIN, UNPIN, Ledger, LedgerFile, Line
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.reader import FileCache, Reader

if TYPE_CHECKING:
    from mailbox_vault.memory.formats.fingerprints import Found
    from mailbox_vault.memory.labels.labeller import Labeller
    from mailbox_vault.memory.labels.origin import Origin
    from mailbox_vault.memory.labels.work_tree import FileChange
    from mailbox_vault.memory.store.withdrawn_words import WithdrawnWords

__all__ = ["Record", "Snapshot", "users_location"]

# Two writers' dates can differ by this much at one moment.
_TIME_ZONE_SPREAD = timedelta(days=2)


class Snapshot(Reader):
    """Reads each file once, and only when it is asked about. Make a new one after a change."""

    def __init__(
        self, location: Location, cache: FileCache | None = None, *, with_user: bool = False
    ) -> None:
        super().__init__(location, cache)
        self.lacking: set[str] = set()
        """What was honoured although only the safety copies have it, in words for the agent."""
        users = users_location()
        self.is_users = location.root == users.root
        self.user: Snapshot | None = None
        """The user's own vault, if it is wanted and there is one."""
        if with_user and not self.is_users and users.exists():
            self.user = Snapshot(users)
        self._ledger: Ledger | None = None
        self._is_swept: dict[str, bool] = {}

    def mailbox(self, agent: str) -> Mailbox:
        return Mailbox(self.location, agent)

    def home_of(self, record: Record) -> Snapshot:
        """The snapshot of the vault that holds this finding: the project's or the user's."""
        return self.user if record.is_users and self.user else self

    def orders(self, mailbox: Mailbox | None = None) -> str:
        """A mailbox's orders, or else those for all. Never older than the last given here."""
        text = self.document(mailbox, ORDERS) if mailbox else self.text(ORDERS).strip("\n")
        latest = lacking_orders(self.location, mailbox, text)
        if latest is None:
            return text
        self.lacking.add("the latest orders")
        return latest

    # Findings, whether they stand or not

    def parse(self, file: str, text: str) -> list[Record]:
        records = super().parse(file, text)
        if self._may_hold_forgotten(file):
            records = list(filter(None, map(self.forgotten.remainder, records)))
        for record in records:
            record.is_users = self.is_users
            if record.entry.is_reformatted and not record.entry.ours:
                self._keep_former_id(record, records)
        return records

    @cached_property
    def forgotten(self) -> Forgotten:
        return Forgotten.load(self.location)

    def _may_hold_forgotten(self, file: str) -> bool:
        """Whether the file may not have been swept, as when git has put an old version there."""
        if not self.forgotten.keys:
            return False
        if file not in self._is_swept:
            has_copy = safety_copies.has_same_copy(self.location, file)
            self._is_swept[file] = has_copy and self._has_finished_sweep
        return not self._is_swept[file]

    @cached_property
    def _has_finished_sweep(self) -> bool:
        return self.forgotten.is_swept(self.location)

    def _keep_former_id(self, record: Record, neighbours: list[Record]) -> None:
        """Give a finding the id that the ledger knows, if a formatter has changed its subject."""
        from mailbox_vault.memory.store.formatter_guard import former_subjects

        lines = self._ledger_so_far().lines
        known = {line.id.partition(".")[0] for line in lines if line.file == record.file}
        if not known or record.id in known:
            return
        day = record.file.rpartition("/")[2][:10]
        former = {
            derived_id(record.agent, day, record.entry.time_text, subject)
            for subject in former_subjects(record.entry.subject)
        }
        taken = {neighbour.id for neighbour in neighbours}
        record.id = min((former & known) - taken, default=record.id)
        record.key = record.id

    def find(self, id: str, file: str) -> Record | None:
        """The finding, or the part with this id or key, as it is in its file."""
        whole = super().find(id.partition(".")[0], file)
        if not whole or "." not in id:
            return whole
        from mailbox_vault.memory.formats.part_records import part_named

        return part_named(whole, id)

    def newest(self, mailbox: Mailbox) -> Iterator[Record]:
        """Every finding in the mailbox, written, learned or captured, newest first."""
        written = newest.written(mailbox, self, self.records)
        local = newest.merged(newest.lessons(mailbox, self), newest.captured(mailbox, self))
        return newest.merged(written, local)

    def written(self, mailbox: Mailbox) -> Iterator[Record]:
        """Its written findings, among a few of the reports that format 1 kept in the day's file."""
        return newest.written(mailbox, self, self.skimmed)

    # The ledger

    def ledger_files(self) -> dict[str, LedgerFile]:
        """The shared ledger, and those of each mailbox's captured text and lessons."""
        found = {LEDGER: LedgerFile(self._shared_ledger_text)}
        for folder in names.agent_folders(self.location.root):
            for file in (f"{folder}/{local}/{LEDGER}" for local in LOCAL_FOLDERS):
                if os.path.lexists(self.location.path(file)):
                    found[file] = LedgerFile(self.text(file))
        return found

    @property
    def ledger(self) -> Ledger:
        """The ledger, with every correction that an entry states and no line records."""
        return self._ledger_with(self._stated_corrections.since(date.min))

    def ledger_for(self, record: Record) -> Ledger:
        """A ledger that is right about this finding. It is quicker to make if that is recent."""
        day = min(record.time.date(), date.today()) - _TIME_ZONE_SPREAD
        home = self.home_of(record)
        return home._ledger_with(home._stated_corrections.since(day))

    def _ledger_with(self, corrections: list[Line]) -> Ledger:
        ledger = self._ledger_so_far()
        missing = [line for line in corrections if not ledger.has(line)]
        if missing:
            ledger = self._ledger = Ledger(ledger.lines + missing)
        return ledger

    def _ledger_so_far(self) -> Ledger:
        """The recorded lines, and the stated corrections that have been looked for until now."""
        if self._ledger is None:
            self._ledger = Ledger(self._recorded_lines())
        return self._ledger

    @cached_property
    def _stated_corrections(self) -> StatedCorrections:
        return StatedCorrections(self.location)

    @cached_property
    def _shared_ledger_text(self) -> str:
        return self.text(LEDGER)

    def _recorded_lines(self) -> list[Line]:
        lines = []
        for file, ledger_file in self.ledger_files().items():
            lines += ledger_file.lines
            if ledger_file.has_newer_lines:
                self.problems[file] = "a line is in a newer format; upgrade mailbox-vault"
            elif ledger_file.damaged:
                self.problems.setdefault(file, "a line is damaged")
        # A branch that is older than a retraction must not bring the wrong finding back.
        only_copied = LedgerFile("\n".join(lacking_lines(self.location, self._shared_ledger_text)))
        if only_copied.lines:  # a line that was edited, or laid out anew, is not lacking
            present = {(line.op, line.id, line.when) for line in lines}
            only_copied.lines = [
                line for line in only_copied.lines if (line.op, line.id, line.when) not in present
            ]
        withdrawals = [line for line in only_copied.lines if line.op not in (PIN, UNPIN, DISMISS)]
        if any(os.path.lexists(self.location.path(line.file)) for line in withdrawals):
            self.lacking.add("a retraction or correction")
        if only_copied.lines and self.location.is_untracked():  # where pins belong to no branch
            return lines + only_copied.lines
        return lines + withdrawals + [line for line in only_copied.lines if line.op == DISMISS]

    # What stands

    def is_withdrawn(self, record: Record) -> bool:
        withdrawals = self.ledger_for(record).withdrawals
        if record.key in withdrawals or record.whole.id in withdrawals:
            return True
        may_be = is_prompt(record) or record.is_lesson() or self.repeated_withdrawals(record)
        return bool(may_be) and not self.standing(record)

    def repeated_withdrawals(self, record: Record) -> list[Found]:
        """Where the finding has words that were withdrawn under another id."""
        if not _follows_its_words(record.whole):
            return []
        words = self.home_of(record).withdrawn_words
        return words.repeated_in(record.whole) if words else []

    @cached_property
    def withdrawn_words(self) -> WithdrawnWords | None:
        """The words of all withdrawn findings and parts, if there are any."""
        ledger = self._ledger_so_far()
        if not ledger.withdrawals:
            return None
        from mailbox_vault.memory.store.withdrawn_words import WithdrawnWords

        return WithdrawnWords(ledger, self.find)

    def standing(self, record: Record) -> Record | None:
        """The finding without its withdrawn parts, the correction in its place, or None."""
        ledger = self.ledger_for(record)
        outcome = ledger.outcome(record.key) or ledger.outcome(record.whole.id)
        if outcome:
            if not outcome.correction:
                return None
            correction = self.home_of(record).find(*outcome.correction)
            if not correction:
                return None
            record = correction
        if record.is_lesson():
            answer_id = record.field(lessons.ANSWER) or ""
            is_gone = self._goes_with_answer(record, answer_id, lessons.all_text(record))
            return None if is_gone else record
        if is_prompt(record) and record.is_captured():
            is_gone = self._goes_with_answer(record, record.id.partition(".")[0], record.entry.body)
            return None if is_gone else record
        record = self.without_withdrawn_prompt(record)
        repeated = self.repeated_withdrawals(record)
        if record.whole.id not in ledger.withdrawn_parts and not repeated:
            return record
        from mailbox_vault.memory.store.withdrawn_parts import without_withdrawn_parts

        return without_withdrawn_parts(ledger, record, repeated)

    def _goes_with_answer(self, record: Record, answer_id: str, text: str) -> bool:
        """Whether a prompt or a lesson with this text is withdrawn by what it was made with.

        It is if it has withdrawn words, or if any of its answer was withdrawn and not just kept.
        """
        home = self.home_of(record)
        ledger = self.ledger_for(record)
        for key in (answer_id, *ledger.withdrawn_parts.get(answer_id, [])):
            outcome = ledger.outcome(key)
            if outcome:
                successor = home.find(*outcome.correction) if outcome.correction else None
                if not successor or not successor.is_kept():
                    return True
        return bool(home.withdrawn_words and home.withdrawn_words.are_in(text))

    def has_removed_words(self, text: str) -> bool:
        """Whether a text from outside the findings repeats what was forgotten or withdrawn."""
        if self.forgotten.has_words_in(text):
            return True
        return bool(self.withdrawn_words and self.withdrawn_words.are_in(text))

    def without_withdrawn_prompt(self, record: Record) -> Record:
        """The answer without its prompt, if that quotes what was withdrawn."""
        asked = record.field("asked")
        words = self.home_of(record).withdrawn_words if asked else None
        if not (asked and words and (words.are_in(asked) or words.are_in(own_words(asked)))):
            return record
        copy = record.with_body(record.entry.body)
        copy.entry.fields = {k: v for k, v in copy.entry.fields.items() if k != "asked"}
        return copy

    def pins(self, mailbox: Mailbox) -> list[tuple[str, str]]:
        """The key and file of each pin in the mailbox's block, newest first.

        If another agent has corrected a pinned finding, the correction is among them.
        """
        pins = self._ledger_so_far().pins
        agents = {agent_of(file) for files in pins.values() for file in files}
        own_folders = tuple(f"{agent}/" for agent in agents if mailbox.owns(agent))
        return [
            (key, files[0])
            for key, files in pins.items()
            if any(file.startswith(own_folders) for file in files)
        ]

    def revised_at(self, lesson_id: str) -> float:
        """When a lesson was withdrawn or took another's place, in seconds; 0 if neither holds."""
        ledger = self._ledger_so_far()
        lines = [line for line in ledger.about(lesson_id) if line.id in ledger.withdrawals]
        time = parse_time(lines[-1].when) if lines else None
        return time.timestamp() if time else 0

    def is_pinned(self, record: Record) -> bool:
        return record.key in self.ledger_for(record).pins

    # Where a finding comes from, and what has become of the code

    @cached_property
    def origin(self) -> Origin:
        from mailbox_vault.memory.labels.origin import Origin

        return Origin(self.location)

    def labels(self, record: Record) -> list[str]:
        """Reasons to doubt a finding, such as `auth.py changed since`."""
        return self.home_of(record)._labeller.labels(record)

    def changes(self, record: Record) -> list[FileChange]:
        """What has become of the code that a finding names."""
        return self.home_of(record)._labeller.changes(record)

    @cached_property
    def _labeller(self) -> Labeller:
        from mailbox_vault.memory.labels.labeller import Labeller

        return Labeller(self.location)


def _follows_its_words(record: Record) -> bool:
    """Whether a finding is withdrawn along with its words, under whichever id that happened.

    That holds for text that nobody chose to state, and for text whose id may have changed.
    """
    if record.is_captured() or record.is_report or record.field("source"):
        return True
    # Of two clones' edits of one entry, the second gets another id than its own.
    entry = record.entry
    day = record.file.rpartition("/")[2][:10]
    own_id = record.field("id") or derived_id(record.agent, day, entry.time_text, entry.subject)
    return record.id != own_id
