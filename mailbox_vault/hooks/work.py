"""Keeping a run's log of work up to date: at a step, at the end of a turn, and at its end."""

from __future__ import annotations

import os
import time

from mailbox_vault.core import spelling
from mailbox_vault.core.git import find_repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import pending, runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import HookEvent
from mailbox_vault.memory.work import folder, log
from mailbox_vault.memory.work.log import WorkLog
from mailbox_vault.memory.work.places import checkout
from mailbox_vault.memory.work.tally import PLACES, Tally

_MOST_FILES_OF_A_TASK = 200


def note_step(location: Location, event: HookEvent, run: Run, edited: list[str]) -> None:
    """Log the step's commands, and the files that it is the first in this turn to have edited."""
    files = _admitted_files(location, edited)
    with folder.lock(location):
        own = _open(location, run)
        if files:
            _note_edits(location, own, run, files)
        if pending.has_telling_commands(location, event, run):
            from mailbox_vault.memory.work.commands import CommandLogger

            logger = CommandLogger(location, own)
            for command in event.commands:
                logger.note(command)
            run.watched_commands = max((failure.watched for failure in own.failures), default=0)
        if pending.has_committed(event):
            _note_commit(location, own, run)
        if own.tasks or own.failures or own.lint:
            own.save(location)
        if files and event.agent_id:
            _note_for_session(location, event, files)


def _note_for_session(location: Location, event: HookEvent, files: list[str]) -> None:
    """Count a subagent's edits as its session's work too, unless it has a work tree of its own."""
    session = runs.find(location, event.session_key)
    if not session or not session.captures:
        return
    trees = [find_repo(session.cwd), location.work]
    if len({spelling.key(tree.top, tree.top) if tree else "" for tree in trees}) == 1:
        sessions = _open(location, session)
        _note_edits(location, sessions, session, files)
        sessions.save(location)


def _admitted_files(location: Location, paths: list[str]) -> list[str]:
    """Those that are in the project, named from its top as the disk spells them."""
    if not paths:
        return []
    from mailbox_vault.memory.search.mentions import from_top, project_top
    from mailbox_vault.memory.work.admission import Admission

    inside = [from_top(location, path) for path in paths]
    top = project_top(location)
    files = [spelling.on_disk(one, top) for one in inside if not os.path.isabs(one)]
    return list(filter(None, map(Admission(location).admitted, files)))


def _note_edits(location: Location, own: WorkLog, run: Run, files: list[str]) -> None:
    run.checkout = checkout(location.work)
    task = own.task(_admitted_prompt(location, run))
    task.files = list(dict.fromkeys([*task.files, *files]))[:_MOST_FILES_OF_A_TASK]
    _, task.commit = run.checkout
    task.time = own.time
    _note_place(location, own, run, run.checkout)


def _note_commit(location: Location, own: WorkLog, run: Run) -> None:
    """From now on, only git can say which of its files are open. Its own commit ends no task."""
    run.checkout = checkout(location.work)
    run.edited = []
    for task in own.tasks:
        task.commit = None
    _note_place(location, own, run, run.checkout)


def note_stop(location: Location, run: Run, *, has_kept_answer: bool) -> None:
    """Note the end of a session's turn, if it has a log or may have dealt with unfinished work."""
    moves_on = run.knows_unfinished and has_kept_answer
    if not moves_on and not os.path.exists(log.path_of(location, run.key)):
        return
    with folder.lock(location):
        own = _open(location, run)
        if moves_on and not own.tasks:
            own.task(_admitted_prompt(location, run))
        _note_place(location, own, run, checkout(location.work))
        own.save(location)


def note_end(location: Location, run: Run, last_seen: float) -> None:
    """Note the end of a session, with its last prompt if that had no answer."""
    is_cut_off = run.awaits_answer and len(run.checkout) == 2 and _is_a_task(run.asked)
    if not is_cut_off and not os.path.exists(log.path_of(location, run.key)):
        return
    with folder.lock(location):
        own = _open(location, run)
        own.has_ended = True
        own.time = last_seen
        if is_cut_off:
            own.task(_admitted_prompt(location, run))
            _note_place(location, own, run, run.checkout)
        own.save(location)


def _is_a_task(asked: str) -> bool:
    """Whether a prompt that was not answered is worth taking up again, even with nothing done."""
    from mailbox_vault.core.words import query_words
    from mailbox_vault.memory.search.everyday import is_errand
    from mailbox_vault.memory.search.substance import can_name_a_topic

    return (
        not asked.startswith("/") and can_name_a_topic(asked) and not is_errand(query_words(asked))
    )


def _open(location: Location, run: Run) -> WorkLog:
    """The run's log, or a new one, brought up to date with its record."""
    own = log.find(location, run.key) or WorkLog(run.key)
    own.session = run.session_key
    own.mailbox = run.mailbox
    own.process = run.process
    own.time = time.time()
    own.has_ended = False
    return own


def _note_place(location: Location, own: WorkLog, run: Run, checked_out: list[str]) -> None:
    """Record where a session's own agent works, and whether it owes an answer."""
    if own.session != own.run:
        return
    own.is_answered = not run.awaits_answer
    if not own.tasks:
        return
    own.place, own.commit = checked_out
    tally = Tally(location, PLACES)
    entry = tally.entries.get(short_hash(own.place))
    if not entry or entry.runs[:1] != [own.run]:
        tally.add(short_hash(own.place), {}, own.run)
        tally.save()


def _admitted_prompt(location: Location, run: Run) -> str:
    from mailbox_vault.memory.work.admission import Admission

    if run.asked.startswith("/mailbox"):
        return ""
    return Admission(location).admitted(run.asked)
