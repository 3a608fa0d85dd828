"""Plays a host: sends `mailbox hook` the events that Claude Code sends, in their real shapes."""

import json
import subprocess
import sys
import uuid

from tests.support import put, run_mailbox

REPORT = "The retry queue drops jobs when Redis restarts."


def hook(payload, env=None, arguments=()):
    """The context that the hook adds; at a stop, why it goes on or its message for the user."""
    done = run_mailbox("hook", *arguments, input=json.dumps(payload), env=env)
    assert done.stderr == ""
    if not done.stdout:
        return ""
    if payload["hook_event_name"].endswith("Stop"):
        answer = json.loads(done.stdout)
        if answer.pop("decision", None) == "block":
            return answer["reason"]
        [(name, message)] = answer.items()
        assert name == "systemMessage"
        return message
    added = json.loads(done.stdout)["hookSpecificOutput"]
    assert added["hookEventName"] == payload["hook_event_name"]
    assert len(added["additionalContext"].encode("utf-16-le")) <= 2 * 10_000
    return added["additionalContext"]


class Session:
    """A client's process. `arguments` are on its command line; `fields` are in all its events."""

    def __init__(self, project, transcripts, *arguments, **fields):
        self.id = str(uuid.uuid4())
        self.transcript = transcripts / f"{self.id}.jsonl"
        self.process = subprocess.Popen(
            [sys._base_executable, "-Sc", "input()", *arguments], stdin=subprocess.PIPE
        )
        self.env = {"CLAUDE_PROJECT_DIR": str(project), "CLAUDE_PID": str(self.process.pid)}
        self.fields = {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(project),
            **fields,
        }

    def send(self, event, **fields):
        return hook({**self.fields, "hook_event_name": event, **fields}, self.env)

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def answer(self, text):
        return self.send("Stop", last_assistant_message=text)

    def step(self, tool="Bash", response="ok", **given):
        call = {"tool_name": tool, "tool_input": given, "tool_response": response}
        return self.send("PostToolBatch", tool_calls=[call])

    def end(self):
        assert self.send("SessionEnd", reason="other") == ""

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def subagent(self, type="scout", task=None, **described):
        return Agent(self, f"a{uuid.uuid4().hex[:16]}", type, task, described)

    def teammate(self, name="scout"):
        described = {"name": name, "teamName": "session-1"}
        return Agent(self, f"a{name}-{uuid.uuid4().hex[:16]}", name, None, described)


class Agent:
    def __init__(self, session, id, type, task, described):
        self.session, self.task, self.described = session, task, {"agentType": type, **described}
        self.fields = {"agent_id": id, "agent_type": type}
        self.files = session.transcript.with_suffix("") / "subagents" / f"agent-{id}"

    def send(self, event, **fields):
        return self.session.send(event, **{**self.fields, **fields})

    def start(self):
        context = self.send("SubagentStart")
        put(self.files.with_suffix(".meta.json"), json.dumps(self.described))
        line = {"type": "user", "message": {"role": "user", "content": self.task or ""}}
        put(self.files.with_suffix(".jsonl"), json.dumps(line) + "\n")
        return context

    def step(self, tool="Bash", **given):
        call = {"tool_name": tool, "tool_input": given, "tool_response": "ok"}
        return self.send("PostToolBatch", tool_calls=[call])

    def stop(self, message=None, **fields):
        said = {} if message is None else {"last_assistant_message": message}
        return self.send("SubagentStop", **said, **fields)

    def run(self, message=REPORT):
        self.start()
        assert self.stop(message) == ""


def bodies(vault, agent="scout"):
    return [finding.body for finding in vault.read(agent, limit=None).findings]


def markers(root):
    """The owner of each marker."""
    return sorted(path.parent.name for path in root.glob("*/*_session-end.md"))


def hook_log(root):
    file = root / ".vault" / "hook.log"
    return file.read_text() if file.exists() else ""
