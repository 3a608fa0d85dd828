"""Whose mailbox an agent uses."""

from __future__ import annotations

import re

from mailbox_vault.core import names, processes
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import one_line
from mailbox_vault.hooks import runs
from mailbox_vault.memory.store.mailboxes import Mailbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location
    from mailbox_vault.hosts.events import HookEvent


def new_run(location: Location, event: HookEvent) -> runs.Run:
    run = runs.Run(event.key)
    run.session, run.cwd, run.host = event.session, event.cwd, event.host.name
    run.process = processes.describe(event.host.process_id(event))
    identify(location, event, run)
    return run


def identify(location: Location, event: HookEvent, run: runs.Run) -> None:
    who = event.host.identify(event)
    name = who.name or (not event.agent_id and names.named_caller()) or ""
    if not name and who.label and Mailbox(location, _legal(who.label)).exists():
        name = who.label
    run.kind, run.team = who.kind, _storable(who.team or run.team)
    run.agent = _mailbox_for(location, name or event.agent_type or names.LEAD)
    run.anonymous = who.built_in and not name and not Mailbox(location, run.agent).exists()
    if run.anonymous:
        session = runs.find(location, event.session_key) if event.agent_id else None
        run.home = session.mailbox if session else _mailbox_for(location, _own_name())


def _own_name() -> str:
    return names.named_caller() or names.LEAD


def _mailbox_for(location: Location, name: str) -> str:
    if not Mailbox(location, name).exists() or names.fold(name) == names.EVERYONE:
        name = _legal(name)
    mailbox = Mailbox(location, name)
    # The host calls a second scout `scout-2`. Without a `worker`, `worker-2` was a chosen name.
    if not mailbox.exists() and (twin := re.fullmatch(r"(.+)-([2-9]|[1-9][0-9])", name)):
        first = Mailbox(location, twin[1])
        running = (names.fold(run.agent) for run in runs.everyone(location))
        if first.exists() or names.fold(first.name) in running:
            return first.name
    return mailbox.name


def _legal(name: str) -> str:
    """`plugin:agent` becomes `plugin-agent`, and the reserved `all` becomes `agent-all`."""
    name = re.sub(f"[{re.escape(names.FORBIDDEN)}]", "-", _storable(name)).strip(". ")
    try:
        return names.check_new(name)
    except InvalidError:
        return f"agent-{name}"


def _storable(name: str) -> str:
    """A name that the vault refused would cost the agent its report."""
    if not name:
        return ""
    from mailbox_vault.core.secrets import guard

    line = guard(names.clean(one_line(name[:1000])), "the name", redact=True)
    return line.encode()[:150].decode(errors="ignore")
