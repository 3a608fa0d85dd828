"""What is really waiting, as the commands and the pages show it."""

import pickle

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.mail import notices
from mailbox_vault.mail.roster import UnknownRecipientError


def waiting(mail, agent=None):
    found, total = mail._board.waiting(agent)
    assert total == len(found) and all(message.waiting for message in found)
    return [message.subject for message in found]


def state(mail, message):
    return mail._board.state(mail.get(message.id))


@pytest.mark.parametrize("reader", ["scout", "scout@s1", "Scout#2"])
def test_answer_waits_only_until_it_is_read(as_, reader):
    scout, builder = as_("scout"), as_("builder")
    ask = scout.send("builder", "Port?", type="ask")
    assert state(scout, ask) == "unread"
    builder.check()
    assert (waiting(scout), state(scout, ask)) == (["Port?"], "read, not answered")
    answer = builder.reply(ask.id, "8080")
    assert (waiting(scout), state(scout, ask)) == (["Port?"], "done")
    as_(reader).check()
    assert (waiting(scout), state(scout, answer)) == ([], "read")
    assert scout.get(answer.id).status == "open"


def test_requests_to_the_viewer_come_first_then_urgent_mail_then_other_requests(as_):
    scout, lead = as_("scout"), as_("lead")
    scout.send("builder", "Note")
    scout.send("all", "News")
    scout.send("builder", "Request", type="review")
    scout.send("tester", "Urgent", priority="high")
    scout.send("team-lead", "Mine", type="ask")
    assert waiting(lead) == ["Mine", "Urgent", "Request", "Note"]
    assert waiting(lead, "builder") == ["Request", "Note"]
    assert [m.subject for m in lead._board.waiting(None, 1, 1)[0]] == ["Urgent"]
    builder = lead._board.teammates()["builder"]
    assert (builder.unread, builder.waiting, builder.oldest.subject) == (3, 2, "Note")


def test_broadcast_says_who_has_not_read_it_even_when_its_status_is_done(as_, later):
    lead = as_("lead")
    for name in ("scout", "builder", "tester", "tester@s1"):
        lead.send(name, "Hello", new=True)
    news = lead.send("all", "Freeze at five")
    for name in ("scout", "tester@s1"):
        as_(name).ack(news.id)
    news = lead.get(news.id)
    assert (news.status, state(lead, news)) == ("done", "read by 2 of 3")
    assert lead._board.readers(news) == (["scout", "tester"], ["builder"])


@pytest.mark.parametrize("to", ["everyone", "builder, scout"])
def test_a_name_for_several_is_a_new_agent_as_released_and_the_sender_is_told(mailbox, as_, to):
    as_("scout").send("builder", "Hello")
    assert "`all` reaches everyone" in mailbox("send", to, "Hello", "--no-wake").stderr


def test_likely_slip_is_refused_with_what_was_meant(as_):
    to, meant = "buidler", "builder"
    as_("scout").send("builder", "Hello")
    with pytest.raises(UnknownRecipientError, match="add --new") as raised:
        as_("scout").send(to, "Hello")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.name, error.meant, "--new" in error.problem) == (to, meant, False)
    assert as_("scout").send(to, "Hello", new=True).to == to


def test_pages_can_have_any_unknown_name_confirmed(as_):
    as_("scout").send("builder", "Hello")
    for known in ("Builder", "builder@s1", "all", "lead"):
        as_("scout")._board.check_recipient(known)
    with pytest.raises(UnknownRecipientError, match=r"nobody is called 'buidlr'.*mean builder"):
        as_("scout")._board.check_recipient("buidlr")


def test_third_party_chases_the_recipient_and_the_reminder_does_not_pile_up(as_):
    ask = as_("scout").send("builder", "Port?", type="ask")
    reminder = as_("lead")._remind(ask.id)
    assert (reminder.to, reminder.reply_to) == ("builder", ask.id)
    as_("builder").check()
    assert len(waiting(as_("lead"))) == 1
    as_("builder").ack(ask.id)
    with pytest.raises(MailboxError, match="no longer waits"):
        as_("lead")._remind(ask.id)


@pytest.mark.parametrize("method", ["import_from", "export_to"])
def test_failure_of_the_system_is_a_mailbox_error(as_, method):
    with pytest.raises(MailboxError, match="file name too long"):
        getattr(as_("scout"), method)("x" * 300)


def test_what_an_instance_completes_is_complete_for_its_agent(as_, location):
    ask = as_("lead").send("tester", "Run the suite", type="assign")
    notices.touch_presence(location, "tester")
    as_("tester@s1").ack(ask.id)
    assert (waiting(as_("lead")), as_("lead").get(ask.id).status) == ([], "done")
    assert as_("tester").check() == [] and notices.waiting_line(location, "tester") is None
    assert len(as_("tester@s2").check()) == 1


def test_read_answer_is_in_no_reminder_though_the_released_count_has_it(as_, location):
    as_("builder").reply(as_("scout").send("builder", "Port?", type="ask").id, "8080")
    as_("scout").check()
    assert notices.waiting_line(location, "scout") is None
    assert notices.open_mail(location, "scout") == [] and as_("scout").hint() is None
    assert as_("scout").counts() == (0, 1)


def test_mail_for_a_run_that_has_ended_says_so(as_, location, mailbox):
    lead = as_("lead")
    lead.send("builder", "Before the run")
    notices.touch_presence(location, "builder")
    ask = as_("builder").send("lead", "May I?", type="ask")
    steer = lead.send("builder", "Stop editing that file", type="steer")
    notices.mark_gone(location, "builder")
    lead.send("builder", "For the next run")
    lead.reply(ask.id, "Yes")
    assert state(lead, steer) == "unread; its run has ended"
    ended = [m.subject for m in as_("builder").check(peek=True) if m.run_ended]
    assert ended == ["Stop editing that file", "May I?"]
    assert mailbox("check", "--as", "builder").stdout.count("a run that has ended") == 2


def test_waiting_mail_and_receipts_follow_a_rename(as_):
    lead, old = as_("lead"), as_("old")
    lead.send("all", "Seen")
    old.ack(lead.send("old", "Finished").id)
    owed = lead.send("old", "Read")
    old.check()
    lead.send("old", "Unread")
    ask = old.send("lead", "Asked", type="ask")
    lead._rename("Old", "new")
    assert [message.subject for message in as_("new").check()] == ["Unread"]
    assert state(lead, owed) == "read, not acknowledged"
    assert lead.reply(ask.id, "Yes").to == "new"
    assert [member.agent for member in lead.who()] == ["lead", "new"]
