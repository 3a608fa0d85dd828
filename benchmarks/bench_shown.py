"""Whether `mailbox search TASK` prints the fact that the task needs, and how much it prints.

docs/reference/figures.md describes the data.
"""

import subprocess
from statistics import mean

from benchmarks.bench_recall import after_sessions, load, plain
from benchmarks.harness import MAILBOX


def run(report, scratch, data):
    if not data:
        print("skipped: give --data FOLDER")
        return
    shown(report, "sessions, words", after_sessions(scratch / "sessions", data), data)


def shown(report, name, project, data):
    """Report on a project that `after_sessions` made, with or without search by meaning."""
    facts = load(data, "facts")
    printed = [search(project, fact["task"]) for fact in facts]
    is_shown = [
        plain(fact["key"]) in plain(text) for fact, text in zip(facts, printed, strict=True)
    ]
    report.figure(f"{name}: shown by search", 100 * mean(is_shown), "%", at_least=50)
    worse_half = min(mean(is_shown[first::2]) for first in (0, 1))
    report.figure(f"{name}: shown on the worse half of the tasks", 100 * worse_half, "%")
    report.figure(f"{name}: characters printed", mean(map(len, printed)), at_most=8000)
    report.figure(f"{name}: most characters printed", max(map(len, printed)), at_most=8500)


def search(project, task):
    return subprocess.check_output([MAILBOX, "search", "--", task], cwd=project, encoding="utf-8")
