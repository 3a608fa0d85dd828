"""What is released keeps working, and what it stored keeps opening."""

import json
import shutil
from pathlib import Path

import pytest

from mailbox_vault import Vault
from tests import surface
from tests.support import git, put, run_mailbox, snapshot

FIXTURES = Path(__file__).with_name("fixtures")
PROMISED = set((FIXTURES / "surface.txt").read_text().splitlines())


def test_nothing_that_was_released_has_gone_or_changed():
    assert PROMISED - set(surface.lines()) == set()


def test_nothing_becomes_a_promise_unnoticed():
    """If somebody needs the new name, add its line to surface.txt. Never take a line out."""
    assert set(surface.lines()) - PROMISED == set()


def holds(found, expected):
    """Equal, except that a later release may have added keys."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.fixture(params=sorted(path.name for path in FIXTURES.glob("format-*")))
def released(request, tmp_path):
    """A vault as a release left it, and what that release read from it. Never edit these."""
    source = FIXTURES / request.param
    shutil.copytree(source / "mailbox", tmp_path / "mailbox")
    shutil.copytree(source / "state", tmp_path / "mailbox" / ".vault")
    return Vault(tmp_path / "mailbox"), json.loads((source / "expected.json").read_text())


def test_released_memory_opens_whole_and_unchanged(released):
    vault, expected = released
    before = snapshot(vault.path)
    assert holds([box.to_json() for box in vault.read_all(limit=None)], expected["mailboxes"])
    assert holds([old.to_json() for old in vault.orders_history("scout")], expected["orders"])
    assert [hit.subject for hit in vault.search("TTL 900")] == ["Token TTL is 600 s"]
    assert "(pinned) (from auditor) Token TTL is 600 s" in vault.load("scout")
    assert vault.doctor() == [] and snapshot(vault.path) == before


def test_released_safety_copies_restore(released):
    vault, expected = released
    shutil.rmtree(vault.path / "scout")
    vault.restore("scout")
    assert holds([box.to_json() for box in vault.read_all(limit=None)], expected["mailboxes"])
    vault.restore("retired")
    assert "Kept although cleared" in vault.load("retired")


def test_released_mail_opens_whole_and_can_be_answered(released):
    vault, expected = released
    assert holds([vault.mail.get(m["id"]).to_json() for m in expected["mail"]], expected["mail"])
    builder = Vault(vault.path, caller="builder").mail
    handed = next(message for message in builder.check() if message.attachments)
    assert handed.attachments[0].path.read_text() == "the plan\n"
    builder.reply(handed.id, "Done now.")
    assert builder.get(handed.id).status == "done"


RELEASE = FIXTURES / "release-1.3"


@pytest.fixture
def origin(project, tmp_path):
    """The remote that version 1.3 synced with."""
    git("init", "--bare", tmp_path / "origin.git")
    refs = "refs/mailbox/v1:refs/mailbox/v1"
    git("fetch", RELEASE / "remote.bundle", refs, cwd=tmp_path / "origin.git")
    git("remote", "add", "origin", tmp_path / "origin.git")


@pytest.fixture
def upgraded(project, root):
    """A clone as version 1.3 left it. Never edit its fixture."""
    shutil.copytree(RELEASE / "mailbox", root)
    shutil.copytree(RELEASE / "in-git", project / ".git/mailbox-vault")
    git("config", "user.name", "dev")
    return Vault(root)


def without_labels(mailboxes):
    """Labels depend on the code that is checked out."""
    for finding in (finding for box in mailboxes for finding in box["findings"]):
        del finding["labels"]
    return mailboxes


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_clone_of_1_3_opens_whole_also_from_its_copies(upgraded, is_deleted):
    expected = json.loads((RELEASE / "expected.json").read_text(encoding="utf-8"))
    if is_deleted:
        shutil.rmtree(upgraded.path)
    found = [box.to_json() for box in upgraded.read_all(limit=None)]
    assert holds(found, without_labels(expected["mailboxes"]))
    assert holds([message.to_json() for message in upgraded.mail.messages()], expected["mail"])
    assert "(learned) Use pnpm, never npm." in upgraded.load("lead")
    assert [old.text for old in upgraded.orders_history("scout")] == ["Cite line numbers."]
    (entry,) = upgraded.search("", file="billing/export.py")
    assert entry.subject == "Round an invoice once, after tax."


def test_what_1_3_removed_or_dismissed_stays_so_in_a_new_clone(project, origin):
    run_mailbox("init")
    vault = Vault()
    block = vault.load("scout")
    assert "Never push to main." in block and "Cite line numbers." not in block
    assert "(pinned)" in block and "Sessions last 600 s" in block and "last 900 s" not in block
    assert vault.search("Staging cron") == []
    pairs = [set(concern.ids) for concern in vault.review() if concern.kind == "contradiction"]
    assert {"cregyxg8", "x6aft8ks"} not in pairs and len(vault.search("5173 4174")) == 2
    put(
        project / "note.md", "Globex is billed monthly from the Zurich office\n\nInvoices are PDFs."
    )
    vault.import_from("note.md")
    assert vault.search("Zurich") == [] and vault.search("PDFs")


def test_a_clone_of_1_3_goes_on_syncing(upgraded, origin):
    upgraded.write("lead", "Written after the upgrade")
    synced = upgraded.sync()
    assert synced.sent.findings == 1 and synced.received.findings == 0
