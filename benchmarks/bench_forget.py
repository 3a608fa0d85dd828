"""What `forget` takes from other real answers, how long it takes, and what removals cost later."""

import json
import random
import shutil
import time
from itertools import count

from benchmarks.bench_secrets import real_texts
from benchmarks.harness import BARE_PYTHON, MAILBOX, command, cost, medians
from benchmarks.vaults import code_project, fill_runs
from benchmarks.vaults import report as made_up_report
from mailbox_vault import Vault
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.memory.formats.fingerprints import Fingerprints, fingerprint

REMOVED = 50


def run(report, scratch, data):
    if data:
        other_answers(report, list(dict.fromkeys(real_texts(data)["answers"])))
    plain = code_project(scratch / "plain")
    fill_runs(plain, 2000)
    used = shutil.copytree(plain, scratch / "used")
    vault = Vault(used / VAULT_PATH)
    ids = [finding.id for finding in vault.read("lead", limit=200).findings[20:]]
    vault.search("cache")
    seconds, megabytes = cost([MAILBOX, "forget", ids.pop()], cwd=used)
    report.figure("forget of one answer among 2,000 runs", seconds, "s")
    report.figure("  its peak memory", megabytes, "MB")
    seconds, _ = cost([MAILBOX, "forget", "--text", "no such phrase"], cwd=used)
    report.figure("forget --text on those", seconds, "s")
    vault.forget_many(ids[:REMOVED])
    for id in ids[REMOVED : 2 * REMOVED]:
        vault.retract(id)
    afterwards(report, scratch, plain, used)
    seconds, megabytes = cost([MAILBOX, "forget", "--before", "5 days"], cwd=plain)
    report.figure("forget --before, which takes half of them", seconds, "s")
    report.figure("  its peak memory", megabytes, "MB")


def other_answers(report, answers):
    """Forget each answer in turn, and see which of the others lose words."""
    touching = []
    for answer in answers:
        words = Fingerprints([fingerprint("id", "", answer)])
        assert words.find(answer)
        touching.append(sum(bool(words.find(other)) for other in answers if other != answer))
    share = 100 * sum(map(bool, touching)) / len(answers)
    report.figure(f"of {len(answers)} real answers, those that take words from another", share, "%")
    report.figure("  the most others that one takes words from", max(touching))


def afterwards(report, scratch, plain, used):
    chance, sessions = random.Random(5), count()

    def stop(project):
        def job():
            event = {
                "hook_event_name": "Stop",
                "session_id": str(next(sessions)),
                "last_assistant_message": made_up_report(chance),
            }
            command([MAILBOX, "hook"], cwd=project, input=json.dumps(event).encode())()

        return job

    time.sleep(2)  # what has only just changed is always read again
    jobs = {"bare": command(BARE_PYTHON, cwd=scratch)}
    for name, project in (("plain", plain), ("used", used)):
        jobs[f"load {name}"] = command([MAILBOX, "load", "lead"], cwd=project)
        jobs[f"stop {name}"] = stop(project)
    taken = medians(jobs, rounds=21)
    after = f"after {REMOVED} reports were forgotten and {REMOVED} retracted"
    for job in ("load", "stop"):
        report.figure(f"{job} {after} / before", taken[f"{job} used"] / taken[f"{job} plain"], "×")
        report.figure("  / python -c pass", taken[f"{job} used"] / taken["bare"], "×")
