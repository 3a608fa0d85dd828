"""Finding the lines of a command's output that say what went wrong."""

from __future__ import annotations

from mailbox_vault.memory.search.substance import can_name_a_topic

_COMPLAINTS = (
    *("error", "fail", "fatal", "panic", "exception", "denied", "refused", "cannot", "can't"),
    *("unable", "not found", "no such", "invalid", "timed out", "timeout", "missing", "undefined"),
    *("unknown", "locked", "err!", "illegal", "unrecognized"),
)
_LABELS = ("error:", "exception:", "fatal:", "panic:")
"""Somebody who quotes an error often begins after one of these."""
_CODE_OPENINGS = ("return ", "raise ", "throw ", "if ", "except ", "// ")
_CODE_SIGNS = (" := ", "%w", "%v", "(func(")
_OUTPUT_END = 10_000
"""This many characters at each end of a command's output are searched for errors."""
_LONGEST_LINE = 300
"""A line of output is cut to this many characters."""


def error_lines(output: str) -> list[str]:
    """The lines that say what went wrong: the last two and the first.

    Before those come the first and the last that pytest marks with `E`. If no line looks like
    an error, it is the last that names a topic, among the last three.
    """
    ends = output[:_OUTPUT_END] + output[_OUTPUT_END:][-_OUTPUT_END:]
    distinct = dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in ends.split("\n"))
    lines = [
        line for line in distinct if line and not (line.startswith("Exit code") or _is_code(line))
    ]
    errors = [line for line in lines if _has_complaint(line) and can_name_a_topic(line)]
    marked = [line[1:].lstrip() for line in lines if line.startswith("E  ")]
    marked = [line for line in marked if can_name_a_topic(line)]
    if not (errors or marked):
        return [line for line in lines[-3:] if can_name_a_topic(line)][-1:]
    return list(dict.fromkeys([*marked[:1], *marked[-1:], *reversed(errors[-2:]), *errors[:1]]))


def complaints(line: str) -> list[str]:
    """Each word of the line that says that something went wrong, with one neighbour at a time."""
    for label in _LABELS:
        if label in line.lower():
            line = line[line.lower().rindex(label) + len(label) :]
    spaced = "".join(c if c.isalnum() or c in "_'" else " " for c in line)
    words = spaced.split()
    phrases = []
    for length in (1, 2):
        for start in range(len(words) - length + 1):
            said = " ".join(words[start : start + length])
            if said.lower() in _COMPLAINTS or (length == 1 and _has_complaint(said)):
                phrases += [f"{word} {said}" for word in words[:start][-1:]]
                phrases += [f"{said} {word}" for word in words[start + length :][:1]]
    return phrases


def _is_code(line: str) -> bool:
    """Whether it is a line of source that a linter or a traceback shows, and no message."""
    return line.startswith(_CODE_OPENINGS) or any(sign in line for sign in _CODE_SIGNS)


def _has_complaint(text: str) -> bool:
    lowered = text.lower()
    return any(complaint in lowered for complaint in _COMPLAINTS)
