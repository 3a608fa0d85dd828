import os
import sqlite3
import time
from itertools import count

import pytest

from mailbox_vault import Vault
from mailbox_vault.memory.search import changes, index, indexing, slices
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store import captured
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Writer
from tests.support import capture, commit_all, git, old_entry, put

FACTS = [
    "The payout worker retries forever, because the ledger lock is never released on a timeout.",
    "Invoices are rounded per line and not per total, so sums differ by a cent.",
    "The staging certificate is renewed by a cron job on the bastion host.",
]
REPORT = "\n\n".join(
    f"## Topic {n}\n\n{fact} {'Padding stands here. ' * 9}" for n, fact in enumerate(FACTS, 1)
)


def finder(vault, agent="lead", **options):
    return Finder(Snapshot(vault.location, with_user=True), agent, **options)


def subjects(matches):
    return [match.record.subject for match in matches]


def ids(matches):
    return [match.record.id for match in matches]


@pytest.fixture
def report(vault):
    """The id of a captured report in three parts."""
    capture(vault, "scout", "run-1", REPORT, asked="look into billing")
    return vault.search("invoices")[0].id


def test_a_prompt_brings_the_part_that_bears_on_it_with_its_heading(vault, report):
    first = next(finder(vault).for_prompt("why is the invoice total off by a cent?"))
    assert first.record.id == f"{report}.2"
    assert first.quote.startswith(f"Topic 2: {FACTS[1]}") and "payout" not in first.quote


def test_a_short_report_is_told_by_its_sections_too(vault):
    capture(vault, "lead", "run", f"## Summary\n{FACTS[0]}\n## Unrelated\n{FACTS[1]}")
    found = finder(vault).for_prompt("why is the invoice total off by a cent?")
    assert [match.quote for match in found] == [f"Unrelated: {FACTS[1]}"]


def test_two_common_words_are_chance_in_a_large_vault(vault):
    text = "The {} of module m{} is in the {} log."
    answers = (
        text.format(("bug", "cache")[n % 2], n, ("report", "worker", "main")[n % 3])
        for n in range(120)
    )
    with Writer(vault.location) as writer:
        captured.capture(writer, "lead", "run", map(captured.Answer, answers))
    assert not ids(finder(vault).for_prompt("yeah, bug report only"))
    assert "m42 " in next(finder(vault).for_prompt("what about the bug in m42?")).quote


@pytest.mark.parametrize(
    "prompt",
    [
        "yes, go ahead",
        "ok, good, then check the changes and move on",
        "fix 2 and 3 please",
        "Which host will welcome the guests at the garden party on Sunday?",
        "",
    ],
)
def test_a_prompt_that_names_no_known_topic_brings_nothing(vault, report, prompt):
    vault.write("lead", "Commit and push only after the tests", "Yes: go ahead, fix, run.")
    assert list(finder(vault).for_prompt(prompt)) == []


def test_a_routine_order_brings_the_note_on_that_routine(vault, report):
    note = vault.write("lead", "Commit and push only after the tests")
    prompt = "ok, commit and push the changes, then run the tests"
    assert ids(finder(vault).for_prompt(prompt)) == [note.id]


def test_the_folders_of_a_path_and_a_link_are_no_words_in_common(vault):
    capture(
        vault, "lead", "run", "See https://tracker.example/shop/7 on services/billing/api/a.go."
    )
    for prompt in ("open services/billing/api/b.go", "https://tracker.example/shop/9 is new"):
        assert not ids(finder(vault).for_prompt(prompt)), prompt
    assert ids(finder(vault).for_prompt("the billing services"))


def test_a_later_prompt_needs_a_strong_match_and_gets_one_line_on_a_known_topic(vault):
    reasons = ("ledger lock leaks", "Grafana panel counts twice", "staging certificate expired")
    first, *_ = [
        capture(vault, "lead", reason, f"The payout worker retries invoices when its {reason}.")
        for reason in reasons
    ]
    chores = "".join(f"\n## Chore {number}\n\nDashboards.\n\n---\n" for number in range(200))
    (vault.path / "lead/2026-01-01_findings.md").write_text(chores)
    loose, exact = "payout worker dashboards for invoices", "payout worker retries invoices"
    assert len(ids(finder(vault).for_prompt(loose))) == 3
    assert not ids(finder(vault).for_prompt(loose, is_first=False))
    assert len(ids(finder(vault).for_prompt(exact, is_first=False))) == 3
    assert len(ids(finder(vault, told=[first]).for_prompt(exact, is_first=False))) == 1


