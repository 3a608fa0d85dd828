"""Which hosts' events reach a project and which do not, for `doctor`, `status` and `why`."""

from __future__ import annotations

import time

from mailbox_vault.core import settings
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import one_line
from mailbox_vault.hooks import runs, switch
from mailbox_vault.hosts import every_host
from mailbox_vault.hosts.base import Host
from mailbox_vault.install import hook_entries
from mailbox_vault.install.target import (
    effective_setting,
    has_plugin,
    project_folder,
    switch_of,
    targets_of,
)
from mailbox_vault.memory.store.mailboxes import Mailbox

ON, OFF, DISABLED, BROKEN = "on", "off", "disabled", "broken"
"""The states of a host's hooks. `OFF` is our own switch, and `DISABLED` is the host's."""

_SET_TO_OFF = (
    f"{settings.HOOKS} is off, so agents are told nothing here. "
    f"To switch hooks on: git config {settings.HOOKS} on"
)
_RECENT_SECONDS = 7 * 24 * 3600
_NEVER_HEARD = (
    "{0} is set up, but no hook has arrived from it in this project yet. If you have started a "
    "session here since then, it had no memory: check that {0} loads our hooks, and that "
    "docs/reference/hosts.md lists its version."
)
_UNKNOWN_HOST = (
    "Events arrive from {0}, which runs another host's hooks. We do not know that host, so its "
    "sessions are told nothing and leave nothing. Its agents can still run `mailbox`, or use "
    "`mailbox mcp`."
)


def notes(location: Location) -> list[str]:
    """What `doctor` mentions. These are no problems: a host may just not have been used."""
    if not location.exists():
        return []
    states = {host: state_of(host, location) for host in every_host()}
    acting = [host for host, state in states.items() if state == ON]
    found = []
    if settings.Settings(location).mode_of_project() == settings.OFF:
        found.append(_SET_TO_OFF)
    else:
        unheard = [host for host in acting if not last_heard(host, location)]
        found += [_NEVER_HEARD.format(host.title) for host in unheard]
    if set(filter(None, states.values())) == {OFF}:
        found.append("Your hooks are off in this project. To switch them on: mailbox init")
    return found + _notes_about_unknown_host(location)


def reasons_for_silence(location: Location) -> list[str]:
    """What in the set-up keeps agents from being told all that they could be, with the remedy."""
    found = [f"{message} {remedy}" for message, remedy in wrong_settings(location)]
    if settings.Settings(location).mode_of_project() == settings.OFF:
        found.append(_SET_TO_OFF)
    if settings.mode_of_environment() == settings.OFF:
        found.append(f"{settings.HOOKS_VARIABLE} is off, so a host started here is told nothing.")
    if not any(state_of(host, location) == ON for host in every_host()):
        found.append("No host's hooks act here, so agents are told nothing. See: mailbox status")
    return found


def wrong_settings(location: Location) -> list[tuple[str, str]]:
    """Each of our settings that is misspelt, or seems to be, with its remedy."""
    chosen = settings.Settings(location)
    found = chosen.mistakes()
    for name in chosen.independent():
        meant = Mailbox(location, name).suggestion()
        if meant:
            message = f"{settings.INDEPENDENT} names {name}, which has no mailbox."
            found.append((message, f"If you meant {meant}, correct it: git config --edit"))
    return found


def state_of(host: Host, location: Location) -> str:
    """Whether our hooks act for the host in this project. It is empty if it has none."""
    try:
        can_run = origins(host, location)
    except (MailboxError, OSError):
        return BROKEN
    if not can_run:
        return ""
    acting = list(filter(switch_of(host, location).lets_through, can_run))
    if not acting:
        return OFF
    if has_hooks_disabled(host, location):
        return DISABLED
    return ON if any(can_run[origin] for origin in acting) else BROKEN


def origins(host: Host, location: Location) -> dict[str, bool]:
    """The origin of each of our hooks that the host calls here, and whether they can run."""
    found: dict[str, bool] = {}
    for target in targets_of(host, location):
        for hook in hook_entries.hooks_of(target).values():
            found[hook.origin] = found.get(hook.origin) or hook.can_run()
    if has_plugin(host, location):
        found[switch.PLUGIN] = True
    return found


def has_hooks_disabled(host: Host, location: Location) -> bool:
    """Whether the host's own settings switch all hooks off."""
    keys, off = host.off_switch
    return bool(keys) and effective_setting(targets_of(host, location), *keys) == off


def last_heard(host: Host, location: Location) -> float | None:
    """When a session of the host last started here, or ended a turn."""
    here = switch_of(host, location)
    heard = here.last_heard()
    if heard:
        return heard[0]
    if here.position():
        return None
    # An earlier release's set-up, whose only trace is in the records of its runs.
    seen = [
        run.last_seen(location, folder)
        for folder in (runs.RUNNING, runs.PAST)
        for run in runs.find_all(location, folder)
        if run.host == host.name
    ]
    return max(seen, default=None)


def _notes_about_unknown_host(location: Location) -> list[str]:
    heard = switch.Switch(str(project_folder(location)), switch.UNKNOWN_HOST).last_heard()
    if not heard:
        return []
    when, sender = heard
    if time.time() - when > _RECENT_SECONDS:
        return []
    return [_UNKNOWN_HOST.format(one_line(sender))]
