"""Every acknowledged write comes back whole, whatever real processes do meanwhile."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from mailbox_vault import MailboxError, Vault
from tests.support import (
    KILLED_STATUS,
    MAILBOX,
    commit_all,
    every_finding,
    git,
    is_private,
    old_entry,
    put,
    resource_limit,
    snapshot,
)


@contextmanager
def python(code, *arguments):
    start = "import sys, itertools; from mailbox_vault import Vault; vault = Vault()\n"
    command = [sys.executable, "-uc", start + code, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def big(name):
    return f"{name}\n---\n" * (400_000 // (len(name) + 5))


WRITER = """
for n in itertools.count():
    name = f"{sys.argv[1]}-{n}"
    vault.write("scout", name, f"{name}\\n---\\n" * (int(sys.argv[2]) // (len(name) + 5)))
    print(name)
"""


def test_sixteen_writers_on_a_new_vault_lose_and_mix_nothing(vault, tmp_path):
    writers = []
    for n in range(16):
        body = put(tmp_path / f"body{n}", big(f"writer {n}"))
        name = "Scout" if n % 2 else "scout"
        command = [MAILBOX, "write", name, f"writer {n}", "--file", body]
        writers.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    assert [writer.wait() for writer in writers] == [0] * 16
    found = every_finding(vault)
    assert len(found) == 16 and all(f.body == big(f.subject) for f in found)
    assert vault.doctor() == []


def test_writers_killed_at_any_moment_lose_nothing_that_was_acknowledged(vault):
    acknowledged = []
    with ExitStack() as stack:
        writers = [stack.enter_context(python(WRITER, n, 400_000)) for n in range(3)]
        for writer in writers:
            acknowledged.append(writer.stdout.readline().strip())
        for writer in writers:
            writer.kill()
            acknowledged += writer.stdout.read().split()
    found = {f.subject: f.body for f in every_finding(vault)}
    assert set(acknowledged) <= set(found) and all(found[name] == big(name) for name in found)


def test_a_write_killed_half_way_is_hidden_and_blocks_nobody(vault):
    vault.write("scout", "Before", "kept")
    die_half_way = """
import os
write = os.write
def half(descriptor, data):
    if len(data) < 1000:
        return write(descriptor, data)
    write(descriptor, data[: len(data) // 2])
    os.kill(os.getpid(), 9)
os.write = half
vault.write("scout", "Torn", "text " * 1000)
"""
    with python(die_half_way) as process:
        assert process.wait() == KILLED_STATUS
    vault.write("scout", "After", "kept")
    assert [(f.subject, f.body) for f in every_finding(vault)] == [
        ("Before", "kept"),
        ("After", "kept"),
    ]
    assert "cut short" in vault.load("scout")


def test_a_lock_dies_with_its_process(vault):
    with python(
        "with vault.location.lock():\n print('held'); import time; time.sleep(600)"
    ) as holder:
        assert holder.stdout.readline() == "held\n"
        with pytest.raises(MailboxError, match="another process"), vault.location.lock(timeout=0.1):
            pass
        holder.kill()
        assert vault.write("scout", "After").subject == "After"


@pytest.mark.parametrize(
    "verb", [["write", "scout", "Big"], ["orders", "scout"], ["context", "scout"]]
)
def test_a_full_disk_changes_nothing_that_was_there(mailbox, vault, verb):
    vault.write("scout", "Kept", "body")
    vault.orders("scout", "Kept orders.")
    vault.context("scout", "Kept context.")
    before = vault.load("scout")
    limit = resource_limit("RLIMIT_FSIZE", 4096)
    failed = mailbox(*verb, "word " * 2000, status=1, preexec_fn=limit)
    assert "file too large" in failed.stderr and failed.stdout == ""
    assert vault.load("scout") == before and vault.doctor() == []


def test_load_during_a_rewrite_sees_the_old_orders_or_the_new(vault):
    rewrite = """
for n in itertools.count():
    vault.orders("scout", f"Begin{n} " + "x " * 2000 + f"End{n}")
    print(n)
"""
    with python(rewrite) as writer:
        writer.stdout.readline()
        seen = set()
        while len(seen) < 15:
            words = vault.load("scout").split("### Standing Orders\n")[1].split()
            assert words[0].replace("Begin", "End") == words[-1]
            assert writer.poll() is None
            seen.add(words[0])


def test_clear_racing_a_write_loses_nothing(vault):
    with python(WRITER, "w", 100) as writer:
        acknowledged = []
        for _ in range(6):
            while not (vault.path / "scout").exists():
                acknowledged.append(writer.stdout.readline().strip())
            vault.clear("scout")
        writer.kill()
        acknowledged += writer.stdout.read().split()
    vault.restore("scout")
    subjects = [found.subject for found in every_finding(vault)]
    assert set(acknowledged) <= set(subjects) and len(subjects) == len(set(subjects))


@pytest.mark.parametrize(
    "blows",
    [["reset --hard"], ["checkout ."], ["clean -fdx"], ["reset --hard", "clean -fdx"]],
    ids=" and ".join,
)
@pytest.mark.parametrize("committed", [False, True])
def test_restore_undoes_what_git_destroys(vault, blows, committed):
    wrong = vault.write("scout", "Committed and wrong")
    vault.orders("scout", "Old orders.")
    if committed:
        commit_all()
    else:
        git("add", "-A")
    vault.write("scout", "Uncommitted", "body", supersedes=wrong.id, pin=True)
    vault.orders("scout", "New orders.")
    vault.orders("all", "For all.")
    vault.context("scout", "Context.")
    before = vault.load("scout")
    for blow in blows:
        git(*blow.split())
    assert vault.load("scout") != before and "missing" in [p.kind for p in vault.doctor()]
    vault.restore("scout")
    assert vault.load("scout") == before and vault.doctor() == []
    assert "Old orders." in [version.text for version in vault.orders_history("scout")]
    assert vault.restore("scout") == []


def test_restore_keeps_orders_that_were_edited_by_hand_since(vault, root):
    vault.orders("scout", "Ours.")
    put(root / "scout/standing-orders.md", "By hand.")
    assert vault.doctor() == []
    vault.restore("scout")
    assert vault.orders("scout") == "By hand."
    assert [version.text for version in vault.orders_history("scout")] == ["Ours."]


def test_clear_is_private_and_restore_needs_no_temporary_folder(mailbox, vault, root, tmp_path):
    vault.write("scout", "Ours")
    put(
        root / "scout/2026-04-13_findings.md",
        old_entry("Old", "2026-04-13T03:10:00Z", "é").encode("utf-16"),
    )
    put(root / "scout/team-a-archive/x_findings.md", "# Report\n2026-04-01")
    put(root / "scout/inbox.json", "{}")
    before = snapshot(root / "scout")
    printed = mailbox("clear", "SCOUT").stdout
    (moved,) = (tmp_path / "temp").iterdir()
    assert printed == f"📦 scout mailbox moved to {moved}\n" and moved.name.startswith(
        "mailbox-scout-2"
    )
    assert is_private(moved) and snapshot(moved) == before
    assert vault.list() == [] and vault.doctor() == []
    shutil.rmtree(moved)
    mailbox("restore", "scout")
    assert snapshot(root / "scout") == before


def test_restore_merges_with_what_was_written_since_the_clear(vault):
    vault.write("scout", "Before")
    vault.orders("scout", "Orders before.")
    vault.clear("scout")
    vault.write("scout", "Since")
    vault.orders("scout", "Orders since.")
    vault.restore("scout")
    assert {found.subject for found in every_finding(vault)} == {"Before", "Since"}
    assert vault.orders("scout") == "Orders since."
    assert [version.text for version in vault.orders_history("scout")] == ["Orders before."]


def test_restore_all_leaves_a_cleared_mailbox_cleared(vault):
    for agent in ("scout", "builder", "retired"):
        vault.write(agent, "Finding")
    vault.clear("retired")
    git("clean", "-fdx")
    vault.restore("all")
    assert [row.agent for row in vault.list()] == ["builder", "scout"]


def test_outside_git_the_copies_are_in_the_vaults_state(tmp_path):
    vault = Vault(tmp_path / "box")
    vault.write("scout", "Kept")
    os.rename(vault.clear("scout"), tmp_path / "gone")
    vault.restore("scout")
    assert "Kept" in vault.load("scout")
    assert not list((vault.path / ".vault").rglob("*.md"))


def test_a_withdrawn_finding_that_was_edited_does_not_come_back_with_a_new_id(vault, root):
    path = root / "scout/2026-04-13_findings.md"
    put(path, old_entry("Wrong", "2026-04-13T03:10:00Z", "before"))
    vault.clear("scout")
    vault.restore("scout")
    vault.retract(every_finding(vault)[0].id)
    put(path, path.read_text().replace("before", "after"))
    assert vault.doctor() == [] and vault.restore("scout") == []
    assert "Wrong" not in vault.load("scout")


def test_one_file_in_the_way_does_not_stop_the_rest_of_a_restore(vault, root):
    vault.context("scout", "Context.")
    vault.retract(vault.write("scout", "Wrong").id)
    vault.orders("scout", "Orders.")
    git("clean", "-fdx")
    (root / "scout/context.md").mkdir(parents=True)
    with pytest.raises(MailboxError, match=r"could not restore scout/context\.md"):
        vault.restore("scout")
    assert vault.orders("scout") == "Orders."
    assert [found.status for found in every_finding(vault)] == ["retracted"]


def test_clear_takes_every_spelling_of_a_mailbox(vault, root):
    vault.write("scout", "One")
    put(root / "SCOUT/2026-04-13_notes.md", "# Two")
    vault.clear("scout")
    assert vault.list() == []
    vault.restore("scout")
    assert {found.subject for found in every_finding(vault)} == {"One", "Two"}


@pytest.mark.parametrize("blow", ["reset --hard", "clean -fdx"])
def test_text_that_git_destroyed_outlives_a_rewrite_before_any_restore(vault, blow):
    vault.orders("scout", "First.")
    if blow == "reset --hard":
        commit_all()
    vault.orders("scout", "Destroyed.")
    git(*blow.split())
    vault.orders("scout", "Newest.")
    vault.restore("scout")
    assert vault.orders("scout") == "Newest."
    assert {version.text for version in vault.orders_history("scout")} == {"First.", "Destroyed."}
