"""What `review` lists, and what `write` and `pin` say at once."""

import os
import time

import pytest

from mailbox_vault import MailboxError, Vault
from mailbox_vault.core import file_stamp
from mailbox_vault.memory.block.rows import MATCHES, finding_row
from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.review import recall_counts
from mailbox_vault.memory.review.inputs import ReviewInputs
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from tests.memory.test_meaning import notes, semantic  # noqa: F401
from tests.support import commit_all, git, mailbox_json, put, snapshot

FONTS = "The stylesheet blocks rendering until three large web fonts arrive from a distant server."
LOCKS = "Parallel jobs share one cache folder, whose lock file outlives any cancelled compiler run."


@pytest.fixture
def heard():
    return []


@pytest.fixture
def writer(project, heard):
    return Vault(on_notice=heard.append)


def listed(concerns):
    return [(one.kind, *(finding.id for finding in one.findings)) for one in concerns]


def test_write_names_what_is_very_like_it_and_its_hint_works(mailbox, vault):
    old = vault.write("scout", "insert_all is atomic").id
    vault.write("scout", "insert_all takes a batch size of at most 100 rows")
    line = ["write", "scout", "insert_all is not atomic"]
    written = mailbox(*line)
    assert written.stderr.count("[") == 1 and old not in written.stdout
    assert f"[{old}]" in written.stderr and "seems to disagree" in written.stderr
    mailbox(*line, *written.stderr.split()[-2:])
    assert [hit.subject for hit in vault.search("atomic")] == ["insert_all is not atomic"]
    assert vault.review() == []


def test_write_names_at_most_three_and_none_that_is_withdrawn(writer, vault, heard):
    ids = [vault.write("scout", f"The token lasts {n} minutes").id for n in range(5)]
    vault.retract(ids[4])
    writer.write("builder", "The token lasts 4 minutes")
    assert sum(f"[{id}]" in heard[-1] for id in ids) == 3 and ids[4] not in heard[-1]


def test_naming_the_same_file_does_not_make_findings_alike(writer, heard):
    writer.write("scout", "`one_line` in src/core/text.py joins lines")
    writer.write("scout", "src/core/text.py is small")
    assert heard == [] and writer.review() == []
    writer.write("scout", "src/core/text.py is not small")
    assert heard[0].count("[") == 1


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("insert_all is atomic", "insert_all isn't atomic", "contradiction"),
        ("The token lasts 600 seconds", "The token lasts 900 seconds", "contradiction"),
        ("seed.sh is safe on prod", "seed.sh is unsafe on prod", "contradiction"),
        ("The query cache is enabled in CI", "The query cache is disabled in CI", "contradiction"),
        ("seed.sh is not safe on prod", "seed.sh is unsafe on prod", "duplicate"),
        ("Never run seed.sh on prod", "Do not run seed.sh on prod", "duplicate"),
        ("The build needs Node", "The build needs Node 20", "duplicate"),
        ("迁移脚本在生产环境需要 600 秒", "迁移脚本在生产环境需要 900 秒", "contradiction"),
        ("TTL is 600 s", "TTL is 900 s", "contradiction"),
        ("Set TIMEOUT=30 for the worker", "Set TIMEOUT=60 for the worker", "contradiction"),
        ("The proxy is pinned to v1.8", "The proxy is pinned to v1.9", "contradiction"),
        ("The API port is 80 in prod", "The API port is 443 in production", "contradiction"),
        (
            "The nightly billing export job needs Redis",
            "The nightly billing export job uses Redis",
            "duplicate",
        ),
        (
            "The web API listens on port 8080 in development",
            "The web API listens on port 443 in production",
            None,
        ),
        (
            "build(deps): bump actions/checkout from 3 to 4",
            "build(deps): bump actions/upload-artifact from 3 to 4",
            None,
        ),
        (
            "cmake: warn about old TLS libraries at start",
            "configure: warn about old TLS libraries at start",
            None,
        ),
        ("test579 is flaky under load", "test587 is flaky under load", None),
        ("Issue 12 is fixed upstream", "Issue 15 is fixed upstream", None),
        ("The web build needs Node 20", "The docs build needs Node 18", None),
        ("The build needs Node 20", "The login page is slow", None),
        ("The import script is slow", "The port script is slow", None),
    ],
)
def test_a_like_pair_is_listed_once_as_what_it_seems(vault, first, second, kind):
    ids = [vault.write("scout", first).id, vault.write("scout", second).id]
    assert listed(vault.review()) == [(kind, *ids)] * bool(kind)


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (("Port 8080", "In development."), ("Port 443", "In production."), None),
        (("Port", "Port 8080 in development"), ("Port", "port 443 in production"), None),
        (("TTL is 600 s", "See auth.py."), ("TTL is 900 s", "See cache.py."), "contradiction"),
        (("Build notes", FONTS), ("Build notes", LOCKS), None),
        (("Fonts load late", FONTS), ("Slow first paint", FONTS), "duplicate"),
    ],
)
def test_bodies_help_to_tell_what_a_pair_is(vault, first, second, kind):
    vault.write("scout", *first)
    vault.write("scout", *second)
    assert [concern.kind for concern in vault.review()] == [kind] * bool(kind)


