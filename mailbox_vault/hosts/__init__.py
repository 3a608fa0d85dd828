"""What differs between hosts: one module for each, behind `base.Host`.

A quiet step imports this package, so no module in it may import `typing`, `contextlib` or anything
heavy when it loads.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:  # the mail verbs import this module and seldom need a host
    from mailbox_vault.hosts.base import Host
    from mailbox_vault.hosts.events import Payload

NAMES = ("claude", "codex", "gemini", "copilot", "opencode")
DEFAULT = NAMES[0]
_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID")


def calling_sessions() -> list[str]:
    """The session whose agent runs this command, as far as hosts say. One may run in another."""
    return [os.environ[name] for name in _SESSION_VARIABLES if os.environ.get(name)]


def named(name: str) -> Host:
    """The host of this name. Only its own module is imported, and not even `importlib`."""
    host: Host = __import__(f"{__name__}.{name}", fromlist=["HOST"]).HOST
    return host


def every_host() -> list[Host]:
    return [named(name) for name in NAMES]


def sender(name: str, payload: Payload) -> Host:
    """The host that a hook names. Hooks that release 1.0 installed name none, so we guess."""
    if name in NAMES:
        return named(name)
    if "sessionId" in payload and "hook_event_name" not in payload:
        return named("copilot")
    transcript = str(payload.get("transcript_path"))
    if "turn_id" in payload or "/rollout-" in transcript:
        from mailbox_vault.hosts.codex import WITH_DEFAULT_LIMIT

        return WITH_DEFAULT_LIMIT
    is_gemini_event = payload.get("hook_event_name") in ("BeforeAgent", "AfterTool", "AfterAgent")
    if is_gemini_event or "/.gemini/" in transcript:
        return named("gemini")
    return named(DEFAULT)
