"""What is released keeps working, and what it stored keeps opening."""

import json
import shutil
from pathlib import Path

import pytest

from mailbox_vault import Vault
from tests import surface
from tests.support import snapshot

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
