"""Telling a finding whose words live on in a copy from one that was withdrawn.

The ledger says `supersede` for a correction, and also for "Keep" and "Still true".
"""

from __future__ import annotations

from dataclasses import replace

from mailbox_vault.memory.store import results
from mailbox_vault.memory.store.results import Change, Finding
from mailbox_vault.memory.store.snapshot import Record, Snapshot


def status_if_copied(snapshot: Snapshot, record: Record) -> str | None:
    """`kept` or `confirmed`, if a copy has taken the place of the finding or the part."""
    withdrawals = snapshot.ledger_for(record).withdrawals
    line = withdrawals.get(record.key) or withdrawals.get(record.whole.id)
    if not line or not line.correction:
        return None
    successor = snapshot.home_of(record).find(*line.correction)
    if not successor:
        return None
    if successor.is_kept():
        return "kept"
    if (successor.subject, successor.entry.body) == (record.subject, record.whole.entry.body):
        return "confirmed"
    return None


def describe(snapshot: Snapshot, record: Record) -> Finding:
    """Describe a finding. Its status may be `kept` or `confirmed`, and a change may be `keep`."""
    return _marked(snapshot, record, results.finding(snapshot, record))


def marked(snapshot: Snapshot, finding: Finding) -> Finding:
    """Give a finding that is described already the status and changes that `describe` would."""
    home = snapshot.user if finding.user and snapshot.user else snapshot
    record = home.find(finding.id, finding.file)
    return _marked(snapshot, record, finding) if record else finding


def _marked(snapshot: Snapshot, record: Record, finding: Finding) -> Finding:
    history = []
    for change in finding.history:
        if _is_keeping(snapshot, record, change):
            change = replace(change, action="keep")
        history.append(change)
    status = status_if_copied(snapshot, record) or finding.status
    kept_parts = [change.id for change in history if change.action == "keep"]
    passages = []
    for passage in finding.passages:
        if passage.label == "superseded" and passage.id in kept_parts:
            passage = replace(passage, label="kept")
        passages.append(passage)
    return replace(finding, status=status, history=tuple(history), passages=tuple(passages))


def _is_keeping(snapshot: Snapshot, record: Record, change: Change) -> bool:
    for line in snapshot.ledger_for(record).about(change.correction or ""):
        if line.correction and line.correction_id == change.correction:
            successor = snapshot.home_of(record).find(*line.correction)
            return successor is not None and successor.is_kept()
    return False
