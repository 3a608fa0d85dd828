"""Whatever it is given, the hook exits 0, in time, and prints only what a host can take."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import hosts
from mailbox_vault.core import system
from mailbox_vault.hooks import call, dispatch, failures, stop
from mailbox_vault.hooks.dispatch import handle
from mailbox_vault.hosts import events
from mailbox_vault.hosts.base import TIMEOUT_SECONDS
from tests.hooks.hurried import hook_command, send
from tests.hooks.support import REPORT, Session, bodies, hook, hook_log
from tests.support import (
    MAILBOX,
    commit_all,
    made_up_token,
    put,
    python_program,
    run_mailbox,
    symlink,
)

START = {"hook_event_name": "SessionStart", "session_id": "s"}


def test_project_without_a_vault_is_left_alone(project, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    session = Session(project, tmp_path)
    assert session.start() == session.send("PostToolBatch") == ""
    session.send("SubagentStop", agent_id="a", agent_type="scout", last_assistant_message=REPORT)
    session.end()
    session.kill()
    run_mailbox("hook", input="not JSON")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff\x00{", b"[" * 100_000], ids=range(4))
def test_input_that_is_no_event_is_logged(session, root, data):
    assert run_mailbox("hook", input=data).stdout == b""
    assert "not a JSON object" in hook_log(root)


def test_event_past_the_limit_is_logged_by_name(session, root):
    run_mailbox("hook", input=json.dumps(START).encode().ljust(events.MAX_PAYLOAD_BYTES + 1))
    assert "limit of 64 MiB" in hook_log(root)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_event_piped_by_powershell_is_read(session, encoding):
    assert b"is lead" in run_mailbox("hook", input=json.dumps(START).encode(encoding)).stdout


def test_unknown_arguments_and_a_c_locale_change_nothing(session):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "is lead" in hook(START, locale, ["--nonsense", "-x", "--vault"])


def test_closed_output_and_input_that_never_ends(session):
    setup = "import mailbox_vault.hooks.call as c; c.HOOK_SECONDS = 0.3"
    waiting = subprocess.Popen(hook_command(setup), stdin=subprocess.PIPE)
    closed = subprocess.Popen([MAILBOX, "hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    closed.stdout.close()
    closed.stdin.write(json.dumps(START).encode())
    closed.stdin.close()
    with waiting:
        assert (closed.wait(60), waiting.wait(60)) == (0, 0)


def test_the_limits_that_tests_shorten_are_within_the_hosts():
    assert stop._LOCK_SECONDS < dispatch._STOP_SECONDS < TIMEOUT_SECONDS
    assert call.HOOK_SECONDS < TIMEOUT_SECONDS


def test_dangling_vault_link_is_harmless(project):
    symlink(project / "ψ", "nowhere")
    assert hook(START) == ""
    assert "may not have been kept" in send("Stop", last_assistant_message=REPORT)[1]


def test_memory_is_given_though_no_state_can_be_kept(session, vault, root):
    vault.orders("scout", "Cite your sources.")
    put(root / ".vault" / "runs", "a file where the folder should be")
    agent = session.subagent()
    assert "Cite your sources." in agent.start()
    context, warning = send("PostToolBatch")
    assert context == "" and "memory was not given: cannot write" in warning
    assert send("PostToolBatch") == ("", "")
    assert "cannot write" in hook_log(root)


def test_slow_git_costs_the_labels_but_neither_block_nor_answer(
    vault, project, tmp_path, monkeypatch
):
    vault.orders("lead", "Delegate.")
    put(project / "src/queue.py", "retries = 3\n")
    commit_all()
    vault.write("lead", "Retries are too few", "See src/queue.py.")
    (project / "src/queue.py").unlink()
    python_program(tmp_path / "slow/git", "import time; time.sleep(30)")
    monkeypatch.setenv("PATH", f"{tmp_path / 'slow'}{os.pathsep}{os.environ['PATH']}")
    setup = "import mailbox_vault.hooks.welcome as w; w._LABELLED_SECONDS = 0.3"
    context, warning = send("SessionStart", setup)
    assert "Delegate." in context and "Retries are too few" in context
    assert "without checking" in warning
    setup = "import mailbox_vault.hooks.capture as c; c._CODE_SECONDS = 0.3"
    assert send("Stop", setup, last_assistant_message=f"{REPORT} See worker.py.") == ("", "")
    assert list(vault.path.glob("lead/captured/*.md"))


def test_search_that_runs_out_of_time_costs_no_block(vault):
    vault.orders("lead", "Delegate.")
    setup = """if True:
        import time
        from mailbox_vault.hooks import recall, step
        step.HOOK_SECONDS = 0.2
        recall.Recall.add_prompt = lambda *_: time.sleep(30)
    """
    context, warning = send("UserPromptSubmit", setup, prompt="Why does the queue lose jobs?")
    assert "Delegate." in context and "search of memory was not finished" in warning


def test_damaged_mail_and_state_cost_neither_block_nor_report(session, vault, root):
    vault.orders("scout", "Cite your sources.")
    put(root / ".vault" / "mail" / "mail.db", "not a database " * 100)
    agent = session.subagent()
    assert "Cite your sources." in agent.start()
    next(root.glob(".vault/runs/*.json")).write_text('{"key": ')
    agent.stop(REPORT)
    assert bodies(vault) == [REPORT]
    assert "mail.db" in hook_log(root)


def test_log_is_bounded_and_holds_no_secret(session, vault, root):
    for number in range(400):
        failures.log(vault.location, "test", ValueError(f"{number} {made_up_token()} {'x' * 900}"))
    log = hook_log(root)
    assert len(log.encode()) <= 64 << 10
    assert "ValueError: 399 " in log and made_up_token() not in log
    assert len(failures.logged_within(vault.location, 60)) == log.count("\n")


QUIET_MODULES = """
    __main__
    core core.command_line core.encoding core.errors core.file_stamp core.files core.git
    core.git_settings core.ids core.json_text core.location core.lock core.names core.settings
    core.system core.text
    hooks hooks.call hooks.failures hooks.pending hooks.quiet hooks.rivals hooks.runs hooks.switch
    hosts hosts.base hosts.events hosts.paths
    mail mail.addresses mail.change_token mail.store mail.store.folder
    memory memory.formats memory.formats.filenames
    memory.work memory.work.clues memory.work.folder memory.work.tally
