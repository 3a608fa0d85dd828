"""Hooks keep an untracked vault in step with its safety copies, in time and without the network."""

import os
import time

import pytest

from mailbox_vault import Vault
from mailbox_vault.core import file_stamp
from mailbox_vault.memory.backup import change_scan, tracking
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.reconcile import most_urgent_first
from tests.hooks.hurried import send
from tests.hooks.support import REPORT
from tests.support import capture, commit_all, git, old_entry, put, run_mailbox

OLDEST = "scout/2020-01-01_findings.md"
NO_TIME = "import mailbox_vault.hooks.dispatch as d; d._REPAIR_SECONDS = 0"


@pytest.fixture
def untracked(vault, root):
    put(root / OLDEST, old_entry("Port", "09:00", "It is 8443."))
    tracking.untrack(vault.location, print)
    return vault


@pytest.fixture
def settled(untracked, monkeypatch):
    """Makes a scan that takes all that has been written for old."""
    monkeypatch.setattr(file_stamp, "SETTLING_NS", 0)

    def scan():
        time.sleep(0.02)  # a tick of the file system's clock
        repair(untracked.location)

    return scan


def edit_in_place(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def after_git_clean(path):
    git("clean", "-fdx")
    run_mailbox("list")
    return path.read_text()


def test_edits_in_place_of_an_old_day_and_of_an_answer_outlast_git_clean(untracked, root, settled):
    capture(untracked, "scout", "run", REPORT)
    [answer] = root.glob("scout/captured/*.md")
    settled()
    edit_in_place(root / OLDEST, "8443", "9443")
    edit_in_place(answer, "Redis", "Valkey")
    run_mailbox("list")
    assert "9443" in after_git_clean(root / OLDEST)
    assert "Valkey" in answer.read_text() and "Redis" not in answer.read_text()


@pytest.mark.parametrize("occasion", ["a newest file", "a session's end", "the interval"])
def test_edit_in_a_large_folder_is_copied(untracked, root, settled, monkeypatch, occasion):
    monkeypatch.setattr(change_scan, "_SMALL_FOLDER", 1)
    monkeypatch.setattr(change_scan, "_WATCHED_IN_LARGE_FOLDER", 1)
    newest = put(root / "scout/2021-01-01_findings.md", old_entry("Port", "09:00", "Still 8443."))
    settled()
    edited = newest if occasion == "a newest file" else root / OLDEST
    edit_in_place(edited, "8443", "9443")
    if occasion == "a session's end":
        send("SessionEnd", "import mailbox_vault.hooks.sweep as s; s._END_SECONDS = 60")
    else:
        if occasion == "the interval":
            monkeypatch.setattr(change_scan, "_INTERVAL_NS", 1)
        settled()
    assert "9443" in after_git_clean(edited)


def test_start_without_time_puts_its_own_finding_first_warns_once_and_steps_finish(untracked, root):
    put(root / "lead/2019-01-01_findings.md", old_entry("Ghost agents", "09:00", "They linger."))
    marker = put(root / "lead/2026-01-01_090000_session-end.md", "# Session End\n")
    repair(untracked.location)
    git("clean", "-fdx")
    context, warning = send("SessionStart", NO_TIME)
    assert "Ghost agents" in context and "time ran out" in warning
    assert send("PostToolBatch", NO_TIME) == ("", "")
    assert (root / OLDEST).exists() and not marker.exists()
    send("PostToolBatch")
    assert marker.exists()


def test_order_of_a_repair():
    answers = [f"lead/captured/2026-01-{day:02}_090000_a.md" for day in range(21, 0, -1)]
    files = [
        "ledger.jsonl",
        "zoe/standing-orders.md",
        *answers[:20],
        "all/2021-01-01_findings.md",
        "Lead/2020-01-01_findings.md",
        "zoe/2026-02-02_findings.md",
        "zoe/captured/2026-02-02_090000_a.md",
        answers[20],
        "lead/2026-03-03_090000_session-end.md",
    ]
    assert most_urgent_first(set(files), ["lead"]) == files


def test_running_session_is_repaired_though_mail_has_kept_the_vaults_folder(untracked, root):
    untracked.mail.send("builder", "The audit is done")
    send("SessionStart")
    git("clean", "-fdx")
    assert root.exists() and not (root / OLDEST).exists()
    send("PostToolBatch")
    assert (root / OLDEST).exists()


def test_file_that_cannot_be_put_back_holds_up_neither_the_others_nor_each_step(untracked, root):
    untracked.orders("lead", "Delegate.")
    git("clean", "-fdx")
    put(root / "lead", "a file where the folder should be")
    assert "lead/standing-orders.md could not be put back" in send("SessionStart")[1]
    assert (root / OLDEST).exists()
    (root / OLDEST).unlink()
    send("PostToolBatch")
    assert not (root / OLDEST).exists()


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_start_in_a_partial_clone_never_asks_the_remote(vault, root, project, tmp_path, omitted):
    for text in ("Once committed.", "Delegate."):
        put(root / "lead/standing-orders.md", text)
        commit_all()
    git("rm", "-r", "ψ")
    commit_all()
    git("config", "uploadpack.allowFilter", "true")
    clone, asked = tmp_path / "clone", tmp_path / "asked"
    git("clone", f"--filter={omitted}", project.as_uri(), clone)
    os.chdir(clone)
    git("config", "remote.origin.uploadpack", f"touch '{asked}'; false")
    theirs = Vault()
    tracking.untrack(theirs.location, print)
    theirs.orders("lead", "Delegate.")
    for text in ("Edited by hand.", "Once committed."):
        put(theirs.path / "lead/standing-orders.md", text)
        context, warning = send("SessionStart", session_id=text)
        assert text in context and not warning
    assert text in after_git_clean(theirs.path / "lead/standing-orders.md")
    git("hash-object", "-w", "--stdin", input="Delegate.")  # as a checkout of that version would
    put(theirs.path / "lead/standing-orders.md", "Delegate.")
    assert "Once committed." in send("SessionStart")[0]
    assert not asked.exists()
