"""Finding the words of withdrawn findings and parts in other texts."""

from __future__ import annotations

from collections.abc import Callable

from mailbox_vault.memory.formats.cutting import find_in, fingerprint_of
from mailbox_vault.memory.formats.filenames import is_captured, is_daily
from mailbox_vault.memory.formats.fingerprints import Fingerprints, Found
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.ledger import RETRACT, UNDO, Ledger, Line


class WithdrawnWords:
    """`find` gives the finding for a line's id and file."""

    def __init__(self, ledger: Ledger, find: Callable[[str, str], Record | None]) -> None:
        fingerprints = []
        for latest in ledger.withdrawals.values():
            line = _line_that_names_words(ledger, latest)
            fingerprint = line.fingerprint
            if fingerprint:
                fingerprints.append(fingerprint)
            elif _is_worth_looking_up(line):
                record = find(line.id, line.file)
                if record:
                    fingerprints.append(fingerprint_of(record))
        self._fingerprints = Fingerprints(fingerprints)
        self._found: dict[Record, list[Found]] = {}

    def ids_in(self, text: str) -> set[str]:
        """The findings whose withdrawn words a written text repeats."""
        found = self._fingerprints.find(text, is_written=True)
        return {place.id.partition(".")[0] for place in found}

    def are_in(self, prompt: str) -> bool:
        return bool(self._fingerprints.find(prompt))

    def repeated_in(self, record: Record) -> list[Found]:
        """Where a whole finding has words that were withdrawn with another."""
        if not self._fingerprints:
            return []
        if record not in self._found:
            found = find_in(record, self._fingerprints)
            self._found[record] = [one for one in found if one.id.partition(".")[0] != record.id]
        return self._found[record]


def _line_that_names_words(ledger: Ledger, latest: Line) -> Line:
    """A finding's latest withdrawal, or the retraction that it has only overtaken.

    Another clone may keep the finding, or import its next version, before it hears of that.
    """
    if latest.op == RETRACT or latest.fingerprint:
        return latest
    for line in reversed(ledger.about(latest.id)):
        if line.id == latest.id and line.op in (RETRACT, UNDO):
            return line if line.op == RETRACT else latest
    return latest


def _is_worth_looking_up(line: Line) -> bool:
    """Whether a line without a fingerprint retracts text that may return under another id.

    Whole written findings are left out: they keep their ids, and there may be thousands.
    """
    if line.op != RETRACT:
        return False
    return "." in line.id or is_captured(line.file) or not is_daily(line.file.rpartition("/")[2])
