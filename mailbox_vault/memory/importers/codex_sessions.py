"""Codex's transcripts. A turn's answer is its last message, if no tool call follows it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from mailbox_vault import hosts
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.private import without_private
from mailbox_vault.hosts.events import text_of
from mailbox_vault.memory.importers import transcripts
from mailbox_vault.memory.importers.importer import Reading, SkipError
from mailbox_vault.memory.importers.project import Project, files_below
from mailbox_vault.memory.importers.transcripts import JsonObject, Turn, answer_from, blocks_of

_NOT_TYPED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<skill>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<image",
    "</image>",
)
"""How texts begin that the host has put into a user's message."""
_EDITOR_REQUEST = "## My request for Codex:"
"""In an editor, this comes between the open files and what the user typed."""
_TURN_ENDS = ("task_complete", "task_started", "user_message")


class CodexSessions:
    title = "Codex's sessions"
    noun = "transcript"

    def find(self, project: Project) -> Iterator[Path]:
        for name in ("sessions", "archived_sessions"):
            for file in files_below(Path(hosts.named("codex").user_file(f".codex/{name}"))):
                if project.holds(self.started_in(file)):
                    yield file

    def claims(self, file: Path) -> bool:
        return bool(_session_meta(file))

    def started_in(self, file: Path) -> str:
        return text_of(_session_meta(file), "cwd")

    def read(self, file: Path) -> Reading:
        meta = _session_meta(file)
        reading = Reading(run=_run_name(meta))
        kind = ""  # what an agent without a name of its own is
        role = _subagent_role(meta)
        if role:
            reading.possible_agents = (text_of(meta, "agent_path").rpartition("/")[2], role)
            if role in hosts.named("codex").built_in_agents:
                kind = role
            else:
                reading.agent = role
        lines = _own_lines(meta, transcripts.lines_of(file, reading.left_out))
        branch = text_of(meta.get("git"), "branch")
        reading.texts = [
            answer_from(file, turn, branch=branch, kind=kind, source="codex session")
            for turn in _turns(lines)
        ]
        return reading


def _session_meta(file: Path) -> JsonObject:
    """What a transcript's first line says of the session. Empty for any other file."""
    line = next(transcripts.head_of(file), {})
    payload = line.get("payload")
    if line.get("type") == "session_meta" and isinstance(payload, dict):
        return payload
    return {}


def _run_name(meta: JsonObject) -> str:
    session = text_of(meta, "session_id", "id")
    thread = text_of(meta, "id")
    subagent = thread if thread != session else ""
    return short_hash(session, subagent)


def _subagent_role(meta: JsonObject) -> str | None:
    """A subagent's role, or None for a session. Raises `SkipError` if no agent spawned it."""
    source = meta.get("source")
    if not isinstance(source, dict) or not source.get("subagent"):
        return None
    origin = source["subagent"]
    if not isinstance(origin, dict) or "thread_spawn" not in origin:
        raise SkipError(transcripts.HOUSEKEEPING)
    return text_of(origin["thread_spawn"], "agent_role") or "default"


def _own_lines(meta: JsonObject, lines: Iterator[JsonObject]) -> Iterator[JsonObject]:
    """The lines without the copy of its parent's conversation that a subagent starts with."""
    first_own = meta.get("subagent_history_start_ordinal")
    for line in lines:
        ordinal = line.get("ordinal")
        is_parents = isinstance(first_own, int) and isinstance(ordinal, int) and ordinal < first_own
        if not is_parents:
            yield line


def _turns(lines: Iterator[JsonObject]) -> Iterator[Turn]:
    asked = ""
    pending = None  # the latest message, which is the answer unless the turn goes on
    for line in lines:
        item = line.get("payload")
        item_type = text_of(item, "type")
        role = text_of(item, "role") if item_type == "message" else ""
        if item_type.endswith("_call") or item_type == "turn_aborted":
            pending = None
        elif role == "assistant" and text_of(item, "phase") != "commentary":
            pending = Turn("\n".join(_texts_in(item)), asked, text_of(line, "timestamp"))
        elif pending and (role == "user" or item_type in _TURN_ENDS):
            yield pending
            pending = None
        if role == "user":
            typed = [text for text in _texts_in(item) if not text.lstrip().startswith(_NOT_TYPED)]
            if typed:
                # What is private is taken out first, or the cut could take its opening tag.
                asked = without_private("\n".join(typed)).rpartition(_EDITOR_REQUEST)[2]
    if pending:
        yield pending


def _texts_in(message: object) -> list[str]:
    return [text_of(block, "text") for block in blocks_of(message)]
