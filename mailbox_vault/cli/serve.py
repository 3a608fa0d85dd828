"""The verb that starts the HTTP bridge and the dashboard."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from mailbox_vault.cli.output import notice, say
from mailbox_vault.cli.verb import Invocation, Option, verb
from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import locate

LOOPBACK = "127.0.0.1"

HostOption = Annotated[str, Option("--host ADDRESS", "Where to listen.")]
PortOption = Annotated[int, Option("--port N", "0: any free port.", within=(0, 65535))]
AlwaysJsonOption = Annotated[bool, Option("--json", hidden=True)]


def listening_address(host: str) -> str:
    """The value of `--host` without brackets. A blank one is loopback, not every interface."""
    return host.strip().strip("[]") or LOOPBACK


@contextmanager
def server_extra(command: str) -> Iterator[None]:
    """Turn an import that fails for want of the `server` extra into advice on installing it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("mailbox_vault"):
            raise
        raise MailboxError(
            f"`mailbox {command}` needs the server extra ({error.name} is missing). In a clone of "
            "mailbox-vault, run: pip install '.[server]' (or pipx install --force '.[server]')"
        ) from error


@verb(shared=["--vault", "--as"])
def serve(
    call: Invocation,
    host: HostOption = LOOPBACK,
    port: PortOption = 0,
    strict_port: Annotated[
        bool, Option("--strict-port", "Fail if the port is busy, not take another.")
    ] = False,
    rate_limit: Annotated[
        int,
        Option(
            "--rate-limit N", "Requests a minute for each token. 0: no limit.", within=(0, None)
        ),
    ] = 120,
    wrongstack: Annotated[
        bool, Option("--wrongstack", "Also be found by WrongStack's clients.")
    ] = False,
    as_json: AlwaysJsonOption = False,
) -> None:
    """Serve mail and memory over HTTP, with a dashboard."""
    with server_extra("serve"):
        from mailbox_vault.server.serve import Service

    Service(
        location=locate(call.path),
        caller=names.named_caller(call.caller) or names.LEAD,
        host=listening_address(host),
        port=port,
        strict_port=strict_port,
        wrongstack=wrongstack,
        rate_limit=rate_limit,
        say=say,
        notify=notice,
    ).run()
