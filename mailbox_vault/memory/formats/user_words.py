"""The prompt that the user gave for a captured answer, as a record of its own."""

from __future__ import annotations

from collections.abc import Mapping

from mailbox_vault.core.names import LEAD, fold
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record

PART = "0"
"""The prompt of the answer `ID` is `ID.0`."""
PROMPT = "prompt"
"""The field that marks a record whose text is the user's."""
ASKER = "asker"
"""The field that marks the answer of a main session whose mailbox is not the lead's."""
LABEL = "the user's words"
_LONGEST_SUBJECT = 120


def is_prompt(record: Record) -> bool:
    return record.entry.fields.get(PROMPT) is True


def labels(record: Record) -> list[str]:
    return [LABEL] if is_prompt(record) else []


def prompt_id(answer_id: str) -> str:
    return f"{answer_id}.{PART}"


def is_part_of_an_answer(record: Record) -> bool:
    """Whether it is a prompt that is stored with its answer, and not as an entry by itself."""
    return record.id.endswith(f".{PART}")


def is_asked_by_user(agent: str, fields: Mapping[str, object]) -> bool:
    """Whether an answer with these fields is a main session's. A subagent's task is an agent's."""
    author = str(fields.get("by") or agent)  # its mailbox may have been renamed, or merged
    return bool(fields.get(ASKER)) or (fold(author) == LEAD and not fields.get("kind"))


def prompt_of(answer: Record) -> Record | None:
    """The prompt that the user gave for a whole captured answer."""
    asked = own_words(answer.field("asked") or "")
    if not (asked and answer.is_captured() and is_asked_by_user(answer.agent, answer.entry.fields)):
        return None
    entry = Entry(clip(asked, _LONGEST_SUBJECT))
    entry.body = asked
    inherited = {name: answer.field(name) for name in ("run", "source") if answer.field(name)}
    entry.fields = {"captured": True, PROMPT: True, **inherited}
    prompt = Record(prompt_id(answer.id), answer.file, entry, answer.time, answer.day)
    prompt.position = answer.position
    prompt.is_users = answer.is_users
    return prompt
