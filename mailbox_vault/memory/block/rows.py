"""The lines that an agent is told, each knowing what it is."""

from __future__ import annotations

from mailbox_vault.core.names import EVERYONE, fold
from mailbox_vault.core.text import clip, for_prompt, one_line
from mailbox_vault.memory.formats.filenames import ledger_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.memory.store.snapshot import Record, Snapshot

FRAME, ORDERS, CONTEXT, MAIL = "frame", "orders", "context", "mail"
PINS, MATCHES, RUNS, FINDINGS = "pins", "matches", "runs", "findings"

LONGEST_LINE = 400
_LONGEST_QUOTE = 900
_ASKED = 70
_LABELS = 100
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
        """The path of the ledger that could withdraw it."""
        self.is_whole = False
        """Whether it holds all that the record says."""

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
        if (text := clip(self.text, width)) == self.text:
            return self
        return Row(self.kind, text, self.record, self.ledger)


def finding_row(
    kind: str, snapshot: Snapshot, record: Record, reader: str, quote: str | None = None
) -> Row:
    """A finding on one line, for the agent `reader`. A quote stands for its subject and body."""
    labels = [*_origin(snapshot, record, reader), *snapshot.labels(record)]
    marks = "".join(f"({clip(one_line(label), 80)}) " for label in labels)
    words = one_line(for_prompt(quote or _words(record, with_question=kind == RUNS)))
    if words[:1] in "(（":  # only we give labels
        words = f'"{words}"'
    line = f"- [{record.id}] {record.day} {for_prompt(marks)}{words}"
    row = Row(kind, line, record, ledger_of(snapshot, record))
    body = record.entry.body
    row.is_whole = bool(quote) or (len(body) <= 2 * len(line) and _plain(body) in _plain(line))
    return row.cut_to(_LONGEST_QUOTE if quote or record.span else LONGEST_LINE)


def _plain(text: str) -> str:
    """Without the marks and spaces that showing a text on one line may change."""
    return "".join(filter(str.isalnum, text))


def has_shown(record: Record) -> bool:
    """Whether the block's line about a finding holds all of this, which is it or a part of it."""
    line = _words(record.whole, with_question=False)[: LONGEST_LINE - _LABELS]
    return _plain(record.entry.body) in _plain(line)


def ledger_of(snapshot: Snapshot, record: Record) -> str:
    return snapshot.home_of(record).location.path(ledger_for(record.file))


def _origin(snapshot: Snapshot, record: Record, reader: str) -> list[str]:
    labels = ["pinned"] * snapshot.is_pinned(record)
    if record.is_captured():
        labels.append("imported" if record.field("source") else "captured")
        labels += filter(None, [record.field("kind")])
    if record.is_users:
        labels.append("all projects")
    if fold(record.agent) not in (fold(reader), EVERYONE):
        labels.append(f"from {record.agent}")
    elif fold(record.agent) == EVERYONE and not record.is_users:
        labels.append("for all")
    return labels


def _words(record: Record, *, with_question: bool) -> str:
    """Subject first, so that a body never stands without it."""
    subject, gist = one_line(record.subject[:2000]), one_line(record.gist()[:3001])
    if record.heading:
        subject = f"{subject} > {record.heading}"
    elif record.is_captured() and gist and not record.field("source"):
        subject = ""  # it was only taken from the text
    elif record.entry.fields.get("kept") and gist.startswith(subject.removesuffix("…")):
        subject = ""
    if with_question and len((asked := record.field("asked") or "").split()) > 3:
        question = clip(asked, _ASKED)
        subject = f'Asked "{question}"' + "." * (not question.endswith(_STOPS))
    joint = " " if not gist or not subject or subject.rstrip('"').endswith(_STOPS) else ": "
    return f"{subject}{joint}{gist}"
