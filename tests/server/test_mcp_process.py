"""`mailbox mcp` as a process: its command line and its two transports."""

import json
import os
import re
import signal
import subprocess
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.server.mcp import framing
from tests.server.clients import NOTE, connected, process
from tests.support import MAILBOX, posix_only, put

pytestmark = pytest.mark.slow


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, tool, **arguments):
    return request(id, "tools/call", name=tool, arguments=arguments)


INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
BATCH = [call(7, "mailbox_read", action="unread"), INITIALIZED, 1, request(8, "ping")]


def check_batch(replies):
    assert [reply["id"] for reply in replies] == [7, None, 8]
    assert replies[0]["result"]["content"][0]["text"] == '{"unread":0}'
    assert (replies[1]["error"]["code"], replies[2]["result"]) == (-32600, {})


def piped(mailbox, messages, *arguments, **options):
    """The replies to some lines of input, and stderr."""
    lines = [message if isinstance(message, str) else json.dumps(message) for message in messages]
    done = mailbox("mcp", *arguments, input="\r\n".join(lines), **options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


@contextmanager
def over_http(**env):
    command = [MAILBOX, "mcp", "--http", "--writable", "--actor=scout"]
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | env}
    with subprocess.Popen(command, **options) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
        finally:
            server.terminate()
        assert (server.stderr.read(), server.wait(30)) == ("", 0)


def exercise(tools, version):
    assert tools.client.protocol_version == version
    assert tools.send("builder", body="ψ")["from"] == "scout"
    assert tools.error("memory_show", id="none").startswith("no finding")
    prompt = tools.portal.call(tools.client.get_prompt, "coordinate-via-mailbox")
    assert "untrusted" in prompt.messages[0].content.text


MODES = [({}, "2026-07-28"), ({"mode": "legacy"}, "2025-11-25")]


@pytest.mark.parametrize(("mode", "version"), MODES)
def test_the_sdks_client_works_over_stdio(project, mode, version):
    with connected(process("--writable", MAILBOX_MCP_AGENT_ID="scout"), **mode) as tools:
        exercise(tools, version)


def test_the_sdks_client_works_over_http_and_stopping_answers_an_open_watch(project):
    watch = call(1, "mailbox_watch", eventType="message.deleted", timeoutMs=25_000)
    with over_http() as url:
        watcher = HTTPConnection(url.split("/")[2], timeout=30)
        watcher.request("POST", "/", json.dumps(watch), {"Content-Type": "application/json"})
        for (mode, version), path in zip(MODES, ("mcp", ""), strict=True):
            with connected(url + path, **mode) as tools:
                exercise(tools, version)
    with closing(watcher):
        assert b"timedOut" in watcher.getresponse().read()


def test_http_answers_plain_posts_and_refuses_as_documented(project):
    with over_http(WRONGSTACK_MCP_TOKEN="sesame") as url, httpx.Client(trust_env=False) as http:
        assert http.get(url).json() == {"status": "ok", "server": "wrongstack-mcp"}
        good = {"Authorization": "Bearer sesame", "Content-Type": "application/json"}

        def post(body, status=200, method="POST", **headers):
            content = body if isinstance(body, str) else json.dumps(body)
            response = http.request(method, url, content=content, headers=good | headers)
            assert response.status_code == status, response.text
            return response.content and response.json()

        assert post(request(1, "initialize"))["result"]["protocolVersion"] == "2024-11-05"
        unread = post(call(2, "mailbox_read", action="unread"), Accept="application/json")
        assert unread["result"]["content"] == [{"type": "text", "text": '{"unread":0}'}]
        post({"jsonrpc": "2.0", "method": "notifications/initialized"}, 202)
        ping = request(3, "ping")
        assert post(ping, Origin="http://localhost:3000")["result"] == {}
        for refusal in (
            post(ping, 403, Origin="https://example.invalid"),
            post(ping, 403, Origin="null"),
            post(ping, 403, Host="example.invalid"),
            post(ping, 401, Authorization="Bearer other"),
            post(ping, 405, "PUT"),
            post("", 405, "GET", Accept="text/event-stream"),
            post(ping, 415, **{"Content-Type": "text/plain"}),
            post(" " * (framing.MAX_BYTES + 1), 413),
        ):
            assert isinstance(refusal["error"], str)
        assert post("[" * 100_000, 400)["error"]["code"] == -32700
        assert post([], 400)["error"]["code"] == -32600
        assert post([ping] * 501, 400)["error"]["code"] == -32600
        check_batch(post(BATCH, **{"MCP-Protocol-Version": "2025-03-26"}))
        assert not post([INITIALIZED], 202)
        assert http.post(url).headers["WWW-Authenticate"].startswith("Bearer ")


