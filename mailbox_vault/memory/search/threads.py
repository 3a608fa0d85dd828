"""What a session said later on the same point, which may have taken an answer back."""

from __future__ import annotations

import os
import sqlite3

from mailbox_vault.memory.formats.filenames import is_captured
from mailbox_vault.memory.search.candidates import Hit, PartLayout, read_hits, read_layouts
from mailbox_vault.memory.search.substance import FEWEST_WORDS, substance, total_substance

_MOST_TURNS = 40
"""This many later answers of a run are looked at."""
_MOST_LAST_WORDS = 3
_FULL_ANSWER_WORDS = 35
"""A shorter answer may be an errand, such as a commit, so the one before it is told too."""
_SAME_POINT_SHARE = 0.45
"""Two parts are on one point if they share this much of what each says, on average."""
_NEW_SUBJECT = 1.5
"""A prompt opens a subject if its answer takes up this much that the turn before did not say."""
_ROUTINE_COUNT = 8
"""A word that more prompts than this have names a routine, such as `commit`."""
_ABOUT_ANOTHER_PART = 0.5
"""A reply is about another part of an answer if ours has less than this of that one's overlap."""
_OPENING_WORDS = 8
"""A prompt objects if one of its first words does."""
# As stems. `t` is what is left of `n't`.
_OBJECTING = frozenset(
    """no not t nope wrong still instead revert undo nein nicht falsch non pas faux nao nee niet
    нет не""".split()  # noqa: SIM905
)
_OBJECTING_CHARACTERS = "不没還还違"


class LaterPart:
    """A part of a later answer of the same run. Parts count from 0."""

    __slots__ = ("hit", "layout", "number")

    def __init__(self, hit: Hit, number: int, layout: PartLayout) -> None:
        self.hit = hit
        self.number = number
        self.layout = layout


def last_words(db: sqlite3.Connection, hit: Hit, number: int) -> list[LaterPart]:
    """The last that its run said on the point of a captured part, newest first."""
    point = _words(hit.stems_of(number))
    on_the_point: list[LaterPart] = []
    previous: tuple[Hit, int] | None = hit, number
    for turn in _later_turns(db, hit):
        closest = _closest_part(db, turn, point)
        is_same_point = _is_same_point(point, _words(turn.stems_of(closest.number)))
        if is_same_point or (previous and _is_reply(db, turn, *previous)):
            on_the_point.append(closest)
            previous = turn, closest.number
        else:
            previous = None

    last = []
    for part in reversed(on_the_point[-_MOST_LAST_WORDS:]):
        last.append(part)
        if len(part.hit.body.split()) >= _FULL_ANSWER_WORDS:
            break
    return last


def _later_turns(db: sqlite3.Connection, hit: Hit) -> list[Hit]:
    """The run's answers after this one, in order. A run has a file for each of its days."""
    if not is_captured(hit.file):
        return []
    folder = os.fsencode(hit.file.rpartition("/")[0])
    ending = os.fsencode("_" + hit.file.rpartition("_")[2])
    sql = f"""SELECT row FROM slices CROSS JOIN findings USING (slice)
        WHERE file >= :file AND file < :end AND substr(file, -length(:ending)) = :ending
            AND (file, start, position) > (:file, :start, :position)
        ORDER BY file, start, position LIMIT {_MOST_TURNS}"""
    values = {
        "file": os.fsencode(hit.file),
        "end": folder + b"0",  # the character after the slash
        "ending": ending,
        "start": hit.slice_start,
        "position": hit.position,
    }
    turns = read_hits(db, [row for (row,) in db.execute(sql, values)])
    return sorted(turns, key=lambda turn: (turn.file, turn.slice_start, turn.position))


def _closest_part(db: sqlite3.Connection, turn: Hit, point: set[str]) -> LaterPart:
    """The part that shares most with the point; of equals, the first that says something."""
    layouts = read_layouts(db, turn, range(turn.part_count))
    stems = turn.body.split("\n")

    def merit(number: int) -> tuple[bool, float]:
        return bool(layouts[number].worth), total_substance(
            point.intersection(stems[number].split())
        )

    best = max(layouts, key=merit)
    return LaterPart(turn, best, layouts[best])


def _is_same_point(first: set[str], second: set[str]) -> bool:
    shared = first & second
    mean = (total_substance(first) + total_substance(second)) / 2
    return len(shared) >= FEWEST_WORDS and total_substance(shared) >= _SAME_POINT_SHARE * mean


def _is_reply(db: sqlite3.Connection, turn: Hit, previous: Hit, number: int) -> bool:
    """Whether a turn reacts to this part of the answer before it, as "that's wrong" does."""
    prompt = turn.asked.partition(" after ")[0].split()  # a short one is stored with its topic
    before = _words(f"{previous.asked} {previous.body}".split())
    answer = _words(turn.body.split())
    said = _words(prompt) | answer
    # A prompt that opens a new subject brings new words, and its answer takes them up.
    taken_up = _words(prompt) & answer
    if total_substance(taken_up - before) >= max(_NEW_SUBJECT, total_substance(said & before)):
        return False
    if not any(map(_objects, prompt[:_OPENING_WORDS])):
        return previous.part_count == 1 and not any(_is_routine(db, stem) for stem in taken_up)
    overlaps = [total_substance(said.intersection(s.split())) for s in previous.body.split("\n")]
    return overlaps[number] >= _ABOUT_ANOTHER_PART * max(overlaps)


def _objects(stem: str) -> bool:
    return stem in _OBJECTING or any(character in _OBJECTING_CHARACTERS for character in stem)


def _is_routine(db: sqlite3.Connection, stem: str) -> bool:
    sql = (
        f"SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT {_ROUTINE_COUNT + 1})"
    )
    (prompts,) = db.execute(sql, [f'asked: "{stem}"']).fetchone()
    return bool(prompts > _ROUTINE_COUNT)


def _words(stems: list[str]) -> set[str]:
    return set(filter(substance, set(stems)))
