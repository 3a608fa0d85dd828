"""Each page of the dashboard, from the real server, on 100,000 findings and 10,000 messages."""

import json
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from benchmarks.harness import MAILBOX, medians, new_project
from benchmarks.vaults import WORDS, fill, names
from mailbox_vault import Vault
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.hooks import history
from mailbox_vault.mail.store import rows
from mailbox_vault.mail.store.store import Draft, Store

AGENTS = 20
FINDINGS_EACH = 5000
MESSAGES = 10_000
THREAD_LENGTH = 4
RUNS = 50
MOST_MS = 300
SENTENCE = "+".join(["why", "does", "the", *WORDS[3:25:4], WORDS[200], WORDS[2000]])


def run(report, scratch, data):
    project = new_project(scratch / "project")
    fill(project / VAULT_PATH, AGENTS, FINDINGS_EACH)
    vault = Vault(project / VAULT_PATH)
    message = _fill_mail(vault)
    time.sleep(2)  # files younger than that are read again by the next search
    [finding] = vault.search(WORDS[900], limit=1)  # builds the index, which bench_search times
    last_run = _fill_runs(vault, project)
    [(answer, file)] = last_run.left
    pages = {
        "team": "/ui",
        "agent": "/ui/agents/scout",
        "agent, oldest findings": f"/ui/agents/scout?page={FINDINGS_EACH // 20}",
        "agent, preview for a task": f"/ui/agents/scout?task={SENTENCE}",
        "finding": f"/ui/findings/{finding.id}?file={finding.file}",
        "finding, by id alone": f"/ui/findings/{finding.id}",
        "search for rare words": f"/ui/search?q={WORDS[900]}+{WORDS[4000]}",
        "search for a sentence": f"/ui/search?q={SENTENCE}",
        "search for the commonest words": f"/ui/search?q={'+'.join(WORDS[:3])}",
        "memory, latest": "/ui/search",
        "memory, stale": "/ui/search?show=stale",
        "memory, captured": "/ui/search?show=captured",
        "captured answer with its parts": f"/ui/findings/{answer}?file={file}",
        "runs": "/ui/runs",
        "one run": f"/ui/runs/{last_run.key}",
        "editing orders": "/ui/edit/orders/scout",
        "mail": "/ui/mail",
        "mail, search": "/ui/mail?q=job+words",
        "mail, waiting": "/ui/mail?show=waiting",
        "thread": f"/ui/mail/{message}",
        "new message": "/ui/mail/new",
    }
    with _browsing(project) as (web, token):
        jobs = {name: partial(_get, web, address) for name, address in pages.items()}
        # These two keep parsed files between requests, so the first visit is the slow one.
        first_visits = {
            "team": f"/ui?token={token}",
            "agent, oldest findings": pages["agent, oldest findings"],
        }
        for name, address in first_visits.items():
            first_ms = _time_visit_ms(web, address)
            report.figure(f"{name}, first visit", first_ms, "ms", at_most=MOST_MS)
        typical = medians(jobs | {"search": lambda: vault.search(WORDS[900])}, 7)
        # Last, because the review goes on in the background.
        review_ms = _time_visit_ms(web, "/ui/review")
    report.figure("review, first visit", review_ms, "ms", at_most=MOST_MS)
    for name in pages:
        report.figure(name, typical[name] * 1000, "ms", at_most=MOST_MS)
    ratio = typical["search for rare words"] / typical["search"]
    report.figure("search page / Vault.search", ratio, "×")


def _get(web, address):
    web.get(address).raise_for_status()


def _time_visit_ms(web, address):
    start = time.perf_counter()
    web.get(address, follow_redirects=True).raise_for_status()
    return (time.perf_counter() - start) * 1000


def _fill_runs(vault, project):
    """Sessions through the real hooks, each with a prompt and a report of about 10 KB.

    Gives the last run.
    """
    for number in range(RUNS):
        starts = range(number, number + 1200, 40)
        report = "\n\n".join(" ".join(WORDS[start : start + 40]) for start in starts)
        for event, fields in (
            ("SessionStart", {"source": "startup"}),
            ("UserPromptSubmit", {"prompt": " ".join(WORDS[900 + number : 906 + number])}),
            ("Stop", {"last_assistant_message": report}),
        ):
            payload = {"hook_event_name": event, "session_id": f"s{number}", "cwd": str(project)}
            given = json.dumps(payload | fields).encode()
            subprocess.run(
                [MAILBOX, "hook"], input=given, cwd=project, capture_output=True, check=True
            )
    return history.recent(vault._snapshot(), 1)[0]


def _fill_mail(vault):
    """Unread mail in threads of four. Gives the last message's id."""
    team = names(AGENTS)
    parent = None
    with Store(vault.location).database.write() as db:
        for number in range(MESSAGES):
            thread, position = divmod(number, THREAD_LENGTH)
            if position == 0:
                parent = None
            sender = team[number % AGENTS]
            to = team[(number + 1) % AGENTS]
            draft = Draft(sender, to, f"Job {thread}", "Some words. " * 25, reply_to=parent)
            parent = rows.header(db, rows.insert(db, draft, []))["id"]
    return parent


@contextmanager
def _browsing(project):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([MAILBOX, "serve"], cwd=project, **pipes) as server:
        try:
            started = json.loads(server.stdout.readline())
            with httpx.Client(base_url=started["url"], timeout=60, trust_env=False) as web:
                yield web, Path(started["tokenFile"]).read_text()
        finally:
            server.terminate()
