"""The words of a finding that are told: for a match, and in the spawn block."""

from __future__ import annotations

from collections.abc import Iterable

from mailbox_vault.core.limits import SUBJECT_CHARACTERS
from mailbox_vault.core.text import clip, normalized, one_line
from mailbox_vault.memory.formats import sentences
from mailbox_vault.memory.formats.markdown import flat_lines, has_words, is_flat_row
from mailbox_vault.memory.formats.marks import GAP
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.user_words import is_prompt, prompt_of

# Lengths in characters.
_LONGEST_TEXT = 700  # more than any part has
_LONGEST_GIST = 3001
_SHORT_SENTENCE = 20
_LONGEST_HEADING = 120
_SHORTEST_CLIPPED_TITLE = 40
_BODY_READ = 1 << 20


def quote(record: Record) -> str:
    """One line that can be understood alone: a part or a short finding, after its titles.

    It is empty if there is nothing to tell unasked: only an offer, or a host's own message.
    """
    if is_prompt(record):
        from mailbox_vault.memory.formats.statements import statement

        said = one_line(record.entry.body)
        return f'"{statement(said, "") or said}"'
    record = stated(record)
    text = _text(record)
    if not text and is_answer(record):
        return ""
    subject = _subject(record, text)
    return _line(subject, record.heading, text) or record.subject


def further_quote(part: Record) -> str:
    """The quote of a note's part for an agent that has its subject: that is cut to a reminder."""
    reminder = clip(one_line(part.entry.subject).partition(": ")[0], _SHORTEST_CLIPPED_TITLE)
    return _line(reminder, _heading_below_title(part), _text(part))


def _heading_below_title(part: Record) -> str:
    """A part's heading, without the title that an imported note has above all its sections."""
    if not part.is_note():
        return part.heading
    from mailbox_vault.memory.formats.reports import title

    top, _, below = part.heading.partition(" > ")
    return below if holds(title(part.whole.entry.body) or "", top) else part.heading


def stating_prompt(answer: Record) -> Record | None:
    """The user's prompt for a whole answer, if it states a rule, a wish or a fact."""
    prompt = prompt_of(answer)
    if not prompt:
        return None
    from mailbox_vault.memory.formats.statements import statement

    return prompt if statement(prompt.entry.body, answer.entry.body) else None


def quote_of_rest(record: Record, told: str) -> str:
    """The quote without the subject and the sentences that are in `told`. It may be empty."""
    from mailbox_vault.memory.formats.reports import from_first_claim
    from mailbox_vault.memory.formats.small_talk import is_courtesy

    record = stated(record)
    text = _text(record)
    if is_answer(record):
        text = from_first_claim(text)

    def is_told(sentence: str) -> bool:
        if len(sentence) < _SHORT_SENTENCE:  # the letters of `No.` are in most texts
            return sentence.removesuffix(";") in told
        return holds(told, sentence)

    rest = sentences.without(text, is_told)
    if not has_words(rest) or (is_answer(record) and is_courtesy(rest)):
        return ""
    return _line("", _heading_below_title(record), rest)


def summary(record: Record) -> tuple[str, str]:
    """What a line of the block is made from: the claim, if one was written, and the gist."""
    record = stated(record)
    gist = _tidy(record.gist()[:_LONGEST_GIST])
    subject = _subject(record, gist)
    if not subject and not gist:
        subject = record.subject
    return " > ".join(filter(None, [subject, record.heading])), gist


def stated(record: Record) -> Record:
    """An answer or its part without closing questions and offers; of a host's message, nothing."""
    if not is_answer(record):
        return record
    # Imported here, because many blocks and matches hold only written findings.
    from mailbox_vault.memory.formats import offers
    from mailbox_vault.memory.formats.small_talk import is_host_message, says_something

    answer = record.whole.entry.body
    if is_host_message(answer) or _only_has_gaps(record.entry.body):
        return record.with_body("")
    body = record.entry.body
    start, end = record.span or (0, len(answer))
    if body != answer[start:end]:  # some of it was withdrawn
        answer, start, end = body, 0, len(body)
    spans = [(first, last) for first, last in offers.spans(answer) if first < end and last > start]
    for first, last in reversed(spans):
        body = body[: max(first - start, 0)] + body[last - start :]
    if spans and not says_something(flat_lines(body).strip()):
        body = ""
    left = record.with_body(body.strip())
    titles = record.heading.split(" > ")
    left.heading = " > ".join(title for title in titles if not offers.is_offer(title))
    return left


def _only_has_gaps(text: str) -> bool:
    """Whether it is like `I removed this note: […]`."""
    if GAP not in text:
        return False
    from mailbox_vault.memory.formats.echo_spans import has_own_words

    return not has_own_words(text)


def is_answer(record: Record) -> bool:
    """Whether it is what an agent said, captured or imported, and not a note."""
    return record.is_captured() and not (
        record.is_note() or is_prompt(record) or record.is_lesson()
    )


def holds(line: str, text: str) -> bool:
    """Whether the line has the text, apart from marks and spaces, which showing it may change."""
    return "".join(filter(str.isalnum, text)) in "".join(filter(str.isalnum, line))


