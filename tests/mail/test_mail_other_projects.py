"""Mail that the hand-off scripts send is found under its recipient's name from any folder."""

from datetime import timedelta

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.core.location import locate
from mailbox_vault.mail import notices as hooks
from tests.support import git, put, remove_folder


@pytest.fixture
def other(tmp_path):
    git("init", tmp_path / "other")
    return tmp_path / "other"


@pytest.fixture
def send_across(as_):
    def send(to, subject, **options):
        scout = as_("scout")
        scout._sends_across_projects = True
        return scout.send(to, subject, **options)

    return send


def test_scripts_reach_across_repositories_and_other_mail_stays(mailbox, as_, project, other):
    def script(verb, *arguments, **options):
        return mailbox("mail", f"handoff-{verb}", *arguments, **options).stdout

    as_("scout").send("builder", "Stays")
    words = ("--summary", "Crosses", "--message", "Text", "--file", put(project / "a.txt", "x"))
    sent = script("send", "builder", *words, "--from", "scout").split()[1]
    assert script("resume-hook", "builder", cwd=other).startswith("You have 1 unread mailbox")
    listed = script("check", "--name", "builder", cwd=other)
    assert sent in listed and "a.txt" in listed and "Stays" not in listed
    assert "Text" in script("read", sent, "--name", "builder", cwd=other)
    assert as_("builder").counts() == (2, 0)
    script("ack", sent, "--name", "builder", cwd=other)
    assert [(m.subject, m.status) for m in as_("scout").messages()] == [
        ("Crosses", "done"),
        ("Stays", "open"),
    ]
    assert as_("builder", other / "vault").hint() is None


def test_conversation_goes_on_across_projects_and_nothing_else_is_in_reach(send_across, as_, other):
    scout, builder = as_("scout"), as_("builder", other / "vault")
    private = scout.send("builder", "Stays")
    ask = send_across("builder", "Port?", type="ask")
    assert [message.id for message in builder.wait(5)] == [ask.id]
    assert builder.check() == [] and builder.counts() == (0, 1)
    follow_up = scout.reply(builder.reply(ask.id, "Which server?").id, "The preview")
    assert [message.id for message in builder.check()] == [follow_up.id]
    assert len(builder.thread(ask.id)) == 3 and builder.messages() == []
    for mail, message in ((builder, private), (as_("tester", other / "vault"), ask)):
        with pytest.raises(MailboxError, match="no message has the id"):
            mail.get(message.id)


def test_hooks_in_another_project_announce_it_once(send_across, location, other):
    there = locate(start=str(other))
    send_across("builder", "Crosses")
    assert hooks.announce_new(location, "builder").startswith("1 new message")
    assert hooks.waiting_line(there, "builder").startswith("Mail: 1 unread message")
    assert hooks.announce_new(there, "builder").endswith("from scout to builder: Crosses")
    assert hooks.announce_new(there, "builder") is None


def test_withdrawn_mail_and_a_project_that_is_gone_are_passed_over(
    send_across, as_, project, other, later, monkeypatch
):
    builder = as_("builder", other / "vault")
    as_("scout").delete(send_across("builder", "Deleted").id)
    send_across("builder", "Expired", ttl=timedelta(seconds=1))
    send_across("builder", "Kept")
    later(2)
    assert [message.subject for message in builder.check(peek=True)] == ["Kept"]
    monkeypatch.chdir(other)
    remove_folder(project)
    assert builder.check() == [] and not project.exists()


def test_sender_is_told_when_the_mail_cannot_be_handed_over(send_across, as_, notices, home):
    put(home / ".local" / "state", "not a folder")
    sent = send_across("builder", "Kept")
    assert "builder will find this only from the sender's project" in notices[-1]
    assert [message.id for message in as_("builder").check()] == [sent.id]
