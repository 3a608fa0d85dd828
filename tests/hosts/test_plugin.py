"""The plugin's scripts on their own. `tests/real_client` installs it in Claude Code."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import mailbox_vault
from mailbox_vault import hosts
from tests.support import MAILBOX, REPOSITORY, git, put, run_mailbox, skip_on_windows

DATA = ".claude/plugins/data/mailbox-mailbox-vault"


def script(path, text):
    skip_on_windows("sh scripts")
    put(path, f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.fixture
def hook(project, home, tmp_path):
    """Runs the plugin's hook on a machine whose every Python is too old."""
    for name in ("python3", "python", "py", *(f"python3.{minor}" for minor in range(11, 16))):
        script(tmp_path / "bin" / name, "exit 1")

    def run(*arguments, folder=project):
        env = {
            "HOME": str(home),
            "PATH": f"{tmp_path}/bin:/usr/bin:/bin",
            "CLAUDE_PROJECT_DIR": str(folder),
        }
        command = ["sh", REPOSITORY / "plugin/hook.sh", *arguments]
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": str(uuid.uuid4())})
        return subprocess.check_output(
            command, env=env, input=event, stderr=subprocess.STDOUT, text=True
        )

    return run


def test_plugin_hooks_the_events_that_install_does():
    hooks, host = (
        json.loads((REPOSITORY / "plugin/hooks.json").read_text())["hooks"],
        hosts.named("claude"),
    )
    matchers = {event: group.get("matcher") for event, [group] in hooks.items()}
    assert matchers == {event: host.matchers.get(event) for event in host.kinds}


def test_user_is_told_at_the_start_that_python_is_too_old(hook):
    assert "Python 3.11 or later" in json.loads(hook("start"))["systemMessage"]
    assert hook() == ""


def test_manifest_has_the_programs_version():
    """Claude Code fetches a newer plugin only when this changes."""
    manifest = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text())
    assert manifest["version"] == mailbox_vault.__version__


@pytest.fixture
def with_program(home):
    for name, program in (("python", sys.executable), ("mailbox", MAILBOX)):
        script(home / DATA / "venv/bin" / name, f'exec {program} "$@"')


@pytest.mark.parametrize("installing", [["install"], ["install", "--user"], ["init"]])
def test_plugin_stands_back_where_hooks_are_installed(
    hook, with_program, vault, tmp_path, installing
):
    vault.orders("lead", "Delegate.")
    git("worktree", "add", tmp_path / "tree")
    assert "Delegate." in hook("start") and "Delegate." in hook(folder=tmp_path / "tree")
    run_mailbox(*installing, "--for", "claude")
    assert hook("start") == hook(folder=tmp_path / "tree") == ""


def test_plugin_works_where_the_users_hooks_are_not_on_until_uninstall(
    hook, with_program, home, vault, tmp_path
):
    git("init", tmp_path / "other")
    run_mailbox("init", "--for", "claude", cwd=tmp_path / "other")
    settings = json.loads((home / ".claude/settings.json").read_text())
    put(Path(".claude/settings.json"), '{"enabledPlugins": {"mailbox@mailbox-vault": true}}')
    vault.orders("lead", "Delegate.")
    assert "Delegate." in hook()
    run_mailbox("uninstall")
    assert hook() == ""
    run_mailbox("init", "--for", "claude")  # which must leave the other project its hooks
    assert json.loads((home / ".claude/settings.json").read_text()) == settings


def test_program_is_set_up_although_the_servers_libraries_will_not_install(tmp_path):
    log = tmp_path / "pip.log"
    script(tmp_path / "data/venv/bin/mailbox", "")
    script(
        tmp_path / "data/venv/bin/python", f'echo "$@" >>{log}; case $* in *server*) exit 1; esac'
    )
    command = [sys.executable, "-I", REPOSITORY / "plugin/set_up.py", REPOSITORY, tmp_path / "data"]
    for _ in range(2):
        assert subprocess.check_output(command) == b""
    without, with_servers = log.read_text().splitlines()
    assert without.endswith(str(REPOSITORY)) and with_servers.endswith("[server]")
