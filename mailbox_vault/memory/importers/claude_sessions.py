"""Claude Code's transcripts. A turn's answer is the message that calls no tool."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mailbox_vault import hosts
from mailbox_vault.core.ids import short_hash
from mailbox_vault.hosts.events import text_of
from mailbox_vault.memory.importers import transcripts
from mailbox_vault.memory.importers.claude_files import claude_home, project_folder_name, read_json
from mailbox_vault.memory.importers.importer import Reading, SkipError
from mailbox_vault.memory.importers.project import Project, files_below
from mailbox_vault.memory.importers.transcripts import JsonObject, Turn, answer_from, blocks_of

_HOUSEKEEPING_FILES = ("agent-acompact-", "agent-aprompt_suggestion-")
_NOT_TYPED = ("<system-reminder>", "<task-notification>", "<local-command-", "<bash-", "<ide_")
"""How texts begin that the host has put into a user's message."""
_MARKUP = r"<command-message>[^<]*</command-message>|</?(?:command-\w+|teammate-message)\b[^<>\n]*>"
_OUR_SKILL = "/mailbox"
_WARM_UP = "Warmup"
_UNKNOWN_TYPE = "subagent"


class _Speaker(NamedTuple):
    """Whose a line is. Early versions wrote subagents' lines among those of their session."""

    is_subagent: bool
    session: str
    agent_id: str
    name: str


@dataclass
class _Message:
    """A message of the assistant's, put together from the transcript's line for each block."""

    speaker: _Speaker
    asked: str
    timestamp: str
    branch: str
    texts: dict[str, None] = field(default_factory=dict)
    """In order, and each once."""
    ends_turn: bool = True
    reports: list[str] = field(default_factory=list)
    """What a subagent handed over in a tool call."""

    def add(self, content: JsonObject) -> None:
        """Take in what one of its lines has under "message"."""
        self.texts |= dict.fromkeys(_texts_in(content))
        calls = [block for block in blocks_of(content) if block.get("type") == "tool_use"]
        if calls or content.get("stop_reason") == "tool_use":
            self.ends_turn = False
            self.texts = {}
        self.reports += map(_report_in, calls)

    def is_noise(self) -> bool:
        """Whether it answers a warm-up, which says nothing, or our skill, which repeats memory."""
        return self.asked == _WARM_UP or self.asked.partition(" ")[0] == _OUR_SKILL

    def turns(self) -> list[Turn]:
        """Its reports if it has a lead to report to, and its text if that ends the turn."""
        texts = []
        if self.speaker.is_subagent or self.speaker.name:
            texts += self.reports
        if self.ends_turn:
            texts.append("\n".join(self.texts))
        return [Turn(text, self.asked, self.timestamp) for text in texts if text]


class ClaudeSessions:
    title = "Claude Code's sessions"
    noun = "transcript"

    def find(self, project: Project) -> Iterator[Path]:
        # The folder for a subfolder's sessions begins like the project's. So may another
        # project's, which is why each transcript is asked where it started.
        prefixes = tuple(map(project_folder_name, project.work_trees))
        for folder in sorted((claude_home() / "projects").glob("*")):
            if folder.name.startswith(prefixes):
                for file in files_below(folder):
                    if project.holds(self.started_in(file)):
                        yield file

    def claims(self, file: Path) -> bool:
        return any(map(_is_message, transcripts.head_of(file)))

    def started_in(self, file: Path) -> str:
        folders = (text_of(line, "cwd") for line in transcripts.head_of(file))
        return next(filter(None, folders), "")

    def read(self, file: Path) -> Reading:
        if file.name.startswith(_HOUSEKEEPING_FILES):
            raise SkipError(transcripts.HOUSEKEEPING)
        reading = Reading()
        messages = _messages(transcripts.lines_of(file, reading.left_out))
        if not messages:
            return reading
        # The file is a subagent's only if the session itself never speaks in it.
        speakers = [message.speaker for message in messages]
        owner = next((one for one in speakers if not one.is_subagent), speakers[0])
        reading.run = short_hash(owner.session, owner.agent_id)
        subagent_kind = _UNKNOWN_TYPE  # what a subagent without a name of its own is
        if owner.is_subagent:
            description = read_json(file.with_suffix(".meta.json"))
            agent_type = text_of(description, "agentType") or _UNKNOWN_TYPE
            reading.agent = _subagent_name(description, agent_type)
            reading.possible_agents = (agent_type,)
            subagent_kind = "" if reading.agent else agent_type
        else:
            reading.agent = owner.name

        for message in messages:
            if message.is_noise():
                continue
            kind = subagent_kind if message.speaker.is_subagent else ""
            reading.texts += [
                answer_from(file, turn, branch=message.branch, kind=kind, source="claude session")
                for turn in message.turns()
            ]
        return reading


def _subagent_name(description: JsonObject, agent_type: str) -> str:
    """The name that a subagent was given, else its type. Empty for a built-in type."""
    name = text_of(description, "name")
    if name:
        return name
    has_built_in_type = agent_type in (*hosts.named("claude").built_in_agents, _UNKNOWN_TYPE)
    return "" if description.get("isBuiltIn", has_built_in_type) else agent_type


def _is_message(line: JsonObject) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def _speaker_of(line: JsonObject) -> _Speaker:
    return _Speaker(
        is_subagent=bool(line.get("isSidechain")),
        session=text_of(line, "sessionId"),
        agent_id=text_of(line, "agentId"),
        name=text_of(line, "agentName"),
    )


def _messages(lines: Iterator[JsonObject]) -> list[_Message]:
    """The assistant's messages, each with the prompt that came before it in its own thread."""
    messages: dict[str | int, _Message] = {}
    prompts: dict[tuple[bool, str], str] = {}
    latest = None
    for number, line in enumerate(filter(_is_message, lines)):
        content = line["message"]
        speaker = _speaker_of(line)
        thread = (speaker.is_subagent, speaker.agent_id)
        if line["type"] == "user":
            typed = _typed_text(content)
            if typed.startswith("[Request interrupted"):
                if latest:
                    latest.ends_turn = False
            elif typed and not (line.get("isMeta") or line.get("isCompactSummary")):
                prompts[thread] = " ".join(re.sub(_MARKUP, " ", typed).split())
                latest = None
        elif not line.get("isApiErrorMessage") and content.get("model") != "<synthetic>":
            key = text_of(content, "id") or number
            if key not in messages:
                asked = prompts.get(thread, "")
                timestamp = text_of(line, "timestamp")
                messages[key] = _Message(speaker, asked, timestamp, text_of(line, "gitBranch"))
            latest = messages[key]
            latest.add(content)
    return list(messages.values())


def _texts_in(content: JsonObject) -> list[str]:
    return [text_of(block, "text") for block in blocks_of(content) if block.get("type") == "text"]


def _typed_text(content: JsonObject) -> str:
    """A user's message without what the host has put into it."""
    texts = _texts_in(content)
    return "\n".join(text for text in texts if not text.lstrip().startswith(_NOT_TYPED))


def _report_in(call: JsonObject) -> str:
    """What a tool call hands over to the agent's lead. Empty for any other call."""
    tool = call.get("name")
    arguments = call.get("input")
    is_to_lead = tool == "SendMessage" and text_of(arguments, "to", "recipient") == "team-lead"
    if is_to_lead or tool == "SubagentHandback":
        return text_of(arguments, "message", "content")
    return ""
