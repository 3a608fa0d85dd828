"""Cutting the withdrawn parts out of a finding that otherwise stands."""

from __future__ import annotations

from mailbox_vault.core.text import one_line
from mailbox_vault.memory.formats.cutting import (
    find_in,
    has_more_than_marks,
    joined_spans,
    spans_in_body,
)
from mailbox_vault.memory.formats.fingerprints import Fingerprints, Found, Span
from mailbox_vault.memory.formats.markdown import flatten, has_words
from mailbox_vault.memory.formats.part_records import part_named
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.store.ledger import Ledger, Line

_RETRACTED = "It was retracted."


def without_withdrawn_parts(ledger: Ledger, record: Record, repeated: list[Found]) -> Record | None:
    """The finding or part, with a note in place of each withdrawn part.

    `repeated` is where it has words that were withdrawn under another id. It is None for a part, or
    a repetition, of which no words are left.
    """
    whole = record.whole
    body = whole.entry.body
    start, end = record.span or (0, len(body))
    shown = ""
    left = ""  # the same without the notes
    position = start
    cuts = _cuts(ledger, whole, repeated)
    for (first, last), note in cuts:
        if first < end and last > position:
            shown += f"{body[position:first]}(A part is left out. {note})"
            left += body[position:first]
            position = last
    # A subject that came from the text may have come from a withdrawn part.
    needs_new_subject = whole.is_captured() or any(
        place.start < len(whole.entry.subject) for place in repeated
    )
    if whole.is_note():  # whose subject may be its first sentence
        subject = whole.entry.subject.rstrip("….")
        needs_new_subject |= any(subject in flatten(body[first:last]) for (first, last), _ in cuts)
    if position == start and not record.span:
        return record
    shown += body[position:end]
    left += body[position:end]
    if record.span and not has_words(left.strip(".,;:!?) \n")):
        return None
    if repeated and not has_more_than_marks(left):
        return None
    cut = record.with_body(shown)
    cut.heading = _standing_titles(record.heading, [body[first:last] for (first, last), _ in cuts])
    if position != start:  # the prompt that it answers may put the withdrawn claim as a question
        cut.entry.fields = {k: v for k, v in cut.entry.fields.items() if k != "asked"}
    if needs_new_subject:
        cut.entry.subject = subject_of(left)
    return cut


def _standing_titles(heading: str, withdrawn: list[str]) -> str:
    """A part's heading without the titles that quote a withdrawn part, such as a list's lead-in."""
    texts = [one_line(text.replace("**", "")) for text in withdrawn]
    titles = []
    for title in heading.split(" > "):
        words = title.rstrip("…. ")
        if not any(words in text or text in words for text in texts):
            titles.append(title)
    return " > ".join(titles)


def _cuts(ledger: Ledger, whole: Record, repeated: list[Found]) -> list[tuple[Span, str]]:
    """Where each withdrawn stretch is in the body, in order, and what to say in its place."""
    cuts = []
    for key in ledger.withdrawn_parts.get(whole.id, []):
        outcome = ledger.outcome(key)
        note = _RETRACTED
        if outcome and outcome.correction:
            note = f"See [{outcome.correction[0]}]."
        cuts += [(span, note) for span in spans_of_part(whole, ledger.withdrawals[key])]
    elsewhere = joined_spans(whole.entry.body, spans_in_body(repeated))
    cuts += [(span, "Its words were withdrawn.") for span in elsewhere]
    return sorted(cuts, key=lambda cut: cut[0])


def spans_of_part(whole: Record, line: Line) -> list[Span]:
    """Where a withdrawn part is, or what an edit or a `forget` has left of it."""
    part = part_named(whole, line.id)
    if part and part.span:
        return [part.span]
    found = find_in(whole, Fingerprints([line.fingerprint or ""]), [line.id])
    return joined_spans(whole.entry.body, spans_in_body(found))
