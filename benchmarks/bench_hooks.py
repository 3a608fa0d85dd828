"""`hook` as a whole process, beside a bare Python, on 2,000 runs with mail and a user's vault."""

import json
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

from benchmarks import vaults
from benchmarks.harness import BARE_PYTHON, MAILBOX, command, medians, new_project
from mailbox_vault import Vault
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import VAULT_PATH

HOOK = [MAILBOX, "hook", "--host", "claude"]
USERS_HOOK = [*HOOK, "--from", "init"]
SCOUT = {"agent_id": "a1", "agent_type": "scout"}
CALLS = [{"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "a.py\n" * 2000}]
ROUNDS = 21
CALLS_OF_A_JOB = ROUNDS + 1
"""One more call warms it up."""
KILLED = 5
AT_ONCE = 32
MISTAKES = 50
BAD_FLAG = "Exit code 1\ncat: illegal option -- A\nusage: cat [-belnstuv] [file ...]"
FAILED_TEST = """Exit code 1
=================================== FAILURES ===================================
    def test_total():
>       assert total([1, 2]) == 4
E       AssertionError: the total of the invoice is wrong
tests/test_invoice.py:12: AssertionError
FAILED tests/test_invoice.py::test_total - AssertionError: the total of the invoice is wrong
========================= 1 failed, 40 passed in 1.32s ========================="""


class Job(NamedTuple):
    name: str
    call: Callable[[], bytes]
    at_most: float | None = None
    """Its target, as a multiple of a bare Python's time."""
    tells: bool | None = False
    """Whether the agent must be told something or nothing; None if either will do."""

    def run(self):
        output = self.call()
        assert self.tells is None or bool(output) == self.tells, self.name


class Project:
    """A project with a full vault and installed hooks, to which events are sent."""

    def __init__(self, folder):
        self.path = vaults.code_project(folder)
        vaults.fill(self.path / VAULT_PATH, 3, 21 * vaults.PER_DAY)
        vaults.fill_runs(self.path, 2000)
        vaults.fill(Vault(user=True).path, ["all"], 100)
        self.vault = Vault(self.path / VAULT_PATH)
        self.vault.pin(self.vault.write("scout", "Never reset the staging schema").id)
        self.vault.mail.send("builder", "The audit is done")
        command([MAILBOX, "init", "--tracked", "--for", "claude"], cwd=self.path)()

    def installed_hook(self):
        """The hook's command as the host runs it."""
        settings = json.loads((Path.home() / ".claude" / "settings.json").read_text())
        return ["/bin/sh", "-c", settings["hooks"]["Stop"][0]["hooks"][0]["command"]]

    def send(self, name, session="s", *, cwd=None, program=USERS_HOOK, **fields):
        cwd = cwd or self.path
        return command(program, cwd=cwd, input=payload(name, session, cwd, **fields))().stdout

    def read(self, session, file):
        return self.call(session, "Read", file_path=str(self.path / file))

    def call(self, session, tool, response="", **given):
        call = {"tool_name": tool, "tool_input": given, "tool_response": response}
        return self.send("PostToolBatch", session, tool_calls=[call])

    def step(self, **options):
        return self.send("PostToolBatch", tool_calls=CALLS, **SCOUT, **options)


def payload(name, session, cwd, **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(cwd), **fields}
    return json.dumps(event).encode()


def run(report, scratch, data):
    project = Project(scratch / "project")
    no_vault = new_project(scratch / "no vault")
    make_mistakes(project)
    start_sessions(project)
    time.sleep(2)  # what has only just changed is always read again
    project.vault.search("anything")
    measure(report, project, quiet_steps(project, no_vault))
    # Apart from those, because these change the mail: they note that other sessions are at work.
    measure(report, project, steps_with_work(project))
    measure(report, project, steps_that_record(project))
    stops = Stops(project)
    measure(report, project, stops.jobs())
    stops_at_once(report, project, stops)
    ends_of_sessions(report, project)


def measure(report, project, jobs):
    timed = {job.name: job.run for job in jobs}
    taken = medians({"bare": command(BARE_PYTHON, cwd=project.path), **timed}, rounds=ROUNDS)
    for job in jobs:
        ratio = taken[job.name] / taken["bare"]
        report.figure(f"hook for {job.name} / python -c pass", ratio, "×", at_most=job.at_most)


def make_mistakes(project):
    """Have two sessions make the same mistakes. Every later command is compared with those."""
    for session in ("earlier", "later"):
        project.send("SessionStart", session)
        for number in range(MISTAKES):
            error = f"Exit code 2\ngrep: unrecognized option '--flag{number}'"
            project.call(session, "Bash", error, command=f"grep --flag{number} x a.py")
        project.call(session, "Bash", BAD_FLAG, command="cat -A a.py")
        project.call(session, "Bash", command="cat -v a.py")
        project.send("SessionEnd", session)


def start_sessions(project):
    """Start the main session with its scout, and fresh ones for the jobs that need them."""
    kinds = ("prompt", "file", "trap")
    fresh = [f"{kind}{number}" for kind in kinds for number in range(CALLS_OF_A_JOB)]
    for session in ("s", *fresh):
        project.send("SessionStart", session)
        project.send("PostToolBatch", session)
    assert b"staging schema" in project.send("SubagentStart", **SCOUT)
    project.step()


def quiet_steps(project, no_vault):
    installed = project.installed_hook()

    def piped():
        """Its program has a known mistake, so it must be read more closely."""
        return project.call("s", "Bash", "12:total\n" * 50, command="grep -A 2 total a.py | cat -n")

    return [
        Job("a quiet step", project.step, 2.2),
        Job("the same through the shell", lambda: project.step(program=installed), 2.2),
        Job("the same for a command with a pipe", piped, 2.2),
        Job("a project without `init`", lambda: project.send("PostToolBatch", cwd=no_vault), 2.2),
    ]


def steps_with_work(project):
    bodies = [found.body for found in project.vault.read("lead", limit=400).findings[::15]]
    prompts = (body.split("\n")[6][:150] for body in bodies)
    small_prompts = cycle(["Go on.", "Yes, go ahead."])
    prompt_sessions = (f"prompt{number}" for number in count())
    file_sessions = (f"file{number}" for number in count())
    unknown_files = (f"src/{number}.py" for number in count())

    def open_mail():
        """Take a step that opens the mail, as one does after any change to it and every 20 s."""
        record = project.vault.path / f".vault/runs/{short_hash('s', 'a1')}.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | {"mail_sign": ""}))
        return project.step()

    def ask_nothing():
        return project.send("UserPromptSubmit", prompt=next(small_prompts))

    def ask():
        return project.send("UserPromptSubmit", next(prompt_sessions), prompt=next(prompts))

    def read_known_file():
        return project.read(next(file_sessions), "src/module_1.py")

    return [
        Job("a quiet step that opens the mail", open_mail),
        Job("a prompt with no topic", ask_nothing, 6),
        Job("a prompt that finds parts", ask, 7, tells=True),
        Job("reading an unknown file", lambda: project.read("s", next(unknown_files)), 3.5),
        Job("reading a file that 80 reports name", read_known_file),
    ]


def steps_that_record(project):
    numbers = count()
    sessions = (f"trap{number}" for number in count())
    project.send("UserPromptSubmit", prompt="Make the totals of invoices add up to the cent")

    def edit():
        return project.call("s", "Edit", file_path=str(project.path / f"src/new{next(numbers)}.py"))

    def new_mistake():
        flag = f"--wrong{next(numbers)}"
        error = f"Exit code 1\nunknown flag: {flag}\n\nUsage:  gh pr diff [<number>] [flags]"
        return project.call("s", "Bash", error, command=f"gh pr diff 12 {flag}")

    def known_mistake():
        return project.call(next(sessions), "Bash", BAD_FLAG, command="cat -A b.py")

    def failing_test():
        return project.call("s", "Bash", FAILED_TEST, command="pytest -q tests")

    def next_command():
        return project.call("s", "Bash", "On branch main", command="git status")

    def start():
        """The edited files are not as they were left, so git is asked about them."""
        session = f"start{next(numbers)}"
        os.utime(project.path / "src/module_1.py")
        told = project.send("SessionStart", session, source="startup")
        assert b"Unfinished Work" in told and b"Known Traps" in told
        return told

    project.call("s", "Edit", file_path=str(project.path / "src/module_1.py"))
    return [
        Job("a start with unfinished work and traps", start, tells=True),
        Job("an edit of a file that it has not read", edit, 3.5),
        Job("a failing test", failing_test, 3.5),
        Job("a flag that is rejected for the first time", new_mistake, 3.5),
        Job("a command soon after a failure", next_command, 3.5),
        Job("a known mistake, whose cure is told", known_mistake, tells=True),
    ]


class Stops:
    """Stops that each bring a new report. All is made beforehand, so that only hooks are timed."""

    def __init__(self, project):
        self.project = project
        self.chance = random.Random(3)
        needed = 3 * CALLS_OF_A_JOB + AT_ONCE
        self.reports = iter([vaults.report(self.chance) for _ in range(needed)])
        self.numbers = count(100)

    def prepare(self, agent_type, how_many):
        """Start subagents of this type, and give the payloads of their stops."""
        payloads = []
        for _ in range(how_many):
            agent = {"agent_id": f"a{next(self.numbers)}", "agent_type": agent_type}
            self.project.send("SubagentStart", **agent)
            fields = {"last_assistant_message": next(self.reports), **agent}
            payloads.append(payload("SubagentStop", "s", self.project.path, **fields))
        return payloads

    def jobs(self):
        unnamed = self.prepare("Explore", CALLS_OF_A_JOB)
        named = self.prepare("auditor", CALLS_OF_A_JOB)

        def answer():
            return self.project.send("Stop", last_assistant_message=next(self.reports))

        def stop(payloads):
            return command(HOOK, cwd=self.project.path, input=payloads.pop())().stdout

        def ask():
            return self.project.send("UserPromptSubmit", prompt=vaults.sentence(self.chance, 20))

        return [
            Job("the lead's answer", answer, 5),
            Job("an unnamed agent's report", lambda: stop(unnamed), 5),
            Job("a named agent's report and marker", lambda: stop(named), 5),
            Job("the next prompt, which indexes those", ask, tells=None),
        ]


def stops_at_once(report, project, stops):
    payloads = stops.prepare("crowd", AT_ONCE)
    hooks = [
        subprocess.Popen(USERS_HOOK, cwd=project.path, stdin=subprocess.PIPE) for _ in payloads
    ]
    for hook, data in zip(hooks, payloads, strict=True):
        hook.stdin.write(data)
    for hook in hooks:
        hook.stdin.close()
    for hook in hooks:
        hook.wait()
    filed = len(project.vault.read("crowd", limit=None).findings)
    report.figure(f"reports filed when {AT_ONCE} agents stop at once", filed, at_least=AT_ONCE)


def ends_of_sessions(report, project):
    seconds = []
    for session in "abcde":
        for number in range(KILLED):
            project.send("SubagentStart", session, agent_id=f"a{number}", agent_type="builder")
        start = time.perf_counter()
        project.send("SessionEnd", session)
        seconds.append(time.perf_counter() - start)
    markers = list(project.vault.path.glob("builder/*_session-end.md"))
    assert len(markers) == KILLED * len(seconds)
    median = statistics.median(seconds)
    report.figure(f"session's end with {KILLED} killed runs", median, "s", at_most=1.5)
