"""The memory as it is now: every question about it, and the only judge of what stands."""

from __future__ import annotations

import os
from datetime import date, timedelta
from functools import cached_property

from mailbox_vault.core import names
from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.filenames import CAPTURED, LEDGER, ORDERS
from mailbox_vault.memory.formats.markdown import has_words
from mailbox_vault.memory.formats.records import Record, derived_id
from mailbox_vault.memory.store.ledger import PIN, UNPIN, Ledger, LedgerFile, Line
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.newest import newest_first, written
from mailbox_vault.memory.store.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mailbox_vault.memory.labels.labeller import Change, Labeller
    from mailbox_vault.memory.store.corrections import Corrections
    from mailbox_vault.memory.store.reader import FileCache

__all__ = ["Record", "Snapshot", "users_location"]


def users_location() -> Location:
    """The user's own vault, which is loaded beside that of every project."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return Location(os.path.join(os.path.abspath(data), "mailbox-vault", "memory"), None, None)


class Snapshot(Reader):
    """Reads each file once, and only when it is asked about. Make a new one after a change."""

    def __init__(
        self, location: Location, cache: FileCache | None = None, *, with_user: bool = False
    ) -> None:
        super().__init__(location)
        self._cache = cache
        self._known: tuple[Ledger, Corrections] | None = None
        self.lacking: set[str] = set()
        """What was honoured although only the safety copies have it."""
        users = users_location()
        self.is_users = location.root == users.root
        self.user = Snapshot(users) if with_user and not self.is_users and users.exists() else None
        """The user's own vault, if it is wanted and there is one."""

    def mailbox(self, agent: str) -> Mailbox:
        return Mailbox(self.location, agent)

    def orders(self, mailbox: Mailbox | None = None) -> str:
        """The mailbox's, or else those for all. Never older than the last given in this clone."""
        text = self.document(mailbox, ORDERS) if mailbox else self.text(ORDERS).strip("\n")
        if mailbox and (mailbox.is_for_all() or mailbox.folders[1:] or "/" in mailbox.name):
            return text
        from mailbox_vault.memory.store.branch_overlay import lacking_orders

        latest = lacking_orders(self.location, mailbox.name if mailbox else "", text)
        if latest is None:
            return text
        self.lacking.add("the latest orders")
        return latest

    def home_of(self, record: Record) -> Snapshot:
        """The snapshot of the vault that holds it."""
        return self.user if record.is_users and self.user else self

    def records(self, file: str) -> list[Record]:
        return self._cache.records(self, file) if self._cache else super().records(file)

    def parse(self, file: str, text: str) -> list[Record]:
        records = super().parse(file, text)
        for record in records if self.is_users else ():
            record.is_users = True
        for record in records:
            if record.entry.is_reformatted and not record.entry.ours:
                self._keep_former_id(record, records)
        return records

    def _keep_former_id(self, record: Record, others: list[Record]) -> None:
        """If a formatter has changed the subject that its id comes from, the ledger has the old."""
        from mailbox_vault.memory.store.formatter_guard import former_subjects

        lines = self._ledger_since("~").lines
        known = {line.id.partition(".")[0] for line in lines if line.file == record.file}
        if not known or record.id in known:
            return
        head = record.agent, record.file.rpartition("/")[2][:10], record.entry.time_text
        former = {derived_id(*head, subject) for subject in former_subjects(record.entry.subject)}
        record.id = record.key = min(former & known - {x.id for x in others}, default=record.id)

    def find(self, id: str, file: str) -> Record | None:
        """The finding, or the part with this id or key, as it is in its file."""
        whole = super().find(id.partition(".")[0], file)
        if not whole or "." not in id:
            return whole
        from mailbox_vault.memory.formats.part_records import part_named

        return part_named(whole, id)

    def newest(self, mailbox: Mailbox) -> Iterator[Record]:
        """Every finding in the mailbox, captured or written, withdrawn or not."""
        return newest_first(mailbox, self)

    def written(self, mailbox: Mailbox) -> Iterator[Record]:
        """Its written findings, among a few of the reports that format 1 kept in the day's file."""
        return written(mailbox, self, self.skimmed)

    def ledger_files(self) -> dict[str, LedgerFile]:
        """The shared ledger, and that of each mailbox's captured text."""
        private = (f"{x}/{CAPTURED}/{LEDGER}" for x in names.agent_folders(self.location.root))
        files = (file for file in private if os.path.lexists(self.location.path(file)))
        others = {file: LedgerFile(self.text(file)) for file in files}
        return {LEDGER: LedgerFile(self._shared_ledger), **others}

    @cached_property
    def _shared_ledger(self) -> str:
        return self.text(LEDGER)

    @property
    def ledger(self) -> Ledger:
        """With every correction whose ledger line is missing."""
        return self._ledger_since("")

    def ledger_for(self, record: Record) -> Ledger:
        """One that is right about this finding, which is quicker to make if it is recent."""
        # Two writers' dates can differ by two days at one moment.
        day = min(record.time.date(), date.today()) - timedelta(days=2)
        return self.home_of(record)._ledger_since(day.isoformat())

    def _ledger_since(self, day: str) -> Ledger:
        if self._known is None:
            from mailbox_vault.memory.store.corrections import Corrections

            self._known = Ledger(self._recorded_lines()), Corrections(self.location)
        ledger, corrections = self._known
        if missing := [line for line in corrections.since(day) if not ledger.has(line)]:
            self._known = Ledger(ledger.lines + missing), corrections
        return self._known[0]

    def _recorded_lines(self) -> list[Line]:
        from mailbox_vault.memory.store.branch_overlay import lacking_lines

        lines = []
        for file, read in self.ledger_files().items():
            lines += read.lines
            if read.has_newer_lines:
                self.problems[file] = "a line is in a newer format; upgrade mailbox-vault"
            elif read.damaged:
                self.problems.setdefault(file, "a line is damaged")
        # A branch that is older than a retraction must not bring the wrong finding back.
        lacking = LedgerFile("\n".join(lacking_lines(self.location, self._shared_ledger))).lines
        lacking = [line for line in lacking if line.op not in (PIN, UNPIN)]
        if any(os.path.lexists(self.location.path(line.file)) for line in lacking):
            self.lacking.add("a retraction or correction")
        return lines + lacking

    def is_withdrawn(self, record: Record) -> bool:
        withdrawals = self.ledger_for(record).withdrawals
        return record.key in withdrawals or record.whole.id in withdrawals

    def standing(self, record: Record) -> Record | None:
        """The finding without its withdrawn parts, the correction in its place, or None."""
        home, ledger = self.home_of(record), self.ledger_for(record)
        if end := ledger.outcome(record.key) or ledger.outcome(record.whole.id):
            right = home.find(*end.correction) if end.correction else None
            return right and _without_withdrawn_parts(ledger, right)
        return _without_withdrawn_parts(ledger, record)

    def parts(self, record: Record) -> list[Record]:
        """Its parts that stand. A short finding is its own only part."""
        from mailbox_vault.memory.formats.part_records import parts_of

        found = (part for part in parts_of(record.whole) if not self.is_withdrawn(part))
        return [part for part in map(self.standing, found) if part]

    def pins(self, mailbox: Mailbox) -> list[tuple[str, str]]:
        """The key and file of each pin in its block, newest first; also others' corrections."""
        pins = self._ledger_since("~").pins
        owners = {file.partition("/")[0] for files in pins.values() for file in files}
        own = tuple(f"{owner}/" for owner in owners if mailbox.owns(owner))
        return [
            (id, files[0]) for id, files in pins.items() if any(f.startswith(own) for f in files)
        ]

    def is_pinned(self, record: Record) -> bool:
        return record.key in self.ledger_for(record).pins

    @cached_property
    def _labeller(self) -> Labeller:
        from mailbox_vault.memory.labels.labeller import Labeller

        return Labeller(self.location)

    def labels(self, record: Record) -> list[str]:
        """Reasons for doubt, such as `auth.py changed since`."""
        return self.home_of(record)._labeller.labels(record)

    def changes(self, record: Record) -> list[Change]:
        """What has become of the code that it names."""
        return self.home_of(record)._labeller.changes(record)


def _without_withdrawn_parts(ledger: Ledger, record: Record) -> Record | None:
    whole = record.whole
    if not (keys := ledger.withdrawn_parts.get(whole.id)):
        return record
    from mailbox_vault.memory.formats.part_records import part_named

    start, end = record.span or (0, len(whole.entry.body))
    found = ((part_named(whole, key), ledger.outcome(key)) for key in keys)
    cuts = [(part.span, line) for part, line in found if part and part.span and line]
    text, left, at = "", "", start
    for (first, last), line in sorted(cuts, key=lambda cut: cut[0]):
        if first < end and last > at:
            kept = whole.entry.body[at:first]
            note = f"See [{line.correction[0]}]." if line.correction else "It was retracted."
            text, left, at = f"{text}{kept}(A part is left out. {note})", left + kept, last
    if at == start and not (record.span and whole.is_captured()):
        return record
    rest = whole.entry.body[at:end]
    if record.span and not has_words((left + rest).strip(".,;:!?) \n")):
        return None
    cut = record.with_body(text + rest)
    if whole.is_captured():  # its subject came from its text, perhaps from a withdrawn part
        from mailbox_vault.memory.formats.reports import subject_of

        cut.entry.subject = subject_of(left + rest)
    return cut
