import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from mailbox_vault.core.errors import MailboxError, NewerFormatError
from mailbox_vault.mail import notices
from mailbox_vault.mail.store import schema
from mailbox_vault.mail.store.store import Ack, Draft, Query, Recipient
from tests.support import (
    IS_WINDOWS,
    KILLED_STATUS,
    MAILBOX,
    git,
    mailbox_json,
    posix_only,
    put,
    resource_limit,
    skip_on_windows,
    symlink,
    unavailable,
)

WORKER = """
import itertools, sys
from mailbox_vault import Vault
mail = Vault(caller="worker").mail
print("ready", flush=True)
sys.stdin.readline()
for _ in itertools.count():
    print("sent", mail.send("worker", "Job", "x" * 5000).id, flush=True)
    for message in mail.check():
        print("got", message.id, flush=True)
"""


@pytest.fixture
def database(root):
    return root / ".vault" / "mail" / "mail.db"


def snapshot(folder):
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


def test_sixteen_start_together_and_are_killed_losing_and_repeating_nothing(store, database):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER], **pipes) for _ in range(16)]
    lines = []
    try:
        for worker in workers:
            assert worker.stdout.readline() == "ready\n"
        for worker in workers:
            print(file=worker.stdin, flush=True)
        for worker in workers:
            lines += [worker.stdout.readline() for _ in range(3)]
            assert worker.poll() is None
            worker.kill()
    finally:
        for worker in workers:
            worker.kill()
            lines += worker.stdout.readlines()
            worker.communicate()
    sent, got = ([x[-37:-1] for x in lines if x.startswith(w) and x[-1] == "\n"] for w in "sg")
    stored = {message.id: message for message in store.query(Query(), None)}
    assert len(sent) >= 16
    assert all(stored[message_id].body == "x" * 5000 for message_id in sent)
    assert len(stored) <= len(sent) + 16
    assert got
    assert len(got) == len(set(got))
    assert len(store.pending(Recipient("worker"), 10**6)) == len(stored)
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_kill_in_the_middle_of_a_transaction_changes_nothing(store, database):
    store.send(Draft("scout", "builder", "Kept", "whole"))
    code = (
        "import os; from mailbox_vault.core.location import locate\n"
        "from mailbox_vault.mail.store.database import Database\n"
        "with Database(locate()).write() as db:\n"
        "    db.execute('UPDATE contents SET body = zeroblob(9000000)'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == KILLED_STATUS
    assert database.with_name("mail.db-journal").exists()
    assert [message.body for message in store.query(Query())] == ["whole"]


def test_threads_share_one_store(store):
    def work(number):
        sent = store.send(Draft("scout", f"agent-{number % 4}", "Job"))
        store.ack([Ack(sent.id, Recipient(sent.to), completed=True)])
        return store.get(sent.id).status

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(64))) == ["done"] * 64
    assert len(store.events(0)) == 128


def test_full_disk_is_an_error_and_loses_nothing(as_, mailbox):
    as_("scout").send("builder", "Kept")
    limit = resource_limit("RLIMIT_FSIZE", 200_000)
    failed = mailbox("send", "builder", "Big", input="x " * 400_000, preexec_fn=limit, status=1)
    assert "mail.db" in failed.stderr
    assert [message.subject for message in as_("builder").check()] == ["Kept"]


def test_reading_creates_and_changes_nothing(as_, location, project):
    def read_everything():
        mail = as_("builder")
        mail.check(peek=True), mail.who(), mail.messages(), mail.hint(), mail.wait(0, peek=True)
        for look in (
            notices.waiting_line,
            notices.unread_count,
            notices.open_mail,
            notices.open_asks,
        ):
            look(location, "builder")

    before = snapshot(project)
    read_everything()
    as_("builder").check(), as_("builder").purge(), notices.touch_presence(location, "builder")
    assert snapshot(project) == before
    as_("scout").send("builder", "Hi")
    before = snapshot(project)
    read_everything()
    assert snapshot(project) == before


def read_only(folder, *command):
    """Run the command where it cannot write to the folder."""
    skip_on_windows("read-only mounts")
    mount = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    sandbox = ["unshare", "-rm", "sh", "-c", mount, folder]
    if not shutil.which("unshare") or subprocess.run([*sandbox, "true"]).returncode:
        unavailable("a read-only folder needs the right to make a mount namespace")
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run([*sandbox, *command], **pipes)


def test_read_only_vault_without_mail_can_be_checked(vault, root):
    vault.write("scout", "Ghosts")
    checked = read_only(root, MAILBOX, "check", "--as", "scout")
    assert (checked.stdout, checked.stderr) == ("no pending mail for scout\n", "")


