"""Taking forgotten findings out of the ledgers."""

from __future__ import annotations

from collections.abc import Collection

from mailbox_vault.memory.backup.rewriting import Fields, Rewriter
from mailbox_vault.memory.backup.traces import Traces
from mailbox_vault.memory.formats.cutting import fingerprint_of
from mailbox_vault.memory.store.ledger import PIN, RETRACT, SUPERSEDE, Ledger
from mailbox_vault.memory.store.withdrawn_parts import spans_of_part


class ForgottenLines:
    """Lines about what is forgotten go. What it corrected stays withdrawn.

    Its own correction, the heir, takes over its pin. Housekeeping keeps the lines that withdraw
    words, because those words could be said again.
    """

    def __init__(
        self, rewriter: Rewriter, traces: Traces, gone: set[str], *, is_housekeeping: bool
    ) -> None:
        self._rewriter = rewriter
        self._traces = traces
        self._is_housekeeping = is_housekeeping
        self._ledger = rewriter.writer.snapshot.ledger
        self._gone = set(gone)
        """The ids of findings, and the keys of parts, of which nothing is left."""
        for before, after in traces.erasures:
            if after:
                about_parts = [x for x in self._ledger.lines if x.id.startswith(f"{before.id}.")]
                self._gone.update(x.id for x in about_parts if not spans_of_part(after, x))

    def change(self) -> None:
        """Change the lines that stay. Do it while the findings are still there."""
        self._rewriter.change_lines(lambda line: self._changed(line) or line)

    def drop(self) -> None:
        """Drop the others. Do it last, so that nothing that is withdrawn stands for a moment."""
        self._rewriter.change_lines(self._changed)

    def _changed(self, line: Fields) -> Fields | None:
        if self._traces.are_in(str(line.get("why", ""))):
            line = {name: value for name, value in line.items() if name != "why"}
        if self._is_housekeeping and _is_among(line["id"], self._gone):
            return self._with_fingerprint(line)
        return without_findings(line, self._ledger, self._gone)

    def _with_fingerprint(self, line: Fields) -> Fields | None:
        """The line, if it withdraws words, in a form that does so without its finding."""
        if line["id"] not in self._ledger.withdrawals:
            return None
        if line["op"] == RETRACT and "words" not in line:
            record = self._rewriter.writer.snapshot.find(line["id"], line["file"])
            if record:
                return line | {"words": fingerprint_of(record)}
        return line if "words" in line else None


def without_findings(line: Fields, ledger: Ledger, gone: Collection[str]) -> Fields | None:
    """What is left of a ledger line once the findings and parts with these keys are gone."""
    if _is_among(line["id"], gone):
        heir = _heir(ledger, line["id"], gone)
        if heir and line["op"] == PIN and heir[0] in ledger.pins:
            return line | {"v": 1, "id": heir[0], "file": heir[1]}
        return None
    if line["op"] != SUPERSEDE or line["with"] not in gone:
        return line
    heir = _heir(ledger, line["with"], gone)
    if heir:
        return line | {"with": heir[0], "with_file": heir[1]}
    rest = {name: value for name, value in line.items() if not name.startswith("with")}
    return rest | {"op": RETRACT, "why": "its correction was forgotten"}


def _is_among(key: str, gone: Collection[str]) -> bool:
    return key in gone or key.partition(".")[0] in gone


def _heir(ledger: Ledger, key: str, gone: Collection[str]) -> tuple[str, str] | None:
    """The id and file of the correction that stands in a finding's place, and stays."""
    outcome = ledger.outcome(key)
    if outcome and outcome.correction_id not in gone:
        return outcome.correction
    return None
