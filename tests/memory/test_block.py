"""The spawn block."""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import MailboxError
from mailbox_vault.core.text import clip, printable, utf16_length
from mailbox_vault.memory.block import last_run
from mailbox_vault.memory.block.budget import Material, compose
from mailbox_vault.memory.block.rows import FINDINGS, Row
from mailbox_vault.memory.block.select import gather
from mailbox_vault.memory.store.captured import Answer
from tests.memory.texts import awkward_text
from tests.support import IS_WINDOWS, capture, finding_lines, git, old_entry, put

HEADINGS = {"### Standing Orders", "### Saved Context", "### Last Session Findings"}


def fill(root, days=21, each=10, body="A body of ordinary length, with a path: src/auth.py."):
    for day in range(1, days + 1):
        when = f"2026-03-{day:02}"
        entries = (
            old_entry(f"Day {day} no {n}", f"{when}T10:{n:02}:00Z", body) for n in range(each)
        )
        put(root / f"scout/{when}_findings.md", "".join(entries))


def assert_within(block, lines=30, chars=8000):
    assert len(block.splitlines()) <= lines and utf16_length(block + "\n") <= chars


def test_the_block_reads_as_designed(vault, root):
    put(
        root / "scout/2026-04-13_findings.md", old_entry("Ghosts", "2026-04-13T12:00:00Z", "A.\nB.")
    )
    vault.orders("scout", "Report severity levels.")
    vault.context("scout", "Half way through.")
    assert re.sub(r"\[\w{8}\]", "[id]", vault.load("scout")).split("\n") == [
        "## Previous Context for scout",
        "",
        "### Standing Orders",
        "Report severity levels.",
        "",
        "### Saved Context",
        f"(saved {date.today()}) Half way through.",
        "",
        "### Last Session Findings",
        "- [id] 2026-04-13 Ghosts: A. B.",
        "More: mailbox search WORDS --agent scout · mailbox show ID",
    ]


def test_no_mailbox_is_no_error(mailbox):
    assert mailbox("load", "scout").stdout == "No previous context for scout.\n"


def test_orders_alone_make_a_block_and_everyones_come_first(vault):
    vault.orders("scout", "Mine.")
    vault.orders("all", "Everyone's.")
    assert vault.load("scout").endswith("### Standing Orders\nEveryone's.\nMine.")
    assert vault.load("newcomer").endswith("### Standing Orders\nEveryone's.")


@pytest.mark.parametrize("rules", [1, 4, 12])
@pytest.mark.parametrize("body", ["short", "long " * 500])
def test_short_orders_leave_room_for_twenty_findings_across_days(vault, root, rules, body):
    fill(root, body=body)
    vault.orders("scout", "\n".join(f"- Rule {n}." for n in range(rules)))
    vault.orders("all", "- Never push to main.\n- Be brief.")
    vault.mail.send("scout", "Waiting")
    vault.context("scout", "Step one is done.\nStep two is next.\nThen three.")
    block = vault.load("scout")
    assert_within(block)
    assert all(f"Rule {n}." in block for n in range(rules))
    shown = [line[24:].split(":")[0] for line in finding_lines(block)]
    assert len(shown) >= 20
    assert (
        shown == [f"Day {d} no {n}" for d in (21, 20, 19) for n in range(9, -1, -1)][: len(shown)]
    )
    assert (
        f"Left out: at least {80 - len(shown)} older findings (mailbox read scout --all)" in block
    )


@pytest.mark.parametrize("total", [27, 28, 31, 80])
def test_the_findings_that_are_left_out_are_counted(vault, root, total):
    fill(root, days=1, each=min(total, 40))
    for number in range(40, total):
        vault.write("scout", f"Later {number}")
    block = vault.load("scout")
    left_out = total - len(finding_lines(block))
    assert re.search(rf"Left out: {left_out} older findings? \(mailbox read scout --all\)", block)


def test_withdrawn_findings_are_not_counted_and_a_corrected_one_counts_once(vault, root):
    fill(root, days=4, body="")
    *_, corrected, retracted = vault.read("scout", limit=None).findings
    vault.retract(retracted.id, "wrong")
    vault.write("scout", "Put right", supersedes=corrected.id)
    block = vault.load("scout")
    assert f"Left out: {39 - len(finding_lines(block))} older findings (" in block


