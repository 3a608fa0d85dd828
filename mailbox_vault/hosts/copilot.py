"""Copilot CLI."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping

from mailbox_vault.core import command_line
from mailbox_vault.hosts import transcripts
from mailbox_vault.hosts.base import TIMEOUT_SECONDS, Host, as_context
from mailbox_vault.hosts.events import (
    COMPACTED,
    CONTEXT_KINDS,
    END,
    NEW,
    PROMPT,
    START,
    STEP,
    STOP,
    HookEvent,
    Identity,
    Payload,
    text_of,
    value_at,
)

_FLUSH_SECONDS = 2
# Its events do not carry their name. The first of these fields that is present tells them apart.
_EVENT_WITH = {
    "response": "subagentStop",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "toolResult": "postToolUse",
    "source": "sessionStart",
    "prompt": "userPromptSubmitted",
    "trigger": "preCompact",
    "reason": "sessionEnd",
}


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    programs = ("copilot",)

    kinds: Mapping[str, str] = {
        "sessionStart": START,
        "subagentStart": START,
        "userPromptSubmitted": PROMPT,
        "postToolUse": STEP,
        "preCompact": COMPACTED,
        "subagentStop": STOP,
        "agentStop": STOP,
        "sessionEnd": END,
    }
    project_variable = "COPILOT_PROJECT_DIR"
    built_in_agents = (
        "general-purpose",
        "explore",
        "task",
        "research",
        "rubber-duck",
        "code-review",
        "security-review",
    )
    shell_tool = "bash"
    powershell_tool = "powershell"
    reading_tools: Mapping[str, str] = {"view": "path"}
    editing_tools = dict.fromkeys(("edit", "create"), "path")

    def event_name(self, payload: Payload) -> str:
        return next((name for field, name in _EVENT_WITH.items() if field in payload), "")

    def session(self, payload: Payload) -> str:
        return text_of(payload, "parentAgentId", "sessionId")

    def events(self, payload: Payload, notes: str) -> list[HookEvent]:
        name = self.event_name(payload)
        agent = text_of(payload, "agentId", "agentName")
        if name == "agentStop" and agent:
            return []  # `subagentStop` follows, with the report
        in_common_form = {
            **payload,
            "hook_event_name": name,
            "session_id": self.session(payload),
            "agent_id": agent,
            "agent_type": text_of(payload, "agentType", "agentName"),
            "transcript_path": payload.get("transcriptPath"),
            "source": NEW if payload.get("source") == "new" else payload.get("source"),
            "tool_name": payload.get("toolName"),
            "tool_input": payload.get("toolArgs"),
            "last_assistant_message": payload.get("response"),
        }
        found = super().events(in_common_form, notes)
        for event in found:
            if name in ("agentStop", "subagentStart"):
                # It notes each hook's input in the transcript, after all that led up to it.
                moment = f'"timestamp":{payload.get("timestamp")}'
                transcripts.wait_for(event.transcript, moment, _FLUSH_SECONDS)
            if name == "agentStop":
                event.answer = _last_message(event.transcript)
            elif name == "sessionStart":
                event.prompt = text_of(payload, "initialPrompt")
        return found

    def identify(self, event: HookEvent) -> Identity:
        who = super().identify(event)
        if event.agent_id:
            usual = self.user_file(f".copilot/session-state/{event.session}/events.jsonl")
            who.label = _subagent_name(event.transcript or usual, event.agent_id)
        return who

    def reaches_user(self, event: HookEvent) -> bool:
        """It has no field for the person, so the session's agent is asked to pass the word."""
        return event.kind in CONTEXT_KINDS and not event.agent_id

    def _output(self, event: HookEvent, context: str, message: str) -> Payload:
        if message:
            context = f"Tell the user: {message}\n\n{context}".rstrip()
        if context and event.name == "subagentStart":
            context = as_context(context)
        return {"additionalContext": context} if context else {}

    def _receipt_output(self, receipt: str, message: str) -> Payload:
        return {}

    def _was_refused(self, call: Payload) -> bool:
        return text_of(call.get("toolResult"), "resultType") not in ("", "success")

    def _outcome(self, call: Payload) -> tuple[str, bool] | None:
        result = text_of(call.get("toolResult"), "textResultForLlm")
        output, _, ending = f"\n{result}".rpartition("\n<")
        status = re.search(r"exit code (-?\d+)>\s*$", ending)
        return (output.removeprefix("\n"), status[1] != "0") if status else None

    project_files = (".github/skills", ".github/hooks/mailbox.json", ".github/mcp.json")
    user_files = (".copilot/skills", ".copilot/hooks/mailbox.json", ".copilot/mcp-config.json")
    marker_folders = (".github/hooks",)
    home_variable = "COPILOT_HOME"
    owns_hooks_file = True
    required_settings: Mapping[str, object] = {"version": 1}
    off_switch = (("disableAllHooks",), True)

    def advice(self, *, in_project: bool) -> str:
        return "Copilot asks before an agent runs `mailbox`. You can have it remember your answer."

    def missing_approval(self, read: Callable[[str], Payload], project: str, hooks: str) -> str:
        trusted = read(self.user_file(".copilot/config.json")).get("trustedFolders")
        if not isinstance(trusted, list):
            return ""
        return self._missing_trust(project, [str(folder) for folder in trusted])

    def command_key(self) -> str:
        return "powershell" if command_line.FOR_POWERSHELL else "bash"

    def hook_entry(self, event: str, call: Payload) -> Payload:
        return {"type": "command", **call, "timeoutSec": TIMEOUT_SECONDS}

    def server_entry(self, words: list[str]) -> Payload:
        return {"type": "local", "tools": ["*"], **super().server_entry(words)}


def _subagent_name(transcript: str, agent_id: str) -> str:
    """The name that a subagent was given, which is only in its parent's tool call."""
    starts = transcripts.newest_first(transcript, '"subagent.started"')
    start = next((line for line in starts if line.get("agentId") == agent_id), None)
    if start is None:
        return ""
    quoted_call_id = json.dumps(text_of(start.get("data"), "toolCallId"))
    for call in transcripts.newest_first(transcript, quoted_call_id):
        name = text_of(value_at(call, ("data", "arguments")), "name")
        if name:
            return name
    return ""


def _last_message(transcript: str) -> str:
    """The main agent's answer in this turn, which no event has."""
    for line in transcripts.newest_first(transcript, ".message"):
        if line.get("agentId"):
            continue
        if line.get("type") == "assistant.message":
            return text_of(line.get("data"), "content")
        if line.get("type") == "user.message":
            break
    return ""


HOST = Copilot()
