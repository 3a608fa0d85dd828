"""Cutting the withdrawn parts out of a finding that otherwise stands."""

from __future__ import annotations

from mailbox_vault.memory.formats.markdown import has_words
from mailbox_vault.memory.formats.part_records import part_named
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.store.ledger import Ledger


def without_withdrawn_parts(ledger: Ledger, record: Record) -> Record | None:
    """The finding or part, with a note in place of each withdrawn part.

    It is None for a part of which no words are left.
    """
    whole = record.whole
    body = whole.entry.body
    start, end = record.span or (0, len(body))
    shown = ""
    left = ""  # the same without the notes
    position = start
    for (first, last), note in _cuts(ledger, whole):
        if first < end and last > position:
            shown += f"{body[position:first]}(A part is left out. {note})"
            left += body[position:first]
            position = last
    # A captured answer's subject came from its text, perhaps from a withdrawn part.
    needs_new_subject = whole.is_captured()
    if position == start and not (record.span and needs_new_subject):
        return record
    shown += body[position:end]
    left += body[position:end]
    if record.span and not has_words(left.strip(".,;:!?) \n")):
        return None
    cut = record.with_body(shown)
    if needs_new_subject:
        cut.entry.subject = subject_of(left)
    return cut


def _cuts(ledger: Ledger, whole: Record) -> list[tuple[tuple[int, int], str]]:
    """Where each withdrawn part is in the body, in order, and what to say in its place."""
    cuts = []
    for key in ledger.withdrawn_parts[whole.id]:
        part = part_named(whole, key)
        outcome = ledger.outcome(key)
        if not (part and part.span and outcome):
            continue
        if outcome.correction:
            cuts.append((part.span, f"See [{outcome.correction[0]}]."))
        else:
            cuts.append((part.span, "It was retracted."))
    return sorted(cuts, key=lambda cut: cut[0])
