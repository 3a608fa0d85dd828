"""A sync that is interrupted lets the user's pre-push hook put their work back."""

import signal
import subprocess
import sys
import time

import pytest

from tests.support import MAILBOX, posix_only, put

pytestmark = posix_only("signals")

ENDING = ["SIGINT", "SIGTERM", "SIGHUP"]

# Like pre-commit, it puts edits aside, and brings them back after SIGINT unless it cannot print.
HOOK = """#!{python} -S
import os, signal, time
from pathlib import Path

def wait_for(name):
    for _ in range(3000):
        if os.path.exists(name):
            return
        time.sleep(0.01)

signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT) if {heeds} else signal.SIG_IGN)
os.rename("edit.txt", "aside.txt")
try:
    Path("checking").touch()
    wait_for("go on")
except KeyboardInterrupt:
    Path("cleaning").touch()
    wait_for("go on")
    time.sleep(0.2)
os.write(1, b"Restoring\\n")
os.write(2, b"Restoring\\n")
os.rename("aside.txt", "edit.txt")
"""


def prepare(clone, *, heeds=True):
    clone.write("scout", "Waiting")
    put(clone.folder / "edit.txt", "Unstaged")
    script = HOOK.format(python=sys.executable, heeds=heeds)
    put(clone.folder / ".git/hooks/pre-push", script).chmod(0o755)


def start(clone, *command):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal}
    return subprocess.Popen(command, cwd=clone.folder, **options)


def wait_for(path):
    for _ in range(2000):
        if path.exists():
            return
        time.sleep(0.01)
    pytest.fail(f"{path.name} never came")


@pytest.mark.parametrize("name", ENDING)
def test_no_signal_ends_a_sync_before_the_hook_has_put_the_edits_back(team, ann, name):
    first = signal.Signals[name]
    prepare(ann)
    with start(ann, MAILBOX, "sync") as sync:
        wait_for(ann.folder / "checking")
        sync.send_signal(first)
        wait_for(ann.folder / "cleaning")
        for later in ENDING:
            sync.send_signal(signal.Signals[later])
        put(ann.folder / "go on", "")
        assert sync.wait(30) == (130 if first == signal.SIGINT else -first)
    assert (ann.folder / "edit.txt").exists()
    assert "mailbox" not in team.git("for-each-ref")


def test_the_time_out_interrupts_the_hook_also_of_a_background_job(ann):
    prepare(ann)
    ann.git("config", "mailbox.timeout", "1")
    with start(ann, "sh", "-c", '"$0" sync & wait', MAILBOX) as sync:
        wait_for(ann.folder / "cleaning")
        put(ann.folder / "go on", "")
        assert "did not finish within 1 s" in sync.stderr.read()
    assert (ann.folder / "edit.txt").exists()


def test_a_hook_that_ignores_the_interrupt_is_neither_waited_for_nor_killed(ann):
    prepare(ann, heeds=False)
    program = """if True:
        from mailbox_vault.__main__ import main
        from mailbox_vault.memory.sync import remote_call
        remote_call._CLEAN_UP_SECONDS = 0.1
        main()
    """
    with start(ann, sys.executable, "-c", program, "sync") as sync:
        wait_for(ann.folder / "checking")
        sync.send_signal(signal.SIGINT)
        assert sync.wait(20) == 130
    assert not (ann.folder / "edit.txt").exists()
    put(ann.folder / "go on", "")
    wait_for(ann.folder / "edit.txt")
