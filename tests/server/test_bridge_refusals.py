"""Whatever is wrong with a request, the answer is the documented one."""

import json
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailbox_vault.server.bridge.access import RateLimit, RateLimitedError
from mailbox_vault.server.bridge.routes import ROUTES
from tests.server.clients import NOTE, Bridge, issue
from tests.server.serving import serving
from tests.server.values import ODD_VALUES
from tests.support import made_up_token, put


def code(response):
    return response.status_code, response.json()["error"]["code"]


def test_authentication_comes_before_the_route_and_health_before_both(bridge_server):
    token = bridge_server.token
    assert bridge_server.client().get("/healthz").json() == {"ok": True}
    for header in (None, token, "Bearer", f"Bearer {token[:-1]}", "Credential x", b"Bearer \xe9"):
        assert code(bridge_server.client(header).get("/nowhere")) == (401, "UNAUTHORIZED")
    assert bridge_server.client().get("/").headers["WWW-Authenticate"].startswith("Bearer ")
    http = bridge_server.client(f"bEARER {token}")
    for response in (http.get("/nowhere"), http.get("/mailbox/send"), http.post("/healthz")):
        assert code(response) == (404, "NOT_FOUND")
        assert "no route" in response.text


def test_bad_fields_are_named_and_nothing_is_stored(bridge):
    for name in NOTE:
        missing = {other: value for other, value in NOTE.items() if other != name}
        for body in (missing, NOTE | {name: ""}, NOTE | {name: 7}, NOTE | {name: None}):
            assert f'field "{name}"' in bridge.refusal("send", body)
    for change, fragment in (
        ({"type": "control"}, 'field "type" must be one of'),
        ({"priority": "urgent"}, 'field "priority" must be one of'),
        ({"audience": ["all"]}, 'field "audience" must be one of'),
        ({"replyTo": None}, 'field "replyTo"'),
        ({"subject": " "}, 'field "subject"'),
        ({"ttlMs": 0}, 'field "ttlMs"'),
        ({"ttlMs": 1.5}, 'field "ttlMs"'),
        ({"ttlMs": True}, 'field "ttlMs"'),
        ({"subject": "😀" * 101}, 'field "subject"'),
        ({"body": "x" * 32_001}, 'field "body"'),
        ({"from": "*"}, 'field "from"'),
        ({"from": " Leader@s1"}, 'reserved internal agent id "leader"'),
        ({"type": "assign", "to": "All"}, "requires a specific recipient"),
        ({"type": "steer", "to": "@session:s1"}, "requires a specific recipient"),
        ({"to": "@SESSION"}, "session"),
    ):
        assert fragment in bridge.refusal("send", NOTE | change)
    assert made_up_token() not in bridge.refusal("send", NOTE, body=made_up_token())
    assert '"hq"' in bridge.refusal("ack", messageId="x", readerId="hq#2")
    assert '"fleet"' in bridge.refusal("agents/register", agentId="fleet", name="F", pid=1)
    assert '"fleet"' in bridge.refusal("agents/heartbeat", agentId="fleet")
    assert 'field "pid"' in bridge.refusal("agents/register", agentId="a", name="A", pid=0)
    assert 'field "limit"' in bridge.refusal("query", limit=501)
    assert bridge.subjects() == []
    assert bridge.send("😀" * 100, "leader-2", to="leader", body="x" * 32_000)


def test_malformed_deep_and_huge_bodies_get_400(bridge_server):
    deep = b'{"a":' * 30_000 + b"1" + b"}" * 30_000
    just_over = b'{"a":' * 101 + b"1" + b"}" * 101
    assert bridge_server.http.post("/mailbox/query", content=just_over[5:-1]).is_success
    malformed = (b"{", b"[]", b"null", b"\xff\xfe\xfd", b'{"limit":NaN}', b"9" * 9000)
    for body in (*malformed, deep, just_over):
        assert (
            code(bridge_server.http.post("/mailbox/query", content=body))[1] == "VALIDATION_ERROR"
        )
    assert bridge_server.http.post("/mailbox/query", content=b"{}".ljust(262_144)).is_success
    for encoding in ("utf-8-sig", "utf-16"):
        sent = bridge_server.http.post("/mailbox/send", content=json.dumps(NOTE).encode(encoding))
        assert sent.status_code == 201
    head = f"POST /mailbox/send HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {bridge_server.token}"
    # Neither body is ever finished, so an answer shows that the limit holds while reading.
    for rest in (
        "Content-Length: 262145\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n" + f"10000\r\n{' ' * 0x10000}\r\n" * 5,
    ):
        with socket.create_connection(("127.0.0.1", bridge_server.port), 30) as client:
            client.sendall(f"{head}\r\n{rest}".encode())
            answer = client.recv(1000)
            while b"}}" not in answer:
                answer += client.recv(1000)
        assert answer.startswith(b"HTTP/1.1 400")
        assert b"request body too large" in answer


def test_no_value_in_any_field_gives_a_500(bridge):
    good = NOTE | {"agentId": "a", "readerId": "a", "forAgentId": "a", "clientId": "c", "name": "A"}
    finding = bridge.post("/memory/write", good, 201, agent="scout")
    good |= {"messageId": bridge.send()["id"], "pid": 1, "acks": [], "id": finding["id"]}
    good |= {"agent": "scout", "query": "port"}
    optional = """since until limit unreadBy baseId outcome completed ttlMs replyTo taskContext task
    sessionId role status iterations currentTask supersedes text why lines chars pin"""
    names = st.sampled_from([*good, *optional.split()])
    paths = [route.split()[1] for route in ROUTES if route.startswith("POST")]

    @settings(max_examples=settings().max_examples * 3)
    @given(st.sampled_from(paths), st.dictionaries(names, ODD_VALUES, min_size=1, max_size=2))
    def check(path, change):
        response = bridge.http.post(path, content=json.dumps(good | change))
        assert response.status_code in (200, 201, 400, 404), response.text

    check()


def test_each_token_and_credential_has_120_requests_a_minute(project):
    with serving() as served:
        assert served.client("Bearer wrong").get("/mailbox/agents").status_code == 401
        assert {served.http.get("/nowhere").status_code for _ in range(120)} == {404}
        assert code(served.http.get("/mailbox/agents")) == (429, "RATE_LIMITED")
        assert served.http.get("/healthz").is_success
        assert issue(served, "scout", "mail.read.self").subjects() == []


def test_the_rate_window_slides_and_refusals_do_not_count():
    limit = RateLimit(2)
    for now, accepted in ((0, True), (30, True), (59, False), (60, True), (89, False), (90, True)):
        if accepted:
            limit.count("token", now)
        else:
            with pytest.raises(RateLimitedError):
                limit.count("token", now)


def test_a_damaged_store_is_named_and_memory_still_answers(project, root):
    put(root / ".vault" / "mail" / "mail.db", "no database " * 100)
    with serving() as served:
        bridge = Bridge(served.http)
        assert "mail.db" in bridge.refusal("send", NOTE, 500)
        assert code(served.http.get("/mailbox/events")) == (500, "INTERNAL_ERROR")
        assert bridge.post("/memory/write", {}, 201, agent="scout", subject="Still works")


def test_a_file_that_cannot_be_read_is_explained_at_both_doors(bridge, mcp_client, root):
    (root / "scout" / "context.md").mkdir(parents=True)
    assert "is a directory" in bridge.refusal("/memory/context", {}, 500, agent="scout")
    assert "is a directory" in mcp_client("scout").error("memory_context")
