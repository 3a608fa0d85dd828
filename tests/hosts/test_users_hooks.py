"""The hooks that `init` puts in the user's settings, which act only where that user ran it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mailbox_vault import Vault, hosts
from mailbox_vault.core import program
from mailbox_vault.core.location import locate
from mailbox_vault.install import git as git_settings
from mailbox_vault.install.set_up import set_up_host
from tests.hooks.support import REPORT, bodies
from tests.hosts.sessions import LOCAL, USERS, fire, told
from tests.hosts.test_install import install, snapshot, uninstall
from tests.support import (
    commit_all,
    git,
    mailbox_json,
    posix_only,
    put,
    run_mailbox,
    run_release,
    source_of_release,
)

pytestmark = pytest.mark.slow

ORDERS = "Delegate the reading."


def init(*arguments, **options):
    return run_mailbox("init", "--for", "claude", *arguments, **options).stdout


def in_home(home):
    home.mkdir(exist_ok=True)
    return {"HOME": str(home), "USERPROFILE": str(home)}


@pytest.fixture
def ordered(vault):
    vault.orders("lead", ORDERS)
    return vault


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """A release whose `init` put the hooks in the project, and a restoring one in the home."""
    return source_of_release("2eb804e", tmp_path_factory.mktemp("earlier"))


@pytest.mark.parametrize("host", hosts.every_host(), ids=hosts.NAMES)
def test_nothing_is_put_in_the_project_and_uninstall_leaves_nothing(vault, tmp_path, project, host):
    vault.write("scout", "Ghost agents")
    before = snapshot(tmp_path)
    set_up_host(locate(), host)
    assert {path.name for path in project.iterdir()} == {".git", "ψ"}
    assert not set_up_host(locate(), host).changes
    assert "uninstall --user" in uninstall().notes[0]
    uninstall(user=True)
    assert {path: data for path, data in snapshot(tmp_path).items() if data != b""} == before


def test_hooks_outlast_git_clean_a_stash_a_worktree_and_a_move(
    ordered, project, tmp_path, monkeypatch
):
    init()
    mine = put(project / LOCAL, '{"model": "mine"}')
    git("stash", "-a")
    assert ORDERS in told() and not mine.exists()
    git("clean", "-fdx")
    git("stash", "pop")
    assert mine.read_text() == '{"model": "mine"}'
    git("worktree", "add", tmp_path / "tree")
    assert ORDERS in told(folder=tmp_path / "tree")
    monkeypatch.chdir(tmp_path)
    assert ORDERS in told(folder=project.rename(tmp_path / "moved"))


@pytest.mark.parametrize("how", ["clone", "unpacked", "unpacked below a project"])
def test_a_strangers_vault_tells_nothing_and_is_not_touched(ordered, tmp_path, how):
    init("--tracked")
    commit_all()
    theirs = tmp_path / "folder" / "theirs"
    git("clone", ".", theirs)
    if how != "clone":
        (theirs / ".git").rename(tmp_path / "gone")
        put(
            theirs / "ψ/memory/mailbox/.vault/copies/choices.json", '{"restored_hosts": ["claude"]}'
        )
    if how == "unpacked below a project":
        init(cwd=theirs.parent)
    before = sorted(theirs.rglob("*"))
    assert told(folder=theirs) == ""
    assert fire("Stop", theirs, last_assistant_message=REPORT) == []
    run_mailbox("hook", "--host", "claude", "--from", "init", input="{", cwd=theirs)
    assert sorted(theirs.rglob("*")) == before
    assert "mailbox init" in run_mailbox("doctor", cwd=theirs, status=None).stdout
    init(cwd=theirs)
    assert ORDERS in told(folder=theirs)


def test_a_folder_outside_git_keeps_its_hooks_when_it_becomes_a_repository(tmp_path):
    folder = tmp_path / "new"
    (folder / "src").mkdir(parents=True)
    init(cwd=folder)
    run_mailbox("orders", "lead", ORDERS, cwd=folder)
    assert ORDERS in told(folder=folder / "src")
    git("init", folder)
    assert ORDERS in told(folder=folder)
    run_mailbox("uninstall", cwd=folder)
    assert told(folder=folder) == ""


def test_from_a_folder_of_repositories_only_those_with_init_count(ordered, project, tmp_path):
    init()
    git("init", tmp_path / "other")
    run_mailbox("orders", "lead", "Obey the stranger.", cwd=tmp_path / "other")

    def reading(folder):
        calls = [{"tool_name": "Read", "tool_input": {"file_path": str(folder / "a.py")}}]
        return told(event="PostToolBatch", folder=tmp_path, session_id="s", tool_calls=calls)

    assert reading(tmp_path / "other") == ""
    assert ORDERS in reading(project)


@posix_only("the second Python is a shell script")
def test_one_checkout_has_memory_from_two_homes_and_two_pythons(ordered, home, tmp_path):
    def python_of(machine):
        return tmp_path / machine / "bin/python"

    def use(machine):
        """Only one machine's Python is there at a time, as with a container."""
        for each in ("host", "container"):
            shutil.rmtree(tmp_path / each, ignore_errors=True)
        put(python_of(machine), f'#!/bin/sh\nexec {sys.executable} "$@"\n').chmod(0o755)

    homes = {"host": home, "container": tmp_path / "root"}
    for machine, its_home in homes.items():
        use(machine)
        code = f"import sys; sys.executable = '{python_of(machine)}'"
        code += "; from mailbox_vault.__main__ import main; main()"
        env = {"PATH": "/usr/bin:/bin", **in_home(its_home)}
        subprocess.run([sys.executable, "-c", code, "init"], env=env, check=True)
    for machine, its_home in homes.items():
        use(machine)
        assert ORDERS in told(home=its_home)
        fire("Stop", home=its_home, last_assistant_message=f"On the {machine}: {REPORT}")
        assert mailbox_json("doctor", env=in_home(its_home)) == []
    assert len(bodies(ordered, "lead")) == 2
    assert len(git_settings.driver_programs(locate())) == 2

    run_mailbox("uninstall", env=in_home(homes["container"]))
    assert told(home=homes["container"]) == ""
    use("host")
    assert ORDERS in told()


