"""Running a git command that speaks to the remote, and so may run the user's hooks.

A hook may have put the user's work aside, as pre-commit does with unstaged edits. It puts that back
on SIGINT, but not on SIGTERM or if it cannot print. So it gets one SIGINT and no other signal, and
its output goes to files, which stay open after this process has gone.

In a terminal, git gets the keyboard while it runs, so that ssh can ask for a key's passphrase.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from mailbox_vault.core import system
from mailbox_vault.core.git import git_environment

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP")
_CLEAN_UP_SECONDS = 10.0
_PAUSE_SECONDS = 0.05
_STANDARD_INPUT = 0


def call_remote(
    folder: str, *arguments: str, seconds: float, **variables: str
) -> tuple[int, bytes, str]:
    """Run git as `call_git` does, but interrupt it and its hooks as Ctrl-C would in a terminal."""
    with (
        _held_signals() as held,
        _lent_terminal() as terminal,
        TemporaryFile() as printed,
        TemporaryFile() as complaint,
    ):
        in_terminal = terminal is not None
        # Preparing makes Python copy the whole process first, which is slow for a large caller.
        is_ignored = sys.platform != "win32" and signal.getsignal(signal.SIGINT) == signal.SIG_IGN
        needs_preparing = in_terminal or is_ignored
        try:
            git = subprocess.Popen(
                ["git", "-C", folder, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=complaint,
                env=git_environment(**variables),
                start_new_session=not in_terminal,
                preexec_fn=partial(_prepare_git, terminal) if needs_preparing else None,
            )
        except (OSError, ValueError) as error:
            return -1, b"", f"git could not be started: {error}"
        deadline = time.monotonic() + seconds
        try:
            while git.returncode is None and not held and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    git.wait(_PAUSE_SECONDS)
        finally:
            status = git.returncode
            if in_terminal and status == -signal.SIGINT:  # Ctrl-C has reached git and its hooks
                held.append(signal.SIGINT)
                status = None
                has_ended = _await_end(git)
            else:
                has_ended = status is not None or _interrupt(git)
        if status is None:
            cause = "git was interrupted" if held else f"git did not finish within {seconds:g} s"
            if not has_ended:
                cause = f"a hook is still running, after {cause}"
            return -1, b"", cause
        printed.seek(0)
        complaint.seek(0)
        return status, printed.read(), complaint.read().decode(errors="replace").strip()


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """Collect the signals that would end this process, and let the first act after the block."""
    held: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        for number in signal.Signals:
            if number.name in _ENDING and signal.getsignal(number) not in (signal.SIG_IGN, None):
                handlers[number] = signal.signal(number, lambda came, _: held.append(came))
    try:
        yield held
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def _lent_terminal() -> Iterator[int | None]:
    """Give the terminal, if we have the keyboard of one. That is taken back after the block."""
    if sys.platform == "win32" or not _has_keyboard():
        yield None
        return
    terminal = os.dup(_STANDARD_INPUT)
    handler = signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # or taking it would stop the taker
    try:
        yield terminal
    finally:
        with suppress(OSError):  # the terminal may have been closed
            os.tcsetpgrp(terminal, os.getpgrp())
        signal.signal(signal.SIGTTOU, handler)
        os.close(terminal)


def _has_keyboard() -> bool:
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        return False
    try:
        return os.tcgetpgrp(_STANDARD_INPUT) == os.getpgrp()
    except OSError:
        return False


def _prepare_git(terminal: int | None) -> None:
    """Run in git's process before git does. In a terminal, make it the job in the foreground."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # which a shell's background job ignores
    if sys.platform != "win32" and terminal is not None:
        os.setpgid(0, 0)
        os.tcsetpgrp(terminal, os.getpid())
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # no shell knows of it, to wake it again


def _interrupt(git: subprocess.Popen[bytes]) -> bool:
    """Send SIGINT to git and all that it started, and say whether they have all ended in time."""
    if sys.platform == "win32":  # where Ctrl-C reaches them all, and we cannot send one
        system.end_git_but_not_its_hooks(git.pid)
        return True
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(git.pid, signal.SIGINT)
    return _await_end(git)


def _await_end(git: subprocess.Popen[bytes]) -> bool:
    """Wait for git and all that it started, and say whether they have all ended in time."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no process groups")
    deadline = time.monotonic() + _CLEAN_UP_SECONDS
    with suppress(ProcessLookupError, PermissionError):  # raised once the group is empty
        while time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
            git.poll()  # git ends at once, but is in the group until its status has been taken
            os.killpg(git.pid, 0)
            if _has_only_zombies(git.pid):
                return True
        return False
    return True


def _has_only_zombies(group: int) -> bool:
    """Whether Linux shows the group's processes as ended. A container may never clear them away."""
    states = set()
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, _parent, its_group, *_ = (path / "stat").read_bytes().rpartition(b")")[2].split()
            if int(its_group) == group:
                states.add(state)
    return states == {b"Z"}
