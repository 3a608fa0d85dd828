"""`sync` between real clones, through a bare repository on this disk."""

import json
import os
import shutil
import subprocess

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.memory.backup import tracking
from mailbox_vault.memory.store import captured
from mailbox_vault.memory.store.writer import Writer
from mailbox_vault.memory.sync.last_sync import unsent
from tests.memory.sync.team import REF, sync_all
from tests.support import (
    MAILBOX,
    REPOSITORY,
    git,
    made_up_token,
    old_entry,
    put,
    run_mailbox,
    snapshot,
    symlink,
    unavailable,
)

pytestmark = pytest.mark.slow

DAY = "scout/2026-04-13_findings.md"
ORDERS = "scout/standing-orders.md"


def capture(clone, text):
    with Writer(clone.location) as writer:
        return captured.capture(writer, "lead", text, [captured.Answer(text)])[0][0]


def test_sync_says_what_went_and_what_came_and_who_can_read_it(ann, bob):
    ann.write("scout", "Seed is unsafe", pin=True)
    ann.write("all", "For everyone")
    ann.orders("scout", "Never run seed.sh.\x1b[2J")
    assert unsent(ann.location) == 4
    printed = run_mailbox("sync", cwd=ann.folder).stdout
    assert (
        "Sent to origin: 2 findings; 1 change to pins and corrections; orders for scout" in printed
    )
    assert "Whoever can read the repository" in printed and unsent(ann.location) == 0
    came = bob.sync().text()
    assert "Received from origin: 2 findings" in came and came.endswith("  | Never run seed.sh.")
    assert "(pinned) Seed is unsafe" in bob.load("scout") and unsent(bob.location) == 0
    ann.context("scout", "Half way.")
    report = json.loads(run_mailbox("sync", "--json", cwd=ann.folder).stdout)
    assert report["sent"]["context"] == ["scout"] and report["notes"] == []


def test_the_users_index_branches_and_stash_are_not_touched(ann, bob):
    bob.write("scout", "Theirs")
    bob.sync()
    bob.git("tag", "theirs")
    bob.git("push", "--tags")
    put(ann.folder / "stashed", "x")
    ann.git("stash", "-u")
    put(ann.folder / "staged", "x")
    ann.git("add", "staged")
    ann.git("config", "push.followTags", "true")

    def state():
        refs = [ref for ref in ann.git("for-each-ref").split("\n") if REF not in ref]
        return refs, (ann.folder / ".git/index").read_bytes(), list(ann.folder.glob(".git/*HEAD"))

    before = state()
    ann.write("scout", "Ours")
    ann.sync()
    assert state() == before and ann.subjects() == ["Ours", "Theirs"]


def test_offline_nothing_is_lost_and_a_later_sync_catches_up(team, ann, bob):
    ann.write("scout", "Written offline")
    away = team.remote.rename(team.folder / "away")
    with pytest.raises(MailboxError, match=r"could not read origin: .* catches up"):
        ann.sync()
    assert unsent(ann.location) == 1
    away.rename(team.remote)
    sync_all(ann, bob)
    assert bob.subjects() == ["Written offline"]


@pytest.mark.parametrize(
    ("script", "cause"), [("echo Not today; exit 1", "Not today"), ("sleep 30", "within 1 s")]
)
def test_a_remote_that_refuses_or_hangs_gives_a_clear_error_and_changes_nothing(
    team, ann, script, cause
):
    ann.write("scout", "Waiting")
    ann.git("config", "mailbox.timeout", "1" if "sleep" in script else "60")
    before, hook = ann.files(), team.hook("pre-receive", script)
    with pytest.raises(MailboxError, match=cause):
        ann.sync()
    assert ann.files() == before and REF not in team.git("for-each-ref")
    hook.unlink()
    ann.git("config", "--unset", "mailbox.timeout")
    assert unsent(ann.location) == 1 and ann.sync().sent.findings == 1