def test_what_was_told_is_left_out(vault, report):
    prompt = "the payout worker retries forever"
    assert f"{report}.1" in ids(finder(vault).for_prompt(prompt))
    assert f"{report}.1" not in ids(finder(vault, told=[f"{report}.1"]).for_prompt(prompt))
    assert not ids(finder(vault, told=[report]).for_prompt(prompt))


def test_weaker_matches_do_not_follow_once_the_good_one_has_been_told(vault):
    good = vault.write("lead", "The payout worker retries forever on a ledger timeout")
    vault.write("lead", "Names", "Each worker has one. The ledger has none.")
    prompt = "why does the payout worker retry forever after a ledger timeout at night?"
    assert ids(finder(vault).for_prompt(prompt))[0] == good.id
    assert not ids(finder(vault, told=[good.id]).for_prompt(prompt))


@pytest.mark.parametrize("others", [0, 4, 19])
def test_a_small_vault_answers_plain_prompts_and_no_others(vault, root, others):
    notes = [("test_upload is flaky on CI", "It races with the cleanup of the temp bucket.")]
    notes += [(f"Widget {n} caches its layout", "It saves a request.") for n in range(others)]
    put(root / "lead/2026-04-13_findings.md", "".join(old_entry(s, "09:00", b) for s, b in notes))
    for prompt in (
        "fix the flaky test",
        "ROLE-scout; Find the upload race",
        "the upload test failed on CI again, can you have a look at why?",
        "I want to change how the temp bucket is cleaned up after each run",
    ):
        assert subjects(finder(vault).for_prompt(prompt)) == [notes[0][0]], prompt
    for prompt in ("run the tests", "add a dark theme to the upload page", "flaky?"):
        assert not ids(finder(vault).for_prompt(prompt)), prompt


def test_the_same_words_in_two_answers_are_told_once(vault):
    capture(vault, "lead", "run-1", FACTS[0])
    capture(vault, "lead", "run-2", f"Confirmed. {FACTS[0]}")
    (told,) = ids(finder(vault).for_prompt("payout worker retries"))
    assert not ids(finder(vault, told=[told]).for_prompt("payout worker retries"))


def test_a_withdrawn_part_is_never_told_and_its_correction_is(vault, report):
    vault.retract(f"{report}.1", "fixed since")
    right = vault.write("scout", "Rounding", "It is per total now.", supersedes=f"{report}.2")
    assert not any("retries" in m.quote for m in finder(vault).for_task("payout worker retries"))
    assert ids(finder(vault).for_prompt("sums differ by a cent"))[0] == right.id
    assert vault.search("payout") == [] and vault.search("payout", withdrawn=True)
    assert vault.search("bastion")[0].part == f"{report}.3"


def test_a_task_finds_each_of_its_subjects_beside_a_report_that_mentions_all(vault):
    vault.write("lead", "insert_all is not atomic", "A failure leaves half of the rows.")
    vault.write("lead", "transform() silently drops triggers", "Create them again.")
    capture(
        vault,
        "lead",
        "run-1",
        "I made it atomic, and afterwards ran transform() on the table with its triggers.",
    )
    task = "It must be atomic, and afterwards transform() the table, which has triggers"
    both = {"insert_all is not atomic", "transform() silently drops triggers"}
    assert both < {*subjects(finder(vault).for_task(task))}
    # Unasked, one word is too little, however well another finding matches.
    assert both & {*subjects(finder(vault).for_prompt(task))} == {
        "transform() silently drops triggers"
    }


def test_findings_from_the_agents_package_come_first(vault, project):
    for name in ("web", "api"):
        put(project / f"packages/{name}/package.json", "{}")
        put(project / f"packages/{name}/src/cache.ts", "")
        vault.write("lead", f"Cache keys in {name}", f"They expire in packages/{name}/src/cache.ts")
    for name in ("web", "api"):
        found = finder(vault, folder=str(project / f"packages/{name}/src")).for_task("cache keys")
        assert subjects(found)[0] == f"Cache keys in {name}"


def test_the_users_findings_rank_below_the_projects(vault):
    vault.write("lead", "Project: proxy needs a certificate", "")
    Vault(user=True).write("lead", "User: proxy needs a certificate", "")
    found = finder(vault).for_prompt("proxy certificate")
    assert [match.record.is_users for match in found] == [False, True]


@pytest.fixture
def notes(vault, root, project):
    bodies = {
        "Listed": "Files: src/auth.py, docs/auth.md",
        "Bare": "The token expiry in `auth.py:12` is in seconds.",
        "Absolute": f"See {project}/src/db/pool.py.",
        "Usual name": "The index.ts exports too much.",
        "Other": "vendor/pool.py and so pool.py are generated.",
    }
    entries = (old_entry(subject, "2026-04-13T09:00:00Z", body) for subject, body in bodies.items())
    put(root / "scout/2026-04-13_findings.md", "".join(entries))
    return vault


