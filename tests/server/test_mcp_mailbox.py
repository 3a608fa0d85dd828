"""The `mailbox_*` tools."""

import os
import time

import pytest

from mailbox_vault import Vault
from mailbox_vault.server.mcp.identity import Tier
from tests.server.clients import NOTE
from tests.support import made_up_token

SEND = NOTE | {"action": "send"}


def test_each_tier_adds_tools_and_a_higher_one_cannot_be_called(mcp_client):
    reader, writer, admin = (
        mcp_client("scout", tier) for tier in (Tier.READ, Tier.WRITE, Tier.ADMIN)
    )
    assert reader.names() == [
        *("mailbox_read", "mailbox_watch", "mail_list", "mail_get", "mail_thread"),
        *("memory_load", "memory_search", "memory_show", "memory_context"),
    ]
    added = set(writer.names()) - set(reader.names())
    assert added == {
        *("mailbox_manage", "mail_send", "mail_reply", "mail_status"),
        *("memory_write", "memory_retract"),
    }
    assert admin.names()[:4] == ["mailbox_read", "mailbox_watch", "mailbox_manage", "mailbox_admin"]
    for tool in added:
        assert "--writable" in reader.error(tool)
    assert 'field "text"' in reader.error("memory_context", text="x")
    assert "--admin" in writer.error("mailbox_admin", action="clear_all")
    assert "must be one of" in reader.error("mailbox_read", SEND)
    assert "no tool" in reader.error("mailbox_explode")


def test_a_heartbeat_counts_as_being_seen_before_the_first_mail(mcp_client, vault):
    mcp_client("scout").call("mailbox_manage", action="heartbeat_self")
    assert [(one.agent, one.online) for one in vault.mail.who()] == [("scout", True)]


def test_reading_creates_no_vault(mcp_client, root):
    reader = mcp_client("scout", Tier.READ)
    assert reader.read("inbox") == {"messages": []}
    assert reader.read("status")["status"]["storageKind"] == "sqlite"
    assert reader.call("mailbox_watch", timeoutMs=-5) == {
        "changed": False,
        "timedOut": True,
        "timeoutMs": 100,
    }
    assert reader.text("memory_load") == "No previous context for scout."
    assert not root.exists()


def test_no_argument_changes_the_actor_and_bad_ones_are_errors(mcp_client):
    leader = mcp_client("leader")
    sent = leader.send("@session", " padded ", senderSessionId="other", body=" x ")
    assert (sent["from"], sent["senderSessionId"], sent["to"]) == ("leader", "s1", "@session:s1")
    assert (sent["subject"], sent["body"]) == (" padded ", " x ")
    for change, fragment in (
        ({"actor": "scout"}, 'field "actor"'),
        ({"body": " "}, 'field "body"'),
        ({"ttlMs": None}, 'field "ttlMs"'),
        ({"type": "control"}, "must be one of"),
        ({"subject": "x" * 201}, 'field "subject"'),
        ({"type": "steer", "to": "@session"}, "requires a specific recipient"),
        ({"body": made_up_token()}, "the body"),
    ):
        assert fragment in leader.error("mailbox_manage", SEND | change)
    assert leader.read("unread") == {"unread": 1}


def test_below_admin_only_own_mail_is_read(mcp_client):
    scout, me = mcp_client("scout"), mcp_client("builder@x")
    own = ["builder@x", "builder", "@session:s1", "all"]
    ids = [scout.send(to, to)["id"] for to in [*own, "auditor", "leader"]]
    scout.send("all", "secret plans", audience="leaders")
    me.send("scout", "outgoing", replyTo=ids[0])
    assert me.subjects() == me.subjects("inbox", to="auditor", unreadBy="x") == own[::-1]
    assert me.subjects(to="auditor") == me.subjects(to="*") == []
    assert me.subjects(limit=0) == me.subjects(limit=1.9) == ["all"]
    assert scout.subjects(replyTo=ids[0], senderSessionId="s1", limit=9999) == ["outgoing"]
    me.manage("ack", messageId=ids[3])
    assert me.subjects("inbox") == me.subjects(unreadBy="scout") == own[2::-1]
    assert me.read("unread") == {"unread": 3}
    assert {"leader", "secret plans"} < set(mcp_client("qa", Tier.READ, "leader").subjects())
    admin = mcp_client("auditor", Tier.ADMIN)
    assert len(admin.subjects()) == 8
    assert admin.subjects("inbox") == ["auditor", "all", "@session:s1"]


def test_foreign_mail_cannot_be_changed_or_told_from_none_except_by_an_admin(mcp_client):
    scout, me, admin = mcp_client("scout"), mcp_client("builder"), mcp_client("root", Tier.ADMIN)
    own, foreign = scout.send("builder", "own")["id"], scout.send("auditor")["id"]
    for id in (foreign, "unknown", own[:8]):
        for action in ("ack", "ack_many", "soft_delete", "restore"):
            arguments = {"action": action, "messageId": id, "messageIds": [own, id]}
            assert me.error("mailbox_manage", arguments) == f"message not found: {id}"
    assert me.read("unread") == {"unread": 1}
    [done] = me.manage("ack_many", messageIds=[own], completed=True, outcome="ok")["messages"]
    assert (done["completedBy"], done["outcome"]) == ("builder", "ok")

    for _ in range(2):
        deleted = scout.manage("soft_delete", messageId=own)["message"]
    assert (deleted["deletedBy"], "scout" in deleted["readBy"]) == ("scout", True)
    assert (me.subjects(), me.subjects(includeDeleted=True)) == ([], ["own"])
    assert "deletedAt" not in me.manage("restore", messageId=own)["message"]
    for action in ("ack", "soft_delete", "restore"):
        assert admin.manage(action, messageId="unknown") == {"message": None}
    assert len(admin.manage("ack_many", messageIds=["unknown", foreign])["messages"]) == 1


