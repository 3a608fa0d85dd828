"""Whether a step has anything to do, judged without opening memory or mail.

`step` does each kind of work only if its test here says so, and `quiet` skips a step for which
none does. So a new kind of work needs a test here, and a place in `has_work`.
"""

from __future__ import annotations

import os
import time

from mailbox_vault.core import names
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import Command, HookEvent
from mailbox_vault.mail import addresses, change_token
from mailbox_vault.memory.formats.filenames import CONTEXT
from mailbox_vault.memory.work import clues
from mailbox_vault.memory.work.tally import MISTAKES, Tally

_PRESENCE_SECONDS = 20
"""How often a busy agent is recorded as running, though no mail has changed."""


def has_work(location: Location, event: HookEvent, run: Run) -> bool:
    return (
        has_woken_or_moved(event, run)
        or has_report(event)
        or needs_introduction(run)
        or needs_search(event, run)
        or bool(new_edits(event, run))
        or is_flagged(location, run)
        or needs_logging(location, event, run)
        or has_changed_ledger(run)
        or has_changed_context(location, run)
        or needs_mail(location, run)
    )


def has_woken_or_moved(event: HookEvent, run: Run) -> bool:
    """Whether the run's record has the agent as idle, or in another folder."""
    return not run.active or event.cwd not in ("", run.cwd)


def has_report(event: HookEvent) -> bool:
    """Whether a report may have travelled in one of the step's tool calls."""
    return bool(event.handed_back or sent_to_lead(event))


def sent_to_lead(event: HookEvent) -> list[str]:
    return [text for recipient, text in event.sent if names.fold(recipient) in addresses.LEADERS]


def needs_introduction(run: Run) -> bool:
    """Whether it still lacks its spawn block, or we still lack its name and task."""
    return not (run.welcomed and run.identified)


def needs_search(event: HookEvent, run: Run) -> bool:
    """Whether there is a file, a failure or an earlier prompt to look up."""
    return bool(new_files(event, run) or errors(event) or run.search_retries)


def errors(event: HookEvent) -> list[Command]:
    """The commands that failed and said why, and those whose output may show an error anyway."""
    return [
        command
        for command in event.commands
        if command.output and (command.has_failed or clues.may_show_a_mistake(command))
    ]


def needs_logging(location: Location, event: HookEvent, run: Run) -> bool:
    """Whether the step adds to the run's log of work."""
    if not run.captures:
        return False
    has_changed_files = bool(new_edits(event, run)) or has_committed(event)
    return has_changed_files or has_telling_commands(location, event, run)


def has_committed(event: HookEvent) -> bool:
    return any("git commit" in one.text and not one.has_failed for one in event.commands)


def new_edits(event: HookEvent, run: Run) -> list[str]:
    return [file for file in dict.fromkeys(event.edited) if short_hash(file) not in run.edited]


def is_flagged(location: Location, run: Run) -> bool:
    """Whether another run has edited one of its files."""
    return os.path.exists(runs.flag_path(location, run.key))


def has_telling_commands(location: Location, event: HookEvent, run: Run) -> bool:
    """Whether a command may have failed, or may show what works, or that a mistake is none now."""
    if not event.commands:
        return False
    if run.watched_commands or errors(event) or any(map(clues.may_show_lint, event.commands)):
        return True
    for entry in Tally(location, MISTAKES).entries.values():
        for command in event.commands:
            if clues.may_have_words(command, entry.about["name"], entry.about["words"]):
                from mailbox_vault.memory.work.mistakes import Mistake

                if Mistake.from_json(entry.about).is_repeated_by(command):
                    return True
    return False


def new_files(event: HookEvent, run: Run) -> list[str]:
    """The event's files that have not yet been looked up for this run."""
    return [file for file in dict.fromkeys(event.files) if file not in run.files]


def has_changed_ledger(run: Run) -> bool:
    """Whether a finding that it was shown may have been withdrawn since."""
    return any(runs.stamp(path) != stamp for path, stamp in run.watched.items())


def has_changed_context(location: Location, run: Run) -> bool:
    """Whether anyone may have saved its mailbox's context since we last looked."""
    return runs.stamp(location.path(run.agent, CONTEXT)) != run.context_stamp


def needs_mail(location: Location, run: Run, *, has_new_task: bool = False) -> bool:
    """Whether to open the mail. That takes a sixth of a step, so it needs a reason."""
    if run.anonymous:
        return False
    is_recent = 0 <= time.time() - run.mail_time < _PRESENCE_SECONDS
    if has_new_task or not is_recent:
        return True
    token = change_token.current(location, run.mail_name)
    return not token or token != run.mail_token
