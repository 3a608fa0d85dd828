"""Writing to the ledger."""

from __future__ import annotations

from datetime import timedelta

from mailbox_vault.core import times
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.memory.formats.entries import json_line
from mailbox_vault.memory.formats.filenames import ledger_for
from mailbox_vault.memory.store.ledger import PIN, RETRACT, SUPERSEDE, UNPIN, version_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.memory.store.snapshot import Record, Snapshot
    from mailbox_vault.memory.store.writer import Writer


def require_standing(snapshot: Snapshot, record: Record) -> None:
    if snapshot.is_withdrawn(record):
        right = snapshot.standing(record)
        raise InvalidError(
            f"{record.id} was {replaced(right)} {right.id}. Use that one."
            if right
            else f"{record.id} was retracted. If it is true after all: "
            f"mailbox retract {record.id} --undo"
        )


def replaced(right: Record) -> str:
    """How it came to take another's place."""
    return "kept as" if right.entry.fields.get("kept") else "corrected by"


def pin(writer: Writer, record: Record, by: str) -> None:
    require_standing(writer.snapshot, record)
    if not writer.snapshot.is_pinned(record):
        _add(writer, PIN, record, {"by": by})


def unpin(writer: Writer, record: Record, by: str) -> None:
    _add(writer, UNPIN, record, {"by": by})


def retract(writer: Writer, record: Record, by: str, why: str) -> None:
    snapshot = writer.snapshot
    right = snapshot.standing(record) if snapshot.is_withdrawn(record) else None
    if right and right.entry.fields.get("kept"):  # the same words under another id
        _add(writer, RETRACT, right, {"by": by, "why": why})
        return
    _mention_earlier_correction(writer, record)
    if not (right and snapshot.is_pinned(right)):  # or the correction would lose its pin
        _add(writer, RETRACT, record, {"by": by, "why": why})


def undo(writer: Writer, record: Record, by: str) -> None:
    """Let a withdrawn finding stand again."""
    snapshot = writer.snapshot
    line = snapshot.ledger_for(record).withdrawals.get(record.key)
    if not line and snapshot.is_withdrawn(record):
        whole = record.whole.id
        raise InvalidError(f"all of {whole} is withdrawn. Use: mailbox retract {whole} --undo")
    if not line:
        writer.notify(f"{record.id} was not withdrawn; nothing was changed.")
        return
    right = snapshot.find(*line.correction) if line.correction else None
    if right and right.entry.fields.get("kept"):
        undo(writer, right, by)
        return
    _mention_earlier_correction(writer, record)
    _add(writer, SUPERSEDE, record, {"with": record.key, "with_file": record.file, "by": by})


def supersede(writer: Writer, wrong: Record, right: Record, by: str) -> None:
    line = writer.snapshot.ledger_for(wrong).withdrawals.get(wrong.key)
    if not (line and line.correction and line.correction[0] == right.id):
        _mention_earlier_correction(writer, wrong)
    elif line.recorded:
        return
    _add(writer, SUPERSEDE, wrong, {"with": right.id, "with_file": right.file, "by": by})


def _mention_earlier_correction(writer: Writer, record: Record) -> None:
    if writer.snapshot.is_withdrawn(record) and (earlier := writer.snapshot.standing(record)):
        writer.notify(
            f"{record.id} had been {replaced(earlier)} {earlier.id}, which still stands. "
            f"If that is wrong too: mailbox retract {earlier.id}"
        )


def _add(writer: Writer, op: str, record: Record, fields: dict[str, str]) -> None:
    # Later than every line so far, even one from a machine whose clock runs ahead.
    lines = writer.snapshot.ledger_for(record).lines
    latest = times.parse_time(lines[-1].when) if lines else None
    time = max(times.now(), latest + timedelta(microseconds=1)) if latest else times.now()
    line = {"v": version_for(record.key), "op": op, "id": record.key, "file": record.file}
    line |= {"time": times.precise_stamp(time), **{k: v for k, v in fields.items() if v}}
    writer.append(ledger_for(record.file), json_line(line) + "\n")
