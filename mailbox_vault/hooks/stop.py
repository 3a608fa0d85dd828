"""The end of a turn or a run: its answers and its marker, now or later if it never got to them."""

from __future__ import annotations

import time

from mailbox_vault.core import names, processes
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.failures import attempt
from mailbox_vault.hosts.events import MAIN, SUBAGENT, TEAMMATE
from mailbox_vault.mail import notices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mailbox_vault.core.location import Location
    from mailbox_vault.hosts.events import HookEvent

STOP_SECONDS = 8.5
"""Hosts allow a hook 10 s."""
_LOCK_SECONDS = 5
_SILENT_SECONDS = 24 * 3600
"""A run whose process cannot be checked is taken for dead after this long without a step."""


def stop(location: Location, event: HookEvent, run: runs.Run) -> None:
    if not run.settled and event.agent_id:
        from mailbox_vault.hooks.identity import identify
        from mailbox_vault.hooks.prompts import note_prompt

        identify(location, event, run)
        note_prompt(run, attempt(location, "task", lambda: event.host.task(event)) or "")
    run.active, run.cwd, run.due = True, event.cwd or run.cwd, run.kind != MAIN
    try:
        stored = _end_turn(location, run, event.answer, _LOCK_SECONDS)
        if run.due:
            _archive(location, run)
    finally:
        attempt(location, event.name, lambda: run.save(location))
    if stored and event.agent_id:
        attempt(location, event.name, lambda: _hand_to_session(location, event, stored))
    if run.kind == SUBAGENT or (run.kind == TEAMMATE and not event.answer):
        _mark_gone(location, run)


def end_session(location: Location, session: str, seconds: float) -> None:
    """Close the session's runs. Whatever there is no time for is left to a later sweep."""
    deadline = time.monotonic() + seconds
    own = [run for run in runs.everyone(location) if run.session == session]
    for listed in own:
        if listed.active:
            with runs.turn(location, listed.key):
                if run := runs.find(location, listed.key):
                    run.ended = True  # its process may live on, as it does after `/clear`
                    run.save(location)
    _close_all(location, own, deadline, lambda _: True)


def sweep(location: Location, seconds: float) -> None:
    """File what an earlier hook could not, and close the runs whose host has gone."""
    from mailbox_vault.hooks.unfiled import waiting

    def is_over(run: runs.Run) -> bool:
        alive = processes.is_alive(run.process)
        if alive is None:
            alive = time.time() - run.last_seen(location) < _SILENT_SECONDS
        return run.ended or not alive

    deadline = time.monotonic() + seconds
    if waiting(location):
        from mailbox_vault.hooks.capture import file_waiting

        attempt(location, "sweep", lambda: file_waiting(location, seconds))
    found = [run for run in runs.everyone(location) if run.due or is_over(run)]
    _close_all(location, found, deadline, is_over)


def _close_all(
    location: Location, found: list[runs.Run], deadline: float, is_over: Callable[[runs.Run], bool]
) -> None:
    from functools import partial

    def close(key: str) -> None:
        with runs.turn(location, key):
            run = runs.find(location, key)  # again, now that no other hook can be at it
            if not run:
                runs.remove(location, key)
                return
            is_present, is_done = run.active or run.kind != SUBAGENT, is_over(run)
            if run.active and (is_done or run.due):
                _end_turn(location, run, "", max(deadline - time.monotonic(), 0))
                _archive(location, run)
            if not is_done:
                run.save(location)
                return
            if is_present:
                _mark_gone(location, run)
            runs.retire(location, run)

    for listed in sorted(found, key=lambda run: (not (run.reports or run.sent), not run.active)):
        if time.monotonic() < deadline:
            attempt(location, "sweep", partial(close, listed.key))


def _end_turn(location: Location, run: runs.Run, last_message: str, timeout: float) -> list[str]:
    """File the turn's answers, and give the ids of the new ones."""
    # A teammate often sends the lead its report, and then only says that it has done so.
    # The block shows the last answer of a run, so what it sent goes last.
    both = (
        [last_message, run.sent] if outweighs(run.sent, last_message) else [run.sent, last_message]
    )
    texts = run.reports + ([run.handed_back] if run.handed_back else both)
    run.reports, run.handed_back, run.sent = [], "", ""
    # What `/mailbox` shows is memory already, and a copy would outlive a retraction.
    if not (run.keeps and any(texts)) or run.asked.startswith("/mailbox"):
        return []
    from mailbox_vault.hooks.capture import file

    stored = file(location, run, list(filter(None, texts)), timeout)
    run.left = run.left + [list(one) for one in stored]
    run.known = run.known + [id for id, _ in stored]
    return [id for id, _ in stored]


def outweighs(earlier: str, later: str) -> bool:
    """Whether the later text is only a postscript to the earlier."""
    return len(earlier) > 2 * len(later)


def _hand_to_session(location: Location, event: HookEvent, ids: list[str]) -> None:
    """The session has just read these reports, so it is not reminded of them."""
    if runs.find(location, event.session_key):
        with runs.turn(location, event.session_key):
            if session := runs.find(location, event.session_key):
                session.known += ids
                session.save(location)


def _archive(location: Location, run: runs.Run) -> None:
    if run.keeps and not run.anonymous:
        from mailbox_vault.memory.store.archive import archive

        mail = attempt(location, "mail", lambda: notices.open_mail(location, run.agent)) or []
        is_named = run.kind != MAIN or names.fold(run.agent) != names.LEAD
        run.marker = archive(
            location,
            run.agent,
            run.team,
            open_mail=mail,
            marker=run.marker or None,
            captured=len(run.left),
            if_changed_since=None if is_named or run.left else run.started,
        )
    run.active = run.due = False


def _mark_gone(location: Location, run: runs.Run) -> None:
    if run.anonymous:
        return
    others = (other for other in runs.everyone(location) if other.key != run.key)
    if not any(o.agent == run.agent and o.active and not o.ended for o in others):
        attempt(location, "presence", lambda: notices.mark_gone(location, run.agent))
