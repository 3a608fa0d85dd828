"""`review --dismiss`: what it takes off the list, and what comes back."""

import json
import os
import time

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.memory.block.rows import MATCHES, finding_row
from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.review import recall_counts
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from tests.support import commit_all, git, mailbox_json, put

CODE = "def refresh_now():\n    return {}\n\n\ndef charge_now():\n    return {}\n"


def listed(vault):
    return [(concern.kind, *concern.ids) for concern in vault.review()]


def write_ttls(vault, *seconds):
    return [vault.write("scout", f"TTL is {number} s").id for number in seconds]


def test_the_command_says_how_to_dismiss_and_does_it(mailbox, vault, root):
    ids = write_ttls(vault, 600, 900)
    assert "mailbox review --dismiss ID" in mailbox("review").stdout
    [dismissed] = mailbox_json("review", "--dismiss", *reversed(ids))
    assert (dismissed["kind"], dismissed["ids"]) == ("contradiction", ids)
    assert vault.review() == vault.review("scout") == vault.doctor() == []
    assert "TTL" not in (root / "ledger.jsonl").read_text()
    assert [vault.show(id).history for id in ids] == [(), ()]
    again = mailbox("review", "--dismiss", *ids, status=1)
    assert f"lists nothing with the id '{ids[0]}'" in again.stderr


def test_a_third_finding_is_still_listed_and_a_pin_stays(vault):
    first, second = write_ttls(vault, 600, 900)
    vault.pin(first)
    vault.dismiss(f"[{first.upper()}]")
    assert vault.show(first).pinned
    [third] = write_ttls(vault, 300)
    assert {entry[1:] for entry in listed(vault)} == {(first, third), (second, third)}
    with pytest.raises(MailboxError, match="Give both ids"):
        vault.dismiss(third)
    with pytest.raises(MailboxError, match="Give both ids"):
        vault.dismiss(first, second)
    with pytest.raises(MailboxError, match="lists nothing with the id 'scout'"):
        vault.dismiss(first, third, "scout")
    assert len(listed(vault)) == 2


def test_the_ids_of_a_group_dismiss_all_its_pairs(vault):
    assert len(vault.dismiss(*write_ttls(vault, 1, 2, 3, 4))) == 6
    assert vault.review() == []


def test_changed_code_comes_back_only_when_that_code_changes_again(vault, project):
    code = put(project / "refresh.py", CODE.format(1, 1))
    commit_all()
    id = vault.write("scout", "Retries for ever", "See `refresh_now` in refresh.py.").id
    put(code, CODE.format(2, 1))
    vault.dismiss(id)
    put(code, CODE.format(2, 2))
    assert listed(vault) == []
    put(code, CODE.format(3, 2))
    assert listed(vault) == [("changed", id)]
    vault.dismiss(id)
    code.unlink()
    assert listed(vault) == [("changed", id)]
    vault.dismiss(id)
    assert listed(vault) == []


def test_dismissing_a_pair_leaves_its_changed_code_listed(vault, project):
    put(project / "refresh.py", CODE.format(1, 1))
    ids = [vault.write("scout", f"`refresh_now` in refresh.py waits {n} s").id for n in (6, 9)]
    put(project / "refresh.py", CODE.format(2, 1))
    vault.dismiss(*ids)
    assert sorted(listed(vault)) == sorted(("changed", id) for id in ids)


def test_an_old_hand_off_is_dismissed_until_its_text_changes(mailbox, vault, root):
    def save_long_ago(text):
        os.utime(put(root / "scout/context.md", text), (time.time() - 20 * 86400,) * 2)

    save_long_ago("Half way.")
    [(_, id)] = listed(vault)
    assert f"[{id}]" in mailbox("review").stdout
    vault.dismiss(id)
    assert listed(vault) == []
    save_long_ago("Nearly there.")
    assert len(listed(vault)) == 1


def test_a_captured_part_is_dismissed_alone_and_in_the_local_ledger(vault, root):
    text = "## Cache\n\nThe cache is in Redis.\n\n## Queue\n\nThe queue is in SQS."
    with Writer(vault.location) as writer:
        [(id, file)] = capture(writer, "lead", "run1", [Answer(text)])
    now = vault._snapshot()
    rows = [finding_row(MATCHES, now, part, "lead") for part in parts_of(now.find(id, file))]
    recall_counts.note_told(vault.location, rows * 3)
    vault.dismiss(f"{id}.2")
    assert listed(vault) == [("recalled", f"{id}.1")]
    assert not (root / "ledger.jsonl").exists()


def test_in_a_tracked_vault_it_outlives_git_clean_without_a_warning(vault):
    ids = write_ttls(vault, 600, 900)
    commit_all()
    block = vault.load("scout")
    vault.dismiss(*ids)
    git("clean", "-fdx")
    assert vault.review() == [] and vault.load("scout") == block


def test_it_follows_a_rename_and_goes_with_a_forgotten_finding(vault, root):
    ids = write_ttls(vault, 600, 900)
    vault.dismiss(*ids)
    vault.rename("scout", "ranger")
    assert vault.review() == []
    vault.forget(ids[0])
    assert not (root / "ledger.jsonl").exists()


def test_a_dismissal_that_was_edited_into_nonsense_hides_nothing(vault, root):
    vault.dismiss(*write_ttls(vault, 600, 900))
    line = json.loads((root / "ledger.jsonl").read_text())
    [third] = write_ttls(vault, 300)
    odd = [line | {"ids": 7}, line | {"ids": [[], third], "dismissed": {}}]
    put(root / "ledger.jsonl", "".join(json.dumps(one) + "\n" for one in odd))
    assert len(vault.review()) == 3  # each pair of the three findings
