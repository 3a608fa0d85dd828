"""Our plugin for OpenCode, in the real clients of both its versions."""

import json
import re

import pytest

from mailbox_vault.core.location import locate
from mailbox_vault.hooks import runs
from tests.hooks.support import hook_log
from tests.real_client.clients import OpenCode, OpenCode2
from tests.real_client.harness import installed, running
from tests.real_client.model import call, say
from tests.support import MAILBOX, git, put, run_mailbox

pytestmark = pytest.mark.real_client
only_version_2 = pytest.mark.parametrize("client", [OpenCode2], indirect=True)

PLUGIN = ".opencode/plugins/mailbox.js"
USERS_PLUGIN = ".config/opencode/plugins/mailbox.js"
ORDERS = "Delegate the reading."
ANSWER = "The invoice export rounds each line before it adds them up, so totals drift by cents."


@pytest.fixture(params=[OpenCode, OpenCode2])
def client(request, home, project):
    with running(request.param, installed(request.param), home, project) as client:
        yield client


def set_hooks(plugin, events, **hook):
    """Make the plugin run this hook at these events, and none at the others."""
    entry = {"hooks": [{"type": "command", "timeout": 10, **hook}]}
    line = f"const SETTINGS = {json.dumps({'hooks': {event: [entry] for event in events}})}"
    plugin.write_text(re.sub(r"(?m)^const SETTINGS = .*$", lambda _: line, plugin.read_text()))


def answers(vault):
    return [finding.body.strip() for finding in vault.read("lead").findings]


def open_runs(folder):
    return runs.find_all(locate(start=str(folder)))


def test_block_is_in_the_only_system_message_and_not_in_the_request_for_a_title(
    client, vault, project
):
    run_mailbox("install", "--for", "opencode")
    vault.orders("lead", ORDERS)
    vault.write("builder", "Pane liveness needs tmux", "isActive() is true for dead panes.")
    client.model.script = {"main": [client.shell("ls"), say(ANSWER)]}
    client.ask("Fix pane liveness for dead panes")
    for request in client.model.requests["main"]:
        [system] = [turn for turn in request["messages"] if turn["role"] == "system"]
        assert json.dumps(system).count(ORDERS) == 1
    assert client.model.heard().count("isActive() is true") == 1
    assert len(client.model.requests["aside"]) == 1 and "title" in client.model.heard("aside")
    assert ORDERS not in client.model.heard("aside")
    assert answers(vault) == [ANSWER] and open_runs(project) == []


def test_hook_with_args_runs_without_a_shell_and_other_events_are_skipped(
    client, vault, project, tmp_path
):
    run_mailbox("install", "--for", "opencode")
    vault.orders("lead", ORDERS)
    program = tmp_path / "no shell's $PATH; mailbox"
    program.symlink_to(MAILBOX)
    arguments = ["hook", "--host", "opencode"]
    set_hooks(project / PLUGIN, ["SessionStart"], command=str(program), args=arguments)
    client.model.script = {"main": [client.shell("ls -d /usr"), say(ANSWER)]}
    assert ANSWER in client.ask("go")
    assert ORDERS in client.model.heard() and answers(vault) == []


def test_users_copy_and_projects_copy_both_load(client, vault, project, home):
    run_mailbox("install", "--for", "opencode")
    put(home / USERS_PLUGIN, (project / PLUGIN).read_text())
    texts = {project / PLUGIN: "From the project", home / USERS_PLUGIN: "From home"}
    for plugin, text in texts.items():
        answer = json.dumps({"hookSpecificOutput": {"additionalContext": text}})
        set_hooks(plugin, ["SessionStart", "UserPromptSubmit"], command="echo", args=[answer])
    client.ask("go")
    heard = client.model.heard()
    assert heard.count("From the project") == heard.count("From home") == 2


def test_session_goes_on_when_the_program_is_gone(client, vault, project):
    run_mailbox("install", "--for", "opencode")
    set_hooks(project / PLUGIN, ["SessionStart", "PostToolUse"], command="/gone/mailbox", args=[])
    client.model.script = {"main": [client.shell("ls"), say(ANSWER)]}
    assert ANSWER in client.ask("go")


