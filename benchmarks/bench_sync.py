"""`sync` as a whole process against a bare repository on this disk, and the start hook's check."""

import json
import random
import statistics
import subprocess
import time
from itertools import count
from pathlib import Path

from benchmarks import vaults
from benchmarks.harness import MAILBOX, command, new_project
from mailbox_vault import Vault
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.memory.store import captured
from mailbox_vault.memory.store.writer import Writer

AGENTS = 5
HOOK = [MAILBOX, "hook", "--host", "claude"]


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def turns(jobs, rounds):
    """Medians as in `harness.medians`, of jobs that first prepare what is then timed."""
    taken = [[seconds(prepare()) for prepare in jobs] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*taken[1:], strict=True)]


def shared_project(folder, findings):
    project, remote = new_project(folder / "project"), str(folder / "remote.git")
    for arguments in (["init", "--bare", remote], ["remote", "add", "origin", remote]):
        command(["git", *arguments], cwd=project)()
    if findings:
        vaults.fill(project / VAULT_PATH, AGENTS, findings // AGENTS)
    return project


def run(report, scratch, data):
    projects, numbers = {}, count()
    first, adopting, fetching = {}, {}, {}
    for size in (0, 1000, 10_000):
        project = projects[size] = shared_project(scratch / str(size), size)
        adopting[size] = seconds(command([MAILBOX, "init"], cwd=project))
        first[size] = seconds(command([MAILBOX, "sync"], cwd=project))
        command(["git", "clone", "remote.git", "fresh"], cwd=project.parent)()
        fetching[size] = seconds(command([MAILBOX, "init"], cwd=project.parent / "fresh"))
    assert (
        len(Vault(project.parent / "fresh" / VAULT_PATH).read("scout", limit=None).findings) == 2000
    )
    for name, taken in (
        ("first sync", first),
        ("init", adopting),
        ("init in a fresh clone", fetching),
    ):
        report.figure(f"{name}, 10,000 findings", taken[10_000], "s")
        report.figure("  / 1,000 findings", taken[10_000] / taken[1000], "×", at_most=10)

    def one_more(size):
        def sync():
            assert b"Sent to origin: 1 finding" in command([MAILBOX, "sync"], cwd=project)().stdout

        project = projects[size]
        Vault(project / VAULT_PATH).write("scout", f"Finding {next(numbers)}", "Its evidence.")
        return sync

    new, large = turns([lambda: one_more(0), lambda: one_more(10_000)], rounds=7)
    report.figure("sync of one finding, 10,000 findings", large, "s")
    report.figure("  / a new vault", large / new, "×", at_most=3)

    vaults.fill_runs(projects[10_000], 2000)
    for size, name in ((0, "a new vault"), (10_000, "10,000 findings and 2,000 runs")):
        _start_hook(report, projects[size], name)
        _start_with_auto_sync(report, projects[size], name)

    command(["git", "clean", "-fdx"], cwd=project)()
    taken = seconds(command([MAILBOX, "load", "scout"], cwd=project))
    report.figure("load that puts all those back after git clean", taken, "s")


def _start_hook(report, project, name):
    vault, chance = Vault(project / VAULT_PATH), random.Random(1)
    vault.list()
    time.sleep(2)  # what has only just changed is always compared again

    def start(*, checked, busy):
        if busy:
            with Writer(vault.location) as writer:
                answer = captured.Answer(vaults.report(chance))
                captured.capture(writer, "lead", str(chance.random()), [answer])
            vault.archive("scout")
        vault.location.record_choices(untracked=checked)
        event = {"hook_event_name": "SessionStart", "session_id": "one", "source": "clear"}
        payload = json.dumps({**event, "cwd": str(project)}).encode()
        return lambda: subprocess.run(
            HOOK, cwd=project, input=payload, capture_output=True, check=True
        )

    for busy, when in ((False, "nothing new"), (True, "a new run and marker")):
        jobs = [lambda c=checked, b=busy: start(checked=c, busy=b) for checked in (False, True)]
        without, with_check = turns(jobs, rounds=31)
        report.figure(
            f"start hook / unchecked: {name}, {when}", with_check / without, "×", at_most=1.1
        )
    end = {"hook_event_name": "SessionEnd", "session_id": "one", "cwd": str(project)}
    command(HOOK, cwd=project, input=json.dumps(end).encode())()


def _start_with_auto_sync(report, project, name):
    """The slowest case: every start begins a sync. That has ended before the next is timed."""
    location, sessions = Vault(project / VAULT_PATH).location, count()
    started = Path(location.state("auto-sync.started"))
    is_syncing = False

    def send(event, session):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(project)}
        return command(HOOK, cwd=project, input=json.dumps(payload).encode())

    def start(auto_sync):
        nonlocal is_syncing
        if is_syncing:
            while not started.exists():
                time.sleep(0.05)
            time.sleep(0.3)
            with location.lock("sync"):
                time.sleep(0.1)
        started.unlink(missing_ok=True)
        location.record_choices(auto_sync=False)
        number = next(sessions)
        send("SessionEnd", f"auto{number - 1}")()
        location.record_choices(auto_sync=auto_sync)
        is_syncing = auto_sync
        return send("SessionStart", f"auto{number}")

    with_sync, without = turns([lambda: start(True), lambda: start(False)], rounds=31)
    report.figure(
        f"start hook with auto-sync / without: {name}", with_sync / without, "×", at_most=1.1
    )
