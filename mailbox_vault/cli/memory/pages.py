"""Memory as text for people and agents to read."""

from __future__ import annotations

import sys
from itertools import groupby

from mailbox_vault.core.text import clip, one_line, shell_word
from mailbox_vault.core.times import local_date, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from datetime import datetime

    from mailbox_vault.memory.review.concerns import Concern
    from mailbox_vault.memory.store.results import Change, Contents, Finding, Version

_DONE = {"pin": "pinned", "unpin": "unpinned", "retract": "retracted", "undo": "brought back"}


def contents(mailbox: Contents) -> str:
    parts = [f"# 📬 Mailbox: {mailbox.agent}"]
    for title, text in (
        ("Standing Orders for all", mailbox.shared_orders),
        ("Standing Orders", mailbox.orders),
        ("Saved Context", mailbox.context),
        ("Findings", "\n\n".join(map(_entry, mailbox.findings))),
    ):
        if text.strip():
            parts.append(f"## {title}\n\n{text}")
    if mailbox.more:
        user = " --user" * any(found.user for found in mailbox.findings)
        parts.append(f"Older findings: mailbox read {shell_word(mailbox.agent)} --all{user}")
    return "\n\n".join([*parts, f"Total files: {mailbox.files}"])


def finding(found: Finding) -> str:
    facts = {
        "Mailbox": found.agent,
        "Time": stamp(found.time),
        "Author": found.author,
        "Branch": found.branch,
        "Commit": found.commit,
        "File": found.file,
        "Asked": found.asked,
    }
    lines = [f"- {name}: {one_line(value)}" for name, value in facts.items() if value]
    lines += [f"- {_when(change.time)}: {_change(change, found.id)}" for change in found.history]
    return "\n".join(
        [f"## {_head(found, one_line(found.subject))}", "", *lines, "", found.body]
    ).rstrip("\n")


def hit(found: Finding, gist: str = "") -> list[tuple[str, str]]:
    """Pieces of text with their styles."""
    below = found.snippet or gist
    return [
        (f"[{found.part or found.id}] {local_date(found.time)} {one_line(found.agent)}: ", "dim"),
        *((f"({mark}) ", "yellow") for mark in _marks(found)),
        (_title(found, below), "bold"),
        (f"\n    {below}" if below else "", ""),
    ]


def advice(concerns: list[Concern]) -> Iterator[list[tuple[str, str]]]:
    """Lines of styled pieces. What several concerns have in common is said once."""
    for (message, remedy), group in groupby(concerns, lambda one: (one.message, one.remedy)):
        yield [(one_line(message), "bold cyan")]
        for concern in group:
            for place, found in enumerate(concern.findings):
                yield [("  " if place else "- ", ""), *hit(found, clip(one_line(found.body), 200))]
        yield [(f"{one_line(remedy)}\n", "")]


def version(earlier: Version) -> str:
    return f"## Until {_when(earlier.time)}\n\n{earlier.text}"


def _entry(found: Finding) -> str:
    return f"### {_head(found, _title(found, found.body[:400]))}\n\n{found.body}".rstrip()


def _head(found: Finding, title: str) -> str:
    """On a terminal the marks stand below the heading, as code, which has a colour of its own."""
    start, marks = f"[{found.id}] {local_date(found.time)}", _marks(found)
    if marks and sys.stdout.isatty():
        spans = (f"`({mark.replace('`', '')})`" for mark in marks)
        return f"{start} {title}\n{' '.join(spans)}"
    return one_line(" ".join([start, *(f"({mark})" for mark in marks), title]))


def _title(found: Finding, below: str) -> str:
    """A captured answer's subject is taken from its text, so the question may say more."""
    subject = one_line(found.subject)
    is_repeated = subject.rstrip(" …") in one_line(below)
    return f"Asked: {clip(one_line(found.asked), 120)}" if found.asked and is_repeated else subject


def _marks(found: Finding) -> list[str]:
    marks = ["pinned"] * found.pinned + ["captured"] * found.captured + ["user"] * found.user
    return [found.status] * (found.status != "current") + [*marks, *map(one_line, found.labels)]


def _change(change: Change, id: str) -> str:
    what = _DONE.get(change.action)
    what = what or (
        f"superseded by {change.correction}"
        if change.correction != id
        else f"supersedes {change.id}"
    )
    if change.id.startswith(f"{id}."):
        what = f"{change.id} {what}"
    return one_line(
        f"{what} ({change.by or 'unknown'})" + (f": {change.why}" if change.why else "")
    )


def _when(time: datetime | None) -> str:
    return stamp(time) if time else "an unknown time"
