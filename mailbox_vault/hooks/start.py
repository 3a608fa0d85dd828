"""The start of an agent, or its return after a resume, a compaction or a `/clear`."""

from __future__ import annotations

from functools import partial

from mailbox_vault.core import processes
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import utf16_length
from mailbox_vault.hooks import background, sessions, step, vaults, welcome
from mailbox_vault.hooks.call import HOOK_SECONDS
from mailbox_vault.hooks.errors import Errors
from mailbox_vault.hooks.failures import attempt, attempt_within, set_deadline
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hooks.sweep import sweep
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import (
    CLEAR,
    COMPACT,
    CONTEXT_LIMIT,
    MAIN,
    NEW,
    RESUME,
    SUBAGENT,
    HookEvent,
)
from mailbox_vault.memory.sync import news as sync_news

_ADDRESS_SECONDS = 1.2


def prepare(location: Location, host: Host, event: HookEvent) -> None:
    """Do what comes before a start and needs no lock on its run."""
    # The sweep goes first, so that the block holds what it files, but not out of the block's time.
    sweep(location)
    set_deadline(HOOK_SECONDS)
    if not event.agent_id:
        attempt(location, "PATH", host.provide_command)


def start(location: Location, host: Host, event: HookEvent, run: Run) -> str:
    """Give the agent's spawn block, or after a resume only its news."""
    run.loaded = ""
    if run.welcomed and event.cause == NEW:
        return ""  # its first prompt came first, or our hooks are installed twice
    if event.cause in (COMPACT, CLEAR):
        run.forget_context()
    run.compacted = event.cause == COMPACT
    run.process = processes.describe(host.process_id(event))
    if run.kind != MAIN:
        run.active = True
    run.cwd = event.cwd or run.cwd
    vaults.follow(host, event, run)
    news = step.News(CONTEXT_LIMIT)
    try:
        find_address = partial(sessions.find_address, location, run)
        others = attempt_within(location, "presence", _ADDRESS_SECONDS, find_address)
        introduction = sessions.introduction(run, others or [])
        if run.welcomed and event.cause == RESUME:
            news.add(welcome.changes_since_start(location, run))
            news.add(step.corrections(location, run, news.room))
        else:
            reserve = utf16_length(introduction)
            news.add(welcome.spawn_block(location, host, event, run, reserve=reserve))
        news.add(introduction)
        prompt = step.take_prompt(location, run, event.prompt)
        step.add_memory(news, location, host, event, run, prompt, Errors([]))
        run.welcomed = True
    finally:
        attempt(location, event.name, lambda: run.save(location))
    # Until its first step, a subagent may be going by its type rather than its name.
    if not run.anonymous and (run.identified or run.kind != SUBAGENT):
        attempt_within(location, "presence", HOOK_SECONDS, lambda: step.mark_present(location, run))
    return news.text()


def keep_in_step(location: Location, event: HookEvent) -> str:
    """Start a sync if the user has asked for that, and give what they should know about syncing."""
    message = attempt(location, "sync", lambda: sync_news.take(location))
    attempt(location, "sync", lambda: background.start_sync(location))
    if not message and event.cause != COMPACT:
        day = attempt(location, "sync", lambda: sync_news.last_day_if_behind(location))
        if day:
            message = (
                f"the team's memory was last synced on {day}, and you have fetched code since. "
                "Run `mailbox sync`, or once `mailbox init --auto-sync`."
            )
    return f"mailbox-vault: {message}" if message else ""
