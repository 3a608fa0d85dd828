"""`mailbox status`, from the first call to a working week."""

import json
import time

import pytest

from mailbox_vault.hooks.cost import Cost
from mailbox_vault.status import facts, wording
from tests.hooks.support import REPORT, Session
from tests.support import capture, git, mailbox_json, old_entry, put, run_mailbox


def status(vault):
    found = facts.gather(vault._snapshot(), "lead")
    return found, wording.sections(found), wording.next_step(found)


def test_from_nothing_to_a_working_project(vault, project, root, tmp_path):
    assert run_mailbox("status").stdout.split("\n")[1:] == [
        "Hosts     None is set up",
        "Stored    Nothing yet",
        "Told      Nothing in the last 7 days",
        "Waiting   Nothing",
        "Next      Have your agents remember in this project: mailbox init",
        "",
    ]
    assert not root.exists()
    run_mailbox("init", "--for", "claude")
    _, sections, next_step = status(vault)
    assert sections["Hosts"] == ["Claude Code: on, not yet heard from"]
    assert next_step.startswith("Start Claude Code here.")

    vault.orders("all", "Be brief.")
    vault.write("scout", "Retry queue drops jobs", "When Redis restarts.", pin=True)
    vault.retract(vault.write("scout", "Wrong").id)
    first, second = (Session(project, tmp_path) for _ in range(2))
    agent = first.subagent()
    told = [first.start(), first.prompt("Why does the retry queue drop jobs?"), agent.start()]
    told += [agent.stop(REPORT), first.end() or "", second.start()]
    first.kill(), second.kill()
    with open(root / ".vault/told.txt", "a") as log:
        log.write(f"{time.time() - 8 * 24 * 3600:.0f} old 900 90000\n17")  # and one cut short
    found = mailbox_json("status")
    whole = Cost("\n".join(told))
    assert found["told"]["sessions"] == 2 and found["told"]["lines"] == round(whole.lines / 2)
    assert found["told"]["tokens"] == pytest.approx(whole.tokens / 2, rel=0.1)
    assert found["told"]["most_tokens"] > found["told"]["tokens"]
    _, sections, next_step = status(vault)
    assert sections["Hosts"][0].startswith("Claude Code: on, last heard from ")
    stored = "The answers of 1 run; 1 written finding; 1 pin; orders for all agents"
    assert sections["Stored"] == [stored] and next_step.startswith("Nothing needs doing.")


def test_what_waits_is_dealt_with_in_turn(vault, tmp_path):
    git("init", "--bare", tmp_path / "remote.git")
    git("remote", "add", "origin", tmp_path / "remote.git")
    run_mailbox("init", "--for", "claude", "--learn", "git")
    run_mailbox("hook", input=json.dumps({"hook_event_name": "SessionStart", "session_id": "s"}))
    capture(vault, "lead", "finished", REPORT, asked="Why does the retry queue drop jobs?")
    ports = [vault.write("scout", f"The port is {port}").id for port in (80, 443)]
    wrong = vault.write("scout", "The token TTL is 900 s")
    vault.write("scout", "The token TTL is 600 s")
    run_mailbox("send", "lead", "Which is it?", "--as", "scout", "--no-wake")
    vault.review()
    found, sections, _ = status(vault)
    assert [line.partition(",")[0] for line in sections["Waiting"]] == [
        "1 file to sync",
        "1 session to learn from",
        "2 items to review",
        "1 message",
    ]
    assert found.waiting.own_mail == 1

    def learn():
        run_mailbox("learn", "--job")
        run_mailbox("learn", "--reply", "-", input='{"lessons": []}')

    for command, deal_with_it in {
        "mailbox check": lambda: vault.mail.ack(vault.mail.check()[0].id),
        "mailbox review": lambda: (vault.retract(wrong.id), vault.dismiss(*ports)),
        "mailbox sync": vault.sync,
        "/mailbox learn": learn,
    }.items():
        assert command in status(vault)[2]
        deal_with_it()
    assert status(vault)[1]["Waiting"] == ["Nothing"]


def test_a_host_that_cannot_work_is_not_called_on(vault, home):
    run_mailbox("init", "--for", "claude")
    settings = home / ".claude/settings.json"
    ours = settings.read_text(encoding="utf-8")
    for text, state in {
        json.dumps(json.loads(ours) | {"disableAllHooks": True}): "switch all hooks off",
        ours[:-9]: "cannot run",
    }.items():
        put(settings, text)
        _, sections, next_step = status(vault)
        assert state in sections["Hosts"][0] and next_step.endswith("mailbox doctor")
    put(settings, ours)
    git("config", "mailbox.hooks", "off")
    _, sections, _ = status(vault)
    assert sections["Hosts"] == ["Claude Code: off in this project"]
    assert sections["Settings"] == ["Hooks do nothing (mailbox.hooks)"]
    assert "mailbox.hooks is off" in run_mailbox("doctor").stdout


def test_damaged_state_is_reported_or_passed_over(vault, root):
    vault.write("scout", "Fine"), vault.mail.send("scout", "Hello")
    for name in ("last-review.json", "git-settings.json", "told.txt"):
        put(root / ".vault" / name, b'{"concerns": 1, "values": [], "time": \xff}')
    assert status(vault)[0].problems == []
    put(root / "ledger.jsonl", "not a line\n")
    assert status(vault)[2] == "Some of the memory cannot be read. See: mailbox doctor"


def test_a_large_vault_is_not_read_to_its_end(vault, root):
    entries = "".join(old_entry(f"Finding {n}", "09:00", "") for n in range(501))
    put(root / "scout/2026-01-01_findings.md", entries)
    assert status(vault)[1]["Stored"] == ["At least 500 written findings"]
