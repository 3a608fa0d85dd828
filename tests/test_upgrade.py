"""The first release and this one, taking turns on one project."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.hooks.support import REPORT, Session, bodies
from tests.support import (
    REPOSITORY,
    capture,
    git,
    posix_only,
    put,
    run_release,
    snapshot,
    source_of_release,
)

FIRST_RELEASE = "4bcfabc"


@pytest.fixture(scope="module")
def first_source(tmp_path_factory):
    return source_of_release(FIRST_RELEASE, tmp_path_factory.mktemp("first-release"))


@pytest.fixture
def first(first_source, project):
    """Runs the first release's command."""

    def run(*arguments, input=""):
        return run_release(first_source, *arguments, input=input).stdout

    assert "1.0.0" in run("--version")
    return run


@posix_only("the first release has no hooks that run on Windows")
def test_a_vault_and_hooks_of_the_first_release_work_after_an_upgrade(
    first, project, vault, tmp_path
):
    first("install")
    first("write", "lead", "The seed script empties the orders table", "--pin")
    first("send", "lead", "Which port?", "--as", "scout", "--no-wake")
    session = Session(project, tmp_path)
    for name, fields in (("SessionStart", {}), ("Stop", {"last_assistant_message": REPORT})):
        first("hook", input=json.dumps({**session.fields, "hook_event_name": name, **fields}))
    session.kill()
    hooks = json.loads((project / ".claude/settings.local.json").read_text())["hooks"]

    def installed(name, id="next", **fields):
        event = json.dumps({**session.fields, "session_id": id, "hook_event_name": name, **fields})
        command = hooks[name][0]["hooks"][0]["command"]
        return subprocess.run(
            command, shell=True, input=event, capture_output=True, text=True
        ).stdout

    installed("SessionEnd", session.id)
    told = installed("SessionStart")
    assert "(pinned) The seed script" in told and REPORT in told and "1 unread message" in told
    installed("Stop", last_assistant_message="The port is 8443.")
    assert "The port is 8443." in bodies(vault, "lead")
    assert [message.subject for message in vault.mail.check()] == ["Which port?"]
    assert vault.doctor() == []


@pytest.mark.parametrize("mode", ["--tracked", "--untracked"])
def test_the_first_release_damages_nothing_that_this_one_stored(first, mailbox, vault, root, mode):
    mailbox("init", mode)
    put(root.parents[2] / "src/auth.py", "TTL = 900\n")
    long = "\n".join(f"- Fact {n} of src/auth.py: {'word ' * 50}" for n in range(4))
    vault.retract(capture(vault, "lead", "run", "The host is wrong."), "No.")
    vault.keep(capture(vault, "lead", "run", long) + ".2")
    vault.retract(undone := vault.write("lead", "The port is 8443").id)
    vault.retract(undone, undo=True)
    vault.write("all", "Staging is shared")
    vault.forget(vault.write("lead", "The zebra is a secret plan").id)
    sent = vault.mail.send("scout", "Which port?")
    assert "The port is 8443" in first("load", "lead")
    vault.retract(vault.write("lead", "Facts", long + ".").id + ".3")
    before, block, status = snapshot(root), vault.load("lead"), git("status", "--porcelain")
    assert "upgrade mailbox-vault" in first("load", "lead")
    for verb in (["search", "port"], ["doctor", "--fix"], ["restore", "all"], ["read-all"]):
        first(*verb)
    assert (snapshot(root), git("status", "--porcelain")) == (before, status)
    assert "Which port?" in first("check", "--as", "scout")
    assert vault.load("lead") == block and vault.search("zebra") == []
    assert "scout" in vault.mail.get(sent.id).to_json()["readBy"]


def test_logs_of_work_in_their_first_format_are_told(vault, project, monkeypatch):
    shutil.copytree(REPOSITORY / "tests/fixtures/work-1", f"{vault.location.store()}-work")
    put(project / "src/store.py", "uncommitted\n")
    monkeypatch.setattr(time, "time", lambda: 1_776_100_000)
    block = vault.load("lead")
    assert 'Asked: "Decimals lose precision when saved, fix that" Edited: src/store.py' in block
    assert "`cat -A` fails here (illegal option); `cat -v` worked" in block
    assert "F401 (ruff)" in block


def test_lessons_in_their_first_format_open_and_are_not_learnt_twice(vault, root):
    fixture = REPOSITORY / "tests/fixtures/lessons-1"
    shutil.copytree(fixture / "lead", root / "lead")
    put(
        Path(f"{vault.location.store()}-work/learning.json"),
        (fixture / "learning.json").read_text(),
    )
    found = [one for one in vault.read("lead", limit=None).findings if one.lesson]
    assert sorted((one.lesson.kind, one.status, one.lesson.run) for one in found) == [
        ("decision", "current", "run2"),
        ("decision", "superseded", "run1"),
        ("rule", "current", "run1"),
        ("trap", "retracted", "run1"),
    ]
    assert "(learned) Use pnpm, never npm." in vault.load("lead")
    assert any("false ended with status 1" in problem.message for problem in vault.doctor())
    assert "The export rounds" in vault.learning_job()
