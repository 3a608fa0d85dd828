import json
import os
import shutil
import subprocess

import pytest

from mailbox_vault.core import command_line
from tests.hooks.support import REPORT, bodies, markers
from tests.support import IS_WINDOWS, finding_lines, git, mailbox_json, put, run_mailbox


def send(*arguments):
    run_mailbox("send", *arguments, "--no-wake")


def test_subagent_gets_its_block_and_a_command_that_works_without_the_path(session, vault):
    vault.orders("scout", "Cite your sources.")
    vault.write("scout", "Ghost agents")
    session.env["PATH"] = "/usr/bin:/bin"
    block, _, guide = session.subagent().start().rpartition("\n\n")
    assert block == vault.load("scout")
    assert guide.startswith("Your mailbox is scout.")
    assert guide.count("\n") == 2
    command = guide.split("\n")[1].partition(": ")[2]
    if IS_WINDOWS:  # tests/real_client has PowerShell itself read such a line
        command = command_line.powershell_words(command)
    env = {**os.environ, **session.env}
    subprocess.run(command, shell=not IS_WINDOWS, check=True, env=env, stdin=subprocess.DEVNULL)
    assert vault.read("scout").findings[0].author == "scout"


def test_fullest_start_stays_under_the_hosts_limit(session, vault, root):
    put(root / "lead" / "standing-orders.md", "- Keep 📬📬📬📬 this rule in mind.\n" * 900)
    for number in range(25):
        vault.mail.send("scout", f"{number} " + "📬" * 150, type="ask")
        (root / f"{number}-{'📬' * 40}").mkdir()
    context = session.start("compact")
    assert "Keep 📬" in context
    assert "Requests still open" in context
    assert "starts with its memory: 0-📬" in context


def test_lead_gets_the_roster_and_its_asks_only_after_compaction(session, vault):
    vault.write("scout", "Ghost agents")
    vault.orders("lead", "Delegate.")
    send("scout", "Which port?", "--type", "ask")
    first, again = session.start(), session.start("compact")
    assert "Delegate." in first and "Delegate." in again
    assert first.endswith("starts with its memory: scout")
    assert "Which port?" in again


def test_subagent_gets_its_block_again_after_its_own_compaction(session, vault):
    vault.orders("scout", "Cite your sources.")
    agent = session.subagent("researcher", name="scout")
    agent.start()
    assert "Your mailbox is scout, not researcher." in agent.step()
    assert agent.step() == ""
    assert "Cite your sources." in agent.send("SessionStart", source="compact")


def test_session_is_named_by_its_arguments_then_the_environment_then_its_type(new_session):
    pane = new_session("--agent-name", "scout", "--team-name", "alpha", agent_type="researcher")
    named = new_session()
    pane.env["MAILBOX_AGENT"] = named.env["MAILBOX_AGENT"] = "builder"
    assert "Your mailbox is scout." in pane.start()
    assert "Your mailbox is builder." in named.start()
    assert "Your mailbox is auditor." in new_session(agent_type="auditor").start()


@pytest.mark.parametrize(
    ("type", "name"),
    [
        ("tools:scout", "tools-scout"),
        ("../../out", "-..-out"),
        ("all", "agent-all"),
        ("teams", "agent-teams"),
        ("ลาดตระเวน", "ลาดตระเวน"),
    ],
)
def test_any_type_maps_to_a_legal_mailbox(session, vault, type, name):
    session.subagent(type).run()
    assert bodies(vault, name) == [REPORT]


def test_renamed_twin_shares_the_mailbox_unless_it_has_its_own(session, vault):
    session.teammate("scout").start()
    assert "Your mailbox is scout." in session.teammate("scout-2").start()
    vault.write("scout-3", "Mine")
    assert "Your mailbox is scout-3." in session.teammate("scout-3").start()
    assert "Your mailbox is worker-2." in session.teammate("worker-2").start()


def test_built_in_type_gets_what_is_for_all_and_reports_to_its_sessions_mailbox(
    session, vault, root
):
    vault.orders("all", "Never push.")
    vault.write("all", "Staging is shared")
    session.env["MAILBOX_AGENT"] = "builder"
    session.start()
    explorer = session.subagent("Explore", task="Find out why the queue loses jobs")
    context = explorer.start()
    assert "Never push." in context and "(for all) Staging" in context
    assert " write builder " in context
    explorer.stop(REPORT)
    session.end()
    assert f'(captured) (Explore) {REPORT} (Asked: "Find out why' in vault.load("builder")
    assert (bodies(vault, "builder"), markers(root)) == ([REPORT], [])
    vault.orders("Explore", "Be quick.")
    session.subagent("Explore").run()
    assert (bodies(vault, "Explore"), markers(root)) == ([REPORT], ["Explore"])


def test_agent_whose_start_was_missed_is_briefed_at_its_next_step(session, vault, root):
    vault.orders("scout", "Cite your sources.")
    agent = session.subagent()
    agent.start()
    shutil.rmtree(root / ".vault")
    assert "Cite your sources." in agent.step()
    assert agent.step() == ""