"""
HOST_MODULES = {
    "claude": "hosts.claude",
    "codex": "hosts.codex hosts.transcripts",
    "copilot": "hosts.copilot hosts.transcripts",
    "gemini": "hosts.gemini hosts.transcripts",
    "opencode": "hosts.opencode",
}
HEAVY_MODULES = """
    typing contextlib pathlib dataclasses subprocess shutil tempfile inspect logging datetime
    sqlite3 filelock typer rich pendulum
"""


def shell_step(host):
    """A step of the session `s` in which the agent ran `ls`."""
    tool, arguments = hosts.named(host).shell_tool, {"command": "ls"}
    if host == "copilot":
        return {"sessionId": "s", "toolName": tool, "toolArgs": arguments, "toolResult": {}}
    name = {"claude": "PostToolBatch", "gemini": "AfterTool"}.get(host, "PostToolUse")
    return {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": arguments}


def assert_loads_only_quiet_modules(host, payload, *options):
    def imported(*arguments):
        command = [sys.executable, "-Ximporttime", *arguments]
        done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
        assert done.stdout == ""
        return {line.rpartition("|")[2].strip() for line in done.stderr.split("\n")}

    modules = imported(MAILBOX, "hook", "--host", host, *options) - imported("-c", "pass")
    ours = {name.partition(".")[2] for name in modules if name.startswith("mailbox_vault.")}
    assert ours == {*QUIET_MODULES.split(), *HOST_MODULES[host].split()}
    assert modules.isdisjoint(HEAVY_MODULES.split())


@pytest.mark.parametrize("host", hosts.NAMES)
def test_quiet_step_loads_only_these_modules(vault, host):
    vault.pin(vault.write("lead", "Ghost agents").id)
    step = shell_step(host)
    assert "Ghost agents" in run_mailbox("hook", "--host", host, input=json.dumps(step)).stdout
    assert_loads_only_quiet_modules(host, step)


def test_quiet_step_of_a_subagent_loads_no_more(session, vault):
    vault.pin(vault.write("scout", "Ghost agents").id)
    agent = session.subagent()
    agent.start(), agent.step()
    step = {**session.fields, **agent.fields, "hook_event_name": "PostToolBatch"}
    assert_loads_only_quiet_modules("claude", step)


@pytest.mark.parametrize("event", ["SessionStart", "PostToolBatch", "Stop"])
def test_hook_in_a_project_without_a_vault_loads_no_more(project, event):
    assert_loads_only_quiet_modules("claude", {"hook_event_name": event, "session_id": "s"})


def test_users_hook_loads_no_more_where_it_is_off_or_on(vault):
    vault.pin(vault.write("lead", "Ghost agents").id)
    step = shell_step("claude")
    assert_loads_only_quiet_modules("claude", step, "--from", "init")
    run_mailbox("init", "--for", "claude")
    assert "Ghost agents" in run_mailbox("hook", "--from", "init", input=json.dumps(step)).stdout
    assert_loads_only_quiet_modules("claude", step, "--from", "init")


TEXT = st.text(st.characters(exclude_categories=()), max_size=20)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
NAMES = ["SessionStart", "SubagentStart", "PostToolUse", "SubagentStop", "Stop", "SessionEnd", "?"]
FIELDS = ["agent_type", "cwd", "transcript_path", "prompt", "last_assistant_message", "tool_calls"]


@given(
    st.fixed_dictionaries(
        {"hook_event_name": st.sampled_from(NAMES), "session_id": st.just("s")},
        optional={
            **dict.fromkeys(FIELDS, TEXT | ANYTHING),
            "agent_id": st.sampled_from(["a1", "a2"]) | ANYTHING,
            "tool_name": st.sampled_from(["SendMessage", "SubagentHandback"]),
            "tool_input": st.fixed_dictionaries({"to": st.just("lead"), "message": ANYTHING}),
        },
    )
)
def test_odd_fields_cause_no_failure(session, vault, root, monkeypatch, payload):
    monkeypatch.setattr(system, "set_alarm", lambda *_: None)  # no alarm in pytest
    host = hosts.sender("", payload)
    for event in host.events(payload, vault.location.state("hosts")):
        json.loads(handle(vault.location, host, event) or "{}")
    assert hook_log(root) == ""
    assert os.listdir(root.parent) == ["mailbox"]
