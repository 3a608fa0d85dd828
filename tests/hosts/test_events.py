"""Events recorded from the real clients, with the paths of the recording replaced."""

import json
import os
import re
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import hosts
from mailbox_vault.hosts import claude, codex, copilot, paths
from tests.support import put

PAYLOADS = {
    file.stem: file.read_text(encoding="utf-8")
    for file in Path(__file__).with_name("payloads").iterdir()
}
TASK = "Find the cache bug"
COPILOTS_WAIT = copilot._FLUSH_SECONDS
SAID = ": the cache key omits the tenant, so two customers share an entry."


class Client:
    """Sends a host's recorded events, as if from this test's folder."""

    def __init__(self, name, folder):
        self.host, self.notes = hosts.named(name), str(folder / "notes")
        self.recorded = json.loads(PAYLOADS[name].replace("/home/user", folder.as_posix()))

    def send(self, name, **changes):
        return self.host.events({**self.recorded[name], **changes}, self.notes)

    def one(self, name, **changes):
        [event] = self.send(name, **changes)
        return event


@pytest.fixture
def client(tmp_path, monkeypatch):
    """No transcript is waited for: most recorded events name one that never comes."""
    monkeypatch.setattr(claude, "_FLUSH_SECONDS", 0)
    monkeypatch.setattr(copilot, "_FLUSH_SECONDS", 0)
    return lambda name: Client(name, tmp_path)


def record_late(monkeypatch, file, *lines):
    """Write the lines in a moment, and let Copilot's hook wait for as long as it really does."""
    monkeypatch.setattr(copilot, "_FLUSH_SECONDS", COPILOTS_WAIT)
    threading.Timer(0.2, record, [file, *lines]).start()


def record(file, *lines):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    with open(file, "a") as transcript:
        transcript.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


@pytest.mark.parametrize("name", PAYLOADS)
def test_host_of_a_hook_that_names_none_is_known_by_any_of_its_events(name):
    senders = {hosts.sender("", payload).name for payload in json.loads(PAYLOADS[name]).values()}
    assert senders == {name}


@pytest.mark.parametrize(
    ("host", "name", "kind", "fields"),
    [
        ("claude", "main.SessionStart", "start", {"cause": "startup"}),
        ("claude", "compact.SessionStart", "start", {"cause": "compact"}),
        ("claude", "foreground.SubagentStart", "start", {"cause": "", "agent_type": "researcher"}),
        ("claude", "background.UserPromptSubmit.completed", "step", {"prompt": ""}),
        ("claude", "foreground.SubagentStop", "stop", {"agent_type": "researcher"}),
        ("claude", "main.SessionEnd", "end", {}),
        ("codex", "terminal.SessionStart.compact", "start", {"cause": "compact"}),
        ("codex", "main.UserPromptSubmit", "prompt", {"prompt": TASK}),
        ("codex", "subagent.SubagentStop", "stop", {"answer": f"REPORT-scout{SAID}"}),
        ("codex", "main.Stop", "stop", {"answer": f"REPORT-main{SAID}", "agent_id": ""}),
        ("gemini", "main.BeforeAgent", "prompt", {"prompt": TASK}),
        ("gemini", "main.AfterTool.run_shell_command", "step", {"edited": []}),
        ("gemini", "main.SessionEnd.exit", "end", {}),
        ("copilot", "main.sessionStart.new", "start", {"cause": "startup", "prompt": TASK}),
        ("copilot", "main.userPromptSubmitted", "prompt", {"prompt": TASK}),
        ("copilot", "main.postToolUse.bash", "step", {"edited": []}),
        ("copilot", "terminal.preCompact.manual", "compacted", {}),
        ("copilot", "subagent.subagentStop", "stop", {"answer": f"REPORT-scout{SAID}"}),
        ("copilot", "main.sessionEnd.complete", "end", {}),
    ],
)
def test_event_is_read(client, host, name, kind, fields):
    event = client(host).one(name)
    assert event.kind == kind
    assert {field: getattr(event, field) for field in fields} == fields


