"""Learning from the sessions that wait: with a program, or in two steps with the running agent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import BusyError
from mailbox_vault.learning.checks import NO_QUOTE, Checker, Dropped, Lesson
from mailbox_vault.learning.instructions import MOST_LESSONS
from mailbox_vault.learning.job import Job, job_for
from mailbox_vault.learning.known import Known
from mailbox_vault.learning.model import Model, ProgramError
from mailbox_vault.learning.outcome import Learned
from mailbox_vault.learning.progress import CUT_SHORT, Progress
from mailbox_vault.learning.reply import BadReplyError, Proposal, proposals_in
from mailbox_vault.learning.waiting import Piece, Waiting
from mailbox_vault.memory.store import ledger_edits, lessons
from mailbox_vault.memory.store.results import finding
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer

CALLS_A_DAY = 30
"""In the background. The backlog gets no call once half of these are used."""
_MOST_FAILURES_IN_A_ROW = 3
"""After these the program itself is taken to be at fault, and other runs keep their tries."""
_AGENT = "agent"


class Learner:
    """Made by `learner`, which holds the lock."""

    def __init__(self, location: Location, notify: Notify) -> None:
        self._location = location
        self._notify = notify
        self._progress = Progress(location)
        self._waiting = Waiting(location)
        self._sessions: set[str] = set()
        self._failures_in_a_row = 0
        self._outcome = Learned()

    def with_model(self, model: Model, on_progress: Callable[[int, int], None] | None) -> Learned:
        for done, (piece, waiting) in enumerate(self._in_turn(model)):
            if on_progress:
                on_progress(done, done + waiting)
            self._try(model, piece)
        return self._finish()

    def in_background(self, model: Model, is_still_wanted: Callable[[], bool]) -> None:
        for piece, _ in self._in_turn(model):
            most = CALLS_A_DAY // 2 if piece.is_backlog() else CALLS_A_DAY
            if self._progress.calls_today() >= most or not is_still_wanted():
                return
            self._progress.count_call()
            self._try(model, piece)

    def hand_out(self) -> str | None:
        """The text of the next job, which `take_reply` then expects the reply to."""
        due = self._due(_AGENT)
        if not due:
            return None
        self._progress.handed_out = due[0].ids
        self._progress.save()
        return self._job(due[0]).text()

    def take_reply(self, reply: str) -> Learned:
        handed_out = self._progress.handed_out
        for piece in self._waiting.pieces(self._progress.read):
            turns = [turn for turn in piece.turns if turn.record.id in handed_out]
            if turns:
                self._apply_agents_reply(piece._replace(turns=turns), reply)
                self._progress.handed_out = []
                self._progress.save()
                return self._finish()
        cause = "no job waits for a reply"
        if handed_out:
            cause = "that job's session has been read, resumed or removed meanwhile"
        raise InvalidError(f"{cause}, so nothing was changed. Get a job with: mailbox learn --job")

    def _apply_agents_reply(self, piece: Piece, reply: str) -> None:
        try:
            self._apply(piece, reply)
        except BadReplyError as error:
            self._progress.count_try(piece.key, _AGENT, str(error))
            way_out = "Send it again, as the job describes."
            if not self._progress.may_try(piece.key, _AGENT):
                self._progress.handed_out = []
                way_out = "This session is set aside. Go on with: mailbox learn --job"
            self._progress.save()
            raise BadReplyError(f"{error}, so nothing was changed. {way_out}") from error

    def _due(self, model: str) -> list[Piece]:
        """The jobs to try. Those that have failed before come last, and so hold up no others."""
        progress = self._progress
        due = [
            one for one in self._waiting.pieces(progress.read) if progress.may_try(one.key, model)
        ]
        return sorted(due, key=lambda one: (one.is_backlog(), progress.failures(one.key, model)))

    def _in_turn(self, model: Model) -> Iterator[tuple[Piece, int]]:
        """Each job once, and how many wait. A session that ends meanwhile takes its place."""
        tried: set[str] = set()
        while self._failures_in_a_row < _MOST_FAILURES_IN_A_ROW:
            due = [piece for piece in self._due(model.key) if tried.isdisjoint(piece.ids)]
            if not due:
                return
            tried.update(due[0].ids)
            yield due[0], len(due)

    def _job(self, piece: Piece) -> Job:
        snapshot = Snapshot(self._location)
        return job_for(snapshot, piece, Known(snapshot))

    def _try(self, model: Model, piece: Piece) -> None:
        """Give one job to the model, and take its reply in."""
        job = self._job(piece)
        if not job.turns:  # they were removed after we had listed them
            return
        progress = self._progress
        progress.count_try(piece.key, model.key, CUT_SHORT)  # first, so that a kill counts too
        progress.save()
        self._failures_in_a_row += 1
        try:
            reply = model.ask(job.text())
            self._failures_in_a_row = 0
            self._apply(piece, reply)
        except (ProgramError, BadReplyError) as error:
            progress.tries[piece.key] = progress.tries[piece.key]._replace(cause=str(error))
            self._outcome.failed.append(str(error))
        progress.save()

    def _apply(self, piece: Piece, reply: str) -> None:
        """Store what passes. It is checked against the vault as it is now, after any removal."""
        proposals = proposals_in(reply)
        with Writer(self._location, self._notify) as writer:
            known = Known(writer.snapshot)
            job = job_for(writer.snapshot, piece, known)
            accepted, dropped = _sorted_out(Checker(writer.snapshot, job, known), proposals)
            if job.turns and proposals and dropped[NO_QUOTE] == len(proposals):
                raise BadReplyError("no quote in the reply is in the session")
            for lesson in accepted:
                self._store(writer, lesson)
        self._progress.mark_read(piece.ids)
        self._sessions.add(piece.session)
        self._outcome.dropped.update(dropped)

    def _store(self, writer: Writer, lesson: Lesson) -> None:
        record = lessons.add(writer, lesson.source, lesson.claim, lesson.fields)
        for old in lesson.replaces:
            if not writer.snapshot.is_withdrawn(old):
                ledger_edits.supersede(writer, old, record, record.agent, is_newer_version=True)
                self._outcome.replaced.append(finding(writer.snapshot, old))
        self._outcome.added.append(finding(writer.snapshot, record))

    def _finish(self) -> Learned:
        waiting = self._waiting.pieces(self._progress.read)
        self._outcome.read = len(self._sessions)
        self._outcome.waiting = len({piece.session for piece in waiting})
        self._outcome.running = self._waiting.running
        return self._outcome


def _sorted_out(
    checker: Checker, proposals: list[Proposal | None]
) -> tuple[list[Lesson], Counter[str]]:
    """The lessons to store, and how many were dropped for each reason."""
    accepted: dict[str, Lesson] = {}
    dropped: Counter[str] = Counter()
    for proposal in proposals:
        try:
            if not proposal:
                raise Dropped("it is malformed")
            if len(accepted) == MOST_LESSONS:
                raise Dropped(f"a job gives at most {MOST_LESSONS} lessons")
            lesson = checker.accepted(proposal)
            if lesson.claim.casefold() in accepted:
                raise Dropped("the reply has it twice")
            accepted[lesson.claim.casefold()] = lesson
        except Dropped as reason:
            dropped[str(reason)] += 1
    return list(accepted.values()), dropped


@contextmanager
def learner(location: Location, notify: Notify, timeout: float = 0) -> Iterator[Learner]:
    """The only learner of this vault, for one `with` block."""
    with ExitStack() as locks:
        try:
            if location.exists():  # taking the lock would create it
                locks.enter_context(location.lock("learn", timeout))
        except BusyError as error:
            raise BusyError(
                "another process is making lessons now, and will read what waits. Try again later."
            ) from error
        yield Learner(location, notify)
