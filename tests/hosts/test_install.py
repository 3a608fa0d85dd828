import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from mailbox_vault import MailboxError, hosts
from mailbox_vault.core import program
from mailbox_vault.core.location import locate
from mailbox_vault.install import install as installing
from mailbox_vault.install import uninstall as uninstalling
from mailbox_vault.install.set_up import present_hosts
from mailbox_vault.install.target import target_of
from tests.hosts.sessions import run_entry
from tests.support import (
    IS_WINDOWS,
    MAILBOX,
    git,
    mailbox_json,
    posix_only,
    put,
    python_program,
    run_mailbox,
    symlink,
)

LOCAL = ".claude/settings.local.json"
SCRIPT = ".claude/skills/mailbox/scripts/mailbox.sh"
BY_HAND = "uv run mailbox hook 2>/dev/null || true"
THEIRS = {
    "model": "café",
    "permissions": {
        "allow": ["Bash(ls *)", "Bash(uv run mailbox write *)"],
        "deny": ["Read(.env)"],
    },
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": BY_HAND}]}]},
}


def install(host="claude", *, user=False, mcp=False):
    target = target_of(hosts.named(host), locate(), user=user)
    return installing.install(locate(), target, mcp=mcp, vault=None)


def uninstall(host=None, *, user=False):
    return uninstalling.uninstall(locate(), host and hosts.named(host), user=user)


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if "ψ" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def first_hook(file):
    return json.loads(Path(file).read_text())["hooks"]["SessionStart"][-1]["hooks"][0]


def bare_environment():
    if IS_WINDOWS:  # whose programs do not start without some of its variables
        return {**os.environ, "PATH": os.path.dirname(shutil.which("git"))}
    return {"PATH": "/usr/bin:/bin"}


def start_session(entry):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    return run_entry(entry, input=event, text=True, env=bare_environment(), check=True)


@pytest.mark.parametrize("rest", ["/v && /bin/chime", "'/v' && '/bin/chime'", "/it's"])
def test_hook_that_a_person_added_to_is_theirs(project, rest):
    command = f"/opt/bin/mailbox hook --vault {rest} 2>/dev/null || true"
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
    file = put(project / LOCAL, json.dumps(theirs))
    install()
    uninstall()
    assert json.loads(file.read_text()) == theirs


def test_repeated_key_is_refused_rather_than_dropped(project):
    text = '{"env": {"A": "1"}, "model": "x", "env": {"B": "2"}}'
    file = put(project / LOCAL, text)
    with pytest.raises(MailboxError, match='"env" is given twice'):
        install()
    assert file.read_text() == text


def test_install_says_what_it_changed_and_can_be_repeated(mailbox, project, root):
    said = mailbox("install").stdout
    for thing in (root, "merge driver", Path(".claude/skills/mailbox"), Path(LOCAL), "team-agents"):
        assert str(thing) in said
    assert git("status", "--porcelain") == ""
    before = snapshot(project)
    assert mailbox_json("install")["changes"] == []
    assert snapshot(project) == before


@pytest.mark.parametrize("user", [False, True])
@pytest.mark.parametrize("host", hosts.NAMES)
def test_uninstall_undoes_install_and_keeps_memory(vault, tmp_path, host, user):
    vault.write("scout", "Ghost agents")
    before = snapshot(tmp_path)
    assert install(host, user=user, mcp=True).changes
    assert not install(host, user=user).changes
    uninstall(user=user), uninstall()
    after = snapshot(tmp_path)
    assert {path: data for path, data in after.items() if data != b""} == before
    assert "Ghost agents" in vault.load("scout")
    assert not uninstall(user=user).changes