def test_presence_is_registered_kept_and_withdrawn(mcp_client):
    me = mcp_client("scout", Tier.ADMIN)
    assert me.manage("register_self", name="Scout", role="qa") == {
        "registered": True,
        "agentId": "scout",
    }
    assert me.manage("heartbeat_self", status="running", currentTask="audit")["heartbeat"]
    [agent] = me.read("online_agents")["agents"]
    told = [agent[name] for name in ("name", "role", "currentTask", "source", "pid")]
    assert told == ["Scout", "qa", "audit", "mcp", os.getpid()]
    assert "must be one of" in me.error("mailbox_manage", action="heartbeat_self", status="x")
    assert me.manage("deregister_self")["deregistered"]
    assert (me.read("agents"), me.read("clients")) == ({"agents": []}, {"clients": []})
    me.manage("heartbeat_self")
    assert me.admin("purge_agents") == me.admin("purge_clients") == {"purged": 0}
    assert me.admin("purge_agents", maxAgeMs=0) == {"purged": 1}


def test_watch_gives_the_first_matching_change_and_blocks_no_other_call(mcp_client):
    me = mcp_client("scout")
    id = me.send("auditor")["id"]
    wanted = {"eventType": "message.restored", "timeoutMs": 1e9}
    watch = me.portal.start_task_soon(me.client.call_tool, "mailbox_watch", wanted)
    while not watch.done():
        me.manage("soft_delete", messageId=id)
        me.manage("restore", messageId=id)
        time.sleep(0.02)
    expected = f'{{"changed":true,"event":{{"type":"message.restored","messageId":"{id}",'
    assert watch.result().content[0].text.startswith(expected)
    assert 'field "action"' in me.error("mailbox_watch", action="query")


@pytest.mark.parametrize(
    ("action", "ages", "counter"),
    [
        ("clear_all", {}, None),
        ("purge_stale", {"incompleteMaxAgeMs": 0}, "incompletePurged"),
        ("auto_compact", {"defaultTtlMs": 0}, "expiredRemoved"),
    ],
)
def test_what_an_admin_removes_can_be_restored(mcp_client, action, ages, counter):
    admin = mcp_client("root", Tier.ADMIN)
    id = admin.send("builder")["id"]
    if counter:
        assert admin.admin(action)["result"]["remaining"] == 1
        assert admin.admin(action, **ages)["result"][counter] == 1
    else:
        assert admin.admin(action) == {"cleared": True}
    assert admin.subjects(includeDeleted=True) == []
    assert [message.id for message in Vault().mail.messages(deleted=True)] == [id]
    admin.manage("restore", messageId=id)
    assert admin.subjects() == ["Port"]


def test_a_credential_is_issued_used_on_the_bridge_rotated_and_revoked(mcp_client, bridge_server):
    admin = mcp_client("root", Tier.ADMIN)
    options = {
        "principalId": "qa",
        "kind": "agent",
        "capabilities": ["mail.read.self"],
        "ttlMs": 9e6,
    }
    for change in ({"kind": "god"}, {"capabilities": []}, {"capabilities": ["x"]}, {"extra": 1}):
        assert admin.error(
            "mailbox_admin", action="credential_issue", credentialOptions=options | change
        )
    first = admin.admin("credential_issue", credentialOptions=options)["result"]
    id = first["credential"]["credentialId"]
    assert first["credential"]["projectId"] == bridge_server.started["projectId"]

    def status(issued):
        header = f"Credential {issued['credential']['credentialId']}:{issued['secret']}"
        return bridge_server.client(header).post("/mailbox/query").status_code

    assert admin.admin("credential_verify", credentialId=id, secret=first["secret"])["result"][
        "valid"
    ]
    assert not admin.admin("credential_verify", credentialId=id, secret="no")["result"]["valid"]
    second = admin.admin("credential_rotate", credentialId=id)["result"]
    assert (second["credential"]["supersedes"], status(first), status(second)) == (id, 200, 200)
    revocations = [admin.admin("credential_revoke", credentialId=id)["revoked"] for _ in range(2)]
    assert (revocations, status(first), status(second)) == ([True, False], 401, 200)
    assert admin.admin("credential_rotate", credentialId=id) == {"result": None}
    assert admin.admin("credential_get", credentialId=id)["credential"]["lastModifiedBy"] == "root"
    assert admin.admin("credential_get", credentialId="unknown") == {"credential": None}
    assert admin.admin("credential_list")["credentials"][0] == second["credential"]
    assert admin.admin("credential_status_counts") == {"counts": {"active": 1, "revoked": 1}}
