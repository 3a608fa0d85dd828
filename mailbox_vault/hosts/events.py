"""What a host tells a hook, in one form for all hosts. Hooks import this: keep it light."""

from __future__ import annotations

import json
import os

from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import InvalidError, TooLargeError
from mailbox_vault.core.ids import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

START, STEP, STOP, END = "start", "step", "stop", "end"
CONTEXT_LIMIT = 10_000
"""Past this many UTF-16 units, Claude Code shows the model a file's path in place of the text."""
MAIL_ROOM = 1500
"""What a step leaves of that for a notice of new mail."""
MOST_BYTES = 64 << 20

_KINDS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": STEP,
    "PostToolUse": STEP,
    "PostToolBatch": STEP,
    "BeforeAgent": STEP,
    "AfterTool": STEP,
    "SubagentStop": STOP,
    "Stop": STOP,
    "AfterAgent": STOP,
    "SessionEnd": END,
}
# Copilot does not name its events. The first of these fields that is present tells them apart.
_COPILOT_EVENTS = {
    "response": "SubagentStop",
    "agentName": "SubagentStart",
    "toolResult": "PostToolUse",
    "source": "SessionStart",
    "reason": "SessionEnd",
}


class Event:
    """A field that is missing, or is not text, is empty."""

    def __init__(self, payload: dict[str, Any]) -> None:
        self._payload = payload
        self.from_copilot = "sessionId" in payload and "hook_event_name" not in payload
        self.from_codex = "turn_id" in payload
        self.name = text_of(payload, "hook_event_name")
        if self.from_copilot:
            self.name = next((name for key, name in _COPILOT_EVENTS.items() if key in payload), "")
        self.session = text_of(payload, "session_id", "sessionId")
        self.agent_id = text_of(payload, "agent_id", "agentName")
        """Empty for the session's own agent."""
        self.agent_type = text_of(payload, "agent_type", "agentName")
        self.cwd = text_of(payload, "cwd")
        self.transcript = text_of(payload, "transcript_path")
        self.after_compaction = payload.get("source") == "compact"
        self.prompt = text_of(payload, "prompt", "initialPrompt")
        self.message = text_of(payload, "last_assistant_message", "prompt_response", "response")
        is_whole = self.session and (self.agent_id or not self.name.startswith("Subagent"))
        self.kind = _KINDS.get(self.name) if is_whole else None
        self.key = short_hash(self.session, self.agent_id)

    def project(self) -> str | None:
        """An agent's own folder may be a temporary worktree, or wherever it last went."""
        return os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd or None

    def inputs(self, tool: str) -> list[object]:
        """What the agent gave this tool in the step that has just ended."""
        calls = self._payload.get("tool_calls")
        calls = calls if isinstance(calls, list) else [self._payload]
        return [call.get("tool_input") for call in calls if text_of(call, "tool_name") == tool]

    def answer(self, context: str) -> str:
        """The output that adds this text to the agent's context."""
        added = {"additionalContext": context}
        wrapped = {"hookSpecificOutput": {"hookEventName": self.name, **added}}
        return json.dumps(added if self.from_copilot else wrapped) + "\n"


def parse(data: bytes) -> Event:
    if len(data) > MOST_BYTES:
        raise TooLargeError("the event is over the limit of 64 MiB, so it was not read.")
    try:
        payload = json.loads(decode(data, keep_line_ends=True))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidError("the input is not a JSON object. A hook takes one event from its host.")
    return Event(payload)


def text_of(value: object, *keys: str) -> str:
    """The first of these fields that holds text, if the value is a JSON object at all."""
    fields = (value.get(key) for key in keys) if isinstance(value, dict) else ()
    return next((field for field in fields if isinstance(field, str)), "")