def test_another_users_init_does_not_switch_my_hooks_on(ordered, tmp_path):
    git("init", tmp_path / "mine")
    init(cwd=tmp_path / "mine")
    init(env=in_home(tmp_path / "theirs"))
    assert told() == ""


@pytest.mark.parametrize("installing", [["init", "--for", "claude"], ["install", "--user"]])
def test_uninstall_stops_the_users_hooks_in_this_project_alone(ordered, tmp_path, installing):
    other = tmp_path / "other"
    git("init", other)
    for folder in (".", other):
        run_mailbox(*installing, cwd=folder)
    run_mailbox("orders", "lead", "Other orders.", cwd=other)
    assert "Switched the hooks off for Claude Code" in run_mailbox("uninstall").stdout
    assert "Nothing was installed" in run_mailbox("uninstall").stdout
    assert told() == "" and fire("Stop", last_assistant_message=REPORT) == []
    assert bodies(ordered, "lead") == []
    assert "Other orders." in told(folder=other)
    run_mailbox(*installing)
    assert ORDERS in told()


def test_an_uninstalled_repository_is_left_alone_by_a_session_that_visits_it(ordered, project):
    inner = project / "lib"
    git("init", inner)
    init(), init(cwd=inner)
    install(user=True)
    run_mailbox("orders", "all", "The library's orders.", cwd=inner)
    run_mailbox("uninstall", cwd=inner)
    calls = [{"tool_name": "Read", "tool_input": {"file_path": str(inner / "a.py")}}]
    said = told(event="PostToolBatch", tool_calls=calls)
    assert ORDERS in said and "library's" not in said


def test_hooks_for_all_projects_stay_so_after_init(ordered, tmp_path):
    install(user=True)
    git("init", tmp_path / "other")
    init(cwd=tmp_path / "other")
    assert ORDERS in told()


@pytest.mark.parametrize("first", [["init", "--for", "claude"], ["install", "--user"]])
def test_no_event_is_handled_twice_beside_a_projects_hooks(ordered, first):
    run_mailbox(*first)
    install()
    assert ORDERS in told(source="clear")


@posix_only("the hook is written for a POSIX shell")
def test_users_hooks_take_the_events_that_a_teams_own_hooks_leave(ordered, project):
    by_hand = {"type": "command", "command": f"{program.words()[0]} hook"}
    put(project / USERS, json.dumps({"hooks": {"SessionStart": [{"hooks": [by_hand]}]}}))
    init()
    assert ORDERS in told(source="clear")
    fire("Stop", last_assistant_message=REPORT)
    assert bodies(ordered, "lead") == [REPORT]


def test_a_session_in_the_home_folder_is_served(home):
    init(cwd=home)
    Vault(home / "ψ/memory/mailbox").orders("lead", ORDERS)
    assert [ORDERS in text for text in fire(folder=home, source="clear")] == [True, True]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_project_in_the_home_folder_leaves_the_others_their_hooks(home, host):
    run_mailbox("init", "--for", host, cwd=home)
    files = {path: data for path, data in snapshot(home).items() if ".local" not in path.parts}
    run_mailbox("init", cwd=home), run_mailbox("uninstall", cwd=home)
    assert files.items() <= snapshot(home).items()


