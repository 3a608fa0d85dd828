"""The hosts that we can install into, and where each keeps what."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mailbox_vault.core.location import VAULT_PATH, Location


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    title: str
    events: Mapping[str, str | None]
    """The events that we hook, each with its matcher."""
    project_files: tuple[str, str, str]
    """The folder of skills, the file of hooks and the file of MCP servers."""
    user_files: tuple[str, str, str]
    """The same from the home folder."""
    signs: tuple[str, ...]
    """Any of these in a project shows that it is used with this host."""
    home_variable: str | None = None
    """It moves the host's folder in the home folder."""
    advice: str | None = None


CLAUDE = Host(
    name="claude",
    title="Claude Code",
    events={
        **dict.fromkeys(["SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolBatch"]),
        "PostToolUse": "SubagentHandback",
        **dict.fromkeys(["SubagentStop", "Stop", "SessionEnd"]),
    },
    project_files=(".claude/skills", ".claude/settings.local.json", ".mcp.json"),
    user_files=(".claude/skills", ".claude/settings.json", ".claude.json"),
    signs=(".claude",),
    home_variable="CLAUDE_CONFIG_DIR",
)
CODEX = Host(
    name="codex",
    title="Codex CLI",
    events={
        **dict.fromkeys(["SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse"]),
        **dict.fromkeys(["SubagentStop", "Stop", "SessionEnd"]),
    },
    project_files=(".agents/skills", ".codex/hooks.json", ".codex/config.toml"),
    user_files=(".agents/skills", ".codex/hooks.json", ".codex/config.toml"),
    signs=(".codex",),
    home_variable="CODEX_HOME",
    advice="Codex runs a hook only once you have approved it there.",
)
GEMINI = Host(
    name="gemini",
    title="Gemini CLI",
    events=dict.fromkeys(["SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"]),
    project_files=(".gemini/skills", ".gemini/settings.json", ".gemini/settings.json"),
    user_files=(".gemini/skills", ".gemini/settings.json", ".gemini/settings.json"),
    signs=(".gemini",),
)
COPILOT = Host(
    name="copilot",
    title="Copilot CLI",
    events=dict.fromkeys(
        ["sessionStart", "subagentStart", "postToolUse", "subagentStop", "sessionEnd"]
    ),
    project_files=(".github/skills", ".github/hooks/mailbox.json", ".github/mcp.json"),
    user_files=(".copilot/skills", ".copilot/hooks/mailbox.json", ".copilot/mcp-config.json"),
    signs=(".github/hooks",),
    home_variable="COPILOT_HOME",
)
HOSTS = {host.name: host for host in (CLAUDE, CODEX, GEMINI, COPILOT)}


class Site:
    """One host's files: a project's, or the user's if there is no project."""

    def __init__(self, host: Host, project: Path | None) -> None:
        self.host, self.project = host, project
        files = (project / f for f in host.project_files) if project else None
        skills, self.hooks, self.mcp = files or (_user_file(host, f) for f in host.user_files)
        self.skill = skills / "mailbox"

    @property
    def options(self) -> str:
        """What `install` and `uninstall` need to be told to act here."""
        named = "" if self.host is CLAUDE else f" --for {self.host.name}"
        return named + ("" if self.project else " --user")


def site_of(host: Host, location: Location, *, user: bool) -> Site:
    return Site(host, None if user else _project_folder(host, location))


def _project_folder(host: Host, location: Location) -> Path:
    """The top of the work tree, else the folder beside `ψ`, else this one."""
    if repo := location.work:
        # In a linked worktree, Claude Code also reads the main checkout's settings and skills.
        return Path((host is CLAUDE and repo.main_checkout()) or repo.top)
    beside, here = Path(location.root.removesuffix(VAULT_PATH)), Path.cwd()
    return beside if location.root.endswith(VAULT_PATH) and here.is_relative_to(beside) else here


def _user_file(host: Host, file: str) -> Path:
    moved = os.environ.get(host.home_variable or "")
    if moved and file.startswith(f".{host.name}"):
        return Path(moved, file.removeprefix(f".{host.name}/")).absolute()
    return Path.home() / file
