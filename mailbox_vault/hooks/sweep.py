"""Closing runs: at the end of their session, or at a later start if their host never said so.

Every start looks for such runs and seldom finds one, so what writes is imported only when needed.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from mailbox_vault.core import processes
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import background, runs, unfiled
from mailbox_vault.hooks.failures import OutOfTime, attempt, log, set_deadline
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import SUBAGENT

_SWEEP_SECONDS = 1.5
_END_SECONDS = 1.2
"""Claude Code gives all the hooks for a session's end 1.5 s between them."""
_WORKING_SHARE = 2 / 3
"""After this share of the time, no more is begun or waited for, so that the rest can finish."""
_SILENT_SECONDS = 24 * 3600
"""A run whose process cannot be checked is taken for dead after this long without a step."""


def end_session(location: Location, session: str) -> None:
    """Close the session's runs. Whatever there is no time for is left to a later sweep."""
    set_deadline(_END_SECONDS)
    deadline = time.monotonic() + _END_SECONDS * _WORKING_SHARE
    own = [run for run in runs.find_all(location) if run.session == session]
    for run in own:
        if run.active:
            _mark_ended(location, run.key)
    _close_all(location, own, deadline, is_over=lambda run: True)


def _mark_ended(location: Location, key: str) -> None:
    """Tell later sweeps that the run is over. Its process may live on, as after `/clear`."""
    with runs.lock_run(location, key):
        run = runs.find(location, key)
        if run:
            run.ended = True
            run.save(location)


def sweep(location: Location) -> None:
    """File what an earlier hook could not, and close the runs whose host has gone.

    This sets a short deadline of its own, so the caller must set another afterwards.
    """
    try:
        set_deadline(_SWEEP_SECONDS)
        attempt(location, "sweep", lambda: _sweep(location, _SWEEP_SECONDS * _WORKING_SHARE))
    except OutOfTime as error:
        log(location, "sweep", error)


def _sweep(location: Location, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    if unfiled.waiting(location):
        from mailbox_vault.hooks.capture import save_waiting

        attempt(location, "sweep", lambda: save_waiting(location, seconds))
    is_over = partial(has_ended, location)
    found = [run for run in runs.find_all(location) if run.needs_archive or is_over(run)]
    _close_all(location, found, deadline, is_over)


def has_ended(location: Location, run: Run) -> bool:
    """Whether the run's session is over, even if its host never said so."""
    is_alive = processes.is_alive(run.process)
    if is_alive is None:
        is_alive = time.time() - run.last_seen(location) < _SILENT_SECONDS
    return run.ended or not is_alive


def _close_all(
    location: Location, found: list[Run], deadline: float, is_over: Callable[[Run], bool]
) -> None:
    for run in sorted(found, key=_urgency, reverse=True):
        if time.monotonic() < deadline:
            attempt(location, "sweep", partial(_close, location, run.key, deadline, is_over))
            runs.remove_lock(location, run.key)
    if any(run.captures and is_over(run) for run in found):
        attempt(location, "learn", lambda: background.start_learning(location))


def _urgency(run: Run) -> tuple[bool, bool]:
    """A report that is still to be filed counts most, and then a marker that is to be written."""
    return bool(run.reports or run.sent), run.active


def _close(location: Location, key: str, deadline: float, is_over: Callable[[Run], bool]) -> None:
    """File the run's answers and marker if they are due, and retire it if it is over."""
    from mailbox_vault.hooks import stop, work

    with runs.lock_run(location, key):
        run = runs.find(location, key)  # again, now that no other hook can change it
        if not run:
            runs.remove(location, key)
            return
        was_present = run.active or run.kind != SUBAGENT
        is_done = is_over(run)
        if run.active and (is_done or run.needs_archive):
            stop.end_turn(location, run, "", max(deadline - time.monotonic(), 0))
            stop.archive_run(location, run)
        if not is_done:
            run.save(location)
            return
        if was_present:
            stop.mark_gone(location, run)
        if run.captures and run.is_session:
            attempt(location, "work", lambda: work.note_end(location, run, run.last_seen(location)))
        runs.retire(location, run)