def write_both(writer, first, second):
    """Two findings that differ in one word, and have so many that they are on one topic."""
    for word in (first, second):
        writer.write("scout", f"The nightly billing export script on staging hosts is {word}")


@pytest.mark.parametrize(
    ("plain", "denied"),
    [
        ("possible", "impossible"),
        ("valid", "invalid"),
        ("correctly", "incorrectly"),
        ("safe", "unsafe"),
        ("likely", "unlikely"),
        ("reachable", "unreachable"),
        ("reliably", "unreliably"),
        ("initialized", "uninitialized"),
        ("allowed", "disallowed"),
        ("blocking", "nonblocking"),
    ],
)
def test_a_word_disagrees_with_its_denial(writer, heard, plain, denied):
    write_both(writer, plain, denied)
    assert "seems to disagree" in heard[0]
    assert [concern.kind for concern in writer.review()] == ["contradiction"]


@pytest.mark.parametrize(
    ("short", "longer"),
    [
        ("port", "import"),
        ("portable", "importable"),
        ("form", "inform"),
        ("put", "input"),
        ("dex", "index"),
        ("validate", "invalidate"),
        ("it", "unit"),
        ("zip", "unzip"),
        ("marshal", "unmarshal"),
        ("play", "display"),
        ("patched", "dispatched"),
        ("sense", "nonsense"),
    ],
)
def test_a_word_that_only_starts_like_a_denial_disagrees_with_nothing(writer, heard, short, longer):
    write_both(writer, short, longer)
    assert "is very like" in heard[0] and "seems to disagree" not in heard[0]
    assert "contradiction" not in [concern.kind for concern in writer.review()]


def test_one_mailbox_is_compared_with_all_the_others(vault):
    for agent in ("scout", "builder"):
        vault.write(agent, "The build needs Node")
    vault.write("auditor", "The login page is slow")
    assert [len(vault.review(agent)) for agent in (None, "scout", "auditor")] == [1, 1, 0]


def test_bodies_that_differ_in_a_number_contradict_each_other(vault):
    for seconds in (600, 900):
        vault.write("scout", "Token lifetime", f"The gateway ends it after {seconds} seconds.")
    assert [concern.kind for concern in vault.review()] == ["contradiction"]


def test_other_numbers_under_another_subject_are_no_contradiction(vault):
    for subject, count in (("Cookies depend on Redis", 129), ("Webhooks depend on Redis", 177)):
        vault.write(
            "scout", subject, f"Seen on staging in {count} of 200 requests since the deploy."
        )
    assert vault.review() == []


