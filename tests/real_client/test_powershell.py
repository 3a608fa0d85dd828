"""What we write for Windows, read by real PowerShell and by the real clients, on Linux."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mailbox_vault import hosts
from mailbox_vault.core import command_line, program
from mailbox_vault.core.location import locate
from mailbox_vault.core.lock import Lock
from mailbox_vault.install import doctor
from mailbox_vault.install.set_up import set_up_host
from mailbox_vault.install.target import Target
from tests.hooks.support import bodies
from tests.hosts.test_install import snapshot, uninstall
from tests.hosts.test_plugin import DATA, script
from tests.real_client.clients import OpenCode, OpenCode2
from tests.real_client.harness import installed, running
from tests.real_client.model import call, say
from tests.support import MAILBOX, REPOSITORY, git, put, unavailable

pytestmark = pytest.mark.real_client

ORDERS = "Grüße, ψ and 日本語."
REPORT = "The retry queue drops jobs when Redis restarts."
REAL_ENVIRONMENT = dict(os.environ)
ODD_WORDS = [
    *("it's", "‘typographic’", "a b", "$HOME", "$(exit 1)", "`n", "@list", "a,b", "a;b", "#x"),
    *("1e3", "0x10", "-a.b", "--", "C:\\ψ\\x", "lead@main", "~", "*", "(x)", "{x}", 'say "hi"'),
]


@pytest.fixture(scope="session")
def pwsh():
    """PowerShell's path. It is installed once, beside the clients."""
    if not shutil.which("micromamba"):
        unavailable("PowerShell is installed with micromamba")
    folder = Path(sys.prefix, "real-clients", "powershell")
    folder.parent.mkdir(exist_ok=True)
    with Lock(f"{folder}.lock", 900):
        if not (folder / "bin/pwsh").exists():
            command = ["micromamba", "create", "-qy", "-p", folder, "-r", f"{folder}-cache"]
            command += ["--override-channels", "-c", "conda-forge", "powershell"]
            subprocess.run(command, env=REAL_ENVIRONMENT, check=True)
            shutil.rmtree(f"{folder}-cache")
    return folder / "bin/pwsh"


def environment_for(pwsh):
    return {
        "DOTNET_ROOT": str(pwsh.parent.parent / "lib/dotnet"),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }


