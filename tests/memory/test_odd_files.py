"""Files and names that are not what they should be cost only themselves."""

import json
import subprocess

import pytest

from mailbox_vault import MailboxError
from tests.support import (
    IS_WINDOWS,
    MAILBOX,
    every_finding,
    git,
    posix_only,
    put,
    symlink,
    without_write_access,
)

NOT_UNICODE = "caf\udce9"  # as Python reads the bytes of "café" in Latin-1


@posix_only("names of files are bytes")
def test_names_that_are_not_unicode_work_like_any_other(vault, root):
    put(root / NOT_UNICODE / f"{NOT_UNICODE}_findings.md", "# Report")
    git("checkout", "-qb", NOT_UNICODE)
    wrong = vault.pin(every_finding(vault, "café")[0].id)
    vault.write("café", "Right", supersedes=wrong.id)
    vault.archive("café")
    assert "(pinned) Right" in vault.load("café") and vault.doctor() == []


def test_a_ledger_line_that_names_an_impossible_file_costs_nothing(vault, root):
    vault.write("scout", "Kept")
    files = ["scout/\ud800", "scout/\0", "scout/" + "x" * 300]
    lines = ({"op": "pin", "id": f"{n:08}", "file": f, "time": ""} for n, f in enumerate(files))
    put(root / "ledger.jsonl", "\n".join(map(json.dumps, lines)))
    assert "Kept" in vault.load("scout")


@posix_only("file modes")
def test_a_closed_archive_folder_hides_no_other_findings(vault, root):
    vault.write("scout", "Kept")
    closed = root / "scout/team-a-archive"
    closed.mkdir(mode=0)
    command = without_write_access(MAILBOX, "load", "scout")
    block = subprocess.run(command, capture_output=True, text=True).stdout
    closed.chmod(0o700)
    assert "Kept" in block and "team-a-archive/ (permission denied)" in block


def test_broken_links_cost_themselves_and_lost_orders_are_mentioned(vault, root):
    vault.write("scout", "Kept")
    symlink(root / "loop", "loop")
    symlink(root / "scout/standing-orders.md", "moved.md")
    block = vault.load("scout")
    assert "Kept" in block and "Could not read all of scout/standing-orders.md" in block
    assert [problem.kind for problem in vault.doctor()] == ["unreadable"]


def test_the_systems_failures_reach_python_callers_as_mailbox_errors(vault, root):
    for name in ("standing-orders.md", "orders-history.md", "context.md"):
        (root / "scout" / name).mkdir(parents=True)
    for call in (vault.orders, vault.orders_history, vault.revert_orders, vault.context):
        with pytest.raises(MailboxError, match="denied" if IS_WINDOWS else "is a directory"):
            call("scout")
