"""What Windows and macOS do differently with files, timers and processes.

`command_line` has the differences between shells. Every hook loads this module, so anything slow to
import is imported where it is needed.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from threading import Timer
    from typing import TypeVar

    T = TypeVar("T")
else:
    import _signal as signal  # the module around it spends a millisecond on making enums

CAN_DELETE_OPEN_FILES = sys.platform != "win32"
"""Where not, a file that we keep open stops `git clean` half way, and any rename of its folders."""

_OPEN_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_IN_USE_SECONDS = 2
_IN_USE_PAUSE_SECONDS = 0.005
_ALARM_LAG_SECONDS = 0.1
_START_TIME_FIELD = 18  # in /proc/PID/stat, after the name and the state
_TRANSPORTS = ("ssh", "plink", "git-remote-")


# Files


def open_file(path: str, flags: int, mode: int = 0o666) -> int:
    """Open a file for bytes, without waiting for a pipe that is in its place."""
    return _when_free(path, lambda: os.open(path, flags | _OPEN_FLAGS, mode))


def replace(source: str, target: str) -> None:
    """Rename a file, in place of any that has the new name."""
    _when_free(target, lambda: os.replace(source, target))


def rename(source: str, target: str) -> None:
    """Give a file or a folder a name that is not taken."""
    _when_free(target, lambda: os.rename(source, target))


def unlink(path: str) -> None:
    _when_free(path, lambda: os.unlink(path))


def _when_free(path: str, action: Callable[[], T]) -> T:
    """Do the action, waiting a little for other programs to close the file.

    Windows denies access to a file that a reader, a virus scanner or a rename is using.
    """
    if sys.platform == "win32":
        deadline = time.monotonic() + _IN_USE_SECONDS
        while time.monotonic() < deadline:
            try:
                return action()
            except PermissionError:
                if os.path.isdir(path):  # for which Windows has the same error
                    raise
                time.sleep(_IN_USE_PAUSE_SECONDS)
    return action()


def needs_private_folder(mode: int | None) -> bool:
    """Whether a file that only its owner may read must be made in a folder of mode 0o700.

    Windows ignores a file's mode, and gives it the rights of the folder in which it was made.
    """
    return sys.platform == "win32" and mode is not None and not mode & 0o077


def changed_ns(status: os.stat_result) -> int:
    """When a file last changed. On Windows, `st_ctime` alone is when it was created."""
    if sys.platform == "win32":
        return max(status.st_ctime_ns, status.st_mtime_ns)
    return status.st_ctime_ns


def try_to_lock(descriptor: int) -> bool:
    """Take the file's lock if it is free, and say whether it was.

    This uses the system's own call, because importing filelock takes longer than a whole hook.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def unlock_and_close(descriptor: int) -> None:
    try:
        if sys.platform == "win32":  # where closing frees the lock only after a while
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
    finally:
        os.close(descriptor)


def flush(descriptor: int) -> None:
    """Wait until what was written is on the disk."""
    if sys.platform == "darwin" and not OneFlush.is_open:  # its fsync stops at the drive's cache
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:  # not every file system has it
            pass
    os.fsync(descriptor)


def flush_folder(path: str) -> None:
    """Make a new name in the folder survive a power cut, where the system allows it."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        pass


class OneFlush:
    """A `with` block in which macOS empties the drive's cache once, at the end, which is slow."""

    is_open = False

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __enter__(self) -> None:
        OneFlush.is_open = True

    def __exit__(self, *_: object) -> None:
        OneFlush.is_open = False
        if sys.platform == "darwin":
            flush_folder(self._folder)


# Timers

_timers: dict[Timer, float] = {}
"""On Windows, the thread that stands in for the alarm signal, and when it is due."""


def set_alarm(seconds: float, handler: Callable[..., None]) -> None:
    """Have the main thread call the handler this long from now, in place of any earlier alarm.

    With 0 there is no alarm. On Windows it does not cut a wait short, but comes after it.
    """
    if sys.platform == "win32":
        import _thread
        import threading

        for earlier in _timers:
            earlier.cancel()
        _timers.clear()
        if seconds:
            signal.signal(signal.SIGTERM, handler)  # which nothing else sends there
            timer = threading.Timer(seconds, _thread.interrupt_main, [signal.SIGTERM])
            timer.daemon = True
            _timers[timer] = time.monotonic() + seconds
            timer.start()
    else:
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def seconds_to_alarm() -> float:
    """How long it is until the alarm; 0 if none is to come."""
    if sys.platform == "win32":
        return max([0, *(due - time.monotonic() for due in _timers.values())])
    return signal.getitimer(signal.ITIMER_REAL)[0]


