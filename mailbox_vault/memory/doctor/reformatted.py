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
    if count := sum(map(_is_rewritten, entries)):
        yield Fault(
            "reformatted",
            f"a formatter has rewritten {counted(count, 'finding')} in {file}, which can change "
            "what they say",
            "Take the file from before that out of git if you can. `mailbox doctor --fix` puts "
            "back those that this machine has a safety copy of, and keeps the others as they are. "
            "Add the vault's folder to the formatter's list of files to ignore.",
            partial(_put_back, file),
        )


def _is_rewritten(entry: Entry) -> bool:
    return entry.ours and entry.is_reformatted and entry.is_readable()


def _put_back(file: str, writer: Writer) -> None:
    copies = safety_copies.current_texts(writer.location, file)
    written = {_words(e): e for text in copies for e in parse_entries(text) if e.as_written}
    top, entries = split_entries(read_text(writer.location.path(file)))
    for number, entry in enumerate(entries):
        if _is_rewritten(entry):
            # Only with the same words: a copy also has what somebody has since edited out.
            original = written.get(_words(entry))
            entries[number] = original if original and not original.is_reformatted else _anew(entry)
    if text := assemble(top if FILE_TOP.strip() in top else f"{top}\n{FILE_TOP}", entries):
        writer.replace(file, text, copy=False)


def _words(entry: Entry) -> tuple[str, str]:
    """Its id, and all that a formatter leaves as it is."""
    text = re.sub(_LIST_NUMBER, "", f"{entry.subject}\n{entry.body}")
    return str(entry.fields.get("id")), "".join(filter(str.isalnum, text))


def _anew(entry: Entry) -> Entry:
    """With its escapes, without which an earlier release would split it."""
    if not (time := parse_time(entry.time_text or "")):
        return entry
    fields = {name: value for name, value in entry.fields.items() if name != "chars"}
    return parse_entries(render_entry(entry.subject, time, entry.body, fields))[0]
