"""A report, in a file or as an agent's answer: its title, verdict, date and branch."""

from __future__ import annotations

import re

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.formats.conflicts import sides
from mailbox_vault.memory.formats.markdown import (
    fence_after,
    flatten,
    has_words,
    heading,
    split_front_matter,
)
from mailbox_vault.memory.formats.small_talk import is_courtesy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime

_TOP = 3000
_OWN = ("last", "report", "review", "git")
_SUBJECT = 120
_ABOUT_ITSELF = (
    "agent archived author base branch by commit created date from head mode model owner pr repo "
    "repository reviewed reviewer role scope session target task team time to updated version"
)
_PREAMBLES = (
    *("here is", "here's", "here are", "below is", "below are", "based on my", "let me "),
    *("i have all", "i have enough", "i have everything", "i have a ", "i have the ", "i now have"),
    *("i'll ", "i will ", "i've got", "i can see the", "i understand the", "i see the"),
    *("i have completed my", "i've completed my", "i've finished", "i have finished"),
    *("i looked", "i've looked", "i have looked", "i explored", "i've explored", "i have explored"),
)
_VERDICTS = (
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
    front_matter, lines = split_front_matter(text[:_TOP].split("\n"))
    first_heading = next((line for line, level in _outline(lines) if level), None)
    if first_heading and heading(first_heading)[0] == 1:
        return heading(first_heading)[1] or None
    worded = next((n for n, line in enumerate(lines[:-1]) if has_words(line)), None)
    if worded is not None and lines[worded + 1].startswith("==="):
        return lines[worded].strip()
    named = next((line[6:] for line in front_matter if line.lower().startswith("title:")), "")
    return named.strip("\"' ") or None


def verdict(text: str, *, titled: bool = True) -> str:
    """What the report comes to: its verdict or summary, else its first real claim.

    `titled` says that its title is shown anyway.
    """
    found = (_verdict(side[:100_000], titled=titled) for side in sides(text))
    return " / ".join(dict.fromkeys(found))


def subject_of(text: str) -> str:
    """A subject for an answer that has none."""
    said = verdict(text, titled=False)[:1000].removeprefix("- ")
    return clip(one_line(said.replace("**", "")), _SUBJECT) or "(no subject)"


def field_time(text: str, labels: str) -> datetime | None:
    """The time in a field near the top, such as `**Date:** 2026-06-18`."""
    value = _field(text, labels)
    return parse_time(value) if value else None


def branch(text: str) -> str | None:
    words = (_field(text, "branch") or "").split()
    return words[0].strip("`*,;") if words else None


def _field(text: str, labels: str) -> str | None:
    top = text[:_TOP]
    lowered = top.replace("İ", "I").lower()  # the one letter that would become two
    for label in labels.split():
        at = -1
        while (at := lowered.find(label, at + 1)) >= 0:
            after = top[at + len(label) : at + 100].partition("\n")[0].lstrip("*_ ")
            # `Expiry time:` and `Due date:` are not the report's own.
            before = lowered[max(at - 40, 0) : at].rpartition("\n")[2].strip("*_ ")
            is_own = not before[-1:].isalnum() or before.split()[-1].strip("*_") in _OWN
            if after[:1] in (":", "|") and is_own:
                return after[1:].lstrip("*_ \t")
    return None


def _verdict(text: str, *, titled: bool) -> str:
    outline = _outline(split_front_matter(text.split("\n"))[1])
    starts = [line[:60].lower() for line, _ in outline]
    for word in _VERDICTS:
        for number in (n for n, start in enumerate(starts) if word in start):
            line, level = outline[number]
            if level == 1 and titled:
                continue
            if level:
                name = heading(line)[1]
                said = _section(outline[number + 1 :], level)
                only_names_it = len(name) <= len(word) + 4 or name.lower() == "executive summary"
                return said if only_names_it and said else f"{name}. {said}".strip()
            if starts[number].lstrip("-*_> ").removeprefix(word).lstrip("*_ ")[:1] in (":", "—"):
                return _section(outline[number:], 6).replace("**", "")
    opening = flatten("\n".join(_prose(outline[:60], titled=titled)))
    return _from_first_claim(opening)


def _prose(outline: list[tuple[str, int]], *, titled: bool) -> list[str]:
    """Without the title, and without fields such as `**Date:**` and the lines they wrap onto."""
    kept, in_field = [], False
    for line, level in outline:
        if label := re.match(r"[-* ]{0,3}\*\*([^*]{1,30})(:\*\*|\*\*:)", line):
            in_field = f" {label[1].lower().strip().rpartition(' ')[2]} " in f" {_ABOUT_ITSELF} "
        elif level or not line.strip() or line.lstrip()[:1] in "-*|":
            in_field = False
        if not in_field and not (level == 1 and titled):
            kept.append(line)
    return kept


def _from_first_claim(text: str) -> str:
    """Agents open with what they are about to say, or have just done to be able to say it."""
    rest = text
    while (sentence := re.match(r"(.{1,200}?[.!:])\s+(?=\S)", rest)) and _is_preamble(sentence[1]):
        rest = rest[sentence.end() :]
    return rest


def _is_preamble(sentence: str) -> bool:
    said = sentence.lower().replace("’", "'").lstrip("*_ ").removeprefix("now ").replace(",", "")
    if is_courtesy(sentence):
        return said.strip("*_.!: ") not in ("no", "approved", "confirmed")
    return "`" not in said and said.startswith(_PREAMBLES)


def _section(outline: list[tuple[str, int]], level: int) -> str:
    end = next((n for n, (_, other) in enumerate(outline) if 0 < other <= level), len(outline))
    return flatten("\n".join(line for line, _ in outline[: min(end, 40)]))


def _outline(lines: list[str]) -> list[tuple[str, int]]:
    """Each line with its level as a heading. A comment in a code block is no heading."""
    outline, fence = [], ""
    for line in lines:
        fence = fence_after(line, fence)
        outline.append((line, 0 if fence or "#" not in line[:4] else heading(line)[0]))
    return outline
