"""Splitting a file of entries: ours, the old script's, and those typed by hand.

An entry's head is its `##` heading, its Time line and, in ours, the comment with its fields. "The
script" is `mailbox.sh`, which writes no comment and escapes nothing.
docs/reference/formats.md has the rules.
"""

from __future__ import annotations

import re
from typing import Any

from mailbox_vault.core.text import clip
from mailbox_vault.core.times import parse_time
from mailbox_vault.memory.formats.entries import (
    FIELDS_MARK,
    FILE_TOP,
    is_newer,
    read_fields,
    unescape,
)
from mailbox_vault.memory.formats.markdown import (
    fence_after,
    has_words,
    heading,
    is_rule,
    split_front_matter,
)

# The flaws that an entry can have.
TORN = "an entry was cut short"
NEWER = "an entry is in a newer format; upgrade mailbox-vault"
UNSURE = "may be cut short"
TANGLED = "may be mixed up by a merge"

_TIME_LABEL = "**Time**: "
_MARK_LINE = "\n" + FIELDS_MARK
_CLOSING = "\n\n---\n"
_ANY_DAY = "2000-01-01"  # lets a time of day without a date pass as a time
_MOST_TYPED = 10  # how many lines above our comment may still belong to its head
_LONGEST_NOTE_SUBJECT = 200
# A Time line as people type it, such as `Date: 2026-04-13` or `- **When:** 12:30`.
_TIME_LINE = r"(?i)[-*_ \t]{0,8}(time|timestamp|date|when)[*_ ]{0,3}[:：][*_ \t]{0,8}(.*)"
# Without a Time line, these head a section of the entry above, whose subject they need.
_SECTION_TITLES = (
    "|background|cause|commands|conclusion|context|details|evidence|example|fix|impact|next steps"
    "|notes|problem|repro|result|results|root cause|solution|steps|summary|verdict|workaround|"
)


class Entry:
    """One entry as it stands in a file."""

    __slots__ = (
        "as_written",
        "body",
        "fields",
        "flaw",
        "is_reformatted",
        "ours",
        "source",
        "subject",
        "time_text",
    )

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.time_text: str | None = None
        """What its Time line says, if it has one."""
        self.ours = False
        """Whether it has our comment."""
        self.as_written = False
        """Whether it is ours and its body still has the length that the comment records."""
        self.fields: dict[str, Any] = {}
        self.body = ""
        self.flaw: str | None = None
        """TORN, NEWER, UNSURE or TANGLED."""
        self.is_reformatted = False
        """Whether a formatter has been over it, as the blank line below its heading shows."""
        self.source = ""
        """Its lines in the file."""

    @property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    def is_readable(self) -> bool:
        return self.flaw not in (TORN, NEWER)

    def has_damaged_comment(self) -> bool:
        """Whether it is shown, but without the fields that its comment should give."""
        return self.ours and not self.fields and self.is_readable()

    def text(self) -> str:
        """The entry as it can be appended to another file: with a heading and a closing rule."""
        text = self.source.strip("\n")
        if not text.startswith("##") or text.startswith("###"):
            text = f"## {self.subject}\n{self.body}".rstrip("\n")
        if self.flaw is None and not is_rule(text.rstrip().rpartition("\n")[2]):
            text += "\n\n---"
        return f"\n{text}\n"


class _Head:
    """An entry whose body is not read yet, with the numbers of its first line and its body's."""

    __slots__ = ("body_start", "entry", "start")

    def __init__(self, entry: Entry, start: int, body_start: int) -> None:
        self.entry = entry
        self.start = start
        self.body_start = body_start


def parse_entries(text: str) -> list[Entry]:
    return split_entries(text)[1]


def split_entries(text: str) -> tuple[str, list[Entry]]:
    """The file's title and front matter, and its entries."""
    top = ""
    entries = []
    last_fence = None
    start = 0
    # A head as we write it starts an entry whatever is above it, so the file can be cut there.
    for end in [*_breaks_before_our_heads(text), len(text)]:
        piece = text[start:end]
        untouched = _read_untouched(piece) if start > 0 else None
        if untouched:
            entries.append(untouched)
        elif piece:
            if last_fence is None:
                last_fence = max(text.rfind("```"), text.rfind("~~~"))
            above, found = _read_lines(piece.split("\n"), fence_follows=last_fence > end)
            top += above
            entries += found
        start = end + 1
    return top, entries


