"""What the benchmarks share. Each module has `run(report, scratch, data)`; see `__main__`."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

MAILBOX = str(Path(sys.executable).with_name("mailbox"))
BARE_PYTHON = [sys.executable, "-c", "pass"]


class Report:
    """Prints each figure beside its target and remembers the misses."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def figure(
        self,
        name: str,
        value: float,
        unit: str = "",
        *,
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        target = ""
        if at_most is not None or at_least is not None:
            met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
            bound = f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}"
            target = f"  ({bound}: {'met' if met else 'MISSED'})"
            if not met:
                self.missed.append(name)
        print(f"{name:<68}{value:>10.2f} {unit}{target}", flush=True)


def command(arguments: list[str], *, cwd: Path, input: bytes = b"") -> Callable[[], object]:
    return lambda: subprocess.run(arguments, cwd=cwd, input=input, capture_output=True, check=True)


def medians(jobs: dict[str, Callable[[], object]], rounds: int = 41) -> dict[str, float]:
    """Each job's median time in seconds. They take turns, so that noise falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def cost(arguments: list[str], *, cwd: Path) -> tuple[float, float]:
    """One process's seconds and peak megabytes."""
    # A child starts with its parent's peak, so a small process in between does the measuring.
    measure = (
        "import os, sys, time; start = time.perf_counter();"
        "quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)];"
        "child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet);"
        "_, status, usage = os.wait4(child, 0); assert status == 0;"
        "print(time.perf_counter() - start, usage.ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-Sc", measure, *arguments], cwd=cwd)
    seconds, peak = map(float, printed.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def new_project(folder: Path) -> Path:
    """A git repository with one commit."""
    folder.mkdir(parents=True)
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for arguments in (["init", "-b", "main"], [*who, "commit", "--allow-empty", "-m", "start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    return folder


def use_cached_model() -> None:
    """Keep the model for search by meaning beside this Python, as each run has a new home."""
    os.environ["HF_HOME"] = os.path.join(sys.prefix, "huggingface")


def isolate(scratch: Path) -> None:
    """Keep the benchmarks away from the user's home, vault, host and tmux."""
    for name in list(os.environ):
        if name.startswith(
            ("MAILBOX_", "CLAUDE", "TMUX", "GIT_", "PYTHONDONTWRITE", "DBUS_", "XDG_")
        ):
            del os.environ[name]
    os.environ["HOME"] = os.environ["TMUX_TMPDIR"] = str(scratch)
