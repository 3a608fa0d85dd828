"""What the readers of sessions share. A host may change its format, so any field may be missing."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from mailbox_vault.core import times
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.private import without_private
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.hosts.base import without_context
from mailbox_vault.memory.store.captured import Answer, cleaned

JsonObject = dict[str, Any]

HOUSEKEEPING = "the host ran this for its own purposes, such as compaction"
LONGEST_LINE = 16 << 20
_HEAD_LINES = 200
_LONGEST_TIMESTAMP = 40
_LONGEST_FIELD = 200
# Most of a transcript, and not worth parsing. Inside a text, these quotes would be escaped.
_TOOL_OUTPUT = re.compile(rb'"type":"(?:tool_result|function_call_output|custom_tool_call_output)"')
_TYPE_IS_WITHIN = 1000
"""How far into a line its type is looked for."""


class Turn(NamedTuple):
    """An agent's answer, as it is in a transcript."""

    text: str
    asked: str
    timestamp: str


def lines_of(file: Path, left_out: Counter[str]) -> Iterator[JsonObject]:
    """Read a transcript's lines, without tools' output. Bad lines are counted in `left_out`.

    They come one at a time, so that a transcript of any size fits in memory.
    """
    with file.open("rb") as stream:
        while line := stream.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
                left_out["a line of a transcript is over 16 MiB"] += 1
                while line and not line.endswith(b"\n"):
                    line = stream.readline(LONGEST_LINE)
            elif not _TOOL_OUTPUT.search(line, 0, _TYPE_IS_WITHIN):
                parsed = json_object(line)
                if parsed:
                    yield parsed
                elif line.strip():
                    left_out["a line of a transcript is damaged"] += 1


def head_of(file: Path) -> Iterator[JsonObject]:
    """The first lines, or none if this is no transcript that can be read."""
    if file.suffix == ".jsonl" and os.path.isfile(file):
        with suppress(OSError):
            yield from islice(lines_of(file, Counter()), _HEAD_LINES)


def blocks_of(message: object) -> list[JsonObject]:
    """The blocks of a message's content. Plain text counts as one block."""
    if not isinstance(message, dict):
        return []
    content = message.get("content")
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return []


def answer_from(file: Path, turn: Turn, **fields: str) -> Answer:
    """Make a turn fit to store. If it has no time of its own, it gets that of its file."""
    time = times.parse_time(turn.timestamp[:_LONGEST_TIMESTAMP])
    if not time:
        time = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    return Answer(
        turn.text,
        without_context(without_private(turn.asked)),
        time=min(time, times.now()),
        fields={name: _clean_field(value) for name, value in fields.items()},
    )


@lru_cache  # most answers have the same few
def _clean_field(value: str) -> str:
    return clip(one_line(cleaned(value)), _LONGEST_FIELD)
