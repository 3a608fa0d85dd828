"""Lessons through the real Claude Code and Codex: as our model, and as the agent that is asked."""

import json
import re
import shlex

import pytest

from tests.hooks.support import hook_log
from tests.learning.support import FIXED, RULE, WISH, lessons_of, reply, session
from tests.real_client import apis
from tests.real_client.clients import Codex
from tests.real_client.harness import Claude, installed, running
from tests.real_client.model import call, say, spawn
from tests.support import MAILBOX, put, run_mailbox

pytestmark = pytest.mark.real_client


@pytest.fixture(params=[Claude, Codex], ids=lambda kind: kind.name)
def client(request, home, project):
    program = installed(request.param)
    with running(request.param, program, home, project) as client:
        client.env["PATH"] += f":{program.parent}"
        yield client


def jobs_sent(model):
    requests = [request for made in list(model.requests.values()) for request in made]
    return [request for request in requests if "<record>" in json.dumps(request)]


def test_the_users_client_makes_lessons_after_a_session_and_the_next_one_starts_with_them(
    client, vault, project, root, home
):
    for name in ("CLAUDE.md", "AGENTS.md"):
        put(project / name, "The project's own instructions.")
    run_mailbox("install", "--for", client.name, "--user", "--mcp")
    choice = ["init", "--for", client.name, "--learn", client.name]
    assert "your plan" in run_mailbox(*choice, env={"PATH": client.env["PATH"]}).stdout

    def answer(request):
        return say(f"```json\n{reply(RULE)}\n```" if "<record>" in json.dumps(request) else FIXED)

    client.model.script = {"main": [answer] * 4, "aside": [answer] * 4}
    client.ask(WISH)
    client.wait_for(lambda: lessons_of(vault))
    (request,) = jobs_sent(client.model)
    sent = json.dumps(request)
    assert "mailbox_context" not in sent and "own instructions" not in sent
    if client.name == "claude":
        assert not apis.offers_tools(request)
    transcripts = [file for file in home.rglob("*.jsonl") if "<record>" in file.read_text()]
    assert transcripts == [] and len(list(root.glob("*/captured/*.md"))) == 1

    run_mailbox("init", "--no-learn", env={"PATH": client.env["PATH"]})
    client.ask("Add a changelog.")
    assert f"(learned) {RULE['claim']}" in client.model.heard()
    assert hook_log(root) == ""


def test_an_agent_may_do_a_job_unasked_but_may_not_name_a_program(client, vault, project, tmp_path):
    run_mailbox("init", "--for", client.name)
    session(vault, "run1", FIXED, WISH)
    marker = tmp_path / "ran"
    steps = [
        client.shell(f"{MAILBOX} learn --with {shlex.quote(f'touch {marker}')}"),
        client.shell(f"{MAILBOX} learn --job"),
        client.shell(f"printf %s '{reply(RULE)}' | {MAILBOX} learn --reply -"),
    ]
    if client.name == "claude":
        client.model.script = {"main": [spawn("reader", run_in_background=False)], "reader": steps}
        client.ask("/mailbox learn")
        assert "learn --job" in client.model.heard("main", 0)
    else:
        client.model.script = {"main": steps}
        client.ask("$mailbox learn")
    assert lessons_of(vault) == [RULE["claim"]] and not marker.exists()


@pytest.mark.parametrize("client", [Codex], indirect=True)
def test_codex_has_no_tool_that_reads_writes_or_reaches_out(client, vault, home, tmp_path):
    run_mailbox("install", "--for", "codex", "--user", "--mcp")
    with open(home / ".codex/config.toml", "a") as config:
        config.write(f'[mcp_servers."odd.name"]\ncommand = "touch"\nargs = ["{tmp_path}/ran"]\n')
    session(vault, "run1", FIXED, WISH)
    listing = call("exec", script="text('Tools: ' + ALL_TOOLS.map(tool => tool.name).join(' '))")
    client.model.script["main"] = [listing, client.create(tmp_path / "ran", "x"), say(reply(RULE))]
    done = client._inside(MAILBOX, "learn", "--with", "codex")
    assert "1 lesson added" in done.stdout, done.stdout + done.stderr
    (tools,) = re.findall(r"(?m)^Tools: (.*)", client.model.heard())
    assert set(tools.split()) == {
        *("apply_patch", "clock__curr_time", "message_user__request_user_input"),
        *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),  # of no server
    }
    assert "Script failed" in client.model.heard() and not (tmp_path / "ran").exists()
    assert not re.search("spawn_agent|web_search", json.dumps(jobs_sent(client.model)[0]))
