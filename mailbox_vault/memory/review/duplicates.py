"""Written findings that say nearly the same as another, or nearly the opposite."""

from __future__ import annotations

import re
from itertools import islice

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.core.words import query_words
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.search.words import STOP_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mailbox_vault.memory.store.snapshot import Record, Snapshot

CONTRADICTION, DUPLICATE = "contradiction", "duplicate"
_MOST = 3
_SAME = 0.8
_COMPARED = 5000
_PATIENCE = 0.3  # seconds: a write does not wait for an index to be built
_DENIALS = {"not", "no", "never", "none", "cannot", "without", "nothing", "neither"}
_OPPOSITES = {
    "false": "true",
    "off": "on",
    "disabled": "enabled",
    "fails": "passes",
    "optional": "required",
    "after": "before",
    "broken": "works",
    "async": "sync",
}


def alike(finder: Finder, record: Record) -> list[tuple[Record, str | None]]:
    """The few that are most like it, each with what it seems to be to it, if that is clear."""
    found = (
        (match.record, _relation(record, match.record, match.by_meaning))
        for match in finder.alike(record.subject, record.entry.body)
        if match.record.id != record.id
        and (match.by_meaning or not _share_only_files(match.record, record))
    )
    return list(islice(found, _MOST))


def mention_alike(snapshot: Snapshot, record: Record, notify: Callable[[str], None]) -> None:
    """Tell a writer what its new finding may correct or repeat."""
    if not (found := alike(Finder(snapshot, timeout=_PATIENCE), record)):
        return
    user = " --user" * record.is_users
    lines = [f"{record.id} is saved, but is very like:"]
    for other, relation in found:
        said = clip(one_line(other.subject), 160)
        doubt = " (seems to disagree)" * (relation == CONTRADICTION)
        lines.append(f"  [{other.id}] {other.day} {other.agent}: {said}{doubt}")
    lines.append(f"If it replaces one, write it again with --supersedes {found[0][0].id}{user}")
    notify("\n".join(lines))


def _relation(one: Record, other: Record, by_meaning: bool) -> str | None:
    """Stricter than the finder, which also pairs "upgrade guava" with "upgrade sshd"."""
    if _is_one_topic(one.subject, other.subject):
        return CONTRADICTION if _disagree(one, other) else DUPLICATE
    first, second = (f"{record.subject} {record.entry.body[:_COMPARED]}" for record in (one, other))
    # Under other subjects, other numbers are about other things.
    is_same = by_meaning or _is_one_topic(first, second)
    return DUPLICATE if is_same and not _disagree(one, other) else None


def _share_only_files(one: Record, other: Record) -> bool:
    first, second = (_topic(f"{r.subject} {r.entry.body[:_COMPARED]}") for r in (one, other))
    return bool(shared := first & second) and all("/" in word for word in shared)


def _is_one_topic(one: str, other: str) -> bool:
    first, second = _topic(one), _topic(other)
    return 2 * len(first & second) > _SAME * (len(first) + len(second))


def _disagree(one: Record, other: Record) -> bool:
    """Whether one denies what the other says, or counts differently.

    It goes by English words and by numbers. Bodies count only if they are nearly the same words.
    """
    if _opposed(_words(one.subject), _words(other.subject)):
        return True
    first, second = _words(one.entry.body), _words(other.entry.body)
    return len(first ^ second) <= 4 < len(first | second) and _opposed(first, second)


def _topic(text: str) -> set[str]:
    """Its paths and the starts of its words, without what makes a claim true or false."""
    pieces = [piece.strip("`'\"().,:;") for piece in text.split()]
    paths = {piece for piece in pieces if "/" in piece and "." in piece}
    rest = " ".join(piece for piece in pieces if piece not in paths)
    words = set(query_words(rest)) - STOP_WORDS - _DENIALS
    return paths | {_plain(word)[:5].removesuffix("s") for word in words if not word[0].isdigit()}


def _plain(word: str) -> str:
    """`safe` for `unsafe`."""
    return _OPPOSITES.get(word) or re.sub("^(un|in|im|non|dis)(?=...)", "", word)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", re.sub("n['’]t", " not", text.lower())))


def _opposed(first: set[str], second: set[str]) -> bool:
    ours, theirs = first - second, second - first
    if all(any(word[0].isdigit() for word in own) for own in (ours, theirs)):
        return True
    # "is not safe" and "is unsafe" agree.
    return _denies(first, ours, theirs) != _denies(second, theirs, ours)


def _denies(words: set[str], own: set[str], others: set[str]) -> bool:
    return _DENIALS.isdisjoint(words) != others.isdisjoint(map(_plain, own))
