"""Adding lines to the ledger: pins, retractions, corrections, their undoing, and dismissals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta

from mailbox_vault.core import times
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.entries import json_line
from mailbox_vault.memory.formats.filenames import ledger_for
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.ledger import (
    DISMISSED,
    PIN,
    RETRACT,
    SUPERSEDE,
    UNPIN,
    Ledger,
    version_for,
)
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Writer


def require_standing(snapshot: Snapshot, record: Record) -> None:
    """Raise if the finding is withdrawn, and say what to do instead."""
    if not snapshot.is_withdrawn(record):
        return
    correction = snapshot.standing(record)
    if correction:
        raise InvalidError(f"{record.id} was {_replaced_by(correction)}. Use that one.")
    raise InvalidError(
        f"{record.id} was retracted. If it is true after all: mailbox retract {record.id} --undo"
    )


def pin(writer: Writer, record: Record, by: str) -> None:
    require_standing(writer.snapshot, record)
    if not writer.snapshot.is_pinned(record):
        _add_line(writer, PIN, record, {"by": by})


def unpin(writer: Writer, record: Record, by: str) -> None:
    _add_line(writer, UNPIN, record, {"by": by})


def retract(
    writer: Writer, record: Record, by: str, why: str, *, twins: Sequence[Record] = ()
) -> None:
    """Withdraw a finding and its words, except those that its `twins` go on saying."""
    snapshot = writer.snapshot
    correction = _correction_of(snapshot, record)
    if correction and correction.is_kept():  # it has the same words under another id
        words = _fingerprint(correction)
        _add_line(writer, RETRACT, correction, {"by": by, "why": why, "words": words})
        return
    _mention_earlier_correction(writer, record)
    if correction and snapshot.is_pinned(correction):
        return  # the finding is withdrawn already, and a retraction would unpin its correction
    words = _fingerprint(record, [correction, *twins])
    _add_line(writer, RETRACT, record, {"by": by, "why": why, "words": words})


def undo(writer: Writer, record: Record, by: str) -> None:
    """Let a withdrawn finding stand again."""
    snapshot = writer.snapshot
    line = snapshot.ledger_for(record).withdrawals.get(record.key)
    if not line and snapshot.is_withdrawn(record):
        whole = record.whole.id
        if record.is_lesson():
            raise InvalidError(
                f"{record.id} went with its answer, {record.field(lessons.ANSWER)}, or with words "
                "that were withdrawn elsewhere. Undo that retraction, or write it as a finding."
            )
        if whole not in snapshot.ledger_for(record).withdrawals:
            other = snapshot.repeated_withdrawals(record)[0].id
            raise InvalidError(
                f"{record.id} has the words of {other}, which was withdrawn. "
                f"Use: mailbox retract {other} --undo"
            )
        raise InvalidError(f"all of {whole} is withdrawn. Use: mailbox retract {whole} --undo")
    if not line:
        writer.notify(f"{record.id} was not withdrawn; nothing was changed.")
        return
    correction = snapshot.find(*line.correction) if line.correction else None
    if correction and correction.is_kept():
        undo(writer, correction, by)
        return
    _mention_earlier_correction(writer, record)
    _add_line(writer, SUPERSEDE, record, {"with": record.key, "with_file": record.file, "by": by})


def supersede(
    writer: Writer, wrong: Record, right: Record, by: str, *, is_newer_version: bool = False
) -> None:
    """Record that one finding corrects another, unless a line says so already.

    That withdraws the words which the correction does not repeat. A kept copy, or the newer version
    of an imported note, takes the finding's place without saying that anything in it is wrong.
    """
    line = writer.snapshot.ledger_for(wrong).withdrawals.get(wrong.key)
    if line and line.correction_id == right.id:
        if line.recorded:
            return
    else:
        _mention_earlier_correction(writer, wrong)
    fields = {"with": right.id, "with_file": right.file, "by": by}
    if not (is_newer_version or right.is_kept()):
        fields["words"] = _fingerprint(wrong, [right])
    _add_line(writer, SUPERSEDE, wrong, fields)


def dismiss(writer: Writer, kind: str, id: str, file: str, fields: Mapping[str, object]) -> None:
    """Record that an entry of the review, which is about this id and file, is right as it is.

    Earlier releases complain of an unknown op or version. So the line unpins a part that no finding
    has. To them it changes nothing, and they still sync, move and forget it with its finding.
    """
    line = {"v": 1, "op": UNPIN, "id": f"{id}.review", "file": file}
    _append(writer, writer.snapshot.ledger, file, line, {DISMISSED: kind, **fields})


def _fingerprint(record: Record, spared: Sequence[Record | None] = ()) -> str:
    """The fingerprint of the words that a line withdraws: those that the spared do not have."""
    from mailbox_vault.memory.formats.cutting import fingerprint_of  # a plain write needs none

    return fingerprint_of(record, except_in=filter(None, spared))


def _correction_of(snapshot: Snapshot, record: Record) -> Record | None:
    """What stands in a withdrawn finding's place."""
    return snapshot.standing(record) if snapshot.is_withdrawn(record) else None


def _replaced_by(correction: Record) -> str:
    how = "kept as" if correction.is_kept() else "corrected by"
    return f"{how} {correction.id}"


def _mention_earlier_correction(writer: Writer, record: Record) -> None:
    earlier = _correction_of(writer.snapshot, record)
    if earlier:
        writer.notify(
            f"{record.id} had been {_replaced_by(earlier)}, which still stands. "
            f"If that is wrong too: mailbox retract {earlier.id}"
        )


def _add_line(writer: Writer, op: str, record: Record, fields: dict[str, str]) -> None:
    line = {"v": version_for(record.key), "op": op, "id": record.key, "file": record.file}
    _append(writer, writer.snapshot.ledger_for(record), record.file, line, fields)


def _append(
    writer: Writer,
    ledger: Ledger,
    file: str,
    start: Mapping[str, object],
    fields: Mapping[str, object],
) -> None:
    """Add a line about a file's finding: its `start`, the time, and the `fields` that are set."""
    latest = times.parse_time(ledger.lines[-1].when) if ledger.lines else None
    time = times.now()
    if latest:
        # Later than every line so far, even one from a machine whose clock runs ahead.
        time = max(time, latest + timedelta(microseconds=1))
    line = {
        **start,
        "time": times.precise_stamp(time),
        **{name: value for name, value in fields.items() if value},
    }
    writer.append(ledger_for(file), json_line(line) + "\n")