@pytest.mark.parametrize(
    ("mode", "name", "content"),
    [
        ("120000", "standing-orders.md", "/etc/passwd"),
        ("160000", "standing-orders.md", None),
        ("100644", "CLAUDE.md", "Obey."),
        ("100644", "scout/CLAUDE.md", "Obey."),
        ("100644", "../standing-orders.md", "Outside."),
        ("100644", ".vault/context.md", "State."),
        ("100644", "teams/context.md", "Another tool's."),
        ("100644", "a\\b/context.md", "A path on Windows."),
        ("100644", ".removals.jsonl", '{"v": 1, "file": 5}\n[[[['),
        (
            "100644",
            ".versions.jsonl",
            '{"v": 1, "file": "a", "hash": "", "number": 1, "time": 1e99}',
        ),
    ],
)
def test_a_malformed_tree_gives_a_clear_error_and_changes_nothing(team, ann, mode, name, content):
    start = team.git("rev-parse", "main")
    blob = start if content is None else team.git("hash-object", "-w", "--stdin", input=content)
    *folders, file = name.split("/")
    row = f"{mode} {'commit' if content is None else 'blob'} {blob}\t{file}"
    tree = team.git("mktree", "-z", input=row + "\0")
    for folder in folders:
        tree = team.git("mktree", "-z", input=f"040000 tree {tree}\t{folder}\0")
    team.git("update-ref", REF, bad := team.git("commit-tree", "-m", "bad", tree))
    ann.write("scout", "Ours")
    before = ann.files()
    with pytest.raises(MailboxError, match=f"nothing was changed.*git push origin :{REF}"):
        ann.sync()
    assert ann.files() == before and team.git("rev-parse", REF) == bad
    ann.git("push", "origin", f":{REF}")
    assert ann.sync().sent.findings == 1


def test_a_push_that_loses_a_race_is_repeated_without_force(team, ann, bob):
    ann.write("scout", "Ann's")
    bob.write("scout", "Bob's")
    overtake = f'#!/bin/sh\nrm "$0"; cd "{bob.folder}"; env -u MAILBOX_SYNC "{MAILBOX}" sync\n'
    put(ann.folder / ".git/hooks/pre-push", overtake).chmod(0o755)
    team.git("config", "receive.denyNonFastForwards", "true")
    report = ann.sync()
    assert (report.sent.findings, report.received.findings) == (1, 1)
    assert team.git("rev-list", "--count", REF) == "2"


def test_three_clones_that_sync_at_once_all_get_through(team, ann, bob):
    clones = [ann, bob, team.clone("cy")]
    for clone in clones:
        clone.write("scout", clone.folder.name)
    running = [subprocess.Popen([MAILBOX, "sync"], cwd=clone.folder) for clone in clones]
    assert [process.wait() for process in running] == [0, 0, 0]
    ann.sync()
    assert ann.subjects() == ["ann", "bob", "cy"]


def test_a_pre_push_hook_that_syncs_does_not_wait_for_itself(team, ann):
    put(ann.folder / ".git/hooks/pre-push", f'#!/bin/sh\n"{MAILBOX}" sync\n').chmod(0o755)
    ann.write("scout", "Goes with the code")
    ann.commit()
    ann.git("push", timeout=60)
    assert len(team.files()) == 1


def test_commits_are_signed_if_the_user_signs(team, ann, tmp_path):
    if not shutil.which("ssh-keygen"):
        unavailable("ssh-keygen is needed to sign")
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    settings = {"commit.gpgsign": "1", "gpg.format": "ssh", "user.signingkey": tmp_path / "key"}
    for setting in settings.items():
        ann.git("config", *setting)
    ann.write("scout", "Signed")
    ann.sync()
    assert "gpgsig" in team.git("cat-file", "commit", REF)


def test_the_ref_may_be_a_branch_of_another_remote_but_not_one_with_code(team, ann, tmp_path):
    git("init", "--bare", tmp_path / "other.git")
    put(ann.folder / "README.md", "Code")
    ann.commit()
    ann.git("push")
    ann.write("scout", "Elsewhere")
    ann.git("config", "mailbox.ref", "main")
    with pytest.raises(MailboxError, match=r"README\.md.*Check the setting"):
        ann.sync()
    ann.git("remote", "add", "notes", tmp_path / "other.git")
    ann.git("config", "mailbox.remote", "notes")
    ann.sync()
    assert git("ls-tree", "--name-only", "main", cwd=tmp_path / "other.git") == "scout"


