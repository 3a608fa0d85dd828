"""Putting back a project's hooks after git has removed them, as `clean -fdx` does.

`init` adds one hook for this to the user's settings. It runs at the start of every session in
every project, so it imports nothing more until it finds something missing.
"""

from __future__ import annotations

import os
import sys

from mailbox_vault import hosts
from mailbox_vault.core.files import read_text
from mailbox_vault.core.git import Repo
from mailbox_vault.core.location import Location, locate
from mailbox_vault.hosts import events
from mailbox_vault.hosts.base import Host

_CHOICE = "restored_hosts"
_RESTART = (
    "mailbox has put back this project's hooks, which were missing. "
    "Start a new session, or nothing more will be recalled or kept."
)


def restore_if_missing(host: Host) -> None:
    """Answer the start of a session, which the host describes on standard input.

    If the project's hooks or skill are missing, install them and do the work of their start hook.
    """
    data = sys.stdin.buffer.read(events.MAX_PAYLOAD_BYTES + 1)
    payload = events.parse(data)
    location = locate(start=host.project(payload), work=events.text_of(payload, "cwd") or None)
    if not location.work or host.name not in _enabled_hosts(location):
        return
    if _has_hooks_and_skill(location.work, host):
        return
    from mailbox_vault.hooks import dispatch, runs
    from mailbox_vault.install.install import install
    from mailbox_vault.install.target import has_plugin, target_of

    target = target_of(host, location, user=False)
    if runs.mode() == "on" and not has_plugin(host, location) and not target.is_tracked():
        install(location, target, mcp=False, vault=None)
        message = "" if host.reloads_hooks else _RESTART
        dispatch.answer(["--host", host.name], data, message)


def set_enabled(location: Location, host: Host, *, enabled: bool) -> None:
    """Record for this clone whether the host's files are to be put back."""
    before = _enabled_hosts(location)
    after = before | {host.name} if enabled else before - {host.name}
    if after != before:
        location.record_choices(**{_CHOICE: sorted(after)})


def _enabled_hosts(location: Location) -> set[str]:
    if not location.home or not location.work:
        return set()
    recorded = location.choices().get(_CHOICE)
    if not isinstance(recorded, list):
        return set()
    return {name for name in hosts.NAMES if name in recorded}


def _has_hooks_and_skill(repo: Repo, host: Host) -> bool:
    """A quick look, which neither parses the settings nor imports `Target` to find them."""

    def path(file: str) -> str:
        if file in host.from_main_checkout:
            return os.path.join(repo.project_folder(), file)
        return os.path.join(repo.top, file)

    skills, hooks, _ = host.project_files
    has_hooks = " hook --" in read_text(path(hooks))
    return has_hooks and os.path.isdir(os.path.join(path(skills), "mailbox"))
