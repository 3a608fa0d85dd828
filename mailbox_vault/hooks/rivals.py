"""Standing back where another of our hooks gets the same event, so that none is handled twice.

A project's own hooks come first, then those in the user's settings, then the plugin's.
"""

from __future__ import annotations

import re

from mailbox_vault.core.files import read_text
from mailbox_vault.core.json_text import json_object
from mailbox_vault.hooks.switch import PLUGIN, Switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import Payload

TYPE_CHECKING = False  # few projects have such hooks, and a quiet step loads this module
if TYPE_CHECKING:
    from mailbox_vault.hosts.hook_commands import Hook


def is_handled_by_another(
    host: Host, event_name: str, folder: str, origin: str, switch: Switch
) -> bool:
    """Whether a hook that comes before those of this origin acts in a session in the folder."""
    if not origin:
        return False
    if has_project_hooks(host, event_name, folder):
        return True
    if origin != PLUGIN:
        return False
    _, users_file, _ = host.user_files
    hooks = _working_hooks(host.user_file(users_file), event_name)
    return any(switch.lets_through(hook.origin) for hook in hooks)


def has_project_hooks(host: Host, event_name: str, folder: str) -> bool:
    files = host.project_hook_files(folder)
    hooks = [hook for file in files for hook in _working_hooks(file, event_name)]
    # A session in the home folder has the user's settings for its project's.
    return any(not hook.origin for hook in hooks)


def _working_hooks(file: str, event_name: str) -> list[Hook]:
    """The file's hooks for the event that call `mailbox hook`, and a program that is there."""
    try:
        text = read_text(file)
    except OSError:
        return []
    if "mailbox" not in text or (" hook" not in text and '"hook"' not in text):
        return []
    from mailbox_vault.hosts import hook_commands

    found = hook_commands.found_in(_settings_in(file, text))
    for_event = [hook for event, hook in found if event == event_name and hook.verb == "hook"]
    return [hook for hook in for_event if hook.can_run()]


def _settings_in(file: str, text: str) -> Payload:
    """What the file holds; nothing if the host cannot read it either."""
    if file.endswith(".toml"):
        import tomllib

        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return {}
    if file.endswith(".js"):
        from mailbox_vault.hosts.hook_commands import SETTINGS_LINE

        return json_object("".join(re.findall(SETTINGS_LINE, text)))
    from mailbox_vault.core import jsonc

    return json_object(jsonc.blank_comments(text))
