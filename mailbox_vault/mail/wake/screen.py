"""Reading an agent's input box from a capture of its screen."""

from __future__ import annotations

import re

from mailbox_vault.core.frozen import frozen

# Attributes such as colours, whose codes are captured, or a command such as a hyperlink.
_ESCAPE_SEQUENCE = r"\x1b\[([0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
_PROMPT_SIGNS = ("❯", "›", ">")
_RULE = r"\s*[╭╰]?─{3}.*─[╮╯]?\s*"
_MAX_FOOTER_LINES = 12


@frozen()
class _Line:
    text: str
    solid: str
    """The text without what is drawn faint."""


def typed_text(screen: str) -> str | None:
    """What the input box holds, without white space. None if no box is on the screen.

    The box is a prompt sign between the two lowest rules, or a `›` line above a footer, as Codex
    draws it. Faint text is the client's own suggestion, which typing replaces.
    """
    lines = _parse_lines(screen)
    box = _box_between_rules(lines) or _box_above_footer(lines)
    if not box:
        return None
    rows = [line.solid.strip().strip("│") for line in box]
    sign = box[0].text.strip().lstrip("│ ")[:1]
    if sign not in _PROMPT_SIGNS:
        return None
    rows[0] = rows[0].strip().removeprefix(sign)
    return without_spaces("".join(rows))


def shows(screen: str, text: str) -> bool:
    """Whether the text is on the screen, however it is wrapped."""
    return without_spaces(text) in without_spaces(re.sub(_ESCAPE_SEQUENCE, "", screen))


def without_spaces(text: str) -> str:
    return "".join(text.split())


def _box_between_rules(lines: list[_Line]) -> list[_Line]:
    # An indented rule is part of a draft or of the conversation.
    rules = [
        number
        for number, line in enumerate(lines)
        if re.fullmatch(_RULE, line.text) and not line.text.startswith(" ")
    ]
    if len(rules) < 2 or len(lines) - rules[-1] > _MAX_FOOTER_LINES:
        return []
    if any(line.text.startswith(_PROMPT_SIGNS) for line in lines[rules[-1] :]):
        return []  # some other program has put its prompt below the box
    return lines[rules[-2] + 1 : rules[-1]]


def _box_above_footer(lines: list[_Line]) -> list[_Line]:
    """The lines from the last `›` down to the blank line above a footer of one line."""
    starts = [number for number, line in enumerate(lines) if line.text.startswith("›")]
    if not starts or len(lines) - starts[-1] < 3 or lines[-2].text.strip():
        return []
    return lines[starts[-1] : -2]


def _parse_lines(screen: str) -> list[_Line]:
    """Split a capture into lines without escape sequences, and drop blank ones at the end."""
    text = solid = ""
    faint = inverse = False
    # The cursor's character is drawn inverse whether it starts a suggestion or a draft, so it is
    # held back until the text after it shows which.
    under_cursor = ""
    for index, part in enumerate(re.split(_ESCAPE_SEQUENCE, screen)):
        is_sequence = index % 2 == 1
        if is_sequence:
            if part is not None:
                faint, inverse = _apply_attributes(part, faint, inverse)
            continue
        if not part:
            continue
        text += part
        if inverse and len(part) == 1 and not under_cursor:
            under_cursor = part
            continue
        is_suggestion = faint and not part.startswith("\n")
        if not is_suggestion:
            solid += under_cursor
        under_cursor = ""
        if faint:
            solid += "\n" * part.count("\n")
        else:
            solid += part
    solid += under_cursor
    lines = list(map(_Line, text.split("\n"), solid.split("\n")))
    while lines and not lines[-1].text.strip():
        lines.pop()
    return lines


def _apply_attributes(sequence: str, faint: bool, inverse: bool) -> tuple[bool, bool]:
    """Whether text is faint, and whether it is inverse, after the codes of one sequence."""
    codes = iter(sequence.split(";"))
    for code in codes:
        if code in ("", "0"):
            faint = inverse = False
        elif code == "2":
            faint = True
        elif code == "22":
            faint = False
        elif code == "7":
            inverse = True
        elif code == "27":
            inverse = False
        elif code in ("38", "48", "58"):  # a colour, whose numbers are no attributes
            is_from_palette = next(codes, "") == "5"
            for _ in range(1 if is_from_palette else 3):
                next(codes, "")
    return faint, inverse
