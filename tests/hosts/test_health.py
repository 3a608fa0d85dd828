import json
import re
import shutil

import pytest

from mailbox_vault import hosts
from mailbox_vault.core import program
from mailbox_vault.core.location import locate
from mailbox_vault.hooks import failures
from mailbox_vault.install import doctor, skill
from mailbox_vault.install.set_up import set_up_host
from tests.hosts.test_install import LOCAL, install
from tests.support import IS_WINDOWS, git, put


def kinds():
    return [problem.kind for problem in doctor.problems(locate())]


def fixed():
    return {problem.kind: problem.fixed for problem in doctor.fix(locate())}


def test_vault_used_only_from_scripts_is_healthy_until_it_is_committed(vault):
    vault.write("scout", "Ghost agents")
    assert kinds() == []
    git("add", "-A")
    assert fixed() == {"merge-driver": True}
    assert kinds() == []


def test_project_that_uses_a_host_is_told_to_install_and_is_not_entered_unasked(vault, project):
    vault.write("scout", "Ghost agents")
    (project / ".gemini").mkdir()
    [problem] = doctor.fix(locate())
    assert (problem.remedy, problem.fixed) == ("Run: mailbox init --for gemini", False)
    install("gemini", user=True)
    assert kinds() == []


def test_program_that_has_moved_is_found_and_replaced(root, tmp_path, monkeypatch):
    root.mkdir(parents=True)
    orphan = put(tmp_path / "mailbox", "#!/gone/python\n")
    orphan.chmod(0o755)
    with monkeypatch.context() as earlier:
        earlier.setattr(program, "words", lambda: [str(orphan)])
        set_up_host(locate(), hosts.named("claude"))
    skill = {"skill-stale": True} if IS_WINDOWS else {}  # where it names the program
    assert fixed() == {"hook-program-gone": True, "merge-driver": True} | skill
    assert kinds() == []


def test_missing_event_is_put_back_but_hooks_all_removed_are_not(project):
    install()
    settings = json.loads((project / LOCAL).read_text())
    del settings["hooks"]["SubagentStop"]
    put(project / LOCAL, json.dumps(settings))
    assert fixed() == {"hooks-missing": True}
    assert kinds() == []
    (project / LOCAL).unlink()
    assert fixed() == {"hooks-missing": False}


def test_skill_of_another_release_is_updated(project, tmp_path, monkeypatch):
    shutil.copytree(skill._SOURCE, tmp_path / "old")
    put(tmp_path / "old" / "SKILL.md", "older text")
    with monkeypatch.context() as earlier:
        earlier.setattr(skill, "_SOURCE", tmp_path / "old")
        install()
    assert fixed() == {"skill-stale": True}
    assert kinds() == []
    assert {path.name for path in (project / ".claude").iterdir()} == {"skills", LOCAL[8:]}


def test_disabled_hooks_and_broken_settings_are_named(project, home):
    install()
    put(home / ".claude/settings.json", '{"disableAllHooks": true}')
    assert kinds() == ["hooks-disabled"]
    put(project / LOCAL, (project / LOCAL).read_text() + ",")
    assert kinds() == ["settings"]


def test_only_recent_failures_count(project, root):
    install()
    put(root / ".vault" / "hook.log", "2020-01-01T00:00:00Z Stop: long ago\n")
    assert kinds() == []
    failures.log(locate(), "Stop", OSError("the disk is full"))
    [problem] = doctor.problems(locate())
    assert "1 failure" in problem.message and "the disk is full" in problem.message


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // for now'),
    ],
)
def test_hooks_that_are_switched_off_are_named(project, home, host, file, text):
    install(host)
    put(home / file, text)
    assert kinds() == ["hooks-disabled"]


@pytest.mark.parametrize(
    ("host", "file", "form"),
    [
        ("gemini", ".gemini/trustedFolders.json", '{%s: "TRUST_FOLDER"}'),
        ("copilot", ".copilot/config.json", '// Managed.\n{"trustedFolders": [%s]}'),
    ],
)
def test_folder_that_the_host_does_not_trust_is_named(project, home, host, file, form):
    install(host)
    put(home / file, form % json.dumps(str(project)[:-1]))
    assert kinds() == ["hooks-unapproved"]
    put(home / file, form % json.dumps(str(project.parent)))
    assert kinds() == []


def test_codex_hooks_need_approval(project, home):
    install("codex")
    assert kinds() == ["hooks-unapproved"]
    hooks = project / ".codex/hooks.json"
    events = "session_start subagent_start user_prompt_submit post_tool_use subagent_stop stop"
    table = "[hooks.state.'{}:{}:0:0']\ntrusted_hash = 'sha256:1'\n"
    approvals = "".join(table.format(hooks, event) for event in [*events.split(), "session_end"])
    config = put(home / ".codex/config.toml", approvals + "enabled = false\n")
    assert kinds() == ["hooks-unapproved"]
    put(config, approvals)
    assert kinds() == []


def test_hooks_of_the_first_release_are_replaced(project):
    install()
    text = (project / LOCAL).read_text()
    put(project / LOCAL, re.sub(r'echo .*"', 'true"', text.replace(" --host claude", "")))
    assert kinds() == []  # they go on working
    install()
    assert (project / LOCAL).read_text() == text
