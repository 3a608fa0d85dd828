"""Search by meaning: its speed on 100,000 parts and, given the data, what it adds to the words."""

import json
import random
import sqlite3
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from benchmarks import bench_recall as recall
from benchmarks import vaults
from benchmarks.bench_shown import shown
from benchmarks.harness import MAILBOX, command, cost, medians, use_cached_model
from mailbox_vault import Vault
from mailbox_vault.core.location import VAULT_PATH, locate
from mailbox_vault.memory.search import semantic
from mailbox_vault.memory.search.index import FILE, VECTORS

RUNS_WITH_100_000_PARTS = 1900


def run(report, scratch, data):
    use_cached_model()
    speed(report, scratch)
    if not data:
        print("reach skipped: give --data FOLDER")
        return
    project = recall.after_sessions(scratch / "sessions", data)
    words = recall.reach(report, "sessions, words", recall.facts_told(project, data), within=4000)
    switch_on(project)
    both = recall.reach(report, "sessions, meaning", recall.facts_told(project, data), within=4000)
    report.figure("sessions: points that meaning adds", both - words, at_least=10)
    shown(report, "sessions, meaning", project, data)
    recall.noise(report, "sessions, meaning", project, data, foreign_at_most=3)
    project = recall.with_files(scratch / "history", recall.load(data, "history"))
    told = recall.citations_told(project, data, switch_on)
    recall.reach(report, "history, meaning", told, at_least=74.5, within=12_000)
    recall.noise(report, "history, meaning", project, data, foreign_at_most=3)
    recall.searches(report, scratch, data, lambda root: semantic.switch_on(locate(root), None))


def switch_on(project):
    semantic.switch_on(locate(project / VAULT_PATH), None)


def speed(report, scratch):
    seconds_a_part = {}
    for runs in (1, 4, 16):  # the first loads the model
        project = vaults.code_project(scratch / f"{runs} runs")
        vaults.fill_runs(project, runs)
        start = time.perf_counter()
        switch_on(project)
        seconds_a_part[runs] = (time.perf_counter() - start) / embedded_parts(project)
    report.figure("embedding a part", 1000 * seconds_a_part[16], "ms")
    report.figure(
        "embedding a part, 16 runs / 4 runs",
        seconds_a_part[16] / seconds_a_part[4],
        "×",
        at_most=1.3,
    )
    vaults.fill_runs(project, RUNS_WITH_100_000_PARTS)
    time.sleep(2)  # files younger than that are read again by the next search
    repeat_vectors(project)
    report.figure("parts", embedded_parts(project), at_least=100_000)
    chosen = locate(project / VAULT_PATH).choices()["semantic"]
    one_sentence = (
        "import sys; from mailbox_vault.memory.search.model import Model;"
        "Model(*sys.argv[1:]).embed('Why does the cache expire?')"
    )
    chance, sessions = random.Random(6), count()
    sentences = [line for line in vaults.report(random.Random(16)).split("\n") if len(line) > 200]
    hook = [MAILBOX, "hook", "--host", "claude"]

    def event(name, session, **fields):
        fields |= {"hook_event_name": name, "session_id": f"s{session}", "cwd": str(project)}
        return json.dumps(fields).encode()

    def prompt():
        return event("UserPromptSubmit", next(sessions), prompt=chance.choice(sentences)[:120])

    for session in range(13):
        command(hook, cwd=project, input=event("SessionStart", session))()

    def ask():
        assert command(hook, cwd=project, input=prompt())().stdout

    model_alone = [sys.executable, "-c", one_sentence, chosen["weights"], chosen["tokenizer"]]
    taken = medians({"model": command(model_alone, cwd=project), "hook": ask}, 11)
    assert not semantic.trouble(locate(project / VAULT_PATH))
    report.figure("a prompt's hook with the model", taken["hook"], "s")
    ratio = taken["hook"] / taken["model"]
    report.figure("the same / loading the model and embedding a sentence", ratio, "×", at_most=2)
    given = scratch / "event.json"
    given.write_bytes(prompt())
    _, peak = cost(["/bin/sh", "-c", 'exec "$@" < "$0"', str(given), *hook], cwd=project)
    report.figure("the same, peak memory", peak, "MB", at_most=400)


def open_database(project, name):
    return closing(sqlite3.connect(Path(locate(project / VAULT_PATH).state(name))))


def embedded_parts(project):
    with open_database(project, VECTORS) as db:
        return db.execute("SELECT sum(done) FROM vectors").fetchone()[0]


def repeat_vectors(project):
    """Give every part a copy of a real vector. Embedding them all would take 20 minutes."""
    Vault(project / VAULT_PATH).search("", file="src/unknown.py")  # indexes, and embeds nothing
    with open_database(project, FILE) as index, open_database(project, VECTORS) as db:
        real = b"".join(data for (data,) in db.execute("SELECT data FROM vectors"))
        (total,) = db.execute("SELECT sum(done) FROM vectors").fetchone()
        size, chance = len(real) // total, random.Random(7)
        for digest, finding_id, number in index.execute("SELECT digest, id, parts FROM findings"):
            first = chance.randrange(total - number) * size
            row = [digest, finding_id, number, number, real[first : first + number * size]]
            db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?, ?)", row)
        db.commit()
