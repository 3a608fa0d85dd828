"""Orders and context in twin folders, and the skill that `archive` copies."""

import pytest

from tests.support import needs_twin_folders, put


@pytest.fixture
def twins(root):
    needs_twin_folders()
    for name in ("standing-orders.md", "context.md"):
        put(root / "Scout" / name, "First rule.\n")
        put(root / "scout" / name, "Second rule.\n")


def test_twin_folders_give_every_reader_the_same_text(vault, twins):
    read = vault.read("scout")
    texts = {vault.orders("scout"), vault.context("scout"), read.orders, read.context}
    assert texts == {"First rule.\n\nSecond rule."}
    assert vault.load("scout").count("Second rule.") == 2


def test_new_orders_replace_those_of_both_twins_and_can_be_reverted(vault, twins):
    assert vault.orders("scout", "Only this.") == vault.read("scout").orders == "Only this."
    assert vault.revert_orders("scout") == "First rule.\n\nSecond rule."
    added = vault.orders("scout", "Third rule.", add=True)
    assert added == vault.read("scout").orders == "First rule.\n\nSecond rule.\nThird rule."


def test_archive_finds_the_skill_where_claude_code_is_set_to_keep_it(vault, home, monkeypatch):
    put(home / ".claude/skills/scout/SKILL.md", "Not in use.")
    put(home / "moved/skills/scout/SKILL.md", "The skill.")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    (copy,) = vault.archive("scout").parent.glob("*_skill-snapshot.md")
    assert copy.read_text() == "The skill."
