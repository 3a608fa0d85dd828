"""The logs of work obey the masking, the switches and `forget`, and stay on this machine."""

import json
from datetime import datetime, timedelta

import pytest

from tests.hooks.support import hook_log
from tests.support import commit_all, git, put, run_mailbox

pytestmark = pytest.mark.slow

TASK = "Move the Globex invoices to the new exporter"
TOKEN = "_".join(["ghp", "Zq8Lm3Xv7Tb1Nk5Rc9Wd2Hf6Js4Py0Ue8Ga7"])


def holding(folder, text):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return [file for file in files if text.encode() in file.read_bytes()]


@pytest.fixture
def work(new_session, project):
    def play(task=TASK, flag="--globex", env=None):
        session = new_session()
        session.env |= env or {}
        told = session.start()
        session.prompt(task)
        session.step("Write", file_path=str(project / "globex_export.py"))
        session.step(command=f"export-all {flag}", response=f"Exit code 2\nunknown flag: {flag}")
        session.step(command="export-all --client=acme")
        session.end()
        return session, told

    return play


def test_secrets_and_private_passages_are_logged_nowhere(session, project, home):
    session.start(), session.prompt(f"Deploy with {TOKEN} for <private>Initech</private> today")
    error = f"Exit code 1\ncurl: option --x{'y' * 250}: is unknown, with {TOKEN}"
    session.step(command=f"curl -H 'Authorization: Bearer {TOKEN}' --x", response=error)
    session.step(command="ls -Z <private>Initech</private>", response="ls: invalid option -- 'Z'")
    session.step(command=f"ls --token={TOKEN}")
    session.step(command="make", response="Exit code 1\nerror: <private>no Initech key</private>")
    session.end()
    assert holding(project, "[REDACTED]") and holding(project, "invalid option")
    for text in (TOKEN[:14], "Initech"):
        assert holding(project, text) + holding(home, text) == []


def test_with_hooks_set_to_read_a_session_is_told_and_changes_no_log(work, project):
    work(), work()
    logs = {file: file.read_bytes() for file in project.glob(".git/mailbox-vault/*-work/**/*.json")}
    _, told = work("Rewrite the Initech importer", "--initech", {"MAILBOX_HOOKS": "read"})
    assert "`export-all --globex` fails here" in told and TASK in told
    after = {
        file: file.read_bytes() for file in project.glob(".git/mailbox-vault/*-work/**/*.json")
    }
    assert logs == after and holding(project, "nitech") == []


@pytest.mark.parametrize("way", ["text", "run", "before"])
def test_forget_takes_it_and_a_dry_run_does_not(work, vault, project, new_session, way):
    sessions = [work()[0], work()[0]]
    ways = {
        "text": [{"text": "Globex"}],
        "run": [{"run": session.id} for session in sessions],
        "before": [{"before": datetime.now() + timedelta(seconds=5)}],
    }[way]
    assert "run" in vault.forget_many(**ways[0], dry_run=True).also[0]
    assert "globex" in vault.load("lead")
    for arguments in ways:
        vault.forget_many(**arguments)
    assert "lobex" not in new_session().start()
    assert holding(project, "lobex") == []


def test_forget_reaches_a_cleared_mailbox(work, vault, project):
    vault.write("lead", "Something")
    work(), work()
    vault.clear("lead"), vault.forget_many(text="Globex"), vault.restore("lead")
    assert holding(project, "lobex") == []


def test_a_failed_forget_does_not_leave_its_words(session, project):
    session.start()
    error = "Exit code 2\nError: No such option: --txt Globex"
    session.step(command="mailbox forget --txt Globex", response=error)
    assert holding(project, "Globex") == []


@pytest.mark.parametrize("removal", ["forget", "retract"])
def test_removed_words_are_not_told_as_a_task(work, vault, removal):
    id = vault.write("lead", TASK).id
    work()
    getattr(vault, removal)(id)
    assert TASK not in vault.load("lead")
    work()
    assert TASK not in vault.load("lead")


def test_logs_are_neither_synced_nor_served_and_outlive_git_clean(work, project, tmp_path, vault):
    git("init", "--bare", tmp_path / "remote.git")
    git("remote", "add", "origin", tmp_path / "remote.git")
    put(project / "a.txt", "a\n"), commit_all(), git("push", "origin", "main")
    run_mailbox("init", "--share-captured")
    vault.write("lead", "Something to send")
    work(), work()
    run_mailbox("sync"), git("clean", "-fdx")
    sent = git("log", "--all", "-p", cwd=tmp_path / "remote.git")
    assert "Something to send" in sent and "globex" not in sent
    assert "globex" in vault.load("lead") and "globex" not in vault._block("lead").text


@pytest.mark.parametrize("content", ["", "[1]", '{"entries": {"a": 1}, "tasks": 3}', "\xff{"])
def test_damaged_files_cost_only_themselves(work, project, root, content):
    work()
    for file in project.glob(".git/mailbox-vault/*-work/**/*.json"):
        file.write_text(content)
    work(), work()
    assert "fails here" in work()[1] and hook_log(root) == ""


def test_files_of_a_newer_format_are_left_untouched(work, project, vault):
    work()
    files = list(project.glob(".git/mailbox-vault/*-work/**/*.json"))
    newer = json.dumps({"v": 99, "other": "things"})
    for file in files:
        file.write_text(newer)
    work(), vault.forget_many(text="Globex")
    assert [file.read_text() for file in files] == [newer] * 3
