"""Noticing entries that a formatter has rewritten, and putting them back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from mailbox_vault.core.files import read_text
from mailbox_vault.core.text import counted
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.entries import FILE_TOP, render_entry
from mailbox_vault.memory.formats.merge_driver import assemble
from mailbox_vault.memory.formats.parser import Entry, parse_entries, split_entries
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.writer import Writer

_LIST_NUMBER = r"(?m)^[ \t>]*\d+[.)] "


def check(file: str, entries: list[Entry]) -> Iterator[Fault]:
    rewritten = [entry for entry in entries if _is_rewritten(entry)]
    if rewritten:
        yield Fault(
            "reformatted",
            f"a formatter has rewritten {counted(len(rewritten), 'finding')} in {file}, which can "
            "change what they say",
            "Take the file from before that out of git if you can. `mailbox doctor --fix` puts "
            "back those that this machine has a safety copy of, and keeps the others as they are. "
            "Add the vault's folder to the formatter's list of files to ignore.",
            partial(_put_back, file),
        )


def _is_rewritten(entry: Entry) -> bool:
    return entry.ours and entry.is_reformatted and entry.is_readable()


def _put_back(file: str, writer: Writer) -> None:
    """Replace each rewritten entry by its safety copy, or else write it anew as it now reads."""
    originals = {}
    for copy in safety_copies.current_texts(writer.location, file):
        for entry in parse_entries(copy):
            if entry.as_written:
                originals[_id_and_letters(entry)] = entry
    top, entries = split_entries(read_text(writer.location.path(file)))
    for number, entry in enumerate(entries):
        if not _is_rewritten(entry):
            continue
        # Only a copy with the same words: another has what somebody has since edited out.
        original = originals.get(_id_and_letters(entry))
        if original and not original.is_reformatted:
            entries[number] = original
        else:
            entries[number] = _render_again(entry)
    if FILE_TOP.strip() not in top:
        top = f"{top}\n{FILE_TOP}"
    text = assemble(top, entries)
    if text:
        writer.replace(file, text, copy=False)


def _id_and_letters(entry: Entry) -> tuple[str, str]:
    """An entry's id, and the letters and digits of its text, which a formatter leaves alone."""
    text = re.sub(_LIST_NUMBER, "", f"{entry.subject}\n{entry.body}")  # lists get renumbered
    return str(entry.fields.get("id")), "".join(filter(str.isalnum, text))


def _render_again(entry: Entry) -> Entry:
    """The entry as we would write it: without its escapes, an earlier release would split it."""
    time = parse_time(entry.time_text or "")
    if not time:
        return entry
    fields = {name: value for name, value in entry.fields.items() if name != "chars"}
    return parse_entries(render_entry(entry.subject, time, entry.body, fields))[0]
