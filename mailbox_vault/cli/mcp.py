"""The verb that starts the MCP server."""

from __future__ import annotations

import os
import sys
from typing import Annotated

from mailbox_vault.cli.output import notice
from mailbox_vault.cli.serve import (
    LOOPBACK,
    AlwaysJsonOption,
    HostOption,
    PortOption,
    listening_address,
    server_extra,
)
from mailbox_vault.cli.verb import Invocation, Option, UsageError, Verb, verb
from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import locate
from mailbox_vault.mail import drafts, roster
from mailbox_vault.mail.store.store import Store

_ALL_FAMILIES = "memory,mailbox,mail"
_SWITCH_VALUES = {"true": True, "1": True, "false": False, "0": False}
# Going on without one of these would serve another identity or project, or serve everybody.
_NEVER_BLANK = ("--actor", "--as", "--project-root", "--vault", "--token")
_EXIT_STORE_UNAVAILABLE = 3


def _usable_arguments(declared: Verb, arguments: list[str]) -> list[str]:
    """Read a command line as WrongStack's server does: warn of what cannot be used, and drop it."""
    options = declared.options()
    switches = {"--help", *(flag for flag, option in options.items() if option.is_switch)}
    usable: list[str] = []
    for flag, value in _flags_and_values(arguments, switches):
        if flag in switches:
            usable = [other for other in usable if other != flag]
            if _is_switched_on(flag, value):
                usable.append(flag)
        elif flag not in options:
            notice(f"ignoring {flag}, which is no option. See: mailbox mcp --help")
        elif value and value.strip():
            usable.append(f"{flag}={value}")
        elif flag in _NEVER_BLANK:
            raise UsageError(f"{flag} needs a value.")
        else:
            notice(f"ignoring {flag}, which has no value.")
    return usable


def _flags_and_values(arguments: list[str], switches: set[str]) -> list[tuple[str, str | None]]:
    """Pair each flag with the value after its `=` or in the next argument, or with None."""
    rest = ["--help" if argument == "-h" else argument for argument in arguments]
    pairs: list[tuple[str, str | None]] = []
    while rest:
        flag, equals, value = rest.pop(0).partition("=")
        if equals:
            pairs.append((flag, value))
        elif rest and _is_value(rest[0], after_switch=flag in switches):
            pairs.append((flag, rest.pop(0)))
        else:
            pairs.append((flag, None))
    return pairs


def _is_value(argument: str, *, after_switch: bool) -> bool:
    # A switch takes a value too, or `--admin false` would grant what it means to refuse.
    if after_switch:
        return argument.lower() in _SWITCH_VALUES
    return not argument.startswith("--")


def _is_switched_on(flag: str, value: str | None) -> bool:
    if value is None:
        return True
    if value.lower() not in _SWITCH_VALUES:
        notice(f"{flag} is off: its value must be true, false, 1 or 0.")
        return False
    return _SWITCH_VALUES[value.lower()]


