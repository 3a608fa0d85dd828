"""Commands and lint rules that keep failing, as sessions meet them through the hook."""

import pytest

from tests.support import run_mailbox

ILLEGAL = "cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]"
WARNING = "- `cat -A` fails here (illegal option); `cat -v` worked"
RUFF = "a.py:1:8: F401 [*] `os` imported but unused\na.py:2:1: {} Another\nFound 2 errors."


def fail(session, command="cat -A notes.txt", output=ILLEGAL):
    return session.step(command=command, response=f"Exit code 1\n{output}")


@pytest.fixture
def stumble(new_session):
    """Plays a session that makes the mistake and finds the cure. Gives what the failure brought."""

    def play(command="cat -A notes.txt", output=ILLEGAL, cure="cat -v notes.txt"):
        session = new_session()
        session.start()
        told = fail(session, command, output)
        session.step(command=cure)
        session.end()
        return told

    return play


def traps(session):
    section = session.start().partition("### Known Traps\n")[2].partition("\n\n")[0]
    return section.splitlines()


def test_one_session_is_enough_at_the_failure_and_two_at_the_start(stumble, new_session, vault):
    assert stumble() == "" and traps(new_session()) == []
    assert WARNING in stumble("cat -A b.txt", cure="cat -v b.txt")
    session = new_session()
    assert traps(session) == [WARNING] and WARNING in vault.load("lead")
    assert WARNING in session.subagent("Explore").start()
    assert WARNING in fail(session) and fail(session) == ""


def test_a_session_and_its_subagent_count_as_one(session, new_session):
    session.start(), fail(session), session.step(command="cat -v notes.txt")
    agent = session.subagent("Explore")
    agent.start()
    call = {"tool_name": "Bash", "tool_input": {"command": "cat -A x"}}
    told = agent.send(
        "PostToolBatch", tool_calls=[call | {"tool_response": f"Exit code 1\n{ILLEGAL}"}]
    )
    assert WARNING in told and traps(new_session()) == []


def test_an_error_behind_a_pipe_counts(new_session):
    for session in (new_session(), new_session()):
        session.start()
        session.step(command="sed -n 1,9p a.py | cat -A | head", response=ILLEGAL)
        session.step(command="sed -n 1,9p a.py | cat -v | head")
    assert traps(new_session()) == [WARNING]


def test_an_entry_goes_once_the_command_runs_cleanly(stumble, new_session):
    stumble(), stumble()
    session = new_session()
    session.start()
    session.step(command="cat -A x 2>/dev/null | head", response="")
    session.step(
        command="cat -A x", response="The user doesn't want to proceed with this tool use."
    )
    session.step(command="cat -A $f", response="A variable in this command can't be checked")
    session.step(command="cat -A x", response="Command running in background with ID: b1.")
    session.step(command="grep -A 3 x a | cat")
    assert traps(new_session()) == [WARNING]
    session.step(command="cat -A notes.txt", response="a line$")
    assert traps(new_session()) == [] and stumble() == ""


def test_the_cure_outlasts_many_sessions_that_found_none(stumble, new_session):
    stumble()
    for session in [new_session() for _ in range(13)]:
        fail(session)
    assert traps(new_session()) == [WARNING]


def test_at_most_three_are_told_and_the_commonest_first(stumble, new_session):
    for session in (new_session(), new_session()):
        for program in ("pytest", "tree", "bat", "fd"):
            fail(session, f"{program} src", f"bash: line 1: {program}: command not found")
    stumble("tree src", "zsh: command not found: tree", "pwd")
    told = traps(new_session())
    assert len(told) == 3 and told[0] == "- `tree` fails here (command not found)"


def test_a_failing_test_is_logged_and_is_no_trap(stumble, new_session, project):
    output = "E   AssertionError: the total is wrong\nother output\n1 failed in 0.1s"
    assert stumble("pytest -q", output, "pytest -q -x") == stumble("pytest -q", output) == ""
    assert traps(new_session()) == []
    logged = "".join(file.read_text() for file in project.glob(".git/mailbox-vault/*-work/runs/*"))
    assert "the total is wrong" in logged and "pytest -q -x" in logged
    assert "other output" not in logged


