"""Where a sync goes, what it says beforehand, and what it says when it is refused."""

import json
import os
import select
import signal

import pytest

from mailbox_vault import MailboxError, Vault
from mailbox_vault.memory.sync.refusals import explain
from tests.memory.sync.team import REF, sync_all
from tests.memory.sync.test_interrupting import prepare, wait_for
from tests.support import (
    MAILBOX,
    git,
    made_up_token,
    old_entry,
    posix_only,
    put,
    run_mailbox,
    run_release,
    snapshot,
    symlink,
)


@pytest.fixture
def fork(tmp_path):
    git("init", "--bare", "--template=", tmp_path / "fork.git")
    return tmp_path / "fork.git"


def has_memory(repository):
    return "refs/mailbox" in git("for-each-ref", cwd=repository)


def test_a_dry_run_lists_what_a_sync_then_does_and_changes_nothing(team, ann, bob, tmp_path):
    gone = bob.write("scout", "Login", "The zebra account is billed twice a month.")
    sync_all(bob, ann)
    bob.forget(gone.id)
    bob.orders("all", "Never run seed.sh.")
    bob.sync()
    ann.write("scout", "Refunds need a key")
    symlink(ann.path / "scout/context.md", put(tmp_path / "diary", "Private"))

    def state():
        refs = ann.git("for-each-ref"), team.git("for-each-ref")
        return refs, ann.files(), snapshot(ann.folder / ".git/mailbox-vault")

    ann.start()
    before = state()
    listed = run_mailbox("sync", "--dry-run", cwd=ann.folder).stdout
    assert f"Would send to {team.remote.as_uri()}, as {REF}: 1 finding." in listed
    assert "    - Refunds need a key" in listed and "  | Never run seed.sh." in listed
    assert "Whoever can read" in listed and "zebra" not in listed
    forecast = ann.sync(dry_run=True)
    assert state() == before and not list(tmp_path.glob("temp/mailbox-dry-run*"))
    done = ann.sync()
    assert (forecast.sent, forecast.received) == (done.sent, done.received)
    assert done.received.removed == 1


def test_a_dry_run_names_the_real_file_with_a_secret(ann):
    file = ann.path / "scout/2026-04-13_findings.md"
    put(file, old_entry("Token", "2026-04-13T03:10:00Z", made_up_token()))
    with pytest.raises(MailboxError, match=f"^{file} holds a secret"):
        ann.sync(dry_run=True)


def test_the_first_push_is_announced_beforehand_without_the_login(team, ann):
    ann.write("scout", "First")
    team.hook("pre-receive", "echo Only branches here; exit 1")
    done = run_mailbox("sync", cwd=ann.folder, status=1)
    assert f"goes to {team.remote.as_uri()}, as {REF}. Whoever can read" in done.stdout
    assert "Only branches here" in done.stderr and "mailbox.ref" in done.stderr
    assert "catches up" not in done.stderr
    ann.git("config", "remote.origin.pushurl", "nosuch::https://ann:sesame@127.0.0.1/team.git")
    done = run_mailbox("sync", cwd=ann.folder, status=1)
    assert "https://127.0.0.1/team.git" in done.stdout and "sesame" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("status", "complaint", "way_out"),
    [
        (128, "ERROR: Permission to a/b.git denied to ann.", "mailbox.remote"),
        (128, "fatal: unable to access: The requested URL returned error: 403", "mailbox.remote"),
        (128, "git@host: Permission denied (publickey).", "ssh-agent"),
        (1, "error: failed to push some refs to 'x'", "pre-push hook"),
        (1, "remote: cannot lock ref\n ! [remote rejected] (failed to update ref)", "catches up"),
        (128, "ssh: Could not resolve hostname host", "catches up"),
        (129, "error: unknown option `no-write-fetch-head'\nusage: git fetch", "git 2.29"),
    ],
)
def test_each_kind_of_failure_has_its_own_way_out(status, complaint, way_out):
    assert way_out in explain("push to", "origin", status, complaint).partition("is safe")[2]


def test_a_new_clone_of_a_fork_sends_its_memory_where_it_pushes(team, ann, bob, fork):
    bob.write("scout", "Upstream's")
    bob.sync()
    run_mailbox("init", "--for", "claude", cwd=ann.folder)
    ann.git("remote", "add", "fork", fork)
    ann.git("config", "remote.pushDefault", "fork")
    ann.write("scout", "Mine")
    assert ann.sync().remote == "fork" and not team.holds("Mine")
    ann.git("config", "--unset", "remote.pushDefault")
    assert ann.sync().remote == "fork"


