import os
import threading
from datetime import timedelta

import pytest

from mailbox_vault.core.errors import InvalidError, NotFoundError, SecretError, TooLargeError
from tests.support import made_up_token, put


def subjects(messages):
    return [message.subject for message in messages]


def test_first_message_is_on_disk_although_a_read_came_before_it(as_):
    scout = as_("scout")
    assert scout.check() == []
    sent = scout.send("builder", "Which port?", "For the smoke test.\r\n\0")
    [got] = as_("Builder").check()
    assert (got.id, got.sender, got.body) == (sent.id, "scout", "For the smoke test.\r\n\0")
    assert as_("builder").check() == []


def test_reply_inherits_the_subject_and_completes_the_parent(as_):
    ask = as_("scout").send("builder", "Which port?", type="ask")
    answer = as_("builder").reply(ask.id[:8], "8080")
    assert (answer.to, answer.subject, answer.type) == ("scout", "Which port?", "result")
    assert as_("scout").get(ask.mail_id).status == "done"
    thanks = as_("scout").reply(answer.id, "Thanks")
    assert [m.id for m in as_("lead").thread(answer.id)] == [ask.id, answer.id, thanks.id]


def test_follow_up_and_bystander_leave_the_message_open(as_, notices):
    ask = as_("scout").send("builder", "Which port?", type="ask")
    assert as_("scout").reply(ask.id, "It is urgent").to == "builder"
    assert as_("auditor").reply(ask.id, "Try 80").to == "scout"
    assert "stays open" in notices[-1]
    assert as_("scout").get(ask.id).status == "open"


def test_ack_completes_all_or_none(as_):
    mine, theirs = (as_("scout").send(to, "Job") for to in ("builder", "auditor"))
    with pytest.raises(InvalidError, match="--as auditor"):
        as_("builder").ack(mine.id, theirs.id)
    assert as_("builder").counts() == (1, 0)
    [done] = as_("builder").ack(mine.id, outcome="merged")
    assert (done.status, done.outcome, done.completed_by) == ("done", "merged", "builder")


def test_typo_is_refused_and_other_new_names_get_a_notice(as_, root, notices):
    (root / "Builder").mkdir(parents=True)
    lead = as_("lead")
    for typo in ("biulder", "biulder@s1"):
        with pytest.raises(InvalidError, match=r"Did you mean Builder\?.*--new"):
            lead.send(typo, "Lost?")
    assert lead.messages() == []
    assert [lead.send(to, "Hi").to for to in ("builder", "builder@s1")] == ["Builder", "builder@s1"]
    assert lead.send("biulder", "Hi", new=True).to == "biulder"
    assert notices.pop().startswith("builder@s1 is a new name") and not notices
    lead.send("tester", "Hi")
    lead.send("tester", "Again")
    assert len(notices) == 1
    assert "tester is a new name" in notices[0]


def test_mistyped_caller_is_told_and_does_not_become_known(as_, notices):
    as_("lead").send("builder", "Hi")
    as_("biulder").check()
    assert "Did you mean builder?" in notices[-1]
    assert [member.agent for member in as_("lead").who()] == ["builder", "lead"]


def test_broadcast_has_a_receipt_for_each_reader_and_skips_its_sender(as_):
    sent = as_("lead").send("all", "Freeze")
    assert as_("lead").check() == []
    as_("scout").ack(sent.id)
    assert subjects(as_("builder").check()) == ["Freeze"]
    assert as_("scout").check() == as_("builder").check() == []
    receipts = as_("lead").get(sent.id).receipts
    assert {r.reader: bool(r.completed_at) for r in receipts} == {"scout": True, "builder": False}
    assert subjects(as_("latecomer").check()) == ["Freeze"]


def test_only_leaders_get_mail_for_leaders(as_):
    as_("scout").send("all", "Budget", audience="leaders")
    assert as_("builder").check() == []
    assert subjects(as_("lead").check()) == subjects(as_("team-lead").check()) == ["Budget"]


def test_mail_to_team_lead_reaches_the_lead(as_):
    sent = as_("scout").send("team-lead", "Report")
    assert subjects(as_("lead").check()) == ["Report"]
    assert as_("lead").ack(sent.id)[0].status == "done"
    assert as_("team-lead").counts() == (0, 0)


def test_address_gets_its_own_its_base_name_s_and_its_session_s_mail(as_):
    for to in ("builder@s1", "builder@s2", "builder", "@session:s1", "@session:s2"):
        as_("lead").send(to, to)
    assert subjects(as_("builder@s1").check()) == ["builder@s1", "builder", "@session:s1"]
    assert subjects(as_("builder").check()) == ["builder"]


def test_mail_stays_unread_if_it_could_not_be_shown(as_):
    def closed_pipe(_):
        raise BrokenPipeError

    as_("scout").send("builder", "Hi")
    with pytest.raises(BrokenPipeError):
        as_("builder").check(show=closed_pipe)
    assert subjects(as_("builder").check(peek=True)) == ["Hi"]
    assert as_("builder").counts() == (1, 0)


