"""What a host tells a hook, in one form for all hosts."""

from __future__ import annotations

import json

from mailbox_vault.core.errors import InvalidError, TooLargeError
from mailbox_vault.core.ids import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Payload = dict[str, "Any"]
"""A JSON object that a host sends, takes or stores."""

# The kinds of event
START = "start"
PROMPT = "prompt"
STEP = "step"
"""One or more tool calls have returned."""
STOP = "stop"
"""A turn has ended."""
END = "end"
"""The session has ended."""
COMPACTED = "compacted"
"""The agent loses its context and no start follows: it is due its block at its next event."""

CONTEXT_KINDS = (START, PROMPT, STEP)
"""Those whose answer may add to the agent's context without setting it going again."""

# The causes of a start
NEW = "startup"
RESUME = "resume"
COMPACT = "compact"
CLEAR = "clear"

# The kinds of agent
MAIN = "main"
SUBAGENT = "subagent"
SESSION = "session"
"""An agent with a name or a type, and a process of its own."""
TEAMMATE = "teammate"
"""A named agent inside the lead's process."""

CONTEXT_LIMIT = 10_000
"""What one answer may add to an agent's context, in UTF-16 units. See also `Host.fits`."""
MAIL_ROOM = 1500
"""What a step leaves of that for a notice of new mail."""
MAX_PAYLOAD_BYTES = 64 << 20
"""The largest payload that is read."""


class Command:
    """A command line that a host's shell tool has run to its end."""

    __slots__ = ("has_failed", "output", "shell", "text")

    def __init__(self, text: str, output: str, *, has_failed: bool, shell: str = "") -> None:
        self.text = text
        self.output = output
        self.has_failed = has_failed
        """Whether its exit status says so. A pipe hides that of all but its last stage."""
        self.shell = shell
        """`PowerShell` if the host has a tool of its own for that, and otherwise empty."""


class HookEvent:
    """One thing that happened to one agent. What the host did not say is empty."""

    def __init__(self, payload: Payload, name: str, kind: str) -> None:
        self.payload = payload
        self.name = name
        """The host's own name for it."""
        self.kind = kind
        self.session = text_of(payload, "session_id")
        self.agent_id = text_of(payload, "agent_id")
        """Empty for the session's own agent."""
        self.agent_type = text_of(payload, "agent_type")
        self.cwd = text_of(payload, "cwd")
        self.transcript = text_of(payload, "transcript_path")
        self.cause = ""
        """Why the agent starts. It is empty for a start that may come at each of its turns."""
        self.prompt = ""
        """What was asked, without any text of ours. A start has it if the host knows it by then."""
        self.answer = ""
        """At a stop, the last message of the turn."""
        self.files: list[str] = []
        """The full paths of the files that a step read or edited, or a prompt names as `@path`."""
        self.edited: list[str] = []
        """Those of them that it changed."""
        self.commands: list[Command] = []
        self.handed_back: list[str] = []
        """Final reports given in a tool call. After one, the agent reads nothing more."""
        self.sent: list[tuple[str, str]] = []
        """Messages sent through the host's own tool, each after its recipient's name."""

    @property
    def key(self) -> str:
        """The key of the agent's run."""
        return short_hash(self.session, self.agent_id)

    @property
    def session_key(self) -> str:
        """The key of the run of the session's own agent."""
        return short_hash(self.session, "")


class Identity:
    """What a host knows about who an agent is."""

    __slots__ = ("built_in", "kind", "label", "name", "team")

    def __init__(self, kind: str, *, built_in: bool = False) -> None:
        self.kind = kind
        self.built_in = built_in
        """Whether its type comes with the host."""
        self.name = ""
        """A name that somebody chose to give it."""
        self.label = ""
        """A name that the host demands for every subagent. It counts only if a mailbox has it."""
        self.team = ""


def parse(data: bytes) -> Payload:
    """The payload in a hook's input. Raises unless that is one JSON object within the limit."""
    if len(data) > MAX_PAYLOAD_BYTES:
        raise TooLargeError("the event is over the limit of 64 MiB, so it was not read.")
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidError("the input is not a JSON object. A hook takes one event from its host.")
    return payload


def value_at(data: Any, keys: tuple[str, ...]) -> Any:
    """The value at these keys, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def text_of(value: object, *keys: str) -> str:
    """The first of these fields that holds text, if the value is a JSON object at all."""
    if isinstance(value, dict):
        for key in keys:
            field = value.get(key)
            if isinstance(field, str):
                return field
    return ""