def test_a_file_brings_the_findings_that_name_it_best_for_the_task_first(notes, project):
    def about(path, task=""):
        return subjects(finder(notes).for_file(path, task))

    assert about(str(project / "src/auth.py"), "token expiry") == ["Bare", "Listed"]
    assert about("src/auth.py", "update the docs") == ["Listed", "Bare"]
    assert about("src/db/pool.py") == ["Absolute"]
    assert about("web/index.ts") == about("src/unknown.py") == about("/etc/auth.md") == []


def test_an_answer_about_a_file_is_told_and_a_list_of_files_is_not(vault):
    claim = capture(vault, "lead", "run", "`refund` in shop/refunds.py pays before it sets a key.")
    capture(vault, "lead", "other", "I changed shop/refunds.py, shop/cart.py and shop/tax.py.")
    assert ids(finder(vault).for_file("shop/refunds.py", "add a dark theme")) == [claim]


def test_a_long_sessions_own_answers_do_not_crowd_out_an_earlier_one(vault):
    earlier = capture(vault, "lead", "old", FACTS[0])
    answers = (
        captured.Answer(f"Payout worker retries: run r{n} of the payout worker.") for n in range(60)
    )
    with Writer(vault.location) as writer:
        own = [id for id, _ in captured.capture(writer, "lead", "now", answers)]
    assert ids(finder(vault, told=own).for_prompt("payout worker retries")) == [earlier]


def test_a_long_written_finding_is_told_by_the_part_that_names_the_file(vault):
    vault.write("lead", "Billing", REPORT + "\n\n## Also\n\nAppending is off in deploy/redis.conf.")
    (match,) = finder(vault).for_file("deploy/redis.conf")
    assert match.quote == "Billing: Also: Appending is off in deploy/redis.conf."


def test_a_failed_command_brings_only_what_is_known_of_its_error(vault):
    vault.write(
        "lead", "Run the migrations first", "Else: OperationalError: no such table: payouts"
    )
    vault.write("lead", "The payouts table is large", "Collected in batches.")
    output = "Exit code 1\ncollected 3 items\nE  sqlite3.OperationalError: no such table: payouts\n"
    assert subjects(finder(vault).for_error(output)) == ["Run the migrations first"]
    assert not subjects(finder(vault).for_error("Exit code 1\nls: cannot access 'table': denied"))


def test_an_answer_is_told_at_an_error_only_if_it_quotes_the_error(vault):
    output = "Exit code 1\nError: ledger snapshot checksum mismatch"
    capture(vault, "lead", "a", "A checksum guards the ledger, and a mismatch drops its snapshot.")
    assert not ids(finder(vault).for_error(output))
    quoting = capture(vault, "lead", "b", "`snapshot checksum mismatch` means a stale ledger.")
    assert ids(finder(vault).for_error(output)) == [quoting]


def test_an_answer_that_only_has_the_path_in_an_error_is_not_told(vault):
    capture(vault, "lead", "a", "The ledger tests are in payouts/integration_test, with fixtures.")
    assert not ids(finder(vault).for_error("FAIL payouts/integration_test [setup failed]"))
    quoting = capture(vault, "lead", "b", "`payouts/integration_test [setup failed]` needs -tags.")
    assert ids(finder(vault).for_error("FAIL payouts/integration_test [setup failed]")) == [quoting]


def test_in_a_small_vault_a_later_prompt_on_a_new_topic_is_answered(vault):
    text = "The Docker build copies node_modules because there is no .dockerignore."
    cause = capture(vault, "lead", "a", text, "why is the docker build slow")
    later = finder(vault).for_prompt("the docker build got slow again, any idea?", is_first=False)
    assert ids(later) == [cause]


def test_of_many_answers_that_name_a_file_only_one_on_the_task_is_told(vault):
    for topic in ("rounds the totals", "logs to a file", "pays before it sets an idempotency key"):
        last = capture(vault, "lead", topic, f"It is in shop/refunds.py that the worker {topic}.")
    assert not ids(finder(vault).for_file("shop/refunds.py", "add a dark theme"))
    task = "the worker pays twice, so set the idempotency key earlier"
    assert ids(finder(vault).for_file("shop/refunds.py", task)) == [last]


