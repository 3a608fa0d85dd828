"""Claude Code.

Its events say little of an agent's name or task. The files and arguments that do are its own
business and may change, so each of them is allowed to be missing. What only a start or a first
step needs is imported there, to spare the quiet step.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from mailbox_vault.core import command_line
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.json_text import json_object
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import (
    SESSION,
    STEP,
    TEAMMATE,
    HookEvent,
    Identity,
    Payload,
    text_of,
)

_HAND_BACK = "SubagentHandback"
_FLUSH_SECONDS = 0.5
_PID_DIGITS = 8
_OPENING_CHARS = 400
# A batch also lists the calls that did not run, and only their first line shows it.
_REFUSALS = (
    *("<tool_use_error>", "the user doesn't want to", "[request interrupted", "permission to use"),
    *("permission for this", "requested permissions", "this command", "approval", "was blocked"),
    "hook error: ",
)


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    programs = ("claude", "claude-code", "claude/versions")
    vendor = "Anthropic"

    # A batch lists every call of a step, failed ones too.
    kinds: Mapping[str, str] = {**Host.kinds, "PostToolBatch": STEP}
    project_variable = "CLAUDE_PROJECT_DIR"
    built_in_agents = (
        "general-purpose",
        "Explore",
        "Plan",
        "claude-code-guide",
        "statusline-setup",
        "fork",
    )
    powershell_tool = "PowerShell"
    reading_tools: Mapping[str, str] = {"Read": "file_path"}
    editing_tools: Mapping[str, str] = {
        "Edit": "file_path",
        "MultiEdit": "file_path",
        "Write": "file_path",
        "NotebookEdit": "notebook_path",
    }

    def model_command(self) -> list[str]:
        # `--bare` would switch hooks off too, but it ignores the user's login.
        return [
            *("claude", "-p", "--safe-mode", "--tools", "", "--no-session-persistence"),
            *("--model", "haiku", "--system-prompt", "Do as asked, and reply in JSON."),
        ]

    def events(self, payload: Payload, notes: str) -> list[HookEvent]:
        if "COPILOT_PROJECT_DIR" in os.environ and "CLAUDE_PID" not in os.environ:
            return []  # Copilot runs this host's hooks beside its own
        found = super().events(payload, notes)
        for event in found:
            if event.name == "SubagentStart":
                event.cause = ""  # a teammate has one at each of its turns
        return found

    def is_agent(self, event: HookEvent) -> bool:
        """A compaction looks like a subagent that stops, but it has no type or no description."""
        if not event.agent_id:
            return True
        return bool(event.agent_type and _description(event))

    def identify(self, event: HookEvent) -> Identity:
        who = super().identify(event)
        described = _description(event)
        if not event.agent_id:
            from mailbox_vault.core.processes import options

            # Read only these two: another argument of a teammate in a pane is a key.
            who.name, who.team = options(self.process_id(event), "--agent-name", "--team-name")
            if who.name or event.agent_type:
                who.kind = SESSION
        elif event.agent_id.startswith(f"a{event.agent_type}-"):
            who.kind = TEAMMATE
            who.name = event.agent_type
        else:
            who.name = text_of(described, "name")
        who.team = text_of(described, "teamName") or who.team
        who.built_in = bool(described.get("isBuiltIn", who.built_in))
        return who

    def task(self, event: HookEvent) -> str:
        if event.prompt:
            return event.prompt
        from mailbox_vault.hosts.transcripts import oldest_first, wait_for

        path = event.transcript
        if event.agent_id:
            path = _subagent_file(event, ".jsonl")
            if os.path.exists(_subagent_file(event, ".meta.json")):
                wait_for(path, '"user"', _FLUSH_SECONDS)  # a quick first step may come before it
        for line in oldest_first(path):
            if line.get("type") == "user" and not line.get("isMeta"):
                prompt = text_of(line.get("message"), "content")
                return re.sub(r"</?teammate-message\b[^>\n]{0,1000}>", "", prompt).strip()
        return ""

    def process_id(self, event: HookEvent) -> int | None:
        """`CLAUDE_PID`, unless it was inherited from another session whose shell started this."""
        if os.environ.get("CLAUDE_CODE_SESSION_ID", event.session) != event.session:
            return None
        pid = os.environ.get("CLAUDE_PID", "")
        if pid.isdecimal() and len(pid) <= _PID_DIGITS:
            return int(pid)
        return None

    def provide_command(self) -> None:
        from mailbox_vault.core import program

        file = os.environ.get("CLAUDE_ENV_FILE")
        if file and not program.is_on_path():
            command = command_line.posix_line(program.words())  # only its Bash reads that file
            with open(file, "a", encoding="utf-8", newline="") as script:
                script.write(f'\n{program.NAME}() {{ {command} "$@"; }}\n')

    def _note_prompt(self, event: HookEvent, prompt: str) -> None:
        if prompt.startswith("<task-notification>"):
            event.kind = STEP  # a background agent's result, which nobody typed
        else:
            super()._note_prompt(event, prompt)

    def _note_step(self, event: HookEvent) -> None:
        calls = event.payload.get("tool_calls")
        if not isinstance(calls, list):
            calls = [event.payload]
        for call in calls:
            tool = text_of(call, "tool_name")
            if not tool:
                continue
            arguments = call.get("tool_input")
            if tool == _HAND_BACK:
                event.handed_back.append(text_of(arguments, "message"))
            elif tool == "SendMessage":
                event.sent.append((text_of(arguments, "to"), text_of(arguments, "message")))
            else:
                self._note_call(event, call)

    def _was_refused(self, call: Payload) -> bool:
        opening = text_of(call, "tool_response")[:_OPENING_CHARS].partition("\n")[0].lower()
        return any(words in opening for words in _REFUSALS)

    def _outcome(self, call: Payload) -> tuple[str, bool] | None:
        response = text_of(call, "tool_response")
        first_line, _, output = response.partition("\n")
        if first_line.startswith("Exit code "):
            return output, True
        if first_line.startswith("Command ") and "background" in first_line:
            return None
        return response, False

    project_files = (".claude/skills", ".claude/settings.local.json", ".mcp.json")
    user_files = (".claude/skills", ".claude/settings.json", ".claude.json")
    marker_folders = (".claude",)
    home_variable = "CLAUDE_CONFIG_DIR"
    from_main_checkout = project_files
    owns_hooks_file = True
    reloads_hooks = True
    takes_arguments = True
    other_settings = "settings.json"
    off_switch = (("disableAllHooks",), True)
    plugins_key = "enabledPlugins"
    matchers: Mapping[str, str] = {"PostToolUse": _HAND_BACK}
    permission_keys = ("permissions", "allow")
    environment_key = "env"
    fills_in_skills = True

    def advice(self, *, in_project: bool) -> str:
        from mailbox_vault.core import program

        if not command_line.FOR_POWERSHELL or not program.for_agents().startswith("&"):
            return ""
        return (
            "In PowerShell, Claude Code asks each time before it runs a program whose path needs "
            f"quotes. To avoid that, put {os.path.dirname(program.words()[0])} on your PATH."
        )

    def permissions(self, program: list[str], arguments: str) -> list[str]:
        rules = [f"Bash({command_line.posix_line(program)} {arguments})"]
        in_powershell = command_line.powershell_line(program)
        # No rule with a wildcard matches a command that begins with `&`.
        if command_line.FOR_POWERSHELL and not in_powershell.startswith("&"):
            rules.append(f"PowerShell({in_powershell} {arguments})")
        return rules

    def server_approvals(self, *, in_project: bool) -> list[tuple[tuple[str, ...], str]]:
        """Without these, it asks before it starts the server, and before each tool."""
        approvals: list[tuple[tuple[str, ...], str]] = [(self.permission_keys, "mcp__mailbox")]
        if in_project:
            approvals.append((("enabledMcpjsonServers",), "mailbox"))
        return approvals


def _description(event: HookEvent) -> Payload:
    """What Claude Code notes about a subagent, once the hook for its start has returned."""
    try:
        return json_object(read_bytes(_subagent_file(event, ".meta.json")))
    except (OSError, ValueError):
        return {}


def _subagent_file(event: HookEvent, suffix: str) -> str:
    if not (event.transcript and event.agent_id):
        return ""
    folder = event.transcript.removesuffix(".jsonl")
    return os.path.join(folder, "subagents", f"agent-{event.agent_id}{suffix}")


HOST = Claude()