def _breaks_before_our_heads(text: str) -> list[int]:
    """The line break before each heading that has a Time line and our comment right below it."""
    found = []
    before_mark = text.find(_MARK_LINE, 1)
    while before_mark > 0:
        before_time = text.rfind("\n", 0, before_mark)
        before_heading = text.rfind("\n", 0, max(before_time, 0))
        if (
            before_heading >= 0
            and text.startswith("\n## ", before_heading)
            and text.startswith(_TIME_LABEL, before_time + 1)
        ):
            found.append(before_heading)
        before_mark = text.find(_MARK_LINE, before_mark + 1)
    return found


def _read_untouched(piece: str) -> Entry | None:
    """The entry, if the piece is exactly one as we wrote it. This spares reading line by line."""
    if not piece.endswith(_CLOSING):
        return None
    title, time_line, comment, rest = piece.split("\n", 3)
    if not rest.startswith("\n") or len(rest) <= len(_CLOSING):
        return None
    stored = rest[1 : -len(_CLOSING)]
    fields = read_fields(comment)
    if len(stored.strip()) != fields.get("chars") or is_newer(fields) or "\n## " in rest:
        return None
    entry = Entry(title[2:].strip())
    entry.time_text = _time_text(time_line)
    entry.fields = fields
    entry.body = unescape(stored)
    entry.ours = True
    entry.as_written = True
    entry.source = piece[:-1]
    return entry


def _read_lines(lines: list[str], *, fence_follows: bool) -> tuple[str, list[Entry]]:
    """Read a piece of a file line by line, into its top and its entries.

    `fence_follows` says that a later piece has a code fence, which could close one of this piece.
    """
    heads = _HeadFinder(lines, fence_follows).find()
    boundaries = [*(head.start for head in heads), len(lines)]
    top, entries = _read_top(lines[: boundaries[0]])
    for head, end in zip(heads, boundaries[1:], strict=True):
        entry = head.entry
        rest = lines[head.body_start : end]
        read_body = _read_our_body if entry.ours else _read_other_body
        used = read_body(entry, rest)
        entry.source = "\n".join(lines[head.start : head.body_start + used])
        entries += [entry, *_stray_note(rest[used:])]
    return top, entries


class _HeadFinder:
    """Goes through lines once, and tells the headings that start entries from those in bodies."""

    def __init__(self, lines: list[str], fence_follows: bool) -> None:
        self._lines = lines
        self._last_fence = len(lines) if fence_follows else _last_fence_line(lines)
        """No code block opens from this line on, since nothing could close it."""
        self._entry: Entry | None = None
        """The entry that the current line is in."""
        self._is_by_script = False
        """Whether that entry's head is laid out as the script does it."""
        self._seen_rule = False
        """Whether that entry has had a rule."""
        self._fence = ""
        """The fence of the code block that the current line is in."""
        self._after_rule = False
        """Whether the last line with text was a rule."""
        self._after_closing_rule = False
        """Whether that rule could be the one that closes the entry."""

    def find(self) -> list[_Head]:
        heads = []
        skip_until = 0
        for number, line in enumerate(self._lines):
            if number < skip_until:
                continue
            if line[:2] == "##" and line[2:3] != "#":
                head = _read_head(self._lines, number)
                if self._starts_entry(head):
                    heads.append(head)
                    self._enter(head)
                    if head.entry.ours and head.entry.is_reformatted:
                        skip_until = _likeliest_end(self._lines, head)
            elif self._fence or number < self._last_fence:
                # In our own body, which is escaped, a code block hides nothing.
                in_our_body = self._entry and self._entry.ours and not self._seen_rule
                if not in_our_body:
                    self._fence = fence_after(line, self._fence)
            if line and not line.isspace():
                self._after_rule = is_rule(line)
                self._after_closing_rule = self._after_rule and self._may_close_entry(number)
                if self._after_rule:
                    self._seen_rule = True
        return heads

    def _starts_entry(self, head: _Head) -> bool:
        if head.entry.ours:
            return True
        if _has_sure_time(head.entry, self._lines[head.body_start - 1]):
            return self._after_rule or not self._fence
        if self._fence or not self._lines[head.start][2:3].isspace():
            return False
        if self._entry is None:
            return True
        if self._entry.ours:
            return self._seen_rule
        if f"|{head.entry.subject.lower().rstrip(':')}|" in _SECTION_TITLES:
            return False
        return self._after_closing_rule or self._entry.time_text is None

    def _enter(self, head: _Head) -> None:
        entry = head.entry
        below = head.start + 1
        if entry.time_text is not None and not self._lines[below].strip():
            entry.is_reformatted = True
            below += 1
        self._entry = entry
        self._is_by_script = self._is_empty(below + 1) and self._lines[below].startswith(
            _TIME_LABEL
        )
        self._seen_rule = False
        self._fence = ""

    def _may_close_entry(self, rule: int) -> bool:
        # With a blank line below its heading and none below the rule, it was typed by hand.
        if self._entry and self._entry.is_reformatted and not self._is_empty(rule + 1):
            return True
        # The script puts a blank line before its own rule, so any other is the body's.
        return not self._is_by_script or not self._lines[rule - 1].strip()

    def _is_empty(self, number: int) -> bool:
        return number < len(self._lines) and self._lines[number] == ""