def test_stdio_answers_every_line_and_finishes_pending_calls_at_the_end(mailbox):
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 9}}
    replies, stderr = piped(
        mailbox,
        [
            "\ufeff" + json.dumps(request(1, "initialize")),
            call(2, "mailbox_watch", eventType="message.deleted", timeoutMs=1000),
            *("", "{not json", "[" * 100_000, "[]", '"' + "x" * 2 * framing.MAX_BYTES + '"'),
            {"id": 3, "method": "ping"},
            request(4, "no/such"),
            request(5, "ping"),
            call(6, "mailbox_manage", action="send", **NOTE | {"body": "cut \ud83d"}),
            call(9, "mailbox_watch", eventType="message.deleted", timeoutMs=25_000),
            cancel,
        ],
        "--writable",
    )
    by_id = {reply["id"]: reply for reply in replies}
    assert by_id.keys() == {None, 1, 2, 3, 4, 5, 6}
    hello = by_id[1]["result"]
    assert hello["serverInfo"]["name"] == "wrongstack-mailbox-mcp"
    assert (
        hello["capabilities"]["tools"] == hello["capabilities"]["prompts"] == {"listChanged": False}
    )
    nameless = [reply["error"]["code"] for reply in replies if reply["id"] is None]
    assert nameless == [-32700, -32700, -32600, -32600]
    assert [by_id[id]["error"]["code"] for id in (3, 4)] == [-32600, -32601]
    assert "timedOut" in by_id[2]["result"]["content"][0]["text"]
    assert by_id[6]["result"]["isError"] is False
    assert "ready for lead" in stderr


def test_stdio_takes_a_handshake_after_discovery_and_then_a_batch(mailbox):
    envelope = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    hello = request(2, "initialize", protocolVersion="2025-03-26")
    opening = [request(1, "server/discover", _meta=envelope), hello, [INITIALIZED]]
    replies, _ = piped(mailbox, [*opening, request(3, "tools/list"), BATCH])
    [batch] = [reply for reply in replies if isinstance(reply, list)]
    results = {reply["id"]: reply["result"] for reply in replies if reply is not batch}
    assert "2026-07-28" in results[1]["supportedVersions"]
    assert results[2]["protocolVersion"] == "2025-03-26"
    assert "memory_load" in [tool["name"] for tool in results[3]["tools"]]
    check_batch(batch)


def test_flags_are_read_as_wrongstack_reads_them(mailbox, project, tmp_path):
    flags = [
        "--writable",
        "--writable=false",
        "--admin=yes",
        "--shiny",
        "x",
        "--name=",
        "--stdio=1",
    ]
    where = [f"--project-root={project}", "--actor", "qa", "--tools", "mailbox"]
    [reply], stderr = piped(mailbox, [request(1, "tools/list")], *flags, *where, cwd=tmp_path)
    assert [tool["name"] for tool in reply["result"]["tools"]] == ["mailbox_read", "mailbox_watch"]
    for fragment in (
        "--admin is off",
        "ignoring --shiny",
        "ignoring --name",
        f"qa (read-only, {project}",
    ):
        assert fragment in stderr


def test_a_switch_followed_by_false_grants_nothing(mailbox):
    assert "(read-only" in piped(mailbox, [], "--admin", "false", "--writable", "0")[1]


def test_a_client_that_gives_no_version_of_its_own_is_served(mailbox):
    hello = request(1, "initialize", clientInfo={"name": "script"})
    replies, _ = piped(mailbox, [hello, call(2, "mailbox_read", action="unread")])
    assert ["result" in reply for reply in replies] == [True, True]


def test_the_mail_tools_alone_default_to_the_name_workspace(mailbox, vault):
    send = call(1, "mail_send", to="builder", topic="hello", body="x")
    piped(mailbox, [send], "--tools=mail", "--writable=1")
    assert [message.sender for message in vault.mail.messages()] == ["workspace"]


def test_exit_codes_tell_usage_from_an_unusable_store(mailbox, root):
    for arguments in (
        ["--token", "--writable"],
        ["--actor="],
        ["--tools=memory,chat"],
        ["--project-root=missing"],
        ["--http", "--host=0.0.0.0"],
    ):
        mailbox("mcp", *arguments, status=2)
    assert "--writable" in mailbox("mcp", "--admin", "-h").stdout
    put(root / ".vault" / "mail" / "mail.db", "no database " * 100)
    assert "mail.db" in mailbox("mcp", status=3).stderr


@posix_only("signals")
def test_ctrl_c_ends_a_stdio_server_quietly(project):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen([MAILBOX, "mcp"], text=True, preexec_fn=heed, **pipes) as server:
        print(json.dumps(request(1, "ping")), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"] == {}
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130
        assert "Traceback" not in server.stderr.read()


_PLAIN = st.none() | st.integers() | st.floats() | st.text(st.characters(), max_size=3)
_JSON = st.recursive(
    _PLAIN, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)


@given(st.dictionaries(st.sampled_from(["jsonrpc", "id", "method", "params", "result"]), _JSON))
def test_any_json_is_a_message_or_gets_an_error_reply(change):
    try:
        message = framing.parse(json.dumps(request(1, "initialize") | change).encode())
    except framing.MalformedError as error:
        assert error.reply["error"]["code"] in (-32700, -32600)
    else:
        assert json.loads(framing.dumps(message))["jsonrpc"] == "2.0"
