import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import MAILBOX, REPOSITORY, put, skip_on_windows, symlink


@pytest.fixture
def script(tmp_path):
    shutil.copytree(REPOSITORY / "skill", tmp_path / "my skills/mailbox")
    return tmp_path / "my skills/mailbox/scripts/mailbox.sh"


def run(script, *arguments, path=(), **options):
    """With a PATH that holds `dirname` and the given folders only."""
    skip_on_windows("sh scripts")
    tools = script.parents[3] / "tools"
    if not tools.exists():
        tools.mkdir()
        (tools / "dirname").symlink_to(shutil.which("dirname"))
    env = {"PATH": ":".join(map(str, [tools, *path])), "HOME": str(Path.home())}
    command = [shutil.which("bash"), script, *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, **options)


def test_the_script_passes_arguments_input_and_status_on(script, vault):
    path = [Path(MAILBOX).parent]
    assert run(script, "write", "scout", "it's $5 *", "-", input="`x`", path=path).returncode == 0
    (found,) = vault.read("scout").findings
    assert (found.subject, found.body) == ("it's $5 *", "`x`")
    assert run(script, "read", "nobody", path=path).returncode == 1


def test_the_script_finds_the_program_that_install_noted(script, project):
    put(script.with_name("python-path"), sys.executable + "\n")
    assert run(script, "load", "scout").stdout == "No previous context for scout.\n"


def test_without_the_program_the_script_says_how_to_install_it(script, tmp_path):
    (tmp_path / "bin").mkdir()
    symlink(tmp_path / "bin/mailbox", script)
    done = run(script, "load", "scout", path=[tmp_path / "bin"])
    assert (done.returncode, done.stdout) == (1, "") and "pipx install" in done.stderr


def test_the_skill_keeps_to_the_open_format_and_avoids_the_hosts_traps():
    _, front_matter, body = (REPOSITORY / "skill/SKILL.md").read_text().split("---\n", 2)
    fields = yaml.safe_load(front_matter)
    assert set(fields) <= {"name", "description", "license", "compatibility", "allowed-tools"}
    assert fields["name"] == "mailbox" and len(fields["description"]) <= 1024
    assert "$ARGUMENTS" in body and "!`" not in body and "$0" not in body and "$1" not in body
