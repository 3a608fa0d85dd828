"""Pins, retractions, corrections, and labels that cast doubt."""

import json
import re

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.briefing import corrections
from tests.support import commit_all, every_finding, finding_lines, git, old_entry, put


@pytest.fixture
def ancient(vault, root):
    """Another tool's finding, under forty newer ones."""
    put(
        root / "scout/2020-01-01_findings.md",
        old_entry("TTL", "2020-01-01T10:00:00Z", "It is 900 s."),
    )
    for day in range(1, 21):
        date = f"2026-03-{day:02}"
        entries = (old_entry(f"Filler {n}", f"{date}T1{n}:00:00Z", "x") for n in range(2))
        put(root / f"scout/{date}_findings.md", "".join(entries))
    return every_finding(vault)[0]


def test_a_pin_brings_an_old_finding_to_the_top_until_it_is_unpinned(vault, ancient):
    assert vault.pin(ancient.id).pinned
    assert finding_lines(vault.load("scout"))[0].endswith("2020-01-01 (pinned) TTL: It is 900 s.")
    assert not vault.unpin(ancient.id).pinned and "TTL" not in vault.load("scout")
    assert vault.pin(f"[{ancient.id.upper()}]").pinned


def test_a_retracted_finding_leaves_blocks_and_searches_but_not_its_file(vault, ancient, mailbox):
    vault.pin(ancient.id)
    mailbox("retract", ancient.id, "never", "true", "--as", "auditor")
    assert not re.search(r"\b900\b", vault.load("scout") + vault.load("scout", "TTL"))
    assert vault.search("TTL") == []
    assert [found.status for found in vault.search("TTL", withdrawn=True)] == ["retracted"]
    shown = mailbox("show", ancient.id).stdout
    assert "retracted (auditor): never true" in shown and "It is 900 s." in shown
    with pytest.raises(MailboxError, match="was retracted"):
        vault.pin(ancient.id)


def test_another_agents_correction_takes_the_place_and_the_pin_of_the_wrong_one(vault, ancient):
    vault.pin(ancient.id)
    first = vault.write("auditor", "Lifetime", "700 s", supersedes=ancient.id)
    last = vault.write("auditor", "Lifetime", "600 s", supersedes=first.id)
    block = vault.load("scout")
    assert "(pinned) (from auditor) Lifetime: 600 s" in block
    assert not re.search(r"\b(900|700)\b", block)  # an id may hold these digits
    assert [found.id for found in vault.search("TTL 900", agent="scout")] == [last.id]
    assert [change.correction for change in vault.show(first.id).history] == [first.id, last.id]
    vault.unpin(last.id)
    assert "Lifetime" not in vault.load("scout")


def test_those_who_were_shown_a_wrong_finding_can_be_told(vault):
    wrong, gone, fine = (vault.write("scout", subject).id for subject in ("Wrong", "Gone", "Fine"))
    right = vault.write("scout", "Right", "body", supersedes=wrong).id
    vault.retract(gone, "a guess")
    news = corrections(vault._snapshot(), [wrong, gone, fine])
    assert {name[:8]: (row.text[2:], row.id) for name, row in news.items()} == {
        wrong: (f"[{wrong}] Wrong was corrected by [{right}] Right: body", right),
        gone: (f"[{gone}] Gone was retracted: a guess", None),
    }


def test_an_identical_repeat_gives_the_existing_id_even_years_later(vault, ancient):
    assert vault.write("scout", "TTL", "It is 900 s.").id == ancient.id
    assert vault.write("scout", "TTL", "It is 900 s!").id != ancient.id
    assert vault.write("builder", "TTL", "It is 900 s.").id != ancient.id
    awkward = "ü &#13;\r\n---\n ## x"
    assert vault.write("scout", "Ä", awkward) == vault.write("scout", "Ä", awkward)


def test_repeating_a_retracted_finding_revives_it_only_on_purpose(vault, ancient, mailbox):
    vault.retract(ancient.id)
    assert "--supersedes" in mailbox("write", "scout", "TTL", "It is 900 s.").stderr
    assert not re.search(r"\b900\b", vault.load("scout"))
    revived = vault.write("scout", "TTL", "It is 900 s.", supersedes=ancient.id)
    assert revived.id != ancient.id and "900" in vault.load("scout")


def test_superseding_an_unknown_id_stores_nothing(vault, root):
    with pytest.raises(MailboxError, match="no finding has the id"):
        vault.write("scout", "Right", supersedes="k3x9q2md")
    assert not root.exists()


def ledger_line(op, found, time, **more):
    return json.dumps({"v": 1, "op": op, "id": found.id, "file": found.file, "time": time, **more})


def test_the_latest_line_wins_in_any_order_and_encoding_and_against_a_fast_clock(vault, root):
    found = vault.write("scout", "A")
    lines = [
        ledger_line("pin", found, "2099-01-02T00:00:00Z"),
        ledger_line("unpin", found, "2099-01-01"),
    ]
    put(root / "ledger.jsonl", "\r\n".join(lines).encode("utf-16"))
    assert vault.show(found.id).pinned
    assert not vault.unpin(found.id).pinned


