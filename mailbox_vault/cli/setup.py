"""Verbs that connect a project to its team and to the programs that run its agents."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from mailbox_vault import hosts
from mailbox_vault.cli.output import notice, say
from mailbox_vault.cli.verb import WITH_USER, Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.location import Location, locate

if TYPE_CHECKING:
    from mailbox_vault.install.install import Outcome

User = Annotated[bool, Option("--user", "For all your projects, rather than for this one.")]


@verb()
def init(
    call: Invocation,
    host: Annotated[
        str | None,
        Option("--for HOST", "The program that runs your agents.", choices=hosts.NAMES),
    ] = None,
    tracked: Annotated[bool, Option("--tracked", "Share the vault by committing it.")] = False,
    untracked: Annotated[
        bool, Option("--untracked", "Take a committed vault off the branches.")
    ] = False,
    share: Annotated[bool, Option("--share-captured", "Share captured answers too.")] = False,
    no_share: Annotated[bool, Option("--no-share-captured", "Stop sharing them.")] = False,
    semantic: Annotated[
        bool, Option("--semantic", "Fetch a model, and search by meaning too.")
    ] = False,
    no_semantic: Annotated[bool, Option("--no-semantic", "Search by words alone.")] = False,
    model: Annotated[
        str | None, Option("--model NAME", "Another model for --semantic, or a folder.")
    ] = None,
    learn: Annotated[
        str | None,
        Option("--learn COMMAND", "Have claude, codex or a program make lessons after sessions."),
    ] = None,
    no_learn: Annotated[bool, Option("--no-learn", "Stop making lessons after sessions.")] = False,
    auto_sync: Annotated[
        bool, Option("--auto-sync", "Sync in the background when a session starts or ends.")
    ] = False,
    no_auto_sync: Annotated[bool, Option("--no-auto-sync", "Sync only when asked.")] = False,
) -> None:
    """Set this project up: the vault, git and the hooks. It can be repeated."""
    from mailbox_vault.install.init import init as set_up

    if model is not None:
        semantic = True
    with call.progress:
        outcome = set_up(
            _locate(call.path),
            notice,
            host_names=[host] if host else [],
            untracked=_choice("--untracked", untracked, "--tracked", tracked),
            share_captured=_choice("--share-captured", share, "--no-share-captured", no_share),
            semantic=_choice("--semantic", semantic, "--no-semantic", no_semantic),
            model=model,
            learn=_choice("--learn", learn is not None, "--no-learn", no_learn),
            learn_with=learn or "",
            auto_sync=_choice("--auto-sync", auto_sync, "--no-auto-sync", no_auto_sync),
            progress=call.progress,
        )
    _report(
        call,
        outcome,
        if_changed="Ready. Your next session starts with its memory.",
        if_unchanged="Already set up.",
    )


def _choice(on_flag: str, on: bool, off_flag: str, off: bool) -> bool | None:
    """What a pair of opposite switches chose, or None if neither was given."""
    if on and off:
        raise UsageError(f"{on_flag} and {off_flag} contradict each other. Give one of them.")
    if not on and not off:
        return None
    return on


@verb(shared=WITH_USER)
def sync(
    call: Invocation,
    url: Annotated[
        str | None, Argument("[URL]", "With --user, the remote for your own vault. It is kept.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", "Only list what would go and come.")] = False,
) -> None:
    """Exchange written memory with the team's git remote."""
    report = call.vault._sync(url, dry_run=dry_run, announce=None if call.as_json else say)
    call.answer(report, report.text())


@verb()
def install(
    call: Invocation,
    host: Annotated[
        str, Option("--for", "The program that runs your agents.", choices=hosts.NAMES)
    ] = hosts.DEFAULT,
    user: User = False,
    mcp: Annotated[bool, Option("--mcp", "Also register the MCP server.")] = False,
) -> None:
    """Make agents start with their memory and leave their reports behind."""
    from mailbox_vault.install import install as installing
    from mailbox_vault.install.target import target_of

    location = _locate(call.path)
    target = target_of(hosts.named(host), location, user=user)
    named_vault = location.root if call.path else None
    outcome = installing.install(location, target, mcp=mcp, vault=named_vault)
    outcome.changes += installing.switch_back_on(location, target.host)
    outcome.notes += installing.team_agents_advice(target)
    _report(
        call,
        outcome,
        if_changed=f"Installed for {target.host.title}. It takes effect in the next session.",
        if_unchanged=f"Already installed for {target.host.title}.",
    )


@verb()
def uninstall(
    call: Invocation,
    host: Annotated[
        str | None, Option("--for", "Only this host. Default: all of them.", choices=hosts.NAMES)
    ] = None,
    user: User = False,
) -> None:
    """Undo init and install. Memory and mail are kept."""
    from mailbox_vault.install import uninstall as uninstalling

    only_host = hosts.named(host) if host else None
    outcome = uninstalling.uninstall(_locate(call.path), only_host, user=user)
    where = "for this user" if user else "in this project"
    _report(
        call, outcome, if_changed="Uninstalled.", if_unchanged=f"Nothing was installed {where}."
    )


def _locate(vault: str | None) -> Location:
    """Find the vault. The project is the current folder's, even if another's vault is named."""
    if vault:
        return locate(vault, work=".")
    return locate(vault)


def _report(call: Invocation, outcome: Outcome, *, if_changed: str, if_unchanged: str) -> None:
    """Print the changes, then one of the two summaries, then the notes."""
    changes = [f"- {change}" for change in outcome.changes]
    summary = if_changed if changes else if_unchanged
    call.answer(vars(outcome), "\n".join([*changes, summary, *outcome.notes]))
