"""The hook with which an earlier `init` brought a project's hooks back after `git clean`.

Writing them into the project again would collide with the user's own settings that `git stash -a`
has taken. So it puts the hooks in the user's settings, in place of itself. It runs at the start of
every session in every project, and imports nothing more until it finds the hooks missing.
"""

from __future__ import annotations

import os
import sys

from mailbox_vault.core import settings
from mailbox_vault.core.location import locate
from mailbox_vault.hooks.rivals import has_project_hooks
from mailbox_vault.hooks.switch import INIT, Switch
from mailbox_vault.hosts import events
from mailbox_vault.hosts.base import Host

_MOVED = (
    "This project's mailbox hooks were missing, so they are now in your own settings, where git "
    "cannot remove them. To bring back the skill and the permissions too, run: mailbox init"
)
_RESTART = " Then start a new session, or nothing more will be recalled or kept."


def restore_if_missing(host: Host) -> None:
    """Answer the start of a session, which the host describes on standard input."""
    data = sys.stdin.buffer.read(events.MAX_PAYLOAD_BYTES + 1)
    payload = events.parse(data)
    folder = host.project(payload) or os.curdir
    if not Switch(folder, host.name).lets_through(INIT):
        return
    if has_project_hooks(host, host.event_name(payload), folder):
        return
    from mailbox_vault.hooks import dispatch
    from mailbox_vault.install.install import replace_restoring_hook
    from mailbox_vault.install.target import Target, has_plugin

    location = locate(start=folder)
    if settings.Settings(location).may_keep() and not has_plugin(host, location):
        replace_restoring_hook(Target(host, None))
        message = _MOVED if host.reloads_hooks else _MOVED + _RESTART
        dispatch.answer(["--host", host.name], data, message)
