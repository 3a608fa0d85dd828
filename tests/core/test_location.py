import os
import subprocess

import pytest

from mailbox_vault import MailboxError, Vault
from tests.support import (
    MAILBOX,
    commit_all,
    git,
    needs_twin_folders,
    posix_only,
    put,
    run_mailbox,
    symlink,
    without_write_access,
)

INSIDE = "ψ/memory/mailbox"


def vault_from(folder, monkeypatch):
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(folder)
    return Vault().path


def test_a_subfolder_uses_the_repositorys_vault(project, root, monkeypatch):
    assert vault_from(project / "src" / "deep", monkeypatch) == root


def test_what_is_written_in_a_worktree_outlives_it(project, vault, tmp_path):
    git("worktree", "add", tmp_path / "tree", "-b", "side")
    run_mailbox("write", "scout", "From the worktree", cwd=tmp_path / "tree")
    git("worktree", "remove", "--force", tmp_path / "tree")
    assert "From the worktree" in vault.load("scout")


def test_a_submodule_has_its_own_vault_also_from_its_worktree(project, tmp_path, monkeypatch):
    git("clone", project, tmp_path / "library")
    git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    git("worktree", "add", tmp_path / "tree", cwd=project / "lib")
    assert vault_from(project / "lib", monkeypatch) == project / "lib" / INSIDE
    assert vault_from(tmp_path / "tree", monkeypatch) == project / "lib" / INSIDE


def test_a_bare_repositorys_worktree_is_used_and_doctor_warns(project, tmp_path, monkeypatch):
    git("clone", "--bare", project, tmp_path / "bare.git")
    git("worktree", "add", tmp_path / "tree", cwd=tmp_path / "bare.git")
    assert vault_from(tmp_path / "tree", monkeypatch) == tmp_path / "tree" / INSIDE
    assert [problem.kind for problem in Vault().doctor()] == ["no-main-checkout"]


def test_outside_git_the_nearest_psi_is_used(tmp_path, monkeypatch):
    assert vault_from(tmp_path / "a" / "b", monkeypatch) == tmp_path / "a" / "b" / INSIDE
    (tmp_path / "a" / "ψ").mkdir()
    assert Vault().path == tmp_path / "a" / INSIDE


def test_the_option_beats_the_variable_which_beats_the_repository(mailbox, root, tmp_path):
    env = {"MAILBOX_VAULT": str(tmp_path / "env")}
    mailbox("write", "one", "x", env=env)
    mailbox("write", "two", "x", "--vault", tmp_path / "option", env=env)
    assert (tmp_path / "env" / "one").is_dir() and (tmp_path / "option" / "two").is_dir()
    assert not root.exists()


def test_psi_may_be_a_link_but_a_dangling_one_is_an_error(project, mailbox, tmp_path):
    symlink(project / "ψ", tmp_path / "shared")
    for verb in (["write", "scout", "x"], ["load", "scout"], ["list"]):
        assert str(tmp_path / "shared") in mailbox(*verb, status=1).stderr
    (tmp_path / "shared").mkdir()
    mailbox("write", "scout", "x")
    assert (tmp_path / "shared" / "memory" / "mailbox" / "scout").is_dir()


def test_reading_creates_nothing(mailbox, project):
    for verb in ("list", "read-all", "load x", "orders x", "context x", "search x", "doctor"):
        mailbox(*verb.split())
    for verb in ("read x", "show k3x9q2md", "clear x", "restore x", "orders x --revert"):
        mailbox(*verb.split(), status=1)
    assert [path.name for path in project.iterdir()] == [".git"]


@posix_only("file modes")
def test_a_read_only_vault_can_be_read_and_searched_but_not_written(vault, root):
    id = vault.write("scout", "Ghost agents", "dead panes").id
    subprocess.run(["chmod", "-R", "a-w", root], check=True)

    def run(*verb):
        return subprocess.run(without_write_access(MAILBOX, *verb), capture_output=True, text=True)

    for verb in (["load", "scout"], ["read", "scout"], ["search", "pane"], ["show", id]):
        assert "Ghost agents" in run(*verb).stdout
    refused = run("write", "scout", "More", "text")
    assert refused.returncode == 1 and str(root) in refused.stderr


def test_a_name_is_one_mailbox_however_it_is_cased_or_composed(vault, root):
    for number, name in enumerate(["Café", " café ", "CAFE\u0301"]):
        assert vault.write(name, f"Finding {number}").agent == "Café"
    vault.write("ลาดตระเวน", "Any script")
    assert [row.agent for row in vault.list()] == ["Café", "ลาดตระเวน"]


def test_folders_that_differ_only_in_case_are_read_as_one(vault, root):
    needs_twin_folders()
    put(root / "Scout" / "standing-orders.md", "First rule.")
    put(root / "scout" / "2026-04-13_notes.md", "# Second folder")
    assert "First rule." in vault.load("scout") and "Second folder" in vault.load("SCOUT")
    assert [problem.kind for problem in vault.doctor()] == ["twin-mailboxes"]


@pytest.mark.parametrize(
    "name", ["", "..", "../x", "a/b", "a\\b", ".x", "teams", "Ledger.jsonl", "a:b", "a\nb", "nul"]
)
def test_an_unusable_name_is_refused_before_anything_is_created(vault, root, name):
    with pytest.raises(MailboxError, match="cannot name an agent"):
        vault.write(name, "Subject")
    assert not root.exists()


def test_a_new_name_close_to_an_old_one_gets_a_notice(mailbox):
    mailbox("write", "scout", "x")
    assert "did you mean scout?" in mailbox("write", "scuot", "x").stderr
    assert mailbox("write", "scout-2", "x").stderr == ""


def test_the_vaults_state_stays_out_of_git(vault):
    vault.write("scout", "x")
    vault.search("x")
    commit_all()
    assert ".vault" not in git("ls-files")


def test_a_folder_that_another_process_creates_meanwhile_is_not_taken_for_a_file(root, monkeypatch):
    is_folder = os.path.isdir

    def overtaken(path):
        answer = is_folder(path)
        if path == str(root):
            root.mkdir(parents=True, exist_ok=True)
        return answer

    monkeypatch.setattr(os.path, "isdir", overtaken)
    assert Vault().path == root