def test_expired_deleted_and_purged_mail_comes_back(as_, later):
    lead, builder = as_("lead"), as_("builder")
    expired = lead.send("all", "expired", ttl=timedelta(hours=1))
    deleted, purged, kept = (lead.send("builder", s) for s in ("deleted", "purged", "kept"))
    lead.delete(deleted.id)
    builder.ack(purged.id)
    later(2 * 86400)
    assert lead.purge() == 1
    assert [m.id for m in builder.check()] == [m.id for m in lead.messages()] == [kept.id]
    lead.restore(*(message.id for message in lead.messages(deleted=True)))
    assert [m.id for m in builder.check()] == [expired.id, deleted.id]
    assert lead.get(purged.id).status == "done"
    assert len(lead.messages()) == 4


def test_status_has_an_audit_trail_and_done_is_final(as_):
    sent, builder = as_("scout").send("builder", "Job"), as_("builder")
    for status in ("holding", "holding", "open", "done"):
        assert builder.set_status(sent.id, status).status == status
    with pytest.raises(InvalidError, match="final"):
        builder.set_status(sent.id, "open")
    trail = [(event["actor"], event.get("new")) for event in builder.history(sent.id)]
    assert trail == [("scout", None), *(("builder", s) for s in ("holding", "open", "done"))]


@pytest.mark.parametrize("to", ["builder", "all"])
@pytest.mark.parametrize("status", ["done", "superseded"])
def test_finished_mail_no_longer_waits(as_, to, status):
    sent = as_("scout").send(to, "Never mind")
    assert as_("scout").set_status(sent.id, status).status == status
    assert as_("builder").counts() == (0, 0)


def test_attachments_are_copies_with_distinct_names_and_no_md_in_the_vault(as_, project, root):
    files = [put(project / folder / "notes.md", folder) for folder in "ab"]
    sent = as_("scout").send("builder", "Notes", attachments=files)
    for file in files:
        file.unlink()
    copies = [(file.name, file.path.read_text()) for file in sent.attachments]
    assert copies == [("notes.md", "a"), ("notes-2.md", "b")]
    assert not list(root.rglob("*.md"))


def test_secrets_are_refused_in_every_field_or_masked(as_, project, root):
    token, scout = made_up_token(), as_("scout")
    fine, leaky = put(project / "fine.txt", "ok"), put(project / "env", token.encode("utf-16"))
    sent = scout.send("scout", "Fine")
    for fields in (
        {"subject": token},
        {"body": token},
        {"labels": [token]},
        {"refs": {"issue": [token]}},
        {"attachments": [fine, leaky]},
    ):
        with pytest.raises(SecretError):
            scout.send("builder", **{"subject": "Hi"} | fields)
    with pytest.raises(SecretError):
        scout.ack(sent.id, outcome=token)
    assert len(scout.messages()) == 1
    assert not list(root.rglob("fine.txt"))
    masked = scout.send("builder", "Hi", token, attachments=[leaky], redact=True)
    assert masked.body == masked.attachments[0].path.read_text() == "[REDACTED]"
    assert not any(token.encode() in f.read_bytes() for f in root.rglob("*") if f.is_file())


def test_bad_input_is_refused_before_anything_is_created(as_, project, root):
    big = put(project / "big", "")
    os.truncate(big, (100 << 20) + 1)
    for error, fields in (
        (TooLargeError, {"subject": "x" * 1001}),
        (TooLargeError, {"body": "x" * ((1 << 20) + 1)}),
        (TooLargeError, {"attachments": [big]}),
        (NotFoundError, {"attachments": [project]}),
        (NotFoundError, {"reply_to": "abcdef"}),
        (InvalidError, {"subject": " "}),
        (InvalidError, {"to": "../up"}),
        (InvalidError, {"to": ""}),
        (InvalidError, {"to": "all", "type": "assign"}),
        (InvalidError, {"type": "control"}),
        (InvalidError, {"refs": {"size": float("nan")}}),
        (InvalidError, {"ttl": timedelta(0)}),
    ):
        with pytest.raises(error):
            as_("scout").send(**{"to": "builder", "subject": "Hi"} | fields)
    assert not root.exists()


def test_prefix_must_be_unique(as_):
    scout = as_("scout")
    first, _ = scout.send("builder", "One"), scout.send("builder", "Two")
    with pytest.raises(InvalidError, match="several"):
        scout.get(first.mail_id[:4])
    for unknown in ("", "%%%%", first.id[:2], "\udcff\udcffab"):
        with pytest.raises(NotFoundError):
            scout.get(unknown)


def test_wait_returns_what_is_sent_meanwhile_or_nothing(as_):
    assert as_("builder").wait(0.05) == []
    sender = threading.Timer(0.1, as_("scout").send, ("builder", "Now"))
    sender.start()
    assert subjects(as_("builder").wait(60)) == ["Now"]
    sender.join()
    assert as_("builder").counts() == (0, 1)


@pytest.mark.parametrize("to", ["@session:", "builder@", "builder#"])
def test_address_cut_short_by_an_unset_variable_is_refused(as_, to):
    as_("builder").send("scout", "Hi")
    with pytest.raises(InvalidError, match="lacks its last part"):
        as_("scout").send(to, "Hi")


def test_unknown_instance_of_a_known_agent_gets_the_mail_with_a_notice(as_, notices):
    as_("builder@s1").send("builder", "Hi")
    as_("builder").send("builder@s1", "Hi")
    assert notices == ["builder is a new name here. The mail waits for: mailbox check --as builder"]
    as_("builder").send("builder@s2", "Hi")
    assert notices[1].startswith("builder@s2 is a new name")
    assert len(as_("builder@s2").check()) == 2
