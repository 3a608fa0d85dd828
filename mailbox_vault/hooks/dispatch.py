"""`mailbox hook`: one event in, perhaps some context out, and never a failure."""

from __future__ import annotations

import os
import sys

from mailbox_vault import hosts
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location, locate
from mailbox_vault.core.text import units
from mailbox_vault.hooks import runs, step
from mailbox_vault.hooks.failures import OutOfTime, allow, attempt, is_first_warning, log
from mailbox_vault.hosts import events
from mailbox_vault.hosts.events import (
    CLEAR,
    COMPACT,
    COMPACTED,
    CONTEXT_LIMIT,
    END,
    MAIN,
    NEW,
    RESUME,
    START,
    STOP,
    SUBAGENT,
    HookEvent,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from mailbox_vault.hosts.base import Host

_SECONDS = 5
_END_SECONDS = 1.2
"""Claude Code gives all the hooks for a session's end 1.5 s between them."""
_SWEEP_SECONDS = 1.5


def answer(arguments: list[str], data: bytes | None = None, message: str = "") -> None:
    """Answer the event in `data`, or else on standard input. Unknown arguments are ignored.

    `message` is for the user.
    """
    try:
        allow(_SECONDS)
        if runs.mode() == "off":
            sys.stdin.buffer.read(events.MOST_BYTES)  # or the host would write to a closed pipe
            return
        if vault := _option(arguments, "--vault"):
            os.environ["MAILBOX_VAULT"] = vault
        sys.stdout.write(_output(_option(arguments, "--host"), data, message))
        sys.stdout.flush()
    except BaseException:
        pass  # there is no vault to log this in, or no host left to tell
    finally:
        allow(0)


def _option(arguments: list[str], flag: str) -> str:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word.partition("=")[0] == flag:
            return word.partition("=")[2] or following
    return ""


def _output(host_name: str, data: bytes | None, message: str) -> str:
    what = "input"
    payload: events.Payload = {}
    try:
        payload = events.parse(data or sys.stdin.buffer.read(events.MOST_BYTES + 1))
        host = hosts.sender(host_name, payload)
        location = locate(start=host.project(payload), work=events.text_of(payload, "cwd") or None)
        output = ""
        _repair(location, payload, host)
        for event in host.events(payload, location.state("hosts")) if location.exists() else []:
            what = event.name
            context, warning = handle(location, event)
            output = host.answer(event, context, warning or message)
        return output
    except (Exception, OutOfTime) as error:
        allow(0.25)
        location = locate(start=hosts.sender(host_name, payload).project(payload))
        if location.exists():
            log(location, what, error)
        return ""


def _repair(location: Location, payload: events.Payload, host: Host) -> None:
    """Bring back what git took from an untracked vault: at a start, or if all of it is gone."""
    is_start = host.kinds.get(events.text_of(payload, "hook_event_name")) == START
    if (is_start or not location.exists()) and location.is_untracked():
        from mailbox_vault.memory.backup.auto_restore import repair

        repair(location, timeout=_SWEEP_SECONDS)
        allow(_SECONDS)


def handle(location: Location, event: HookEvent) -> tuple[str, str]:
    """The text for the agent and the message for the user, either of which may be empty."""
    if event.kind == START:
        return _start(location, event), ""
    if event.kind == END:
        from mailbox_vault.hooks.stop import end_session

        allow(_END_SECONDS)
        end_session(location, event.session, _END_SECONDS * 2 / 3)
        return "", ""
    if not runs.find(location, event.key) and not event.host.is_agent(event):
        return "", ""
    if event.kind == STOP:
        return "", _stop(location, event)
    with runs.turn(location, event.key):
        run = _run(location, event)
        if event.kind != COMPACTED:
            return step.step(location, event, run), ""
        run.forget_context()
        run.welcomed, run.compacted = False, True
        run.save(location)
    return "", ""


def _stop(location: Location, event: HookEvent) -> str:
    from mailbox_vault.core import program
    from mailbox_vault.hooks.capture import NotFiledError
    from mailbox_vault.hooks.stop import STOP_SECONDS, stop

    allow(STOP_SECONDS)
    try:
        with _turn(location, event):
            stop(location, event, _run(location, event))
    except NotFiledError as error:
        log(location, event.name, error)
        if event.host.reaches_user(event) and is_first_warning(location, event.session):
            return f"mailbox-vault: {error} See: {program.for_agents()} doctor"
    return ""


def _start(location: Location, event: HookEvent) -> str:
    from mailbox_vault.core import processes
    from mailbox_vault.hooks import start

    _sweep(location)
    if not event.agent_id:
        attempt(location, "PATH", event.host.lend_command)
    with _turn(location, event):
        run = _run(location, event)
        if run.welcomed and event.cause == NEW:
            return ""  # its first prompt came first, or our hooks are installed twice
        if event.cause in (COMPACT, CLEAR):
            run.forget_context()
        run.compacted = event.cause == COMPACT
        run.process = processes.describe(event.host.process_id(event))
        run.active = run.active or run.kind != MAIN
        try:
            if run.welcomed and event.cause == RESUME:
                told = [start.resume(location, run)]
                told.append(step.corrections(location, run, CONTEXT_LIMIT - units(told[0]) - 2))
            else:
                told = [start.welcome(location, event, run)]
            room = CONTEXT_LIMIT - units(told[0]) - 2
            told += step.memory_for(location, event, run, event.prompt, room)
            run.welcomed = True
        finally:
            attempt(location, event.name, lambda: run.save(location))
    # Until its first step, a subagent may be going by its type rather than its name.
    if not run.anonymous and (run.settled or run.kind != SUBAGENT):
        step.mark_present(location, run)
    return "\n\n".join(filter(None, told))


def _turn(location: Location, event: HookEvent) -> AbstractContextManager[None]:
    """A vault that cannot be written can still be read, and a report can wait elsewhere."""
    try:
        return runs.turn(location, event.key)
    except (OSError, MailboxError) as error:
        from contextlib import nullcontext

        log(location, event.name, error)
        return nullcontext()


def _sweep(location: Location) -> None:
    """Before the block is made, so that it holds what the sweep files; but not at its expense."""
    from mailbox_vault.hooks.stop import sweep

    try:
        allow(_SWEEP_SECONDS)
        attempt(location, "sweep", lambda: sweep(location, _SWEEP_SECONDS * 2 / 3))
    except OutOfTime as error:
        log(location, "sweep", error)
    allow(_SECONDS)


def _run(location: Location, event: HookEvent) -> runs.Run:
    """The event's run: a running one, the one that a resumed session goes on with, or a new one."""
    run = runs.find(location, event.key)
    if not run and event.cause == RESUME:
        run = runs.find(location, event.key, runs.PAST)
    if not run:
        from mailbox_vault.hooks.identity import new_run

        return new_run(location, event)
    run.keeps = runs.mode() == "on"
    run.ended = run.ended and event.kind != START
    return run
