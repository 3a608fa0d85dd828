"""Undoing `install`. Every file of settings is checked before anything is written."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from mailbox_vault import hosts
from mailbox_vault.core.location import Location
from mailbox_vault.hosts.base import Host
from mailbox_vault.install import git, grants, hook_entries, mcp_entry, restore, skill
from mailbox_vault.install.install import Outcome
from mailbox_vault.install.settings import mentions_us
from mailbox_vault.install.target import Target, TargetSettings, target_of


def uninstall(location: Location, host: Host | None, *, user: bool) -> Outcome:
    """Undo `install`, for every host unless one is named. The vault is not touched."""
    every_target = [target_of(each, location, user=user) for each in hosts.every_host()]
    targets = [target for target in every_target if host in (None, target.host)]
    with_entries = [
        target
        for target in targets
        if mentions_us(target.hooks_file) or mentions_us(target.mcp_file)
    ]

    outcome = Outcome()
    outcome.changes += _remove_entries(with_entries)
    for target in targets:
        if not user:
            restore.set_enabled(location, target.host, enabled=False)
        removed = [*skill.uninstall(target), *_remove_grants(target)]
        outcome.changes += removed
        if removed or target in with_entries:
            _remove_empty_folders(target)
    if not user and not any(map(skill.is_installed, every_target)):
        outcome.changes += git.unregister_driver(location)

    if not user and outcome.changes and _has_restoring_hook(location, targets):
        outcome.notes.append(
            "The hook that `init` put in your own settings stays for your other projects, and does "
            "nothing here. To remove it: mailbox uninstall --user"
        )
    if location.exists():
        outcome.notes.append(f"Memory and mail are kept in {location.root}")
    return outcome


def _remove_entries(targets: list[Target]) -> list[str]:
    """Take our entries out of the targets' settings, and say what that changed."""
    opened = [TargetSettings(target, mcp=False) for target in targets]
    had_server = []
    for settings in opened:
        if settings.servers and mcp_entry.is_registered(settings.servers, settings.target):
            had_server.append(settings)
            mcp_entry.remove(settings.servers, settings.hooks, settings.target)
        hook_entries.remove_all(settings.hooks, settings.target)

    changes = []
    for settings in opened:
        for file in settings.changed():
            file.save()
            what = settings.describe(file, hooks=True, mcp=settings in had_server)
            changes.append(f"Removed {what} from {file.path}")
            if settings.target.project and not file.path.exists():
                git.exclude(file.path, wanted=False)
    return changes


def _remove_grants(target: Target) -> list[str]:
    if not target.grants_file or not grants.uninstall(target):
        return []
    if target.project:
        git.exclude(target.grants_file, wanted=False)
    return [f"Removed the permissions from {target.grants_file}"]


def _remove_empty_folders(target: Target) -> None:
    """Remove the empty folders above the target's files, up to the project or the home folder."""
    top = target.project or Path.home()
    for path in (target.skill_folder, target.grants_file, target.hooks_file, target.mcp_file):
        if path is None:
            continue
        for folder in path.parents:
            if top in folder.parents:
                with suppress(OSError):
                    folder.rmdir()


def _has_restoring_hook(location: Location, targets: list[Target]) -> bool:
    """Whether the user's own settings have that hook for any of the targets' hosts."""
    users = (target_of(target.host, location, user=True) for target in targets)
    return any(map(hook_entries.restoring_program, users))
