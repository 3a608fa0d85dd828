"""Finding the lines of a command's output that say what went wrong."""

from __future__ import annotations

import re

from mailbox_vault.memory.search.substance import can_name_a_topic

_ERROR_PATTERN = (
    "error|fail|fatal|panic|exception|denied|refused|cannot|can't|unable|not found|no such"
    "|invalid|timed out|timeout|missing|undefined|unknown|locked|err!"
)
_LABEL = r"(?i)\b\w*(?:error|exception|fatal|panic):"
"""Somebody who quotes an error often begins after this."""
_OUTPUT_END = 10_000
"""This many characters at each end of a command's output are searched for errors."""
_LONGEST_LINE = 300
"""A line of output is cut to this many characters."""


def error_lines(output: str) -> list[str]:
    """The lines that say what went wrong: the last two and the first.

    If no line looks like an error, it is the last that names a topic, among the last three.
    """
    ends = output[:_OUTPUT_END] + output[_OUTPUT_END:][-_OUTPUT_END:]
    distinct = dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in ends.split("\n"))
    lines = [line for line in distinct if line and not line.startswith("Exit code")]
    errors = [
        line for line in lines if re.search(_ERROR_PATTERN, line.lower()) and can_name_a_topic(line)
    ]
    if not errors:
        return [line for line in lines[-3:] if can_name_a_topic(line)][-1:]
    return list(dict.fromkeys([*reversed(errors[-2:]), errors[0]]))


def complaints(line: str) -> list[str]:
    """Each word of the line that says that something went wrong, with one neighbour at a time."""
    phrases = []
    line = re.split(_LABEL, line)[-1]
    for match in re.finditer(rf"\w*(?:{_ERROR_PATTERN})\w*", line, re.IGNORECASE):
        before = re.findall(r"\w+", line[: match.start()])[-1:]
        after = re.findall(r"\w+", line[match.end() :])[:1]
        phrases += [f"{word} {match[0]}" for word in before]
        phrases += [f"{match[0]} {word}" for word in after]
    return phrases