def test_entries_that_were_not_read_are_not_said_to_stand():
    material = Material("scout")
    material.has_uncounted = True
    assert "Left out: perhaps older findings (" in compose(material).text


def test_orders_of_a_usual_size_load_whole_and_unjoined_without_front_matter(vault, root):
    fill(root)
    rules = [
        f"- **Rule {n}:** " + "check this thing with care, " * 4 + "always." for n in range(14)
    ]
    text = "---\ntitle: x\ntags:\n  - y\n---\n\n# Orders\n\n" + "\n\n".join(rules)
    put(root / "scout/standing-orders.md", text)
    lines = vault.load("scout").split("\n")
    assert lines[1:17] == ["### Standing Orders", "**Orders**", *rules]


def test_prose_between_rules_is_not_taken_for_front_matter(vault):
    vault.orders("scout", "---\nNever: push to main\n---\nBe brief.")
    assert "Never: push to main\nBe brief." in vault.load("scout")


def test_overlong_orders_are_cut_between_rules_and_both_orders_and_load_say_so(
    mailbox, vault, root
):
    fill(root)
    vault.context("scout", "Context survives.")
    rules = [f"- Rule {n}: {'word ' * 30}\n  unless end{n}." for n in range(80)]
    assert "too long" in mailbox("orders", "scout", "\n".join(rules)).stderr
    block = vault.load("scout")
    assert_within(block)
    assert block.count("- Rule") == block.count("unless end") > 30
    assert "mailbox orders scout)" in block and "Context survives." in block
    assert len(finding_lines(block)) >= 2


def test_orders_warns_exactly_when_a_busy_block_would_cut_them(mailbox, root):
    assert mailbox("orders", "scout", "Be careful. " * 550).stderr == ""
    fill(root, body="long " * 500)
    assert "cut here" not in mailbox("load", "scout").stdout
    assert "block of scout" in mailbox("orders", "all", "For all. " * 200).stderr


def test_pins_outlast_any_number_of_newer_findings_and_those_left_out_are_counted(vault, root):
    fill(root, days=10)
    for found in vault.read("scout", limit=None).findings[-40:]:
        vault.pin(found.id)
    block = vault.load("scout")
    assert_within(block)
    assert f"{40 - block.count('(pinned)')} pins" in block and "Day 10 no 8" in block


def told(vault, agent="lead", **options):
    """The block's lines about findings, without their ids and dates."""
    return [line[24:] for line in finding_lines(vault.load(agent, **options))]


def say(vault, run, text, branch="main", agent="lead", time=None, **fields):
    return capture(vault, agent, run, text, time=time, fields={"branch": branch, **fields})


def test_a_named_agent_gets_its_last_report_from_any_branch_and_then_written_findings(vault, root):
    fill(root, days=3)
    for n in range(12):
        say(vault, f"run{n}", f"Report {n} says this.", f"branch{n}", "scout")
    lines = told(vault, "scout")
    assert lines[0] == "(captured) Report 11 says this."
    assert len(lines) > 20 and all(line.startswith("Day") for line in lines[1:])


@pytest.mark.parametrize(
    ("asked", "shown"),
    [
        ("Please take turn 2", ' (Asked: "Please take turn 2")'),
        ("Go on (after: Please take the next turn)", ""),
        ("Please take turn 2, and mind this. " * 5, ""),
    ],
)
def test_a_short_answer_is_followed_by_a_short_question(vault, asked, shown):
    for n in range(3):
        capture(vault, "scout", "one", f"Turn {n} ends here.", asked=asked)
    assert told(vault, "scout") == [f"(captured) Turn 2 ends here.{shown}"]


def test_the_lead_gets_the_last_run_on_its_branch_or_commit_and_no_other(vault):
    commit = git("rev-parse", "HEAD")[:12]
    capture(vault, "lead", "oldest", "Nobody noted where this was said.")
    branch = "port--é" if IS_WINDOWS else "port--é>"
    say(vault, "a", "The parser is half ported.", branch, commit="0" * 12)
    say(vault, "b", "The bisect ends at this commit.", None, commit=commit)
    say(vault, "c", "The fonts were redrawn.", "fonts", commit="1" * 12)
    capture(vault, "lead", "a.md", "Use tabs.", subject="A note", fields={"source": "a.md"})
    git("checkout", "-b", branch)
    assert told(vault) == ["(captured) The parser is half ported."]
    git("checkout", "-b", "new")
    assert told(vault) == []
    git("checkout", "--detach")
    assert told(vault) == ["(captured) The bisect ends at this commit."]
    capture(vault, "lead", "newest", "Nor where this was, but it is the last.")
    assert told(vault) == ["(captured) Nor where this was, but it is the last."]