def test_with_the_model_a_repeat_in_other_words_is_listed(notes):  # noqa: F811
    subjects = [
        "Customers are charged twice for a single order",
        "Customers are billed two times for one order",
    ]
    ids = [notes.write("scout", subject).id for subject in subjects]
    assert notes.review("scout") == []
    semantic.switch_on(notes.location, None)
    assert ("duplicate", *ids) in listed(notes.review("scout"))


def test_a_finding_is_listed_when_its_code_changes_but_not_when_it_moves(vault, project):
    for name in ("refresh", "charge"):
        put(project / f"{name}.py", f"def {name}_now():\n    return '{name}'\n")
    commit_all()
    stale = vault.write("scout", "Retries for ever", "See `refresh_now` in refresh.py.")
    vault.write("scout", "Rounds down", "`charge_now` in charge.py drops cents.")
    put(project / "refresh.py", "def refresh_now():\n    return 2\n")
    git("mv", "charge.py", "billing.py")
    commit_all()
    assert listed(vault.review()) == [("changed", stale.id)]
    vault.write("scout", stale.subject, stale.body, supersedes=stale.id)
    assert vault.review() == []


@pytest.mark.parametrize("agent", ["scout", "all"])
def test_pin_warns_from_the_first_pin_that_does_not_fit_and_review_names_it(writer, heard, agent):
    ids = []
    while not heard:
        assert all(id in writer.load("scout") for id in ids)
        ids.append(writer.write(agent, f"topic{len(ids)}").id)
        writer.pin(ids[-1])
    left_out = [id for id in ids if id not in writer.load("scout")]
    assert left_out and f"leaves out {len(left_out)} pin" in heard[0]
    assert sorted(listed(writer.review())) == sorted(("pin", id) for id in left_out)


def test_saved_context_is_listed_once_it_is_two_weeks_old(vault, root):
    vault.context("builder", "Fresh.")
    os.utime(put(root / "scout/context.md", "Half way."), (time.time() - 20 * 86400,) * 2)
    assert [(concern.kind, concern.agent) for concern in vault.review()] == [("hand-off", "scout")]


def test_a_captured_part_that_is_told_often_is_listed_until_it_is_kept(vault):
    text = "## Cache\n\nThe cache is in Redis.\n\n## Queue\n\nThe queue is in SQS."
    with Writer(vault.location) as writer:
        [(id, file)] = capture(writer, "lead", "run1", [Answer(text)])
    now = vault._snapshot()
    rows = [finding_row(MATCHES, now, part, "lead") for part in parts_of(now.find(id, file))]
    recall_counts.note_told(vault.location, rows * 2 + rows[1:])
    assert listed(vault.review()) == [("recalled", f"{id}.2")]
    vault.keep(f"{id}.2")
    assert vault.review() == []


def test_the_command_lists_the_most_pressing_first_and_changes_nothing(mailbox, vault, root):
    assert mailbox("review").stdout == "Nothing needs a look.\n" and not root.exists()
    subjects = ["Build needs Node", "The build needs Node", "Port is 80 in CI", "Port is 81 in CI"]
    ids = [vault.write("scout", subject).id for subject in subjects]
    before = snapshot(root)
    assert [one["kind"] for one in mailbox_json("review")] == ["contradiction", "duplicate"]
    shown = mailbox("review", "scout").stdout
    assert sorted(ids, key=shown.index) == ids[2:] + ids[:2] and snapshot(root) == before
    with pytest.raises(MailboxError, match="Did you mean scout"):
        vault.review("scuot")


def test_a_review_is_out_of_date_only_after_a_change_that_bears_on_it(vault, project, monkeypatch):
    monkeypatch.setattr(file_stamp, "SETTLING_NS", 0)
    put(project / "refresh.py", "def refresh_now():\n    return 1\n")
    vault.write("scout", "Retries for ever", "See `refresh_now` in refresh.py.")
    inputs = ReviewInputs(vault.location)
    vault.review()
    put(project / "other.py", "")
    assert not inputs.may_have_changed()
    put(project / "refresh.py", "")
    assert inputs.may_have_changed()
