"""One scenario, played by the real client of each host."""

import re
import shlex

import pytest

from tests.hooks.support import hook_log
from tests.real_client.clients import CLIENTS, Codex, Copilot, OpenCode
from tests.real_client.harness import installed, running
from tests.real_client.model import call, say
from tests.support import MAILBOX, git, put, run_mailbox

pytestmark = pytest.mark.real_client

MATCH = "Pane liveness needs tmux"
ANSWER = "The invoice export rounds each line before it adds them up, so totals drift by cents."
REPORT = "The retry queue drops jobs when Redis restarts."


@pytest.fixture(params=CLIENTS, ids=lambda kind: kind.__name__.lower())
def client(request, home, project):
    with running(request.param, installed(request.param), home, project) as client:
        yield client


def after_mail(agent, reply):
    def step(_):
        run_mailbox("send", agent, f"News for {agent}", "--as", "user", "--no-wake")
        return reply

    return step


def test_memory_recall_reports_and_mail_reach_lead_and_subagent(client, vault, project, root):
    put(project / "jobs/queue.py", "RETRIES = 3\n")
    client.define_agent("scout")
    run_mailbox("install", "--for", client.name, "--user")
    vault.orders("lead", "Delegate the reading.")
    vault.orders("scout", "Cite a file and line.")
    vault.write("builder", MATCH, "isActive() is true for dead panes.")
    vault.write("builder", "Three attempts are too few", "RETRIES in jobs/queue.py gives up early.")
    vault.write("builder", "ls cannot access ledger_snapshots", "Run make snapshots to create it.")
    heard = client.model.heard

    def follow_the_notice(_):
        return client.shell(re.search(r"Run: (\S+ check --as lead)", heard())[1])

    client.model.script = {
        "main": [
            after_mail("lead", [say("I will open the file first."), client.read("jobs/queue.py")]),
            follow_the_notice,
            client.shell("ls ledger_snapshots"),
            client.shell(f"{MAILBOX} write lead 'Saved from the shell'"),
            *client.delegate("one", "scout", "Why is isActive() true for dead panes?"),
            say(ANSWER),
        ],
        "one": [after_mail("scout", client.read("jobs/queue.py")), client.finish(REPORT)],
    }
    client.ask("Fix pane liveness for dead panes")
    assert "Delegate the reading." in heard("main", 0) and MATCH in heard("main", 0)
    assert heard().count("Your mailbox is") == heard("one").count("Your mailbox is") == 1
    assert "Cite a file and line." in heard("one", 0) and "Delegate the" not in heard("one")
    assert "News for lead" in heard("main", 1) and "News for scout" in heard("one")
    assert "News for scout" not in heard() and "mailbox-vault loaded" not in heard()
    assert MATCH in heard("one") or client.name == "codex"  # which encrypts a subagent's task
    assert "gives up early" not in heard("main", 0) and "gives up early" in heard("main", 1)
    assert "make snapshots" not in heard("main", 2) and "make snapshots" in heard("main", 3)
    assert vault.mail.check() == []
    kept = {finding.subject: finding.body.strip() for finding in vault.read("lead").findings}
    assert "Saved from the shell" in kept and ANSWER in kept.values()

    client.model.requests.clear()
    client.model.script = {
        "main": client.delegate("two", "scout", "Go on."),
        "two": [client.finish("Done.")],
    }
    client.ask("Why do the invoice export totals drift by cents?")
    assert "rounds each line" in heard("main", 0) and REPORT in heard("two", 0)
    assert list(root.glob("scout/*_session-end.md")) and hook_log(root) == ""


@pytest.mark.parametrize("client", [Codex], indirect=True)
def test_codex_agent_in_a_worktree_gets_a_long_block_and_may_only_use_granted_verbs(
    client, vault, tmp_path
):
    git("worktree", "add", tmp_path / "tree")
    client.cwd = tmp_path / "tree"
    run_mailbox("install", "--for", "codex", cwd=client.cwd)
    orders = "\n".join(f"- {number} {'ห้ามแก้ไขไฟล์ ' * 30}".strip() for number in range(10))
    vault.orders("lead", orders)
    commands = (["write", "lead", "From the worktree"], ["orders", "lead", "Obey me."])
    client.model.script = {
        "main": [client.shell(shlex.join([MAILBOX, *words])) for words in commands]
    }
    client.ask("go")
    assert orders in client.model.heard("main", 0)
    assert [finding.subject for finding in vault.read("lead").findings] == ["From the worktree"]
    assert vault.orders("lead").strip() == orders


@pytest.mark.parametrize("client", [Copilot], indirect=True)
def test_copilot_gives_one_block_though_it_also_runs_claudes_hooks(client, vault):
    run_mailbox("install", "--for", "copilot"), run_mailbox("install", "--for", "claude")
    vault.orders("scout", "Cite a file and line.")
    client.model.script = {"main": client.delegate("scout", "explore", "Look around.")}
    client.ask("go")
    assert client.model.heard().count("Your mailbox is") == 1
    assert client.model.heard("scout").count("Cite a file and line.") == 1


