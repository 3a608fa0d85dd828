"""Captured text stays on this machine, and what is private is stored nowhere."""

import json
import subprocess

import pytest

from mailbox_vault import Vault
from tests.hooks.support import REPORT, bodies, markers
from tests.support import MAILBOX, commit_all, git, posix_only, put, snapshot, without_write_access


def everything_stored(tmp_path):
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files if "transcripts" not in path.parts)


def test_a_commit_of_everything_holds_no_captured_word_and_its_clone_misses_none(
    session, vault, tmp_path
):
    session.start()
    session.prompt("Why does the zebra queue lose jobs?")
    for text in (REPORT, "The zebra worker is idle.", "The zebra port is 8443."):
        session.answer(text)
    session.subagent().run("The zebra build is slow.")
    port, idle, _ = vault.read("lead").findings
    vault.retract(idle.id, "The zebra was busy.")
    vault.write("lead", "The port is 9443", supersedes=port.id)
    session.end()
    commit_all()
    assert "zebra" not in git("log", "-p") and "captured/" not in git("log", "-p")
    git("clone", ".", tmp_path / "clone")
    clone = Vault(tmp_path / "clone/ψ/memory/mailbox")
    assert clone.doctor() == [] and "Could not" not in clone.load("lead")


def test_private_text_is_in_no_file_at_any_time(session, vault, tmp_path):
    session.start()
    session.prompt("Deploy the queue to <private>hideme-host</private> and check the retry path")
    agent = session.subagent(task="Look at <PRIVATE a=b>hideme-task</PRIVATE> for the queue's jobs")
    agent.start()
    agent.step("SendMessage", to="team-lead", message=f"{REPORT} <private>hideme-sent</private>")
    assert b"hideme" not in everything_stored(tmp_path)
    agent.stop("The worker is idle. <private>hideme-report")
    session.answer("It is deployed to <private why='x'>\nhideme-answer\n</private> on port 8443.")
    assert vault.search("deployed")
    session.end()
    assert b"hideme" not in everything_stored(tmp_path)
    assert bodies(vault, "lead") == ["It is deployed to  on port 8443."]


@pytest.mark.parametrize("mode", ["read", "off", "raed"])
def test_hooks_can_be_told_to_keep_nothing_or_do_nothing(session, vault, root, tmp_path, mode):
    vault.orders("all", "Never push.")
    before = snapshot(root)
    session.env["MAILBOX_HOOKS"] = mode
    assert ("Never push." in session.start()) == (mode != "off")
    session.prompt("Why does the zebra queue lose jobs?")
    session.answer("The zebra queue drops them.")
    agent = session.subagent(task="Look at the zebra")
    agent.start(), agent.step("SendMessage", to="team-lead", message="The zebra port is 8443.")
    agent.stop("The zebra worker is idle.")
    assert b"zebra" not in everything_stored(tmp_path)
    session.end()
    assert snapshot(root) == before


def test_what_the_skill_shows_is_not_captured_again(session, vault):
    session.prompt("/mailbox read scout")
    session.answer(REPORT)
    assert vault.list() == []


@posix_only("file modes")
def test_a_vault_that_cannot_be_written_warns_once_and_loses_no_report(new_session, vault, root):
    vault.orders("lead", "Delegate.")
    session = new_session()
    folders = [root, *(path for path in root.rglob("*") if path.is_dir())]

    def run(*arguments, **options):
        command = without_write_access(MAILBOX, *arguments)
        return subprocess.run(command, capture_output=True, text=True, **options).stdout

    def stop(text):
        event = {**session.fields, "hook_event_name": "Stop", "last_assistant_message": text}
        return run("hook", input=json.dumps(event))

    for folder in folders:
        folder.chmod(0o555)
    assert "permission denied" in json.loads(stop(REPORT))["systemMessage"]
    assert stop("The port is 8443.") == ""
    assert "permission denied" in run("doctor") and "cannot be written" in run("doctor")
    for folder in folders:
        folder.chmod(0o755)
    new_session().start()
    assert sorted(bodies(vault, "lead")) == ["The port is 8443.", REPORT]


def test_a_report_that_a_hook_of_format_1_left_waiting_is_filed(new_session, vault, root):
    run = {"key": "abcd1234", "agent": "lead", "reports": [REPORT], "active": True, "ended": True}
    put(root / ".vault/runs/abcd1234.json", json.dumps(run))
    assert REPORT in new_session().start()
    assert markers(root) == ["lead"]