def snippet(record: Record, stems: Iterable[str], width: int) -> str:
    """The stretch of a part or finding with the most of the stems, after the part's heading."""
    heading = clip(_shortened(record.heading).removesuffix("."), width // 2)
    lead_in = f"{heading}: " if heading else ""
    width -= len(lead_in)
    margin = width // 4  # what is shown before the first stem
    text = normalized(_plain(record.entry.body[:_BODY_READ]))
    lower = text.lower()
    roots = {_root(stem) for stem in stems}

    def roots_shown_from(start: int) -> int:
        stretch = lower[start : start + width - margin]
        return len([root for root in roots if root in stretch])

    first_places = [lower.find(root) for root in roots]
    start = max([0, *sorted(place for place in first_places if place > 0)], key=roots_shown_from)
    if not roots_shown_from(start) and not record.span:
        return clip(one_line(record.gist()), width)
    if start <= margin or len(text) <= width:
        return lead_in + clip(text, width)
    space = text.find(" ", start - margin, start)
    first_word = space + 1 if space >= 0 else start - margin
    return f"{lead_in}…{clip(text[first_word:], width - 1)}"


def _text(record: Record) -> str:
    """The flat lines of a part or a short finding, or the gist of a long one."""
    if record.span is None and len(record.entry.body) > _LONGEST_TEXT:
        return sentences.shortened(_tidy(record.gist()[:_LONGEST_GIST]), _LONGEST_TEXT)
    return _tidy(flat_lines(record.entry.body))


def _subject(record: Record, text: str) -> str:
    """The subject to show before the text, if any. One that somebody wrote is whole."""
    subject = clip(one_line(record.entry.subject[: 2 * SUBJECT_CHARACTERS]), SUBJECT_CHARACTERS)
    if is_answer(record):
        # Its subject was taken from the text. Only a later part without a title needs it.
        if record.heading or record.span is None or record.span[0] == 0:
            return ""
        subject = _first_sentence(subject)
    words = subject.removesuffix("…").strip()
    if record.heading.startswith(words) or f"{one_line(text)} ".startswith(f"{words} "):
        return ""
    if (record.is_kept() or is_answer(record)) and holds(text, words):
        return ""
    return subject


def _first_sentence(subject: str) -> str:
    """The first sentence of a subject that was taken from a text, if it is there whole."""
    first = subject[: min(sentences.ends(subject), default=len(subject))]
    if first.endswith(("…", ";", "?", "？")):
        return ""
    return first.replace("**", "")


def _line(subject: str, heading: str, text: str) -> str:
    """The pieces in one line, with a colon after each that has no punctuation of its own."""
    if "|" in heading.rpartition(" > ")[2] and is_flat_row(text.partition("\n")[0]):
        heading += ";"  # it ends in the table's head
    line = ""
    for piece in filter(None, [subject, heading, unwrapped(text)]):
        if not line:
            line = piece
        elif line[-1] in ":;.?!…。":
            line += f" {piece}"
        else:
            line += f": {piece}"
    return line


def _root(stem: str) -> str:
    """The letters that a stem's words begin with. The stemmer may have changed the last one."""
    if len(stem) > 3 and stem.endswith(("i", "e")):
        return stem[:-1]
    return stem


def _plain(text: str) -> str:
    """The text on one line, without bold marks, and with semicolons between a table's rows."""
    return unwrapped(_tidy(flat_lines(text)))


def unwrapped(text: str) -> str:
    """Flat lines as one."""
    if is_flat_row(text.rpartition("\n")[2]):
        text = text.removesuffix(";")
    return text.replace("\n", " ")


def _tidy(text: str) -> str:
    """Flat lines without bold marks and odd spaces. A title in bold gets a colon instead."""
    lines = []
    for line in filter(None, map(one_line, text.split("\n"))):
        plain = _without_bold(line)
        if line == f"**{plain}**" and plain[-1:] not in ":.?!":
            plain += ":"
        lines.append(plain)
    return "\n".join(lines)


def _without_bold(line: str) -> str:
    """The line without its `**`, if all of them mark bold text. `**/*.py` and `2**8` do not."""
    pieces = line.split("**")
    has_unpaired_mark = len(pieces) % 2 == 0
    if has_unpaired_mark:
        return line
    for inside in range(1, len(pieces), 2):
        if not _is_bold(pieces[inside - 1], pieces[inside], pieces[inside + 1]):
            return line
    return "".join(pieces)


def _is_bold(before: str, inside: str, after: str) -> bool:
    opens = before[-1:] in ("", " ", "(") and (inside[:1].isalnum() or inside.startswith("`"))
    closes = not inside.endswith(" ") and not after[:1].isalnum()
    return opens and closes


def _shortened(heading: str) -> str:
    """A heading with each of its titles clipped. None is dropped, as any may be the warning."""
    if len(heading) <= _LONGEST_HEADING:
        return heading
    titles = heading.split(" > ")
    width = max(_LONGEST_HEADING // len(titles), _SHORTEST_CLIPPED_TITLE)
    return " > ".join(clip(title, width) for title in titles)
