"""OpenCode 1 and 2. They have plugins in place of hooks: `opencode.js` sends the usual events."""

from __future__ import annotations

import os
from collections.abc import Mapping

from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import HookEvent, Payload, text_of

_USER_FOLDER = ".config/opencode/"
_VERSION_1_TOOLS = {"shell": "bash", "patch": "apply_patch"}
"""What OpenCode 1 calls the tools that have another name in 2."""
_TASK_OPENING = "You are a subagent spawned by another session.\n"
"""OpenCode 2 puts this in front of a subagent's task."""


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"

    built_in_agents = ("general", "explore")
    shell_tool = "bash"
    reading_tools: Mapping[str, str] = {"read": "filePath"}
    editing_tools = dict.fromkeys(("edit", "write"), "filePath")

    def can_go_on(self, event: HookEvent) -> bool:
        return False  # our plugin hears of a turn's end only afterwards

    def _receipt_output(self, receipt: str, message: str) -> Payload:
        return {"receipt": receipt}  # only version 1 can show it

    def _note_prompt(self, event: HookEvent, prompt: str) -> None:
        super()._note_prompt(event, prompt.removeprefix(_TASK_OPENING))

    def _note_call(self, event: HookEvent, call: Payload) -> None:
        """Read a call of either version, by giving its tool and its file the names in version 1."""
        tool = text_of(call, "tool_name")
        arguments = call.get("tool_input")
        if isinstance(arguments, dict):
            arguments = {"filePath": arguments.get("path"), **arguments}
        renamed = {"tool_name": _VERSION_1_TOOLS.get(tool, tool), "tool_input": arguments}
        super()._note_call(event, call | renamed)

    def _outcome(self, call: Payload) -> tuple[str, bool] | None:
        status = call.get("exit_code")
        if status is None:  # the plugin of an earlier release says nothing of a command with 0
            return None
        return text_of(call, "tool_response"), bool(status)

    project_files = (".opencode/skills", ".opencode/plugins/mailbox.js", ".opencode/opencode.json")
    user_files = (
        f"{_USER_FOLDER}skills",
        f"{_USER_FOLDER}plugins/mailbox.js",
        f"{_USER_FOLDER}opencode.json",
    )
    marker_folders = (".opencode",)
    owns_hooks_file = True
    takes_arguments = True
    hooks_script = os.path.join(os.path.dirname(__file__), "opencode.js")
    allows_comments = True
    servers_key = "mcp"

    def user_file(self, file: str) -> str:
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.abspath(os.path.join(settings, file.removeprefix(".config/")))

    def server_entry(self, words: list[str]) -> Payload:
        return {"type": "local", "command": words}


HOST = OpenCode()
