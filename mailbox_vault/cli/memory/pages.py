"""Memory as text for people and agents to read."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from mailbox_vault.cli.output import StyledText
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.limits import CAPTURED_TITLE
from mailbox_vault.core.text import clip, one_line, printable
from mailbox_vault.core.times import local_date, stamp

if TYPE_CHECKING:
    from mailbox_vault.memory.review.concerns import Concern
    from mailbox_vault.memory.store.results import Change, Contents, Finding, Passage, Version

_PAST_TENSES = {
    "pin": "pinned",
    "unpin": "unpinned",
    "retract": "retracted",
    "undo": "brought back",
}
_EXCERPT_LENGTH = 200
_QUESTION_LENGTH = 120
_OPENING_LENGTH = 400
"""How far into a body we look for its subject."""


def format_mailbox(mailbox: Contents, findings: list[Finding]) -> str:
    """A mailbox's orders and context, and these findings, as Markdown."""
    sections = {"Standing Orders for all": mailbox.shared_orders, "Standing Orders": mailbox.orders}
    if all(other.text != mailbox.context for other in mailbox.hand_offs):
        sections["Saved Context"] = mailbox.context
    for other in mailbox.hand_offs:
        sections[f"Saved Context of {one_line(other.person)}, {local_date(other.time)}"] = (
            other.text
        )
    sections["Findings"] = "\n\n".join(map(_format_entry, findings))
    blocks = [f"# 📬 Mailbox: {mailbox.agent}"]
    blocks += [f"## {title}\n\n{text}" for title, text in sections.items() if text.strip()]
    if mailbox.more:
        command = f"mailbox read {shell_word(mailbox.agent)} --all"
        if any(finding.user for finding in findings):
            command += " --user"
        blocks.append(f"Older findings: {command}")
    blocks.append(f"Total files: {mailbox.files}")
    return "\n\n".join(blocks)


def format_finding(finding: Finding) -> str:
    """One finding with its origin and its history, as Markdown."""
    facts = {
        "Mailbox": finding.agent,
        "Time": stamp(finding.time),
        "Author": finding.author,
        "Branch": finding.branch,
        "Commit": finding.commit,
        "File": finding.file,
        "Asked": finding.asked,
    }
    if finding.lesson:
        lesson = finding.lesson
        facts |= {
            "Kind": f"{lesson.kind}, for every session" if lesson.always else lesson.kind,
            "When": lesson.when,
            "Quote": f'"{lesson.quote}"',
            "Run": f"{lesson.run}, in the answer {lesson.answer}",
        }
    lines = [f"## {_heading(finding, one_line(finding.subject))}", ""]
    lines += [f"- {name}: {one_line(value)}" for name, value in facts.items() if value]
    for change in finding.history:
        lines.append(f"- {_format_time(change.time)}: {_format_change(change, finding)}")
    lines += ["", finding.body]
    return "\n".join(lines).rstrip("\n")


def format_hits(hits: list[Finding]) -> Iterator[StyledText]:
    """A search's results. Only the line that opens a finding starts in the first column."""
    for hit in hits:
        title = _title(hit, " ".join(f"{part.heading} {part.text}" for part in hit.passages))
        if hit.captured and not hit.lesson:
            title = clip(title, CAPTURED_TITLE)
        pieces = _format_line(hit, title)
        heading_above = ""
        for passage in hit.passages:
            pieces += _format_passage(passage, hit, heading_above)
            heading_above = passage.heading
        yield pieces
    without_text = sum(not hit.passages for hit in hits)
    if without_text:
        yield [(f"No room for the text of the last {without_text}. See: mailbox show ID", "dim")]


def format_concerns(concerns: list[Concern]) -> Iterator[StyledText]:
    """The lines of a review. A message and a remedy that several concerns share are said once."""
    groups = groupby(concerns, lambda concern: (concern.message, concern.remedy))
    for (message, remedy), group in groups:
        yield [(one_line(message), "bold cyan")]
        for concern in group:
            if not concern.findings:
                yield [("- ", ""), (f"[{concern.ids[0]}] {one_line(concern.agent)}", "dim")]
            margin = "- "
            for finding in concern.findings:
                excerpt = clip(one_line(finding.body), _EXCERPT_LENGTH)
                pieces = [(margin, ""), *_format_line(finding, _title(finding, excerpt))]
                if excerpt:
                    pieces.append((f"\n    {excerpt}", ""))
                yield pieces
                margin = "  "
        yield [(f"{one_line(remedy)}\n", "")]
    yield [
        ("If an entry is right as it is: mailbox review --dismiss ID (for a pair, both ids)", "")
    ]


