"""Every change to a file of memory, in the vault or among its copies, is made by `Writer`."""

import os
import shutil
import sys
import traceback

import pytest

from mailbox_vault.memory.backup import tracking
from mailbox_vault.memory.store import writer
from tests.support import REPOSITORY, capture

MEMORY = (".md", "ledger.jsonl", "set-aside.txt", ".copy", "/scout", "/auditor")
ANSWER = "The cache key leaves out the locale, so `render` serves German pages to everybody."
watchers = []


def audit(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if watchers and (is_write or event in ("os.rename", "os.remove", "os.rmdir", "os.utime")):
        watchers[0](arguments[:2])


sys.addaudithook(audit)


@pytest.fixture
def changes(tmp_path):
    """For each change that the product makes to memory, the source files on its stack."""
    found = []

    def note(paths):
        paths = [path for path in paths if isinstance(path, str) and path.endswith(MEMORY)]
        if any(not path.startswith(str(tmp_path / "temp")) for path in paths):
            stack = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
            ours = {file for file in stack if file.startswith(str(REPOSITORY / "mailbox_vault"))}
            if ours:
                found.append(ours)

    watchers.append(note)
    yield found
    watchers.clear()


def test_every_kind_of_change_goes_through_the_writer(ann, bob, changes):
    first = ann.write("scout", "First", "Some words.", pin=True)
    ann.orders("scout", "Be brief.")
    ann.keep(capture(ann, "scout", "run", ANSWER))
    ann.archive("scout")
    ann.sync(), bob.sync(), ann.sync()
    ann.context("scout", "Ann's text.")
    bob.context("scout", "Bob's rival.")
    bob.forget(first.id)
    ann.sync(), bob.sync(), ann.sync()
    ann.rename("scout", "auditor")
    ann.clear("auditor")
    ann.sync(), bob.sync(), ann.sync()
    ann.restore("auditor")
    ann.git("clean", "-xdf")
    ann.start()
    with open(ann.path / "ledger.jsonl", "a") as ledger:
        ledger.write("a damaged line\n")
    ann.doctor(fix=True)

    assert [stack for stack in changes if writer.__file__ not in stack] == []
    callers = {os.path.basename(file) for stack in changes for file in stack}
    assert callers >= {
        *("findings.py", "documents.py", "captured.py", "archive.py", "remote_merge.py"),
        *("forget.py", "rename.py", "clear.py", "restore.py", "reconcile.py", "checkup.py"),
    }


def test_captured_text_that_a_repair_brings_back_is_hidden_from_git(ann):
    capture(ann, "scout", "run", ANSWER)
    shutil.rmtree(ann.path / "scout")
    assert len(ann.start()) == 1
    tracking.track(ann.location, ann.notices.append)
    assert (ann.path / "scout/captured/.gitignore").read_text() == "*\n"