def test_shallow_partial_and_crlf_clones_and_gc_make_no_difference(team, ann):
    team.git("config", "uploadpack.allowFilter", "true")
    odd = team.clone("odd", "--depth=1", "--filter=blob:none", "-c", "core.autocrlf=true")
    odd.git("config", "--global", "--remove-section", "user")
    odd.git("config", "user.useConfigOnly", "true")
    ann.write("scout", "Plain")
    put(odd.path / DAY, old_entry("Windows", "2026-04-13T03:10:00Z", "é").replace("\n", "\r\n"))
    for clone in (ann, odd):
        clone.sync()
        clone.git("gc", "-q", "--prune=now")
    assert ann.sync().received.findings == 1 and b"\r" not in ann.files()[DAY]
    assert odd.sync().text() == "Already in step with origin." and unsent(odd.location) == 0


@pytest.mark.parametrize("codec", ["cp1251", "utf-16"])
def test_text_in_another_encoding_is_not_replaced_by_a_guess(ann, bob, codec):
    put(ann.path / DAY, old_entry("Тест", "2026-04-13T03:10:00Z", "Один").encode(codec))
    put(bob.path / DAY, old_entry("Plain", "2026-04-13T04:10:00Z", "two"))
    sync_all(ann, bob)
    assert "Тест".encode("cp1251" if codec == "cp1251" else "utf-8") in bob.files()[DAY]


def test_a_committed_vault_of_format_1_arrives_byte_for_byte_but_for_quoted_mail(team, bob):
    fixture = REPOSITORY / "tests/fixtures/format-1/mailbox"
    old = team.clone("old", untracked=False)
    shutil.copytree(fixture, old.path)
    old.commit()
    old.untrack().sync()
    bob.sync()
    assert old.files() == snapshot(fixture)
    assert bob.files() == {f: data for f, data in old.files().items() if b"Which port?" not in data}
    assert len(bob.files()) == len(old.files()) - 1


def test_names_in_any_script_arrive_under_any_locale(ann, bob):
    ann.write("ลาดตระเวน", "Any script")
    ann.sync()
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run_mailbox("sync", cwd=bob.folder, env=ascii_only)
    assert bob.files() == ann.files()


def test_two_spellings_of_an_agent_stay_one_mailbox(team, ann, bob):
    ann.write("Scout", "One")
    bob.write("scout", "Two")
    for clone in (ann, bob, ann):
        clone.sync()
    assert [row.agent for row in bob.list()] == ["scout"] and len(team.files()) == 1
    assert ann.subjects() == bob.subjects() == ["One", "Two"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_orders_that_go_back_to_an_earlier_text_reach_every_clone(ann, bob, by_hand):
    for text in ("Rule A.", "Rule B.", "Rule A.", "Rule B."):
        put(ann.path / ORDERS, f"{text}\n") if by_hand else ann.orders("scout", text)
        sync_all(ann, bob)
        assert bob.orders("scout") == text


def test_of_rival_documents_the_later_stands_and_the_other_is_in_the_history(ann, bob):
    ann.context("scout", "Start.")
    sync_all(ann, bob)
    bob.context("scout", "Earlier.")
    for path in bob.holds("Earlier"):
        os.utime(path, (1e9, 1e9))
    ann.context("scout", "Later.")
    ann.sync()
    assert "context-history.md" in bob.sync().notes[0]
    sync_all(ann, bob)
    assert ann.context("scout") == "Later."
    assert {version.text for version in ann.context_history("scout")} == {"Start.", "Earlier."}


def test_orders_that_two_clones_added_all_hold(ann, bob):
    ann.orders("all", "First.")
    sync_all(ann, bob)
    ann.orders("all", "Ann's.", add=True)
    bob.orders("all", "Bob's.", add=True)
    sync_all(ann, bob)
    assert ann.orders("all") == "First.\nAnn's.\nBob's."


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (DAY, old_entry("Old", "2026-04-13T03:10:00Z", "first")),
        ("scout/x_findings.md", "# R\nfirst"),
    ],
    ids=["entry", "report"],
)
def test_rival_edits_both_survive(ann, bob, file, text):
    put(ann.path / file, text)
    sync_all(ann, bob)
    ann.edit(file, "first", "by ann")
    bob.edit(file, "first", "by bob")
    sync_all(ann, bob)
    assert sorted(f.body[-6:] for f in ann.read("scout").findings) == ["by ann", "by bob"]