def test_powershell_has_its_own_traps(new_session):
    error = "Exit code 1\nhead: The term 'head' is not recognized as a name of a cmdlet."
    for session in (new_session(), new_session()):
        session.step("PowerShell", error, command="git log | head -5")
        session.step("PowerShell", command="git log | Select-Object -First 5")
        session.step("Bash", command="git log | head -5")
    assert traps(new_session()) == [
        "- `head` fails in PowerShell here (not recognized); `Select-Object -First 5` worked"
    ]


def test_lint_rules_that_two_sessions_broke_are_named_in_one_line(new_session):
    first, second = new_session(), new_session()
    fail(first, "make lint", RUFF.format("E501")), fail(first, "make lint", RUFF.format("E501"))
    assert traps(new_session()) == []
    second.step(command="ruff check . | tail", response=RUFF.format("B008"))
    assert traps(new_session()) == ["- Lint rules often broken: F401 (ruff)"]


@pytest.mark.parametrize(
    ("subject", "command", "output"),
    [
        (
            "ECONNREFUSED 6379 in the suite means that redis is down",
            "npm test",
            "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:6379\n    at TCPWrap (net:1)",
        ),
        (
            'The warning "datetime.utcnow() is deprecated" comes from botocore; ignore it',
            "pytest",
            "Exit code 1\n===== FAILURES =====\n"
            "E   DeprecationWarning: datetime.datetime.utcnow() is deprecated and scheduled for "
            "removal in a future version. Use timezone-aware objects to represent datetimes\n"
            "FAILED tests/test_upload.py::test_sign - DeprecationWarning: datet...\n1 failed in 2s",
        ),
        ("On this Mac, use cat -vet for cat -A", "cat -A a.py", f"Exit code 1\n{ILLEGAL}"),
        ("On this Mac, use cat -vet for cat -A", "cat -A a.py | head", ILLEGAL),
        (
            "database is locked: stop the watcher before the migrations",
            "make migrate",
            "Exit code 2\n2026-04-13T09:12:44Z /srv/app/db/run.py:88 pid=4412 database is locked",
        ),
    ],
)
def test_a_written_finding_is_told_at_its_error(session, vault, subject, command, output):
    session.start()
    finding = vault.write("builder", subject)
    vault.write("builder", "To connect a printer, cat a file to it", "The database is small.")
    [line] = [x for x in session.step(command=command, response=output).split("\n") if "[" in x]
    assert finding.id in line


def test_a_finding_about_another_port_is_not_told(session, vault):
    session.start()
    vault.write("builder", "connect ECONNREFUSED 127.0.0.1:6379 means that redis is down")
    assert fail(session, "npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432") == ""
    assert "redis" in fail(session, "npm test", "Error: connect ECONNREFUSED ::1:6379")


def test_clear_sets_traps_aside_and_restore_and_rename_keep_them(stumble, new_session, vault):
    vault.write("lead", "Something")
    stumble(), stumble()
    vault.clear("lead")
    assert traps(new_session()) == []
    vault.restore("lead")
    assert traps(new_session()) == [WARNING]
    run_mailbox("rename", "lead", "captain")
    vault.clear("captain")
    assert traps(new_session()) == []


def test_a_program_that_runs_failing_tests_is_a_cure(new_session):
    for session in (new_session(), new_session()):
        fail(session, "pytest", "bash: pytest: command not found")
        fail(session, "poetry run pytest", "The lock file is broken")
        fail(session, "uv run pytest", "FAILED a.py::test_a - wrong total\n1 failed, 3 passed")
    assert traps(new_session()) == [
        "- `pytest` fails here (command not found); `uv run pytest` worked"
    ]


def test_a_set_up_that_the_failed_command_had_too_is_no_cure(stumble, new_session):
    command = "source .venv/bin/activate && pytest"
    stumble(command, "bash: pytest: command not found", "ls")
    stumble(command, "bash: pytest: command not found", command)
    assert traps(new_session()) == []


def test_the_kind_of_an_exception_is_not_enough_and_a_busy_port_may_be_any(session, vault):
    session.start()
    vault.write("builder", "sqlite3.OperationalError: database is locked means xdist is on")
    vault.write("builder", "listen tcp 127.0.0.1:8080: bind: address already in use: stop air")
    assert fail(session, "pytest", "sqlite3.OperationalError: no such table: users") == ""
    busy = "2026/04/13 10:00:00 listen tcp 0.0.0.0:9090: bind: address already in use"
    assert "stop air" in fail(session, "go run .", busy)
