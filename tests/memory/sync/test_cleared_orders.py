"""`orders --clear`: cleared orders stay cleared, whatever git and other clones do."""

import pytest

from mailbox_vault import MailboxError, Vault
from tests.memory.sync.team import sync_all
from tests.support import mailbox_json, put

RULES = "Use npm.\nRun the tests."


def has_rules(clone):
    return "npm" in clone.load("scout") + clone.orders("scout") + clone.orders("all")


def test_the_command_clears_also_the_users_own_and_keeps_the_history(mailbox, vault):
    own = Vault(user=True)
    own.orders("all", RULES)
    vault.orders("scout", "Be brief.")
    assert mailbox_json("orders", "all", "--clear", "--user") == {"agent": "all", "orders": ""}
    assert not has_rules(vault) and "Be brief." in vault.load("scout")
    assert [version.text for version in own.orders_history("all")] == [RULES]
    assert "cleared for scout" in mailbox("orders", "scout", "--clear").stdout
    assert not vault.list()[0].orders and vault.doctor() == []


def test_nothing_to_clear_and_an_empty_text_are_refused(vault, root):
    with pytest.raises(MailboxError, match="has no standing orders"):
        vault.clear_orders("scuot")
    with pytest.raises(MailboxError, match="the text is empty"):
        vault.orders("scout", " ")
    assert not root.exists()


def test_revert_undoes_a_clear_and_also_the_orders_after_one(vault):
    vault.orders("scout", RULES)
    vault.clear_orders("scout")
    assert vault.revert_orders("scout") == RULES
    vault.clear_orders("scout")
    assert vault.orders("scout", "Be brief.", add=True) == "Be brief."
    assert vault.revert_orders("scout") == ""
    assert [version.text for version in vault.orders_history("scout")] == [
        "Be brief.",
        RULES,
        RULES,
    ]


def test_both_twin_folders_are_cleared(vault, root):
    for folder in ("Scout", "scout"):
        put(root / folder / "standing-orders.md", RULES)
    vault.clear_orders("scout")
    vault.restore("scout")
    assert not has_rules(vault)


def test_they_stay_cleared_through_git_clean_and_sync(ann, bob):
    agent = "all"
    ann.orders(agent, RULES)
    sync_all(ann, bob)
    ann.clear_orders(agent)
    ann.git("clean", "-fdx")
    assert not has_rules(ann)
    bob.sync(), ann.sync()
    assert bob.sync().received.orders == {agent: ""}
    bob.git("clean", "-fdx")
    assert not has_rules(bob)
    assert bob.revert_orders(agent) == RULES
    sync_all(bob, ann)
    assert ann.orders(agent) == RULES


def test_only_the_lines_that_a_teammate_adds_or_changes_meanwhile_stay(ann, bob):
    ann.orders("all", RULES), ann.orders("scout", RULES)
    ann.sync(), bob.sync()
    ann.clear_orders("all"), ann.clear_orders("scout")
    bob.orders("scout", "Be brief.", add=True)
    bob.orders("all", "Use npm.\nRun the quick tests.")
    sync_all(ann, bob)
    assert ann.orders("scout") == "Be brief."
    block = ann.load("scout")
    assert "conflict" in block and "quick tests" in block and not has_rules(ann)


def test_the_second_release_takes_the_clear_and_can_give_new_orders(ann, bob, old):
    ann.orders("scout", RULES)
    sync_all(ann, bob)
    ann.clear_orders("scout")
    ann.sync()
    old("sync")
    bob.git("clean", "-fdx")
    assert "npm" not in old("load", "scout")
    old("orders", "scout", "Be brief.", "--add"), old("sync")
    ann.sync()
    assert ann.orders("scout") == "Be brief."


def test_restore_does_not_take_them_from_an_earlier_clear_of_the_mailbox(ann):
    ann.orders("scout", RULES)
    ann.clear("scout")
    ann.orders("scout", RULES)
    ann.clear_orders("scout")
    ann.restore("scout")
    assert not has_rules(ann)


def test_in_a_tracked_vault_git_does_not_bring_them_back_but_a_teammate_can(team):
    ann = team.clone("ann", untracked=False)
    ann.orders("scout", RULES)
    ann.commit()
    ann.clear_orders("scout")
    ann.git("stash", "-u")
    assert not has_rules(ann)
    ann.restore("scout")
    assert "npm" not in (ann.path / "scout/standing-orders.md").read_text()
    ann.commit()
    ann.git("push", "origin", "HEAD:main")
    bob = team.clone("bob", untracked=False)
    bob.revert_orders("scout")
    bob.commit()
    ann.git("pull", bob.folder)
    assert ann.orders("scout") == RULES
