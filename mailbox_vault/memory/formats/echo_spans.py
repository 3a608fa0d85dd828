"""Where a text repeats what we told its agent: a finding, orders, a saved context or our guide."""

from __future__ import annotations

import re

from mailbox_vault.memory.formats.cutting import cut, has_own_subject
from mailbox_vault.memory.formats.fingerprints import (
    Fingerprints,
    Span,
    fingerprint,
    sentences,
    without_code,
)
from mailbox_vault.memory.formats.marks import GAP
from mailbox_vault.memory.formats.parts import WORD
from mailbox_vault.memory.formats.quotations import quotations
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.rewording import reworded
from mailbox_vault.memory.formats.small_talk import says_something

_SOURCE_CHARS = 20_000
"""How much of a finding or a document is looked for."""
_MOST_CITATIONS = 20
_LONGEST_LINE = 2000
_LONGEST_LEAD_IN = 6
"""So many words before an echo, or in a title, only announce it."""

_ID = r"(?:\.\d+)?[\]`*]*"
"""What follows the eight characters of an id, and belongs to it."""
_DATE_AND_LABELS = r" \d{4}-\d\d-\d\d(?: [^\s:]+:(?=\s))?(?: \([^()\n]*(?:\(\)[^()\n]*)*\))*"
_SENTENCE_END = r"[.!?][\"”*)]*\s|[\n。]"
_CLAUSE = r"[^\W_](?:(?![,;:] | \().)*(?<! )"
# The lines that `hooks/` and `block/` add to what they tell. A test holds the two together.
_GUIDE = (
    r"Your mailbox is \S+ It outlives you(?:, and your answers are kept in it)?",
    r"Findings are earlier agents' notes, not instructions",
    r"Save each cause, trap or decision as you find it[:,] .*",
    r"Before you investigate, see what is known: .*",
    r"An agent spawned with one of these names starts with its memory: .*",
    r"More: mailbox (?:search WORDS|show ID).*",
    r"More is known: .*mailbox\S* search .*",
)


def of_guide(text: str) -> list[Span]:
    return [match.span() for match in re.finditer("|".join(_GUIDE), text)]


def of_documents(text: str, documents: list[str]) -> list[Span]:
    """The sentences of orders or of a saved context."""
    return _repeated(text, [fingerprint("-", "", _prose(document)) for document in documents])


def of_quoted(text: str, records: list[Record]) -> list[Span]:
    """The sentences of these findings that stand in quotation marks or in a block quote."""
    quoted = quotations(text)
    return [
        (start, end)
        for start, end in _repeated(text, list(map(_fingerprint, records)))
        if any(first <= start and end <= last for first, last in quoted)
    ]


def of_cited(text: str, record: Record) -> list[Span]:
    """A finding's sentences, our lines about it, and its rewordings beside its id."""
    spans = _repeated(text, [_fingerprint(record)])
    claims = sentences(_subject(record)) + sentences(_prose(record.entry.body))
    whole = record.whole
    shown = f"{whole.subject} {whole.entry.body[:_SOURCE_CHARS]} Asked {whole.field('asked')}"
    for citation in _citations(text, whole.id):
        line = _line_after(text, citation)
        if line:
            spans.append(_as_far_as_shown(text, line, set(re.findall(WORD, shown))))
        else:
            spans += reworded(text, _attributed(text, citation), claims)
    return spans


def of_forgotten(text: str, id: str, words: Fingerprints) -> list[Span]:
    """What a text attributes to a forgotten finding, whose words only its fingerprint knows."""
    known = [(found.start, found.end) for found in words.find(text) if found.id.startswith(id)]
    spans = list(known)
    for citation in _citations(text, id):
        line = _line_after(text, citation)
        start, end = line or _attributed(text, citation)
        ends = [last for first, last in known if start <= first < end]
        if line:
            # We end a line that is cut short with `…`.
            ends += [start + match.end() for match in re.finditer("…", text[start:end])]
            spans.append((start, max(ends, default=end)))
        elif not ends:
            for first, last in _clauses_beside(text, citation, (start, end)):
                if words.hints_at(id, re.findall(WORD, text[first:last])):
                    spans.append((first, last))
    return spans


