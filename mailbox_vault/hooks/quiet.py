"""The start of `mailbox hook`: it finishes a call that has nothing to do, and passes on the rest.

Most calls are such: a step that brings no news, or any event in a project with no vault.
"""

from __future__ import annotations

from mailbox_vault.core.location import Location
from mailbox_vault.hooks import pending, runs
from mailbox_vault.hooks.call import HookCall, serve
from mailbox_vault.hosts.events import STEP, HookEvent


def answer(arguments: list[str]) -> None:
    """Answer the event on standard input. This never raises."""
    serve(arguments, _respond)


def _respond(call: HookCall) -> str:
    if not call.needs_repair() and all(_finish_if_quiet(call.location, e) for e in call.events):
        return ""
    from mailbox_vault.hooks import dispatch

    return dispatch.respond(call)


def _finish_if_quiet(location: Location, event: HookEvent) -> bool:
    """If the event is a step with nothing to do, note that its run is alive and give True.

    This needs no lock, because a run's record is replaced whole and nothing in it is changed here.
    """
    if event.kind != STEP:
        return False
    run = runs.find(location, event.key)
    if not run or pending.has_work(location, event, run):
        return False
    try:
        run.touch(location)
    except OSError:
        return False  # the run has just been closed, or the vault is read-only
    return True