def test_a_clone_that_has_synced_stays_with_its_remote(ann, bob, fork, second_release):
    ann.write("scout", "Shared")
    ann.sync()
    assert run_release(second_release, "sync", cwd=bob.folder).returncode == 0
    for clone in (ann, bob):
        clone.git("remote", "add", "fork", fork)
        clone.git("config", "remote.pushDefault", "fork")
        assert [clone.sync().remote for _ in range(2)] == ["origin", "origin"]
    assert not has_memory(fork)


def test_a_separate_pushurl_works_at_every_sync(team, ann, bob, fork):
    for clone in (ann, bob):
        clone.git("config", "remote.origin.pushurl", fork)
        clone.write("scout", clone.folder.name)
    sync_all(ann, bob)
    assert ann.subjects() == ["ann", "bob"] and not has_memory(team.remote)


def test_a_pushurl_that_forbids_pushes_still_lets_a_clone_receive(ann, bob):
    ann.write("scout", "Shared")
    ann.sync()
    bob.git("config", "remote.origin.pushurl", "no_push")
    assert bob.sync().received.findings == 1


def test_the_users_own_vault_travels_through_the_remote_that_they_name(fork, tmp_path, monkeypatch):
    def on(machine):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / machine))
        return Vault(user=True)

    wrong = on("desk").write("all", "Login", "The zebra account is billed twice a month.")
    on("desk").orders("all", "Answer briefly.")
    assert "sync --user URL" in run_mailbox("sync", "--user", status=1).stderr
    run_mailbox("sync", "--user", "mistyped.git", status=1)
    assert on("desk").sync("fork.git", dry_run=True).sent.findings == 1 and not has_memory(fork)
    assert "no remote yet" in run_mailbox("sync", "--user", status=1).stderr
    assert f"goes to {fork}" in run_mailbox("sync", "--user", "fork.git").stdout
    assert on("laptop").sync(str(fork)).received.orders == {"all": "Answer briefly."}
    on("laptop").forget(wrong.id)
    on("laptop").orders("all", "Use British spelling.", add=True)
    on("laptop").sync()
    on("desk").sync()
    assert on("desk").search("zebra") == [] and "British" in Vault().load("lead")
    assert json.loads(run_mailbox("sync", "--user", "--json").stdout)["sent"]["files"] == []


def test_a_projects_memory_is_not_sent_to_an_address(ann, fork):
    with pytest.raises(MailboxError, match="--user"):
        ann.sync(str(fork))


class Terminal:
    """`mailbox sync` in a terminal of its own, followed by a question that needs the keyboard."""

    def __init__(self, folder):
        import pty

        self.shown = ""
        self.pid, self.keys = pty.fork()
        if not self.pid:
            os.chdir(folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            script = '"$0" sync; echo "status $?"; read word; echo "got $word"'
            os.execvp("sh", ["sh", "-c", script, MAILBOX])

    def answer(self, question, keys):
        while question not in self.shown:
            assert select.select([self.keys], [], [], 30)[0], self.shown
            self.shown += os.read(self.keys, 1000).decode()
        self.shown = self.shown.partition(question)[2]
        os.write(self.keys, keys.encode())

    def finish(self, status):
        self.answer(f"status {status}", "on\n")
        self.answer("got on", "")
        os.waitpid(self.pid, 0)
        os.close(self.keys)


@posix_only("pseudo-terminals")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_in_a_terminal_ssh_may_ask_for_its_passphrase(team, ann, tmp_path):
    key = tmp_path / "key"
    assert os.system(f"ssh-keygen -qt ed25519 -a 1 -N sesame -f '{key}'") == 0
    # ssh-keygen asks in the way that ssh does. The remote's command then runs on this disk.
    ssh = f"#!/bin/sh\nssh-keygen -yf '{key}' >/dev/null && exec sh -c \"$2\"\n"
    put(tmp_path / "ssh", ssh).chmod(0o755)
    ann.git("config", "core.sshCommand", tmp_path / "ssh")
    ann.git("config", "ssh.variant", "simple")
    ann.git("remote", "set-url", "origin", f"localhost:{team.remote}")
    ann.write("scout", "Behind a key")
    terminal = Terminal(ann.folder)
    for _ in ("read", "push"):
        terminal.answer("passphrase", "sesame\n")
    terminal.finish(0)
    assert team.holds("Behind a key")


@posix_only("pseudo-terminals")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_ctrl_c_in_a_terminal_lets_the_hook_put_the_edits_back(ann):
    prepare(ann)
    terminal = Terminal(ann.folder)
    wait_for(ann.folder / "checking")
    os.write(terminal.keys, b"\x03")
    wait_for(ann.folder / "cleaning")
    put(ann.folder / "go on", "")
    terminal.finish(130)
    assert (ann.folder / "edit.txt").exists()