def test_findings_that_correct_each_other_leave_the_later_correction(vault, root):
    a, b = vault.write("scout", "A"), vault.write("scout", "B")
    lines = [
        ledger_line("supersede", wrong, time, **{"with": right.id, "with_file": right.file})
        for wrong, right, time in ((a, b, "2026-01-01"), (b, a, "2026-01-02"))
    ]
    put(root / "ledger.jsonl", "\n".join(lines))
    assert [line[-1] for line in finding_lines(vault.load("scout"))] == ["A"]


def test_a_ledger_line_cannot_reach_outside_the_vault(vault, root, project):
    found = vault.write("scout", "A")
    put(project / "private_findings.md", "# Private")
    from mailbox_vault.core.ids import short_hash

    inside = "../../../../private_findings.md"
    line = {
        "v": 1,
        "op": "pin",
        "id": short_hash("scout", inside),
        "file": f"scout/{inside}",
        "time": "",
    }
    put(root / "ledger.jsonl", json.dumps(line))
    assert [line[3:11] for line in finding_lines(vault.load("scout"))] == [found.id]


@pytest.mark.parametrize("cited", ["src/auth.py", "`auth.py`", "./src/auth.py:12", "(auth.py)."])
def test_a_finding_is_labelled_when_a_file_that_it_names_changes_or_goes(vault, project, cited):
    path = put(project / "src/auth.py", "TTL = 900\n")
    vault.write("scout", "TTL", f"See {cited} e.g. now")
    put(path, "TTL = 900\r\n")
    assert finding_lines(vault.load("scout"))[0][24:].startswith("TTL")
    put(path, "TTL = 600\n")
    assert "(src/auth.py changed since) TTL" in vault.load("scout")
    path.unlink()
    assert "(src/auth.py gone) TTL" in vault.load("scout")


def test_ignored_and_ambiguous_files_are_not_remembered(vault, project, root):
    for name in ("a/util.py", "b/util.py", "local.env"):
        put(project / name, "x")
    put(project / ".gitignore", "local.env")
    found = vault.write("scout", "Files", "util.py and local.env and ../outside.py")
    assert '"files"' not in (root / found.file).read_text()


def test_a_branch_is_named_while_it_exists_and_is_not_the_readers(
    vault, mailbox, project, tmp_path
):
    vault.write("scout", "On main")
    commit_all()
    tree = tmp_path / "tree"
    git("worktree", "add", tree, "-b", "feat-x")
    put(tree / "new.py", "x")
    mailbox("write", "scout", "Added new.py", cwd=tree)
    assert "(" not in mailbox("load", "scout", cwd=tree).stdout
    assert "(on branch feat-x) Added" in vault.load("scout")
    git("pack-refs", "--all")
    assert "(on branch feat-x) Added" in vault.load("scout")
    git("worktree", "remove", "--force", tree)
    git("branch", "-D", "feat-x")
    assert "(new.py gone) Added" in vault.load("scout")


def test_an_unpinned_correction_does_not_hand_the_first_pin_on(vault):
    second = vault.write("scout", "B", supersedes=vault.write("scout", "A", pin=True).id)
    vault.unpin(second.id)
    assert not vault.write("scout", "C", supersedes=second.id).pinned


def test_a_correction_committed_without_the_ledger_still_takes_the_place(vault, root):
    vault.write("scout", "Right", supersedes=vault.write("scout", "Wrong TTL").id)
    (root / "ledger.jsonl").unlink()
    assert "Wrong" not in vault.load("scout") + vault.load("scout", "wrong TTL")


def test_a_pin_that_has_lost_its_finding_is_mentioned_unless_it_was_cleared(vault, root):
    (root / vault.write("scout", "Pinned", pin=True).file).unlink()
    assert "a pinned finding is not there" in vault.load("scout")
    vault.clear("scout")
    assert vault.load("scout") == "No previous context for scout."


def test_long_paths_do_not_push_the_doubt_out_of_a_label(vault, project):
    names = [f"packages/billing-service/src/main/controllers/{name}.ts" for name in ("pay", "tax")]
    paths = [put(project / name, "before") for name in names]
    vault.write("scout", "Rates", " and ".join(names))
    for path in paths:
        put(path, "after")
    assert "(pay.ts, tax.ts changed since) Rates" in vault.load("scout")


def test_a_ledger_line_that_was_edited_counts_once_and_as_it_now_reads(vault, root):
    wrong = vault.write("scout", "The port is 8080")
    vault.retract(wrong.id, "it has mvoed")
    ledger = root / "ledger.jsonl"
    put(ledger, ledger.read_text().replace("mvoed", "moved"))
    (found,) = every_finding(vault)
    assert (found.status, [one.why for one in found.history]) == ("retracted", ["it has moved"])