def test_claude_tells_of_files_failures_and_messages(client, tmp_path):
    claude, file = client("claude"), str(tmp_path / "project/cache.py")
    step = claude.one("subagent.PostToolBatch.Read-Bash")
    assert step.files == claude.one("main.PostToolBatch.Edit").files == [file]
    [command] = step.commands
    assert (command.text, command.has_failed) == ("ls nope", True)
    assert command.output == "ls: cannot access 'nope': No such file or directory"
    assert (step.edited, claude.one("main.PostToolBatch.Edit").edited) == ([], [file])
    given = claude.recorded["inprocess.PostToolUse.SendMessage"]["tool_input"]
    assert claude.one("inprocess.PostToolUse.SendMessage").sent == [(given["to"], given["message"])]
    assert not claude.host.is_agent(claude.one("compact.SubagentStop"))


def test_claudes_hooks_keep_silent_when_copilot_runs_them(client, monkeypatch):
    monkeypatch.setenv("COPILOT_PROJECT_DIR", "/project")
    assert client("claude").send("main.SessionStart") == []


def test_codex_subagent_is_labelled_from_its_own_transcript(client):
    codex = client("codex")
    start, stop = codex.one("subagent.SubagentStart"), codex.one("subagent.SubagentStop")
    assert codex.host.identify(start).label == ""
    record(start.transcript, {"type": "session_meta", "payload": {"agent_path": "/root/survey"}})
    assert codex.host.identify(start).label == codex.host.identify(stop).label == "survey"


@pytest.mark.parametrize("status", [0, 1])
def test_codex_command_failed_only_if_the_transcript_says_so(client, status):
    codex = client("codex")
    call = codex.recorded["main.PostToolUse.Bash"]
    other, own = {"id": "other", "exit_code": 2}, {"id": call["tool_use_id"], "exit_code": status}
    record(call["transcript_path"], *({"payload": {"item": item}} for item in (other, own, other)))
    [command] = codex.one("main.PostToolUse.Bash").commands
    assert command.has_failed == bool(status)


@pytest.mark.parametrize(
    ("host", "name"),
    [("gemini", "main.AfterTool.run_shell_command"), ("copilot", "main.postToolUse.bash")],
)
def test_a_clean_command_comes_with_its_own_output_alone(client, host, name):
    [command] = client(host).one(name).commands
    assert not command.has_failed and re.fullmatch(r"📬 Written .*\nid: \w{8}", command.output)


def test_copilot_has_a_tool_for_powershell():
    result = {"textResultForLlm": "No such flag\n<shellId: 0 completed with exit code 1>"}
    call = {"toolName": "powershell", "toolArgs": {"command": "ls -la"}, "toolResult": result}
    [event] = hosts.named("copilot").events({"sessionId": "s", **call}, "")
    [command] = event.commands
    assert (command.shell, command.output, command.has_failed) == (
        "PowerShell",
        "No such flag",
        True,
    )


def opencode_event(name, **fields):
    payload = {"hook_event_name": name, "session_id": "s", "cwd": "/project", **fields}
    [event] = hosts.named("opencode").events(payload, "")
    return event


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit", {"filePath": "a.py"}),
        ("edit", {"path": "a.py"}),
        ("apply_patch", {"patchText": "*** Update File: a.py"}),
        ("patch", {"patchText": "*** Update File: a.py"}),
    ],
)
def test_edit_is_noted_in_either_version_of_opencode(tool, arguments):
    event = opencode_event("PostToolUse", tool_name=tool, tool_input=arguments)
    assert event.edited == [os.path.normpath("/project/a.py")]


def test_opencode_subagents_task_is_read_without_the_hosts_opening():
    prompt = f"You are a subagent spawned by another session.\n{TASK}"
    assert opencode_event("UserPromptSubmit", agent_id="a", prompt=prompt).prompt == TASK