def test_read_only_vault_shows_mail_and_refuses_to_send(as_, project, root):
    as_("scout").send("builder", "Still here")
    checked = read_only(root, MAILBOX, "check", "--as", "builder")
    assert (checked.returncode, "Still here" in checked.stdout) == (0, True)
    assert "stays unread" in checked.stderr
    refused = read_only(root, MAILBOX, "send", "builder", "Hi")
    assert (refused.returncode, str(root) in refused.stderr) == (1, True)


def test_newer_schema_is_left_untouched(as_, location, database):
    assert len(schema.STEPS) == schema.VERSION
    scout = as_("scout")
    scout.send("builder", "Hi")
    with closing(sqlite3.connect(database)) as db:
        db.execute(f"PRAGMA user_version = {schema.VERSION + 1}")
    before = database.read_bytes()
    for use in (
        scout.check,
        lambda: scout.send("all", "Hi"),
        lambda: notices.mark_gone(location, "a"),
    ):
        with pytest.raises(NewerFormatError, match="upgrade"):
            use()
    assert database.read_bytes() == before


def test_damaged_database_is_named_and_can_be_moved_aside(as_, location, database):
    as_("scout").send("builder", "Hi")
    database.write_bytes(b"not a database" * 99)
    with pytest.raises(MailboxError, match=r"mail\.db.*move it aside"):
        as_("builder").check()
    line = "Mail could not be read. Run: mailbox check --as builder"
    assert notices.waiting_line(location, "builder") == line
    assert (
        notices.open_mail(location, "builder") == notices.open_asks(location, "builder") == [line]
    )
    os.rename(database, database.with_name("damaged"))
    as_("scout").send("builder", "Fresh")
    assert [message.subject for message in as_("builder").check()] == ["Fresh"]


def test_mail_and_attachments_come_back_after_the_strongest_clean(as_, project, root):
    long_lived = as_("scout")
    long_lived.send("builder", "Before", attachments=[put(project / "log.txt", "text")])
    for round_ in range(2):
        git("clean", "-ffdx")
        assert not root.exists()
        assert as_("builder").check(peek=True)[0].attachments[0].path.read_text() == "text"
        assert not root.exists()
        long_lived.send("builder", f"After {round_}")
    git("clean", "-ffdx")
    root.mkdir(parents=True)  # as when findings are committed
    got = as_("builder").check()
    assert [message.subject for message in got] == ["Before", "After 0", "After 1"]
    assert got[0].attachments[0].path.is_relative_to(root)
    assert got[0].attachments[0].path.read_text() == "text"
    assert git("status", "--porcelain") == ""


def subjects(mail):
    return sorted(message.subject for message in mail.messages())


# The system kills it in its commit, at the first page that it writes past the limit.
KILLED_SEND = """
import resource, signal, sys
from mailbox_vault import Vault
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
Vault(caller="scout").mail.send("builder", "Killed", "word " * 50_000)
"""


def as_release_1_0_left_it(project, database):
    [spare] = project.glob(".git/mailbox-vault/.mail-*")
    shutil.rmtree(database.with_name(".git"))
    (spare / "copy.db").unlink()
    (project / ".git/info/exclude").unlink()
    os.link(database, spare / "mail.db")


@posix_only("SIGXFSZ ends the sender")
@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("clean", ["clean -fdx", "stash -a"])
def test_send_killed_in_its_commit_then_git_clean_loses_nothing(
    as_, project, database, released, clean
):
    git("commit", "--allow-empty", "-m", "Start")
    as_("scout").send("builder", "Kept")
    if released:
        as_release_1_0_left_it(project, database)
    for pages in (1, 30):
        before = database.read_bytes()
        limit = str(len(before) + pages * 4096)
        killed = subprocess.run([sys.executable, "-c", KILLED_SEND, limit])
        assert killed.returncode == -signal.SIGXFSZ and database.read_bytes() != before
        git(*clean.split())
        assert git("status", "--porcelain") == ""
        assert subjects(as_("builder")) == ["Kept"]
        assert database.read_bytes() == before


@posix_only("SIGXFSZ ends the sender")
def test_kill_in_a_commit_then_the_strongest_clean_leaves_a_sound_copy(as_, database):
    as_("scout").send("builder", "Kept")
    limit = str(database.stat().st_size + 4096)
    assert subprocess.run([sys.executable, "-c", KILLED_SEND, limit]).returncode < 0
    git("clean", "-ffdx")
    assert [message.subject for message in as_("builder").check()] == ["Kept"]


@pytest.mark.parametrize("cleaned", [False, True])
def test_hard_link_of_release_1_0_is_given_up_with_no_mail_lost(as_, project, database, cleaned):
    as_("scout").send("builder", "Old", attachments=[put(project / "log.txt", "text")])
    as_release_1_0_left_it(project, database)
    if cleaned:
        git("clean", "-fdx")
    as_("scout").send("builder", "New")
    assert database.stat().st_nlink == 1
    assert [p.name for p in project.glob(".git/mailbox-vault/.mail-*/*.db")] == ["copy.db"]
    git("clean", "-ffdx")
    old, _ = as_("builder").check()
    assert old.attachments[0].path.read_text() == "text"