def _last_fence_line(lines: list[str]) -> int:
    """The number of the last line with a code fence in it; 0 if there is none."""
    for number in reversed(range(len(lines))):
        if "```" in lines[number] or "~~~" in lines[number]:
            return number
    return 0


def _likeliest_end(lines: list[str], head: _Head) -> int:
    """Find the closing rule of our entry after a formatter has unescaped its rules and headings.

    The body's recorded length should lie between its present length and that without padding. A
    doubt goes to the later rule: the second half of a withdrawn report must not stand alone.
    """
    best = head.body_start
    recorded = head.entry.fields.get("chars")
    if not isinstance(recorded, int):
        return best
    best_error = None
    # The least and the most that the lines so far can have measured when we wrote them.
    shortest = 0
    longest = 0
    for number in range(head.body_start, len(lines)):
        line = lines[number]
        if line.startswith(FIELDS_MARK):
            break
        if best_error is not None and shortest - recorded > best_error:
            break
        error = max(shortest - recorded, recorded - longest, 0)
        if is_rule(line) and (best_error is None or error <= best_error):
            best = number
            best_error = error
        shortest += _unpadded_length(line)
        longest += len(line) + 1
        if line.startswith(("##", "---")):
            longest += 1  # the space that escaped it
    return best


def _unpadded_length(line: str) -> int:
    """The length of a line and its line break, without what a formatter may have added."""
    if is_rule(line):
        return len("---\n")
    words = line.replace("\\", "").replace("--", "").replace("|", " ").split()
    if not words:
        return 0
    return len(" ".join(words)) + 1


def _has_sure_time(entry: Entry, line: str) -> bool:
    """Whether the last line of the head is a Time line beyond doubt.

    `Time: 12:30` and `**Time**: 40 ms` under a heading may be part of a body.
    """
    if entry.time_text is None or "time" not in line[:16].lower():
        return False
    day = _ANY_DAY if line.startswith("**") else None
    return parse_time(entry.time_text, day=day) is not None


def _read_head(lines: list[str], start: int) -> _Head:
    """Read the heading on line `start`, with the Time line and our comment if they follow."""
    entry = Entry(lines[start][2:].strip())
    end = start + 1
    number, line = _next_line(lines, end)
    entry.time_text = _time_text(line)
    if entry.time_text is not None:
        end = number + 1
        number, line = _next_line(lines, end)
    if not line.startswith(FIELDS_MARK):
        comment = _comment_below_typed_lines(lines, end)
        if comment is None:
            return _Head(entry, start, end)
        for typed in lines[end:comment]:
            if entry.time_text is None and typed.startswith(_TIME_LABEL):
                entry.time_text = _time_text(typed)
            else:
                entry.body += typed + "\n"
        number = comment
    entry.ours = True
    entry.fields = read_fields(lines[number])
    return _Head(entry, start, number + 1)


def _time_text(line: str) -> str | None:
    """What the line says after its label, if it is a Time line."""
    if line.startswith(_TIME_LABEL):
        return line[len(_TIME_LABEL) :].strip()
    if ":" in line[:24] or "：" in line[:24]:
        match = re.match(_TIME_LINE, line[:200])
        if match and parse_time(match[2], day=_ANY_DAY):
            return match[2].strip("*_` \t")
    return None


def _comment_below_typed_lines(lines: list[str], start: int) -> int | None:
    """The number of our comment's line, if somebody has typed lines into the head above it."""
    for number, line in enumerate(lines[start : start + _MOST_TYPED], start):
        if line.startswith(FIELDS_MARK):
            return number
        if not line.strip() or line.startswith("##") or is_rule(line):
            break
    return None