def test_codex_hook_that_asked_for_no_more_room_is_cut_at_the_end_by_bytes(client):
    event = client("codex").one("main.SessionStart.startup")
    orders = "\n".join(f"{number} {'ห้าม' * 50}" for number in range(40))

    def told(host):
        return json.loads(host.answer(event, orders))["hookSpecificOutput"]["additionalContext"]

    assert told(codex.HOST) == orders
    cut = told(codex.WITH_DEFAULT_LIMIT)
    assert orders.startswith(cut + "\n") and 9000 < len(cut.encode()) <= 10_000


def test_copilot_subagent_has_one_run_of_its_own_and_its_task_without_our_block(client):
    copilot = client("copilot")
    names = ["subagentStart", "userPromptSubmitted", "postToolUse.view", "subagentStop"]
    events = [copilot.one(f"subagent.{name}") for name in names]
    assert len({event.key for event in events}) == 1
    assert events[0].session_key == copilot.one("main.agentStop").key
    assert copilot.one("subagent.subagentStart", agentId="twin").key != events[0].key
    assert copilot.send("subagent.agentStop") == []
    block = json.loads(copilot.host.answer(events[0], "Orders."))["additionalContext"]
    assert copilot.one("subagent.userPromptSubmitted", prompt=f"{block}\n\n{TASK}").prompt == TASK


def test_copilot_answer_and_subagents_name_come_from_the_transcript(client, monkeypatch):
    copilot = client("copilot")
    start = copilot.one("subagent.subagentStart")
    record(
        start.transcript,
        {"type": "tool.execution_start", "data": {"toolCallId": "c1", "arguments": {"name": "a"}}},
        {"type": "tool.execution_start", "data": {"toolCallId": "c12", "arguments": {"name": "b"}}},
        {"type": "subagent.started", "data": {"toolCallId": "c1"}, "agentId": start.agent_id},
        {"type": "assistant.message", "data": {"content": "The lead's."}},
    )
    assert copilot.host.identify(start).label == "a"
    noted = {"type": "hook.start", "data": {"input": copilot.recorded["main.agentStop"]}}
    late = {"type": "assistant.message", "data": {"content": "Written late."}}
    others = {"type": "assistant.message", "data": {"content": "Not."}, "agentId": start.agent_id}
    record_late(monkeypatch, start.transcript, late, others, noted)
    assert copilot.one("main.agentStop").answer == "Written late."
    record(start.transcript, {"type": "user.message", "data": {"content": "And?"}})
    assert copilot.one("main.agentStop").answer == ""


def test_copilot_is_given_time_to_create_its_transcript(client, monkeypatch):
    copilot = client("copilot")
    transcript = copilot.one("main.agentStop").transcript
    noted = {"type": "hook.start", "data": {"input": copilot.recorded["main.agentStop"]}}
    late = {"type": "assistant.message", "data": {"content": "Written late."}}
    record_late(monkeypatch, transcript, late, noted)
    assert copilot.one("main.agentStop").answer == "Written late."


@pytest.fixture
def gemini(client, home):
    put(home / ".gemini/agents/looker.md", "---\nname: scout\ndescription: Looks\n---\nLook.\n")
    return client("gemini")


def test_gemini_subagent_is_served_through_the_tool_that_runs_it(gemini):
    start = gemini.one("main.BeforeTool.invoke_agent")
    given = json.loads(gemini.host.answer(start, "Orders."))["hookSpecificOutput"]["tool_input"]
    assert given["agent_name"] == "scout" and "Orders." in given["prompt"]
    assert given["prompt"].endswith(start.prompt) and TASK in start.prompt
    assert gemini.one("main.AfterTool.read_file").key == start.key
    assert gemini.send("main.AfterTool.complete_task") == []
    stop, step = gemini.send("main.AfterTool.invoke_agent", tool_input=given)
    assert (stop.key, stop.kind, stop.answer) == (start.key, "stop", f"REPORT-scout{SAID}")
    assert step.key == gemini.one("main.AfterTool.read_file").key == start.session_key


