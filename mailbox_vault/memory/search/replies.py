"""Whether a turn reacts to an earlier answer, opens a new subject, or only runs an errand."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

from mailbox_vault.memory.search.candidates import Hit, IndexedPart
from mailbox_vault.memory.search.everyday import EVERYDAY, FILLERS, is_among, is_errand
from mailbox_vault.memory.search.substance import substance, total_substance

_NEW_SUBJECT = 1.5
"""A prompt opens a subject if its answer takes up this much that the turn before did not say."""
_ROUTINE_COUNT = 8
"""A word that more prompts than this have names a routine of this project, such as `deploy`."""
_ABOUT_ANOTHER_PART = 0.3
"""A reply is about another part of an answer if ours has less than this of that one's overlap."""

# These are stems, and count among so many first words. `t` is what is left of `n't`.
_OPENING_OF_A_DENIAL = 4
_DENYING = frozenset("no not t nope nein nicht non pas nao nee niet нет не".split())  # noqa: SIM905
_DENYING_CHARACTERS = "不没還还違"
_OPENING_OF_A_CORRECTION = 12
_DOUBTING = frozenset(("wrong", "incorrect", "still", "again"))
"""A prompt with one of these may as well be about something else."""
_TAKING_BACK = frozenset(
    "apolog misread mistak mistaken revert sorri undo withdraw".split()  # noqa: SIM905
)
_CONCEDING = ("good catch", "good point", "re right", "are right", "wa wrong")
_POINTING = frozenset(
    """it that thi them those same instead eso esto lo isso isto ca cela das es dat dit questo
    это""".split()  # noqa: SIM905
)
_POINTING_CHARACTERS = "这這那它そ"


class Turn:
    """A prompt and its answer."""

    def __init__(self, db: sqlite3.Connection, hit: Hit) -> None:
        self._db = db
        self.hit = hit
        self._prompt = hit.asked.partition(" after ")[0].split()
        """A short one is stored with the topic that it followed, which is left out here."""
        self._answer = hit.body.split()
        self._asked = words_of(self._prompt)
        answered = words_of(self._answer)
        self._said = self._asked | answered
        self._taken_up = self._asked & answered

    def is_errand(self) -> bool:
        return not self._prompt or is_errand(self._prompt)

    def replies_to(self, part: IndexedPart, *, is_question: bool) -> bool:
        """Whether it reacts to this part of the answer before it, as "that's wrong" does."""
        before = words_of(f"{part.hit.asked} {part.hit.body}".split())
        brought = _topic_size(self._taken_up - before)
        if brought >= max(_NEW_SUBJECT, total_substance(self._said & before)):
            return False
        if self.objects():
            return self._is_about(part)
        shared = _topic_size(self._said & before)
        if self.doubts():
            return self._is_about(part) and (shared >= brought or self._points_back())
        if not (shared > brought or self._points_back()):
            return False
        if self.is_errand() or any(map(self._is_routine, self._taken_up)):
            return False
        if part.hit.part_count == 1 or is_question:
            return True
        names_it = _topic_size(self._said.intersection(part.stems())) > 0
        return self.hit.part_count == 1 and names_it and self._is_about(part)

    def comes_back_to(self, part: IndexedPart) -> bool:
        """Whether it takes the part back by name, after other subjects."""
        if _TAKING_BACK.isdisjoint(self._asked):
            return False
        stems = set(part.stems())
        return 2 * _topic_size(self._asked & stems) > _topic_size(self._asked - stems)

    def _is_about(self, part: IndexedPart) -> bool:
        parts = part.hit.body.split("\n")
        overlaps = [_topic_size(self._said.intersection(stems.split())) for stems in parts]
        return overlaps[part.number] >= _ABOUT_ANOTHER_PART * max(overlaps)

    def objects(self) -> bool:
        """Whether the prompt denies something, or the answer gives way."""
        if _has_any(self._prompt[:_OPENING_OF_A_DENIAL], _DENYING, _DENYING_CHARACTERS):
            return True
        if _TAKING_BACK.intersection(self._prompt[:_OPENING_OF_A_CORRECTION]):
            return True
        return self.gives_way()

    def doubts(self) -> bool:
        return bool(_DOUBTING.intersection(self._prompt[:_OPENING_OF_A_CORRECTION]))

    def gives_way(self) -> bool:
        opening = self._answer[:_OPENING_OF_A_CORRECTION]
        if _TAKING_BACK.intersection(opening):
            return True
        return any(f" {phrase} " in f" {' '.join(opening)} " for phrase in _CONCEDING)

    def _points_back(self) -> bool:
        """Whether the prompt makes sense only after an answer, as "make it opt-in" does."""
        if _has_any(self._prompt, _POINTING, _POINTING_CHARACTERS):
            return True
        return all(is_among(stem, FILLERS) for stem in self._asked)

    def _is_routine(self, stem: str) -> bool:
        sql = f"""SELECT count(*)
            FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT {_ROUTINE_COUNT + 1})"""
        (prompts,) = self._db.execute(sql, [f'asked: "{stem}"']).fetchone()
        return bool(prompts > _ROUTINE_COUNT)


def words_of(stems: Iterable[str]) -> set[str]:
    return set(filter(substance, set(stems)))


def _topic_size(stems: Iterable[str]) -> float:
    return total_substance(stem for stem in stems if not is_among(stem, EVERYDAY))


def _has_any(stems: list[str], words: frozenset[str], characters: str) -> bool:
    return not words.isdisjoint(stems) or not set(characters).isdisjoint("".join(stems))
