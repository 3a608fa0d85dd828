"""Installing for a host. Every file of settings is checked before anything is written."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from mailbox_vault.core.location import Location, locate
from mailbox_vault.hooks import switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.install import git, grants, hook_entries, mcp_entry, skill
from mailbox_vault.install.target import Target, TargetSettings, has_plugin, switch_of

_TEAM_AGENTS_SCRIPT = ".claude/skills/mailbox/scripts/mailbox.sh"


@dataclass
class Outcome:
    """What a set-up command tells the user: a line for each change, and further notes."""

    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def install(
    location: Location, target: Target, *, mcp: bool, vault: str | None, origin: str = switch.USER
) -> Outcome:
    """Put the hooks, the skill, the permissions and, with `mcp`, the server in a host's files.

    `vault` is a path that the hooks must be told, because they would not find it. A vault or a
    server that an earlier install set up is kept. `origin` says where the user's hooks act. Hooks
    that act in all projects go on doing so.
    """
    settings = TargetSettings(target, mcp=mcp)
    earlier = [hook for hook in hook_entries.find_hooks(settings.hooks).values() if hook.is_ours]
    if target.project:
        origin = ""
    elif any(hook.origin != switch.INIT for hook in earlier):
        origin = switch.USER
    vault = vault or next((hook.vault for hook in earlier if hook.vault), None)
    if vault:
        location = locate(vault)
    if settings.servers and mcp_entry.is_registered(settings.servers, target):
        mcp = True
    # The plugin's hooks cannot be told a vault. They do nothing where they find ours.
    by_plugin = not vault and has_plugin(target.host, location, everywhere=not target.project)
    _add_entries(settings, origin, vault, hooks=not by_plugin, mcp=mcp)

    outcome = Outcome()
    if target.project or vault:
        if not location.exists():
            outcome.changes.append(f"Created the vault {location.root}")
        location.prepare()
    if location.exists():
        outcome.changes += git.register_driver(location)
    if by_plugin:
        outcome.changes += skill.uninstall(target)
    else:
        outcome.changes += skill.install(target)
    if target.grants_file and grants.install(target):
        _record_written(outcome, target, target.grants_file, "the permissions", is_new=True)
    for file in settings.changed():
        is_new = not os.path.lexists(file.path)
        file.save()
        what = settings.describe(file, hooks=not by_plugin, mcp=mcp)
        _record_written(outcome, target, file.path, what, is_new=is_new)

    if outcome.changes and (target.grants_file or target.host.permission_keys):
        where = "" if target.project else ", in any project"
        outcome.notes.append(
            f"{target.host.title} may now run these verbs of mailbox {target.host.grants_effect}"
            f"{where}: {', '.join(grants.GRANTED_VERBS)}."
        )
    if by_plugin:
        outcome.notes.append("The hooks and the skill come from the plugin.")
    outcome.notes += _advice(location, target, mcp=mcp)
    return outcome


def switch_back_on(location: Location, host: Host) -> list[str]:
    """Let hooks act again where `uninstall` stopped them, and say what that changed."""
    here = switch_of(host, location)
    if here.position() != switch.OFF:
        return []
    here.clear()
    return [f"Switched the hooks on for {host.title} in this project"]


def replace_restoring_hook(user: Target) -> None:
    """Put the hooks that `init` installs in place of the one that an earlier `init` did."""
    settings = user.open_settings(user.hooks_file)
    if not any(hook.is_ours for hook in hook_entries.find_hooks(settings).values()):
        hook_entries.add_hooks(settings, user.host, switch.INIT, None)
        settings.save()


def team_agents_advice(target: Target) -> list[str]:
    """A note for users of the team-agents skill, if the script that it calls is missing.

    That skill calls our script by a fixed path in the home folder.
    """
    user_skills = target.host.user_files[0]
    if not target.project or not _TEAM_AGENTS_SCRIPT.startswith(user_skills):
        return []
    if (Path.home() / _TEAM_AGENTS_SCRIPT).exists():
        return []
    return [
        f"If you use team-agents: it calls ~/{_TEAM_AGENTS_SCRIPT}, which "
        "`mailbox install --user` provides."
    ]


def _add_entries(
    settings: TargetSettings, origin: str, vault: str | None, *, hooks: bool, mcp: bool
) -> None:
    """Change the settings without saving them. Without `hooks`, any of ours are removed."""
    target = settings.target
    if hooks:
        hook_entries.add_hooks(settings.hooks, target.host, origin, vault)
    else:
        hook_entries.remove_hooks(settings.hooks, target.host)
    hook_entries.add_permissions(settings.hooks, target)
    if vault:
        hook_entries.add_vault_variable(settings.hooks, target.host, vault)
    if mcp and settings.servers:
        mcp_entry.add(settings.servers, settings.hooks, target, vault)


def _record_written(
    outcome: Outcome, target: Target, file: Path, what: str, *, is_new: bool
) -> None:
    """Report a file that was just written, and keep it out of git or warn that it is not.

    It names this machine's program, which is of no use in another clone.
    """
    change = f"Put {what} in {file}"
    if target.project:
        is_private = is_new or (file == target.hooks_file and target.host.owns_hooks_file)
        if is_private and not git.is_ignored(file) and git.exclude(file, wanted=True):
            change += ", and kept that out of git"
        if not git.is_ignored(file):
            outcome.notes.append(
                f"{file} now names a path of this machine. Leave that out of your commits."
            )
    outcome.changes.append(change)


def _advice(location: Location, target: Target, *, mcp: bool) -> list[str]:
    notes = []
    hosts_advice = target.host.advice(in_project=bool(target.project))
    if hosts_advice:
        notes.append(hosts_advice)
    if not location.exists():
        notes.append(
            "The hooks act only in a project that has a vault. The first `mailbox write` or "
            "`mailbox orders` there makes one."
        )
    if mcp and not find_spec("mcp"):
        notes.append(
            "The MCP server needs the server extra: in a clone, run `pip install '.[server]'`."
        )
    return notes
