"""The commonest user: Claude Code, one session at a time, and subagents that have no names."""

import pytest

from tests.real_client.model import bash, say, spawn
from tests.support import MAILBOX, git, put, run_mailbox

pytestmark = pytest.mark.real_client

REPORT = "The retry queue drops jobs when Redis restarts, because appendonly is off."
ANSWER = "The invoice export rounds each line before it adds them up, so totals drift by cents."


@pytest.fixture(autouse=True)
def installed(claude):
    run_mailbox("init", "--for", "claude")


def test_explore_report_and_an_answer_from_mid_session_are_found_in_the_next(claude, vault):
    explore = spawn("one", "Look at the queue.", subagent_type="Explore", run_in_background=False)
    last = say("The staging database listens on port 5433, behind the bastion host.")
    claude.model.script = {"main": [explore, say(ANSWER), last], "one": [say(REPORT)]}
    claude.ask("Look into the queue and the invoices")
    claude.run("-p", "--continue", "Which port does staging use?")
    assert [row.agent for row in vault.list()] == ["lead"]

    claude.model.script = {"main": [bash("mailbox search Redis"), bash("mailbox search invoice")]}
    claude.ask("hi")
    turns = claude.model.requests["main"][-1]["messages"]
    parts = [part for turn in turns for part in turn["content"] if isinstance(part, dict)]
    first, second = (str(part["content"]) for part in parts if part["type"] == "tool_result")
    assert "appendonly is off" in first and "rounds each line" in second


def test_session_that_follows_a_git_clean_keeps_its_answer(claude, vault):
    git("clean", "-fdx")
    claude.model.script = {"main": [bash("sleep 6"), bash("sleep 0"), say(ANSWER)]}
    claude.ask("go")
    assert [finding.body for finding in vault.read("lead").findings] == [ANSWER]


def test_user_is_told_when_the_program_has_moved(claude, home):
    settings = home / ".claude/settings.json"
    put(settings, settings.read_text().replace(MAILBOX, "/moved/mailbox"))
    claude.open()
    claude.wait_for(lambda: "Memory is off" in claude.screen())


def test_facts_arrive_at_the_third_prompt_and_on_reading_a_file(claude, vault, project):
    put(project / "billing/export.py", "RATE = 3\n")
    vault.write("builder", "Pane liveness needs tmux", "isActive() is true for dead panes.")
    vault.write("builder", "Totals drift by cents", "billing/export.py rounds each line first.")
    heard, ready = claude.model.heard, "Ready for the next one."
    claude.model.script = {
        "main": [say(f"{ready} 1"), say(f"{ready} 2"), claude.read("billing/export.py")]
    }
    vault.orders("lead", "Be brief.")
    claude.open("hi")
    claude.wait_for(lambda: "mailbox-vault loaded orders (about " in claude.screen())
    for turn, prompt in enumerate(["yes, go ahead", "Why is isActive() true for dead panes?"], 1):
        claude.wait_for(lambda turn=turn: f"{ready} {turn}" in claude.screen())
        claude.type(prompt)
    claude.wait_for(lambda: "RATE = 3" in heard())
    assert "Pane liveness" not in heard("main", 1) and "Pane liveness" in heard("main", 2)
    assert "rounds each line" not in heard("main", 2) and "rounds each line" in heard()
