"""OpenCode. It has plugins in place of hooks: ours, `opencode.js`, sends the usual events."""

from __future__ import annotations

import os

from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import Payload, text_of

_USER_FOLDER = ".config/opencode/"


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"

    built_in_agents = ("general", "explore")
    shell_tool = "bash"
    file_tools = dict.fromkeys(("read", "edit", "write"), "filePath")

    def _failure(self, call: Payload) -> str:
        return text_of(call, "tool_response") if call.get("exit_code") else ""

    project_files = (".opencode/skills", ".opencode/plugins/mailbox.js", ".opencode/opencode.json")
    user_files = (
        f"{_USER_FOLDER}skills",
        f"{_USER_FOLDER}plugins/mailbox.js",
        f"{_USER_FOLDER}opencode.json",
    )
    marker_folders = (".opencode",)
    owns_hooks_file = True
    hooks_script = os.path.join(os.path.dirname(__file__), "opencode.js")
    allows_comments = True
    servers_key = "mcp"

    def user_file(self, file: str) -> str:
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.abspath(os.path.join(settings, file.removeprefix(".config/")))

    def server_entry(self, words: list[str]) -> Payload:
        return {"type": "local", "command": words}


HOST = OpenCode()
