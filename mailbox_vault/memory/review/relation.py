"""Whether two findings that are alike contradict each other, repeat each other, or do neither.

Most do neither: they have one form of words and are about different things, as "upgrade guava" and
"upgrade sshd" are. This goes by English words and by numbers.
"""

from __future__ import annotations

from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.review.opposites import positive
from mailbox_vault.memory.review.wording import DENIALS, Wording

CONTRADICTION, DUPLICATE = "contradiction", "duplicate"

_COMPARED_CHARS = 5000
_SAME_TOPIC = 0.8
"""Two texts are on one topic if more than this share of their words is common to both."""
_RELATED = 0.5
_MOST_OTHER_WORDS = 2
"""Two subjects that say the same differ in no more topic words than this."""
_FURTHER = frozenset({"more", "another", "further", "cont", "continued"})
_FEW_WORDS = 4
"""Two bodies can disagree only if they differ in no more words than this, and have more."""
_LONGEST_TITLE = 3
"""A subject with no more topic words than this may be only a title, such as "CI updates"."""
_LONGEST_REMARK = 8
"""A body with no more topic words than this only adds a remark to its subject."""


class Claim:
    """What one finding says."""

    def __init__(self, record: Record) -> None:
        self.subject = Wording(record.subject)
        self.body = Wording(record.entry.body[:_COMPARED_CHARS])
        self.topic = self.subject.topic | self.body.topic
        self.has_long_body = len(self.body.topic) > _LONGEST_REMARK
        self.environments = self.subject.environments
        """Where it holds, such as in production. A long body may name one in passing."""
        if not self.environments and not self.has_long_body:
            self.environments = self.body.environments


def relation(one: Claim, other: Claim, *, by_meaning: bool) -> str | None:
    """`CONTRADICTION`, `DUPLICATE` or None. `by_meaning` says that the model finds them alike."""
    if _are_about_different_things(one, other):
        return None
    if _have_one_subject(one, other):
        if _disagree(one, other):
            return CONTRADICTION
        is_repeat = not _bodies_say_otherwise(one, other)
    else:
        # Under other subjects, other numbers are about other things, and so no contradiction.
        is_repeat = (by_meaning or _have_one_text(one, other)) and not _disagree(one, other)
    if is_repeat and not _is_further_case(one, other) and not _is_further_case(other, one):
        return DUPLICATE
    return None


def share_only_files(one: Claim, other: Claim) -> bool:
    shared = one.topic & other.topic
    return bool(shared) and all("/" in word for word in shared)


def _shared(first: set[str], second: set[str]) -> float:
    """The share of two sets' words that is in both."""
    return 2 * len(first & second) / max(len(first) + len(second), 1)


def _are_about_different_things(one: Claim, other: Claim) -> bool:
    """Whether they hold in different places, or put different things into one form of words."""
    if one.environments and other.environments and one.environments.isdisjoint(other.environments):
        return True
    first, second = one.subject, other.subject
    if first.has_own_name(second) and second.has_own_name(first):
        return True
    return _shared(first.topic, second.topic) > _RELATED and _swap_words(first, second)


def _swap_words(one: Wording, other: Wording) -> bool:
    return one.has_own_word(other) and other.has_own_word(one)


def _have_one_subject(one: Claim, other: Claim) -> bool:
    # The share alone is not enough: one long identifier counts as many words.
    first, second = one.subject.topic, other.subject.topic
    return _shared(first, second) > _SAME_TOPIC and len(first ^ second) <= _MOST_OTHER_WORDS


def _have_one_text(one: Claim, other: Claim) -> bool:
    if one.has_long_body and one.body.topic == other.body.topic:
        return True
    is_one_topic = _shared(one.topic, other.topic) > _SAME_TOPIC
    return is_one_topic and not _swap_words(one.subject, other.subject)


def _is_further_case(claim: Claim, other: Claim) -> bool:
    """Whether its subject adds to the other's, as "more flaky tests" does to "flaky tests"."""
    return not _FURTHER.isdisjoint(claim.subject.words - other.subject.words)


def _bodies_say_otherwise(one: Claim, other: Claim) -> bool:
    """Whether subjects that leave a doubt have bodies with little in common."""
    if _shared(one.body.topic, other.body.topic) >= _RELATED:
        return False
    if one.subject.topic != other.subject.topic:
        return one.has_long_body or other.has_long_body
    is_title = len(one.subject.topic) <= _LONGEST_TITLE and not one.subject.values
    return is_title and one.has_long_body and other.has_long_body


def _disagree(one: Claim, other: Claim) -> bool:
    """Whether one denies what the other says, or counts differently.

    Bodies count only if they are nearly the same words.
    """
    if _are_opposed(one.subject, other.subject):
        return True
    first = one.body.words | one.body.values
    second = other.body.words | other.body.values
    are_nearly_the_same = len(first ^ second) <= _FEW_WORDS < len(first | second)
    return are_nearly_the_same and _are_opposed(one.body, other.body)


def _are_opposed(one: Wording, other: Wording) -> bool:
    """Whether each has a value that the other lacks, or just one of them is negative."""
    if one.values - other.values and other.values - one.values:
        return True
    return _is_negative(one.words, other.words) != _is_negative(other.words, one.words)


def _is_negative(words: set[str], others: set[str]) -> bool:
    """Whether the words have a denial, or the opposite of one of the others.

    The two together cancel out: "is not unsafe" agrees with "is safe".
    """
    has_denial = not DENIALS.isdisjoint(words)
    only_theirs = others - words
    has_opposite = any(positive(word) in only_theirs for word in words - others)
    return has_denial != has_opposite