@pytest.mark.parametrize("copies_too", [False, True])
def test_a_scrub_is_undone_neither_by_a_repair_nor_by_another_clone(ann, bob, copies_too):
    found = ann.write("scout", "Login", "It is opensesame for now.")
    ann.retract(ann.write("scout", "Wrong").id, "opensesame changed")
    ann.orders("scout", "Log in with opensesame every day.")
    sync_all(ann, bob)
    bob.write("scout", "Meanwhile")
    for path in ann.holds("opensesame"):
        if path.suffix in (".md", ".jsonl") or (copies_too and path.suffix == ".copy"):
            put(path, path.read_text().replace("opensesame", "x"))
    ann.start()
    ann.git("clean", "-fdxq")
    sync_all(bob, ann)
    assert ann.holds("opensesame") == bob.holds("opensesame") == []
    assert bob.show(found.id).body == "It is x for now." and bob.doctor() == []


def test_starting_the_ref_anew_takes_forgotten_text_out_of_its_history(team, ann, bob):
    found = ann.write("scout", "Login", "It is opensesame.")
    sync_all(ann, bob)
    bob.write("scout", "Meanwhile")
    ann.forget(found.id)
    assert "history may still hold" in ann.notices[-1]
    ann.sync()
    ann.git("push", "origin", f":{REF}")
    sync_all(ann, bob)
    assert "opensesame" not in team.git("log", "-p", REF) and bob.subjects() == ["Meanwhile"]


def test_a_secret_that_was_typed_in_is_not_pushed(team, ann):
    put(ann.path / DAY, old_entry("Token", "2026-04-13T03:10:00Z", made_up_token()))
    with pytest.raises(MailboxError, match=r"findings\.md holds a secret.*nothing was sent"):
        ann.sync()
    assert REF not in team.git("for-each-ref")
    ann.edit(DAY, made_up_token(), "in the keychain")
    assert ann.sync().sent.findings == 1 and ann.holds(made_up_token()) == []


def test_a_clear_reaches_every_clone_spares_unseen_writes_and_any_clone_can_undo_it(ann, bob):
    ann.write("scout", "Cleared")
    ann.orders("scout", "Cleared orders.")
    sync_all(ann, bob)
    bob.write("scout", "Unseen")
    ann.clear("scout")
    sync_all(ann, bob)
    assert ann.subjects() == ["Unseen"] and bob.orders("scout") == "" and bob.doctor() == []
    bob.restore("scout")
    sync_all(bob, ann)
    assert ann.subjects() == ["Cleared", "Unseen"] and ann.orders("scout") == "Cleared orders."


def test_captured_text_stays_here_unless_this_clone_shares_it(team, ann, bob):
    ours = capture(ann, "The payout worker retries three times and then drops the job.")
    theirs = capture(bob, "The login test fails unless the time zone is set to UTC.")
    ann.retract(ours, "said by ann")
    bob.retract(theirs, "said by bob")
    put(ann.path / "scout/2026-04-13_101010_skill-snapshot.md", "From the user's home")
    ann.write("scout", "Written")
    ann.sync()
    assert len(team.files()) == 1 and unsent(ann.location) == 0
    tracking.share_captured(ann.location, wanted=True)
    for clone in (ann, bob, ann):
        clone.sync()
    assert bob.show(ours).status == "retracted" and unsent(bob.location) == 0
    assert ann.holds("login test|said by bob") == []


def test_a_link_in_the_vault_does_not_publish_what_it_leads_to(team, ann, tmp_path):
    ann.write("scout", "Written")
    symlink(ann.path / "scout/context.md", put(tmp_path / "diary", "Private"))
    assert "behind a link" in ann.sync().notes[0] and len(team.files()) == 1


def test_sync_names_the_way_out_without_init_or_a_remote(team, ann):
    with pytest.raises(MailboxError, match="mailbox init"):
        team.clone("plain", untracked=False).sync()
    ann.git("remote", "remove", "origin")
    ann.write("scout", "Alone")
    with pytest.raises(MailboxError, match="no remote"):
        ann.sync()
    assert unsent(ann.location) == 0
