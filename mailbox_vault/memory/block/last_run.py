"""Which run an agent starts from, and which of its answers say how it ended."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.git import Repo
from mailbox_vault.core.names import LEAD, fold
from mailbox_vault.core.words import query_words
from mailbox_vault.memory.formats.entries import may_have_value
from mailbox_vault.memory.formats.filenames import run_file_ending
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.labeller import COMMIT_DIGITS
from mailbox_vault.memory.search.everyday import is_errand
from mailbox_vault.memory.search.passages import is_answer, stated
from mailbox_vault.memory.store import newest
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot

_Place = tuple[str, str]
"""A field of an answer that says where it was given, and its value."""

_MOST_FILES_SEARCHED = 200
_MOST_REPORTS_PASSED = 20
_MOST_ANSWERS = 4
_MOST_ANSWERS_PASSED = 10
_FULL_ANSWER_CHARS = 200


class LastRun:
    """Finds the closing answers of a run in one mailbox, newest first."""

    def __init__(self, snapshot: Snapshot, mailbox: Mailbox) -> None:
        self._snapshot = snapshot
        self._mailbox = mailbox
        self._is_lead = fold(mailbox.name) == LEAD

    def ending(self, work: Repo | None, old_reports: list[Record]) -> list[Record]:
        """The ending of the lead's last run on the branch of `work`, or of another's on any.

        `old_reports` are those that format 1 kept in the day's file, newest first.
        """
        place = _place_of(work) if work and self._is_lead else None
        answers = newest.merged(self._answers_at(place), iter(old_reports))
        if place:
            answers = _given_at(place, answers)
        report: list[Record] = []
        for answer in islice(filter(_says_anything, answers), _MOST_REPORTS_PASSED):
            # An unnamed subagent's report only stands in for a session that left nothing else.
            run = answer.field("session" if answer.field("kind") else "run")
            if run:
                return self.ending_of(run) or [answer]
            if not answer.field("kind"):
                return [answer]
            report = report or [answer]
        return report

    def ending_of(self, run: str) -> list[Record]:
        """The run's last full answer, and the short ones after it, which may reverse it."""
        answers: list[Record] = []
        for answer in islice(self._answers_of(run), _MOST_ANSWERS_PASSED):
            if len(stated(answer).entry.body) >= _FULL_ANSWER_CHARS:
                return [*answers, answer]
            if not answers or not _is_errand(answer):  # only the last errand says how things stand
                answers.append(answer)
            if len(answers) == _MOST_ANSWERS:
                break
        if not self._is_lead:
            return answers[:1]
        # A report stands alone, but a short turn of a conversation needs the one before it.
        ends_in_errand = any(map(_is_errand, answers[:1]))
        return answers[:3] if ends_in_errand else answers[:2]

    def _answers_at(self, place: _Place | None) -> Iterator[Record]:
        """The answers of recent runs, without most of those that `_given_at` would pass over."""
        is_searching = False
        files = newest.last_written(self._mailbox, self._snapshot)
        for file in islice(files, _MOST_FILES_SEARCHED):
            if place and is_searching and not self._may_name(file, place):
                continue
            answers = self._snapshot.records(file)
            is_searching = is_searching or any(map(_has_place, answers))
            yield from reversed(answers)

    def _may_name(self, file: str, place: _Place) -> bool:
        try:
            return may_have_value(read_bytes(self._snapshot.location.path(file)), *place)
        except (OSError, ValueError):
            return True  # the snapshot will note the problem

    def _answers_of(self, run: str) -> Iterator[Record]:
        endings = (run_file_ending(run, is_shared=False), run_file_ending(run, is_shared=True))
        files = [file for file in self._mailbox.captured_files() if file.endswith(endings)]
        for file in sorted(files, key=lambda file: file.rpartition("/")[2], reverse=True):
            yield from filter(_says_anything, reversed(self._snapshot.records(file)))


def _place_of(work: Repo) -> _Place:
    """The branch that is checked out, or the commit if HEAD is detached."""
    branch = work.branch()
    if branch:
        return "branch", branch
    return "commit", (work.commit() or "")[:COMMIT_DIGITS]


def _given_at(place: _Place, answers: Iterator[Record]) -> Iterator[Record]:
    """Those given at the place. One that names none counts, unless a newer one names any."""
    field, value = place
    has_seen_place = False
    for answer in answers:
        has_seen_place = has_seen_place or _has_place(answer)
        if answer.field(field) == value or not has_seen_place:
            yield answer


def _has_place(answer: Record) -> bool:
    return bool(answer.field("branch") or answer.field("commit"))


def _is_errand(answer: Record) -> bool:
    return is_errand(query_words(own_words(answer.field("asked") or "")))


def _says_anything(record: Record) -> bool:
    """Whether it is more than an offer or a host's message. An imported note is no run."""
    return is_answer(record) and bool(stated(record).entry.body)
