"""The verbs that hosts call from their hooks."""

from __future__ import annotations

from typing import Annotated

from mailbox_vault import hosts
from mailbox_vault.cli.verb import Invocation, Option, verb


@verb(shared=["--vault"])
def hook(
    call: Invocation,
    host: Annotated[
        str | None, Option("--host", "The program that calls.", choices=hosts.NAMES)
    ] = None,
    origin: Annotated[
        str | None,
        Option("--from", "What installed the hook.", choices=("init", "user", "plugin")),
    ] = None,
) -> None:
    """Answer one event of a host, given as JSON on standard input. Hosts call this."""
    # A host's call does not come this far: `__main__` answers it before any verb is loaded.
    from mailbox_vault.hooks.dispatch import answer

    answer(["--host", host or "", "--from", origin or "", "--vault", call.path or ""])


@verb("restore-hooks", hidden=True)
def restore_hooks(
    host: Annotated[str, Option("--host", "The program that calls.", choices=hosts.NAMES)],
) -> None:
    """Bring the hooks back if git has removed them. An earlier `init` made hosts call this."""
    from mailbox_vault.install.restore import restore_if_missing

    restore_if_missing(hosts.named(host))
