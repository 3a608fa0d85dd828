"""Short ways to call the bridge and the MCP server."""

import json
import os
from contextlib import contextmanager

import mcp
from anyio.from_thread import start_blocking_portal

from mailbox_vault.core.location import locate
from mailbox_vault.mail.store.store import Store
from mailbox_vault.server.discovery import project_id
from mailbox_vault.server.mcp.identity import ServerIdentity, Tier
from mailbox_vault.server.mcp.server import create_server
from tests.support import MAILBOX

NOTE = {"from": "scout", "to": "builder", "type": "note", "subject": "Port", "body": "Which one?"}


class Bridge:
    """Posts JSON to routes under /mailbox, or to a path that starts with a slash."""

    def __init__(self, http):
        self.http = http

    def post(self, route, body=None, status=200, /, **fields):
        path = route if route.startswith("/") else f"/mailbox/{route}"
        response = self.http.post(path, content=json.dumps((body or {}) | fields))
        assert response.status_code == status, response.text
        return response.json()

    def refusal(self, route, body=None, status=400, /, **fields):
        return self.post(route, body, status, **fields)["error"]["message"]

    def send(self, subject="Port", sender="scout", **fields):
        return self.post("send", NOTE | {"from": sender}, 201, subject=subject, **fields)

    def subjects(self, route="query", body=None, **fields):
        found = self.post(route, body, **fields)
        assert found["count"] == len(found["data"])
        return [message["subject"] for message in found["data"]]

    @contextmanager
    def events(self):
        """The stream's frames, from the first after its greeting."""
        with self.http.stream("GET", "/mailbox/events") as response:
            lines = filter(None, response.iter_lines())
            assert next(lines) == ": connected"
            yield (json.loads(line[6:]) for line in lines if line.startswith("data: "))


def issue(served, principal, *capabilities, **options):
    """A bridge client with a new credential, whose id is its `credential_id`."""
    store = Store(locate())
    given = {"project": project_id(store.location), "kind": "agent", "ttl_ms": 600_000} | options
    record, secret = store.credentials.issue(
        principal=principal, capabilities=capabilities, **given
    )
    bridge = Bridge(served.client(f"Credential {record['credentialId']}:{secret}"))
    bridge.credential_id = record["credentialId"]
    return bridge


class Tools:
    """The SDK's client, called without `await`."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def names(self):
        return [tool.name for tool in self.portal.call(self.client.list_tools).tools]

    def text(self, tool, arguments=None, failed=False, /, **more):
        result = self.portal.call(self.client.call_tool, tool, (arguments or {}) | more)
        assert result.is_error is failed, result.content[0].text
        return result.content[0].text

    def call(self, tool, arguments=None, /, **more):
        return json.loads(self.text(tool, arguments, **more))

    def error(self, tool, arguments=None, /, **more):
        return self.text(tool, arguments, True, **more)

    def read(self, action, **arguments):
        return self.call("mailbox_read", arguments, action=action)

    def manage(self, action, **arguments):
        return self.call("mailbox_manage", arguments, action=action)

    def admin(self, action, **arguments):
        return self.call("mailbox_admin", arguments, action=action)

    def send(self, to, subject="Port", **more):
        return self.manage("send", **NOTE | {"to": to, "subject": subject} | more)["message"]

    def subjects(self, action="query", **arguments):
        return [message["subject"] for message in self.read(action, **arguments)["messages"]]


@contextmanager
def connected(target, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(target, **options)) as client,
    ):
        yield Tools(portal, client)


def process(*arguments, **env):
    """The real `mailbox mcp`, for `connected` to start."""
    return mcp.StdioServerParameters(
        command=MAILBOX, args=["mcp", *map(str, arguments)], env={**os.environ, **env}
    )


def in_process(actor, tier=Tier.WRITE, role=None):
    """The same server without its process, which takes a second or two to start."""
    identity = ServerIdentity(
        store=Store(locate()),
        actor=actor,
        author=actor,
        session="s1",
        name=actor,
        role=role,
        tier=tier,
    )
    return connected(create_server(identity, ("memory", "mailbox", "mail")))
