"""Our entries in a host's file of hooks: the hooks, the permissions and the vault's path."""

from __future__ import annotations

import re
from typing import Any

from mailbox_vault.core import command_line, program
from mailbox_vault.hooks import switch
from mailbox_vault.hosts import hook_commands
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import START, Payload
from mailbox_vault.hosts.hook_commands import Hook
from mailbox_vault.install import grants
from mailbox_vault.install.settings import Settings, mentions_us
from mailbox_vault.install.target import Target

_VAULT_VARIABLE = "MAILBOX_VAULT"
_PROGRAM_GONE = (
    "Memory is off: the mailbox program has moved or no longer runs. "
    "To bring it back, run: mailbox doctor --fix"
)

# How a permission names the program by its full path: the script, or else a Python.
_BARE_PATH = r"(?:\w:)?/\S*"
_SCRIPT = r"[/\\]mailbox(?:\.sh|\.exe)?"
_FULL_PATH = rf"(?:{_BARE_PATH}{_SCRIPT}|'.*{_SCRIPT}'|(?:{_BARE_PATH}|'.*') -Pm mailbox_vault)"
_OUR_RULE = re.compile(
    rf"(?:Bash|PowerShell)\((?:mailbox|{_FULL_PATH}) "
    rf"(?:{'|'.join(grants.GRANTED_VERBS)}) \*\)"
)


def find_hooks(settings: Settings) -> dict[str, Hook]:
    """The hook that runs `mailbox hook` for each event that has one."""
    found = hook_commands.found_in(settings.data)
    return {event: hook for event, hook in found if hook.verb == "hook"}


def hooks_of(target: Target) -> dict[str, Hook]:
    """Each event's hook, from the most local of the target's files that has one."""
    found: dict[str, Hook] = {}
    for file in target.settings_files():
        if mentions_us(file):
            found = find_hooks(target.open_settings(file, to_change=False)) | found
    return found


def written_by_us(target: Target) -> list[Hook]:
    """The hooks of any verb that `install` or `init` put in the target's file of hooks."""
    if not mentions_us(target.hooks_file):
        return []
    found = hook_commands.found_in(target.open_settings(target.hooks_file).data)
    return [hook for _, hook in found if hook.is_ours]


def add_hooks(settings: Settings, host: Host, origin: str, vault: str | None) -> None:
    """Hook every event. `origin` is one of those in `switch`, or empty for a project's hooks."""
    words = [*program.words(), "hook", "--host", host.name]
    if origin:
        words += ["--from", origin]
    if vault:
        words += ["--vault", vault]
    for event in host.kinds:
        _set_hook(settings, host, event, _call(host, event, words, origin))


def _call(host: Host, event: str, words: list[str], origin: str) -> Payload:
    """The fields of an entry that run the words. If they fail, only a session's start says so."""
    if command_line.FOR_POWERSHELL and host.takes_arguments:
        return {"command": words[0], "args": words[1:]}
    warning = ""
    if event == _session_start(host):
        warning = host.warning_output(_PROGRAM_GONE)
    return {
        host.command_key(): hook_commands.for_shell(
            words, warning, only_if_set_up=origin == switch.INIT
        )
    }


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
    events = {event for event, hook in hook_commands.found_in(settings.data) if hook.is_ours}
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

    allowed = settings.get(*host.permission_keys)
    # A person may have written some of the same rules, but hardly all of them.
    if isinstance(allowed, list) and (
        our_hooks or all(rule in allowed for rule in _wanted_rules(target))
    ):
        others = [rule for rule in allowed if not _is_our_rule(rule)]
        settings.keep_only(others, *host.permission_keys)

    vault = settings.get(host.environment_key, _VAULT_VARIABLE)
    if vault and any(hook.vault == vault for hook in our_hooks):
        settings.remove(host.environment_key, _VAULT_VARIABLE)


def _session_start(host: Host) -> str:
    """The host's name for the start of a session."""
    return next(event for event, kind in host.kinds.items() if kind == START)


def _set_hook(settings: Settings, host: Host, event: str, call: Payload) -> None:
    """Make this our only hook for the event. If it already is, it keeps its place."""
    wanted = host.hook_entry(event, call)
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
        for verb in grants.GRANTED_VERBS:
            rules += target.host.permissions(words, f"{verb} *")
    return rules


def _is_our_rule(rule: object) -> bool:
    return isinstance(rule, str) and bool(_OUR_RULE.fullmatch(rule))


def _without_our_hooks(groups: list[Any]) -> list[Any]:
    """The groups with our hooks taken out. A group that this leaves empty goes too."""
    kept = []
    for group in groups:
        entries = hook_commands.entries_of(group)
        theirs = [entry for entry in entries if not _is_our_hook(entry)]
        if len(theirs) < len(entries):
            if theirs:
                kept.append({**group, "hooks": theirs})
        elif not _is_our_hook(group):
            kept.append(group)
    return kept


def _is_our_hook(entry: object) -> bool:
    hook = hook_commands.parse(entry)
    return hook is not None and hook.is_ours