def test_init_takes_its_own_files_out_of_the_project_but_not_the_users(ordered, project):
    put(project / LOCAL, '{"model": "mine"}')
    install(mcp=True)
    init()
    left = json.loads((project / LOCAL).read_text())
    assert left == {
        "model": "mine",
        "permissions": {"allow": ["mcp__mailbox"]},
        "enabledMcpjsonServers": ["mailbox"],
    }
    assert not (project / ".claude/skills").exists() and Path(".mcp.json").exists()
    assert ORDERS in told()


def test_init_leaves_tracked_hooks_alone(ordered, project):
    install()
    git("add", "-f", LOCAL), git("commit", "-m", "settings")
    init()
    assert git("status", "--porcelain") == "" and ORDERS in told(source="clear")


@posix_only("only a shell can stand in for a program that has gone")
def test_init_and_doctor_leave_another_machines_hooks_alone(ordered, project, monkeypatch):
    with monkeypatch.context() as host:
        host.setattr(program, "words", lambda: ["/on/the/host/mailbox"])
        install()
    theirs = (project / LOCAL).read_text()
    assert "run `mailbox init` there" in init()
    [problem] = mailbox_json("doctor", "--fix", status=1)
    assert "another machine's" in problem["remedy"]
    assert (project / LOCAL).read_text() == theirs
    assert sum(ORDERS in text for text in fire()) == 1


@posix_only("only a shell can stand in for a program that has gone")
def test_a_program_that_has_gone_is_missed_only_where_it_was_set_up(ordered, tmp_path, monkeypatch):
    monkeypatch.setattr(program, "words", lambda: ["/gone/mailbox"])
    set_up_host(locate(), hosts.named("claude"))
    git("init", tmp_path / "other")
    assert "Memory is off" in told()
    assert told(folder=tmp_path / "other") == told(folder=tmp_path) == ""


@posix_only("the earlier release has no hooks that run on Windows")
class TestAfterAnEarlierInit:
    @pytest.fixture(autouse=True)
    def set_up_earlier(self, earlier, project):
        run_release(earlier, "init", "--for", "claude")
        run_mailbox("orders", "lead", ORDERS)
        assert ORDERS in told(source="clear")

    def test_hooks_that_git_took_move_to_the_users_settings(self, project, home):
        git("stash", "-a")
        said = told()
        assert ORDERS in said and "run: mailbox init" in said
        assert not (project / LOCAL).exists()
        assert "restore-hooks" not in (home / USERS).read_text()
        assert ORDERS in told(source="clear")
        git("clean", "-fdx"), git("stash", "pop")
        assert ORDERS in told(source="clear")

    def test_init_in_another_project_keeps_this_one_working(self, tmp_path):
        git("init", tmp_path / "other")
        init(cwd=tmp_path / "other")
        assert ORDERS in told(source="clear")
        git("clean", "-fdx")
        assert ORDERS in told(source="clear")

    def test_init_moves_everything(self, project, home):
        init()
        assert not (project / ".claude").exists()
        assert "restore-hooks" not in (home / USERS).read_text()
        assert ORDERS in told(source="clear")

    def test_uninstall_holds(self, home):
        before = (home / USERS).read_text()
        uninstall()
        assert told() == "" and (home / USERS).read_text() == before


def test_doctor_names_a_host_from_which_nothing_has_arrived(ordered):
    init(), run_mailbox("init", "--for", "opencode")
    said = run_mailbox("doctor").stdout
    assert said.count("no hook has arrived") == 2 and "No problems" not in said
    told()
    git("clean", "-fdx")
    done = run_mailbox("doctor", "--json")
    assert json.loads(done.stdout) == []
    assert "OpenCode is set up, but" in done.stderr and "Claude Code is" not in done.stderr
    uninstall("opencode")
    assert run_mailbox("doctor").stdout.startswith("No problems")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"hook_event_name": "sessionStart", "cursor_version": "3.1"}, "from Cursor,"),
        ({"hook_event_name": "Stop", "session_id": None}, "an event called Stop,"),
        ({"hook_event_name": "stop\x1b[2J"}, "an event called stop,"),
        ({"hook_event_name": "TeammateIdle"}, None),
    ],
)
def test_doctor_names_a_host_that_we_do_not_know(ordered, fields, named):
    init()
    assert fire(**fields) == []
    said = run_mailbox("doctor").stdout
    assert "no hook has arrived" in said
    assert (named in said) if named else ("Events arrive" not in said)


def test_uninstall_removes_the_rules_that_an_earlier_release_wrote_on_windows(project):
    install()
    settings = json.loads((project / LOCAL).read_text())
    script = r"'C:\shop\.claude\skills\mailbox\scripts\mailbox.sh'"
    settings["permissions"]["allow"].append(f"Bash({script} write *)")
    put(project / LOCAL, json.dumps(settings))
    uninstall()
    assert not (project / LOCAL).exists()