def _next_line(lines: list[str], start: int) -> tuple[int, str]:
    """The next line with text on it, and its number; an empty line if none is near.

    Formatters put a blank line between those of a head.
    """
    for number in range(start, min(start + 3, len(lines))):
        if lines[number].strip():
            return number, lines[number]
    return start, ""


def _read_our_body(entry: Entry, lines: list[str]) -> int:
    """Fill in the body of an entry that we wrote, and say how many of the lines are the entry's."""
    recorded = entry.fields.get("chars")
    rules = [number for number, line in enumerate(lines) if is_rule(line)]
    if rules:
        entry.as_written = len("\n".join(lines[: rules[0]]).strip()) == recorded
        closing = rules[0] if entry.as_written else rules[-1]
        stored = "\n".join(_without_margins(lines[:closing]))
        used = closing + 1
    else:
        stored = "\n".join(lines).strip("\n")
        used = len(lines)
        # Somebody may have deleted the rule, so only a missing part of the body means a crash.
        if not isinstance(recorded, int) or len(stored.strip()) < recorded:
            entry.flaw = TORN
        elif not stored.strip()[recorded:].strip("-\n"):  # at most a piece of the rule follows
            indent = len(stored) - len(stored.lstrip())
            stored = stored[: indent + recorded]
    entry.body += unescape(stored)
    if is_newer(entry.fields):
        entry.flaw = NEWER
        return len(lines)
    return used


def _without_margins(lines: list[str]) -> list[str]:
    """The lines without the one blank line that we write on each side of a body."""
    if lines and not lines[0].strip():
        lines = lines[1:]
    if lines and not lines[-1].strip():
        lines = lines[:-1]
    return lines


def _read_other_body(entry: Entry, lines: list[str]) -> int:
    """Fill in the body of an entry without our comment, and say how many lines are the entry's."""
    closing = _closing_rule(entry, lines)
    if closing is not None:
        entry.body = _trimmed(lines[:closing])
        return closing + 1
    entry.body = _trimmed(lines)
    # If the body is only the start of the line that we write next, a head of ours was cut short.
    if entry.time_text is not None:
        if FIELDS_MARK.startswith(entry.body):
            entry.flaw = TORN
    elif _TIME_LABEL.startswith(entry.body):
        is_bare_heading = entry.subject and not entry.body
        entry.flaw = UNSURE if is_bare_heading else TORN
    return len(lines)


def _closing_rule(entry: Entry, lines: list[str]) -> int | None:
    """The number of the last rule, unless the text after it is still the entry's."""
    last = next((n for n in reversed(range(len(lines))) if is_rule(lines[n])), None)
    if last is None:
        return None
    after = "\n".join(lines[last + 1 :]).strip()
    if not has_words(after):
        return last
    fence = ""
    for line in lines[:last]:
        fence = fence_after(line, fence)
    if fence or entry.time_text is None or after.startswith("## "):
        return None
    return last


def _read_top(lines: list[str]) -> tuple[str, list[Entry]]:
    """Split the lines above the first entry into the file's top, and any loose text as a note."""
    _, rest = split_front_matter(lines)
    title = None
    for number, line in enumerate(rest):
        is_underlined = number + 1 < len(rest) and rest[number + 1].startswith("===")
        is_comment = line.startswith("<!--") and line.rstrip().endswith("-->")
        if heading(line)[0] == 1 or is_underlined:
            title = number
        elif has_words(line) and not is_comment:
            # Text under a title needs it: it may say `Do not run`.
            note = rest[number if title is None else title :]
            return "\n".join(lines[: -len(note)]), _stray_note(note)
    return "\n".join(lines), []


def _stray_note(lines: list[str]) -> list[Entry]:
    """The text that somebody typed outside any entry, if any, as one named by its first line."""
    with_words = (n for n, line in enumerate(lines) if has_words(line) and f"{line}\n" != FILE_TOP)
    start = next(with_words, None)
    if start is None:
        return []
    title = heading(lines[start])[1]
    note = Entry(clip(title, _LONGEST_NOTE_SUBJECT))
    note.source = "\n".join(lines)
    if note.subject == title:  # a first line that had to be cut stays in the body too
        start += 1
    end = len(lines)
    while is_rule(lines[end - 1]) or not lines[end - 1].strip():
        end -= 1
    note.body = _trimmed(lines[start:end])
    return [note]


def _trimmed(lines: list[str]) -> str:
    """The lines as one text, without blank lines at its start or white space at its end."""
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:]).rstrip()