def test_a_part_does_not_bring_back_the_withdrawn_line_that_introduced_it(vault):
    steps = "".join(f"- Rotate the {name} key. {'It takes a while. ' * 18}\n" for name in "ab")
    answer = capture(vault, "lead", "run", f"Use the hunter2 account for these steps:\n{steps}")
    vault.retract(f"{answer}.1")
    (match,) = finder(vault).for_task("rotate key")
    assert "Rotate the b key" in match.quote and "hunter2" not in match.quote
    assert "hunter2" not in str([vault.show(f"{answer}.2"), vault.search("rotate")])
    assert "hunter2" not in str(vault.keep(f"{answer}.2"))


def test_a_findings_opposite_is_very_like_it_and_one_on_the_same_topic_is_not(vault):
    wrong = vault.write("scout", "insert_all is not atomic", "A failure leaves half of the rows.")
    vault.write("scout", "insert_all reads a generator in batches of 100", "See the loop.")
    capture(vault, "lead", "run-1", "I found that insert_all is atomic in every case.")
    assert ids(finder(vault).alike("insert_all is atomic", "It has a transaction.")) == [wrong.id]
    vault.retract(wrong.id, "no")
    assert not ids(finder(vault).alike("insert_all is atomic", "It has a transaction."))


def test_a_busy_index_is_read_as_it_is_and_caught_up_later(vault):
    vault.write("lead", "Dead panes pass the check", "")
    vault.search("panes")
    vault.write("lead", "Dead panes keep their title", "")
    with vault.location.lock("search"):
        hurried = finder(vault, timeout=5)
        assert len(ids(hurried.for_prompt("dead panes"))) == 1 and not hurried.complete
    later = finder(vault, timeout=5)
    assert len(ids(later.for_prompt("dead panes"))) == 2 and later.complete


def test_an_index_that_a_stuck_writer_holds_is_neither_awaited_nor_destroyed(vault, report):
    path = vault.location.state(index.FILE)
    other, inode = sqlite3.connect(path), os.stat(path).st_ino
    other.execute("BEGIN EXCLUSIVE")
    hurried = finder(vault, timeout=5)
    assert not ids(hurried.for_prompt("payout worker")) and not hurried.complete
    other.close()
    assert ids(finder(vault).for_prompt("payout worker")) and os.stat(path).st_ino == inode


def test_each_hurried_search_gets_further_through_one_large_file(vault, root, monkeypatch):
    entries = (old_entry(f"Gadget {n}", "2026-04-13T09:00:00Z", "widget " * 99) for n in range(40))
    put(path := root / "lead/2026-04-13_findings.md", "".join(entries))
    monkeypatch.setattr(slices, "SIZE", 4000)
    clock = count()
    monkeypatch.setattr(indexing.time, "monotonic", lambda: next(clock))
    sizes = []
    for _ in range(9):
        hurried = finder(vault, timeout=7)
        sizes.append(len({*subjects(hurried.for_task("gadget widget"))}))
    assert 0 < sizes[0] < sizes[1] < sizes[-1] == 40 and hurried.complete
    put(path, path.read_text().replace("Gadget 3\n", "Renamed gizmo\n"))
    everything = {(f.id, f.subject) for f in vault.read("lead", limit=99).findings}
    assert {(f.id, f.subject) for f in vault.search("widget", limit=99)} == everything


def test_a_hurried_search_notices_appends_new_files_and_checkouts(vault, root, monkeypatch):
    def found():
        time.sleep(0.02)  # a tick of the file system's clock
        return sorted(subjects(finder(vault, timeout=5).for_task("gadget")))

    monkeypatch.setattr("mailbox_vault.core.file_stamp.SETTLING_NS", 0)
    monkeypatch.setattr(changes, "WATCHED", 1)
    put(old := root / "lead/2026-01-01_findings.md", old_entry("Gadget A", "09:00", ""))
    assert found() == ["Gadget A"]
    commit_all()
    put(old, old_entry("Gadget B", "09:00", ""))
    assert found() == ["Gadget B"]
    put(root / "new/2026-02-01_findings.md", old_entry("Gadget C", "09:00", ""))
    assert found() == ["Gadget B", "Gadget C"]
    git("checkout", "--", ".")
    assert found() == ["Gadget A", "Gadget C"]
    put(root / "new/2026-02-01_findings.md", old_entry("Gadget D", "09:00", ""))
    os.utime(root / ".vault/search.swept", (0, 0))  # the last look at every file was long ago
    assert found() == ["Gadget A", "Gadget D"]


def test_a_current_index_is_read_without_a_lock_or_a_write(vault, report, monkeypatch):
    monkeypatch.setattr("mailbox_vault.core.file_stamp.SETTLING_NS", 0)
    vault.search("payout")
    with vault.location.lock("search"):
        hurried = finder(vault, timeout=0)
        assert ids(hurried.for_prompt("payout worker")) and hurried.complete
        assert vault.search("payout")
