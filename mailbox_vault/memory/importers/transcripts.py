"""What the readers of sessions share. A host may change its format, so any field may be missing."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from mailbox_vault.core import times
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.private import without_private
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.hosts.base import without_context
from mailbox_vault.memory.store.captured import Answer, cleaned

Line = dict[str, Any]

HOUSEKEEPING = "the host ran this for its own purposes, such as compaction"
LONGEST_LINE = 16 << 20
_HEAD_LINES = 200
# Most of a transcript, and not worth parsing. Inside a text, these quotes would be escaped.
_TOOL_OUTPUT = re.compile(rb'"type":"(?:tool_result|function_call_output|custom_tool_call_output)"')


def lines_of(file: Path, left_out: Counter[str]) -> Iterator[Line]:
    """One at a time, so that a transcript of any size fits in memory. Without tools' output."""
    with file.open("rb") as stream:
        for line in iter(partial(stream.readline, LONGEST_LINE), b""):
            if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
                left_out["a line of a transcript is over 16 MiB"] += 1
                while line and not line.endswith(b"\n"):
                    line = stream.readline(LONGEST_LINE)
            elif _TOOL_OUTPUT.search(line, 0, 1000):
                continue
            elif found := json_object(line):
                yield found
            elif line.strip():
                left_out["a line of a transcript is damaged"] += 1


def head_of(file: Path) -> Iterator[Line]:
    """The first lines, or none if this is no transcript that can be read."""
    if file.suffix == ".jsonl" and os.path.isfile(file):
        with suppress(OSError):
            yield from islice(lines_of(file, Counter()), _HEAD_LINES)


def blocks_of(message: object) -> list[Line]:
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


def answer(file: Path, text: str, asked: str, stamp: str, **fields: str) -> Answer:
    time = times.parse_time(stamp[:40]) or datetime.fromtimestamp(file.stat().st_mtime, UTC)
    kept = {name: _short(value) for name, value in fields.items()}
    return Answer(
        text, without_context(without_private(asked)), time=min(time, times.now()), fields={**kept}
    )


@lru_cache
def _short(field: str) -> str:
    return clip(one_line(cleaned(field)), 200)
