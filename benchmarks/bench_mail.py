"""Mail: cost against the size of the store, the delay of `wait`, and processes being killed."""

from __future__ import annotations

import json
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import BARE_PYTHON, MAILBOX, Report, command, medians, new_project
from mailbox_vault import Vault
from mailbox_vault.core.location import locate
from mailbox_vault.mail.api import Mail
from mailbox_vault.mail.store import inbox, rows, schema
from mailbox_vault.mail.store.store import Draft, Query, Recipient, Store

AGENTS = ["builder", "scout", "tester", "auditor"]
UNREAD = 20
VOCABULARY = [f"word{n}" for n in range(20_000)]
COUNT = """
from mailbox_vault.core.location import locate
from mailbox_vault.mail import notices
notices.unread_count(locate(), "builder")
"""
WORKER = """
import os, random, sys
from mailbox_vault import Vault
mail = Vault(caller=sys.argv[1]).mail
def note(*words):
    os.write(1, (" ".join(words) + "\\n").encode())
while True:
    subject = os.urandom(8).hex()
    note("sent", mail.send(f"worker-{random.randrange(4)}", subject, subject * 99).id, subject)
    for message in mail.check():
        note("got", message.id)
        mail.ack(message.id)
        note("acked", message.id)
"""


def run(report: Report, scratch: Path, data: Path | None) -> None:
    _scale(report, scratch)
    _wait(report, new_project(scratch / "wait"))
    _kills(report, new_project(scratch / "kills"))


def _mail_of_lead(project: Path) -> Mail:
    return Vault(locate(start=str(project)).root).mail


def _fill(project: Path, count: int, *, read: bool) -> Path:
    """Make a project with mail among four agents, a tenth of it to everyone.

    With `read`, all but the last few messages are acknowledged.
    """
    location = locate(start=str(new_project(project)))
    Vault(location.root).write("builder", "The cache is cold after a deploy", "Warm it first.")
    store = Store(location)
    words = random.Random(0)
    with store.database.write() as db:
        for n in range(count):
            to = "*" if n % 10 == 9 else AGENTS[n % 4]
            body = f"Look at the cache: {' '.join(words.choices(VOCABULARY, k=40))}"
            rows.insert(db, Draft("lead", to, f"Job {n}", body), [])
        # As acknowledging would leave them, in a fraction of the time.
        done = {"last": count - UNREAD * len(AGENTS) if read else 0}
        for reader in map(Recipient, AGENTS):
            db.execute(
                "INSERT INTO receipts SELECT seq, :who, :who, sent_at, sent_at, :who, NULL "
                "FROM messages WHERE seq <= :last AND recipient IN (:who, '*')",
                done | {"who": reader.key},
            )
            inbox.advance_read_cursors(db, reader)
        db.execute(
            f"UPDATE messages SET stage = {schema.COMPLETED}, completed_at = sent_at, "
            "completed_by = recipient WHERE seq <= :last AND recipient != '*'",
            done,
        )
    return project


def _jobs(project: Path) -> dict[str, Callable[[], object]]:
    event = {
        "hook_event_name": "PostToolBatch",
        "session_id": "s",
        "agent_id": "abuilder-0123456789abcdef",
        "agent_type": "builder",
        "cwd": str(project),
        "transcript_path": str(project / "s.jsonl"),
    }
    start = json.dumps(event | {"hook_event_name": "SubagentStart"}).encode()
    command([MAILBOX, "hook"], cwd=project, input=start)()
    hook = command([MAILBOX, "hook"], cwd=project, input=json.dumps(event).encode())
    _mail_of_lead(project).send("builder", "For the hook to announce")
    assert b"mailbox check" in hook().stdout, "the hook did not look at mail"
    return {
        "check --peek": command([MAILBOX, "check", "--peek", "--as", "builder"], cwd=project),
        "unread count": command([sys.executable, "-c", COUNT], cwd=project),
        "hook": hook,
        "load": command([MAILBOX, "load", "builder"], cwd=project),
    }


def _send_and_check(project: Path) -> Callable[[], object]:
    lead = _mail_of_lead(project)
    check = command([MAILBOX, "check", "--as", "builder"], cwd=project)
    return lambda: (lead.send("builder", "One more"), check())


