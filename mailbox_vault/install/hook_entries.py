"""Our entries in a host's file of hooks: the hooks, the permissions and the vault's path.

Nothing marks them as ours. They are recognised by their form.

Under `hooks`, each event has a list of groups. For most hosts a group holds its entries under
another `hooks`; for the others the group is itself the entry.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mailbox_vault.core import program
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.text import shell_word
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import START, text_of
from mailbox_vault.install import grants
from mailbox_vault.install.settings import Settings
from mailbox_vault.install.target import Target

_VAULT_VARIABLE = "MAILBOX_VAULT"
_PROGRAM_GONE = (
    "Memory is off: the mailbox program has moved or no longer runs. "
    "To bring it back, run: mailbox doctor --fix"
)
_OR_ELSE = " 2>/dev/null || "

# How `install` names the program, writes a path, and ends a command.
_FULL_PATH = r"(?:/\S*/mailbox(?:\.sh)?|'.*/mailbox(?:\.sh)?'|(?:/\S+|'.*') -Pm mailbox_vault)"
_SHELL_WORD = r"""[\w@%+=:,./-]*|'(?:[^']|'"'"')*'"""
_ENDING = rf"{re.escape(_OR_ELSE)}(?:true|echo '[^']*Memory is off[^']*')"

_ANY_HOOK = re.compile(
    r"(?P<program>(?:.*[/ '\"])?mailbox(?:_vault|\.sh)?['\"]?) hook"
    r"(?: --host \w+)?(?: --vault (?P<vault>.+?))?"
    rf"(?P<ending>{_ENDING})?"
)
_RESTORING_HOOK = re.compile(rf"(?P<program>{_FULL_PATH}) restore-hooks --host \w+{_ENDING}")
_OUR_RULE = re.compile(rf"Bash\((?:mailbox|{_FULL_PATH}) (?:{'|'.join(grants.GRANTED_VERBS)}) \*\)")


@dataclass(frozen=True)
class Hook:
    """A command that runs `mailbox hook`."""

    program: str
    is_ours: bool
    """Whether `install` wrote it, rather than a person."""
    vault: str | None
    """The vault that it names, if it is ours."""


def find_hooks(settings: Settings) -> dict[str, Hook]:
    """The hook that runs `mailbox hook` for each event that has one."""
    hooks = {}
    for event, entry in _entries(settings):
        hook = _parse_hook(entry)
        if hook:
            hooks[event] = hook
    return hooks


def restoring_program(user: Target) -> str | None:
    """The program that the user's restoring hook calls. None without a readable hook."""
    try:
        settings = user.open_settings(user.hooks_file)
    except (MailboxError, OSError):
        return None
    for _, entry in _entries(settings):
        match = _RESTORING_HOOK.fullmatch(_command_of(entry))
        if match:
            return match["program"]
    return None


def add_hooks(settings: Settings, host: Host, vault: str | None) -> None:
    """Hook every event. If the program is gone, only the start of a session says so."""
    command = f"{program.command()} hook --host {host.name}"
    if vault:
        command += f" --vault {shell_word(vault)}"
    for event in host.kinds:
        fallback = "true"
        if event == _session_start(host):
            fallback = f"echo {shell_word(host.warning_output(_PROGRAM_GONE))}"
        _set_hook(settings, host, event, command + _OR_ELSE + fallback)


def add_restoring_hook(settings: Settings, host: Host) -> None:
    """Add to the user's settings the one hook that brings a project's hooks back."""
    command = f"{program.command()} restore-hooks --host {host.name}{_OR_ELSE}true"
    _set_hook(settings, host, _session_start(host), command)


def add_permissions(settings: Settings, target: Target) -> None:
    """Let agents run the granted verbs, and drop the rules of an installation that has moved."""
    if not target.host.permission_keys:
        return
    allowed = settings.ensure_list(*target.host.permission_keys)
    wanted = _wanted_rules(target)
    allowed[:] = [rule for rule in allowed if rule in wanted or not _is_our_rule(rule)]
    allowed += [rule for rule in wanted if rule not in allowed]


