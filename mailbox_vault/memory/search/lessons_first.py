"""Putting lessons before captured text, and in the place of what they sum up or have outdated."""

from __future__ import annotations

from collections.abc import Callable

from mailbox_vault.memory.search.part_ranking import PartScore
from mailbox_vault.memory.search.substance import are_several, substance
from mailbox_vault.memory.search.terms import Term

RevisedAt = Callable[[str], float]
"""Gives `Snapshot.revised_at` for a lesson's id."""

_SHARE_COVERED = 0.6
"""A lesson is on a part's point if it has this much of what the part matched by."""
_CAPTURED_BESIDE_A_LESSON = 2


def arranged(
    passing: list[PartScore], ranked: list[PartScore], most: int, revised_at: RevisedAt
) -> list[PartScore]:
    """The parts to tell, with at most `most` lessons. `ranked` has those that did not pass, too.

    Captured text that only repeats a lesson's words is dropped later, as any repeat is.
    """
    lessons = [part for part in ranked if part.hit.learned_from]
    first: list[PartScore] = []
    captured: list[PartScore] = []
    for part in passing:
        told = part
        if part.hit.captured:
            told = next((one for one in lessons if _covers(one, part, revised_at)), part)
        if told.hit.captured:
            captured.append(told)
        elif told not in first:
            first.append(told)
    told_lessons = [part for part in first if part.hit.learned_from]
    if not told_lessons:
        return passing
    parts = [part for part in first if part not in told_lessons[most:]]
    parts += captured[:_CAPTURED_BESIDE_A_LESSON]
    # Scores decide the order once more, when the answers of two vaults are merged.
    scores = sorted((part.score for part in passing), reverse=True)
    for part, score in zip(parts, scores, strict=False):
        part.score = score
    return parts


def _covers(lesson: PartScore, part: PartScore, revised_at: RevisedAt) -> bool:
    """Whether the lesson is to be told in place of a captured part.

    That is so for the short answer or the prompt that it was made from. Once it has been revised,
    it is so for all that was said on its point until then, which may be what was taken back.
    """
    matched = _topic_of(part)
    shared = matched & _topic_of(lesson)
    if not shared or _weight(shared) < _SHARE_COVERED * _weight(matched):
        return False
    is_outdated = part.hit.time < revised_at(lesson.hit.id)
    if lesson.hit.learned_from == part.hit.id.partition(".")[0]:
        return is_outdated or part.hit.part_count == 1
    return is_outdated and are_several(term.word for term in shared)


def _topic_of(part: PartScore) -> set[Term]:
    return {term for term in part.terms if substance(term.word)}


def _weight(terms: set[Term]) -> float:
    return sum(term.weight for term in terms)
