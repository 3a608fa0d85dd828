"""What lessons change in what is told, and what making them costs. It needs a model's replies.

`LESSON_REPLIES` names a folder with `sessions.jsonl` and `entire.jsonl`. A line has a `session` and
the `lessons` that a model gave for it, in which `replaces` has claims in place of ids. Each goes
through `learn --job` and `learn --reply` when its session ends.
docs/reference/figures.md has the method.
"""

import json
import os
import re
import shutil
import time
from collections import Counter, defaultdict
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks import bench_recall as recall
from benchmarks import bench_work as work
from benchmarks.bench_hooks import HOOK, payload
from benchmarks.harness import BARE_PYTHON, command, medians, use_cached_model
from mailbox_vault import Vault
from mailbox_vault.core.location import VAULT_PATH, locate
from mailbox_vault.memory.search import semantic
from mailbox_vault.memory.search.model import Model

PROMPT = "Why does a second session warn about a conflict on the shadow branch?"


def run(report, scratch, data):
    replies = os.environ.get("LESSON_REPLIES")
    if not data or not replies:
        print("skipped: give --data FOLDER, and LESSON_REPLIES=FOLDER")
        return
    reader = SavedReader(recall.load(Path(replies), "sessions"))
    project = recall.after_sessions(scratch / "sessions", data, reader.learn)
    reader.report(report, "sessions")
    recall.reach(report, "sessions, by key", recall.facts_told(project, data), within=4000)
    recall.noise(report, "sessions", project, data)

    sessions = recall.load(data / "work", "entire")
    reader = SavedReader(recall.load(Path(replies), "entire"))
    project = work.work_project(scratch / "work", sessions)
    told = work.replay(project, sessions, reader.learn)
    reader.report(report, "work")
    work.volume(report, "work", sessions, told)
    work.repeats(report, recall.load(data / "work", "entire.needs"), told)
    offered = [one for one in Vault(project / VAULT_PATH).review() if one.kind == "lesson"]
    report.figure("work: lessons that `review` offers for sharing", len(offered))
    hook_times(report, project, scratch / "without lessons")
    use_cached_model()
    location = locate(scratch / "model")
    semantic.switch_on(location, None)
    chosen = location.choices()["semantic"]
    work.off_topic(report, "work", Model(chosen["weights"], chosen["tokenizer"]), told)


def hook_times(report, project, copy):
    """Time a start and a first prompt as processes, and again in a copy that has no lessons."""
    shutil.copytree(project, copy, ignore=shutil.ignore_patterns("learned"))
    numbers = count()

    def hook(folder, name, session, **fields):
        event = payload(name, session, folder, **fields)
        command(HOOK, cwd=folder, input=event)()

    jobs = {"bare": command(BARE_PYTHON, cwd=project)}
    sessions = {}

    def start(folder):
        sessions[folder] = f"timed-{next(numbers)}"
        hook(folder, "SessionStart", sessions[folder])

    def prompt(folder):
        hook(folder, "UserPromptSubmit", sessions[folder], prompt=PROMPT)

    time.sleep(2)  # what has only just changed is always read again
    for name, folder in (("with lessons", project), ("without", copy)):
        Vault(folder / VAULT_PATH).search("index")
        jobs[f"a start, {name}"] = partial(start, folder)
        jobs[f"a prompt, {name}"] = partial(prompt, folder)
    taken = medians(jobs, rounds=21)
    bare = taken.pop("bare")
    for name, seconds in taken.items():
        report.figure(f"work: hook for {name} / python -c pass", seconds / bare, "×")


class SavedReader:
    """Answers each job with the saved lessons of its session whose quotes are in it."""

    def __init__(self, replies):
        self._lessons = defaultdict(list)
        for reply in replies:
            self._lessons[reply["session"]] += reply["lessons"]
        self._chars = []
        self._counts = Counter()

    def learn(self, project, session):
        vault = Vault(project / VAULT_PATH)
        waiting = self._lessons[session["session"]]
        sent = 0
        while job := vault.learning_job():
            sent += len(job)
            known, _, record = job.partition("<record>")
            ids = {claim: id for id, claim in re.findall(r"(?m)^- \[(\w+)\] (.*)", known)}
            fitting = [one for one in waiting if recall.plain(one["quote"]) in recall.plain(record)]
            waiting = [one for one in waiting if one not in fitting]
            reply = [
                one | {"replaces": [ids[claim] for claim in one["replaces"] if claim in ids]}
                for one in fitting
            ]
            outcome = vault.learn_from_reply(json.dumps({"lessons": reply}))
            self._counts.update(added=len(outcome.added), replaced=len(outcome.replaced))
            self._counts.update(dropped=outcome.dropped.total())
        self._counts.update(dropped=len(waiting))
        if sent:
            self._chars.append(sent)

    def report(self, report, name):
        label = f"{name}: characters sent to the model"
        report.figure(f"{label} for the median session", median(self._chars), at_most=12_000)
        report.figure(f"{label}, 90th percentile", sorted(self._chars)[len(self._chars) * 9 // 10])
        for what, number in self._counts.items():
            report.figure(f"{name}: lessons {what}", number)