def test_a_branch_without_a_run_costs_a_bounded_search(vault, root, monkeypatch):
    monkeypatch.setattr(last_run, "_MOST_FILES_SEARCHED", 3)
    for n, branch in enumerate(["main", "a", "b", "c"]):
        say(vault, f"run{n}", f"Report {n} says this.", branch)
    snapshot = vault._snapshot()
    assert gather(snapshot, "lead").runs == []
    assert len(snapshot._parsed) == 1


def test_an_answer_never_comes_without_what_followed_it(vault):
    full = "Truncate now always runs VACUUM. " + "It frees the pages of the table. " * 6
    say(vault, "one", "An early guess at the design.", time=datetime(2026, 3, 1, 12, tzinfo=UTC))
    say(vault, "one", full, time=datetime(2026, 3, 1, 13, tzinfo=UTC))
    last = say(vault, "one", "It's opt-in now. Want me to pin it?", "elsewhere")
    say(vault, "one", "Shall I push the branch to origin?", "elsewhere")
    assert told(vault) == [
        "(captured) It's opt-in now.",
        f"(captured) (said earlier) {full.strip()}",
    ]
    vault.retract(last, "Wrong too.")
    assert told(vault) == []


def test_a_stored_message_of_the_host_is_not_told(vault, monkeypatch):
    say(vault, "one", "The rate limit is 60 calls a minute.")
    monkeypatch.setattr(Answer, "is_worth_keeping", lambda _: True)
    assert say(vault, "two", "You've hit your limit · resets 3pm (UTC)")
    assert told(vault) == ["(captured) The rate limit is 60 calls a minute."]
    assert "resets" not in vault.load("lead", "hit your limit resets")


def test_a_claim_is_whole_or_its_line_is_dropped(vault):
    claims = [f"Rule {n}: {'the cache may be wiped ' * 22}but never in CI" for n in range(6)]
    for claim in claims:
        vault.write("scout", claim, "It was tried. " * 20)
    lines = told(vault, "scout", chars=2000)
    assert len(lines) == 3 and all(line.removesuffix(": …") in claims for line in lines)
    assert any(claims[0] in line for line in told(vault, "lead", task="cache wiped"))


@pytest.mark.parametrize("chars", [300, 400, 500, 8000])
def test_a_line_is_cut_only_at_the_end_of_a_sentence(vault, chars):
    vault.write(
        "scout", "Wiping", "It is safe to wipe the cache (e.g. by hand) unless CI runs. " * 9
    )
    [line] = told(vault, "scout", chars=chars)
    assert line.endswith("unless CI runs. …")


def test_of_several_closing_errands_only_the_last_is_told(vault):
    for asked, answer in (
        ("add SAML login", "SAML login works. Logout is not done yet."),
        ("run the tests (after: add SAML login)", "All 220 tests pass now."),
        ("commit (after: add SAML login)", "Committed as 9ab12cd on main."),
    ):
        capture(vault, "lead", "one", answer, asked)
    last, work = told(vault)
    assert "Committed" in last and "Logout is not done" in work


def test_a_closing_errand_does_not_hide_what_a_run_was_about(vault):
    capture(vault, "scout", "one", "The queue drops jobs. " * 12)
    capture(vault, "scout", "one", "The branch is pushed.")
    assert "The queue drops jobs." in vault.load("scout")


def test_an_unreadable_file_costs_that_file_only_and_the_block_says_so(vault, root):
    fill(root, days=1, each=1)
    (root / "scout/2026-03-02_findings.md").mkdir()
    make_unreadable = os.mkdir if IS_WINDOWS else os.mkfifo
    make_unreadable(root / "scout/context.md")
    block = vault.load("scout")
    assert "Day 1 no 0" in block and "2026-03-02_findings.md" in block and "context.md" in block


