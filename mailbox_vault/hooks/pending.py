"""Whether a step has anything to do, judged without opening memory or mail.

`step` does each kind of work only if its test here says so, and `quiet` skips a step for which
none does. So a new kind of work needs a test here, and a place in `has_work`.
"""

from __future__ import annotations

import time

from mailbox_vault.core import names
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import HookEvent
from mailbox_vault.mail import addresses, change_token
from mailbox_vault.memory.formats.filenames import CONTEXT

_PRESENCE_SECONDS = 20
"""How often a busy agent is recorded as running, though no mail has changed."""


def has_work(location: Location, event: HookEvent, run: Run) -> bool:
    return (
        has_woken_or_moved(event, run)
        or has_report(event)
        or needs_introduction(run)
        or needs_search(event, run)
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
    return bool(new_files(event, run) or event.failures or run.search_retries)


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
    token = change_token.current(location, run.agent)
    return not token or token != run.mail_token
