"""How much a session is told in real work, and how much of that is off its topic.

Recorded sessions go through the hook's own code in time order, with their prompts, steps and
answers. docs/reference/figures.md describes the data.
"""

import re
import subprocess
from collections import Counter
from datetime import datetime, timedelta
from statistics import mean, median
from typing import NamedTuple

from benchmarks import bench_recall as recall
from benchmarks.harness import use_cached_model
from mailbox_vault.core.location import VAULT_PATH, locate
from mailbox_vault.memory.search import semantic
from mailbox_vault.memory.search.model import Model

OFF_TOPIC = 0.3
"""A line is off topic if its cosine to the prompt is below this."""
CHARS_EMBEDDED = 700
MOMENTS = ("start", "prompt", "file", "error")
_WORDS_OF_A_LINE = re.compile(r"(?m)^- \[\S+\] [\d-]{10}(?: \([^)]*\))*(.*)")
_ADDED_TO_START = re.compile(
    r"(?m)^\n?### (?:Unfinished Work|Known Traps)\n(?:- .*\n)+|, and with --pin [^:]*"
)


class Told(NamedTuple):
    """What one hook added to a main session."""

    session: int
    turn: dict
    moment: str
    text: str
    place: tuple[int, int]
    """The numbers of the turn and of its step. Before any step, that is -1."""


def run(report, scratch, data):
    if not data:
        print("skipped: give --data FOLDER")
        return
    use_cached_model()
    sessions = recall.load(data / "work", "entire")
    by_words = replay(work_project(scratch / "words", sessions), sessions)
    project = work_project(scratch / "meaning", sessions)
    location = locate(project / VAULT_PATH)
    semantic.switch_on(location, None)
    by_meaning = replay(project, sessions)
    chosen = location.choices()["semantic"]
    model = Model(chosen["weights"], chosen["tokenizer"])
    for name, told in (("work, words", by_words), ("work, meaning", by_meaning)):
        volume(report, name, sessions, told)
        off_topic(report, name, model, told)
    repeats(report, recall.load(data / "work", "entire.needs"), by_words)
    added_to_start(report, sessions, by_words)


