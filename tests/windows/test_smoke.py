"""What a user does on Windows, from `init` to `uninstall`. CI runs this under Wine."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mailbox_vault import Vault, hosts
from mailbox_vault.core import processes, system
from mailbox_vault.core.files import write_atomically
from mailbox_vault.hooks import failures
from tests.hooks.support import bodies, hook_log
from tests.hosts.sessions import USERS, entries, fire, told
from tests.server.serving import serving
from tests.support import (
    IS_WINDOWS,
    MAILBOX,
    git,
    mailbox_json,
    put,
    run_mailbox,
    wait_until,
)

pytestmark = pytest.mark.skipif(not IS_WINDOWS, reason="only for Windows")

TEXT = "Grüße, ψ and 日本語"
REPORT = f"The retry queue drops jobs when Redis restarts. {TEXT}."
SLOW_CLOCK = """
import sys, threading, time
if "hook" in sys.orig_argv:
    clock, Timer = time.monotonic, threading.Timer
    time.monotonic = lambda: clock() / 20
    threading.Timer = lambda seconds, *rest: Timer(seconds * 20, *rest)
"""


@pytest.fixture(autouse=True)
def _patient_hooks(tmp_path, monkeypatch):
    """Give hooks 20 times as long, since Wine on a busy machine takes seconds to do anything."""
    put(tmp_path / "site/sitecustomize.py", SLOW_CLOCK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    renamed = project.rename(project.with_name("ann's ψ project"))
    monkeypatch.chdir(renamed)
    return renamed


@pytest.fixture
def remote(project, tmp_path):
    git("init", "--bare", tmp_path / "remote.git")
    git("remote", "add", "origin", tmp_path / "remote.git")
    git("push", "origin", "main")
    return tmp_path / "remote.git"


def test_a_session_is_told_and_heard_until_uninstall(vault, root, home):
    for name in hosts.NAMES:
        run_mailbox("init", "--for", name)
    vault.orders("lead", "Answer in 中文.")
    session = {"session_id": "s"}
    block = json.loads(told(**session))["hookSpecificOutput"]["additionalContext"]
    assert "中文" in block and "mailbox.exe" in block
    fire("Stop", last_assistant_message=REPORT, **session)
    fire("SessionEnd", **session)
    assert bodies(vault, "lead") == [REPORT]
    assert list((root / ".vault/runs").iterdir()) == [] and hook_log(root) == ""
    asked = "Why does the retry queue drop jobs when Redis restarts?"
    assert "drops jobs" in told(event="UserPromptSubmit", prompt=asked)
    assert {problem["kind"] for problem in mailbox_json("doctor", status=1)} == {"hooks-unapproved"}

    [entry] = entries(home / USERS, "Stop")
    assert Path(entry["command"]).samefile(MAILBOX)
    assert "PowerShell(mailbox write *)" in (home / USERS).read_text(encoding="utf-8")
    assert ".sh " not in (home / ".claude/skills/mailbox/SKILL.md").read_text(encoding="utf-8")
    run_mailbox("uninstall")
    assert told() == ""
    run_mailbox("uninstall", "--user")
    assert [path.name for path in home.iterdir()] == [".gitconfig"]


def test_install_with_a_server_can_be_repeated_and_undone(project):
    run_mailbox("install", "--mcp")
    assert mailbox_json("install", "--mcp")["changes"] == []
    run_mailbox("uninstall")
    assert {path.name for path in project.iterdir()} == {".git", "ψ"}


@pytest.mark.parametrize("code_page", ["437", "932"])
def test_text_survives_the_code_page(vault, code_page):
    env = {"PYTHONIOENCODING": f"cp{code_page}"}  # what Python would take from such a system
    run_mailbox("write", "scout", TEXT, "-", input=f"Piped: {TEXT}", env=env)
    assert f"Piped: {TEXT}" in run_mailbox("search", "Grüße", env=env).stdout
    printed = run_mailbox("search", "Grüße", "--json", input=b"", env=env).stdout
    [found] = json.loads(printed.decode(f"cp{code_page}"))  # as PowerShell would decode it
    assert found["subject"] == TEXT


def test_mail_works_without_tmux(project):
    sent = run_mailbox("send", "scout", TEXT, "--as", "lead")
    assert "tmux is not installed" in sent.stdout + sent.stderr
    assert TEXT in run_mailbox("check", "--as", "scout").stdout


def test_sync_forget_and_repair(vault, root, remote, tmp_path):
    run_mailbox("init")
    kept, secret = (vault.write("scout", subject, TEXT) for subject in ("Kept", "Bluebird"))
    run_mailbox("sync")
    git("clone", remote, tmp_path / "other")
    run_mailbox("init", cwd=tmp_path / "other")
    assert "Bluebird" in run_mailbox("load", "scout", cwd=tmp_path / "other").stdout

    run_mailbox("forget", secret.id)
    run_mailbox("sync"), run_mailbox("sync", cwd=tmp_path / "other")
    git("clean", "-fdx")
    for folder in (".", tmp_path / "other"):
        block = run_mailbox("load", "scout", cwd=folder).stdout
        assert kept.id in block and "Bluebird" not in block


def test_text_that_is_added_to_an_old_file_is_sent_and_kept(vault, root, remote):
    run_mailbox("init")
    vault.orders("lead", "First rule.")
    time.sleep(2.5)  # a file that has just been made is compared in any case
    run_mailbox("sync"), told()
    with open(root / "lead/standing-orders.md", "a", encoding="utf-8") as orders:
        orders.write("\nAdded by hand.\n")
    assert "not yet sent" in run_mailbox("doctor").stdout
    told()
    git("clean", "-fdx")
    assert "Added by hand." in told()


def test_writers_and_readers_at_once_lose_nothing(vault, root):
    def work(number):
        run_mailbox("write", "scout", f"Finding {number}")
        run_mailbox("context", "scout", f"State {number}")
        run_mailbox("send", "lead", f"Mail {number}", "--as", "scout", "--no-wake")
        run_mailbox("load", "scout")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert len(vault.read("scout").findings) == len(vault.mail.check()) == 6
    assert mailbox_json("doctor") == []


def test_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path):
    path = put(tmp_path / "orders.md", "old")
    with open(path, "rb") as reader:
        threading.Timer(0.3, reader.close).start()
        write_atomically(str(path), "new")
    assert path.read_text() == "new"


def test_a_hook_gives_up_at_its_deadline(vault):
    def endless():
        while True:
            time.sleep(0.01)

    failures.set_deadline(30)
    try:
        assert failures.attempt_within(vault.location, "search", 0.1, endless) is None
        assert system.seconds_to_alarm() > 20
    finally:
        failures.clear_deadline()
    assert "gave up" in hook_log(vault.path)


def test_a_time_out_ends_git_and_ssh_but_not_a_hook(tmp_path, monkeypatch):
    import psutil

    try:
        psutil.Process().name()
    except OSError:  # Wine lacks the call that this uses
        monkeypatch.setattr(psutil.Process, "name", lambda found: Path(found.cmdline()[0]).name)

    for name in ("ssh", "hook"):
        shutil.copy(os.environ["COMSPEC"], tmp_path / f"{name}.exe")
    # They wait for our own pipe, which outlives git.
    code = "import subprocess as s, sys; waiting = [s.Popen([p], stdout=s.DEVNULL)"
    code += " for p in sys.argv[1:]]; print(*(p.pid for p in waiting), flush=True); input()"
    command = [sys._base_executable, "-c", code, tmp_path / "ssh.exe", tmp_path / "hook.exe"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as its_git:
        ssh, hook = (processes.describe(int(pid)) for pid in its_git.stdout.readline().split())
        system.end_git_but_not_its_hooks(its_git.pid)
        its_git.wait(10)
        wait_until(lambda: processes.is_alive(ssh) is False)
        assert processes.is_alive(hook)
        psutil.Process(int(hook[1])).kill()


def test_syncing_and_learning_go_on_in_the_background(vault, remote, tmp_path):
    asked = tmp_path / "asked.txt"
    code = f"import sys; open(r'{asked}', 'wb').write(sys.stdin.buffer.read()); "
    model = put(tmp_path / "my model.py", code + """print('{"lessons": []}')""")
    run_mailbox("init", "--auto-sync", "--learn", f'"{sys.executable}" "{model}"')
    vault.write("lead", "For the team")
    session = {"session_id": "s"}
    fire("UserPromptSubmit", prompt="Why does the retry queue drop jobs?", **session)
    fire("Stop", last_assistant_message=REPORT, **session)
    fire("SessionEnd", **session)
    wait_until(lambda: asked.exists() and TEXT.encode() in asked.read_bytes())
    wait_until(lambda: "refs/mailbox" in git("for-each-ref", cwd=remote))


def test_a_git_that_came_with_the_project_is_not_run(project):
    shutil.copy(MAILBOX, project / "git.exe")
    run_mailbox("init")
    assert Vault().location.is_untracked()
    assert "merge-driver" in (project / ".git/config").read_text(encoding="utf-8")


def test_the_server_answers(vault):
    vault.write("scout", TEXT)
    with serving() as served:
        assert served.http.get("/healthz").status_code == 200
        assert "joined" in run_mailbox("serve").stdout
