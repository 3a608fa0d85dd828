"""Where a host keeps its files, for one project or for the user."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mailbox_vault import hosts
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import VAULT_PATH, Location
from mailbox_vault.hooks.switch import Switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.install.settings import ScriptSettings, Settings, mentions_us, open_settings

_PLUGIN = "mailbox@mailbox-vault"


class Target:
    """One host's files: a project's, or the user's if there is no project."""

    def __init__(self, host: Host, project: Path | None, main_checkout: Path | None = None) -> None:
        self.host = host
        self.project = project
        self._main_checkout = main_checkout
        project_grants, user_grants = host.grants_files
        if project:
            skills, hooks, mcp = host.project_files
            grants = project_grants
        else:
            skills, hooks, mcp = host.user_files
            grants = user_grants
        self.skill_folder = self._path(skills) / "mailbox"
        self.hooks_file = self._path(hooks)
        self.mcp_file = self._path(mcp)
        self.grants_file = self._path(grants) if grants else None

    def _path(self, file: str) -> Path:
        if not self.project:
            return Path(self.host.user_file(file))
        if self._main_checkout and file in self.host.from_main_checkout:
            return self._main_checkout / file
        return self.project / file

    @property
    def install_command(self) -> str:
        """The command that installs here."""
        command = "mailbox install"
        if self.host.name != hosts.DEFAULT:
            command += f" --for {self.host.name}"
        if not self.project:
            command += " --user"
        return command

    def settings_files(self) -> list[Path]:
        """The files that may hold our hooks, the most local first."""
        files = [self.hooks_file]
        if self.host.other_settings not in ("", self.hooks_file.name):
            files.append(self.hooks_file.with_name(self.host.other_settings))
        return files

    def open_settings(self, file: Path, *, to_change: bool = True) -> Settings:
        if file == self.hooks_file and self.host.hooks_script:
            return ScriptSettings(file, Path(self.host.hooks_script))
        return open_settings(file, comments=self.host.allows_comments, to_change=to_change)

    def is_tracked(self) -> bool:
        """Whether installing here would change a file that git tracks."""
        return any(
            path.exists() and run_git(str(path.parent), "ls-files", "--", path.name)
            for path in (self.hooks_file, self.skill_folder)
        )

    def is_in_users_files(self) -> bool:
        """Whether it is a project in the home folder, whose files serve all the others too."""
        users_skill = Target(self.host, None).skill_folder
        return bool(self.project) and self.skill_folder.resolve() == users_skill.resolve()

    def is_used_by_project(self) -> bool:
        """Whether the project has a folder that shows that it is used with this host."""
        if not self.project:
            return False
        return any((self.project / folder).is_dir() for folder in self.host.marker_folders)


class TargetSettings:
    """A target's files of hooks and of MCP servers, opened to be changed. They may be one file.

    The file of servers is read only if `mcp` asks for it or it mentions us.
    """

    def __init__(self, target: Target, *, mcp: bool) -> None:
        self.target = target
        self.hooks = target.open_settings(target.hooks_file)
        self.servers: Settings | None = None
        if target.mcp_file == target.hooks_file:
            self.servers = self.hooks
        elif mcp or mentions_us(target.mcp_file):
            self.servers = target.open_settings(target.mcp_file)

    def changed(self) -> list[Settings]:
        files = [self.hooks]
        if self.servers and self.servers is not self.hooks:
            files.append(self.servers)
        return [file for file in files if file.is_changed()]

    def describe(self, file: Settings, *, hooks: bool, mcp: bool) -> str:
        """Name what of ours goes in one of the files, as in "the hooks and the permissions".

        `hooks` and `mcp` say whether the hooks and the server are among what is installed.
        """
        parts = []
        if file is self.hooks and hooks:
            parts.append("the hooks")
        if file is self.hooks and self.target.host.permission_keys:
            parts.append("the permissions")
        if file is self.servers and mcp:
            parts.append("the MCP server")
        return " and ".join(parts)


def project_folder(location: Location) -> Path:
    """The top of the work tree.

    Outside git it is the folder that holds `ψ` if the current folder is inside that, and otherwise
    the current folder.
    """
    if location.work:
        return Path(location.work.top)
    here = Path.cwd()
    above_vault = Path(location.root.removesuffix(VAULT_PATH))
    if location.root.endswith(VAULT_PATH) and here.is_relative_to(above_vault):
        return above_vault
    return here


def target_of(host: Host, location: Location, *, user: bool) -> Target:
    """The host's files for the user, or for the project."""
    if user:
        return Target(host, None)
    main_checkout = Path(location.work.project_folder()) if location.work else None
    return Target(host, project_folder(location), main_checkout)


def switch_of(host: Host, location: Location) -> Switch:
    return Switch(str(project_folder(location)), host.name)


def targets_of(host: Host, location: Location) -> tuple[Target, Target]:
    """The project's target and the user's."""
    return target_of(host, location, user=False), target_of(host, location, user=True)


def effective_setting(targets: Iterable[Target], *keys: str) -> Any:
    """A setting's value in the first of the targets' files that has it and can be read."""
    for target in targets:
        for file in target.settings_files():
            try:
                value = target.open_settings(file, to_change=False).get(*keys)
            except (MailboxError, OSError):
                continue
            if value is not None:
                return value
    return None


def has_plugin(host: Host, location: Location, *, everywhere: bool = False) -> bool:
    """Whether our plugin is on, which brings the hooks and the skill: here, or for all projects."""
    targets = [Target(host, None)] if everywhere else targets_of(host, location)
    return bool(host.plugins_key and effective_setting(targets, host.plugins_key, _PLUGIN))