def volume(report, name, sessions, told):
    sizes = Counter({session["session"]: 0 for session in sessions})
    for one in told:
        sizes[one.session] += len(one.text)
    ordered = sorted(sizes.values())
    report.figure(f"{name}: characters told to the median session", median(ordered), at_most=4500)
    report.figure(f"{name}: the same, 90th percentile", ordered[len(ordered) * 9 // 10])
    for moment in MOMENTS:
        total = sum(len(one.text) for one in told if one.moment == moment)
        report.figure(f"{name}: the mean of those told at a {moment}", total / len(sessions))


def off_topic(report, name, model, told):
    cosines = []
    for one in told:
        if one.moment == "prompt":
            prompt = model.embed(one.turn["prompt"][:CHARS_EMBEDDED])
            for line in _WORDS_OF_A_LINE.findall(one.text):
                cosines.append(float(prompt @ model.embed(line[:CHARS_EMBEDDED])))
    report.figure(f"{name}: lines at prompts", len(cosines))
    share = 100 * mean(cosine < OFF_TOPIC for cosine in cosines)
    report.figure(f"{name}: those that are off topic", share, "%", at_most=15)


def repeats(report, needs, told):
    """Count the errors and lint rules that a session met again, and had been told of in time."""
    met = Counter()
    for need in needs:
        place = (need["turn"], need["step"])
        own = [one for one in told if one.session == need["session"]]
        if need["kind"] == "trap":
            in_time = [one.text for one in own if one.place <= place]
            met["trap"] += any(re.search(need["key"], text) for text in in_time)
        elif need["kind"] in ("lint", "preference"):
            in_time = [one.text for one in own if one.place < place]
            met[need["kind"]] += any(re.search(need["key"], text, re.I) for text in in_time)
    total = Counter(need["kind"] for need in needs)
    for kind, what, target in (
        ("trap", "command errors told of, beforehand or at the failure", 10),
        ("lint", "lint rules told of beforehand", 30),
        ("preference", "preferences told of beforehand", None),
    ):
        report.figure(f"work: of {total[kind]} repeated {what}", met[kind], at_least=target)


def added_to_start(report, sessions, told):
    """What the logs of work add to a session's starts, with the line on saving a rule."""
    starts = [one.text for one in told if one.moment == "start"]
    added = sum(len(found) for text in starts for found in _ADDED_TO_START.findall(text))
    report.figure("work: characters added to the start", added / len(sessions), at_most=500)


def work_project(folder, sessions):
    """A project with every file that the sessions opened, and each of their branches."""
    steps = [step for one in sessions for turn in one["turns"] for step in turn["steps"]]
    paths = {step["path"] for step in steps if step["ok"] and step.get("path")}
    inside = [path for path in paths if not re.match(r"/|~|\.git(/|$)|\.claude/settings", path)]
    project = recall.with_files(folder, [{"files": inside}])

    def git(*arguments):
        who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        done = subprocess.run(["git", *who, *arguments], cwd=project, capture_output=True)
        return done.stdout.decode().strip()

    git("commit", "-m", "files")
    for branch in {one["branch"] for one in sessions}:
        # A commit of its own keeps the branch from counting as merged.
        git("branch", "--", branch, git("commit-tree", "-p", "main", "-m", branch, "main^{tree}"))
    return project


def replay(project, sessions, after_end=None):
    """Play the sessions, overlapping as they did, and give all that they were told.

    `after_end` is called with the project and each session that has ended.
    """
    actions = []
    for session in sessions:
        latest = _time(session["turns"][0]["time"])
        for time, place, moment, action in _actions(project, session):
            latest = max(latest, time)
            actions.append((latest, session, place, moment, action))
    told = []
    for _, session, place, moment, action in sorted(actions, key=lambda action: action[0]):
        if moment in ("start", "prompt", "stop"):
            _check_out(project, session["branch"])
        text = action()
        if after_end and moment == "end":
            after_end(project, session)
        if text and moment in MOMENTS:
            turn = session["turns"][place[0]]
            told.append(Told(session["session"], turn, moment, text, place))
    return told


def _actions(project, session):
    """The time, place and moment of each event of a session, and a function that sends it."""
    claude = recall.Claude(project)

    def event(name, **fields):
        return lambda: claude.send(name, **fields)

    def subagent(step):
        turn = {
            "agent": step["agent"],
            "prompt": here(step["task"]),
            "answer": here(step["report"]),
        }
        return lambda: claude.take_turn(turn)

    def tool(step, **given):
        response = here(step.get("error") or step.get("output", ""))
        call = {"tool_name": step["tool"], "tool_input": given, "tool_response": response}
        return event("PostToolBatch", tool_calls=[call])

    def here(text):
        return re.sub(r"(?<![\w.-])/project\b", str(project), text)

    first, last = session["turns"][0], session["turns"][-1]
    yield _time(first["time"]), (-1, -1), "start", event("SessionStart", source="startup")
    for number, turn in enumerate(session["turns"]):
        asked = _time(turn["time"])
        if turn["kind"] == "compacted":
            yield asked, (number, -1), "start", event("SessionStart", source="compact")
        elif turn["prompt"]:
            yield (
                asked,
                (number, -1),
                "prompt",
                event("UserPromptSubmit", prompt=here(turn["prompt"])),
            )
        for step_number, step in enumerate(turn["steps"]):
            place = (number, step_number)
            time = asked + timedelta(seconds=step["at"])
            if "rejected" in step:
                continue
            if step["tool"] == "Bash":
                moment = "file" if step["ok"] else "error"
                yield time, place, moment, tool(step, command=here(step["command"]))
            elif step.get("path"):
                yield time, place, "file", tool(step, file_path=str(project / here(step["path"])))
            elif step.get("report"):
                yield time, place, "subagent", subagent(step)
        if turn["answer"]:
            stop = event("Stop", last_assistant_message=here(turn["answer"]))
            yield _time(turn["end"]), (number, -1), "stop", stop
    yield _time(last["end"]), (-1, -1), "end", event("SessionEnd", reason="other")


def _check_out(project, branch):
    """All branches have the same files, so only HEAD changes."""
    if not (project / ".git/refs/heads" / branch).is_file():
        branch = "main"
    (project / ".git/HEAD").write_text(f"ref: refs/heads/{branch}\n")


def _time(text):
    return datetime.fromisoformat(text)