def longest_wait(seconds: float) -> float:
    """How long a wait may be made, so that the alarm is not held up by it."""
    if sys.platform == "win32" and seconds_to_alarm():
        return min(seconds, seconds_to_alarm() + _ALARM_LAG_SECONDS)
    return seconds


# Processes


def ignore_programs_in_current_folder() -> None:
    """Keep Windows from running a `git.exe` that came with a project, in place of the real one."""
    if sys.platform == "win32":
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


def start_detached(module: str, argument: str) -> None:
    """Run one of our modules in a process that outlives this one and its host."""
    command = [sys.executable, "-Xutf8", "-Pm", module, argument]
    if sys.platform == "win32":
        import subprocess

        def start(flags: int) -> None:
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=sys.base_prefix,  # a folder in which a process stands cannot be deleted
                creationflags=flags | subprocess.CREATE_NO_WINDOW,
            )

        try:
            start(subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the host's job allows no process to leave it
            start(0)
    else:
        # Importing `subprocess` would make a session's start a tenth slower.
        silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=silent, setsid=True)


def end_with_children(pid: int, *, gently: bool) -> None:
    """End a process that was started in a session of its own, and all that it started.

    With `gently` they can tidy up first, except on Windows.
    """
    if sys.platform == "win32":
        _kill_tree(pid, lambda name, parent: True)
    else:
        try:
            os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)
        except OSError:
            pass


if sys.platform == "win32":

    def end_git_but_not_its_hooks(pid: int) -> None:
        """End git and what speaks to its remote. A hook that was killed could not tidy up."""

        def is_gits_own(name: str, parent: int) -> bool:
            # The `git.exe` on the PATH may only start the real one.
            return name.startswith(_TRANSPORTS) or (name == "git.exe" and parent == pid)

        _kill_tree(pid, is_gits_own)

    def _kill_tree(pid: int, is_wanted: Callable[[str, int], bool]) -> None:
        """Kill a process, and those below it that are wanted, by their name and their parent."""
        from contextlib import suppress

        import psutil

        with suppress(psutil.Error):
            top = psutil.Process(pid)
            for child in top.children(recursive=True):
                with suppress(psutil.Error, OSError):
                    if is_wanted(child.name().lower(), child.ppid()):
                        child.kill()
            top.kill()


def process_space() -> str:
    """A name for the machine and container within which process ids mean what they do here."""
    if sys.platform == "linux":
        link = "/proc/self/ns/pid"
        return os.uname().nodename + (os.readlink(link) if os.path.islink(link) else "")
    # A Mac's host name changes with the network. The number of the home folder on its disk stays.
    try:
        return f"{sys.platform} {os.stat(os.path.expanduser('~')).st_ino}"
    except OSError:
        return sys.platform


def process_start(pid: int) -> str | None:
    """When the process started: empty if the system does not say, and None if it has ended."""
    if sys.platform == "win32":  # where signal 0 is Ctrl-C
        import psutil

        try:
            return str(psutil.Process(pid).create_time())
        except psutil.NoSuchProcess:
            return None
        except psutil.Error:
            return ""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return None
    except PermissionError:
        pass
    state, *fields = _from_proc(pid, "stat").rpartition(") ")[2].split(" ")
    if state == "Z":  # a zombie
        return None
    return fields[_START_TIME_FIELD] if len(fields) > _START_TIME_FIELD else ""


def process_arguments(pid: int) -> list[str]:
    if sys.platform == "win32":
        import psutil

        try:
            return psutil.Process(pid).cmdline()
        except psutil.Error:
            return []
    if os.path.isdir("/proc/self"):
        return _from_proc(pid, "cmdline").split("\0")
    import subprocess

    listed = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True)
    return os.fsdecode(listed.stdout).split()


def _from_proc(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
