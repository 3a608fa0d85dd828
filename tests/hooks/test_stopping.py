import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mailbox_vault.hooks import capture
from mailbox_vault.memory.formats.reports import subject_after_cut, subject_of
from mailbox_vault.memory.store.captured import Answer
from tests.hooks.hurried import send
from tests.hooks.support import REPORT, bodies, hook_log, markers
from tests.support import git, made_up_token, posix_only, put

LATER = "It drops them only when appendonly is off in redis.conf."


def test_report_is_kept_as_captured_with_secrets_masked_everywhere(session, vault, project):
    agent = session.subagent(task=f"Try {made_up_token()}")
    agent.start(), agent.step()
    agent.step("SendMessage", to="team-lead", message=f"The deploy used {made_up_token()} today.")
    agent.stop(f"The deploy key {made_up_token()} is in ci.yml.\n\nRotate it.")
    [finding, sent] = vault.read("scout").findings
    assert sent.body == "The deploy used [REDACTED] today."
    assert finding.captured and finding.body.endswith("is in ci.yml.\n\nRotate it.")
    stored = b"".join(path.read_bytes() for path in project.rglob("*") if path.is_file())
    assert made_up_token()[8:].encode() not in stored


def test_handback_wins_over_the_closing_remark(session, vault):
    agent = session.subagent()
    agent.start()
    agent.send("PostToolUse", tool_name="SubagentHandback", tool_input={"message": REPORT})
    assert agent.step("SubagentHandback", message=REPORT) == ""
    agent.stop("That was a long and winding investigation of the queue, with many surprises.")
    assert bodies(vault) == [REPORT]


def test_report_sent_to_the_lead_outlasts_a_postscript_and_the_last_message(session, vault):
    agent, long, last = session.teammate(), f"{REPORT} {LATER}", "Redis is at fault."
    agent.start()
    for message in ("Starting on the queue.", long, "Also, the port is 8443.", "Done."):
        agent.step("SendMessage", to="team-lead", message=message)
    agent.stop(last)
    assert bodies(vault) == [long, last]
    assert REPORT in vault.load("scout") and last not in vault.load("scout")


def test_short_report_sent_to_the_lead_is_kept_beside_a_sign_off(session, vault):
    agent = session.teammate()
    agent.start()
    agent.step("SendMessage", to="team-lead", message=LATER)
    agent.stop("I've sent my report to the lead.")
    assert bodies(vault) == [LATER]


def test_teammate_has_one_marker_and_shows_its_last_substantial_report(session, vault, root):
    agent = session.teammate()
    for message in (REPORT, LATER, "Done.", None):
        agent.run(message)
    session.end()
    assert LATER in vault.load("scout") and REPORT not in vault.load("scout")
    assert bodies(vault) == [LATER, REPORT]
    [marker] = root.glob("scout/*_session-end.md")
    assert "**Team**: session-1" in marker.read_text()
    assert list((root / ".vault" / "runs").iterdir()) == []


def test_each_run_of_an_agent_has_its_own_report_and_marker(session, vault, root):
    session.subagent().run(REPORT)
    session.subagent().run(LATER)
    assert sorted(bodies(vault)) == sorted([REPORT, LATER])
    assert LATER in vault.load("scout") and REPORT not in vault.load("scout")
    assert markers(root) == ["scout", "scout"]


@pytest.mark.parametrize("odd", [made_up_token(), "\u0344" * 70, "x" * 2000], ids=range(3))
def test_name_that_the_vault_would_refuse_costs_no_report(session, vault, root, odd):
    session.subagent(name=odd, teamName=odd).run()
    [row] = vault.list()
    assert (bodies(vault, row.agent), markers(root)) == ([REPORT], [row.agent])
    assert made_up_token() not in row.agent and hook_log(root) == ""


def test_named_subagent_leaves_no_ghost_of_its_type_online(session, vault):
    agent = session.subagent("researcher", name="scout")
    agent.start(), agent.step()
    assert [(member.agent, member.online) for member in vault.mail.who()] == [("scout", True)]


def test_named_subagent_that_takes_no_step_is_filed_under_its_name(session, root):
    session.subagent("general-purpose", name="scout", isBuiltIn=True).run()
    assert markers(root) == ["scout"]


