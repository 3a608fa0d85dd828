"""The lines that an agent is told, and how a finding is put on one line."""

from __future__ import annotations

from mailbox_vault.core.names import EVERYONE, fold
from mailbox_vault.core.text import clip, for_prompt, one_line
from mailbox_vault.memory.formats.filenames import ledger_for
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.snapshot import Snapshot

# The kinds of row. The frame is what we add: the title, headings, gaps and warnings.
FRAME, ORDERS, CONTEXT, MAIL = "frame", "orders", "context", "mail"
PINS, MATCHES, RUNS, FINDINGS = "pins", "matches", "runs", "findings"

LONGEST_LINE = 400
_LONGEST_QUOTE = 900
_LONGEST_LABEL = 80
_ROOM_FOR_LABELS = 100
"""What the id, the date and the labels are taken to need of a line."""
_LONGEST_QUESTION = 70
_FEWEST_QUESTION_WORDS = 4
# No line holds more than this, so the rest is not looked at.
_LONGEST_SUBJECT = 2000
_LONGEST_GIST = 3001
_STOPS = (":", ".", "?", "!")


class Row:
    """One line. If it shows a finding or a part, `record` is that."""

    __slots__ = ("is_whole", "kind", "ledger", "record", "text")

    def __init__(
        self, kind: str, text: str, record: Record | None = None, ledger: str = ""
    ) -> None:
        self.kind = kind
        self.text = text
        self.record = record
        self.ledger = ledger
        """The path of the ledger that could withdraw the record."""
        self.is_whole = False
        """Whether the line holds all that the record says."""

    @property
    def id(self) -> str | None:
        return self.record.id if self.record else None

    @property
    def agent(self) -> str:
        return self.record.agent if self.record else ""

    @property
    def file(self) -> str:
        return self.record.file if self.record else ""

    def cut_to(self, width: int) -> Row:
        text = clip(self.text, width)
        if text == self.text:
            return self
        return Row(self.kind, text, self.record, self.ledger)


def finding_row(
    kind: str, snapshot: Snapshot, record: Record, reader: str, quote: str | None = None
) -> Row:
    """Put a finding on one line, for the agent `reader`. A quote replaces its subject and body."""
    labels = [*_origin_labels(snapshot, record, reader), *snapshot.labels(record)]
    marks = "".join(f"({clip(one_line(label), _LONGEST_LABEL)}) " for label in labels)
    words = one_line(for_prompt(quote or _summary(record, with_question=kind == RUNS)))
    if not words or words.startswith(("(", "（")):  # its own words must not pass for a label
        words = f'"{words}"'
    line = f"- [{record.id}] {record.day} {for_prompt(marks)}{words}"
    row = Row(kind, line, record, ledger_of(snapshot, record))
    body = record.entry.body
    is_far_longer = len(body) > 2 * len(line)
    row.is_whole = bool(quote) or (not is_far_longer and _holds(line, body))
    if quote or record.span:
        return row.cut_to(_LONGEST_QUOTE)
    return row.cut_to(LONGEST_LINE)


def block_line_holds(record: Record) -> bool:
    """Whether the block's line about a finding holds all of `record`: that finding, or a part."""
    line = _summary(record.whole, with_question=False)[: LONGEST_LINE - _ROOM_FOR_LABELS]
    return _holds(line, record.entry.body)


def ledger_of(snapshot: Snapshot, record: Record) -> str:
    """The path of the ledger that could withdraw the record."""
    return snapshot.home_of(record).location.path(ledger_for(record.file))


def _holds(line: str, text: str) -> bool:
    """Whether the line has the text, apart from marks and spaces, which showing it may change."""
    return "".join(filter(str.isalnum, text)) in "".join(filter(str.isalnum, line))


def _origin_labels(snapshot: Snapshot, record: Record, reader: str) -> list[str]:
    """The labels that say why a finding is in this reader's block, and where it comes from."""
    labels = []
    if snapshot.is_pinned(record):
        labels.append("pinned")
    if record.is_captured():
        labels.append("imported" if record.field("source") else "captured")
        agent_kind = record.field("kind")
        if agent_kind:
            labels.append(agent_kind)
    if record.is_users:
        labels.append("all projects")
    owner = fold(record.agent)
    if owner not in (fold(reader), EVERYONE):
        labels.append(f"from {record.agent}")
    elif owner == EVERYONE and not record.is_users:
        labels.append("for all")
    return labels


def _summary(record: Record, *, with_question: bool) -> str:
    """The subject and then the gist of the body, so that a cut never leaves a body alone."""
    gist = one_line(record.gist()[:_LONGEST_GIST])
    subject = _subject(record, gist)
    if with_question:
        subject = _question(record) or subject
    if not gist or not subject or subject.rstrip('"').endswith(_STOPS):
        return f"{subject} {gist}"
    return f"{subject}: {gist}"


def _subject(record: Record, gist: str) -> str:
    """The subject to show before this gist. Empty if it was only taken from the text."""
    subject = one_line(record.subject[:_LONGEST_SUBJECT])
    if record.heading:
        return f"{subject} > {record.heading}"
    if record.is_captured() and gist and not record.field("source"):
        return ""
    if record.is_kept() and gist.startswith(subject.removesuffix("…")):
        return ""
    return subject


def _question(record: Record) -> str | None:
    """A sentence with what an answer's run was asked, unless that is too short to mean much."""
    asked = record.field("asked") or ""
    if len(asked.split()) < _FEWEST_QUESTION_WORDS:
        return None
    question = clip(asked, _LONGEST_QUESTION)
    if question.endswith(_STOPS):
        return f'Asked "{question}"'
    return f'Asked "{question}".'
