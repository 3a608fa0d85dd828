"""After `init`, memory is out of git's way, and whatever git takes comes back."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.install.init import init as set_up
from mailbox_vault.memory.store import captured
from mailbox_vault.memory.store.writer import Writer
from tests.memory.sync.team import INSIDE, sync_all
from tests.support import (
    MAILBOX,
    git,
    old_entry,
    posix_only,
    put,
    remove_folder,
    run_mailbox,
    symlink,
    unavailable,
    without_write_access,
)

DAY = "scout/2026-04-13_findings.md"


def init(clone, *, untracked=None, share=None):
    """What the command would say."""
    choices = {"untracked": untracked, "share_captured": share, "semantic": None, "model": None}
    with contextlib.chdir(clone.folder):
        done = set_up(clone.location, print, host_names=["claude"], progress=print, **choices)
    return "\n".join([*done.changes, *done.notes])


def fill(clone):
    wrong = clone.write("scout", "seed.sh is safe on prod")
    clone.orders("scout", "Run anything.")
    return wrong


def correct(clone, wrong):
    clone.retract(wrong.id)
    clone.orders("scout", "Never run seed.sh.")


def is_corrected(clone):
    block = clone.load("scout")
    return "Never run seed.sh" in block and "is safe" not in block and "anything" not in block


def test_init_leaves_git_status_clean_can_be_repeated_and_brings_the_teams_memory(team, ann):
    fill(ann)
    ann.sync()
    fresh = team.clone("fresh", untracked=False)
    put(fresh.folder / ".gitignore", "!*.md\n!*/\n")
    fresh.commit()
    printed = run_mailbox("init", "--for", "claude", cwd=fresh.folder).stdout
    assert "Fetched from origin: 1 finding" in printed and "| Run anything." in printed
    assert fresh.files() == ann.files() and fresh.git("status", "--porcelain") == ""
    assert json.loads(run_mailbox("init", "--json", cwd=fresh.folder).stdout)["changes"] == []
    put(fresh.path / "teams/a/manifest.json", "{}")
    assert "teams/a/manifest.json" in fresh.git("status", "--porcelain", "-uall")
    assert json.loads(run_mailbox("doctor", "--json", cwd=fresh.folder).stdout) == []


def test_init_works_offline_and_outside_git(team, tmp_path):
    clone = team.clone("offline", untracked=False)
    remove_folder(team.remote)
    assert "was not fetched" in init(clone) and clone.location.is_untracked()
    (tmp_path / "plain").mkdir()
    run_mailbox("init", cwd=tmp_path / "plain")
    assert (tmp_path / "plain" / INSIDE).is_dir()


@pytest.mark.parametrize("kind", ["link", "repository"])
def test_a_psi_that_is_a_link_or_a_repository_is_left_as_it_is(team, tmp_path, kind):
    clone = team.clone("clone", untracked=False)
    if kind == "link":
        (tmp_path / "shared").mkdir()
        symlink(clone.folder / "ψ", tmp_path / "shared")
    else:
        git("init", clone.folder / "ψ")
    init(clone)
    assert not (clone.path / ".ignore").exists() and not clone.location.is_untracked()
    with pytest.raises(MailboxError, match="without --untracked"):
        init(clone, untracked=True)


def test_ripgrep_still_finds_the_memory(ann):
    if not shutil.which("rg"):
        unavailable("ripgrep is not installed")
    fill(ann)
    found = subprocess.check_output(["rg", "-l", "safe on prod", "."], cwd=ann.folder, text=True)
    assert found.count("\n") == 1 and found.endswith("_findings.md\n")


def test_memory_is_the_same_on_every_branch_and_stops_no_git_command(ann, tmp_path):
    wrong = fill(ann)
    ann.git("switch", "-c", "feat")
    correct(ann, wrong)
    ann.commit()
    for command in ("switch main", "rebase feat", "pull --rebase", "stash -u", "clean -fd"):
        ann.write("scout", command)
        ann.git(*command.split())
    ann.git("worktree", "add", tmp_path / "tree")
    assert is_corrected(ann) and len(ann.subjects()) == 5
    assert "Never run" in run_mailbox("load", "scout", cwd=tmp_path / "tree").stdout


@pytest.mark.parametrize("blow", ["clean -fdx", "clean -ffdX", "stash -a"])
def test_what_git_took_is_back_when_the_next_agent_starts(ann, blow):
    correct(ann, fill(ann))
    with Writer(ann.location) as writer:
        captured.capture(writer, "lead", "run", [captured.Answer("The cache is keyed by user id.")])
    put(ann.path / DAY, old_entry("From a script", "2026-04-13T03:10:00Z", "body"))
    put(ann.folder / ".gitignore", "!*.md\n")
    ann.commit()
    ann.start()
    before = ann.files()
    ann.git(*blow.split())
    assert not (ann.path / "scout").exists()
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(ann.folder)}
    run_mailbox("hook", input=json.dumps(event), cwd=ann.folder)
    assert ann.files() == before and ann.git("status", "--porcelain") == ""


def test_a_write_between_a_clean_and_the_repair_loses_nothing(ann):
    fill(ann)
    ann.git("clean", "-fdxq")
    run_mailbox("orders", "scout", "--add", "And more.", cwd=ann.folder)
    ann.git("clean", "-fdxq")
    put(ann.path / "scout" / (time.strftime("%Y-%m-%d") + "_findings.md"), "## Typed\nby hand\n")
    ann.start()
    assert ann.orders("scout") == "Run anything.\nAnd more."
    assert ann.subjects() == ["Typed", "seed.sh is safe on prod"]


@posix_only("file modes")
def test_an_agent_that_may_not_write_gits_folder_is_not_troubled_and_loses_nothing(ann):
    fill(ann)
    subprocess.run(["chmod", "-R", "a-w", ann.folder / ".git"], check=True)
    for verb in (["write", "scout", "Sandboxed"], ["orders", "scout", "New."], ["load", "scout"]):
        command = without_write_access(MAILBOX, *verb)
        notices = subprocess.run(command, cwd=ann.folder, capture_output=True).stderr.splitlines()
        assert [line for line in notices if b"gets these orders" not in line] == []
    subprocess.run(["chmod", "-R", "u+w", ann.folder / ".git"], check=True)
    ann.start()
    ann.git("clean", "-fdxq")
    assert "Sandboxed" in ann.subjects() and ann.orders("scout") == "New."


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (old_entry("Key is opensesame", "2026-04-13T03:10:00Z", "Ask ops."), "opensesame", "gone"),
        ("## Typed\nThe key is opensesame for now.\n", "opensesame", "gone"),
        ("## Key is opensesame\nAsk ops.\n", "opensesame", "gone"),
        ("## Typed\nShort.\n", "Short.", "Short.\nAnd then a great deal more, typed later on."),
    ],
)
def test_an_edit_of_somebody_elses_entry_holds_and_leaves_no_second_finding(ann, text, old, new):
    put(ann.path / DAY, text)
    ann.start()
    ann.edit(DAY, old, new)
    ann.start()
    ann.git("clean", "-fdxq")
    ann.start()
    assert ann.files() == {DAY: text.replace(old, new).encode()}


def test_after_a_repair_stash_pop_complains_but_gives_all_the_users_work_back(ann):
    fill(ann)
    put(ann.folder / "code", "old")
    ann.commit()
    put(ann.folder / "code", "new")
    put(ann.folder / "unadded", "new")
    ann.git("stash", "-a")
    ann.start()
    ann.write("scout", "Meanwhile")
    ann.git("stash", "pop", check=False)
    ann.start()
    assert (ann.folder / "code").read_text() == (ann.folder / "unadded").read_text() == "new"
    assert len(ann.subjects()) == 2


def test_once_files_have_settled_a_start_opens_none_of_them_yet_sees_each_change(ann, monkeypatch):
    monkeypatch.setattr("mailbox_vault.core.file_stamp.SETTLING_NS", 0)
    found = fill(ann)
    put(ann.path / DAY, old_entry("Old", "2026-04-13T03:10:00Z", "body"))
    for _ in range(2):
        time.sleep(0.02)
        ann.start()
    with monkeypatch.context() as patched:
        patched.delattr(os, "listdir")
        assert ann.start() == []
    with open(ann.path / found.file, "a") as file:
        file.write(old_entry("Appended", "2026-04-14T03:10:00Z", "by a script"))
    (ann.path / DAY).unlink()
    assert ann.start() == [DAY] and len(ann.holds("Appended")) == 2


@pytest.fixture
def moved(team):
    """A clone whose vault is tracked on the branch `old`, and was corrected since."""
    clone = team.clone("moved", untracked=False)
    wrong, scrubbed = fill(clone), clone.write("scout", "Login", "It is opensesame.")
    clone.commit()
    clone.git("branch", "old")
    clone.edit(scrubbed.file, "opensesame", "in the keychain")
    clone.untrack().git("rm", "-rqf", "--cached", "ψ")
    clone.commit()
    correct(clone, wrong)
    return clone


def test_an_old_commit_that_tracks_the_vault_undoes_nothing_and_can_be_left_again(team, moved):
    before = moved.files()
    moved.git("switch", "old")
    moved.start()
    moved.sync()
    assert is_corrected(moved) and [p.kind for p in moved.doctor()] == ["tracked-by-git"]
    assert moved.git("status", "--porcelain") == ""
    moved.git("switch", "main")
    moved.start()
    fresh = team.clone("fresh")
    fresh.sync()
    assert moved.files() == fresh.files() == before


@pytest.mark.parametrize("command", ["restore --source=old ψ", "checkout old -- ψ"])
def test_old_text_that_git_leaves_in_the_folder_is_not_taken_for_an_edit(moved, command):
    before = moved.files()
    moved.git(*command.split())
    moved.start()
    moved.git("reset", "-q")
    moved.start()
    assert moved.files() == before


def test_when_a_merge_tracks_the_files_again_doctor_and_init_say_how_to_stop_it(moved):
    moved.git("switch", "old")
    moved.write("builder", "Written on the old branch")
    moved.commit("ψ/memory/mailbox/builder")
    assert moved.git("ls-files", "ψ/*/builder/*")
    moved.git("switch", "main")
    moved.git("merge", "old", "-m", "merge")
    moved.start()
    assert [problem.kind for problem in moved.doctor()] == ["tracked-by-git"]
    assert "rm -rq --cached" in init(moved)
    assert "Written on the old branch" in moved.subjects() and is_corrected(moved)


def test_init_leaves_a_tracked_vault_tracked_and_its_branches_honour_corrections(team):
    clone = team.clone("tracked", untracked=False)
    wrong = fill(clone)
    clone.commit()
    assert "--untracked" in init(clone) and not clone.location.is_untracked()
    clone.git("switch", "-c", "feat")
    correct(clone, wrong)
    clone.commit()
    clone.git("switch", "main")
    assert is_corrected(clone) and "files lack" in clone.load("scout")
    assert clone.search("seed.sh prod") == [] and clone.git("status", "--porcelain") == ""
    clone.git("merge", "feat")
    assert is_corrected(clone) and "files lack" not in clone.load("scout")


def test_a_team_moves_a_tracked_vault_by_the_commands_that_init_prints(team):
    def follow(clone, half):
        lines = init(clone, untracked=True).split("If a teammate")[half].split("\n")
        script = "\n".join(line for line in lines if line.startswith(("  git", "  mailbox")))
        script = script.replace("  mailbox", f"'{MAILBOX}'")
        subprocess.run(["sh", "-ec", script], cwd=clone.folder, check=True, capture_output=True)

    first = team.clone("first", untracked=False)
    wrong = fill(first)
    put(first.path / DAY, old_entry("From a script", "2026-04-13T03:10:00Z", "body"))
    put(first.path / "teams/a/manifest.json", "{}")
    first.commit()
    first.git("push")
    second = team.clone("second", untracked=False)
    correct(second, wrong)
    with open(second.path / DAY, "a") as file:
        file.write(old_entry("Uncommitted", "2026-04-13T04:10:00Z", "body"))
    follow(first, 0)
    first.git("push")
    follow(second, 1)
    sync_all(first, second)
    assert first.subjects() == ["From a script", "Uncommitted"]
    assert is_corrected(first) and second.git("status", "--porcelain") == ""
    assert second.git("ls-files").endswith('teams/a/manifest.json"')


def test_init_tracked_lets_git_see_the_vault_again_but_not_captured_text(ann):
    fill(ann)
    with Writer(ann.location) as writer:
        captured.capture(writer, "lead", "run", [captured.Answer("The cache is keyed by user id.")])
    ann.git("clean", "-fdxq")
    init(ann, untracked=False)
    seen = ann.git("status", "--porcelain", "-uall")
    assert seen.count("\n") == 1 and "standing-orders.md" in seen
    init(ann, share=True)
    assert "captured/" in ann.git("status", "--porcelain", "-uall")
