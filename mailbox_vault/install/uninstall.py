"""Undoing `init` and `install`. Every file of settings is checked before anything is written."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from mailbox_vault import hosts
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.install import arrivals, git, grants, hook_entries, mcp_entry, skill
from mailbox_vault.install.install import Outcome
from mailbox_vault.install.settings import mentions_us
from mailbox_vault.install.target import Target, TargetSettings, switch_of, target_of


def uninstall(location: Location, host: Host | None, *, user: bool) -> Outcome:
    """Undo `init` and `install`, for every host unless one is named. The vault is not touched."""
    every_target = [target_of(each, location, user=user) for each in hosts.every_host()]
    targets = [target for target in every_target if host in (None, target.host)]

    outcome = Outcome()
    outcome.changes += remove_files(targets, keep_server=False)
    if not user:
        switched_off = [target.host for target in targets if _switch_off(location, target.host)]
        outcome.changes += [
            f"Switched the hooks off for {each.title} in this project" for each in switched_off
        ]
        if any(mentions_us(Target(each, None).hooks_file) for each in switched_off):
            outcome.notes.append(
                "The hooks in your own settings stay for your other projects. To remove them: "
                "mailbox uninstall --user"
            )
        if not any(_is_in_use(location, target) for target in every_target):
            outcome.changes += git.unregister_driver(location)
    if location.exists():
        outcome.notes.append(f"Memory and mail are kept in {location.root}")
    return outcome


def remove_files(targets: list[Target], *, keep_server: bool) -> list[str]:
    """Remove what `install` put in the targets' files, and say what that changed."""
    targets = [target for target in targets if not target.is_in_users_files()]
    with_entries = [
        target
        for target in targets
        if mentions_us(target.hooks_file) or mentions_us(target.mcp_file)
    ]
    changes = _remove_entries(with_entries, keep_server=keep_server)
    for target in targets:
        removed = [*skill.uninstall(target), *_remove_grants(target)]
        changes += removed
        if removed or target in with_entries:
            _remove_empty_folders(target)
    return changes


def _switch_off(location: Location, host: Host) -> bool:
    """Stop the hooks that are left from acting in the project. True if any did act."""
    here = switch_of(host, location)
    try:
        left = set(arrivals.origins(host, location))
    except (MailboxError, OSError):  # settings that we cannot read may have any hook
        left = {switch.USER}
    was_on = here.lets_through(switch.INIT) or any(map(here.lets_through, left))
    if left - {switch.INIT} or here.was_set_up_earlier():
        here.set(switch.OFF)
    else:
        here.clear()
    return was_on


def _is_in_use(location: Location, project: Target) -> bool:
    return skill.is_installed(project) or switch_of(project.host, location).position() == switch.ON


def _remove_entries(targets: list[Target], *, keep_server: bool) -> list[str]:
    """Take our entries out of the targets' settings, and say what that changed."""
    opened = [TargetSettings(target, mcp=False) for target in targets]
    had_server = []
    for settings in opened:
        servers = None if keep_server else settings.servers
        if servers and mcp_entry.is_registered(servers, settings.target):
            had_server.append(settings)
            mcp_entry.remove(servers, settings.hooks, settings.target)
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