def test_task_brings_old_findings_that_the_block_left_out(session, vault):
    vault.write("scout", "Pane liveness needs tmux", "isActive() is true for dead panes.")
    for number in range(32):
        vault.write("scout", f"Payout rule {number}")
    agent = session.subagent(task="Fix pane liveness")
    assert "Pane liveness" not in agent.start()
    [_, match] = agent.step().split("\n")
    assert "Pane liveness needs tmux" in match


def test_leads_task_is_its_first_real_prompt(session, vault):
    vault.write("scout", "Pane liveness needs tmux", "isActive() is true for dead panes.")
    session.start()
    assert session.send("UserPromptSubmit", prompt="/mailbox search pane liveness") == ""
    assert "(from scout)" in session.send("UserPromptSubmit", prompt="Fix pane liveness")


def test_only_agents_that_saw_a_withdrawn_finding_are_told_and_only_once(session, vault):
    wrong = vault.write("scout", "Token TTL is 900 s")
    saw, other = session.teammate("scout"), session.teammate("builder")
    saw.start(), other.start()
    right = vault.write("scout", "Token TTL is 600 s", supersedes=wrong.id)
    saw.start()  # a new turn, whose context the host drops
    assert f"[{wrong.id}] Token TTL is 900 s was corrected by [{right.id}]" in saw.step()
    assert (saw.step(), other.step()) == ("", "")
    vault.retract(right.id, "It varies.")
    assert saw.step().count("\n- ") == 1
    assert saw.step() == ""


def test_more_corrections_than_fit_are_spread_over_steps(session, vault):
    wrong = [vault.write("scout", f"Claim {number}") for number in range(20)]
    agent = session.subagent()
    agent.start()
    for finding in wrong:
        vault.retract(finding.id, "No. " * 200)
    told = agent.step() + agent.step() + agent.step()
    assert [told.count(finding.id) for finding in wrong] == [1] * 20


def test_new_mail_is_announced_once_and_stays_unread(session, root):
    agent = session.teammate()
    agent.start()
    send("scout", "Look at refunds")
    agent.start()
    assert "Look at refunds" in agent.step()
    assert agent.step() == ""
    agent.stop(REPORT)
    [unread] = mailbox_json("check", "--as", "scout")
    marker = next(root.glob("scout/*_session-end.md")).read_text()
    assert f"## Mail left open\n\n- [{unread['id'][:8]}] note\n" in marker


def test_presence_follows_the_run(session, vault):
    agent = session.subagent(task="Audit the refunds")
    agent.start(), agent.step()
    [running] = mailbox_json("who")
    assert running["online"] and "Audit the refunds" in running.values()
    agent.stop(REPORT)
    assert not mailbox_json("who")[0]["online"]


def test_session_gets_one_block_though_our_hooks_are_installed_twice(session):
    assert "Your mailbox is lead" in session.start()
    assert session.start() == ""


@pytest.mark.parametrize(
    ("host", "start"),
    [
        ("claude", {"hook_event_name": "SessionStart", "session_id": "s"}),
        ("copilot", {"sessionId": "s", "source": "new"}),
    ],
)
def test_start_puts_back_a_mailbox_that_git_took(project, root, host, start):
    run_mailbox("init")
    run_mailbox("orders", "lead", "--add", "Delegate.")
    shutil.rmtree(root / "lead")
    run_mailbox("hook", "--host", host, input=json.dumps(start))
    assert "Delegate." in (root / "lead" / "standing-orders.md").read_text()


def test_session_starts_from_its_work_trees_branch_and_is_compacted_to_its_own_last_word(
    new_session, tmp_path, vault
):
    git("worktree", "add", "-b", "fonts", tmp_path / "fonts")
    first, parallel = new_session(), new_session()
    first.answer("The parser is half ported.")
    first.subagent("Explore").run()
    new_session(cwd=str(tmp_path / "fonts")).answer("The fonts were redrawn.")
    [line] = finding_lines(parallel.start())
    assert line.endswith("The parser is half ported.") and line in vault.load("lead")
    parallel.subagent("Explore").run("The lexer has no tests at all.")
    assert "(Explore) The lexer has no tests" in vault.load("lead")
    assert finding_lines(first.start("compact")) == [line]
    [line] = finding_lines(new_session(cwd=str(tmp_path / "fonts")).start())
    assert line.endswith("The fonts were redrawn.")


def test_line_that_the_block_cut_short_is_continued_once(session, vault):
    steps = " ".join(f"Step {n} of the payout export reads one more ledger." for n in range(9))
    vault.write("lead", "Payout export is slow", f"{steps} Never run it twice.")
    [start] = finding_lines(session.start())
    [rest] = finding_lines(session.prompt("Why is the payout export slow?"))
    told = start[24:].removesuffix("…") + rest[24:].removeprefix("(continued) ")
    assert told == f"Payout export is slow: {steps} Never run it twice."
    assert session.prompt("The payout export is slow, tell me more") == ""
