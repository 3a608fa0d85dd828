"""Merges and rebases with real git, with our driver and without."""

import random
import shlex
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import MailboxError
from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.merge_driver import merge, merge_files
from mailbox_vault.memory.formats.parser import TANGLED
from mailbox_vault.memory.formats.records import entries_in
from tests.memory.texts import awkward_text
from tests.support import MAILBOX, commit_all, every_finding, git, old_entry, put

TIME = datetime(2026, 4, 13, 3, 45, tzinfo=UTC)
SHARED = "\n".join(f"shared line {n}" for n in range(6))


def ours(name, body):
    return render_entry(name, TIME, body, {"id": short_hash(name)})


def readings(text):
    return [(entry.subject, entry.body) for entry in entries_in(text)]


@given(*[st.lists(awkward_text, max_size=3)] * 3)
def test_a_merge_holds_every_entry_of_both_sides_once(base, left, right):
    named = [
        [(f"{side}{n}", b) for n, b in enumerate(bodies)]
        for side, bodies in zip("blr", (base, left, right), strict=True)
    ]
    b, x, y = ("".join(ours(*entry) for entry in side) for side in named)
    assert readings(merge(b, b + x, b + y)) == [entry for side in named for entry in side]


@pytest.mark.parametrize(("codec", "saved"), [("cp1251", "cp1251"), ("utf-16", "utf-8")])
def test_the_driver_saves_no_guess_at_a_code_page(tmp_path, codec, saved):
    base = old_entry("Тест", "2026-04-13T03:10:00Z", "Один")
    texts = (base, base + ours("Left", "one"), base + ours("Right", "two"))
    paths = [put(tmp_path / str(n), text.encode(codec)) for n, text in enumerate(texts)]
    merge_files(*map(str, paths))
    assert paths[1].read_bytes() == (texts[1] + ours("Right", "two")).encode(saved)


def test_one_sides_edit_or_deletion_holds_and_rival_edits_are_both_kept():
    base = ours("A", "one") + ours("B", "two") + ours("C", "three")
    left = "# Title\n" + ours("A", "one") + ours("B", "two") + ours("C", "left") + "\nloose note\n"
    right = ours("A", "scrubbed") + ours("C", "right") + "\n## Typed\nno rule"
    merged = merge(base, left, right)
    assert merged.startswith("# Title\n")
    assert readings(merged) == [
        ("A", "scrubbed"),
        ("C", "left"),
        ("loose note", ""),
        ("C", "right"),
        ("Typed", "no rule"),
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("driver", [True, False])
def test_random_merges_and_rebases_lose_and_mix_nothing(vault, root, project, driver, seed):
    chance = random.Random(seed)
    git("config", "merge.conflictStyle", ["merge", "diff3", "zdiff3"][seed % 3])
    if driver:
        put(project / ".git/info/attributes", "*_findings.md merge=entries\n")
        git("config", "merge.entries.driver", f"{shlex.quote(MAILBOX)} merge-driver %O %A %B")
    git("config", "core.editor", ":")
    written = set()

    def write_some():
        for _ in range(chance.randint(1, 2)):
            name = f"finding {len(written)}"
            body = chance.choice(
                [f"{name}\n{SHARED}\nend of {name}", f"```\n{SHARED}\n```", "same"]
            )
            path = root / f"scout/2026-04-1{chance.randint(3, 4)}_findings.md"
            text = chance.choice([ours(name, body), old_entry(name, "2026-04-13T03:45:00Z", body)])
            put(path, (path.read_text() if path.exists() else "") + text)
            written.add((name, body))
            commit_all(name)

    def settle():
        if not git("diff", "--name-only", "--diff-filter=U"):
            return False
        assert not driver
        before = every_finding(vault)
        assert {(f.subject, f.body) for f in before} <= written
        assert {problem.fixed for problem in vault.doctor(fix=True)} == {True}
        assert {f.id for f in every_finding(vault)} == {f.id for f in before}
        git("add", "-A")
        return True

    for turn in range(3):
        git("checkout", "-b", f"side{turn}")
        write_some()
        git("checkout", "main")
        write_some()
        if chance.random() < 0.5:
            git("merge", f"side{turn}", check=False)
            if settle():
                git("commit", "-m", "merge")
        else:
            git("rebase", f"side{turn}", check=False)
            while settle():
                git("rebase", "--continue", check=False)
        assert sorted((f.subject, f.body) for f in every_finding(vault)) == sorted(written)


def test_a_conflict_quoted_in_a_code_block_is_just_text():
    body = "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n```"
    assert readings(old_entry("Quote", "2026-04-13T03:45:00Z", body)) == [("Quote", body)]


def test_rival_orders_are_both_shown_and_flagged(vault):
    vault.orders("scout", "Shared rule.\nUse npm.")
    commit_all()
    for branch, tool in (("a", "yarn"), ("b", "pnpm")):
        git("checkout", "-b", branch, "main")
        vault.orders("scout", f"Shared rule.\nUse {tool}.")
        commit_all()
    git("merge", "a", check=False)
    block = vault.load("scout")
    assert all(part in block for part in ("Use yarn.", "Use pnpm.", "Merge conflict"))
    assert "<<<" not in block and block.count("Shared rule.") == 1
    (left,) = [problem for problem in vault.doctor(fix=True) if not problem.fixed]
    assert "standing-orders.md has git's conflict markers" in left.message


def merged_by_git(folder, base, left, right):
    paths = [
        put(folder / name, text) for name, text in zip("lbr", (left, base, right), strict=True)
    ]
    git("merge-file", *paths, check=False)
    return paths[0].read_text()


def test_an_underlined_title_is_not_the_middle_of_a_conflict(tmp_path):
    bodies = {"A": "Summary\n=======\nleft", "B": "right"}
    left, right = (old_entry(name, "2026-04-13T03:45:00Z", body) for name, body in bodies.items())
    assert readings(merged_by_git(tmp_path, "", left, right)) == list(bodies.items())


def test_markers_that_a_second_merge_cut_up_are_flagged_and_never_made_permanent(
    vault, root, tmp_path
):
    base = ours("Before", "whole")
    a, b, c, d = (base + old_entry(x, "2026-04-13T03:45:00Z", f"body {x}") for x in "ABCD")
    text = merged_by_git(
        tmp_path, base, merged_by_git(tmp_path, base, a, b), merged_by_git(tmp_path, base, c, d)
    )
    path = put(root / "scout/2026-04-13_findings.md", text)
    found = every_finding(vault)
    assert {f.subject for f in found} == {"Before", *"ABCD"}
    for f in found:
        assert f.body in ("whole", f"body {f.subject}") or f.labels == (TANGLED,)
    assert [(p.kind, p.fixed) for p in vault.doctor(fix=True)] == [("conflict", False)]
    assert path.read_text() == text
    with pytest.raises(MailboxError, match="by hand"):
        merge(base, text, a)
