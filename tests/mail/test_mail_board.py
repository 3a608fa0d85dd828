"""What is really waiting, as the commands and the pages show it."""

import pickle
from datetime import timedelta

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.mail import notices
from mailbox_vault.mail.roster import UnknownRecipientError
from tests.support import IS_WINDOWS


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
    as_("tester@s1").send("builder", "Hello")
    for known in ("Builder", "tester", "Tester@s1", "@session:s1", "all", "lead"):
        as_("scout")._board.check_recipient(known)
    with pytest.raises(UnknownRecipientError, match=r"nobody is called 'buidlr'.*mean builder"):
        as_("scout")._board.check_recipient("buidlr")


@pytest.mark.parametrize("to", ["builder@s9", "builder#9", "lead@mian", "@session:s9"])
def test_pages_can_have_an_address_that_never_existed_confirmed(as_, to):
    scout = as_("scout")
    scout.send("builder@s1", "Hello")
    with pytest.raises(UnknownRecipientError):
        scout._board.check_recipient(to)
    assert scout.send(to, "Commands do not ask").to == to


def test_an_address_whose_session_has_ended_is_not_asked_about(as_, location):
    as_("scout").send("builder", "Hello")
    notices.touch_presence(location, "lead@main", session="s7")
    notices.give_up_address(location, "lead@main")
    for to in ("lead@main", "@session:s7"):
        as_("scout")._board.check_recipient(to)


def test_third_party_chases_the_recipient_and_the_reminder_does_not_pile_up(as_):
    ask = as_("scout").send("builder", "Port?", type="ask")
    [reminder] = as_("lead")._remind(ask.id)
    assert (reminder.to, reminder.reply_to) == ("builder", ask.id)
    as_("builder").check()
    assert len(waiting(as_("lead"))) == 1
    as_("builder").ack(ask.id)
    with pytest.raises(MailboxError, match="no longer waits"):
        as_("lead")._remind(ask.id)


@pytest.mark.parametrize("method", ["import_from", "export_to"])
def test_failure_of_the_system_is_a_mailbox_error(as_, method):
    with pytest.raises(MailboxError, match="x" * 300 if IS_WINDOWS else "file name too long"):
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


def test_an_answer_completes_what_is_chosen_of_its_senders_waiting_mail_on_the_matter(as_):
    scout, lead = as_("scout"), as_("lead")
    ask = scout.send("lead", "Deploy?", type="ask")
    first = scout.reply(ask.id, "To staging")
    second = scout.reply(first.id, "Today")
    apart = scout.send("lead", "Another matter", type="ask", reply_to=ask.id)
    other = as_("builder").send("lead", "Another sender", reply_to=ask.id)
    answer = lead._answer(second.id, "Yes", [ask.id, apart.id, other.id])
    assert (answer.to, answer.type, answer.reply_to) == ("scout", "result", second.id)
    statuses = [lead.get(each.id).status for each in (ask, second, first, apart, other)]
    assert statuses == ["done", "done", "open", "open", "open"]


def test_the_command_names_the_request_that_a_reply_to_its_follow_up_leaves(as_, mailbox):
    job = as_("lead").send("builder", "Migrate", type="assign")
    follow_up = as_("lead").reply(job.id, "How far are you?")
    said = mailbox("reply", follow_up.id, "Half way", "--as", "builder", "--no-wake").stderr
    assert f"mailbox ack {job.id[:8]} --as builder" in said
    assert as_("lead").get(job.id).waiting


@pytest.mark.parametrize(
    "finish",
    [
        lambda as_, id: as_("builder").reply(id, "8080"),
        lambda as_, id: as_("builder@s1").ack(id),
        lambda as_, id: as_("lead").set_status(id, "done"),
        lambda as_, id: as_("lead").set_status(id, "superseded"),
        lambda as_, id: as_("lead").delete(id),
    ],
)
def test_a_reminder_is_not_delivered_once_its_message_no_longer_waits(as_, finish):
    ask = as_("scout").send("builder", "Port?", type="ask")
    [reminder] = as_("lead")._remind(ask.id)
    lookalike = as_("lead").send("builder", "Port?", "Mine", labels="reminder", reply_to=ask.id)
    finish(as_, ask.id)
    assert [message.id for message in as_("builder").check()] == [lookalike.id]
    assert as_("lead").get(reminder.id).status == "superseded"


def test_a_reminder_expires_with_its_message(as_, later):
    ask = as_("scout").send("builder", "Port?", type="ask", ttl=timedelta(minutes=1))
    as_("lead")._remind(ask.id)
    later(90)
    assert as_("builder").check() == []


def test_of_a_group_only_those_who_owe_an_answer_are_reminded(as_):
    for name in ("builder", "tester", "auditor"):
        as_("lead").send(name, "Hello")
    ask = as_("scout").send("all", "Ready?", type="ask")
    for name in ("builder", "tester"):
        as_(name).check()
    as_("auditor@s1").ack(ask.id)
    assert [message.to for message in as_("lead")._remind(ask.id)] == ["builder", "tester"]
    as_("builder").ack(ask.id)
    assert [len(as_(name).check()) for name in ("builder", "tester")] == [0, 1]


def test_of_a_session_its_instances_are_reminded(as_):
    as_("builder@s1").send("builder", "Hello")
    ask = as_("lead").send("@session:s1", "Ready?", type="ask")
    assert [message.to for message in as_("lead")._remind(ask.id)] == ["builder@s1"]


def test_unread_mail_is_withdrawn_silently_with_its_follow_ups_and_only_by_its_sender(as_):
    lead = as_("lead")
    job = lead.send("builder", "Drop the table", type="assign")
    lead.reply(job.id, "Hurry")
    lead._remind(job.id)
    with pytest.raises(MailboxError, match="nothing was withdrawn"):
        as_("scout")._withdraw(job.id)
    assert lead._withdraw(job.id) == [] and as_("builder").check() == []
    assert lead.get(job.id).status == "superseded" and len(lead.thread(job.id)) == 3
    with pytest.raises(MailboxError, match="nothing was withdrawn"):
        lead._withdraw(job.id)


@pytest.mark.parametrize(("to", "told"), [("builder", "builder"), ("all", "builder@s1")])
def test_those_who_have_read_withdrawn_mail_are_told(as_, to, told):
    sent = as_("lead").send(to, "Drop the table")
    as_("builder@s1").check()
    [note] = as_("lead")._withdraw(sent.id)
    assert (note.to, note.reply_to) == (told, sent.id)
