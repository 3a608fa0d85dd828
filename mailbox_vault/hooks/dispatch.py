"""Passing each event that has work to do to the module for its kind, with its run locked.

Each of those modules is imported only for its own events, because the agent is waiting.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.call import HOOK_SECONDS, HookCall, serve
from mailbox_vault.hooks.failures import log, set_deadline
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import COMPACTED, END, RESUME, START, STOP, HookEvent

_REPAIR_SECONDS = 1.5
_STOP_SECONDS = 8.5
"""Hosts allow a hook 10 s."""


def answer(arguments: list[str], data: bytes | None = None, message: str = "") -> None:
    """Answer the event in `data`, or else on standard input. This never raises.

    `message` is for the user. `quiet.answer` is quicker where there is no data and no message.
    """
    serve(arguments, lambda call: respond(call, message), data)


def respond(call: HookCall, message: str = "") -> str:
    """Handle the call's events, and give the hook's output for the last of them."""
    if call.needs_repair():
        _repair(call.location)
    output = ""
    for event in call.events:
        call.stage = event.name
        output = handle(call.location, call.host, event, message)
    return output


def handle(location: Location, host: Host, event: HookEvent, message: str = "") -> str:
    """Do the work of one event, and give the hook's output for it."""
    context = ""
    if event.kind == START:
        context = _start(location, host, event)
    elif event.kind == END:
        _end(location, event)
    elif runs.find(location, event.key) or host.is_agent(event):
        if event.kind == STOP:
            message = _stop(location, host, event) or message
        elif event.kind == COMPACTED:
            _note_compaction(location, host, event)
        else:
            context = _step(location, host, event)
    return host.answer(event, context, message)


def _repair(location: Location) -> None:
    from mailbox_vault.memory.backup.auto_restore import repair

    repair(location, timeout=_REPAIR_SECONDS)
    set_deadline(HOOK_SECONDS)


def _start(location: Location, host: Host, event: HookEvent) -> str:
    from mailbox_vault.hooks import start

    start.prepare(location, host, event)
    with _lock_if_possible(location, event):
        return start.start(location, host, event, _load_run(location, host, event))


def _step(location: Location, host: Host, event: HookEvent) -> str:
    from mailbox_vault.hooks.step import step

    with runs.lock_run(location, event.key):
        return step(location, host, event, _load_run(location, host, event))


def _stop(location: Location, host: Host, event: HookEvent) -> str:
    """File the turn's answers. Gives a warning for the user if that failed."""
    from mailbox_vault.hooks import stop

    set_deadline(_STOP_SECONDS)
    with _lock_if_possible(location, event):
        return stop.stop(location, host, event, _load_run(location, host, event))


def _end(location: Location, event: HookEvent) -> None:
    from mailbox_vault.hooks.sweep import end_session

    end_session(location, event.session)


def _note_compaction(location: Location, host: Host, event: HookEvent) -> None:
    """See that the agent gets its spawn block again at its next event."""
    with runs.lock_run(location, event.key):
        run = _load_run(location, host, event)
        run.forget_context()
        run.welcomed = False
        run.compacted = True
        run.save(location)


def _lock_if_possible(location: Location, event: HookEvent) -> AbstractContextManager[None]:
    """The run's lock, or no lock if the vault cannot be written.

    Such a vault can still be read at a start, and at a stop the report can wait elsewhere.
    """
    try:
        return runs.lock_run(location, event.key)
    except (OSError, MailboxError) as error:
        log(location, event.name, error)
        return nullcontext()


def _load_run(location: Location, host: Host, event: HookEvent) -> Run:
    """The event's run: a running one, the one that a resumed session goes on with, or a new one."""
    run = runs.find(location, event.key)
    if not run and event.cause == RESUME:
        run = runs.find(location, event.key, runs.PAST)
    if not run:
        from mailbox_vault.hooks.identity import new_run  # it loads the secret rules

        return new_run(location, host, event)
    run.captures = runs.mode() == "on"
    if event.kind == START:
        run.ended = False
    return run
