"""A credential is one identity, and gets what it was granted and no more."""

from datetime import UTC, datetime, timedelta

from mailbox_vault import Vault
from mailbox_vault.mail.store.store import CAPABILITIES
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from mailbox_vault.server.bridge.routes import ROUTES
from tests.server.clients import NOTE, issue
from tests.support import put

UNSIGNED = {name: value for name, value in NOTE.items() if name != "from"}


def test_only_a_current_credential_of_this_project_gets_in(bridge_server):
    def query(status, **options):
        return issue(bridge_server, "scout", "mail.read.self", **options).post("query", {}, status)

    assert query(200) == {"data": [], "count": 0}
    assert query(403, project="other-000000")["error"]["code"] == "FORBIDDEN"
    query(401, project=None)
    query(401, ttl_ms=1)
    query(401, not_before=datetime.now(UTC) + timedelta(hours=1))
    id = issue(bridge_server, "scout", "mail.read.self").credential_id
    assert bridge_server.client(f"Credential {id}:wrong").post("/mailbox/query").status_code == 401


def test_every_route_needs_its_capability_and_some_are_closed_to_all(bridge_server):
    idle = issue(bridge_server, "scout", "mail.retention.purge")
    for route in [*ROUTES, "GET /mailbox/events", "GET /nowhere"]:
        assert idle.http.request(*route.split()).status_code == 403, route
    almighty = issue(bridge_server, "scout", *CAPABILITIES)
    for route in ("register-client", "heartbeat", "purge-clients", "nowhere"):
        almighty.post(route, {}, 403)

    for capability, allowed in (("informational", 1), ("actionable", 3), ("directive", 4)):
        sender = issue(bridge_server, "leader@s1", f"mail.send.{capability}")
        for number, kind in enumerate(("note", "ask", "assign", "steer")):
            sender.post("send", UNSIGNED, 201 if number < allowed else 403, type=kind)
    assert sender.post("send", UNSIGNED, 201, to="@session")["to"] == "@session:s1"
    assert 'field "from"' in sender.refusal("send", NOTE)

    reader = issue(bridge_server, "builder", "mail.read.self")
    assert reader.subjects("check", markRead=False)
    for change in ({}, {"markRead": False, "completed": True}, {"markRead": False, "outcome": "x"}):
        reader.post("check", change, 403)


def test_reads_cover_own_addresses_and_hide_other_readers_receipts(bridge_server, bridge):
    own = ["builder@s1", "builder", "@session:s1", "all"]
    ids = {to: bridge.send(to, to=to)["id"] for to in [*own, "auditor", "@session:s2"]}
    hidden = bridge.send("leaders", to="all", audience="leaders")["id"]
    bridge.post("ack", messageId=ids["all"], readerId="auditor", completed=True, outcome="private")
    me = issue(bridge_server, "builder@s1", "mail.read.self", "mail.ack.self")
    assert me.subjects() == me.subjects(unreadBy="auditor") == own[::-1]
    assert me.subjects(to="auditor") == []
    assert me.post("unread-count") == {"count": 4}
    assert "auditor" not in str(me.post("query"))
    assert 'field "baseId"' in me.refusal("check", baseId="auditor")
    assert 'field "agentId"' in me.refusal("check", agentId="auditor")
    assert 'field "forAgentId"' in me.refusal("unread-count", forAgentId="auditor")

    for foreign in (ids["auditor"], hidden, "unknown"):
        me.post("ack-many", {"acks": [{"messageId": ids["all"]}, {"messageId": foreign}]}, 404)
    assert me.post("unread-count") == {"count": 4}
    mine = me.post("ack", messageId=ids["all"], completed=True, outcome="ok")["updated"]
    assert (mine["readByMe"], mine["completedByMe"], mine["myOutcome"]) == (True, True, "ok")
    assert not mine.keys() & {"readBy", "completed", "outcome", "recipientState"}

    service = issue(bridge_server, "builder@s1", "mail.read.self", kind="service")
    assert "builder" not in service.subjects()
    auditor = issue(bridge_server, "qa", "mail.read.all", "mail.admin.receipts")
    assert len(auditor.subjects()) == 7
    assert "auditor" in auditor.post("query", to="qa")["data"][1]["recipientState"]
    assert "all" not in auditor.subjects(unreadBy="auditor")


def test_a_credential_that_may_only_acknowledge_gets_back_only_its_receipt(bridge_server, bridge):
    sent = bridge.send()
    receipt = {"id": sent["id"], "mailId": sent["mailId"], "readByMe": True, "completedByMe": False}
    for more in ([], ["mail.admin.receipts"]):
        me = issue(bridge_server, "builder", "mail.ack.self", *more)
        assert me.post("ack", messageId=sent["id"])["updated"] == receipt
        assert me.post("ack-many", acks=[{"messageId": sent["id"]}])["updated"] == [receipt]


def test_presence_takes_its_session_and_role_from_the_credential(bridge_server):
    me = issue(bridge_server, "builder@s1", *(c for c in CAPABILITIES if "presence" in c))
    for conflict in ({"sessionId": "s2"}, {"role": "leader"}, {"agentId": "scout"}):
        assert me.refusal("agents/register", conflict, name="B", pid=1)
        assert me.refusal("agents/heartbeat", conflict)
    me.post("agents/register", name="B", pid=1)
    [agent] = me.http.get("/mailbox/agents").json()["data"]
    assert (agent["agentId"], agent["sessionId"], agent["role"]) == ("builder@s1", "s1", "builder")