@only_version_2
def test_agent_is_asked_to_pass_a_warning_on(client, vault, project):
    run_mailbox("install", "--for", "opencode")
    answer = json.dumps({"systemMessage": "The vault is full."})
    set_hooks(project / PLUGIN, ["SessionStart", "Stop"], command="echo", args=[answer])
    client.ask("go")
    assert len(client.model.requests["main"]) == 1
    assert client.model.heard().count("Tell the user: The vault is full.") == 1


@only_version_2
@pytest.mark.parametrize("options", [[], ["--user"]], ids=["project", "user"])
def test_version_2_has_the_skill_the_server_and_a_new_block_after_compaction(
    client, vault, root, options
):
    vault.orders("lead", ORDERS)
    run_mailbox("install", "--for", "opencode", "--mcp", *options)
    heard, script = client.model.heard, client.model.script

    def write_once_connected(_):
        """The client does not wait for its servers. Their tools are called from a script."""
        if "tools.mailbox." not in heard():
            script["main"].insert(0, write_once_connected)
            return client.shell(f"sleep 1 # {len(client.model.requests['main'])}")
        run_mailbox("send", "lead", "News for lead", "--as", "user", "--no-wake")
        code = "await tools.mailbox.memory_write({subject: 'Through the server'})"
        return call("execute", code=code)

    def fill_the_context(_):
        client.model.next_input_tokens = 99_900
        vault.orders("lead", "Later orders.")
        return client.shell("ls")

    summary = say("## Objective\n- A summary of the session that must not become a finding.")
    script["main"] = [write_once_connected, fill_the_context, summary]
    client.ask("go")
    assert "<name>mailbox</name>" in heard("main", 0)
    assert "News for lead" in heard("main", -3)  # though the script dropped the tool's result
    assert "Later orders." not in heard("main", -2) and "Later orders." in heard()
    assert heard().count("Your mailbox is") == 1
    assert [finding.subject for finding in vault.read("lead").findings] == ["Through the server"]
    assert git("status", "--porcelain", "--", ".opencode") == "" and hook_log(root) == ""


@only_version_2
def test_one_service_keeps_projects_apart_and_ends_their_sessions_when_it_stops(
    client, vault, project, root, home, tmp_path
):
    other = tmp_path / "other"
    git("init", other)
    run_mailbox("install", "--for", "opencode", "--user")
    vault.orders("lead", ORDERS)
    run_mailbox("orders", "lead", "Work alone.", cwd=other)
    heard = client.model.heard
    with client.in_background("serve", "--service"):
        # Or `run` would start a service of its own, which would outlive the test.
        client.wait_for(lambda: "http://" in client.run("service", "status"))
        client.model.script = {"main": [say(ANSWER)]}
        client.run("run", "Why do the totals drift?")
        assert ORDERS in heard() and "Work alone." not in heard()
        client.cwd = other
        client.run("run", "go")
        assert "Work alone." in heard() and ORDERS not in heard()
        client.wait_for(lambda: answers(vault) == [ANSWER])
        assert len(open_runs(project)) == len(open_runs(other)) == 1
    assert open_runs(project) == open_runs(other) == []
    assert hook_log(root) == ""


@only_version_2
def test_session_that_moves_to_a_worktree_keeps_its_block_and_its_answer(client, vault, tmp_path):
    tree = str(tmp_path / "tree")
    git("worktree", "add", tree)
    run_mailbox("install", "--for", "opencode", "--user")
    vault.orders("lead", ORDERS)
    code = f"await tools.opencode.session_move({json.dumps({'directory': tree})})"
    client.model.script = {"main": [call("execute", code=code), client.shell("pwd"), say(ANSWER)]}
    client.ask("Why do the totals drift?")
    assert client.model.requests["main"][-1]["messages"][-1]["content"].startswith(tree)
    assert client.model.heard().count(ORDERS) == 1 and answers(vault) == [ANSWER]
