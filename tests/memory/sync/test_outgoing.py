"""What may leave this machine."""

from datetime import UTC, datetime

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.memory.backup import tracking
from mailbox_vault.memory.formats.entries import render_entry
from tests.support import capture, put

DAY = "scout/2026-04-13_findings.md"
TIME = datetime(2026, 4, 13, 3, tzinfo=UTC)


def report_of_version_1(id, text):
    return render_entry("A report", TIME, text, {"id": id, "captured": True})


def is_in_step(clone):
    return clone.sync().text().startswith("Already in step") and clone._unsent() == 0


@pytest.mark.parametrize("file_is_new", [True, False])
def test_an_open_session_shares_nothing_more_once_sharing_is_off(team, ann, bob, file_is_new):
    tracking.share_captured(ann.location, wanted=True)
    early = capture(ann, "lead", "run", "The early answer is about walruses.")
    ann.sync()
    tracking.share_captured(ann.location, wanted=False)
    (shared,) = team.files()
    if file_is_new:
        late = capture(ann, "lead", "run", "The late answer is about a zebra.", "Which zebra?")
        assert "zebra" not in (ann.path / shared).read_text()  # which a commit could publish
    else:  # as an earlier release went on
        late = "k3x9q2md"
        put(ann.path / shared, (ann.path / shared).read_text() + report_of_version_1(late, "zebra"))
    ann.retract(late, "no zebra after all")
    ann.retract(early, "no walruses")
    ann.sync()
    bob.sync()
    assert not team.ever_held("zebra") and ann.holds("zebra") and is_in_step(ann)
    assert bob.show(early).status == "retracted" and bob.doctor() == []


def test_reports_that_version_1_captured_leave_only_if_committed_or_pinned(team, bob):
    ann = team.clone("ann", untracked=False)
    put(ann.path / DAY, report_of_version_1("aaaaaaaa", "About walruses."))
    ann.commit()
    unchosen = report_of_version_1("bbbbbbbb", "About a zebra.")
    chosen = report_of_version_1("cccccccc", "About an okapi.")
    put(ann.path / DAY, (ann.path / DAY).read_text() + unchosen + chosen)
    ann.untrack().git("rm", "-rqf", "--cached", "ψ")
    ann.commit()
    ann.retract("bbbbbbbb", "no zebra")
    ann.pin("cccccccc")
    ann.sync()
    bob.sync()
    assert bob.tells("walruses") and bob.tells("okapi") and bob.doctor() == []
    assert not team.ever_held("zebra") and ann.holds("zebra") and is_in_step(ann)


def test_only_the_marker_of_a_run_that_wrote_is_shared_and_it_quotes_no_mail(team, ann):
    ann.mail.send("scout", "The zebra deal")
    idle = ann.archive("scout")
    assert ann._unsent() == 0
    ann.write("scout", "A finding")
    busy = ann.archive("scout")
    ann.sync()
    assert f"scout/{busy.name}" in team.files() and f"scout/{idle.name}" not in team.files()
    assert not team.ever_held("zebra") and is_in_step(ann)


def test_a_private_passage_typed_into_a_file_stays_here(team, ann):
    shared = ann.write("scout", "Shared", "Walruses.")
    ann.sync()
    typed = render_entry("Typed", TIME, "For <private>zebra</private>.", {"id": "aaaaaaaa"})
    put(ann.path / DAY, typed + render_entry("Plain", TIME, "An okapi.", {"id": "bbbbbbbb"}))
    put(ann.path / "scout/context.md", "Ask <private>zebra</private>.\n")
    assert len([note for note in ann.sync().notes if "private passage" in note]) == 2
    assert team.holds("okapi") and ann.tells("Typed")
    ann.edit(shared.file, "Walruses.", "Walruses <private>and zebra</private>.")
    with pytest.raises(MailboxError, match=r"findings\.md holds a private passage"):
        ann.sync()
    assert not team.ever_held("zebra")


def test_shared_answers_follow_a_rename_in_a_clone_that_shares_none_of_its_own(team, ann, bob):
    tracking.share_captured(ann.location, wanted=True)
    id = capture(ann, "scout", "run", "The early answer is about walruses.")
    cat = team.clone("cat")
    ann.sync(), bob.sync(), cat.sync()
    capture(bob, "scout", "other", "The late answer is about a zebra.")
    bob.rename("scout", "ranger")
    for clone in (bob, ann, cat):
        clone.sync()
        assert [row.agent for row in clone.list()] == [clone.show(id).agent] == ["ranger"]
    assert not team.ever_held("zebra")
