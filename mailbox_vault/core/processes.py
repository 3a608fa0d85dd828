"""The host's own process: whether it still runs, and what it was started as."""

from __future__ import annotations

from mailbox_vault.core import system


def describe(pid: int | None) -> list[str]:
    """A record by which `is_alive` knows the process again; empty without a `pid`.

    The id alone would not do, since it may be reused or be a container's.
    """
    if not pid:
        return []
    return [system.process_space(), str(pid), system.process_start(pid) or ""]


def is_alive(described: list[str]) -> bool | None:
    """Whether a process that `describe` recorded still runs; None if we cannot tell from here."""
    if len(described) != 3:
        return None
    namespace, pid, start_time = described
    if namespace != system.process_space():
        return None
    return system.process_start(int(pid)) == start_time


def options(pid: int | None, *flags: str) -> list[str]:
    """The value that the process was given for each flag; empty for one that it was not given."""
    arguments = system.process_arguments(pid) if pid else []
    return [_value_after(flag, arguments) for flag in flags]


def _value_after(flag: str, arguments: list[str]) -> str:
    if flag not in arguments[:-1]:
        return ""
    return arguments[arguments.index(flag) + 1]