def test_other_settings_come_back_byte_for_byte(project):
    text = (json.dumps(THEIRS, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n")
    file = put(project / LOCAL, text)
    install()
    assert json.loads(file.read_text())["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    uninstall()
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_in_another_encoding_are_kept(project, encoding):
    file = put(project / LOCAL, json.dumps(THEIRS, ensure_ascii=False).encode(encoding))
    install(), uninstall()
    assert json.loads(file.read_text()) == THEIRS


def test_hook_that_shares_our_group_is_kept(project):
    install()
    settings = json.loads((project / LOCAL).read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    put(project / LOCAL, json.dumps(settings))
    install(), uninstall()
    left = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    assert json.loads((project / LOCAL).read_text()) == left


@pytest.mark.parametrize(
    ("host", "file", "text", "cause"),
    [
        ("claude", LOCAL, '{\n"a": 1,\nb}', "line 3"),
        ("claude", LOCAL, "[]", "JSON object"),
        ("claude", LOCAL, '{"hooks": {"Stop": "x"}}', '"hooks.Stop" is not a list'),
        ("claude", ".mcp.json", '{"mcpServers": {"mailbox": {"command": "x"}}}', "another MCP"),
        ("gemini", ".gemini/settings.json", "// mine\n{,}", "line 2"),
        ("claude", LOCAL, "// mine\n{}", "line 1"),
        ("opencode", ".opencode/plugins/mailbox.js", "// mine", "another plugin"),
        ("codex", ".codex/config.toml", "model = ", "TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "not an object"),
    ],
)
def test_unusable_settings_are_refused_before_any_change(project, root, host, file, text, cause):
    put(project / file, text)
    before = snapshot(project)
    with pytest.raises(MailboxError, match=f"{re.escape(str(Path(file)))}: .*{cause}"):
        install(host, mcp=True)
    assert snapshot(project) == before and not root.exists()


def test_script_and_hook_work_without_the_path(vault, project):
    install()
    vault.orders("lead", "Delegate.")
    assert "Delegate." in start_session(first_hook(LOCAL)).stdout
    if not IS_WINDOWS:
        command = [project / SCRIPT, "load", "lead"]
        assert b"Delegate." in subprocess.check_output(command, env=bare_environment())


@posix_only("only a shell can stand in for a program that has gone")
def test_user_is_told_once_the_program_is_gone_and_the_hooks_are_replaced(project, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(program, "words", lambda: ["/gone/it's here/mailbox"])
        install(mcp=True)
    done = start_session(first_hook(LOCAL))
    assert "mailbox doctor --fix" in json.loads(done.stdout)["systemMessage"] and not done.stderr
    step = json.loads((project / LOCAL).read_text())["hooks"]["PostToolBatch"][0]["hooks"][0]
    assert start_session(step).stdout == ""
    install()
    assert "/gone" not in (project / LOCAL).read_text() + (project / ".mcp.json").read_text()


def test_python_without_the_command_beside_it_runs_the_module(vault, tmp_path, monkeypatch):
    code = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))"
    python = python_program(tmp_path / "bin" / "python", code)
    monkeypatch.setattr(sys, "executable", str(python))
    install()
    assert "Your mailbox is lead" in start_session(first_hook(LOCAL)).stdout
    uninstall()
    assert not Path(".claude").exists()


@posix_only("sh scripts")
def test_user_install_backs_up_the_old_script_and_uninstall_restores_it(project, home, root):
    put(home / SCRIPT, "the old script")
    assert "mailbox-skill-backup" in run_mailbox("install", "--user").stdout
    assert not root.exists()
    subprocess.run(
        ["bash", home / SCRIPT, "archive", "scout", "alpha"], env=bare_environment(), check=True
    )
    assert list(root.glob("scout/*_session-end.md"))
    assert "team-agents" not in run_mailbox("install").stdout
    install(user=True), uninstall(user=True)
    assert [path.read_text() for path in home.glob(".claude/**/*.sh")] == ["the old script"]


def test_edited_skill_is_set_aside_and_a_linked_one_is_not_written_through(project, tmp_path):
    source = put(tmp_path / "source" / "SKILL.md", "theirs")
    (project / ".claude/skills").mkdir(parents=True)
    symlink(project / ".claude/skills/mailbox", source.parent)
    install()
    put(project / ".claude/skills/mailbox/SKILL.md", "my edit")
    uninstall()
    assert (project / ".claude/mailbox-skill-edited/SKILL.md").read_text() == "my edit"
    assert (project / ".claude/skills/mailbox").resolve() == source.parent
    assert list(source.parent.iterdir()) == [source]


def test_install_from_a_worktree_outlives_it(project, tmp_path, monkeypatch):
    git("worktree", "add", tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree")
    install()
    assert (project / LOCAL).exists()


def test_named_vault_reaches_hooks_and_agents(project, root, tmp_path):
    other = tmp_path / "other project"
    git("init", other)
    named = other / "ψ/memory/mailbox"
    run_mailbox("install", "--vault", named)
    put(named / "lead" / "standing-orders.md", "Delegate.")
    install()
    assert "Delegate." in start_session(first_hook(LOCAL)).stdout
    assert json.loads((project / LOCAL).read_text())["env"] == {"MAILBOX_VAULT": str(named)}
    uninstall()
    assert not root.exists() and not (project / LOCAL).exists()


def test_other_hosts_get_their_own_formats(project):
    config = put(project / ".codex/config.toml", '# mine\r\nmodel = "o"\r\n')
    notes = install("codex", mcp=True).notes
    install("gemini", mcp=True), install("copilot", mcp=True)
    server = {"command": program.words()[0], "args": ["mcp", "--writable"]}
    assert Path(server["command"]).samefile(MAILBOX)
    assert tomllib.loads(config.read_text()) == {"model": "o", "mcp_servers": {"mailbox": server}}
    assert any("config.toml now names a path of this machine" in note for note in notes)
    gemini = json.loads(Path(".gemini/settings.json").read_text())
    assert gemini["mcpServers"] == {"mailbox": server}
    assert gemini["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 10_000
    copilot = json.loads(Path(".github/hooks/mailbox.json").read_text())
    assert copilot["version"] == 1
    shell = "powershell" if IS_WINDOWS else "bash"
    assert " hook --host copilot" in copilot["hooks"]["subagentStart"][0][shell]
    for folder in (".agents", ".gemini", ".github"):
        text = Path(folder, "skills/mailbox/SKILL.md").read_text()
        assert "$ARGUMENTS" not in text and "CLAUDE_" not in text
        script = f"{project / folder}/skills/mailbox/scripts/mailbox.sh"
        assert ("mailbox.exe" if IS_WINDOWS else script) in text
    uninstall("codex")
    assert config.read_bytes() == b'# mine\r\nmodel = "o"\r\n'
    assert Path(".gemini/skills").exists() and git("config", "merge.mailbox.driver")


def test_user_install_follows_the_hosts_own_variable(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    install(user=True, mcp=True)
    made = {path.name for path in (tmp_path / "config").iterdir()}
    assert made == {"skills", "settings.json", ".claude.json"}


def test_gemini_settings_keep_their_comments_and_its_home_can_be_moved(
    project, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "moved"))
    text = '// Mine.\r\n{\r\n\t"hooks": {\r\n\t\t"Other": [] /* none */\r\n\t} // so far\r\n}\r\n'
    file = put(tmp_path / "moved/.gemini/settings.json", text)
    install("gemini", user=True, mcp=True)
    assert "--host gemini" in file.read_text() and "} // so far" not in file.read_text()
    assert not install("gemini", user=True).changes
    uninstall(user=True)
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("host", "file", "text", "cause"),
    [
        ("opencode", ".opencode/opencode.json", '{\n"a": 1, // mine\n}', "2, column 7 .*comma"),
        ("gemini", ".gemini/settings.json", '{"a": [1,\n]}', "1, column 9 .*comma"),
        ("copilot", ".github/mcp.json", "{\n// mine\n}", "2, column 1 .a comment"),
    ],
)
def test_a_slip_in_settings_is_named_with_its_place(project, host, file, text, cause):
    put(project / file, text)
    with pytest.raises(MailboxError, match=f"at line {cause}"):
        install(host, mcp=True)
    assert (project / file).read_text() == text


def test_codex_in_a_worktree_gets_hooks_from_the_main_checkout_and_only_granted_verbs(
    project, tmp_path, monkeypatch
):
    git("worktree", "add", tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree")
    notes = install("codex").notes
    hooks = json.loads((project / ".codex/hooks.json").read_text())["hooks"]
    assert hooks["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    rules = Path(".codex/rules/mailbox.rules").read_text()
    assert '"write"' in rules and '"orders"' not in rules and '"clear"' not in rules
    assert any("outside its sandbox" in note for note in notes)
    assert git("status", "--porcelain") == git("status", "--porcelain", cwd=project) == ""


def test_hosts_are_found_by_their_folder_or_program(project, tmp_path, monkeypatch):
    location = locate()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert [host.name for host in present_hosts(location)] == ["claude"]
    python_program(tmp_path / "bin/opencode", "")
    (project / ".codex").mkdir()
    assert [host.name for host in present_hosts(location)] == ["codex", "opencode"]


def test_with_the_plugin_on_only_permissions_are_installed(project, home):
    install()
    put(home / ".claude/settings.json", '{"enabledPlugins": {"mailbox@mailbox-vault": true}}')
    install()
    assert list(json.loads((project / LOCAL).read_text())) == ["permissions"]
    assert not (project / SCRIPT).exists()
    uninstall()
    assert not (project / LOCAL).exists()


def test_install_outside_git(tmp_path):
    install()
    assert (tmp_path / LOCAL).exists() and (tmp_path / "ψ/memory/mailbox").is_dir()


def merge_rival_findings(repository, tree):
    """Two branches of `repository` add to one day's file; the merge is made in a worktree."""

    def commit(*arguments):
        finding = mailbox_json("write", "scout", *arguments, "--pin")
        git("add", "-A", cwd=repository)
        git("commit", "-m", "more", cwd=repository)
        return finding["file"]

    commit("First", "a")
    git("branch", "side", cwd=repository)
    commit("Ours", "same\nlines\nin\nboth\nours")
    git("checkout", "side", cwd=repository)
    commit("Theirs", "same\nlines\nin\nboth\ntheirs")
    git("worktree", "add", tree, "main", cwd=repository)
    git("merge", "side", cwd=tree, check=False)
    assert next(tree.rglob("ledger.jsonl")).read_text().count("\n") == 3
    return next(tree.rglob("*_findings.md")).read_text()


@pytest.mark.parametrize("layout", ["plain", "own repository", "link"])
def test_findings_merge_whole_wherever_the_vault_really_is(project, tmp_path, layout):
    repository = {"plain": project, "own repository": project / "ψ", "link": tmp_path / "brain"}
    git("init", repository[layout])
    if layout == "link":
        odd = tmp_path / "brain" / ("odd [1] name" if IS_WINDOWS else 'odd [1] "name"')
        odd.mkdir()
        symlink(project / "ψ", odd)
    install()
    merged = merge_rival_findings(repository[layout], tmp_path / "tree")
    assert merged.count("same\nlines\nin\nboth\n") == 2 and "<<<<" not in merged


def test_merge_leaves_markers_rather_than_one_side_once_the_program_is_gone(
    project, tmp_path, monkeypatch
):
    copy = tmp_path / "100%A" / "mailbox"
    copy.parent.mkdir()
    shutil.copy(MAILBOX, copy)
    monkeypatch.setattr(program, "words", lambda: [str(copy)])
    install()
    copy.unlink()
    merged = merge_rival_findings(project, tmp_path / "tree")
    assert "<<<<<<<" in merged and "## Ours" in merged and "## Theirs" in merged
