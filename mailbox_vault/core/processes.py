"""The host's own process: whether it still runs, and what it was started as."""

from __future__ import annotations

import os

_START_TIME_FIELD = 19  # in /proc/PID/stat, counted from the state, which follows the name


def describe(pid: int | None) -> list[str]:
    """A record by which `is_alive` knows the process again; empty without a `pid`.

    The id alone would not do, since it may be reused or be a container's.
    """
    if not pid:
        return []
    return [_pid_namespace(), str(pid), _start_time(pid) or ""]


def is_alive(described: list[str]) -> bool | None:
    """Whether a process that `describe` recorded still runs; None if we cannot tell from here."""
    if len(described) != 3:
        return None
    namespace, pid, start_time = described
    if namespace != _pid_namespace():
        return None
    return _start_time(int(pid)) == start_time


def options(pid: int | None, *flags: str) -> list[str]:
    """The value that the process was given for each flag; empty for one that it was not given."""
    arguments = _arguments(pid) if pid else []
    return [_value_after(flag, arguments) for flag in flags]


def _value_after(flag: str, arguments: list[str]) -> str:
    if flag not in arguments[:-1]:
        return ""
    return arguments[arguments.index(flag) + 1]


def _arguments(pid: int) -> list[str]:
    if os.path.isdir("/proc/self"):
        return _read(f"/proc/{pid}/cmdline").split("\0")
    import subprocess

    listed = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True)
    return os.fsdecode(listed.stdout).split()


def _pid_namespace() -> str:
    """A name for the machine and container within which process ids mean what they do here."""
    if os.name != "posix":
        return ""
    name = os.uname().nodename
    link = "/proc/self/ns/pid"
    if os.path.islink(link):
        name += os.readlink(link)
    return name


def _start_time(pid: int) -> str | None:
    """When the process started: empty if the system does not say, and None if it has ended."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return None
    except PermissionError:
        pass
    fields = _read(f"/proc/{pid}/stat").rpartition(") ")[2].split(" ")
    if fields[0] == "Z":  # a zombie
        return None
    if len(fields) <= _START_TIME_FIELD:
        return ""
    return fields[_START_TIME_FIELD]


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
