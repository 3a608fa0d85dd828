"""The index on 100,000 findings in 20 mailboxes."""

import time

from benchmarks.harness import BARE_PYTHON, MAILBOX, command, cost, medians, new_project
from benchmarks.vaults import WORDS, fill
from mailbox_vault.core.location import VAULT_PATH

QUERIES = {
    "rare words": [WORDS[900], WORDS[4000]],
    "the commonest words": WORDS[:3],
    "a sentence": ["why", "does", "the", *WORDS[3:25:4], WORDS[200], WORDS[2000]],
}


def run(report, scratch, data):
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
        taken = medians({n: command(search, cwd=projects[n]) for n in ("tiny", "100,000")}, 31)
        ratio = taken["100,000"] / taken["tiny"]
        report.figure(f"search for {name}, 100,000 / tiny", ratio, "×", at_most=2)
    at = projects["100,000"]
    load = [MAILBOX, "load", "scout"]
    taken = medians({"bare": command(BARE_PYTHON, cwd=at), "load": command(load, cwd=at)})
    report.figure("load on 100,000 / python -c pass", taken["load"] / taken["bare"], "×", at_most=4)
