"""A report, in a file or as an agent's answer: its title, verdict, date and branch."""

from __future__ import annotations

import re
from datetime import datetime

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.formats.conflicts import sides
from mailbox_vault.memory.formats.markdown import (
    fence_after,
    flat_lines,
    has_words,
    heading,
    is_flat_row,
    split_front_matter,
)
from mailbox_vault.memory.formats.small_talk import is_courtesy

_Outline = list[tuple[str, int]]
"""Lines, each with its level as a heading, or 0."""

_TOP = 3000  # how many characters are searched for a title or a field
_LONGEST_READ = 100_000  # and how many for a verdict
_OPENING_LINES = 60
_SECTION_LINES = 40
_DEEPEST_HEADING = 6
_LONGEST_SUBJECT = 120
# Words that may stand before a field's label, as in `Review date:`.
_OWN_QUALIFIERS = ("last", "report", "review", "git")
_BOLD_LABEL = r"[-* ]{0,3}\*\*([^*]{1,30})(:\*\*|\*\*:)"  # `**Date:**` or `- **Date**:`
_BELOW_COLUMN_NAMES = r"-:? ?\| ?:?-"  # as in `|---|---|`
_FIRST_SENTENCE = r"(?s)(.{1,200}?[.!:])\s+(?=\S)"  # but not if it is the only one
# The last words of labels whose fields are about the report itself, and not what it found.
_METADATA_WORDS = (
    "agent archived author base branch by commit created date from head mode model owner pr repo "
    "repository reviewed reviewer role scope session target task team time to updated version"
)
_METADATA_LABELS = frozenset(_METADATA_WORDS.split())
_PREAMBLES = (
    *("here is", "here's", "here are", "below is", "below are", "based on my", "let me "),
    *("i have all", "i have enough", "i have everything", "i have a ", "i have the ", "i now have"),
    *("i'll ", "i will ", "i've got", "i can see the", "i understand the", "i see the"),
    *("i have completed my", "i've completed my", "i've finished", "i have finished"),
    *("i looked", "i've looked", "i have looked", "i explored", "i've explored", "i have explored"),
)
_NEGATIONS = frozenset(("no", "not", "never", "cannot", "avoid", "unless"))
# What a report's verdict may be called, the best first.
_VERDICT_NAMES = (
    "verdict",
    "tl;dr",
    "tldr",
    "bottom line",
    "summary",
    "conclusion",
    "outcome",
    "result",
)


def title(text: str) -> str | None:
    """The report's title: a first heading of level 1, else the one in its front matter."""
    front_matter, lines = split_front_matter(text[:_TOP].split("\n"))
    first_heading = next((line for line, level in _outline(lines) if level), "")
    level, name = heading(first_heading)
    if level == 1:
        return name or None
    first = next((n for n, line in enumerate(lines[:-1]) if has_words(line)), None)
    if first is not None and lines[first + 1].startswith("==="):
        return lines[first].strip()
    for line in front_matter:
        if line.lower().startswith("title:"):
            return line[len("title:") :].strip("\"' ") or None
    return None


def verdict(text: str, *, titled: bool = True) -> str:
    """What the report comes to: its verdict or summary, else its first real claim, as flat lines.

    `titled` says that its title is shown anyway. Both sides of a conflict are given if they differ.
    """
    found = (_verdict(side[:_LONGEST_READ], titled=titled) for side in sides(text))
    return " / ".join(dict.fromkeys(found))


def subject_of(text: str) -> str:
    """A subject for an answer that has none. A table gives its rows, without its column names."""
    lines = _opening_lines(text)
    if re.search(_BELOW_COLUMN_NAMES, text[:_LONGEST_READ]):
        lines = _without_column_names(lines)
    said = " ".join(map(_with_label, lines))
    if is_flat_row(lines[-1]):
        said = said.removesuffix(";")
    return _as_subject(said)


def subject_after_cut(text: str) -> str:
    """A subject for what `forget` leaves of an answer. All releases must give the same one."""
    return _as_subject(" ".join(map(_with_commas, _opening_lines(text))))


def _opening_lines(text: str) -> list[str]:
    return verdict(text, titled=False)[:1000].split("\n")


def _as_subject(said: str) -> str:
    said = said.removeprefix("- ")
    return clip(one_line(said.replace("**", "")), _LONGEST_SUBJECT) or "(no subject)"


def field_time(text: str, labels: str) -> datetime | None:
    """The time in a field near the top, such as `**Date:** 2026-06-18`.

    `labels` are the field's possible names, in lower case and parted by spaces, the best first.
    """
    value = _field(text, labels)
    return parse_time(value) if value else None


def branch(text: str) -> str | None:
    """The branch that a field near the top names."""
    words = (_field(text, "branch") or "").split()
    return words[0].strip("`*,;") if words else None


def _with_commas(line: str) -> str:
    """A table's row as `a, b, c;`. Any other line stays as it is."""
    if not is_flat_row(line):
        return line
    return ", ".join(_cells(line)) + ";"


