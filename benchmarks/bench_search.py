"""The index on 2,000 captured runs, on one huge file, and on 100,000 findings."""

import json
import random
import time
from itertools import count

from benchmarks import vaults
from benchmarks.harness import BARE_PYTHON, MAILBOX, command, cost, medians, new_project
from benchmarks.vaults import WORDS, fill
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.core.times import now
from mailbox_vault.memory.formats.entries import render_entry

QUERIES = {
    "rare words": [WORDS[900], WORDS[4000]],
    "the commonest words": WORDS[:3],
    "a sentence": ["why", "does", "the", *WORDS[3:25:4], WORDS[200], WORDS[2000]],
}


def run(report, scratch, data):
    captured_runs(report, scratch)
    huge_file(report, scratch)
    many_findings(report, scratch)


def captured_runs(report, scratch):
    project, chance = vaults.code_project(scratch / "runs"), random.Random(4)
    fill(project / VAULT_PATH, 3, 100)
    vaults.fill_runs(project, 2000)
    time.sleep(2)  # files younger than that are read again by the next search
    seconds, peak = cost([MAILBOX, "search", "cache"], cwd=project)
    report.figure("index 2,000 runs", seconds, "s")
    report.figure("index 2,000 runs, peak memory", peak, "MB")

    def verb(*arguments, words):
        return lambda: command([MAILBOX, *arguments, vaults.sentence(chance, words)], cwd=project)()

    bare = {"bare": command(BARE_PYTHON, cwd=project)}
    reading = {
        "search": verb("search", words=5),
        "load --task": verb("load", "lead", "--task", words=20),
    }
    for jobs in (reading, {"write": verb("write", "lead", words=8)}):
        taken = medians(bare | jobs, 21)
        for name in jobs:
            ratio = taken[name] / taken["bare"]
            report.figure(f"{name} on 2,000 runs / python -c pass", ratio, "×", at_most=6)

    def with_a_sweep():
        (project / VAULT_PATH / ".vault/search.swept").unlink()
        reading["load --task"]()

    taken = medians(bare | {"sweep": with_a_sweep}, 21)
    name = "load --task once a minute, when it looks at every file"
    report.figure(name, taken["sweep"] / taken["bare"], "×")


def huge_file(report, scratch):
    """Each prompt's hook indexes a little more of a day's file of 30 MB."""
    project, chance = new_project(scratch / "huge"), random.Random(5)
    folder = project / VAULT_PATH / "scout"
    folder.mkdir(parents=True)
    reports = [vaults.report(chance) for _ in range(100)]
    entries = (render_entry(f"Report {n}", now(), reports[n % 100], {}) for n in range(2000))
    last = render_entry("The zebra gauge sticks", now(), "Tap it.", {})
    (folder / f"{now():%Y-%m-%d}_findings.md").write_text("".join(entries) + last, "utf-8")
    slowest = 0
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project)}
    for number in count(1):
        given = json.dumps(
            {**event, "prompt": f"{number}: why does the zebra gauge stick?"}
        ).encode()
        start = time.perf_counter()
        told = command([MAILBOX, "hook", "--host", "claude"], cwd=project, input=given)().stdout
        slowest = max(slowest, time.perf_counter() - start)
        if b"Tap it" in told or number == 200:
            break
    report.figure("slowest hook while a file of 30 MB is indexed", slowest, "s", at_most=1)
    report.figure("hooks until its last finding is told", number, at_most=199)


def many_findings(report, scratch):
    sizes = {"tiny": (2, 10), "10,000": (20, 500), "100,000": (20, 5000)}
    projects = {name: new_project(scratch / name) for name in sizes}
    for name, size in sizes.items():
        fill(projects[name] / VAULT_PATH, *size)
    time.sleep(2)  # files younger than that are read again by the next search
    built = {name: cost([MAILBOX, "search", "cache"], cwd=at) for name, at in projects.items()}
    seconds, peak = built["100,000"]
    report.figure("index 100,000 findings", seconds, "s", at_most=60)
    report.figure("index 100,000 findings, peak memory", peak, "MB", at_most=300)
    net = {name: taken - built["tiny"][0] for name, (taken, _) in built.items()}
    report.figure("index 100,000 / 10,000, less start-up", net["100,000"] / net["10,000"], "×")
    for name, words in QUERIES.items():
        search = [MAILBOX, "search", *words]
        taken = medians({n: command(search, cwd=projects[n]) for n in ("tiny", "100,000")}, 15)
        ratio = taken["100,000"] / taken["tiny"]
        report.figure(f"search for {name} on 100,000", taken["100,000"], "s")
        report.figure(f"search for {name}, 100,000 / tiny", ratio, "×", at_most=2)
    largest = projects["100,000"]

    def with_a_sweep():
        (largest / VAULT_PATH / ".vault/search.swept").unlink()
        command([MAILBOX, "search", *QUERIES["a sentence"]], cwd=largest)()

    taken = medians({"sweep": with_a_sweep}, 7)
    report.figure("the same once a minute, when it looks at every file", taken["sweep"], "s")
    load = [MAILBOX, "load", "scout"]
    taken = medians({"bare": command(BARE_PYTHON, cwd=largest), "load": command(load, cwd=largest)})
    report.figure("load on 100,000 / python -c pass", taken["load"] / taken["bare"], "×", at_most=4)
