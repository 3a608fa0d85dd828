"""The lines that an agent is told, and how a finding is put on one line."""

from __future__ import annotations

from mailbox_vault.core.limits import SHORT_ANSWER
from mailbox_vault.core.names import EVERYONE, fold
from mailbox_vault.core.text import clip, for_prompt, one_line, utf16_length
from mailbox_vault.memory.formats import lessons, sentences, user_words
from mailbox_vault.memory.formats.filenames import ledger_for
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import passages
from mailbox_vault.memory.store.snapshot import Snapshot

# The kinds of row. The frame is what we add: the title, headings, gaps and warnings.
FRAME, ORDERS, CONTEXT, MAIL = "frame", "orders", "context", "mail"
PINS, MATCHES, RUNS, FINDINGS = "pins", "matches", "runs", "findings"
UNFINISHED, TRAPS, RULES = "unfinished", "traps", "rules"

SAID_EARLIER = "said earlier"
"""The label of an answer that is told after a later one of its run."""
_CONTINUED = "continued"

LONGEST_LINE = 400
"""A line of the block is longer only if its claim is."""
_LONGEST_ANSWER_LINE = 600
_LONGEST_GIST = 700
_LONGEST_LABEL = 80
_LONGEST_QUESTION = 100
_FEWEST_QUESTION_WORDS = 4
_STOPS = (":", ".", "?", "!", "。")


class Row:
    """One line. If it shows a finding or a part, `record` is that."""

    __slots__ = ("ends", "is_whole", "kind", "ledger", "record", "text", "words_start")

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
        self.words_start = 0
        """Where the record's own words begin, after the id, the date and the labels."""
        self.ends: list[int] = []
        """Where it may be cut: after its claim, and after each later sentence."""

    @property
    def id(self) -> str | None:
        return self.record.id if self.record else None

    @property
    def agent(self) -> str:
        return self.record.agent if self.record else ""

    @property
    def file(self) -> str:
        return self.record.file if self.record else ""

    @property
    def chars_said(self) -> int:
        """How much of the record's summary it holds."""
        return len(self.text.removesuffix(sentences.CUT_MARK)) - self.words_start

    def cut_to(self, width: int) -> Row:
        """The row with as many sentences as fit. Its claim stays, even if that does not fit."""
        if utf16_length(self.text) <= width or not self.ends:
            return self
        ends = self.ends[:]
        while len(ends) > 1 and utf16_length(sentences.cut_at(self.text, ends[-1])) > width:
            ends.pop()
        row = Row(self.kind, sentences.cut_at(self.text, ends.pop()), self.record, self.ledger)
        row.words_start = self.words_start
        row.ends = ends
        return row


def finding_row(
    kind: str,
    snapshot: Snapshot,
    record: Record,
    reader: str,
    quote: str | None = None,
    *,
    label: str = "",
) -> Row:
    """Put a finding on one line, for the agent `reader`. A quote replaces its subject and body."""
    labels = [*_origin_labels(snapshot, record, reader), label, *snapshot.labels(record)]
    marks = "".join(f"({clip(one_line(name), _LONGEST_LABEL)}) " for name in labels if name)
    opening = f"- [{record.id}] {record.day} {for_prompt(marks)}"
    if quote:
        row = _row(kind, snapshot, record, opening, one_line(for_prompt(quote)), [])
        row.is_whole = True
        return row
    row = summary_row(kind, snapshot, record, opening)
    if kind == RUNS:
        _add_question(row, record)
        return row.cut_to(_LONGEST_ANSWER_LINE)
    return row if record.span else row.cut_to(LONGEST_LINE)


def summary_row(kind: str, snapshot: Snapshot, record: Record, opening: str) -> Row:
    """A row with the record's claim and gist after these opening words."""
    words, ends = _summary(record)
    row = _row(kind, snapshot, record, opening, words, ends)
    body = passages.stated(record).entry.body
    is_far_longer = len(body) > 2 * len(row.text)
    row.is_whole = not is_far_longer and passages.holds(words, body)
    return row


def continued_row(
    snapshot: Snapshot, record: Record, reader: str, said: dict[str, int]
) -> Row | None:
    """A row with what a line that was cut short has not told of the record, if there is any.

    `said` has the `chars_said` of each such line, by its id.
    """
    shown = record if record.id in said else snapshot.standing(record.whole) or record
    told = _summary(shown)[0][: said.get(shown.id, 0)]
    rest = passages.quote_of_rest(record, told)
    if not rest:
        return None
    return finding_row(MATCHES, snapshot, record, reader, rest, label=_CONTINUED)


def ledger_of(snapshot: Snapshot, record: Record) -> str:
    """The path of the ledger that could withdraw the record."""
    return snapshot.home_of(record).location.path(ledger_for(record.file))


def _row(
    kind: str, snapshot: Snapshot, record: Record, opening: str, words: str, ends: list[int]
) -> Row:
    closing = ""
    if not words or words.startswith(("(", "（")):  # its own words must not pass for a label
        opening += '"'
        closing = '"'
    row = Row(kind, opening + words + closing, record, ledger_of(snapshot, record))
    row.words_start = len(opening)
    row.ends = [len(opening) + end for end in ends]
    return row


def _origin_labels(snapshot: Snapshot, record: Record, reader: str) -> list[str]:
    """The labels that say why a finding is in this reader's block, and where it comes from."""
    labels = []
    if snapshot.is_pinned(record):
        labels.append("pinned")
    if record.is_lesson():
        labels.append(lessons.LABEL)
    elif record.is_captured():
        labels.append("imported" if record.field("source") else "captured")
        agent_kind = record.field("kind")
        if agent_kind:
            labels.append(agent_kind)
    labels += user_words.labels(record)
    if record.is_users:
        labels.append("all projects")
    owner = fold(record.agent)
    if owner not in (fold(reader), EVERYONE):
        labels.append(f"from {record.agent}")
    elif owner == EVERYONE and not record.is_users:
        labels.append("for all")
    return labels + snapshot.origin.labels(record)


def _summary(record: Record) -> tuple[str, list[int]]:
    """The claim and then the gist on one line, and where that may be cut."""
    claim, gist = passages.summary(record)
    claim = one_line(for_prompt(claim))
    gist = sentences.shortened(for_prompt(gist).strip(), _LONGEST_GIST)
    ends = []
    if claim and gist:
        if not claim.endswith(_STOPS):
            claim += ":"
        ends.append(len(claim))
        claim += " "
    ends += [len(claim) + end for end in sentences.ends(gist)]
    # Once more, because joining lines can make a tag.
    return for_prompt(claim + passages.unwrapped(gist)), ends


def _add_question(row: Row, answer: Record) -> None:
    """End a short answer's line in what was asked, if that is a few words that mean something."""
    asked = own_words(one_line(for_prompt(answer.field("asked") or "")))
    if len(asked.split()) < _FEWEST_QUESTION_WORDS or len(asked) > _LONGEST_QUESTION:
        return
    if row.chars_said <= SHORT_ANSWER and not row.text.endswith(sentences.CUT_MARK):
        row.ends.append(len(row.text))
        row.text += f' (Asked: "{asked}")'