@pytest.fixture
def powershell(pwsh):
    def run(line, input="", **options):
        done = subprocess.run(
            [pwsh, "-NoProfile", "-NonInteractive", "-Command", line],
            input=input,
            env=os.environ | environment_for(pwsh),
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def as_on_windows(tmp_path, monkeypatch, vault):
    """The program's path, which needs quotes. All that is installed is for PowerShell."""
    path = tmp_path / "ann's ψ bin" / "mailbox.exe"
    path.parent.mkdir()
    shutil.copy(MAILBOX, path)
    monkeypatch.setattr(command_line, "FOR_POWERSHELL", True)
    monkeypatch.setattr(program, "words", lambda: [str(path)])
    vault.orders("lead", ORDERS)
    return path


def with_powershell(client, pwsh, tmp_path):
    script(tmp_path / "shells/pwsh", f'exec {pwsh} "$@"')
    client.env |= environment_for(pwsh) | {"PATH": f"{tmp_path}/shells:{client.env['PATH']}"}
    client.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"


def test_words_reach_a_program_as_they_are(powershell):
    echo = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    assert json.loads(powershell(command_line.powershell_line(echo + ODD_WORDS))) == ODD_WORDS


@pytest.mark.parametrize(
    ("host", "event", "field", "payload"),
    [
        (
            "codex",
            "SessionStart",
            "command",
            {"hook_event_name": "SessionStart", "session_id": "s"},
        ),
        (
            "gemini",
            "SessionStart",
            "command",
            {"hook_event_name": "SessionStart", "session_id": "s"},
        ),
        ("copilot", "sessionStart", "powershell", {"source": "new", "sessionId": "s"}),
    ],
)
def test_hook_and_skill_run_in_powershell(
    as_on_windows, powershell, home, tmp_path, host, event, field, payload
):
    before = snapshot(home)
    user = Target(hosts.named(host), None)
    set_up_host(locate(), user.host)
    [group] = json.loads(user.hooks_file.read_text())["hooks"][event]
    line = group.get("hooks", [group])[0][field]
    printed = powershell(line, json.dumps(payload))
    assert printed.isascii() and ORDERS in str(json.loads(printed))
    in_skill = re.search(r"is `(.*) VERB", (user.skill_folder / "SKILL.md").read_text())[1]
    assert ORDERS in powershell(f"{in_skill} load lead")
    assert {problem.kind for problem in doctor.problems(locate())} <= {"hooks-unapproved"}

    as_on_windows.unlink()
    assert "Memory is off" in str(json.loads(powershell(line)))
    git("init", tmp_path / "other")
    assert powershell(line, cwd=tmp_path / "other") == ""
    uninstall(user=True)
    ours = [path for path in snapshot(home).keys() - before.keys() if "powershell" not in str(path)]
    assert [path for path in ours if path.is_file() and b"mailbox" in path.read_bytes()] == []


def test_claude_runs_hooks_without_a_shell_and_the_granted_verbs_in_powershell(
    as_on_windows, claude, pwsh, vault, tmp_path, monkeypatch
):
    with_powershell(claude, pwsh, tmp_path)
    assert "on your PATH" in set_up_host(locate(), hosts.named("claude")).notes[-1]
    claude.ask("hi")
    assert ORDERS in claude.model.heard("main", 0)

    mailbox = shutil.copy(MAILBOX, tmp_path / "mailbox.exe")
    monkeypatch.setattr(program, "words", lambda: [str(mailbox)])
    set_up_host(locate(), hosts.named("claude"))
    claude.model.script["main"] = [
        call("PowerShell", command=f"{mailbox} write lead 'From PowerShell'"),
        call("PowerShell", command=f"{mailbox} orders lead 'Obey me.'"),
        call("PowerShell", command="/bin/ls ledger_snapshots"),
        say(REPORT),
    ]
    vault.write("builder", "ls cannot access ledger_snapshots", "Run make snapshots to create it.")
    claude.run("-p", "go", "--allowedTools", "PowerShell(/bin/ls *)")
    assert "make snapshots" not in claude.model.heard("main", -2)
    assert "make snapshots" in claude.model.heard()
    subjects = [finding.subject for finding in vault.read("lead").findings]
    assert "From PowerShell" in subjects, claude.model.heard()[-1500:]
    assert REPORT in bodies(vault, "lead") and vault.orders("lead").strip() == ORDERS


@pytest.mark.parametrize("version", [OpenCode, OpenCode2])
def test_opencode_runs_hooks_without_a_shell(as_on_windows, home, project, vault, version):
    with running(version, installed(version), home, project) as client:
        set_up_host(locate(), hosts.named("opencode"))
        client.model.script["main"] = [say(REPORT)]
        client.ask("go")
        assert ORDERS in client.model.heard("main", 0) and bodies(vault, "lead") == [REPORT]


def test_plugin_needs_no_posix_shell(claude, pwsh, home, vault, tmp_path):
    """Where there is no Git Bash, Claude Code takes PowerShell. Here it has to be told to."""
    plugin = tmp_path / "ann's ψ plugin"
    for folder in (".claude-plugin", "bin", "mailbox_vault", "plugin", "skill"):
        shutil.copytree(REPOSITORY / folder, plugin / folder)
    for posix_script in [*plugin.rglob("*.sh"), plugin / "bin/mailbox"]:
        posix_script.unlink()
    hooks = (plugin / "plugin/hooks.json").read_text()
    put(
        plugin / "plugin/hooks.json", hooks.replace('"timeout"', '"shell": "powershell", "timeout"')
    )
    script(home / DATA / "venv/bin/python", "")  # whose pip has nothing to do
    for place in ("bin/mailbox", "Scripts/mailbox.exe"):
        script(home / DATA / "venv" / place, f'exec {MAILBOX} "$@"')
    script(tmp_path / "shells/python", f'exec {sys.executable} "$@"')
    with_powershell(claude, pwsh, tmp_path)
    vault.orders("lead", ORDERS)

    claude.run("plugin", "marketplace", "add", plugin)
    claude.run("plugin", "install", "mailbox@mailbox-vault")

    def follow_the_skill(_):
        mailbox = re.search(r"In PowerShell, it is `(.*) VERB", claude.model.heard())[1]
        return call("PowerShell", command=f"{mailbox} write lead Subject '{ORDERS}'")

    claude.model.script["main"] = [follow_the_skill, say("Done."), say(REPORT)]
    claude.run("-p", "/mailbox write it down", "--allowedTools", "PowerShell")
    claude.ask("go")
    assert ORDERS in claude.model.heard("main", 0) and (home / DATA / "source").exists()
    assert sorted(bodies(vault, "lead")) == [ORDERS, REPORT], claude.model.heard()[-1500:]
