"""Telling what somebody wrote in a note from what its template came with."""

from __future__ import annotations

import re
from itertools import takewhile

from mailbox_vault.memory.formats.markdown import has_words, heading, is_item

_CODE_OR_COMMENT = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```|~~~).*?^[ \t]*(?P=fence)|`[^`\n]+`)|<!--(?:(?!<!--).)*?-->",
    re.DOTALL | re.MULTILINE,
)
_PLACEHOLDER = re.compile(
    r"[-*+>_\s]*+(?:\[ \] )?"  # a bullet, or an empty box
    r"(?:[^:\n]{1,40}:[*_ ]*\[[^][\d]*\][*_ ]*)*+"  # as in `**Why:** [the reason]`
    r"(?:\[[^][\d]*\]|\(?(?:no [\w ]{1,40}|none|nothing[\w ]{0,20}) yet\b.{0,80}\)"
    r"|(?:no \w+ (?:recorded |logged )?|none |nothing (?:here )?)yet|tbd|todo|\.\.\.)?[.*_\s]*",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(r"[^\d`]{0,200}")
"""An opening that is longer, or has a number or code in it, is taken to state something."""
_DATE_TO_FILL_IN = re.compile(r"YYYY-?MM-?DD")


def without_comments(text: str) -> str:
    """The text without its HTML comments, in which templates give advice and made-up examples."""
    return _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", text)


def is_written(line: str) -> bool:
    """Whether a line says something: it is no heading, and no blank to fill in."""
    level, _ = heading(line)
    return has_words(line) and not level and not _PLACEHOLDER.fullmatch(line)


def is_unfilled(body: str) -> bool:
    """Whether a note is a form with nothing in it, below a few words that say what it is for."""
    lines = without_comments(body).strip().split("\n")
    if heading(lines[0])[0] == 1:
        lines = "\n".join(lines[1:]).strip().split("\n")
    opening = list(takewhile(lambda line: is_written(line) and not is_item(line), lines))
    rest = lines[len(opening) :]
    is_form = "<!--" in body or any(map(has_words, rest))
    if not is_form or not _INTRODUCTION.fullmatch(" ".join(opening)):
        return False
    return not any(map(is_written, _without_examples(rest)))


def _without_examples(lines: list[str]) -> list[str]:
    """The lines without the heads of tables, and without code that shows how to add an entry."""

    def unless_example(found: re.Match[str]) -> str:
        return "" if _DATE_TO_FILL_IN.search(found[0]) else found[0]

    text = _CODE_OR_COMMENT.sub(unless_example, "\n".join(lines))
    return re.sub(r"(?m)^\|.*\n\|[-:| ]+$", "", text).split("\n")
