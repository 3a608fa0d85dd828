"""Whose mailbox an agent uses."""

from __future__ import annotations

import re

from mailbox_vault.core import names, processes, settings
from mailbox_vault.core.errors import InvalidError, MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import one_line
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import HookEvent, Identity
from mailbox_vault.memory.store.mailboxes import Mailbox

_NAME_CHARS_READ = 1000
_NAME_BYTES = 150
_NUMBERED = r"(.+)-([2-9]|[1-9][0-9])"


def new_run(location: Location, host: Host, event: HookEvent) -> Run:
    run = Run(event.key)
    run.session = event.session
    run.cwd = event.cwd
    run.host = host.name
    run.captures = settings.Settings(location).may_keep()
    run.process = processes.describe(host.process_id(event))
    identify(location, host, event, run)
    return run


def identify(location: Location, host: Host, event: HookEvent, run: Run) -> None:
    """Set the run's kind, team and mailbox from what the host knows by now."""
    who = host.identify(event)
    name = _chosen_name(location, event, who)
    run.kind = who.kind
    run.agent_type = _storable(event.agent_type) or run.agent_type
    run.team = _storable(who.team or run.team)
    run.agent = mailbox_for(location, name or event.agent_type or names.LEAD)
    run.anonymous = who.built_in and not name and not _find_mailbox(location, run.agent).exists()
    if run.anonymous:
        run.session_mailbox = _session_mailbox(location, event)


def possible_mailboxes(host: Host, event: HookEvent) -> list[str]:
    """The mailboxes that the agent may turn out to use, judged without looking at the vault."""
    who = host.identify(event)
    given = [who.name, who.label, event.agent_type]
    if who.built_in or not event.agent_id:
        given.append(names.named_caller() or names.LEAD)
    legal = [_legal(name) for name in given if name]
    return legal + [re.sub(f"^{_NUMBERED}$", r"\1", name) for name in legal]


def _find_mailbox(location: Location, name: str) -> Mailbox:
    """The mailbox of that name, or a new one if the vault cannot be read: answers can wait."""
    try:
        return Mailbox(location, name)
    except (OSError, MailboxError):
        return Mailbox(location, name, folders=[])


def _chosen_name(location: Location, event: HookEvent, who: Identity) -> str:
    """The name that somebody gave the agent; empty if it has only a type."""
    name = who.name
    if not name and not event.agent_id:
        name = names.named_caller() or ""
    if not name and who.label and _find_mailbox(location, _legal(who.label)).exists():
        name = who.label
    return name


def _session_mailbox(location: Location, event: HookEvent) -> str:
    session = runs.find(location, event.session_key) if event.agent_id else None
    if session:
        return session.mailbox
    return mailbox_for(location, names.named_caller() or names.LEAD)


def mailbox_for(location: Location, name: str) -> str:
    """The name of the mailbox that an agent of this name uses, whether or not it exists yet."""
    if not _find_mailbox(location, name).exists() or names.fold(name) == names.EVERYONE:
        name = _legal(name)
    mailbox = _find_mailbox(location, name)
    if mailbox.exists():
        return mailbox.name
    # The host calls a second scout `scout-2`. Without a `worker`, `worker-2` was a chosen name.
    numbered = re.fullmatch(_NUMBERED, name)
    if numbered:
        first = _find_mailbox(location, numbered[1])
        if first.exists() or _is_running(location, first.name):
            return first.name
    return mailbox.name


def _is_running(location: Location, name: str) -> bool:
    return any(names.fold(run.agent) == names.fold(name) for run in runs.find_all(location))


def _legal(name: str) -> str:
    """A name that a mailbox may have: `plugin-agent` for `plugin:agent`, `agent-all` for `all`."""
    name = re.sub(f"[{re.escape(names.FORBIDDEN)}]", "-", _storable(name)).strip(". ")
    try:
        return names.check_new(name)
    except InvalidError:
        return f"agent-{name}"


def _storable(name: str) -> str:
    """The name on one short line, with secrets masked.

    A name that the vault refused would cost the agent its report.
    """
    if not name:
        return ""
    line = guard(names.clean(one_line(name[:_NAME_CHARS_READ])), "the name", redact=True)
    return line.encode()[:_NAME_BYTES].decode(errors="ignore")
