"""Gemini CLI.

It has no events for subagents, and none that follows a compression. A subagent is served through
the tool that runs it, and a compression is found in the transcript.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping

from mailbox_vault.core.command_line import shell_line
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.ids import short_hash
from mailbox_vault.hosts import transcripts
from mailbox_vault.hosts.base import TIMEOUT_SECONDS, Host, as_context, without_context
from mailbox_vault.hosts.events import (
    CLEAR,
    COMPACTED,
    END,
    NEW,
    PROMPT,
    START,
    STEP,
    STOP,
    HookEvent,
    Payload,
    text_of,
    value_at,
)

_SPAWN_TOOL = "invoke_agent"
_FINISH_TOOL = "complete_task"
_SETTINGS = ".gemini/settings.json"
_AGENTS = ".gemini/agents"
_REREAD_BYTES = 256 << 10
_AFTER_COMPRESSION = b'"gemini","content":[{"text":"Got it. Thanks for the additional context!"'


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"

    kinds: Mapping[str, str] = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": START,
        "AfterTool": STEP,
        "AfterAgent": STOP,
        "SessionEnd": END,
    }
    project_variable = "GEMINI_PROJECT_DIR"
    built_in_agents = ("generalist", "codebase_investigator", "cli_help", "browser_agent")
    shell_tool = "run_shell_command"
    reading_tools: Mapping[str, str] = {"read_file": "file_path"}
    editing_tools = dict.fromkeys(("write_file", "replace"), "file_path")

    def events(self, payload: Payload, notes: str) -> list[HookEvent]:
        found = super().events(payload, notes)
        if not found:
            return []
        [event] = found
        tool = text_of(payload, "tool_name")
        session = _SessionNotes(os.path.join(notes, event.session_key))
        if event.name == "BeforeTool":
            return self._subagent_start(event, session) if tool == _SPAWN_TOOL else []
        if event.kind != STEP:
            session.forget_subagents()  # a cancelled one has no event for its end
            return self._lead_events(event, session)
        if tool == _SPAWN_TOOL:
            return [*self._subagent_stop(event, session), event]
        running = session.subagents()
        if not running:
            return self._lead_events(event, session)
        # Subagents' steps carry the lead's ids, so with two at work nobody can be told anything.
        if len(running) > 1 or tool == _FINISH_TOOL:
            return []
        event.agent_id, event.agent_type = running[0]
        return [event] if self._is_local(event) else []

    def _lead_events(self, event: HookEvent, session: _SessionNotes) -> list[HookEvent]:
        """An event of the session's own agent, after a compression if there has been one."""
        if event.kind == STOP:
            event.answer = _last_message(event)
        elif event.kind == END:
            session.remove()
        elif session.was_compressed(event.transcript) and event.kind != START:
            return [HookEvent(event.payload, event.name, COMPACTED), event]
        if event.cause == CLEAR:
            return []  # Gemini would throw the block away, so that waits for the first prompt
        return [event]

    def _subagent_start(self, event: HookEvent, session: _SessionNotes) -> list[HookEvent]:
        """Turn the call of the tool that runs a subagent into that subagent's start."""
        event.agent_type, event.prompt = _type_and_task(event)
        timestamp = text_of(event.payload, "timestamp")
        event.agent_id = short_hash(event.agent_type, event.prompt, timestamp)
        event.cause = NEW
        session.add_subagent(event)
        return [event] if event.agent_type and self._is_local(event) else []

    def _subagent_stop(self, step: HookEvent, session: _SessionNotes) -> list[HookEvent]:
        """Make a subagent's stop from the return of the tool that ran it."""
        event = HookEvent(step.payload, step.name, STOP)
        event.agent_type, task = _type_and_task(step)
        event.agent_id = session.remove_subagent(event.agent_type, task)
        event.answer = text_of(value_at(step.payload, ("tool_response", "returnDisplay")), "result")
        return [event] if event.agent_id and self._is_local(event) else []

    def _is_local(self, event: HookEvent) -> bool:
        """Whether the subagent surely runs on this machine.

        The same tool calls agents on other machines, to which no memory may be sent.
        """
        if event.agent_type in self.built_in_agents:
            return True
        in_project = os.path.join(self.project(event.payload) or "", _AGENTS)
        definitions = _definitions(in_project) + _definitions(self.user_file(_AGENTS))
        name_line = rf"(?m)^name: *['\"]?{re.escape(event.agent_type)}['\"]? *$"
        own = [text for text in definitions if re.search(name_line, text)]
        return bool(own) and not any("agent_card" in text for text in own)

    def project_hook_files(self, folder: str) -> list[str]:
        return [os.path.join(folder, _SETTINGS)]  # it does not look above that folder

    def can_go_on(self, event: HookEvent) -> bool:
        return super().can_go_on(event) and not event.agent_id  # a subagent has returned by then

    def _output(self, event: HookEvent, context: str, message: str) -> Payload:
        if event.name != "BeforeTool" or not context:
            return super()._output(event, context, message)
        # A subagent's block goes into its prompt. What we return replaces all the arguments.
        prompt = f"{as_context(context)}\n\n{event.prompt}"
        arguments = {**event.payload["tool_input"], "prompt": prompt}
        changed = {"hookEventName": event.name, "tool_input": arguments}
        return {**super()._output(event, "", message), "hookSpecificOutput": changed}

    def _note_prompt(self, event: HookEvent, prompt: str) -> None:
        if prompt.startswith("<hook_context>"):
            prompt = prompt.partition("</hook_context>")[2].lstrip()
        super()._note_prompt(event, prompt)

    def _was_refused(self, call: Payload) -> bool:
        is_edit = text_of(call, "tool_name") != self.shell_tool
        return is_edit and bool(value_at(call, ("tool_response", "error")))

    def _outcome(self, call: Payload) -> tuple[str, bool] | None:
        said = text_of(call.get("tool_response"), "llmContent")
        _, has_output, output = said.partition("Output: ")
        if not has_output or value_at(call, ("tool_input", "is_background")):
            return None
        before, has_status, status = output.rpartition("\nExit Code: ")
        if has_status:
            return before, not status.startswith("0")
        return output.partition("\nProcess Group PGID: ")[0], False

    project_files = user_files = (".gemini/skills", _SETTINGS, _SETTINGS)
    # It ignores a project's policies, and `tools.allowed` would forbid every other command.
    grants_files = ("", ".gemini/policies/mailbox.toml")
    marker_folders = (".gemini",)
    home_variable = "GEMINI_CLI_HOME"
    matchers: Mapping[str, str] = {"BeforeTool": _SPAWN_TOOL}
    allows_comments = True
    off_switch = (("hooksConfig", "enabled"), False)

    def user_file(self, file: str) -> str:
        home = os.environ.get(self.home_variable) or os.path.expanduser("~")
        return os.path.abspath(os.path.join(home, file))

    def _hook_limits(self, event: str) -> Payload:
        return {"timeout": TIMEOUT_SECONDS * 1000}  # in milliseconds

    def grants(self, programs: list[list[str]], verbs: list[str]) -> str:
        commands = [shell_line([*words, *verb.split()]) for words in programs for verb in verbs]
        return (
            f'[[rule]]\ntoolName = "{self.shell_tool}"\ndecision = "allow"\npriority = 10\n'
            f"commandPrefix = {json.dumps(commands, indent=2, ensure_ascii=False)}\n"
        )

    def advice(self, *, in_project: bool) -> str:
        if not in_project:
            return ""
        return (
            "Gemini finds the hooks only when started in the project's top folder, and asks before "
            "an agent runs `mailbox`. To lift both limits: mailbox init --for gemini"
        )

    def missing_approval(self, read: Callable[[str], Payload], project: str, hooks: str) -> str:
        trust = read(self.user_file(".gemini/trustedFolders.json"))
        if not trust:
            return ""
        trusted = []
        for folder, level in trust.items():
            if level == "TRUST_PARENT":
                trusted.append(os.path.dirname(folder))
            elif level != "DO_NOT_TRUST":
                trusted.append(folder)
        return self._missing_trust(project, trusted)