def format_dismissed(concern: Concern) -> str:
    return f"Dismissed {' and '.join(concern.ids)} ({concern.kind})"


def format_version(version: Version) -> str:
    """An earlier text of orders or context, as Markdown."""
    return f"## Until {_format_time(version.time)}\n\n{version.text}"


def _format_line(finding: Finding, title: str) -> StyledText:
    """The line that opens a finding in a list."""
    origin = f"[{finding.part or finding.id}] {local_date(finding.time)} {one_line(finding.agent)}"
    pieces = [(f"{origin}: ", "dim")]
    pieces += [(f"({mark}) ", "yellow") for mark in _marks(finding)]
    pieces.append((title, "bold"))
    return pieces


def _format_passage(passage: Passage, hit: Finding, heading_above: str) -> StyledText:
    """A line with a part's id, label and heading, and then its text, line for line."""
    pieces = []
    if passage.id != hit.id:
        pieces.append((f"\n  [{passage.id}]", "dim"))
    if passage.label:
        pieces.append((f" ({one_line(passage.label)})", "yellow"))
    if passage.heading:
        pieces.append((f" {one_line(_without_repeats(passage.heading, heading_above))}", "cyan"))
    for line in printable(passage.text).splitlines():
        pieces.append((f"\n    {line}".rstrip(" "), ""))
    return pieces


def _without_repeats(heading: str, heading_above: str) -> str:
    """A heading with `…` in place of the titles that the one above begins with, too."""
    if heading == heading_above:
        return "(as above)"
    titles = heading.split(" > ")
    for shared in range(len(titles) - 1, 0, -1):
        if titles[:shared] == heading_above.split(" > ")[:shared]:
            return " > ".join(["…", *titles[shared:]])
    return heading


def _format_entry(finding: Finding) -> str:
    title = _title(finding, finding.body[:_OPENING_LENGTH])
    return f"### {_heading(finding, title)}\n\n{finding.body}".rstrip()


def _heading(finding: Finding, title: str) -> str:
    """The id, date, marks and title.

    On a terminal the marks go on the next line as code, which has a colour of its own.
    """
    start = f"[{finding.id}] {local_date(finding.time)}"
    marks = [f"({mark})" for mark in _marks(finding)]
    if marks and sys.stdout.isatty():
        as_code = " ".join(f"`{mark.replace('`', '')}`" for mark in marks)
        return f"{start} {title}\n{as_code}"
    return one_line(" ".join([start, *marks, title]))


def _title(finding: Finding, text_below: str) -> str:
    """The subject, or the question that was asked if the text below repeats the subject.

    A captured answer's subject is taken from its text, so there the question says more.
    """
    subject = one_line(finding.subject)
    if finding.asked and _letters(subject) in _letters(text_below):
        return f"Asked: {clip(one_line(finding.asked), _QUESTION_LENGTH)}"
    return subject


def _letters(text: str) -> str:
    """The letters and digits alone. A subject has lost the marks of the text it was taken from."""
    return "".join(filter(str.isalnum, text))


def _marks(finding: Finding) -> list[str]:
    """What is shown in brackets beside a finding's title."""
    marks = []
    copies = [change.correction for change in finding.history if change.action == "keep"]
    if finding.status == "kept" and copies:
        marks.append(f"kept as {copies[-1]}")
    elif finding.status != "current":
        marks.append(finding.status)
    if finding.pinned:
        marks.append("pinned")
    if finding.captured and not finding.lesson:
        marks.append("captured")
    if finding.user:
        marks.append("user")
    return [*marks, *map(one_line, finding.labels)]


def _format_change(change: Change, finding: Finding) -> str:
    """What was done to the finding or one of its parts, by whom and why."""
    if change.action in _PAST_TENSES:
        text = _PAST_TENSES[change.action]
    elif change.action == "keep" and change.correction == finding.id:
        text = f"kept from {change.id}"
    elif change.action == "keep":
        text = f"kept as {change.correction}"
    elif finding.status == "confirmed" and change.id == finding.id:
        text = f"confirmed as {change.correction}"
    elif change.correction == finding.id:
        text = f"supersedes {change.id}"
    else:
        text = f"superseded by {change.correction}"
    if change.id.startswith(f"{finding.id}."):
        text = f"{change.id} {text}"
    text += f" ({change.by or 'unknown'})"
    if change.why:
        text += f": {change.why}"
    return one_line(text)


def _format_time(time: datetime | None) -> str:
    return stamp(time) if time else "an unknown time"