@verb(shared=["--vault"], tidy=_usable_arguments)
def mcp(
    call: Invocation,
    actor: Annotated[
        str | None,
        Option(
            "--actor --as ID",
            "Who every call is from. Default: MAILBOX_MCP_AGENT_ID, else as for `send`.",
        ),
    ] = None,
    project_root: Annotated[
        str | None, Option("--project-root PATH", "The project. Default: the current folder.")
    ] = None,
    writable: Annotated[bool, Option("--writable", "Add the tools that write.")] = False,
    admin: Annotated[bool, Option("--admin", "Also all mail, purging and credentials.")] = False,
    tools: Annotated[
        str, Option("--tools LIST", "The families of tools to offer.")
    ] = _ALL_FAMILIES,
    session_id: Annotated[
        str | None, Option("--session-id ID", "For @session mail. Default: mcp-PID.")
    ] = None,
    name: Annotated[str | None, Option("--name TEXT", "Shown in presence.")] = None,
    role: Annotated[
        str | None, Option("--role TEXT", "leader also gets leaders-only mail.")
    ] = None,
    http: Annotated[bool, Option("--http/--stdio", "The transport.")] = False,
    host: HostOption = LOOPBACK,
    port: PortOption = 0,
    token: Annotated[
        str | None, Option("--token TEXT", "Bearer token for HTTP. Default: WRONGSTACK_MCP_TOKEN.")
    ] = None,
    as_json: AlwaysJsonOption = False,
) -> None:
    """Offer memory and mail as MCP tools."""
    families = _parse_families(tools)
    project_root = _check_project_root(project_root)
    with server_extra("mcp"):
        from mailbox_vault.server import listening

    host = listening_address(host)
    token = _choose_token(token)
    if http and not listening.is_loopback(host):
        if not token:
            raise UsageError(
                f"other machines can reach {host}: set WRONGSTACK_MCP_TOKEN or give --token."
            )
        notice(listening.exposure_warning(host))
    store = _open_store(call.path, project_root, needs_mail=families != {"memory"})

    named = names.named_caller(actor or os.environ.get("MAILBOX_MCP_AGENT_ID"))
    if not named and families == {"mail"}:
        named = "workspace"  # as in mailbox-mcp
    actor = drafts.accept_address(named, "the actor") if named else roster.identify(None)
    with server_extra("mcp"):  # after the checks, as the SDK takes a second to import
        from mailbox_vault.server.mcp import http as over_http
        from mailbox_vault.server.mcp import stdio
        from mailbox_vault.server.mcp.identity import ServerIdentity, Tier
        from mailbox_vault.server.mcp.server import create_server

    if admin:
        tier, rights = Tier.ADMIN, "admin"
    elif writable:
        tier, rights = Tier.WRITE, "writable"
    else:
        tier, rights = Tier.READ, "read-only"
    identity = ServerIdentity(
        store=store,
        actor=actor,
        author=named or names.LEAD,
        session=drafts.accept_address(session_id or f"mcp-{os.getpid()}", "the session"),
        name=name or actor,
        role=role.strip() if role else role,
        tier=tier,
    )
    server = create_server(identity, families)

    def report_ready(where: str) -> None:
        notice(f"MCP server ready for {actor} ({rights}, {store.location.root}) on {where}")

    if http:
        over_http.serve(server, host, port, token, report_ready, identity.stopping.set)
    else:
        report_ready("stdio")
        stdio.serve(server)


def _parse_families(listed: str) -> set[str]:
    families = {family.strip() for family in listed.split(",")} - {""}
    if not families or not families.issubset(_ALL_FAMILIES.split(",")):
        raise UsageError(f"--tools takes one or more of: {_ALL_FAMILIES}.")
    return families


def _check_project_root(given: str | None) -> str | None:
    """Give `--project-root` with `~` expanded, and refuse it if it is no folder."""
    if not given:
        return given
    folder = os.path.expanduser(given)
    if not os.path.isdir(folder):
        raise UsageError(f"--project-root {folder} is not a folder.")
    return folder


def _choose_token(given: str | None) -> str | None:
    inherited = os.environ.get("WRONGSTACK_MCP_TOKEN", "").strip()
    if given:
        overrides = "overrides WRONGSTACK_MCP_TOKEN and " if inherited else ""
        notice(f"--token {overrides}shows in the list of processes. WRONGSTACK_MCP_TOKEN does not.")
    return (given or inherited).strip() or None


def _open_store(vault: str | None, project_root: str | None, *, needs_mail: bool) -> Store:
    """Find the vault's mail, and exit at once if tools need it and it cannot be read."""
    try:
        store = Store(locate(vault, start=project_root))
        if needs_mail:
            store.last_event()
    except MailboxError as error:
        notice(str(error))
        sys.exit(_EXIT_STORE_UNAVAILABLE)
    return store
