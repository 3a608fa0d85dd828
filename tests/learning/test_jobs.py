"""Which sessions a model is given, in which order, and what happens when it fails."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import MailboxError, Vault
from mailbox_vault.core import system, times
from mailbox_vault.learning import model as running
from mailbox_vault.learning.turns import Turn
from mailbox_vault.learning.waiting import split
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record
from tests.learning.support import (
    FIXED,
    NEW_DECISION,
    OLD_DECISION,
    POSTGRES,
    SQLITE,
    TRAP,
    WISH,
    ScriptedModel,
    learn,
    lesson,
    lessons_of,
    reply,
    session,
)
from tests.support import IS_WINDOWS, MAILBOX, commit_all, kill, made_up_token, put, wait_until


def test_each_session_is_read_once_and_the_backlog_comes_last(vault, model):
    session(vault, "imported", "The importer keeps the original times.", source="claude session")
    session(vault, "today", POSTGRES)
    session(vault, "old", "The first release had no queue at all.", days_ago=40)
    session(vault, "yesterday", SQLITE, days_ago=1)
    steps = []
    outcome = Vault(on_progress=lambda *step: steps.append(step)).learn(model.command)
    order = [SQLITE, POSTGRES, "first release", "The importer"]
    assert all(text in job for text, job in zip(order, model.jobs, strict=True))
    assert (outcome.read, outcome.waiting, steps) == (4, 0, [(0, 4), (1, 4), (2, 4), (3, 4)])
    session(vault, "today", FIXED)  # it was resumed
    vault.learn(model.command)
    assert len(model.jobs) == 5 and FIXED in model.jobs[4] and POSTGRES not in model.jobs[4]


def test_an_older_session_does_not_replace_a_newer_lesson(vault):
    session(vault, "today", POSTGRES)
    session(vault, "imported", SQLITE, days_ago=90, source="claude session")
    (newer,) = learn(vault, NEW_DECISION).added
    assert f"[{newer.id}]" in vault.learning_job()
    outcome = learn(vault, OLD_DECISION | {"replaces": [newer.id]})
    assert outcome.dropped == {"a newer lesson covers it": 1}
    assert lessons_of(vault) == [NEW_DECISION["claim"]]


def test_a_job_has_the_sessions_words_subagents_edits_and_failures(new_session, vault, project):
    main = new_session()
    main.start()
    main.prompt(f"{WISH} <private>Kim broke it.</private> The token is {made_up_token()}")
    main.step("Edit", file_path=str(put(project / "auth/login.py", "")))
    main.step(command="cat -A x", response="Exit code 1\ncat: illegal option -- A")
    main.subagent("Explore", "Find the clock").run("The clock is read in auth/time.py alone.")
    main.answer(FIXED)
    assert vault.learning_job() is None and vault.learn(shlex.quote(MAILBOX)).running == 1
    main.end()
    record = vault.learning_job().partition("<record>")[2]
    for text in (WISH, FIXED, "auth/time.py alone", "<edited>auth/login.py", "illegal option"):
        assert text in record
    assert "Kim" not in record and made_up_token() not in record


def test_notes_our_own_turns_and_a_teammates_sessions_are_not_read(vault, root, project):
    vault.import_from(put(project / "notes.md", f"# Queue\n\n{SQLITE}\n"))
    session(vault, "run1", "Two lessons were added about the queue.", "/mailbox learn")
    session(vault, "sub1", "I added one about the clock.", "Run mailbox learn --job", kind="Plan")
    session(vault, "theirs", FIXED, WISH)
    (root / ".vault/captured.txt").unlink()  # which a clone that got it from git never had
    (root / "lead/captured/.gitignore").unlink()
    session(vault, "mine", POSTGRES)
    (root / "lead/captured/.gitignore").unlink()
    commit_all()
    assert POSTGRES in vault.learning_job()
    assert learn(vault).waiting == 0


@given(st.lists(st.integers(0, 9000), min_size=1, max_size=20))
def test_a_long_session_is_split_between_turns_and_loses_none(sizes):
    turns = []
    for position, size in enumerate(sizes):
        record = Record(str(position), "file", Entry(""), times.parse_time("2026-04-13"), "")
        record.position = position
        turns.append(Turn(record, "", "", "x" * size))
    pieces = split("run", turns[::-1])
    assert [turn for piece in pieces for turn in piece.turns] == turns
    assert all(sum(turn.size() for turn in piece.turns) <= 16_000 for piece in pieces)
    assert [piece.is_last for piece in pieces] == [False] * (len(pieces) - 1) + [True]


def test_a_job_shows_the_lessons_that_it_may_affect_and_does_not_grow(vault):
    session(vault, "first", SQLITE, days_ago=3)
    (decision,) = learn(vault, OLD_DECISION).added
    for run in range(10):
        session(vault, f"run{run}", f"Service {run} was looked at once more today.", days_ago=2)
        claims = [f"Worker w{run}x{n} polls the job queue in Postgres." for n in range(3)]
        claims += [f"Icon i{run}x{n} is drawn by hand." for n in range(3)]
        learn(vault, *(lesson(claim, "was looked at once more") for claim in claims))
    session(vault, "last", f"{POSTGRES} A separate server is no longer rejected.")
    known = vault.learning_job().partition("Known lessons:")[2].partition("<record>")[0]
    assert f"[{decision.id}]" in known and "Icon" not in known and known.count("- [") <= 6


def test_a_failing_job_holds_up_no_other_and_is_tried_a_bounded_number_of_times(
    vault, model, monkeypatch
):
    session(vault, "run1", SQLITE, days_ago=1)
    session(vault, "run2", FIXED)
    failing = f"said = [job, 'Invalid key {made_up_token()}', *job.splitlines()[-3:]]\n"
    failing += "print(*said, sep='\\n', file=sys.stderr); sys.exit(3)"
    model.runs(failing)
    model.replies(TRAP)
    model.runs(*[failing] * 9)
    outcome = vault.learn(model.command)
    assert (len(outcome.failed), lessons_of(vault)) == (1, [TRAP["claim"]])
    (problem,) = vault.doctor()
    assert f"{model.program.name} ended with status 3: Invalid key" in problem.message
    assert made_up_token() not in problem.message
    for _ in range(4):
        vault.learn(model.command)
    assert len(model.jobs) == 1 + 3
    now = time.time()
    for day in range(1, 6):
        monkeypatch.setattr(time, "time", lambda day=day: now + day * 90_000)
        vault.learn(model.command)
    assert len(model.jobs) == 1 + 6
    other = ScriptedModel(model.folder.with_name("other"))
    assert vault.learn(other.command).read == 1 and vault.doctor() == []


def test_a_program_that_is_down_is_not_called_for_every_session(vault, model, mailbox):
    for run in range(5):
        session(vault, f"run{run}", f"Service {run} was looked at once more today.")
    model.runs(*["print('Not logged in'); sys.exit(1)"] * 5)
    done = mailbox("learn", "--with", model.command, status=1)
    assert (
        len(model.jobs) == 3 and "Not logged in" in done.stdout and "3 jobs failed" in done.stderr
    )


def test_a_program_that_hangs_is_ended_with_its_children(vault, model, monkeypatch):
    seconds = 10 if IS_WINDOWS else 2  # in which it must have started its child
    monkeypatch.setattr(running, "SECONDS", seconds)
    session(vault, "run1", FIXED)
    model.runs(
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'])\n"
        "Path('child').write_text(str(child.pid)); child.wait()"
    )
    assert f"no reply within {seconds} s" in vault.learn(model.command).failed[0]
    child = int((model.folder / "child").read_text())
    wait_until(lambda: system.process_start(child) is None)


def test_a_program_that_prints_without_end_is_ended(vault, model):
    session(vault, "run1", FIXED)
    model.runs("while True: print('yes' * 1000)")
    assert "printed far too much" in vault.learn(model.command).failed[0]


def test_a_reply_for_a_session_that_has_gone_says_so(vault, root):
    assert vault.learning_job() is None and not root.exists()
    session(vault, "run1", FIXED)
    vault.learning_job()
    vault.forget_many(run="run1")
    with pytest.raises(MailboxError, match="removed meanwhile"):
        vault.learn_from_reply(reply(TRAP))


def test_one_learner_runs_at_a_time_and_a_kill_changes_nothing(vault, model):
    session(vault, "run1", FIXED)
    model.runs(
        "Path('pid').write_text(str(os.getpid())); os.rename('pid', 'running')\ntime.sleep(100)"
    )
    model.replies(TRAP)
    with subprocess.Popen([MAILBOX, "learn", "--with", model.command]) as first:
        wait_until((model.folder / "running").exists)
        with pytest.raises(MailboxError, match="another process is making lessons"):
            vault.learn(model.command)
        assert vault.doctor() == []
        kill(first)
    os.kill(int((model.folder / "running").read_text()), signal.SIGTERM)
    assert lessons_of(vault) == [] and "ended before the reply" in vault.doctor()[0].message
    assert len(vault.learn(model.command).added) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (None, "say which model"),
        (" ", "is empty"),
        ("llm 'open", "Check its quotes"),
        ("cat | tee x", "no shell"),
        ("no-such-model run", "cannot find the program no-such-model"),
        ("gemini", "Type /mailbox learn"),
    ],
)
def test_a_command_that_cannot_run_is_refused_with_the_way_out(vault, command, cause):
    with pytest.raises(MailboxError, match=cause):
        vault.learn(command)


def test_the_options_that_agents_may_use_cannot_start_a_program(vault, mailbox, model):
    session(vault, "run1", FIXED)
    mailbox("learn", "--job", "--with", model.command, status=2)
    mailbox("learn", "--reply", "-", "--with", model.command, status=2)
    assert model.jobs == []


def test_a_newer_releases_record_is_left_untouched(vault):
    session(vault, "run1", FIXED, WISH)
    newer = put(Path(f"{vault.location.store()}-work/learning.json"), json.dumps({"v": 99}))
    with pytest.raises(MailboxError, match="Upgrade"):
        vault.learning_job()
    assert newer.read_text() == '{"v": 99}' and vault.doctor()[0].kind == "newer-format"