def test_memory_capabilities_stop_at_the_principals_own_mailbox(bridge_server, bridge, vault):
    own = vault.write("scout", "Token TTL is 60")
    foreign = vault.write("auditor", "Token audit is private", supersedes=own.id)
    vault.context("auditor", "private")
    bridge.send(to="scout", sender="builder")
    me = issue(bridge_server, "scout@s1", "memory.read.self", "memory.write.self")
    written = me.post("/memory/write", {}, 201, subject="Token cache is cold")
    assert (written["agent"], written["author"]) == ("scout", "scout@s1")
    assert "private" in vault.load("scout", "token audit")
    block = me.post("/memory/load", task="token audit")["block"]
    assert "cache is cold" in block
    assert "private" not in block
    assert "unread" not in block
    assert me.subjects("/memory/search", query="token") == ["Token cache is cold"]
    for route in ("load", "search", "write", "context"):
        me.post(f"/memory/{route}", {"agent": "auditor", "query": "token", "subject": "x"}, 403)
    for route in ("show", "retract", "write"):
        me.post(
            f"/memory/{route}", {"id": foreign.id, "supersedes": foreign.id, "subject": "x"}, 404
        )
    assert 'field "from"' in me.refusal("/memory/write", {"from": "auditor"}, subject="x")

    reader = issue(bridge_server, "scout", "memory.read.all", "memory.write.self")
    assert reader.post("/memory/show", id=foreign.id)["subject"] == foreign.subject
    reader.post("/memory/retract", {"id": foreign.id}, 403)
    assert vault.show(foreign.id).status == "current"
    issue(bridge_server, "scout", "memory.read.all").post("/memory/context", {"text": "x"}, 403)
    writer = issue(bridge_server, "qa", "memory.write.all")
    writer.post("/memory/context", {"agent": "auditor"}, 403)
    assert "private" not in str(writer.post("/memory/retract", id=foreign.id))


def test_a_block_holds_no_pin_or_file_name_from_a_mailbox_that_is_closed(
    bridge_server, vault, root
):
    pinned = vault.write("scout", "Token TTL is 60", pin=True)
    vault.write("auditor", "The private TTL", supersedes=pinned.id)
    vault.write("scout", "Quotes (from memory) stay")
    assert "(pinned) (from auditor)" in vault.load("scout")
    me = issue(bridge_server, "scout", "memory.read.self")
    block = me.post("/memory/load")["block"]
    assert "Quotes (from memory) stay" in block
    assert "private" not in block

    [file] = (root / "auditor").glob("*_findings.md")
    put(file, file.read_text().rpartition("---")[0][:-20])
    assert "auditor/" in vault.load("scout")
    block = me.post("/memory/load")["block"]
    assert "Could not read" in block
    assert "auditor" not in block


def test_a_block_counts_only_mail_that_the_credential_may_read(bridge_server, bridge):
    bridge.send(to="builder")
    agent = issue(bridge_server, "builder@s1", "memory.read.self", "mail.read.self")
    assert "1 unread" in agent.post("/memory/load")["block"]
    service = issue(
        bridge_server, "builder@s1", "memory.read.all", "mail.read.self", kind="service"
    )
    assert "unread" not in service.post("/memory/load")["block"]


def test_a_credential_never_reaches_the_users_own_vault(bridge_server, bridge):
    own = Vault(user=True)
    finding = own.write("all", "Token for my other client is rotated weekly")
    own.orders("all", "Mind my other client.")
    assert bridge.post("/memory/load", agent="scout")["block"].count("other client") == 2
    assert bridge.post("/memory/show", id=finding.id)["user"]
    me = issue(bridge_server, "scout", *CAPABILITIES)
    assert "other client" not in me.post("/memory/load", task="token rotated weekly")["block"]
    assert me.subjects("/memory/search", query="token") == []
    for route in ("show", "retract", "write"):
        me.post(f"/memory/{route}", {"id": finding.id, "supersedes": finding.id}, 404, subject="x")


def test_captured_text_is_as_closed_as_its_mailbox_and_findings_for_all_are_open(
    bridge_server, vault
):
    with Writer(vault.location) as writer:
        capture(writer, "scout", "one", [Answer("The token cache is cold at night.")])
        [(id, _)] = capture(writer, "lead", "two", [Answer("The token cache audit is private.")])
    shared = vault.write("all", "The token cache is shared")
    me = issue(bridge_server, "scout", "memory.read.self", "memory.write.self")
    block = me.post("/memory/load", task="token cache audit")["block"]
    assert "is cold" in block and "is shared" in block and "private" not in block
    assert "private" not in str(me.post("/memory/search", query="token cache audit"))
    assert "private" not in str(me.post("/memory/write", {}, 201, subject="Token cache audit"))
    for closed in (id, f"{id}.1"):
        me.post("/memory/show", {"id": closed}, 404)
    assert me.post("/memory/show", id=shared.id)["agent"] == "all"
    for writer in (me, issue(bridge_server, "all", "memory.write.self")):
        writer.post("/memory/write", {"agent": "all", "subject": "x"}, 403)
    me.post("/memory/retract", {"id": shared.id}, 403)
