"""What `doctor` says about the events that reach a project, or do not.

These are notes and not problems: a host that was never heard from may just not have been used.
"""

from __future__ import annotations

import time

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import one_line
from mailbox_vault.hooks import runs, switch
from mailbox_vault.hosts import every_host
from mailbox_vault.hosts.base import Host
from mailbox_vault.install import hook_entries
from mailbox_vault.install.target import has_plugin, project_folder, switch_of, targets_of

_RECENT_SECONDS = 7 * 24 * 3600
_NEVER_HEARD = (
    "{0} is set up, but no hook has arrived from it in this project yet. If you have started a "
    "session here since then, it had no memory: check that {0} loads our hooks, and that the "
    "manual's page on hosts lists its version."
)
_UNKNOWN_HOST = (
    "Events arrive from {0}, which runs another host's hooks. We do not know that host, so its "
    "sessions are told nothing and leave nothing. Its agents can still run `mailbox`, or use "
    "`mailbox mcp`."
)


def notes(location: Location) -> list[str]:
    if not location.exists():
        return []
    installed = {host: _readable_origins(host, location) for host in every_host()}
    acting = [
        host
        for host, its_origins in installed.items()
        if any(map(switch_of(host, location).lets_through, its_origins))
    ]
    found = [_NEVER_HEARD.format(host.title) for host in acting if not _was_heard(host, location)]
    if any(installed.values()) and not acting:
        found.append("Your hooks are off in this project. To switch them on: mailbox init")
    return found + _notes_about_unknown_host(location)


def origins(host: Host, location: Location) -> set[str]:
    """The origin of each of our hooks that the host calls in this project."""
    found = set()
    for target in targets_of(host, location):
        found |= {hook.origin for hook in hook_entries.hooks_of(target).values()}
    if has_plugin(host, location):
        found.add(switch.PLUGIN)
    return found


def _readable_origins(host: Host, location: Location) -> set[str]:
    try:
        return origins(host, location)
    except (MailboxError, OSError):
        return set()  # settings that cannot be read are reported as a problem


def _was_heard(host: Host, location: Location) -> bool:
    here = switch_of(host, location)
    if here.last_heard():
        return True
    if here.position():
        return False
    # An earlier release's set-up, whose only trace is in the records of its runs.
    recorded = runs.find_all(location) + runs.find_all(location, runs.PAST)
    return any(run.host == host.name for run in recorded)


def _notes_about_unknown_host(location: Location) -> list[str]:
    heard = switch.Switch(str(project_folder(location)), switch.UNKNOWN_HOST).last_heard()
    if not heard:
        return []
    when, sender = heard
    if time.time() - when > _RECENT_SECONDS:
        return []
    return [_UNKNOWN_HOST.format(one_line(sender))]
