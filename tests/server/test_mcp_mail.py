"""The `mail_*` tools."""

import re

from mailbox_vault.core.location import locate
from mailbox_vault.mail.store.store import Store

INBOX = {"agent": "builder", "folder": "inbox"}


def send(tools, topic="port-question", to="builder", **more):
    return tools.call("mail_send", to=to, topic=topic, body="Which port?", **more)["id"]


def topics(tools, place=INBOX, **filters):
    return [mail["topic"] for mail in tools.call("mail_list", place, **filters)["mails"]]


def test_mail_is_listed_filtered_and_read_without_changing(mcp_client):
    scout, builder = mcp_client("scout"), mcp_client("builder")
    refs = {"issue": "https://example.org/12", "depends_on": ["20260303-1655-77aa10"]}
    id = send(scout, ref="Which port does it use?", refs=refs, labels=["infra"], sender="ignored")
    send(scout, "later", status="holding", ref=None)
    assert re.fullmatch(r"\d{8}-\d{4}-[0-9a-f]{6}", id)
    mail = builder.call("mail_get", INBOX, id=id)
    assert topics(builder, since=mail.pop("created")) == ["later", "port-question"]
    assert mail == {
        "id": id,
        "from": "scout",
        "to": "builder",
        "topic": "port-question",
        "status": "open",
        "ref": "Which port does it use?",
        "labels": ["infra"],
        "refs": refs,
        "body": "Which port?",
    }
    assert topics(scout, status="open") == topics(scout, labels=["x", "infra"]) == ["port-question"]
    assert topics(scout, status=["holding", "done"]) == topics(scout, limit=1) == ["later"]
    assert topics(scout, since="2999-01-01") == topics(scout, folder="outbox") == []
    assert len(topics(builder, {"agent": "scout", "folder": "outbox"})) == 2
    assert "outbox of builder" in builder.error("mail_get", INBOX, id=id, folder="outbox")
    assert 'field "since"' in builder.error("mail_list", INBOX, since="soon")
    assert builder.read("unread") == {"unread": 2}


def test_a_bad_topic_and_a_mistyped_recipient_are_refused(mcp_client):
    scout = mcp_client("scout")
    mail = {"to": "builder", "body": "x"}
    for topic in (None, 7, "", "-x", "two words", "x\n", "x" * 82):
        assert "topic" in scout.error("mail_send", mail, topic=topic)
    assert "new name" in scout.call("mail_send", mail, topic="x" * 81)["notice"]
    refusal = scout.error("mail_send", mail, topic="x", to="biulder")
    assert "Did you mean builder?" in refusal
    assert '"new": true' in refusal
    assert send(scout, to="biulder", new=True)


def test_a_reply_takes_its_parents_topic_and_sender_and_closes_it(mcp_client):
    scout, builder = mcp_client("scout"), mcp_client("builder")
    root = send(scout)
    assert "no mail" in mcp_client("auditor").error("mail_reply", in_reply_to=root, body="x")
    held = builder.call("mail_reply", in_reply_to=root, body="Soon", parent_status="holding")
    assert held["parent"] == {"id": root, "status": "holding"}
    done = builder.call("mail_reply", in_reply_to=root, body="4173", topic="answer")
    assert done["parent"]["status"] == "done"
    late = builder.call("mail_reply", in_reply_to=root, body="PS", parent_status="open")
    assert (late["parent"]["status"], "final" in late["notice"]) == ("done", True)
    thanks = scout.call("mail_reply", in_reply_to=held["id"], body="Thanks", initial_status="done")
    thread = scout.call("mail_thread", root_id=root)["mails"]
    assert [(m["id"], m["depth"], m["topic"], m["to"], m["status"]) for m in thread] == [
        (root, 0, "port-question", "builder", "done"),
        (held["id"], 1, "port-question", "scout", "done"),
        (done["id"], 1, "answer", "scout", "open"),
        (late["id"], 1, "port-question", "scout", "open"),
        (thanks["id"], 2, "port-question", "builder", "done"),
    ]
    assert thread[1]["reply_to"] == root
    assert len(scout.call("mail_thread", root_id=held["id"])["mails"]) == 2


def test_a_reply_to_ones_own_question_reaches_its_recipient_and_leaves_it_open(mcp_client, vault):
    scout = mcp_client("scout")
    root = send(scout)
    again = scout.call("mail_reply", in_reply_to=root, body="Still need it")
    assert again["parent"] == {"id": root, "status": "open"}
    waiting = mcp_client("builder").call(
        "mail_list", agent="builder", folder="inbox", status="open"
    )
    assert {mail["id"] for mail in waiting["mails"]} == {root, again["id"]}
    closed = scout.call("mail_reply", in_reply_to=root, body="Found it", parent_status="done")
    assert closed["parent"]["status"] == "done"

    private = scout.send("all", audience="leaders")["id"]
    follow_up = vault.mail.get(scout.call("mail_reply", in_reply_to=private, body="More")["id"])
    assert (follow_up.to, follow_up.audience) == ("*", "leaders")


def test_status_changes_are_audited_and_the_last_two_are_final(mcp_client):
    scout, builder = mcp_client("scout"), mcp_client("builder")
    for final in ("done", "superseded"):
        id, previous = send(scout), "open"
        for status in ("holding", "holding", "open", final, final):
            changed = builder.call("mail_status", INBOX, id=id, status=status)
            assert changed == {"id": id, "previous": previous, "status": status}
            previous = status
        assert "final" in builder.error("mail_status", INBOX, id=id, status="open")
        audited = [(event.actor, event.new) for event in Store(locate()).history(id) if event.new]
        assert audited == [("builder", status) for status in ("holding", "open", final)]
    assert builder.subjects(incompleteOnly=True) == []


def test_one_reader_closes_a_broadcast_only_for_itself(mcp_client):
    scout, builder, auditor = mcp_client("scout"), mcp_client("builder"), mcp_client("auditor")
    answered, closed = send(scout, "answered", "all"), send(scout, "closed", "all")
    assert builder.call("mail_reply", in_reply_to=answered, body="x")["parent"]["status"] == "done"
    builder.call("mail_status", INBOX, id=closed, status="done")
    assert topics(builder, status="open") == []
    assert topics(builder, status="done") == ["closed", "answered"]
    assert "final" in builder.error("mail_status", INBOX, id=closed, status="holding")
    assert topics(auditor, agent="auditor", status="open") == ["closed", "answered"]
    assert topics(scout, agent="scout") == ["answered"]
    scout.call(
        "mail_status", agent="scout", folder="outbox", id=send(scout, "x", "all"), status="done"
    )
    assert topics(auditor, agent="auditor", status="done") == ["x"]


def test_mail_for_leaders_and_deleted_mail_are_in_nobody_elses_folders(mcp_client):
    scout, builder, lead = mcp_client("scout"), mcp_client("builder"), mcp_client("lead")
    id, place = (
        scout.send("lead", audience="leaders")["mailId"],
        {"agent": "lead", "folder": "inbox"},
    )
    assert (topics(lead, place), topics(builder, place)) == (["Port"], [])
    assert builder.error("mail_get", place, id=id)
    assert builder.error("mail_thread", root_id=id)
    lead.manage("soft_delete", messageId=id)
    assert lead.error("mail_get", place, id=id)
