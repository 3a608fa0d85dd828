"""What we read from git's files agrees with git, also in the less usual set-ups."""

import os
import shutil

import pytest

from mailbox_vault import MailboxError, Vault
from mailbox_vault.core.git import batch_contents, call_git, find_repo
from tests.support import commit_all, git, posix_only, put, run_mailbox, unavailable

INSIDE = "ψ/memory/mailbox"
SUBMODULE = ("-c", "protocol.file.allow=always", "submodule")


def test_inside_a_git_hook_of_another_repository_ours_is_still_meant(
    mailbox, project, tmp_path, monkeypatch
):
    git("init", tmp_path / "other")
    before = (tmp_path / "other/.git/config").read_text()
    hook = {"GIT_DIR": str(tmp_path / "other/.git"), "GIT_INDEX_FILE": str(tmp_path / "index")}
    mailbox("install", env=hook)
    assert (tmp_path / "other/.git/config").read_text() == before
    assert "merge-driver" in git("config", "merge.mailbox.driver")


@pytest.mark.parametrize("name", ["develop", "release/next"])
def test_the_branch_of_the_first_commit_is_the_default_one(tmp_path, name):
    git("init", "-b", name)
    git("commit", "--allow-empty", "-m", "start")
    git("switch", "-c", "feature")
    git("commit", "--allow-empty", "-m", "more")
    assert find_repo(str(tmp_path)).default_branch() == name


@pytest.mark.parametrize("storage", ["files", "reftable"])
def test_a_branch_that_only_a_remote_has_is_known(project, tmp_path, storage):
    git("branch", "side")
    options = ["--ref-format=reftable"] if storage == "reftable" else []
    git("clone", *options, "-o", "upstream", project, tmp_path / "clone", check=False)
    if not (tmp_path / "clone").exists():
        pytest.skip("reftable needs git 2.45")
    repo = find_repo(str(tmp_path / "clone"))
    assert repo.has_branch("side") and not repo.has_branch("sid")
    assert repo.default_branch() == "main"


@posix_only("a folder is given away with chown")
def test_doctor_says_when_git_refuses_a_repository_of_another_owner(vault, project):
    vault.write("scout", "x")
    if os.geteuid() != 0:
        unavailable("only root can give a folder away")
    os.chown(project, 12345, -1)
    (problem,) = vault.doctor()
    assert problem.kind == "git-refuses" and "safe.directory" in problem.message


def test_a_sparse_checkout_that_hides_the_vault_is_noticed_and_stops_writes(vault, project):
    vault.write("scout", "Committed")
    put(project / "src/a.py", "")
    commit_all()
    git("sparse-checkout", "set", "src")
    assert [problem.kind for problem in vault.doctor()] == ["hidden-by-sparse-checkout"]
    assert "sparse checkout hides" in vault.load("scout")
    with pytest.raises(MailboxError, match="sparse-checkout add"):
        vault.write("scout", "Would replace the day's file")
    git("sparse-checkout", "add", INSIDE)
    vault.write("scout", "New")
    assert "Committed" in vault.load("scout") and vault.doctor() == []


def test_a_submodule_in_a_linked_worktree_uses_the_main_checkouts_memory(
    project, tmp_path, monkeypatch
):
    git("clone", project, tmp_path / "library")
    git(*SUBMODULE, "add", tmp_path / "library", "lib")
    commit_all()
    git("worktree", "add", tmp_path / "tree")
    git(*SUBMODULE, "update", "--init", cwd=tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree/lib")
    Vault().write("scout", "From the worktree")
    put(tmp_path / "tree/lib" / INSIDE / "scout/2026-04-13_notes.md", "# Stored there earlier")
    assert [(p.kind, p.fixed) for p in Vault().doctor(fix=True)] == [("stranded", True)]
    monkeypatch.chdir(project / "lib")
    git("worktree", "remove", "--force", tmp_path / "tree", cwd=project)
    assert "Stored there earlier" in Vault().load("scout")
    shutil.rmtree("ψ")
    Vault().restore("scout")
    assert "From the worktree" in Vault().load("scout")


def test_after_init_a_bare_repositorys_worktrees_share_one_memory(project, tmp_path):
    bare = tmp_path / "bare.git"
    git("clone", "--bare", project, bare)
    for name in ("one", "two"):
        git("worktree", "add", tmp_path / name, cwd=bare)
    run_mailbox("init", cwd=tmp_path / "one")
    run_mailbox("write", "scout", "Shared", cwd=tmp_path / "two")
    assert (tmp_path / "one" / INSIDE / "scout").is_dir()
    git("worktree", "remove", "--force", tmp_path / "one", cwd=bare)
    assert "Shared" in run_mailbox("load", "scout", cwd=tmp_path / "two").stdout


@pytest.mark.parametrize("name", ["repository", ".git"])
def test_a_separate_git_folder_does_not_split_the_vault(tmp_path, monkeypatch, name):
    (tmp_path / "data").mkdir()
    git("init", "--separate-git-dir", tmp_path / "data" / name, tmp_path / "main")
    monkeypatch.chdir(tmp_path / "main")
    git("commit", "--allow-empty", "-m", "start")
    git("worktree", "add", tmp_path / "tree")
    Vault().write("scout", "Shared")
    monkeypatch.chdir(tmp_path / "tree")
    assert Vault().path == tmp_path / "main" / INSIDE and Vault().doctor() == []


def test_every_work_tree_is_listed_from_any_of_them_with_the_main_one_first(project, tmp_path):
    linked = tmp_path / "a tree ψ"
    git("worktree", "add", "--detach", linked)
    for folder in (project, linked):
        assert find_repo(str(folder)).work_trees() == [str(project), str(linked)]


def test_a_batch_gives_each_objects_bytes_in_order_and_none_for_a_missing_one(project):
    contents = {"lines": b"one\nlike a header 12\n\n", "empty": b"", "binary": b"\0\xff no end"}
    for name, content in contents.items():
        put(project / name, content)
    commit_all()
    asked = b"HEAD:lines\nHEAD:gone 7\nHEAD:empty\nHEAD:binary\n"
    _, printed, _ = call_git(str(project), "cat-file", "--batch", feed=asked)
    assert batch_contents(printed) == [contents["lines"], None, b"", contents["binary"]]
    assert batch_contents(b"") == []
