"""What a session said later on the same point, which may have taken an answer back."""

from __future__ import annotations

import os
import sqlite3

from mailbox_vault.memory.formats.filenames import run_file_ending
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search.candidates import Hit, IndexedPart, read_hits, read_layouts
from mailbox_vault.memory.search.everyday import EVERYDAY, FILLERS, GIT_ERRANDS, is_among
from mailbox_vault.memory.search.part_ranking import PartScore
from mailbox_vault.memory.search.substance import are_several, substance, total_substance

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
"""A word that more prompts than this have names a routine, such as `lint`."""
_ABOUT_ANOTHER_PART = 0.5
"""A reply is about another part of an answer if ours has less than this of that one's overlap."""
_OPENING_OF_A_DENIAL = 4
_OPENING_OF_A_CORRECTION = 12
"""A turn objects if this many first words of its prompt or its answer have one of the stems."""
_DENYING = frozenset("no not t nope nein nicht non pas nao nee niet нет не".split())  # noqa: SIM905
"""`t` is what is left of `n't`. These count only in the prompt."""
_DENYING_CHARACTERS = "不没還还違"
_CORRECTING = frozenset(("wrong", "incorrect", "mistaken", "withdraw", "revert", "still"))
_POINTING = frozenset(
    """it that thi them those same instead eso esto lo isso isto ca cela das es dat dit questo
    это""".split()  # noqa: SIM905
)
_POINTING_CHARACTERS = "这這那它そ"


def last_words(db: sqlite3.Connection, answer: Record, part: PartScore) -> list[IndexedPart]:
    """The last that its session said on the point of a part of this answer, newest first."""
    point = _words(part.stems())
    on_the_point: list[IndexedPart] = []
    previous: IndexedPart | None = part
    for turn in _later_turns(db, answer, part.hit):
        closest = _closest_part(db, turn, point)
        is_same_point = _is_same_point(point, _words(closest.stems())) and _has_terms_of(part, turn)
        if is_same_point or (previous and _is_reply(db, turn, previous)):
            on_the_point.append(closest)
            previous = closest
        else:
            previous = None

    last = []
    for later in reversed(on_the_point[-_MOST_LAST_WORDS:]):
        last.append(later)
        if len(later.hit.body.split()) >= _FULL_ANSWER_WORDS:
            break
    return last


def _later_turns(db: sqlite3.Connection, answer: Record, hit: Hit) -> list[Hit]:
    """The answers that followed in its run, in order. After a subagent's, those of its session."""
    run = answer.field("session") or answer.field("run")
    if not run or not answer.is_captured():
        return []
    folder = hit.file.rpartition("/")[0]
    sql = f"""SELECT row FROM slices CROSS JOIN findings USING (slice)
        WHERE file BETWEEN :folder AND :after_folder
            AND substr(file, -length(:ending)) IN (:ending, :shared_ending)
            AND time >= :time AND (file != :file OR (start, position) > (:start, :position))
        ORDER BY time, file, start, position LIMIT {_MOST_TURNS}"""
    values = {
        "folder": os.fsencode(f"{folder}/"),
        "after_folder": os.fsencode(f"{folder}0"),  # the character after the slash
        "ending": os.fsencode(run_file_ending(run, is_shared=False)),
        "shared_ending": os.fsencode(run_file_ending(run, is_shared=True)),
        "time": hit.time,
        "file": os.fsencode(hit.file),
        "start": hit.slice_start,
        "position": hit.position,
    }
    turns = read_hits(db, [row for (row,) in db.execute(sql, values)])
    return sorted(turns, key=lambda turn: (turn.time, turn.file, turn.slice_start, turn.position))


def _closest_part(db: sqlite3.Connection, turn: Hit, point: set[str]) -> IndexedPart:
    """The part that shares most with the point; of equals, the first that says something."""
    layouts = read_layouts(db, turn, range(turn.part_count))
    stems = turn.body.split("\n")

    def merit(number: int) -> tuple[bool, float]:
        return bool(layouts[number].worth), total_substance(
            point.intersection(stems[number].split())
        )

    best = max(layouts, key=merit)
    return IndexedPart(turn, best, layouts[best])


def _is_same_point(first: set[str], second: set[str]) -> bool:
    shared = first & second
    mean = (total_substance(first) + total_substance(second)) / 2
    return are_several(shared) and total_substance(shared) >= _SAME_POINT_SHARE * mean


def _has_terms_of(part: PartScore, turn: Hit) -> bool:
    """Whether the turn has enough of the words by which the part was found."""
    stems = set(f"{turn.asked} {turn.body}".split())
    terms = set(part.terms)
    shared = sum(term.weight for term in terms if stems.intersection(term.forms))
    return shared >= _SAME_POINT_SHARE * sum(term.weight for term in terms)


def _is_reply(db: sqlite3.Connection, turn: Hit, part: IndexedPart) -> bool:
    """Whether a turn reacts to this part of the answer before it, as "that's wrong" does."""
    previous = part.hit
    prompt = turn.asked.partition(" after ")[0].split()  # a short one is stored with its topic
    before = _words(f"{previous.asked} {previous.body}".split())
    answer = _words(turn.body.split())
    said = _words(prompt) | answer
    # A prompt that opens a new subject brings new words, and its answer takes them up.
    taken_up = _words(prompt) & answer
    brought = [stem for stem in taken_up - before if not is_among(stem, EVERYDAY)]
    if total_substance(brought) >= max(_NEW_SUBJECT, total_substance(said & before)):
        return False
    if not _objects(prompt, turn.body.split()):
        if previous.part_count > 1 or not prompt or any(_is_routine(db, s) for s in taken_up):
            return False
        shared = [stem for stem in said & before if not is_among(stem, EVERYDAY)]
        return total_substance(shared) > total_substance(brought) or _points_back(prompt)
    overlaps = [total_substance(said.intersection(s.split())) for s in previous.body.split("\n")]
    return overlaps[part.number] >= _ABOUT_ANOTHER_PART * max(overlaps)


def _objects(prompt: list[str], answer: list[str]) -> bool:
    denial = prompt[:_OPENING_OF_A_DENIAL]
    if _DENYING.intersection(denial) or set(_DENYING_CHARACTERS).intersection("".join(denial)):
        return True
    openings = prompt[:_OPENING_OF_A_CORRECTION] + answer[:_OPENING_OF_A_CORRECTION]
    return bool(_CORRECTING.intersection(openings))


def _points_back(prompt: list[str]) -> bool:
    """Whether a prompt makes sense only after the answer before it, as "make it opt-in" does."""
    if _POINTING.intersection(prompt) or set(_POINTING_CHARACTERS).intersection("".join(prompt)):
        return True
    return all(is_among(stem, FILLERS) for stem in _words(prompt))


def _is_routine(db: sqlite3.Connection, stem: str) -> bool:
    if is_among(stem, GIT_ERRANDS):
        return True
    sql = (
        f"SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT {_ROUTINE_COUNT + 1})"
    )
    (prompts,) = db.execute(sql, [f'asked: "{stem}"']).fetchone()
    return bool(prompts > _ROUTINE_COUNT)


def _words(stems: list[str]) -> set[str]:
    return set(filter(substance, set(stems)))
