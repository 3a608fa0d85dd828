"""The bridge's mail and presence routes, called with the token."""

import re
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from mailbox_vault import Vault
from tests.server.clients import NOTE


def test_send_answers_with_the_bare_message_and_leaves_out_what_is_not_set(bridge):
    response = bridge.http.post("/mailbox/send", json=NOTE | {"to": " ALL ", "unknown": 1})
    assert response.status_code == 201
    assert response.headers["content-type"] == "application/json; charset=utf-8"
    assert response.headers["cache-control"] == "no-store"
    message = response.json()
    assert uuid.UUID(message.pop("id")).version == 4
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", message.pop("timestamp"))
    del message["mailId"], message["status"]
    assert message == NOTE | {"to": "*", "priority": "normal", "readBy": {}, "completed": False}

    context = {"taskId": "t1", "status": {"deep": 1}}
    full = bridge.send(audience="leaders", replyTo="gone", ttlMs=1e300, taskContext=context)
    assert (full["audience"], full["replyTo"]) == ("leaders", "gone")
    assert (full["expiresAt"][:4], full["taskContext"]) == ("9999", {"taskId": "t1"})
    text = "  ψ\r\n\u2028😀\0 "
    assert bridge.send(body=text, ttlMs=None, taskContext=7)["body"] == text


def test_query_filters_hold_together_and_the_newest_comes_first(bridge):
    first = bridge.send("first", priority="low")
    bridge.send("everyone", "builder", to="all", priority="high")
    bridge.send("ask", to="auditor", type="ask")
    bridge.send("leaders", audience="leaders")
    assert bridge.subjects() == ["leaders", "ask", "everyone", "first"]
    assert bridge.subjects(limit=1) == ["leaders"]
    assert bridge.subjects(to="builder") == ["leaders", "everyone", "first"]
    assert bridge.subjects(to="builder", unreadBy="builder") == ["everyone", "first"]
    assert bridge.subjects(to="builder", unreadBy="leader@s1") == ["leaders", "everyone", "first"]
    assert bridge.subjects("query", {"from": "builder"}) == ["everyone"]
    assert bridge.subjects(type="ask") == ["ask"]
    assert bridge.subjects(type="control") == []
    assert bridge.subjects(minPriority="normal", to="auditor") == ["ask", "everyone"]
    assert "first" not in bridge.subjects(since=first["timestamp"])
    counts = [
        len(bridge.subjects(since=since)) for since in ("2001-01-01T00:00+07:00", "!", "soon")
    ]
    assert counts == [4, 4, 0]
    assert bridge.http.post("/mailbox/query").json()["count"] == 4


def test_old_mail_is_hidden_only_by_a_window_that_is_asked_for(bridge, tmp_path):
    front = "from: scout\nto: builder\ntopic: old\nid: 20200101-0000-aaaaaa\ncreated: 2020-01-01"
    (tmp_path / "old.md").write_text(f"---\n{front}\n---\nStill here.\n")
    Vault().mail.import_from(tmp_path / "old.md")
    bridge.send("new")
    for route in ("query", "check"):
        for window, expected in (("", 2), ("0", 2), ("600000", 1), ("9" * 5000, 1)):
            path = f"{route}?sinceMs={window}" if window else route
            assert len(bridge.subjects(path, agentId="builder", markRead=False)) == expected
        for bad in ("", "-1", "1.5", "1h", "٣"):
            assert 'field "sinceMs"' in bridge.refusal(f"{route}?sinceMs={bad}", agentId="builder")
    assert bridge.http.get("/mailbox/events?sinceMs=x").status_code == 400


def test_check_marks_only_what_it_returns_and_own_mail_crowds_nothing_out(bridge):
    bridge.send("alias")
    bridge.send("exact", to="builder@s1")
    bridge.send("for leaders", to="all", audience="leaders")
    for _ in range(3):
        bridge.send("mine", "builder@s1", to="all")
    me = {"agentId": "builder@s1"}
    assert bridge.post("unread-count", forAgentId="builder@s1") == {"count": 4}
    assert bridge.subjects("check", me, markRead=False) == ["exact"]
    [read] = bridge.post("check", me, baseId="builder", limit=1, outcome="unused")["data"]
    assert (read["subject"], list(read["readBy"]), "outcome" in read) == (
        "exact",
        [*me.values()],
        False,
    )
    [done] = bridge.post("check", me, baseId="builder", completed=True, outcome="ok")["data"]
    assert (done["subject"], done["completed"], done["outcome"]) == ("alias", True, "ok")
    assert done["recipientState"]["builder@s1"]["completedBy"] == "builder@s1"
    assert bridge.subjects("check", me, baseId="builder") == []
    assert "for leaders" in bridge.subjects("check", agentId="leader")


def test_check_looks_past_notes_to_oneself_and_agrees_with_the_count(bridge):
    for route in ("check", "check?sinceMs=600000"):
        me = f"builder-{len(route)}"
        done, *_ = (bridge.send(subject, to=me) for subject in ("done", "older", "newer"))
        bridge.post("ack", messageId=done["id"], readerId=me, read=False, completed=True)
        for _ in range(5):
            bridge.send("to myself", me, to=me)
        assert bridge.post("unread-count", forAgentId=me) == {"count": 7}
        taken = [bridge.subjects(route, agentId=me, limit=1) for _ in range(3)]
        assert taken == [["newer"], ["older"], []]
        assert bridge.post("unread-count", forAgentId=me) == {"count": 5}


