"""What a session said later on the same point, which may have taken an answer back."""

from __future__ import annotations

import os
import sqlite3

from mailbox_vault.memory.formats.filenames import run_file_ending
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search.candidates import Hit, IndexedPart, read_hits, read_layouts
from mailbox_vault.memory.search.part_ranking import PartScore
from mailbox_vault.memory.search.replies import Turn, words_of
from mailbox_vault.memory.search.substance import are_several, total_substance

_MOST_TURNS = 40
"""This many later answers of a run are looked at."""
_MOST_LAST_WORDS = 3
_FULL_ANSWER_WORDS = 35
"""A shorter answer may be an errand, such as a commit, so the one before it is told too."""
_SAME_POINT_SHARE = 0.45
"""Two parts are on one point if they share this much of what each says, on average."""


def last_words(db: sqlite3.Connection, answer: Record, part: PartScore) -> list[IndexedPart]:
    """The last that its session said on the point of a part of this answer, newest first."""
    last = []
    for later in reversed(_thread(db, answer, part)[-_MOST_LAST_WORDS:]):
        last.append(later)
        if _is_full(later.hit):
            break
    return last


def _thread(db: sqlite3.Connection, answer: Record, part: PartScore) -> list[IndexedPart]:
    """Of each later turn that is on the point, the part that is closest to it."""
    point = words_of(part.stems())
    thread: list[IndexedPart] = []
    may_reply = True
    for number, hit in enumerate(_later_turns(db, answer, part.hit)):
        turn = Turn(db, hit)
        later = _closest_part(db, hit, point)
        if _is_same_point(point, words_of(later.stems())) and _has_terms_of(part, later):
            is_on_the_point = True
        elif number == 0 and answer.field("session") and _sums_up_a_report(turn):
            continue
        elif may_reply and _is_reply(turn, answer, part, thread):
            is_on_the_point = _cannot_have_drifted(turn, thread) or _has_terms_of(part, later)
        else:
            is_on_the_point = turn.comes_back_to(part)
        if is_on_the_point:
            thread.append(later)
        may_reply = is_on_the_point or (may_reply and turn.is_errand())
    return thread


def _sums_up_a_report(turn: Turn) -> bool:
    """Whether the first answer after a subagent's seems to be for a prompt that came before it."""
    return not turn.gives_way() and (_is_full(turn.hit) or not turn.objects())


def _is_reply(turn: Turn, answer: Record, part: IndexedPart, thread: list[IndexedPart]) -> bool:
    if thread:
        return turn.replies_to(thread[-1], is_question=False)
    return turn.replies_to(part, is_question="?" in answer.entry.body)


def _cannot_have_drifted(turn: Turn, thread: list[IndexedPart]) -> bool:
    """Whether a reply is on the point without naming it. A conversation soon drifts away."""
    if not thread:
        return turn.objects() or turn.doubts() or not _is_full(turn.hit)
    return not _is_full(turn.hit) and (turn.objects() or not _is_full(thread[-1].hit))


def _is_full(answer: Hit) -> bool:
    return len(answer.body.split()) >= _FULL_ANSWER_WORDS


def _later_turns(db: sqlite3.Connection, answer: Record, hit: Hit) -> list[Hit]:
    """The answers that followed in its run, in order. After a subagent's, those of its session."""
    run = answer.session()
    if not run or not answer.is_captured():
        return []
    folder = hit.file.rpartition("/")[0]
    sql = f"""SELECT row FROM slices CROSS JOIN findings USING (slice)
        WHERE file BETWEEN :folder AND :after_folder
            AND substr(file, -length(:ending)) IN (:ending, :shared_ending)
            AND NOT instr(id, '.') -- which is a prompt's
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


def _has_terms_of(part: PartScore, later: IndexedPart) -> bool:
    """Whether a later part, with its prompt, has enough of the words that found the part."""
    stems = {*later.hit.asked.split(), *later.stems()}
    terms = set(part.terms)
    shared = sum(term.weight for term in terms if stems.intersection(term.forms))
    return shared >= _SAME_POINT_SHARE * sum(term.weight for term in terms)
