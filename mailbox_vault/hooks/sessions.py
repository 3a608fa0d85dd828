"""Several sessions of one agent at once. Each gets an address for mail, such as `lead@main`.

A session that is alone goes by its agent's name, unless mail waits at the address it would have.
"""

from __future__ import annotations

import os

from mailbox_vault.core.git import find_repo
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import for_prompt, listed, one_line
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.mail import notices
from mailbox_vault.mail.store.instances import Wish

_PLACE_CHARS = 60
_MOST_NAMED = 3


def find_address(location: Location, run: Run) -> list[str]:
    """Set the run's address if it has or needs one.

    If that is new, the agent's other sessions get theirs too, and those are given.
    """
    if run.anonymous or not run.is_session:
        return []
    address, has_mail = notices.address_or_mail(location, run.agent, _wish(run))
    if address:
        run.address = address
        return []
    others = _other_sessions(location, run)
    if not (others or run.address or has_mail):
        return []
    oldest_first = sorted([*others, run], key=lambda each: each.started)
    given = notices.give_addresses(location, run.agent, list(map(_wish, oldest_first)))
    run.address = given.pop(run.session)
    return sorted(given.values())


def introduction(run: Run, others: list[str]) -> str:
    """A line for a session that starts beside others."""
    if not others:
        return ""
    line = f"Your address for mail is {run.address}. Also open: {listed(others, _MOST_NAMED)}."
    return one_line(for_prompt(line))


def address_of(location: Location, run: Run) -> str:
    """Where mail reaches the run. For a subagent without a name, that is its session."""
    if not run.is_session and not run.anonymous:
        return run.agent
    return notices.session_address(location, run.mailbox, run.session) or run.mailbox


def _other_sessions(location: Location, run: Run) -> list[Run]:
    """The agent's other sessions that are open."""
    found = [
        other
        for other in runs.others_with(location, run, f'"kind": "{run.kind}"')
        if other.is_session and other.agent == run.agent and not other.anonymous
    ]
    return [other for other in found if runs.is_live(location, other)]


def _wish(run: Run) -> Wish:
    """The address that a person would try: by the branch, or else by the folder."""
    tree = find_repo(run.cwd) if os.path.isabs(run.cwd) else None
    place = os.path.basename(run.cwd)
    if tree:
        place = tree.branch() or os.path.basename(tree.top)
    place = "-".join(one_line(place).split())[:_PLACE_CHARS] or "session"
    return Wish(run.session, f"{run.agent}@{place}", run.task)
