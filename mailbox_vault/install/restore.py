"""Putting back a project's hooks after git has removed them, as `clean -fdx` does.

`init` adds one hook for this to the user's settings. It runs at the start of every session in
every project, so it imports nothing more until it finds something missing.
"""

from __future__ import annotations

import os
import sys

from mailbox_vault import hosts
from mailbox_vault.core.files import read_text
from mailbox_vault.core.location import Location, locate
from mailbox_vault.hosts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.hosts.base import Host

_CHOICE = "restored_hosts"
_RESTART = (
    "mailbox has put back this project's hooks, which were missing. "
    "Start a new session, or nothing more will be recalled or kept."
)


def answer(host_name: str) -> None:
    """If the project's files had to be put back, also do the work of their start hook."""
    host, data = hosts.named(host_name), sys.stdin.buffer.read(events.MOST_BYTES + 1)
    payload = events.parse(data)
    location = locate(start=host.project(payload), work=events.text_of(payload, "cwd") or None)
    if host.name not in _chosen(location) or _is_whole(location, host):
        return
    from mailbox_vault.hooks import dispatch, runs
    from mailbox_vault.install.install import install
    from mailbox_vault.install.target import has_plugin, target_of

    target = target_of(host, location, user=False)
    if runs.mode() == "on" and not has_plugin(host, location) and not target.is_tracked():
        install(location, target, mcp=False, vault=None)
        dispatch.answer(["--host", host.name], data, "" if host.reloads_hooks else _RESTART)


def choose(location: Location, host: Host, *, wanted: bool) -> None:
    """Record for this clone whether the host's files are to be put back."""

    if wanted != (host.name in (chosen := _chosen(location))):
        location.record_choices(**{_CHOICE: sorted(set(chosen) ^ {host.name})})


def _chosen(location: Location) -> list[str]:
    chosen = location.choices().get(_CHOICE) if location.home and location.work else None
    return [name for name in hosts.NAMES if name in chosen] if isinstance(chosen, list) else []


def _is_whole(location: Location, host: Host) -> bool:
    assert location.work
    top, main = location.work.top, location.work.main_checkout() or location.work.top
    skills, hooks = (
        os.path.join(main if file in host.from_main_checkout else top, file)
        for file in host.project_files[:2]
    )
    return " hook --" in read_text(hooks) and os.path.isdir(os.path.join(skills, "mailbox"))
