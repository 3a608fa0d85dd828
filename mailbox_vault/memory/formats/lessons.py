"""A lesson's entry: its subject is the claim, and all else is in its fields."""

from __future__ import annotations

from mailbox_vault.memory.formats.records import Record

RULE = "rule"
KINDS = (RULE, "trap", "decision", "fact")
LABEL = "learned"

# The fields
KIND = "learned"
WHEN = "when"
"""The symptom or task. It is searched, and not told."""
QUOTE = "quote"
ANSWER = "answer"
"""The id of the captured answer, or of the prompt, that the quote is from."""
ALWAYS = "always"
RESTATED = "restated"
"""How many earlier lessons this one has taken the place of, one after another."""
NAMES = "names"
"""The files that it concerns."""


def labels(record: Record) -> list[str]:
    return [LABEL] if record.is_lesson() else []


def is_rule(record: Record) -> bool:
    return record.is_lesson() and record.field(KIND) == RULE


def is_for_every_session(record: Record) -> bool:
    return record.entry.fields.get(ALWAYS) is True


def times_restated(record: Record) -> int:
    count = record.entry.fields.get(RESTATED)
    return count if isinstance(count, int) else 0


def files_of(record: Record) -> list[str]:
    named = record.entry.fields.get(NAMES)
    if not isinstance(named, list):
        return []
    return [file for file in named if isinstance(file, str)]


def all_text(record: Record) -> str:
    """Every text that a lesson holds, each on its own line."""
    fields = [record.field(WHEN) or "", record.field(QUOTE) or "", *files_of(record)]
    return "\n".join([record.entry.subject, record.entry.body, *fields])
