"""A scripted command in place of a model, and short ways to make sessions and lessons."""

import json
import shlex
from datetime import timedelta

from mailbox_vault.core import times
from tests.support import capture, put, python_program

WISH = "By the way, we use pnpm here and never npm. Now fix the login test."
FIXED = "The login test failed because the clock was in local time. It passes with TZ=UTC."
SQLITE = "The job queue is stored in SQLite, because a second server is not worth running."
POSTGRES = "The job queue has moved to Postgres, because SQLite locked under eight workers."

_PROGRAM = """
import os, subprocess, sys, time
from pathlib import Path

os.chdir({folder!r})
sys.stdout.reconfigure(encoding="utf-8")
sys.stderr.reconfigure(encoding="utf-8")
number = len(list(Path().glob("job*")))
job = sys.stdin.buffer.read().decode()
Path("draft").write_bytes(job.encode())
os.replace("draft", "job%d" % number)
step = Path("step%d" % number)
exec(step.read_bytes() if step.exists() else {step!r})
"""
NO_LESSONS = """print('{"lessons": []}')"""


class ScriptedModel:
    """A program that keeps each job, and gives the replies that it was told to, in order."""

    def __init__(self, folder):
        self.folder = folder
        code = _PROGRAM.format(folder=str(folder), step=NO_LESSONS)
        self.program = python_program(folder / "my model", code)
        self.command = shlex.quote(str(self.program))

    def runs(self, *steps):
        """Add steps in Python, one for each job. They find its text in `job`."""
        for step in steps:
            number = max(len(list(self.folder.glob("step*"))), len(self.jobs))
            put(self.folder / f"step{number}", f"{step}\n")

    def replies(self, *lessons):
        self.runs(f"print({reply(*lessons)!r})")

    @property
    def jobs(self):
        count = len(list(self.folder.glob("job*")))
        return [(self.folder / f"job{number}").read_text() for number in range(count)]


def reply(*lessons):
    return json.dumps({"lessons": lessons})


def lesson(claim, quote, kind="fact", when="", **more):
    return {"kind": kind, "claim": claim, "when": when, "quote": quote, **more}


RULE = lesson("Use pnpm, never npm.", "we use pnpm here and never npm", "rule", always=True)
TRAP = lesson(
    "The login test needs TZ=UTC.",
    "It passes with TZ=UTC",
    "trap",
    "sign-in spec is flaky at night",
)
OLD_DECISION = lesson(
    "The job queue lives in SQLite; a separate server was rejected.",
    "stored in SQLite, because a second server",
    "decision",
    "where the job queue is stored",
)
NEW_DECISION = lesson(
    "The job queue lives in Postgres, as one file locked under eight workers.",
    "has moved to Postgres",
    "decision",
    "where the job queue is stored",
)


def session(vault, run, answer, asked="", *, days_ago=0, agent="lead", **fields):
    """File one turn of a session that has ended. Gives the answer's id."""
    time = times.now() - timedelta(days=days_ago)
    return capture(vault, agent, run, answer, asked, time=time, fields=fields)


def learn(vault, *lessons):
    """Answer the next job with these."""
    assert vault.learning_job()
    return vault.learn_from_reply(reply(*lessons))


def lessons_of(vault, agent="lead"):
    """The claims of the lessons that stand."""
    found = vault.read(agent, limit=None).findings
    return sorted(one.subject for one in found if one.lesson and one.status == "current")
