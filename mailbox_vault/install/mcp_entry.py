"""Registering `mailbox mcp` with a host.

`servers` is the host's file of MCP servers. `hooks` is its file of hooks, in which some hosts want
a server approved.
"""

from __future__ import annotations

import json
import re

from mailbox_vault.core import program
from mailbox_vault.install.settings import Settings
from mailbox_vault.install.target import Target

# Matches in JSON whether `mcp` is the command's next word or begins a list of arguments.
_OUR_COMMAND = re.compile(r'mailbox(_vault|\.exe)?", \[?"mcp"')


def is_registered(servers: Settings, target: Target) -> bool:
    """Whether the server of our name is there, and runs `mailbox mcp`."""
    entry = servers.get(target.host.servers_key, program.NAME)
    if not isinstance(entry, dict):
        return False
    command = json.dumps([entry.get("command"), entry.get("args")], default=str)
    return bool(_OUR_COMMAND.search(command))


def add(servers: Settings, hooks: Settings, target: Target, vault: str | None) -> None:
    """Register the server, or bring its command up to date."""
    host = target.host
    earlier = servers.get(host.servers_key, program.NAME)
    if earlier is not None and not is_registered(servers, target):
        servers.refuse(f'another MCP server is already called "{program.NAME}"')
    words = [*program.words(), "mcp", "--writable"]
    if vault:
        words += ["--vault", vault]
    entry = servers.ensure_table(host.servers_key, program.NAME)
    for key, value in host.server_entry(words).items():
        if key not in entry or key in ("command", "args"):  # the rest is the user's to change
            entry[key] = value
    for keys, name in host.server_approvals(in_project=bool(target.project)):
        approved = hooks.ensure_list(*keys)
        if name not in approved:
            approved.append(name)


def remove(servers: Settings, hooks: Settings, target: Target) -> None:
    servers.remove(target.host.servers_key, program.NAME)
    for keys, name in target.host.server_approvals(in_project=bool(target.project)):
        approved = hooks.get(*keys)
        if isinstance(approved, list):
            hooks.keep_only([other for other in approved if other != name], *keys)