def add_vault_variable(settings: Settings, host: Host, vault: str) -> None:
    """Name the vault for the commands that agents run, if the host has a way."""
    if host.environment_key:
        settings.ensure_table(host.environment_key)[_VAULT_VARIABLE] = vault


def remove_hooks(settings: Settings, host: Host) -> None:
    """Remove our hooks, and what the host requires beside them if nothing else is left."""
    events = {event for event, entry in _entries(settings) if _is_our_hook(entry)}
    for event in events:
        groups = settings.ensure_list("hooks", event)
        settings.keep_only(_without_our_hooks(groups), "hooks", event)
    if settings.data.keys() == host.required_settings.keys():
        settings.data.clear()


def remove_all(settings: Settings, target: Target) -> None:
    """Remove our hooks, our permissions and the vault's path."""
    host = target.host
    our_hooks = [hook for hook in find_hooks(settings).values() if hook.is_ours]
    remove_hooks(settings, host)

    allowed = _as_list(settings.get(*host.permission_keys))
    # A person may have written some of the same rules, but hardly all of them.
    if allowed and (our_hooks or all(rule in allowed for rule in _wanted_rules(target))):
        others = [rule for rule in allowed if not _is_our_rule(rule)]
        settings.keep_only(others, *host.permission_keys)

    vault = settings.get(host.environment_key, _VAULT_VARIABLE)
    if vault and any(hook.vault == vault for hook in our_hooks):
        settings.remove(host.environment_key, _VAULT_VARIABLE)


def _session_start(host: Host) -> str:
    """The host's name for the start of a session."""
    return next(event for event, kind in host.kinds.items() if kind == START)


def _set_hook(settings: Settings, host: Host, event: str, command: str) -> None:
    """Make this command our only hook for the event. If it already is, it keeps its place."""
    wanted = host.hook_entry(event, command)
    groups = settings.ensure_list("hooks", event)
    theirs = _without_our_hooks(groups)
    is_set = wanted in groups and [group for group in groups if group != wanted] == theirs
    if not is_set:
        groups[:] = [*theirs, wanted]
    for key, value in host.required_settings.items():
        settings.data.setdefault(key, value)


def _wanted_rules(target: Target) -> list[str]:
    rules = []
    for words in grants.programs(target):
        command = " ".join(map(shell_word, words))
        rules += [target.host.permission(f"{command} {verb}") for verb in grants.GRANTED_VERBS]
    return rules


def _is_our_rule(rule: object) -> bool:
    return isinstance(rule, str) and bool(_OUR_RULE.fullmatch(rule))


def _entries(settings: Settings) -> Iterator[tuple[str, object]]:
    """Everything that may be a hook, with its event."""
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return
    for event, groups in events.items():
        for group in _as_list(groups):
            for entry in [group, *_entries_of(group)]:
                yield event, entry


def _without_our_hooks(groups: list[Any]) -> list[Any]:
    """The groups with our hooks taken out. A group that this leaves empty goes too."""
    kept = []
    for group in groups:
        entries = _entries_of(group)
        theirs = [entry for entry in entries if not _is_our_hook(entry)]
        if len(theirs) < len(entries):
            if theirs:
                kept.append({**group, "hooks": theirs})
        elif not _is_our_hook(group):
            kept.append(group)
    return kept


def _is_our_hook(entry: object) -> bool:
    if _RESTORING_HOOK.fullmatch(_command_of(entry)):
        return True
    hook = _parse_hook(entry)
    return hook is not None and hook.is_ours


def _parse_hook(entry: object) -> Hook | None:
    match = _ANY_HOOK.fullmatch(_command_of(entry))
    if not match:
        return None
    is_ours = bool(
        match["ending"]
        and re.fullmatch(_FULL_PATH, match["program"])
        and re.fullmatch(_SHELL_WORD, match["vault"] or "")
    )
    vault = None
    if is_ours and match["vault"]:
        vault = shlex.split(match["vault"])[0]
    return Hook(match["program"], is_ours, vault)


def _command_of(entry: object) -> str:
    return text_of(entry, "command", "bash")


def _entries_of(group: object) -> list[Any]:
    if not isinstance(group, dict):
        return []
    return _as_list(group.get("hooks"))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
