"""Checks that the ledgers and the findings agree."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from mailbox_vault.core import names
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted, shell_word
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
    if newer := [file for file, read in ledgers.items() if read.has_newer_lines]:
        message = f"{newer[0]} has lines that a later release wrote; they are left as they are"
        yield Fault("newer-format", message, "Upgrade mailbox-vault.")
        return
    for file, read in ledgers.items():
        if any(line.startswith(CONFLICT_MARKS) for line in snapshot.text(file).split("\n")):
            yield Fault(
                "conflict",
                f"{file} has git's conflict markers; both sides are being read",
                "`mailbox doctor --fix` keeps the lines of both. Then `git add` the file.",
                partial(_tidy, file),
            )
        if read.damaged:
            yield Fault(
                "damaged-ledger-line",
                f"{file} has {counted(len(read.damaged), 'line')} that cannot be read",
                f"Correct it by hand, or let `mailbox doctor --fix` move it to {SET_ASIDE}.",
                partial(_tidy, file),
            )
    files = _files_by_id(location)
    yield from _dangling(location, snapshot.ledger, files)
    for line in snapshot.ledger.withdrawals.values():
        if line.correction and not line.recorded and (held := files.get(_whole(line.id))):
            yield Fault(
                "unrecorded-correction",
                f"{line.correction[0]} supersedes {line.id}, but {LEDGER} does not say so",
                "`mailbox doctor --fix` adds the line.",
                partial(_record_correction, (line.id, held), line.correction),
            )


def _files_by_id(location: Location) -> dict[str, str]:
    files: dict[str, str] = {}
    for mailbox in all_mailboxes(location):
        for file in reversed(mailbox.finding_files()):  # a snapshot each, to hold one at a time
            files |= {record.id: file for record in Snapshot(location).records(file)}
    return files


def _whole(key: str) -> str:
    return key.partition(".")[0]


def _dangling(location: Location, ledger: Ledger, files: dict[str, str]) -> Iterator[Fault]:
    cleared = safety_copies.cleared_agents(location)
    pins = [line for line in ledger.marks.values() if line.op == PIN]
    for line in (line for line in [*pins, *ledger.withdrawals.values()] if line.recorded):
        held_in = ledger_for(line.file)
        for key, file in filter(None, [(line.id, line.file), line.correction]):
            id = _whole(key)
            if id in files and names.fold(files[id]) != names.fold(file):
                yield Fault(
                    "dangling-ledger-line",
                    f"{held_in} looks for {id} in {file}, but it is in {files[id]}",
                    "`mailbox doctor --fix` points the ledger there.",
                    partial(_repoint, line, files),
                )
            elif id not in files and names.fold(agent_of(file)) not in cleared:
                yield Fault(
                    "dangling-ledger-line",
                    f"{held_in} has a {line.op} line for {id}, which is not in {file}",
                    f"Try `mailbox restore {shell_word(agent_of(file))}`, or get the file back "
                    f"from git. If it is gone for good: mailbox forget {id}",
                )


def _repoint(line: Line, files: dict[str, str], writer: Writer) -> None:
    # With the same time and a later place in the file, it wins over the old line and no other.
    fields = line.fields | {"file": files.get(_whole(line.id), line.file)}
    if line.correction:
        fields["with_file"] = files.get(*line.correction)
    writer.append(ledger_for(fields["file"]), json_line(fields) + "\n")


def _record_correction(wrong: tuple[str, str], right: tuple[str, str], writer: Writer) -> None:
    if (old := writer.snapshot.find(*wrong)) and (new := writer.snapshot.find(*right)):
        ledger_edits.supersede(writer, old, new, new.field("by") or names.LEAD)


def _tidy(file: str, writer: Writer) -> None:
    text = writer.snapshot.text(file)
    if damaged := LedgerFile(text).damaged:
        set_aside(writer, file, "\n".join(damaged))
    dropped = {"", *damaged}
    lines = (x for x in map(str.strip, text.split("\n")) if x not in dropped)
    kept = "".join(f"{line}\n" for line in lines if not line.startswith(CONFLICT_MARKS))
    writer.replace(file, kept, copy=False)