def test_agent_that_may_not_write_the_git_folder_sends_mail_that_outlives_a_clean(as_, project):
    sent = read_only(project / ".git", MAILBOX, "send", "builder", "Sandboxed", "--no-wake")
    assert sent.returncode == 0, sent.stderr
    git("clean", "-fdx")
    assert subjects(as_("builder")) == ["Sandboxed"]


def test_vault_without_mail_leaves_nothing_in_gits_way(location, root):
    root.mkdir(parents=True)
    notices.touch_presence(location, "lead")
    git("clean", "-fdx")
    assert not root.exists()


@posix_only("file modes")
@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o022, 0o644), (0o077, 0o600)])
def test_database_can_be_written_by_those_who_can_write_its_folder(mailbox, database, umask, mode):
    mailbox("send", "builder", "Hi", "--no-wake", umask=umask)
    assert database.stat().st_mode & 0o777 == mode


def test_vault_shared_by_link_outlives_git_clean_where_it_really_is(as_, project, tmp_path):
    holder = tmp_path / "holder"
    (holder / "ψ").mkdir(parents=True)
    git("init", cwd=holder)
    symlink(project / "ψ", holder / "ψ")
    put(holder / "ψ" / "README", "kept")
    git("add", "-A", cwd=holder)
    as_("scout").send("builder", "Through the link")
    direct = as_("scout", holder / "ψ" / "memory" / "mailbox")
    direct.send("builder", "Direct")
    git("clean", "-ffdx", cwd=holder)
    assert subjects(direct) == subjects(as_("scout")) == ["Direct", "Through the link"]


def test_attachment_from_before_git_init_outlives_git_clean(mailbox, tmp_path):
    folder = put(tmp_path / "plain" / "log.txt", "text").parent
    mailbox("send", "builder", "Early", "--attach", "log.txt", cwd=folder)
    git("init", cwd=folder)
    mailbox("send", "builder", "Late", cwd=folder)
    git("clean", "-ffdx", cwd=folder)
    early, _ = mailbox_json("check", "--as", "builder", cwd=folder)
    assert Path(early["attachments"][0]["path"]).read_text() == "text"


def test_renamed_vault_and_its_neighbour_each_keep_their_own_mail(as_, project):
    as_("scout", project / "old").send("builder", "Before")
    as_("scout").send("builder", "Neighbour")
    (project / "old").rename(project / "new")
    as_("scout", project / "new").send("builder", "After")
    git("clean", "-ffdx")
    assert subjects(as_("scout", project / "new")) == ["After", "Before"]
    assert subjects(as_("scout")) == ["Neighbour"]
    assert subjects(as_("scout", project / "old")) == []


@pytest.mark.parametrize("command", [["mv"], ["cp", "-r"], ["cp", "-a"]], ids=" ".join)
def test_moved_or_copied_repository_has_its_own_mail(as_, project, root, tmp_path, command):
    as_("scout").send("builder", "Before")
    os.chdir(tmp_path)  # Windows moves no folder in which a process stands
    if command == ["mv"]:
        project.rename(tmp_path / "other")
    elif IS_WINDOWS:
        copy = shutil.copy2 if "-a" in command else shutil.copy
        shutil.copytree(project, tmp_path / "other", copy_function=copy)
    else:
        subprocess.run([*command, project, tmp_path / "other"], check=True)
    there = as_("scout", tmp_path / "other" / "ψ" / "memory" / "mailbox")
    there.send("builder", "After")
    git("clean", "-ffdx", cwd=tmp_path / "other")
    assert subjects(there) == ["After", "Before"]
    assert command == ["mv"] or subjects(as_("scout", root)) == ["Before"]


def test_old_backup_put_in_place_does_not_destroy_newer_mail(as_, project, database):
    as_("scout").send("builder", "Old")
    backup = database.read_bytes()
    as_("scout").send("builder", "Newer than the backup")
    put(database, backup)
    as_("scout").send("builder", "Next")
    [kept] = project.glob(".git/mailbox-vault/.mail-*/replaced-*.db")
    assert b"Newer than the backup" in kept.read_bytes()


@pytest.mark.parametrize("command", [["check"], ["wait", "--timeout", "0.05"]])
def test_looking_for_mail_counts_as_being_seen_before_the_first_mail(vault, mailbox, root, command):
    vault.write("scout", "Ghosts")
    mailbox(*command, "--as", "scout", check=False)
    mailbox(*command, "--as", "builder", check=False)
    assert [(one.agent, one.online) for one in vault.mail.who()] == [
        ("builder", True),
        ("scout", True),
    ]
    assert not (root / "builder").exists()


def test_peeking_before_the_first_mail_changes_nothing(vault, as_, project):
    vault.write("scout", "Ghosts")
    before = snapshot(project)
    assert as_("scout").check(peek=True) == []
    assert snapshot(project) == before
