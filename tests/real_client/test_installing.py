"""The ways to get the program: Claude Code's plugin, `uv tool install` and `pipx install`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real_client.model import bash, say, spawn
from tests.support import REPOSITORY, git, put, run_mailbox

pytestmark = pytest.mark.real_client

FACT = "The retry queue drops jobs when Redis restarts."
REAL_ENVIRONMENT = dict(os.environ)
"""With the real HOME, in which pip may be told where its index is."""


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "-q", *arguments]
    subprocess.run(command, env=REAL_ENVIRONMENT, check=True)


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository of the files that git tracks, as they are now."""
    folder = tmp_path_factory.mktemp("clone")
    for file in git("ls-files", "-z", cwd=REPOSITORY).strip("\0").split("\0"):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / file, folder / file)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "-A"], [*author, "commit", "-m", "all"]):
        git(*command, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def offline_index(tmp_path_factory, clone):
    """Settings with which the installers find all that we depend on, without a network."""
    wheels = tmp_path_factory.mktemp("wheels")
    pip("download", "--dest", wheels, f"{clone}[server]", "hatchling", "pip")
    found = {"PIP_FIND_LINKS": str(wheels), "UV_FIND_LINKS": str(wheels)}
    return {**found, "PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "UV_PYTHON": sys.executable}


@pytest.fixture(scope="session")
def installers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installers")
    pip("install", "--target", folder, "uv==0.13.15", "pipx==1.21.8")
    return folder


@pytest.mark.parametrize("source", ["{}", "git+file://{}"], ids=["clone", "git URL"])
@pytest.mark.parametrize("installer", ["uv tool", "pipx"])
def test_installer_gives_a_program_that_sets_a_project_up(
    installers, offline_index, clone, home, project, installer, source
):
    env = {
        **os.environ,
        **offline_index,
        "PYTHONPATH": str(installers),
        "PIPX_DEFAULT_BACKEND": "pip",
    }
    command = [sys.executable, "-m", *installer.split(), "install", source.format(clone)]
    subprocess.run(command, env=env, check=True)
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    for arguments in (["init"], ["orders", "lead", "Delegate."]):
        subprocess.run([home / ".local/bin/mailbox", *arguments], env=bare, check=True)
    settings = json.loads((home / ".claude/settings.json").read_text())
    hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    assert hook.startswith(str(home))
    assert "Delegate." in subprocess.check_output(
        hook, shell=True, input=event, env=bare, text=True
    )
    assert git("status", "--porcelain") == ""


def test_plugin_sets_itself_up_in_the_cache_and_does_not_double_an_installation(
    claude, offline_index, clone, vault, tmp_path
):
    claude.define_agent("scout")
    run_mailbox("install")
    earlier = Path(".claude/settings.local.json").read_text()
    run_mailbox("uninstall")
    shutil.rmtree("ψ")
    # A plugin from a git URL is run from the cache, where one from a folder is run in place.
    url = "https://example.invalid/mailbox-vault.git"
    git(
        "config",
        "--global",
        f"url.file://{shutil.copytree(clone, tmp_path / 'far')}.insteadOf",
        url,
    )
    python = put(tmp_path / "bin/python3", f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    claude.env |= {**offline_index, "PATH": f"{python.parent}:{claude.env['PATH']}"}
    claude.run("plugin", "validate", "--strict", clone)
    claude.run("plugin", "marketplace", "add", url)
    claude.run("plugin", "install", "mailbox@mailbox-vault")
    shutil.rmtree(tmp_path / "far")

    def follow_the_skill(_):
        script = re.search(r"`([^`\n]*/scripts/mailbox\.sh) ", claude.model.heard())[1]
        assert "/plugins/cache/" in script
        return bash(f"{script} init")

    claude.model.script = {"main": [follow_the_skill]}
    claude.ask("/mailbox init")
    assert vault.path.is_dir(), claude.model.heard()
    assert "hooks" not in json.loads((claude.home / ".claude/settings.json").read_text())

    def run_scout(part, *replies):
        claude.model.requests.clear()
        scout = spawn(part, subagent_type="scout", run_in_background=False)
        claude.model.script = {"main": [scout], part: list(replies)}
        claude.ask("go")
        return claude.model.heard(part, 0)

    run_scout("one", bash("mailbox write scout 'Without a prompt'"), say(FACT))
    told = run_scout("two")
    assert FACT in told and "Without a prompt" in told
    put(Path(".claude/settings.local.json"), earlier)
    assert run_scout("three").count("Your mailbox is scout") == 1
