"""`status` and `why` as whole processes, on 2,000 runs with a busy week behind them."""

import json
import random
import subprocess
import time

from benchmarks import vaults
from benchmarks.harness import BARE_PYTHON, MAILBOX, command, medians
from mailbox_vault import Vault, hosts
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.hooks import cost
from mailbox_vault.learning.progress import Progress

RUNS = 2000
FINDINGS = 300
ANSWERS_IN_A_RUN = 4


def run(report, scratch, data):
    project = vaults.code_project(scratch / "project")
    vaults.fill(project / VAULT_PATH, ["lead"], FINDINGS)
    vaults.fill_runs(project, RUNS)
    subprocess.run(["git", "init", "-q", "--bare", scratch / "remote.git"], check=True)
    subprocess.run(["git", "remote", "add", "origin", "../remote.git"], cwd=project, check=True)
    command([MAILBOX, "init", "--for", "claude"], cwd=project)()
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"}).encode()
    command([MAILBOX, "hook"], cwd=project, input=start)()
    vault = Vault(project / VAULT_PATH)
    vault.sync()
    vault.mail.send("scout", "Audit the token refresh path")
    for number in range(RUNS * ANSWERS_IN_A_RUN):
        cost.note(vault.location, str(number // 20), "A line that was told.\n" * 5)

    def measure(name, arguments, target):
        time.sleep(2)  # what has only just changed is always read again
        jobs = {"bare": BARE_PYTHON, name: [MAILBOX, *arguments]}
        taken = medians({key: command(job, cwd=project) for key, job in jobs.items()}, rounds=21)
        report.figure(f"{name} / python -c pass", taken[name] / taken["bare"], "×", at_most=target)

    measure("status", ["status"], 12)
    measure("why", ["why", vaults.sentence(random.Random(1), 20)], None)
    progress = Progress(vault.location)
    progress.mark_read(["earlier"])
    progress.save()
    measure("status, with every run still to learn from", ["status"], 12)
    progress.mark_read([finding.id for finding in vault.read("lead", limit=None).findings])
    progress.save()
    measure("status, with every run learnt from", ["status"], 12)
    for name in hosts.NAMES:
        command([MAILBOX, "init", "--for", name], cwd=project)()
    measure("the same with all five hosts", ["status"], 12)