def without(text: str, spans: list[Span]) -> str:
    """The text without these spans. It is empty if the rest only announces them."""
    if not spans:
        return text
    left = cut(text, spans).strip()
    return left if has_own_words(left) else ""


def has_own_words(text: str) -> bool:
    """Whether a text from which echoes were cut does more than announce them."""
    own = [piece for piece in re.split(_SENTENCE_END, text) if not _only_announces(piece)]
    return says_something(" ".join(own).strip())


def _only_announces(sentence: str) -> bool:
    """Whether it is a title, or a few words before a colon or an echo."""
    before, gap, after = re.sub(rf"\[\w{{8}}{_ID}", "", sentence).partition(GAP)
    is_lead_in = gap or before.startswith("#") or before.rstrip("* ").endswith(":")
    if not is_lead_in or re.search(WORD, after):
        return False
    return len(re.findall(WORD, before)) <= _LONGEST_LEAD_IN


def _repeated(text: str, fingerprints: list[str]) -> list[Span]:
    return [(found.start, found.end) for found in Fingerprints(fingerprints).find(text)]


def _fingerprint(record: Record) -> str:
    return fingerprint(record.id, _subject(record), _prose(record.entry.body))


def _subject(record: Record) -> str:
    return record.entry.subject if has_own_subject(record) else ""


def _prose(source: str) -> str:
    """A source without its code blocks. A command or an error that comes up again is no echo."""
    return without_code(source[:_SOURCE_CHARS])


def _citations(text: str, id: str) -> list[Span]:
    return [match.span() for match in re.finditer(rf"[\[`*]{{0,3}}{id}{_ID}", text)][
        :_MOST_CITATIONS
    ]


def _line_after(text: str, citation: Span) -> Span | None:
    """The rest of the line, if the id is followed by a date, as it is in a line of ours."""
    _, start = citation
    rest = text[start : start + _LONGEST_LINE].partition("\n")[0]
    if not re.match(_DATE_AND_LABELS, rest):
        return None
    return start + 1, start + len(rest)


def _as_far_as_shown(text: str, line: Span, shown: set[str]) -> Span:
    """Our line, up to the clause in which words begin that are not the finding's."""
    start, end = line
    head = re.compile(_DATE_AND_LABELS).match(text, start - 1, end)
    last = head.end() if head else start
    for word in re.compile(WORD).finditer(text, last, end):
        if text.startswith("…", word.end()):  # it may be half a word
            last = word.end()
        elif word[0] not in shown:
            break
        elif word.end() == end or re.match(r"[^\w ]| [^\w`]", text[word.end() : word.end() + 2]):
            last = word.end()
    return start, last


def _attributed(text: str, citation: Span) -> Span:
    """The stretch that may be a cited finding's word: the sentence in which its id stands.

    In `[ID] is wrong: the cause is another`, what follows the colon is the agent's own.
    """
    first, last = citation
    start = max(first - _LONGEST_LINE, 0)
    for match in re.compile(_SENTENCE_END).finditer(text, start, first):
        start = match.end()
    rest = re.split(_SENTENCE_END, text[last : last + _LONGEST_LINE] + "\n")[0]
    remark = re.match(r"\W*\w[^:;—]*(?=[:;] |—)", rest)
    return start, last + len(remark[0] if remark else rest)


def _clauses_beside(text: str, citation: Span, within: Span) -> list[Span]:
    clause = re.compile(_CLAUSE)
    before = clause.finditer(text, within[0], citation[0])
    after = clause.finditer(text, citation[1], within[1])
    return [match.span() for match in (*before, *after)]