def _with_label(line: str) -> str:
    """A table's row as `a: b, c;`. Any other line stays as it is."""
    cells = [cell.replace("\\|", "|") for cell in _cells(line)]
    if not is_flat_row(line) or len(cells) < 2:
        return _with_commas(line)
    label = cells[0].replace("**", "").removesuffix(":")
    return f"{label}: {', '.join(cells[1:])};"


def _cells(row: str) -> list[str]:
    return [cell for cell in row[:-1].split(" | ") if cell.strip("-: ")]


def _without_column_names(lines: list[str]) -> list[str]:
    """The flat lines without the first row of each table that has more rows."""
    kept = []
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if is_flat_row(above) or not (is_flat_row(line) and is_flat_row(below)):
            kept.append(line)
    return kept


def _field(text: str, labels: str) -> str | None:
    top = text[:_TOP]
    lowered = top.replace("İ", "I").lower()  # the one letter that would become two
    for label in labels.split():
        at = lowered.find(label)
        while at >= 0:
            after = top[at + len(label) : at + 100].partition("\n")[0].lstrip("*_ ")
            # `Expiry time:` and `Due date:` are not the report's own.
            before = lowered[max(at - 40, 0) : at].rpartition("\n")[2].strip("*_ ")
            is_own = not before[-1:].isalnum() or before.split()[-1].strip("*_") in _OWN_QUALIFIERS
            if after.startswith((":", "|")) and is_own:
                return after[1:].lstrip("*_ \t")
            at = lowered.find(label, at + 1)
    return None


def _verdict(text: str, *, titled: bool) -> str:
    _, lines = split_front_matter(text.split("\n"))
    outline = _outline(lines)
    named = _named_verdict(outline, titled=titled)
    if named is not None:
        return named
    opening = _prose(outline[:_OPENING_LINES], titled=titled)
    return from_first_claim(flat_lines("\n".join(opening)))


def _named_verdict(outline: _Outline, *, titled: bool) -> str | None:
    """The text of the section or field that is called `Verdict`, `Summary` or the like."""
    starts = [line[:60].lower() for line, _ in outline]
    for name in _VERDICT_NAMES:
        for number in (n for n, start in enumerate(starts) if name in start):
            line, level = outline[number]
            if level == 1 and titled:
                continue
            if level:
                section_title = heading(line)[1]
                said = _section(outline[number + 1 :], level)
                if said and _is_only_the_name(section_title, name):
                    return said
                return f"{section_title}.\n{said}".strip()
            after_name = starts[number].lstrip("-*_> ").removeprefix(name).lstrip("*_ ")
            if after_name.startswith((":", "—")):
                return _section(outline[number:], _DEEPEST_HEADING).replace("**", "")
    return None


def _is_only_the_name(section_title: str, name: str) -> bool:
    """Whether a title says no more than `1. Verdict` does, unlike `Verdict: blocked`."""
    return len(section_title) <= len(name) + 4 or section_title.lower() == "executive summary"


def _prose(outline: _Outline, *, titled: bool) -> list[str]:
    """The lines, without the title, fields such as `**Date:**`, and the lines those wrap onto."""
    kept = []
    in_metadata = False
    for line, level in outline:
        label = re.match(_BOLD_LABEL, line)
        if label:
            last_word = label[1].lower().strip().rpartition(" ")[2]
            in_metadata = last_word in _METADATA_LABELS
        elif level or not line.strip() or line.lstrip().startswith(("-", "*", "|")):
            in_metadata = False
        if not in_metadata and not (level == 1 and titled):
            kept.append(line)
    return kept


def from_first_claim(text: str) -> str:
    """The text without its preamble: agents open with what they will say, or have just done."""
    while True:
        sentence = re.match(_FIRST_SENTENCE, text)
        if not sentence or not _is_preamble(sentence[1]):
            return text
        text = text[sentence.end() :]


def is_only_preamble(text: str) -> bool:
    """Whether it is like `All done. Here's a summary of the changes`, which many answers say."""
    return _is_preamble(from_first_claim(text))


def _is_preamble(sentence: str) -> bool:
    said = sentence.lower().replace("’", "'").lstrip("*_ ").removeprefix("now ").replace(",", "")
    if is_courtesy(sentence):
        return said.strip("*_.!: ") not in ("no", "approved", "confirmed")  # these are answers
    if "`" in said or "n't " in said or not _NEGATIONS.isdisjoint(said.split()):
        return False  # `Here is what not to run:`
    return said.startswith(_PREAMBLES)


def _section(outline: _Outline, level: int) -> str:
    """The first lines as running text, up to the next heading of this level or a higher one."""
    lines = []
    for line, line_level in outline[:_SECTION_LINES]:
        if 0 < line_level <= level:
            break
        lines.append(line)
    return flat_lines("\n".join(lines))


def _outline(lines: list[str]) -> _Outline:
    """Each line with its level as a heading. A comment in a code block is no heading."""
    outline = []
    fence = ""
    for line in lines:
        fence = fence_after(line, fence)
        level = 0
        if not fence and "#" in line[:4]:
            level = heading(line)[0]
        outline.append((line, level))
    return outline