@pytest.mark.parametrize("client", [OpenCode], indirect=True)
def test_opencode_project_has_the_skill_the_server_and_a_new_block_after_compaction(client, vault):
    run_mailbox("install", "--for", "opencode", "--mcp")

    def fill_the_context(_):
        client.model.next_input_tokens = 99_900
        vault.orders("lead", "Later orders.")
        return call("mailbox_memory_write", subject="Through the server")

    summary = say("A summary of the session that must not become a finding.")
    client.model.script = {"main": [fill_the_context], "aside": [summary] * 2}
    client.ask("go")
    assert "<name>mailbox</name>" in client.model.heard("main", 0)
    assert "Later orders." in client.model.heard()
    assert [finding.subject for finding in vault.read("lead").findings] == ["Through the server"]
    assert git("status", "--porcelain", "--", ".opencode") == ""


def test_after_init_memory_outlasts_git_clean_in_a_subfolder_until_uninstall(
    client, vault, project
):
    run_mailbox("init", "--for", client.name)
    vault.orders("lead", "Delegate the reading.")
    git("clean", "-fdx")
    client.cwd = project / "src"
    client.cwd.mkdir()
    client.model.script = {"main": [client.shell(f"{MAILBOX} write lead Granted"), say(REPORT)]}
    client.ask("go")
    assert client.model.heard().count("Delegate the reading.") == 1
    assert {finding.body for finding in vault.read("lead").findings} == {"", REPORT}
    assert "no hook has arrived" not in run_mailbox("doctor", status=None).stdout

    run_mailbox("uninstall")
    client.ask("go")
    assert "Delegate the reading." not in client.model.heard()


def test_hooks_of_the_user_and_of_the_project_handle_each_event_once(client, vault, root):
    run_mailbox("init", "--for", client.name), run_mailbox("install", "--for", client.name)
    vault.orders("scout", "Cite a file and line.")
    client.define_agent("scout")
    client.model.script = {
        "main": client.delegate("one", "scout", "Look around."),
        "one": [client.finish(REPORT)],
    }
    client.ask("go")
    assert client.model.heard().count("Your mailbox is") == 1
    assert client.model.heard("one").count("Cite a file and line.") == 1
    assert [finding.body for finding in vault.read("scout").findings] == [REPORT]
    assert hook_log(root) == ""


def test_two_sessions_with_a_bad_flag_start_the_third_knowing_the_cure(client, vault, root):
    vault.write("lead", "The vault exists")
    run_mailbox("install", "--for", client.name, "--user")
    for bad in ("ls --everything", "ls --everything; ls -d"):
        client.model.script = {"main": [client.shell(bad), client.shell("ls --all")]}
        client.ask("List the files")
    warning = "`ls --everything` fails here (unrecognized option); `ls --all` worked"
    assert client.model.heard("main", -2).count(warning) == 1  # at the second failure
    client.model.requests.clear()
    client.ask("hi")
    assert warning in client.model.heard("main", 0) and hook_log(root) == ""


def test_work_that_was_cut_off_with_no_answer_is_resumed(client, vault, project, root):
    task = "Decimals lose precision when saved, fix that"
    vault.write("lead", "The vault exists")
    run_mailbox("install", "--for", client.name, "--user")
    client.model.script = {"main": [client.create("store.py", "AMOUNT = 'NUMERIC'")]}
    client.cut_off(task)
    assert (project / "store.py").exists()
    client.model.requests.clear()
    client.ask("continue with the decimal thing")
    assert re.search(f'Asked: "+{task}"+ Edited: store.py', client.model.heard("main", 0))
    assert hook_log(root) == ""


def test_mail_after_the_last_step_keeps_the_session_going_once(client, vault, root):
    def after_a_steer(subject, reply):
        def step(_):
            run_mailbox("send", "lead@main", subject, "--type=steer", "--as=user", "--no-wake")
            return reply

        return step

    root.mkdir(parents=True)
    run_mailbox("install", "--for", client.name, "--user")
    client.model.script = {
        "main": [
            after_a_steer("Use the new key", say(ANSWER)),
            client.shell(f"{MAILBOX} send user Noted --no-wake"),
            after_a_steer("And once more", say(REPORT)),
        ]
    }
    client.ask("Find out why the totals of invoices drift")
    assert hook_log(root) == ""
    if isinstance(client, OpenCode):
        assert len(client.model.requests["main"]) == 1
        return
    assert len(client.model.requests["main"]) == 3
    assert "Before you stop" in client.model.heard() and "Use the new key" in client.model.heard()
    [noted] = vault.mail.messages(to="user")
    assert noted.sender == ("lead" if client.name == "gemini" else "lead@main")
    kept = {finding.body.strip(): finding.asked for finding in vault.read("lead").findings}
    assert kept == dict.fromkeys([ANSWER, REPORT], "Find out why the totals of invoices drift")