def test_gemini_steps_are_nobodys_while_two_subagents_run_and_the_leads_after_a_prompt(gemini):
    gemini.one("main.BeforeTool.invoke_agent")
    gemini.one("main.BeforeTool.invoke_agent", tool_input={"agent_name": "scout", "prompt": "B"})
    assert gemini.send("main.AfterTool.read_file") == []
    gemini.one("main.BeforeAgent")
    assert gemini.one("main.AfterTool.read_file").agent_id == ""


@pytest.mark.parametrize(
    "text", ["name: scout\nagent_card_url: https://example.com", "name: other"]
)
def test_gemini_agent_that_may_be_on_another_machine_is_sent_nothing(gemini, home, text):
    put(home / ".gemini/agents/looker.md", f"---\n{text}\n---\n")
    assert gemini.send("main.BeforeTool.invoke_agent") == []


def test_gemini_answer_is_the_last_message_of_the_turn(gemini):
    whole = gemini.one("main.AfterAgent")
    assert whole.answer.startswith("NARRATION")
    record(whole.transcript, {"type": "gemini", "content": f"REPORT-main{SAID}"})
    assert gemini.one("main.AfterAgent").answer == f"REPORT-main{SAID}"


def test_gemini_compression_is_noticed_once_and_a_cleared_session_waits_for_its_prompt(gemini):
    transcript = gemini.one("main.SessionStart.startup").transcript
    thanks = {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
    record(transcript, {"type": "user", "content": [{"text": json.dumps(thanks)}]})
    assert gemini.one("main.BeforeAgent").kind == "prompt"
    record(transcript, thanks)
    assert [event.kind for event in gemini.send("main.BeforeAgent")] == ["compacted", "prompt"]
    assert gemini.one("main.AfterTool.read_file").kind == "step"
    assert gemini.send("terminal.SessionStart.clear") == []
    gemini.one("main.SessionEnd.exit")
    assert not Path(gemini.notes, gemini.one("main.AfterAgent").key).exists()


def test_gemini_session_is_served_though_no_notes_can_be_kept(gemini):
    put(Path(gemini.notes), "a file where the folder should be")
    assert gemini.one("main.SessionStart.startup").kind == "start"


@pytest.mark.parametrize("name", PAYLOADS)
def test_stopping_agent_goes_on_only_if_it_is_given_a_reason(client, name):
    host = client(name)
    stops = [e for payload in host.recorded for e in host.send(payload) if e.kind == "stop"]
    assert stops and {host.host.answer(stop, "") for stop in stops} == {""}
    assert {json.loads(host.host.answer(stop, "Go on."))["decision"] for stop in stops} == {"block"}


def test_files_are_found_in_prompts_commands_and_patches(tmp_path):
    a, b = (str(put(tmp_path / name, "")) for name in ("src/a.py", "b c.py"))
    cwd = str(tmp_path)
    assert paths.mentioned(cwd, 'See @src/a.py#L3, @"b c.py", @absent and me@src/a.py.') == [a, b]
    assert paths.read_by(cwd, "cd src && sed -n '1,9p' a.py | head; cat '../b c.py'") == [a, b]
    assert paths.read_by(cwd, "pytest src/a.py | tail -5") == []
    assert paths.patched(cwd, "*** Begin Patch\n*** Update File: src/a.py\n@@\n") == [a]


ODD = st.recursive(
    st.none() | st.integers() | st.text(st.characters(exclude_categories=()), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=2,
)


@given(st.sampled_from(sorted(PAYLOADS)), st.data())
def test_any_value_in_any_field_is_read_without_failing(client, name, data):
    host = client(name)
    payload = data.draw(st.sampled_from(sorted(host.recorded)))
    field = data.draw(st.sampled_from(sorted(host.recorded[payload])))
    for event in host.send(payload, **{field: data.draw(ODD)}):
        host.host.identify(event), host.host.task(event)
        assert isinstance(json.loads(host.host.answer(event, "Text.", "Word.") or "{}"), dict)
