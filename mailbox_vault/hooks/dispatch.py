"""Passing each event that has work to do to the module for its kind, with its run locked.

Each of those modules is imported only for its own events, because the agent is waiting.
"""

from __future__ import annotations

import time
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from mailbox_vault.core import settings, system
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import cost, runs
from mailbox_vault.hooks.call import HOOK_SECONDS, HookCall, serve
from mailbox_vault.hooks.failures import (
    attempt,
    attempt_within,
    log,
    set_deadline,
    take_warnings,
    warn,
)
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import COMPACTED, END, RESUME, START, STOP, HookEvent

_REPAIR_SECONDS = 1.5
"""After this long, a repair begins no further file."""
_LONGEST_REPAIR_SECONDS = 2.5
_REPAIR_AT_END_SECONDS = 0.3
_STOP_SECONDS = 8.5
"""Hosts allow a hook 10 s."""
_UNFINISHED = "some memory may be missing, because the repair from safety copies is unfinished:"


def answer(arguments: list[str], data: bytes | None = None, message: str = "") -> None:
    """Answer the event in `data`, or else on standard input. This never raises.

    `message` is for the user. `quiet.answer` is quicker where there is no data and no message.
    """
    serve(arguments, lambda call: respond(call, message), data)


def respond(call: HookCall, message: str = "") -> str:
    """Handle the call's events, and give the hook's output for the last of them."""
    started = time.monotonic()
    location = call.location
    if call.kind() in (START, STOP):
        call.switch.note_heard()
    if call.kind() != END and call.needs_repair():
        _repair(call)
    output = ""
    for event in call.events:
        call.event = event
        if event.kind == STOP:
            set_deadline(max(_STOP_SECONDS - (time.monotonic() - started), 1))
        if event is call.events[-1]:
            output = handle(location, call.host, event, message)
        else:
            _work(location, call.host, event)
    return output


def handle(location: Location, host: Host, event: HookEvent, message: str = "") -> str:
    """Do the work of one event, and give the hook's output for it."""
    context, loaded = _work(location, host, event)
    if context:
        cost.note(location, event.session_key, context)
    receipt = sync_news = ""
    if event.kind == START and not event.agent_id:
        from mailbox_vault.hooks.start import keep_in_step

        sync_news = keep_in_step(location, event)
        mistakes = [" ".join(mistake) for mistake in settings.Settings(location).mistakes()]
        if mistakes:
            warn("settings", " ".join(mistakes))
        if loaded:
            receipt = f"mailbox-vault loaded {loaded} (about {cost.Cost(context).tokens:,} tokens)."
    messages = filter(None, [message, take_warnings(host, event), sync_news])
    return host.answer(event, context, "\n".join(messages), receipt)


def _work(location: Location, host: Host, event: HookEvent) -> tuple[str, str]:
    """Do the work of one event. Give what the agent is to be told, and what a start has loaded."""
    if event.kind == START:
        return _start(location, host, event)
    if event.kind == END:
        with system.OneFlush(location.root):
            _end(location, event)
    elif runs.find(location, event.key) or host.is_agent(event):
        if event.kind == STOP:
            return _stop(location, host, event), ""
        if event.kind != COMPACTED:
            return _step(location, host, event), ""
        _note_compaction(location, host, event)
    return "", ""


def _repair(call: HookCall) -> None:
    """Put back what git took, as far as there is time, and warn if some is still missing."""
    from mailbox_vault.memory.backup.auto_restore import repair

    def agents() -> list[str]:
        from mailbox_vault.hooks.identity import possible_mailboxes

        return [name for event in call.events for name in possible_mailboxes(call.host, event)]

    def on_unfinished(cause: str) -> None:
        log(location, "repair", MailboxError(cause))
        warn("repair", f"{_UNFINISHED} {cause}")

    location = call.location
    job = partial(
        repair, location, None, _REPAIR_SECONDS, agents=agents, on_unfinished=on_unfinished
    )
    if attempt_within(location, "repair", _LONGEST_REPAIR_SECONDS, job) is None:
        warn("repair", f"{_UNFINISHED} it was cut short.")
    set_deadline(HOOK_SECONDS)


def _start(location: Location, host: Host, event: HookEvent) -> tuple[str, str]:
    """Give what the agent is to be told, and what memory that holds."""
    from mailbox_vault.hooks import start

    start.prepare(location, host, event)
    with _lock_if_possible(location, event):
        run = _load_run(location, host, event)
        return start.start(location, host, event, run), run.loaded


def _step(location: Location, host: Host, event: HookEvent) -> str:
    from mailbox_vault.hooks.step import step

    with runs.lock_run(location, event.key):
        return step(location, host, event, _load_run(location, host, event))


def _stop(location: Location, host: Host, event: HookEvent) -> str:
    from mailbox_vault.hooks import stop

    with _lock_if_possible(location, event):
        return stop.stop(location, host, event, _load_run(location, host, event))


def _end(location: Location, event: HookEvent) -> None:
    """Close the session's runs, start a sync, and give every edit by hand its safety copy."""
    from mailbox_vault.hooks.background import start_sync
    from mailbox_vault.hooks.sweep import end_session

    try:
        end_session(location, event.session)
    finally:
        attempt(location, "sync", lambda: start_sync(location))
    if location.is_untracked():
        from mailbox_vault.memory.backup.auto_restore import repair

        repair(location, timeout=_REPAIR_AT_END_SECONDS, thorough=True)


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
    run.captures = settings.Settings(location).may_keep()
    if event.kind == START:
        run.ended = False
    return run
