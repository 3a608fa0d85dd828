"""Written findings that say nearly the same as another, or nearly the opposite."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.core.words import query_words
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.review.opposites import positive
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.search.substance import STOP_WORDS
from mailbox_vault.memory.store.snapshot import Snapshot

CONTRADICTION, DUPLICATE = "contradiction", "duplicate"

_MOST_ALIKE = 3
_LONGEST_SUBJECT = 160
_INDEX_SECONDS = 0.3
"""A write does not wait for an index to be built."""
_COMPARED_CHARS = 5000
_STEM_LETTERS = 5
_SAME_TOPIC = 0.8
"""Two texts are on one topic if more than this share of their words is common to both."""
_FEW_WORDS = 4
"""Two bodies can disagree only if they differ in no more words than this, and have more."""

_DENIALS = {"not", "no", "never", "none", "cannot", "without", "nothing", "neither"}


class Alike(NamedTuple):
    """A finding that is like another."""

    record: Record
    relation: str | None
    """`CONTRADICTION` or `DUPLICATE`, or None if it is clearly neither."""


def most_alike(finder: Finder, record: Record) -> list[Alike]:
    """The few findings that are most like this one."""
    found = []
    for match in finder.alike(record.subject, record.entry.body):
        other = match.record
        if other.id == record.id or (not match.by_meaning and _share_only_files(other, record)):
            continue
        found.append(Alike(other, _relation(record, other, by_meaning=match.by_meaning)))
        if len(found) == _MOST_ALIKE:
            break
    return found


def mention_alike(snapshot: Snapshot, record: Record, notify: Callable[[str], None]) -> None:
    """Tell a writer what its new finding may correct or repeat."""
    found = most_alike(Finder(snapshot, timeout=_INDEX_SECONDS), record)
    if not found:
        return
    lines = [f"{record.id} is saved, but is very like:"]
    for other, relation in found:
        subject = clip(one_line(other.subject), _LONGEST_SUBJECT)
        line = f"  [{other.id}] {other.day} {other.agent}: {subject}"
        if relation == CONTRADICTION:
            line += " (seems to disagree)"
        lines.append(line)
    flags = f"--supersedes {found[0].record.id}"
    if record.is_users:
        flags += " --user"
    lines.append(f"If it replaces one, write it again with {flags}")
    notify("\n".join(lines))


def _relation(one: Record, other: Record, *, by_meaning: bool) -> str | None:
    """Whether two findings contradict or repeat each other, or None if neither.

    This is stricter than the finder, which also pairs "upgrade guava" with "upgrade sshd".
    """
    if _is_one_topic(one.subject, other.subject):
        return CONTRADICTION if _disagree(one, other) else DUPLICATE
    # Under other subjects, other numbers are about other things, and so no contradiction.
    is_same = by_meaning or _is_one_topic(_text_of(one), _text_of(other))
    if is_same and not _disagree(one, other):
        return DUPLICATE
    return None


def _text_of(record: Record) -> str:
    return f"{record.subject} {record.entry.body[:_COMPARED_CHARS]}"


def _share_only_files(one: Record, other: Record) -> bool:
    shared = _topic(_text_of(one)) & _topic(_text_of(other))
    return bool(shared) and all("/" in word for word in shared)


def _is_one_topic(one: str, other: str) -> bool:
    first, second = _topic(one), _topic(other)
    return 2 * len(first & second) > _SAME_TOPIC * (len(first) + len(second))


def _topic(text: str) -> set[str]:
    """A text's paths and the starts of its words, without what makes a claim true or false."""
    pieces = [piece.strip("`'\"().,:;") for piece in text.split()]
    paths = {piece for piece in pieces if "/" in piece and "." in piece}
    rest = " ".join(piece for piece in pieces if piece not in paths)
    words = set(query_words(rest)) - STOP_WORDS - _DENIALS
    return paths | {_stem(positive(word)) for word in words if not _is_number(word)}


def _stem(word: str) -> str:
    return word[:_STEM_LETTERS].removesuffix("s")


def _is_number(word: str) -> bool:
    return word[0].isdigit()


def _disagree(one: Record, other: Record) -> bool:
    """Whether one denies what the other says, or counts differently.

    It goes by English words and by numbers. Bodies count only if they are nearly the same words.
    """
    if _are_opposed(_words(one.subject), _words(other.subject)):
        return True
    first, second = _words(one.entry.body), _words(other.entry.body)
    are_nearly_the_same = len(first ^ second) <= _FEW_WORDS < len(first | second)
    return are_nearly_the_same and _are_opposed(first, second)


def _words(text: str) -> set[str]:
    """A text's numbers and words in lower case, with "not" for "n't"."""
    text = re.sub("n['’]t", " not", text.lower())
    return set(re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", text))


def _are_opposed(first: set[str], second: set[str]) -> bool:
    """Whether each has a number that the other lacks, or just one of them is negative."""
    if any(map(_is_number, first - second)) and any(map(_is_number, second - first)):
        return True
    return _is_negative(first, second) != _is_negative(second, first)


def _is_negative(words: set[str], others: set[str]) -> bool:
    """Whether the words have a denial, or the opposite of one of the others.

    The two together cancel out: "is not unsafe" agrees with "is safe".
    """
    has_denial = not _DENIALS.isdisjoint(words)
    only_theirs = others - words
    has_opposite = any(positive(word) in only_theirs for word in words - others)
    return has_denial != has_opposite
