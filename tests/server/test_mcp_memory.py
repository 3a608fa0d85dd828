"""The `memory_*` tools, and every tool's answer to odd arguments."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from mailbox_vault.server.mcp import framing
from mailbox_vault.server.mcp.identity import Tier
from tests.server.clients import NOTE
from tests.server.values import ODD_VALUES
from tests.support import made_up_token

SERVICES = ("login", "billing", "search")


def test_a_finding_is_written_found_corrected_and_retracted(mcp_client, vault):
    me = mcp_client("Scout@s1")
    wrong = me.call("memory_write", subject="Token TTL is 60 s", body="See auth.py", pin=None)
    right = me.call("memory_write", subject="Token TTL is 900 s", supersedes=wrong["id"])
    assert (vault.show(right["id"]).agent, vault.show(right["id"]).author) == ("Scout", "Scout@s1")
    shown = me.call("memory_show", id=wrong["id"])
    assert (shown["body"], shown["status"]) == ("See auth.py", "superseded")
    [hit] = mcp_client("builder").call("memory_search", query="token ttl")["data"]
    assert (hit["id"], "body" in hit) == (right["id"], False)
    me.call("memory_context", text="Refresh is next.")
    assert me.call("memory_context")["context"].strip() == "Refresh is next."
    assert me.text("memory_load", task="tokens") == vault.load("scout", "tokens")
    assert me.call("memory_retract", id=right["id"], why="misread")["status"] == "retracted"
    assert "TTL" not in me.text("memory_load")


def test_the_rules_of_the_command_hold(mcp_client):
    me, leak = mcp_client("lead"), {"agent": "scout", "subject": "Key", "body": made_up_token()}
    refusal = me.error("memory_write", leak)
    assert made_up_token() not in refusal and '"redact": true' in refusal and "--" not in refusal
    assert "redact" not in me.error("mail_send", to="lead", topic="key", body=made_up_token())
    id = me.call("memory_write", leak, redact=True)["id"]
    assert made_up_token() not in me.text("memory_show", id=id)
    assert "scout" in me.call("memory_write", agent="scuot", subject="x")["notices"][0]
    assert "reserved" in me.error("memory_write", agent="teams", subject="x")
    assert 'field "text"' in me.error("memory_write", subject="x", text="would be lost")


def test_a_part_is_found_shown_and_withdrawn_alone(mcp_client):
    me = mcp_client("scout")
    facts = [f"The {name} service {'waits for its lock and ' * 14}stops." for name in SERVICES]
    whole = me.call("memory_write", subject="Services", body="\n\n".join(facts))["id"]
    [hit] = me.call("memory_search", query="billing")["data"]
    assert [(part["id"], part["text"]) for part in hit["passages"]] == [
        (f"{whole}.{number}", fact) for number, fact in enumerate(facts, 1)
    ]
    assert me.call("memory_show", id=hit["part"])["body"] == facts[1]
    me.call("memory_retract", id=hit["part"], why=made_up_token(), redact=True)
    me.call("memory_write", subject="The search service has no lock", supersedes=f"{whole}.3")
    statuses = [me.call("memory_show", id=f"{whole}.{n}")["status"] for n in (1, 2, 3)]
    assert statuses == ["current", "retracted", "superseded"]


def test_a_finding_for_all_reaches_another_agent(mcp_client):
    written = mcp_client("scout").call("memory_write", agent="all", subject="Staging is read-only")
    assert written["agent"] == "all"
    assert "Staging is read-only" in mcp_client("builder").text("memory_load")


def test_a_write_names_a_finding_that_is_very_like_it(mcp_client):
    me = mcp_client("scout")
    first = me.call("memory_write", subject="insert_all is not atomic")["id"]
    assert first in str(me.call("memory_write", subject="insert_all is atomic")["notices"])


def test_tools_that_replace_withdraw_or_hide_say_that_they_are_destructive(mcp_client):
    me = mcp_client("lead", Tier.ADMIN)
    tools = me.portal.call(me.client.list_tools).tools
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {
        *("memory_context", "memory_retract"),
        *("mailbox_manage", "mailbox_admin", "mail_status"),
    }


def test_no_value_of_any_argument_gives_an_internal_error(mcp_client):
    me = mcp_client("builder", Tier.ADMIN)
    mail, finding = me.send("builder"), me.call("memory_write", subject="x")
    ids = dict.fromkeys(["messageId", "in_reply_to", "root_id", "credentialId"], mail["id"])
    good = NOTE | ids | {"messageIds": [mail["id"]], "topic": "t", "query": "x", "secret": "s"}
    good |= {"agent": "builder", "folder": "inbox"}
    calls = []
    for tool in me.portal.call(me.client.list_tools).tools:
        known = tool.input_schema["properties"]
        usual = good | {"id": finding["id"] if tool.name.startswith("memory") else mail["id"]}
        usual = {name: value for name, value in usual.items() if name in known}
        if "action" in known:
            calls += [(tool.name, usual | {"action": a}, [*known]) for a in known["action"]["enum"]]
        elif tool.name != "mailbox_watch":
            calls.append((tool.name, usual, [*known]))

    @settings(max_examples=settings().max_examples * 3)
    @given(st.sampled_from(calls), st.data(), ODD_VALUES)
    def check(call, data, value):
        tool, usual, names = call
        arguments = usual | {data.draw(st.sampled_from(names)): value}
        line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": tool, "params": arguments})
        arguments = framing.parse(line.encode()).params
        # An internal error is raised by the client.
        assert me.portal.call(me.client.call_tool, tool, arguments).content[0].text

    check()


def test_a_private_passage_is_left_out_with_a_notice(mcp_client, vault):
    me, text = mcp_client("scout"), "Deploys fail<private>zebra</private>"
    written = me.call("memory_write", subject=text)
    saved = me.call("memory_context", text=text)
    retracted = me.call("memory_retract", id=written["id"], why=text)
    assert written["subject"] == saved["context"] == "Deploys fail"
    for result in (written, saved, retracted):
        assert "marked private" in result["notices"][0]