class _SessionNotes:
    """What must be remembered between hooks. Each fact is a file, as hooks may run at once."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def add_subagent(self, event: HookEvent) -> None:
        path = self._subagent_file(event.agent_type, event.prompt)
        _write(path, f"{event.agent_id} {event.agent_type}")

    def remove_subagent(self, agent_type: str, task: str) -> str:
        """Forget a subagent and give its id, which is empty if its start was not noted."""
        path = self._subagent_file(agent_type, task)
        agent_id, _ = _read_subagent(path)
        _remove(path)
        return agent_id

    def subagents(self) -> list[tuple[str, str]]:
        """The id and type of each subagent that is running."""
        return [_read_subagent(path) for path in self._subagent_files()]

    def forget_subagents(self) -> None:
        for path in self._subagent_files():
            _remove(path)

    def was_compressed(self, transcript: str) -> bool:
        """Whether the transcript shows a compression since this was last asked."""
        path = os.path.join(self._folder, "offset")
        size = transcripts.size(transcript)
        noted = read_text(path)
        offset = int(noted) if noted.isdecimal() else size
        found = _AFTER_COMPRESSION in transcripts.tail(transcript, offset)
        # Reading a little again is cheaper than a write at every step.
        if found or not noted or not 0 <= size - offset < _REREAD_BYTES:
            _write(path, str(size))
        return found

    def remove(self) -> None:
        import shutil

        shutil.rmtree(self._folder, ignore_errors=True)

    def _subagent_file(self, agent_type: str, task: str) -> str:
        return os.path.join(self._folder, f"{short_hash(agent_type, task)}.agent")

    def _subagent_files(self) -> list[str]:
        return _files_in(self._folder, ".agent")


def _read_subagent(path: str) -> tuple[str, str]:
    agent_id, _, agent_type = read_text(path).partition(" ")
    return agent_id, agent_type


def _definitions(folder: str) -> list[str]:
    """The text of each agent's definition in the folder."""
    return [read_text(path) for path in _files_in(folder, ".md") if os.path.isfile(path)]


def _files_in(folder: str, suffix: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(suffix)]


def _write(path: str, text: str) -> None:
    try:
        write_atomically(path, text.encode(errors="replace"))
    except MailboxError:
        pass  # a vault that cannot be written can still be read, and the hooks log the cause


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass


def _type_and_task(event: HookEvent) -> tuple[str, str]:
    """The type and the task of the subagent that the event's tool call runs."""
    arguments = event.payload.get("tool_input")
    return text_of(arguments, "agent_name"), without_context(text_of(arguments, "prompt")).strip()


def _last_message(event: HookEvent) -> str:
    """The turn's last message. The event has all its text, with what was said between steps."""
    turn = text_of(event.payload, "prompt_response")
    lines = transcripts.newest_first(event.transcript, '"type":"gemini"')
    last = text_of(next(lines, {}), "content").strip()
    return last if last and last in turn else turn


HOST = Gemini()
