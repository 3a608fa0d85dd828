"""The interface of a host, with the behaviour that most share."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping

from mailbox_vault.core.git import find_repo
from mailbox_vault.core.text import utf16_length
from mailbox_vault.hosts import paths
from mailbox_vault.hosts.events import (
    CONTEXT_KINDS,
    CONTEXT_LIMIT,
    END,
    MAIN,
    NEW,
    PROMPT,
    START,
    STEP,
    STOP,
    SUBAGENT,
    Command,
    HookEvent,
    Identity,
    Payload,
    text_of,
)

TIMEOUT_SECONDS = 10
"""How long we ask a host to wait for a hook."""
_LONGEST_EVENT_NAME = 40
_OPENING = "<mailbox_context>\n"
_CLOSING = "\n</mailbox_context>"


class Host:
    """A program that runs agents. The first half is for hooks, the second for `install`."""

    name: str
    title: str
    programs: tuple[str, ...] = ()
    """How its client shows in a process's path, if a nudge can read that client's input box:
    as its file's name, its npm package's folder, or `a/b`, the folders that hold the file."""

    vendor = ""
    """Who gets the text of a `model_command`."""

    def model_command(self) -> list[str] | None:
        """How to put standard input to its model, with no tools, hooks or transcript, if we may."""
        return None

    # For hooks

    kinds: Mapping[str, str] = {
        "SessionStart": START,
        "SubagentStart": START,
        "UserPromptSubmit": PROMPT,
        "PostToolUse": STEP,
        "SubagentStop": STOP,
        "Stop": STOP,
        "SessionEnd": END,
    }
    """The kind of each event that we hook, by the host's name for it."""
    project_variable = ""
    """The environment variable that names the project. An agent's own folder may be anywhere."""
    built_in_agents: tuple[str, ...] = ()
    shell_tool = "Bash"
    powershell_tool = ""
    """A further tool for PowerShell, unless `shell_tool` runs that too."""
    reading_tools: Mapping[str, str] = {}
    editing_tools: Mapping[str, str] = {}
    """The tools that read a file, and that edit one, each with the argument that names it."""

    def project(self, payload: Payload) -> str | None:
        """The folder from which to look for the vault."""
        return os.environ.get(self.project_variable) or text_of(payload, "cwd") or None

    def event_name(self, payload: Payload) -> str:
        """The host's name for the event in the payload, as in `kinds`."""
        return text_of(payload, "hook_event_name")

    def session(self, payload: Payload) -> str:
        """The id of the session that the payload is from."""
        return text_of(payload, "session_id")

    def events(self, payload: Payload, notes: str) -> list[HookEvent]:
        """What the payload means, in order. Only the last event can be answered.

        `notes` is a folder, not yet made, for what a host must remember between two hooks.
        """
        event = self._event(payload, text_of(payload, "hook_event_name"))
        lacks_agent_id = event.name.startswith("Subagent") and not event.agent_id
        if not event.kind or not event.session or lacks_agent_id:
            return []
        return [event]

    def stranger(self, payload: Payload) -> str:
        """Words for the program that sent the payload, if it only borrows this host's hooks."""
        name = text_of(payload, "hook_event_name", "hookEventName")
        # A person may have hooked further events of this host, which are named in its style.
        if not name or (self.session(payload) and (name in self.kinds or name[0].isupper())):
            return ""
        if "cursor_version" in payload:
            return "Cursor"
        return f"a program that has an event called {name[:_LONGEST_EVENT_NAME]}"

    def project_hook_files(self, folder: str) -> list[str]:
        """The project's files of hooks that the host reads in a session that starts there."""
        _, hooks, _ = self.project_files
        repo = find_repo(os.path.abspath(folder))
        top = repo.top if repo else folder
        files = [os.path.join(top, hooks)]
        if repo and hooks in self.from_main_checkout:
            files.insert(0, os.path.join(repo.project_folder(), hooks))
        if self.other_settings:
            files.append(os.path.join(top, os.path.dirname(hooks), self.other_settings))
        return list(dict.fromkeys(files))

    def is_agent(self, event: HookEvent) -> bool:
        """Whether an event comes from an agent, although we did not see it start."""
        return True

    def identify(self, event: HookEvent) -> Identity:
        """Who the event's agent is. A subagent's name may be known only from its first step on."""
        built_in = event.agent_type in self.built_in_agents
        return Identity(SUBAGENT if event.agent_id else MAIN, built_in=built_in)

    def task(self, event: HookEvent) -> str:
        """What the agent was asked, if the event or the host's files say."""
        return event.prompt

    def process_id(self, event: HookEvent) -> int | None:
        """The process that the session lives in, if the host tells."""
        return None

    def provide_command(self) -> None:
        """Make plain `mailbox` work in the session's shell, if the host has a way."""

    def fits(self, context: str) -> bool:
        """Whether this text would reach the agent whole."""
        return utf16_length(context) <= CONTEXT_LIMIT

    def reaches_user(self, event: HookEvent) -> bool:
        """Whether a message in the answer to this event is shown."""
        return event.kind in (START, PROMPT, STEP, STOP)

    def can_go_on(self, event: HookEvent) -> bool:
        """Whether an agent can be kept going at this stop, and no hook has done so in this turn."""
        return not event.payload.get("stop_hook_active")

    def answer(self, event: HookEvent, context: str, message: str = "", receipt: str = "") -> str:
        """The hook's output: `context` for the agent, and `message` for the person.

        At a stop, context keeps the agent going. `receipt` is for the person too, but is not worth
        asking an agent to pass on.
        """
        if not self.reaches_user(event):
            message = ""
        if event.kind in CONTEXT_KINDS:
            output = self._output(event, self._cut_to_fit(context), message)
        else:
            output = self._output(event, "", message)
        if receipt:
            output |= self._receipt_output(receipt, message)
        if event.kind == STOP and context:  # some hosts give the reason back as a prompt
            output |= {"decision": "block", "reason": as_context(context)}
        return json.dumps(output) + "\n" if output else ""

    def _output(self, event: HookEvent, context: str, message: str) -> Payload:
        output: Payload = {}
        if message:
            output["systemMessage"] = message
        if context:
            output["hookSpecificOutput"] = {
                "hookEventName": event.name,
                "additionalContext": context,
            }
        return output

    def _receipt_output(self, receipt: str, message: str) -> Payload:
        return {"systemMessage": f"{receipt}\n{message}".rstrip()}

    def _cut_to_fit(self, context: str) -> str:
        """Drop lines from the end until it fits. A host would drop the middle, or all of it."""
        while not self.fits(context):
            head = context[: len(context) * 49 // 50]
            context = head.rpartition("\n")[0] or head
        return context

    def _event(self, payload: Payload, name: str) -> HookEvent:
        event = HookEvent(payload, name, self.kinds.get(name, ""))
        if event.kind == START:
            event.cause = text_of(payload, "source")
            if event.agent_id and not event.cause:
                event.cause = NEW
        elif event.kind == PROMPT:
            self._note_prompt(event, text_of(payload, "prompt"))
        elif event.kind == STEP:
            self._note_step(event)
        elif event.kind == STOP:
            event.answer = text_of(payload, "last_assistant_message")
        return event

    def _note_prompt(self, event: HookEvent, prompt: str) -> None:
        event.prompt = without_context(prompt)
        event.files = paths.mentioned(event.cwd, event.prompt)

    def _note_step(self, event: HookEvent) -> None:
        self._note_call(event, event.payload)

    def _note_call(self, event: HookEvent, call: Payload) -> None:
        """Add the files and the command of one tool call to the event."""
        tool = text_of(call, "tool_name")
        arguments = call.get("tool_input")
        edited = []
        if tool and tool in (self.shell_tool, self.powershell_tool):
            self._note_command(event, call, "PowerShell" if tool == self.powershell_tool else "")
        elif tool in self.reading_tools:
            event.files += paths.in_full(event.cwd, [text_of(arguments, self.reading_tools[tool])])
        elif tool in self.editing_tools:
            edited = paths.in_full(event.cwd, [text_of(arguments, self.editing_tools[tool])])
        elif tool == "apply_patch":
            if isinstance(arguments, str):
                patch = arguments
            else:
                patch = text_of(arguments, "command", "patchText", "input")
            edited = paths.patched(event.cwd, patch)
        event.files += edited
        if edited and not self._was_refused(call):
            event.edited += edited

    def _note_command(self, event: HookEvent, call: Payload, shell: str) -> None:
        text = text_of(call.get("tool_input"), "command")
        event.files += paths.read_by(event.cwd, text)
        outcome = None if self._was_refused(call) else self._outcome(call)
        if outcome:
            output, has_failed = outcome
            event.commands.append(Command(text, output, has_failed=has_failed, shell=shell))

    def _was_refused(self, call: Payload) -> bool:
        """Whether the tool or the user turned the call down. Some hosts send no event for that."""
        return False

    def _outcome(self, call: Payload) -> tuple[str, bool] | None:
        """A shell command's output and whether it failed; None if it has not run to its end."""
        raise NotImplementedError

    # For `install`

    project_files: tuple[str, str, str]
    """The folder of skills, the file of hooks and the file of MCP servers."""
    user_files: tuple[str, str, str]
    """Those three for all of the user's projects, named from the home folder."""
    marker_folders: tuple[str, ...]
    """Any of these folders in a project shows that it is used with this host."""
    home_variable = ""
    """The environment variable that moves the host's folder out of the home folder."""
    from_main_checkout: tuple[str, ...] = ()
    """Those of `project_files` that a linked worktree gets from the main checkout."""
    grants_files = ("", "")
    """A file of ours that says what agents may run unasked: a project's, and the user's."""
    grants_effect = "without asking"
    """How agents run the commands in that file, in words for the user."""
    allows_comments = False
    """Whether its JSON settings may have comments."""
    reloads_hooks = False
    """Whether a running session notices hooks that are added."""
    takes_arguments = False
    """Whether a hook may have `args` beside its program, and is then run without a shell."""
    hooks_script = ""
    """For a host with no file of hooks: a script that runs them, with `SETTINGS` to fill in."""
    off_switch: tuple[tuple[str, ...], bool] = ((), False)
    """The setting that turns all hooks off, and the value with which it does."""
    plugins_key = ""
    """The setting that says which plugins are on, if ours is one that this host takes."""
    owns_hooks_file = False
    """Whether a project's file of hooks is by custom not committed."""
    other_settings = ""
    """Another file of settings beside the file of hooks, in which a team may also have put ours."""
    matchers: Mapping[str, str] = {}
    """For an event that we want only from some tools, their names."""
    required_settings: Mapping[str, object] = {}
    """What a file of hooks must hold beside the hooks."""
    permission_keys: tuple[str, ...] = ()
    """The list in the file of hooks that has the commands that agents may run unasked."""
    environment_key = ""
    """The object in the file of hooks that sets variables for agents' commands."""
    servers_key = "mcpServers"
    """The object in the file of MCP servers that lists them."""
    fills_in_skills = False
    """Whether it replaces `$ARGUMENTS` and `${CLAUDE_SKILL_DIR}` in a skill."""

    def user_file(self, file: str) -> str:
        """Where one of `user_files` is."""
        moved = os.environ.get(self.home_variable)
        folder = f".{self.name}"
        if moved and file.startswith(folder):
            return os.path.abspath(os.path.join(moved, file.removeprefix(f"{folder}/")))
        return os.path.join(os.path.expanduser("~"), file)

    def advice(self, *, in_project: bool) -> str:
        """What the user should know after `install`."""
        return ""

    def warning_output(self, message: str) -> str:
        """Output that gives the user this message at the start of a session."""
        return json.dumps(self._output(HookEvent({}, "", START), "", message))

    def missing_approval(self, read: Callable[[str], Payload], project: str, hooks: str) -> str:
        """What the user must do before the hooks in this file run. `read` parses a file.

        `project` is empty for the user's own hooks.
        """
        return ""

    def _missing_trust(self, project: str, trusted: list[str]) -> str:
        """What the user must do if the project is in none of the folders that the host trusts."""
        if not project or any(_is_inside(project, folder) for folder in trusted):
            return ""
        return f"Start {self.name} in {project} and trust the folder."

    def command_key(self) -> str:
        """The field of an entry that holds a line for this system's shell."""
        return "command"

    def hook_entry(self, event: str, call: Payload) -> Payload:
        """What goes in the event's list, in the file of hooks. `call` says what to run."""
        hooks = [{"type": "command", **call, **self._hook_limits(event)}]
        if event in self.matchers:
            return {"matcher": self.matchers[event], "hooks": hooks}
        return {"hooks": hooks}

    def _hook_limits(self, event: str) -> Payload:
        return {"timeout": TIMEOUT_SECONDS}

    def permissions(self, program: list[str], arguments: str) -> list[str]:
        """The entries under `permission_keys` for a program. `arguments` may end in `*`."""
        raise NotImplementedError

    def grants(self, programs: list[list[str]], verbs: list[str]) -> str:
        """The text for `grants_files`."""
        raise NotImplementedError

    def server_entry(self, words: list[str]) -> Payload:
        """The entry under `servers_key` for a server that this command starts."""
        return {"command": words[0], "args": words[1:]}

    def server_approvals(self, *, in_project: bool) -> list[tuple[tuple[str, ...], str]]:
        """The lists in the file of hooks that must name our server, and how."""
        return []


def _is_inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies in it, once links are followed."""
    from mailbox_vault.core import spelling

    return spelling.inside(os.path.realpath(path), os.path.realpath(folder)) is not None


def as_context(text: str) -> str:
    """Text that a host will put in front of a prompt, marked so that it is not taken for one."""
    return f"{_OPENING}{text}{_CLOSING}"


def without_context(prompt: str) -> str:
    """The prompt without what `as_context` put in front of it."""
    if _OPENING not in prompt:
        return prompt
    return prompt.rpartition(_CLOSING)[2].lstrip()