def _scale(report: Report, scratch: Path) -> None:
    projects = {
        "100": _fill(scratch / "small", 100, read=True),
        "100,000": _fill(scratch / "large", 100_000, read=True),
        "100,000 unread": _fill(scratch / "unread", 100_000, read=False),
    }
    jobs = {}
    for size, project in projects.items():
        jobs |= {f"{name}/{size}": job for name, job in _jobs(project).items()}
    times = medians({"bare": command(BARE_PYTHON, cwd=scratch), **jobs}, 21)
    times |= medians({f"check/{size}": _send_and_check(p) for size, p in projects.items()}, 15)
    for name in ("check", "check --peek", "unread count", "hook", "load"):
        for size in list(projects)[1:]:
            ratio = times[f"{name}/{size}"] / times[f"{name}/100"]
            report.figure(f"{name}: {size} messages against 100", ratio, "×", at_most=1.3)
    for name in ("unread count", "hook", "load"):
        ratio = times[f"{name}/100,000"] / times["bare"]
        report.figure(f"{name}: 100,000 messages against python -c pass", ratio, "×", at_most=4)
    _search(report, projects["100"], projects["100,000"])


def _search(report: Report, small: Path, large: Path) -> None:
    """Time whole searches, each after a new message, so that the index has to catch up."""

    def search(project: Path, words: str) -> Callable[[], object]:
        lead = _mail_of_lead(project)
        run = command([MAILBOX, "search", "--mail", words], cwd=project)
        return lambda: (lead._store.send(Draft("lead", "scout", "One more")), run())

    start = time.perf_counter()
    command([MAILBOX, "search", "--mail", "cache"], cwd=large)()
    report.figure("search: the first, which indexes 100,000", time.perf_counter() - start, "s")
    for kind, words in {"a word in all": "cache", "one message": "cache job 57"}.items():
        times = medians({"small": search(small, words), "large": search(large, words)}, 9)
        ratio = times["large"] / times["small"]
        report.figure(f"search for {kind}: 100,000 messages against 100", ratio, "×", at_most=2)


def _wait(report: Report, project: Path) -> None:
    """Time from the call of `send` to the exit of a `mailbox wait` that was already waiting."""
    lead = _mail_of_lead(project)
    delays = []
    lead.send("lead", "Creates the store")
    for n in range(20):
        waiting = [MAILBOX, "wait", "--as", f"agent-{n}"]
        with subprocess.Popen(waiting, cwd=project, stdout=subprocess.PIPE) as waiter:
            while not any(member.agent == f"agent-{n}" for member in lead.who()):
                assert waiter.poll() is None
                time.sleep(0.05)
            time.sleep(random.random() / 10)
            start = time.perf_counter()
            lead.send(f"agent-{n}", "Wake up")
            assert b"Wake up" in waiter.communicate()[0]
            delays.append((time.perf_counter() - start) * 1000)
    report.figure("wait: from send to exit, median", statistics.median(delays), "ms", at_most=100)
    report.figure("wait: from send to exit, slowest of 20", max(delays), "ms", at_most=100)


def _kills(report: Report, project: Path) -> None:
    """Run sixteen processes under four names, and kill and replace one every few dozen steps."""
    log = project.parent / "kills.log"
    with log.open("ab") as output:

        def start(n: int) -> subprocess.Popen[bytes]:
            worker = [sys.executable, "-c", WORKER, f"worker-{n % 4}"]
            return subprocess.Popen(worker, cwd=project, stdout=output)

        workers = [start(n) for n in range(16)]
        statuses = []
        for _ in range(50):
            enough = log.stat().st_size + 3000
            deadline = time.monotonic() + 30
            while log.stat().st_size < enough and time.monotonic() < deadline:
                time.sleep(0.02)
            victim = random.randrange(16)
            workers[victim].kill()
            statuses.append(workers[victim].wait())
            workers[victim] = start(victim)
        for worker in workers:
            worker.kill()
            statuses.append(worker.wait())
    _report_kills(report, project, log, statuses)


def _report_kills(report: Report, project: Path, log: Path, statuses: list[int]) -> None:
    """Compare what the workers noted in the log with what the store holds."""
    notes = [line.split() for line in log.read_text().splitlines()]
    sent = [(note[1], note[2]) for note in notes if note[0] == "sent"]
    got = [note[1] for note in notes if note[0] == "got"]
    acked = [note[1] for note in notes if note[0] == "acked"]
    stored = Store(locate(start=str(project))).query(Query(), None)
    bodies = {message.id: message.body for message in stored}
    done = {message.id for message in stored if message.status == "done"}
    lost = [message_id for message_id, subject in sent if bodies.get(message_id) != subject * 99]
    lost += [message_id for message_id in acked if message_id not in done]
    twice = len(stored) - len({message.subject for message in stored})
    twice += len(got) - len(set(got))
    kills = len(statuses)
    failed = kills - statuses.count(-signal.SIGKILL)
    report.figure(f"kills: messages sent by 16 processes, {kills} kills", len(sent), at_least=1)
    report.figure("kills: processes that failed by themselves", failed, at_most=0)
    report.figure("kills: messages or acknowledgements lost", len(lost), at_most=0)
    report.figure("kills: messages stored or handed out twice", twice, at_most=0)