@pytest.mark.parametrize("type", ["", "auditor"])
def test_false_stop_of_a_compaction_leaves_nothing(session, root, type):
    session.subagent(type).stop(REPORT)
    assert list(root.iterdir()) == []


def test_each_answer_of_the_lead_is_filed_when_its_turn_ends(session, vault, root):
    session.start()
    turns = [("Why does the queue lose our jobs?", REPORT), ("Go on", LATER), ("Again", REPORT)]
    for prompt, message in [*turns, ("Thanks", "You're welcome!")]:
        session.send("UserPromptSubmit", prompt=prompt)
        assert session.send("Stop", last_assistant_message=message) == ""
    assert [(found.asked, found.body) for found in vault.read("lead").findings] == [
        ("Go on (after: Why does the queue lose our jobs?)", LATER),
        turns[0],
    ]
    assert markers(root) == []
    session.end()
    assert markers(root) == ["lead"]


def test_session_in_which_nothing_happened_leaves_nothing(session, vault, root):
    vault.orders("lead", "Delegate.")
    session.start()
    session.send("UserPromptSubmit", prompt="hi")
    session.send("Stop", last_assistant_message="Hello! How can I help you today?")
    session.end()
    assert markers(root) == []


def test_report_past_the_limit_is_cut_rather_than_lost(session, vault):
    session.subagent().run("ψ is a letter. " * 100_000)
    [body] = bodies(vault)
    assert 1_000_000 < len(body.encode()) <= 1 << 20
    assert body.endswith("limit of 1 MiB.)")


def test_report_of_60_mib_is_cut_rather_than_lost(session, vault):
    hidden = f"<private>{'Not for keeping. ' * 100_000}</private>"
    assert session.answer(hidden + REPORT + " The key is in a=b." * 3_200_000) == ""
    [body] = bodies(vault, "lead")
    assert body.startswith(REPORT) and body.endswith("limit of 1 MiB.)")


def test_early_cut_leaves_no_half_of_a_secret(monkeypatch):
    monkeypatch.setattr(capture.limits, "TEXT_BYTES", 400)
    monkeypatch.setattr(capture, "_MARGIN_CHARS", 50)
    for shift in range(41):
        kept = capture._shortened("x" * shift + f" {made_up_token()}" * 20)
        assert made_up_token()[:4] not in kept and kept.endswith("cut here.)")


def test_report_remembers_the_branch_of_the_agents_worktree(session, vault, tmp_path):
    git("worktree", "add", "-b", "feat-x", tmp_path / "tree")
    agent = session.subagent()
    agent.start()
    agent.stop(REPORT, cwd=str(tmp_path / "tree"))
    assert vault.read("scout").findings[0].branch == "feat-x"


def test_session_end_archives_its_own_unfinished_runs_only(new_session, vault, root):
    ours, theirs = new_session(), new_session()
    killed = ours.subagent()
    killed.start()
    killed.step("SendMessage", to="team-lead", message=REPORT)
    theirs.subagent("builder").start()
    ours.end()
    assert (bodies(vault), markers(root)) == ([REPORT], ["scout"])


def test_next_starts_archive_a_killed_sessions_runs_once_and_no_live_ones(new_session, root):
    dead, live = new_session(), new_session()
    dead.subagent().start()
    dead.send("Stop", last_assistant_message=REPORT)
    live.subagent("builder").start()
    dead.kill()
    with ThreadPoolExecutor() as pool:
        contexts = list(pool.map(lambda session: session.start(), [new_session(), new_session()]))
    assert any(REPORT in context for context in contexts)
    assert markers(root) == ["lead", "scout"]


def test_run_whose_process_is_unknown_is_swept_after_a_silent_day(new_session, root):
    unknown = new_session()
    del unknown.env["CLAUDE_PID"]
    unknown.subagent().start()
    [state] = root.glob(".vault/runs/*.json")
    new_session().start()
    assert markers(root) == []
    os.utime(state, (time.time() - 25 * 3600,) * 2)
    new_session().start()
    assert markers(root) == ["scout"]


def test_report_outlasts_a_locked_vault(new_session, vault, root):
    session = new_session()
    agent = session.subagent()
    agent.start()
    with vault.location.lock():
        setup = "import mailbox_vault.hooks.stop as s; s._LOCK_SECONDS = 0.2"
        fields = {**session.fields, **agent.fields, "last_assistant_message": REPORT}
        assert "was not filed" in send("SubagentStop", setup, **fields)[1]
        session.end()
    assert "another process has held" in hook_log(root)
    assert REPORT in new_session().subagent().start()
    assert markers(root) == ["scout"]