def test_simultaneous_checks_through_any_door_never_share_a_message(bridge, vault):
    sent = [vault.mail.send("builder", f"Job {number}").id for number in range(60)]

    def drain(over_http):
        taken, mail = [], Vault(caller="builder").mail
        while True:
            if over_http:
                new = [m["id"] for m in bridge.post("check", agentId="builder", limit=3)["data"]]
            else:
                new = [m.id for m in mail.check(show=lambda _: time.sleep(0.05))]
            if not new:
                return taken
            taken += new

    with ThreadPoolExecutor(4) as threads:
        shares = threads.map(drain, (False, True, True, True))
        assert sorted(id for share in shares for id in share) == sorted(sent)


def test_a_query_for_one_of_the_leaders_names_finds_mail_to_the_others(bridge):
    for name in ("lead", "team-lead", "leader", "leader-2"):
        bridge.send(name, to=name)
    assert bridge.subjects(to="leader") == ["leader", "team-lead", "lead"]


def test_receipts_belong_to_each_reader_and_can_be_reopened(bridge):
    direct, shared = bridge.send("direct")["id"], bridge.send("shared", to="all")["id"]

    def ack(id, reader="builder", **change):
        return bridge.post("ack", messageId=id, readerId=reader, **change)["updated"]

    first_read = ack(direct)["readBy"]
    assert bridge.subjects(unreadBy="builder") == ["shared"]
    assert bridge.subjects(unreadBy="builder", incompleteOnly=True) == ["shared", "direct"]
    assert ack(direct, completed=True, outcome="4173")["readBy"] == first_read
    assert ack(direct, "bystander")["completed"] is False
    [overall] = bridge.post("query", type="note", to="builder", limit=2)["data"][1:]
    assert (overall["completed"], overall["outcome"]) == (True, "4173")
    assert "recipientState" not in overall
    assert bridge.subjects(incompleteOnly=True) == ["shared"]
    assert ack(direct, completed=False)["completed"] is True
    assert ack(direct, completed=False, read=False)["completed"] is False

    ack(shared, completed=True)
    assert bridge.subjects(to="auditor", unreadBy="auditor", incompleteOnly=True) == ["shared"]
    assert ack("unknown") is None


def test_ack_many_skips_unknown_ids_and_one_bad_entry_changes_nothing(bridge):
    id = bridge.send(to="all")["id"]
    acks = [
        {"messageId": "unknown", "readerId": "nobody"},
        {"messageId": id, "readerId": "builder", "completed": True},
        {"messageId": id, "readerId": "auditor"},
    ]
    assert 'field "readerId"' in bridge.refusal("ack-many", acks=[*acks, {"messageId": id}])
    assert 'field "acks"' in bridge.refusal("ack-many", acks=acks[:1] * 501)
    assert bridge.post("query")["data"][0]["readBy"] == {}
    done = bridge.post("ack-many", acks=acks)
    assert (done["count"], [m["completed"] for m in done["updated"]]) == (2, [True, False])
    assert bridge.post("ack-many", acks=[]) == {"updated": [], "count": 0}


def test_agents_and_clients_register_and_beat(bridge):
    ok = {"ok": True}
    assert bridge.post("agents/heartbeat", agentId="ghost") == ok
    assert bridge.post("agents/register", agentId="scout", name="Scout", pid=7, role="qa") == ok
    bridge.post("agents/heartbeat", agentId="scout", status="dreaming", iterations=3.0)
    bridge.post("agents/heartbeat", agentId="scout", status="too soon")
    listed = bridge.http.get("/mailbox/agents").json()
    assert listed == bridge.http.get("/mailbox/agents/online").json()
    [agent] = listed["data"]
    assert agent.pop("lastSeenAt") == agent.pop("lastActivityAt")
    assert agent == {
        "agentId": "scout",
        "name": "Scout",
        "role": "qa",
        "sessionId": "external",
        "status": "dreaming",
        "iterations": 3,
        "toolCalls": 0,
        "online": True,
        "pid": 7,
        "source": "http",
    }
    assert bridge.post("register-client", clientId="c1", name="Editor", pid=8) == ok
    assert bridge.post("heartbeat", clientId="c1", sessionId="s2") == ok
    assert bridge.post("purge-clients") == {"ok": True, "purged": 0}


def test_memory_goes_from_write_to_load_search_and_correction(bridge, mailbox):
    long_body = "ψ" * 500_000
    first = bridge.post(
        "/memory/write", {}, 201, agent="Scout", subject="TTL is 60", body=long_body
    )
    assert bridge.post("/memory/show", id=first["id"])["body"] == long_body
    correction = {"from": "auditor", "agent": "scout", "subject": "TTL is 900", "pin": True}
    second = bridge.post("/memory/write", correction, 201, supersedes=first["id"])
    assert (second["agent"], second["author"], second["pinned"]) == ("Scout", "auditor", True)
    note = "Refresh is next.<private>zebra</private>"
    assert "private" in bridge.post("/memory/context", agent="scout", text=note)["notices"][0]
    assert bridge.post("/memory/context", agent="scout")["context"].strip() == "Refresh is next."
    bridge.send(to="scout", sender="builder")
    block = bridge.post("/memory/load", agent="scout")["block"]
    assert block + "\n" == mailbox("load", "scout").stdout
    assert "1 unread" in block
    assert bridge.subjects("/memory/search", query="TTL") == ["TTL is 900"]
    assert bridge.subjects("/memory/search", query="TTL", until="2001-01-01") == []
    assert bridge.post("/memory/retract", id=second["id"], why="wrong")["status"] == "retracted"
    assert "cannot name" in bridge.refusal("/memory/write", agent="../up", subject="x")
    assert "1 MiB" in bridge.refusal("/memory/write", correction, body=long_body * 2)
    assert "no finding" in bridge.refusal("/memory/show", {}, 404, id="zzzzzzzz")
