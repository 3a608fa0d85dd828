"""Checks that the ledgers and the findings agree."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from mailbox_vault.core import names
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.entries import json_line
from mailbox_vault.memory.formats.filenames import LEDGER, SET_ASIDE, agent_of, ledger_for
from mailbox_vault.memory.store import ledger_edits, safety_copies
from mailbox_vault.memory.store.ledger import CONFLICT_MARKS, PIN, Ledger, LedgerFile, Line
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.trash import set_aside
from mailbox_vault.memory.store.writer import Writer


def check(location: Location) -> Iterator[Fault]:
    snapshot = Snapshot(location)
    ledgers = snapshot.ledger_files()
    for file, ledger_file in ledgers.items():
        if ledger_file.has_newer_lines:
            message = f"{file} has lines that a later release wrote; they are left as they are"
            yield Fault("newer-format", message, "Upgrade mailbox-vault.")
            return
    for file, ledger_file in ledgers.items():
        yield from _check_text(file, snapshot.text(file), ledger_file.damaged)
    files_by_id = _files_by_id(location)
    yield from _check_dangling(location, snapshot.ledger, files_by_id)
    yield from _check_unrecorded(snapshot.ledger, files_by_id)


def _check_text(file: str, text: str, damaged: list[str]) -> Iterator[Fault]:
    if any(line.startswith(CONFLICT_MARKS) for line in text.split("\n")):
        yield Fault(
            "conflict",
            f"{file} has git's conflict markers; both sides are being read",
            "`mailbox doctor --fix` keeps the lines of both. Then `git add` the file.",
            partial(_tidy, file),
        )
    if damaged:
        yield Fault(
            "damaged-ledger-line",
            f"{file} has {counted(len(damaged), 'line')} that cannot be read",
            f"Correct it by hand, or let `mailbox doctor --fix` move it to {SET_ASIDE}.",
            partial(_tidy, file),
        )


def _check_dangling(
    location: Location, ledger: Ledger, files_by_id: dict[str, str]
) -> Iterator[Fault]:
    """Find the pins and withdrawals that look for a finding where it is not."""
    cleared = safety_copies.cleared_agents(location)
    pins = [line for line in ledger.marks.values() if line.op == PIN]
    for line in [*pins, *ledger.withdrawals.values()]:
        if not line.recorded:
            continue
        ledger_file = ledger_for(line.file)
        targets = [(line.id, line.file)]
        if line.correction:
            targets.append(line.correction)
        for key, file in targets:
            finding_id = _finding_id(key)
            actual_file = files_by_id.get(finding_id)
            if actual_file and names.fold(actual_file) != names.fold(file):
                yield Fault(
                    "dangling-ledger-line",
                    f"{ledger_file} looks for {finding_id} in {file}, but it is in {actual_file}",
                    "`mailbox doctor --fix` points the ledger there.",
                    partial(_repoint, line, files_by_id),
                )
            elif not actual_file and key == line.id and line.fingerprint:
                continue  # it goes on withdrawing the words, wherever they may stand
            elif not actual_file and names.fold(agent_of(file)) not in cleared:
                yield Fault(
                    "dangling-ledger-line",
                    f"{ledger_file} has a {line.op} line for {finding_id}, which is not in {file}",
                    f"Try `mailbox restore {shell_word(agent_of(file))}`, or get the file back "
                    f"from git. If it is gone for good: mailbox forget {finding_id}",
                )


def _check_unrecorded(ledger: Ledger, files_by_id: dict[str, str]) -> Iterator[Fault]:
    """Find the corrections that only their own entries speak of."""
    for line in ledger.withdrawals.values():
        file = files_by_id.get(_finding_id(line.id))
        if line.correction and not line.recorded and file:
            yield Fault(
                "unrecorded-correction",
                f"{line.correction[0]} supersedes {line.id}, but {LEDGER} does not say so",
                "`mailbox doctor --fix` adds the line.",
                partial(_record_correction, (line.id, file), line.correction),
            )


def _files_by_id(location: Location) -> dict[str, str]:
    """The file that each finding is in."""
    files_by_id: dict[str, str] = {}
    for mailbox in all_mailboxes(location):
        for file in reversed(mailbox.finding_files()):
            # A snapshot for each file, so that only one file is in memory at a time.
            for record in Snapshot(location).records(file):
                files_by_id[record.id] = file
    return files_by_id


def _finding_id(key: str) -> str:
    """The id of the whole finding, given that or the key of one of its parts."""
    return key.partition(".")[0]


def _repoint(line: Line, files_by_id: dict[str, str], writer: Writer) -> None:
    """Append a copy of the line that names the files which its findings are in."""
    # With the same time and a later place in the file, it wins over the old line and no other.
    fields = line.fields | {"file": files_by_id.get(_finding_id(line.id), line.file)}
    if line.correction:
        correction_id, correction_file = line.correction
        fields["with_file"] = files_by_id.get(correction_id, correction_file)
    writer.append(ledger_for(fields["file"]), json_line(fields) + "\n")


def _record_correction(wrong: tuple[str, str], right: tuple[str, str], writer: Writer) -> None:
    """Add the line that says that one finding supersedes another. Each is an id and a file."""
    old = writer.snapshot.find(*wrong)
    new = writer.snapshot.find(*right)
    if old and new:
        ledger_edits.supersede(writer, old, new, new.field("by") or names.LEAD)


def _tidy(file: str, writer: Writer) -> None:
    """Write a ledger anew without conflict markers, and set its damaged lines aside."""
    text = writer.snapshot.text(file)
    damaged = LedgerFile(text).damaged
    if damaged:
        set_aside(writer, file, "\n".join(damaged))
    dropped = set(damaged)
    kept = []
    for line in map(str.strip, text.split("\n")):
        if line and line not in dropped and not line.startswith(CONFLICT_MARKS):
            kept.append(f"{line}\n")
    writer.replace(file, "".join(kept), copy=False)