def test_answer_that_cannot_be_filed_holds_up_no_other(vault, root):
    put(root / "builder/captured", "a file where the folder should be")
    waiting = root / ".vault/unfiled"
    put(waiting / "0.json", json.dumps({"agent": "scout", "run": "r", "answers": [[1]]}))
    for agent in ("builder", "scout"):
        rows = [[REPORT, "", "2026-01-01T09:00:00Z", {}]]
        put(waiting / f"{agent}.json", json.dumps({"agent": agent, "run": "r", "answers": rows}))
    assert "was not filed" in send("SessionStart")[1]
    assert bodies(vault) == [REPORT]
    assert (waiting / "builder.json").exists()
    assert send("SessionStart", source="compact")[1] == ""


@posix_only("file modes")
@pytest.mark.parametrize("closed", ["ψ", "ψ/memory/mailbox"])
def test_answer_outlasts_a_vault_that_cannot_be_read(vault, project, closed):
    vault.orders("lead", "Delegate.")
    (project / closed).chmod(0)
    _, warning = send("Stop", last_assistant_message=REPORT)
    (project / closed).chmod(0o755)
    assert "permission denied" in warning and "tried again at the next start" in warning
    assert REPORT in send("SessionStart", session_id="next")[0]


def test_same_stop_from_two_installations_is_filed_once(session, vault, root):
    agent = session.subagent()
    agent.start()
    with ThreadPoolExecutor() as pool:
        list(pool.map(agent.stop, [REPORT] * 3))
    assert (bodies(vault), markers(root)) == ([REPORT], ["scout"])


@pytest.mark.parametrize(
    "text",
    [
        "Done.",
        "Good morning!",
        "  \n",
        "完了しました。",
        "Task complete. Let me know if you need anything else!",
        "I’ve sent my findings to team-lead. Standing by.",
        "**Shutdown approved.** Goodbye! 👋",
        "No response requested.",
        'API Error: 529 {"type": "overloaded_error"}',
    ],
)
def test_sign_off_is_no_report(text):
    assert not Answer(text).is_worth_keeping()


@pytest.mark.parametrize(
    "text",
    [
        "API Errors are swallowed in client.py.",
        "Port is 8443.",
        "Done. The bug is in auth.py.",
        "キューは再起動でジョブを失います。",
    ],
)
def test_short_fact_is_a_report(text):
    assert Answer(text).is_worth_keeping()


@pytest.mark.parametrize(
    ("report", "subject"),
    [
        (f"Here is what I found. {REPORT}", REPORT),
        (f"{REPORT * 90}\n\n## Verdict: DO NOT MERGE\n", "Verdict: DO NOT MERGE."),
        ("| Port | Use |\n|---|---|\n| 8443 | TLS |", "8443: TLS"),
        (
            "| | Old | New |\n|-|-:|:-|\n| **Load** | 9 s | 2 s |\n| Save | 1 s | |",
            "Load: 9 s, 2 s; Save: 1 s",
        ),
        (
            "# Ports\n\nPort | Use\n--- | ---\n80 | a\\|b\n\nBoth are open.",
            "Ports: 80: a|b; Both are open.",
        ),
        ("| 8443 | TLS |\n| 80 | plain |", "8443: TLS; 80: plain"),
        ("| Port | Use |\n|---|---|", "Port: Use"),
        (f"**Role:** reviews the\nqueue\n\n{REPORT}", REPORT),
        (f"**Root cause:** {REPORT}", f"Root cause: {REPORT}"),
        (f"Perfect! Now I have everything I need.\n\n## Summary\n\n- {REPORT}", REPORT),
        ("# ## Audit of the retry queue\n\nText.", "Audit of the retry queue: Text."),
        ("No: it empties the table.", "No: it empties the table."),
        ("x" * 5000, "x" * 119 + "…"),
    ],
)
def test_subject_is_the_verdict_or_else_the_first_real_claim(report, subject):
    assert subject_of(report) == subject


def test_a_table_that_forget_has_cut_gets_the_subject_that_earlier_releases_give():
    assert subject_after_cut("| Port | Use |\n|---|---|\n| 8443 | TLS |") == "Port, Use; 8443, TLS;"
