"""Replacing a file leaves nothing in git's way, and reaches the disk."""

import errno
import os
import subprocess
import sys

import pytest

from mailbox_vault.core import files
from tests.support import KILLED_STATUS, commit_all, git, posix_only, put

KILLED_BEFORE_THE_RENAME = """
import os, sys
from mailbox_vault.core.files import write_atomically
os.replace = lambda *_: os.kill(os.getpid(), 9)
write_atomically(sys.argv[1], "new")
"""


@pytest.mark.parametrize("name", ["ψ/memory/mailbox/scout/context.md", ".claude/settings.json"])
def test_a_kill_leaves_no_draft_that_git_sees_and_a_later_write_removes_it(vault, project, name):
    vault.context("scout", "Started.")
    file = put(project / name, "old")
    commit_all()
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_RENAME, file])
    assert killed.returncode == KILLED_STATUS
    assert git("status", "--porcelain") == ""
    [draft] = project.rglob(".*.tmp")
    files.write_atomically(str(file), "another writer may still need its draft")
    assert draft.exists()
    os.utime(draft, (0, 0))
    files.write_atomically(str(file), "later")
    assert not draft.exists()


def test_a_folder_on_another_file_system_is_still_written(project, monkeypatch):
    def within_one_folder(source, target, replace=os.replace):
        if os.path.dirname(source) != os.path.dirname(target):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    monkeypatch.setattr(os, "replace", within_one_folder)
    files.write_atomically(str(project / "mounted/file"), "text")
    assert (project / "mounted/file").read_text() == "text" and not list(project.rglob(".*.tmp"))


@posix_only("the stand-in for macOS needs fcntl")
@pytest.mark.parametrize("supported", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch, supported):
    import fcntl

    asked = []

    def control(descriptor, command):
        asked.append(command)
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: asked.append("plain"))
    files.append(str(tmp_path / "new"), "text")
    assert asked == (["full"] if supported else ["full", "plain"]) * 2  # the file, then its folder
