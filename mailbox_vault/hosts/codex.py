"""Codex CLI."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence

from mailbox_vault.core.files import read_text
from mailbox_vault.hosts import transcripts
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import (
    CONTEXT_KINDS,
    END,
    HookEvent,
    Identity,
    Payload,
    text_of,
    value_at,
)

_CONFIG = ".codex/config.toml"
_RULES = ".codex/rules/mailbox.rules"
_FEATURES_OFF = (
    "hooks",
    "shell_tool",
    "apps",
    "plugins",
    "goals",
    "view_image",
    "image_generation",
)
_BYTES_PER_TOKEN = 4
_DEFAULT_TOKENS = 2500
_OUR_TOKENS = 8000
"""Room for `CONTEXT_LIMIT` in any script. Past its limit, Codex cuts out the middle."""
_END_SECONDS = 3
"""The time-out at a session's end. Given a longer one, Codex warns in every session."""


class Codex(Host):
    name = "codex"
    title = "Codex CLI"
    programs = ("codex",)
    vendor = "OpenAI"

    built_in_agents = ("default", "explorer", "worker")

    def __init__(self, tokens: int) -> None:
        self._most_bytes = tokens * _BYTES_PER_TOKEN

    def model_command(self) -> list[str]:
        """Codex has no switch for all tools, and its MCP servers must be switched off by name."""
        import tomllib

        try:
            config = tomllib.loads(read_text(self.user_file(_CONFIG)))
        except tomllib.TOMLDecodeError:
            config = {}  # Codex will refuse to start, and say why
        names = (json.dumps(name, ensure_ascii=False) for name in config.get(self.servers_key, ()))
        servers = ", ".join(f"{name} = {{enabled = false}}" for name in names)
        command = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]
        for feature in _FEATURES_OFF:
            command += ["--disable", feature]
        for setting in (
            "web_search='disabled'",
            "agents.enabled=false",
            f"mcp_servers={{{servers}}}",
        ):
            command += ["-c", setting]
        return [*command, "-"]

    def identify(self, event: HookEvent) -> Identity:
        who = super().identify(event)
        if event.agent_id:
            transcript = text_of(event.payload, "agent_transcript_path") or event.transcript
            opening = next(transcripts.oldest_first(transcript), {}).get("payload")
            who.label = text_of(opening, "agent_path").rpartition("/")[2]
        return who

    def fits(self, context: str) -> bool:
        return super().fits(context) and len(context.encode(errors="replace")) <= self._most_bytes

    def _outcome(self, call: Payload) -> tuple[str, bool] | None:
        """Only the transcript has a command's exit status."""
        transcript = text_of(call, "transcript_path")
        lines = transcripts.newest_first(transcript, text_of(call, "tool_use_id"))
        has_failed = any(value_at(line, ("payload", "item", "exit_code")) for line in lines)
        return text_of(call, "tool_response"), has_failed

    project_files = user_files = (".agents/skills", ".codex/hooks.json", _CONFIG)
    marker_folders = (".codex",)
    home_variable = "CODEX_HOME"
    servers_key = "mcp_servers"
    # A linked worktree gets them only if it has a `.codex` folder too, which the grants make.
    from_main_checkout = (".codex/hooks.json",)
    grants_files = (_RULES, _RULES)
    grants_effect = "without asking, and outside its sandbox"
    other_settings = "config.toml"
    off_switch = (("features", "hooks"), False)

    def advice(self, *, in_project: bool) -> str:
        return "Codex runs hooks only once you have approved them. It asks when it starts."

    def grants(self, programs: list[list[str]], verbs: list[str]) -> str:
        single_words = [verb for verb in verbs if " " not in verb]
        endings: list[Sequence[object]] = [[single_words]]
        endings += [verb.split() for verb in verbs if " " in verb]
        patterns = (
            json.dumps([*words, *ending], ensure_ascii=False)
            for words in programs
            for ending in endings
        )
        return "".join(
            f'prefix_rule(pattern={pattern}, decision="allow")\n' for pattern in patterns
        )

    def missing_approval(self, read: Callable[[str], Payload], project: str, hooks: str) -> str:
        approved = _approved_events(read(self.user_file(_CONFIG)), hooks)
        if all(event.lower() in approved for event in self.kinds):
            return ""
        return "Start codex in this project, trust the folder, and approve the hooks in /hooks."

    def _hook_limits(self, event: str) -> Payload:
        limits = super()._hook_limits(event)
        if self.kinds[event] == END:
            limits["timeout"] = _END_SECONDS
        elif self.kinds[event] in CONTEXT_KINDS:
            limits["additionalContextLimit"] = _OUR_TOKENS
        return limits


def _approved_events(config: Payload, hooks_file: str) -> set[str]:
    """The events with an approved hook in this file, spelled like `sessionstart`."""
    states = value_at(config, ("hooks", "state"))
    if not isinstance(states, dict):
        return set()
    approved = set()
    for place, state in states.items():
        found = re.fullmatch(rf"{re.escape(hooks_file)}:(\w+):\d+:\d+", place)
        if found and text_of(state, "trusted_hash") and state.get("enabled") is not False:
            approved.add(found[1].replace("_", ""))
    return approved


HOST = Codex(_OUR_TOKENS)
WITH_DEFAULT_LIMIT = Codex(_DEFAULT_TOKENS)
"""For hooks that do not ask for more room."""