def test_a_plain_load_opens_only_recent_files_and_imports_nothing_heavy(vault, root):
    fill(root, days=28)
    vault.location.prepare(), vault.load("scout")  # git is asked for its settings only once
    watch = (
        "import os, sys; opened = []\n"
        "sys.addaudithook(lambda event, args: event == 'open' and opened.append(str(args[0])))\n"
        "from mailbox_vault.__main__ import _dispatch\n"
        "_dispatch(['load', 'scout']); "
        "print(*sys.modules, *{*map(os.path.normpath, opened)}, file=sys.stderr)"
    )
    used = subprocess.run([sys.executable, "-c", watch], capture_output=True, text=True).stderr
    assert used.count("_findings.md") == 10
    assert not {"typer", "rich", "pendulum", "sqlite3", "dataclasses", "subprocess"} & {
        *used.split()
    }


def test_a_budget_with_no_room_at_all_is_an_error(vault):
    with pytest.raises(MailboxError, match="Allow more"):
        vault.load("scout", lines=1)


budgets = st.just((30, 8000)) | st.tuples(st.integers(2, 60), st.integers(200, 12_000))
sizes = st.lists(st.sampled_from([1, 5, 20, 100, 900, 5000]), max_size=70)


@given(budgets, sizes, sizes, sizes, sizes, sizes, st.booleans(), st.sampled_from("x😀"))
def test_no_amount_breaks_the_budget_or_drops_anything_silently(
    budget, shared, own, context, pins, newest, mail, letter
):
    def rules(name, lengths):
        return "\n".join(
            f"- {name}{n}- {letter * size} {name}{n}." for n, size in enumerate(lengths)
        )

    def items(lengths):
        rows = [
            Row(FINDINGS, clip(f"- [{n:08}] 2026-04-13 S: {letter * size}", 400))
            for n, size in enumerate(lengths)
        ]
        for row in rows:
            row.ends = [row.text.index(":") + 1]
        return rows

    material = Material("scout")
    material.shared_orders, material.orders = rules("all", shared), rules("own", own)
    material.context = rules("context", context)
    material.pins, material.newest = items(pins), items(newest[6:])
    material.matches, material.runs = items(newest[:3]), items(newest[3:6])
    material.mail = "3 unread messages: mailbox check" if mail else None
    block = compose(material, *budget).text
    assert_within(block, *budget)
    for name, lengths, notices in (
        ("all", shared, ["mailbox orders all)", "orders for all"]),
        ("own", own, ["mailbox orders scout)", "standing orders"]),
        ("context", context, ["mailbox context scout)", "saved context"]),
    ):
        whole = all(f"{name}{n}." in block for n in range(len(lengths)))
        assert whole or any(notice in block for notice in notices)
    if len(finding_lines(block)) < len(pins) + len(newest):
        assert "mailbox read scout --all" in block
    if budget == (30, 8000):
        assert len(finding_lines(block)) >= min(len(pins), 1) + min(len(newest), 2)
        assert ("unread" in block) == mail and ("Saved Context" in block) == bool(context)


@given(budgets, st.tuples(*[awkward_text] * 5))
def test_no_content_breaks_the_budget_or_poses_as_a_heading(vault, root, budget, texts):
    shutil.rmtree(root, ignore_errors=True)
    files = ["standing-orders.md", "context.md", "2026-04-13_findings.md", "2026-04-14_a.md"]
    for file, text in zip([*files, "../ledger.jsonl"], texts, strict=True):
        put(root / "scout" / file, text)
    block = vault.load("scout", lines=budget[0], chars=budget[1])
    assert_within(block, *budget)
    assert printable(block) == block
    headings = [line for line in block.splitlines()[1:] if re.match(r"#+( |$)", line)]
    assert set(headings) <= HEADINGS and len(headings) == len(set(headings))


def test_pinning_an_early_report_does_not_hide_the_runs_last(vault):
    first = capture(vault, "scout", "one", "Early guess at the cause")
    capture(vault, "scout", "one", "Final word on the cause")
    assert "Final word" in vault.load("scout", "early guess")
    vault.pin(first)
    assert "Final word" in vault.load("scout")


def test_a_code_block_in_orders_keeps_its_lines_of_marks(vault):
    vault.orders("scout", "Start each page with:\n```\n---\ntitle: x\n---\n```")
    assert "`---`\n`title: x`\n`---`" in vault.load("scout")
