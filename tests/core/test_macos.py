"""What is particular to macOS, as far as another system can show it."""

import os
import subprocess
import sys

from mailbox_vault.core import processes
from tests.hooks import hurried
from tests.hooks.support import REPORT, markers
from tests.support import REPOSITORY, posix_only

AS_ON_A_MAC = """
import fcntl, sys
sys.platform = "darwin"
fcntl.F_FULLFSYNC = "full"
fcntl.fcntl = lambda descriptor, request: open({log!r}, "a").write(request + " ")
"""


@posix_only("the stand-in for macOS needs fcntl")
def test_a_sessions_end_empties_the_drives_cache_once(mailbox, root, tmp_path):
    def flushes(event, **fields):
        log = tmp_path / event
        hurried.send(event, AS_ON_A_MAC.format(log=str(log)), **fields)
        return len(log.read_text().split())

    mailbox("init", "--for", "claude")
    assert flushes("Stop", last_assistant_message=REPORT) > 1  # an answer is flushed at each step
    assert flushes("SessionEnd") == 1
    assert markers(root) == ["lead"]


@posix_only("Windows has no os.uname")
def test_a_process_is_known_again_after_the_host_name_has_changed(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    described = processes.describe(os.getpid())
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Darwin", "hotel-wifi", "", "", "")))
    assert processes.is_alive(described)


def test_installing_with_an_old_python_says_what_to_do():
    code = "import sys; sys.version_info = (3, 9, 6); import backend"
    command = [sys.executable, "-Bc", code]
    done = subprocess.run(command, cwd=REPOSITORY / "build_backend", capture_output=True, text=True)
    assert done.returncode == 1
    assert "needs Python 3.11 or later" in done.stderr and "brew install python" in done.stderr
