"""Verbs that set a project up and share its memory: init and sync."""

from __future__ import annotations

from mailbox_vault import hosts
from mailbox_vault.cli.output import IndexProgress, notice
from mailbox_vault.cli.verb import Annotated, Call, Option, UsageError, verb
from mailbox_vault.core.location import locate


@verb()
def init(
    call: Call,
    host: Annotated[
        str | None,
        Option("--for HOST", "The program that runs your agents.", choices=hosts.NAMES),
    ] = None,
    tracked: Annotated[bool, Option("--tracked", "Share the vault by committing it.")] = False,
    untracked: Annotated[
        bool, Option("--untracked", "Take a committed vault off the branches.")
    ] = False,
    share: Annotated[bool, Option("--share-captured", "Share captured answers too.")] = False,
    private: Annotated[bool, Option("--no-share-captured", "Stop sharing them.")] = False,
    semantic: Annotated[
        bool, Option("--semantic", "Fetch a model, and search by meaning too.")
    ] = False,
    words: Annotated[bool, Option("--no-semantic", "Search by words alone.")] = False,
    model: Annotated[
        str | None, Option("--model NAME", "Another model for --semantic, or a folder.")
    ] = None,
) -> None:
    """Set this project up: the vault, git and the hooks. It can be repeated."""
    from dataclasses import asdict

    from mailbox_vault.install.init import init as set_up

    with IndexProgress() as progress:
        outcome = set_up(
            locate(call.path, work="." if call.path else None),
            notice,
            host_names=[host] if host else [],
            untracked=_either("--untracked", untracked, "--tracked", tracked),
            share_captured=_either("--share-captured", share, "--no-share-captured", private),
            semantic=_either("--semantic", semantic or model is not None, "--no-semantic", words),
            model=model,
            progress=progress,
        )
    done = (
        "Ready. Your next session starts with its memory." if outcome.changes else "Already set up."
    )
    changes = [f"- {change}" for change in outcome.changes]
    call.answer(asdict(outcome), "\n".join([*changes, done, *outcome.notes]))


def _either(flag: str, yes: bool, opposite: str, no: bool) -> bool | None:
    if yes and no:
        raise UsageError(f"{flag} and {opposite} contradict each other. Give one of them.")
    return yes if yes or no else None


@verb()
def sync(call: Call) -> None:
    """Exchange written memory with the team's git remote."""
    report = call.vault.sync()
    call.answer(report, report.text())
