"""The routes that answer with JSON. Those that are not `async` run in a worker thread."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import Field

from mailbox_vault.mail import addresses
from mailbox_vault.mail.store.store import Ack, Query, Recipient, Store
from mailbox_vault.mail.wake.background import Waker
from mailbox_vault.server import mail, requests
from mailbox_vault.server.bridge.batching import BatchSender
from mailbox_vault.server.callers import Caller, fixed_or_given
from mailbox_vault.server.fields import (
    Json,
    Nonblank,
    Nonempty,
    Positive,
    RequestModel,
    Text,
    field_error,
    model_of,
)
from mailbox_vault.server.memory import Memory, Operation

_MAX_BODY_BYTES = 256 << 10
_MAX_DOCUMENT_BYTES = 8 << 20  # room for 1 MiB of text, however it is escaped
_DEFAULT_QUERY_LIMIT = 50
_DEFAULT_CHECK_LIMIT = 20
_DEFAULT_SESSION = "external"
_TASK_CONTEXT_FIELDS = ("agentRole", "agentName", "taskId", "status")


@dataclass(frozen=True, kw_only=True)
class RouteContext:
    """All that a handler is given apart from the request's body."""

    store: Store
    batch_sender: BatchSender
    waker: Waker
    caller: Caller
    since: datetime | None
    """The start of the look-back window."""
    operator: str
    """Who runs the server, and signs what the token does to memory unless it names another."""


@dataclass(frozen=True)
class Route:
    handler: Callable[[RouteContext, Any], Any]
    """The body is validated as the type of its parameter `request`."""
    capabilities: Sequence[str] = ()
    """A credential must hold one of them. With none, the route is only for the token."""
    status: int = 200
    max_body_bytes: int = _MAX_BODY_BYTES
    has_window: bool = False
    """Whether it takes `sinceMs` in its query string."""

    @cached_property
    def _model(self) -> type[RequestModel]:
        return model_of(self.handler)

    async def answer(self, context: RouteContext, body: object) -> object:
        request = self._model.read(body)
        if inspect.iscoroutinefunction(self.handler):
            return await self.handler(context, request)
        return await asyncio.to_thread(self.handler, context, request)


class _Send(requests.Send):
    sender: Text = Field(None, alias="from")
    task_context: object = None
    """WrongStack's own bridge ignores this field, so no form of it may be refused."""


class _Query(requests.Filters):
    limit: requests.Limit = None


class _Check(RequestModel):
    agent_id: Text = None
    base_id: Text = None
    limit: requests.Limit = None
    mark_read: bool | None = None
    completed: bool | None = None
    outcome: Text = None


class _Ack(requests.Receipt):
    message_id: Nonempty
    reader_id: Text = None


class _AckMany(RequestModel):
    acks: list[object] = Field(max_length=requests.MAX_ITEMS)


class _UnreadCount(RequestModel):
    for_agent_id: Text = None


class _Agent(RequestModel):
    agent_id: Text = None
    session_id: Text = None
    role: Text = None


class _RegisterAgent(_Agent):
    name: Nonempty
    pid: Positive


class _Heartbeat(_Agent, requests.Progress):
    pid: Positive | None = None


class _Client(RequestModel):
    client_id: Nonblank
    session_id: Text = None


class _RegisterClient(_Client):
    name: Nonempty
    pid: Positive


class _MemoryRequest(RequestModel, extra="allow"):
    """Who signs a request to memory. Its other fields are the operation's."""

    sender: Text = Field(None, alias="from")


async def _send(context: RouteContext, request: _Send) -> Json:
    sender = context.caller.acting_for("from", request.sender).name
    if sender == addresses.EVERYONE:
        raise field_error("from", "must name one agent")
    draft = mail.make_draft(context.caller, sender, request)
    task_context = _known_task_context(request.task_context)
    if task_context:
        draft = replace(draft, task_context=task_context)
    message = await asyncio.wrap_future(context.batch_sender.send(draft))
    context.waker.wake(message)
    return context.caller.view(message)


def _known_task_context(given: object) -> Json:
    if not isinstance(given, dict):
        return {}
    return {name: given[name] for name in _TASK_CONTEXT_FIELDS if isinstance(given.get(name), str)}


def _query(context: RouteContext, request: _Query) -> Json:
    limit = request.limit or _DEFAULT_QUERY_LIMIT
    window = Query(since=context.since)
    return _listing(mail.query(context.store, context.caller, request, limit, window))


def _check(context: RouteContext, request: _Check) -> Json:
    store = context.store
    caller = context.caller
    reader = caller.acting_for("agentId", request.agent_id, allow_reserved=True)
    if request.base_id:
        if caller.reader:
            raise field_error("baseId", "follows from the credential. Leave it out")
        reader = Recipient(reader.name, aliases=(request.base_id,))
    marks_read = request.mark_read is not False or bool(request.completed)
    if marks_read or request.outcome is not None:
        caller.require("mail.ack.self")
    limit = request.limit or _DEFAULT_CHECK_LIMIT
    found = mail.new_mail(store, reader, limit, context.since)
    if marks_read and found:
        # Fetched again under the lock, so that two callers never get the same message.
        with store.reading_lock(reader):
            found = mail.new_mail(store, reader, limit, context.since)
            found = store.ack([_ack_of_check(message.id, reader, request) for message in found])
    views = [caller.view(message, reader.name, with_states=marks_read) for message in found]
    return _listing(views)


def _ack_of_check(message_id: str, reader: Recipient, request: _Check) -> Ack:
    if request.completed:
        return Ack(message_id, reader, completed=True, outcome=request.outcome)
    return Ack(message_id, reader)


def _ack(context: RouteContext, request: _Ack) -> Json:
    updated = mail.acknowledge(context.store, context.caller, [_permitted_ack(context, request)])
    return {"updated": updated[0] if updated else None}


def _ack_many(context: RouteContext, request: _AckMany) -> Json:
    acks = [
        _permitted_ack(context, _Ack.read(item, 'each item of field "acks"'))
        for item in request.acks
    ]
    updated = mail.acknowledge(context.store, context.caller, acks)
    return {"updated": updated, "count": len(updated)}


def _permitted_ack(context: RouteContext, request: _Ack) -> Ack:
    """The change to a receipt. A credential may make one only to mail that it receives."""
    reader = context.caller.acting_for("readerId", request.reader_id)
    if context.caller.reader:
        message = context.store.find(request.message_id)
        if not message or message.deleted_at or not reader.receives(message.to, message.audience):
            raise mail.not_found(request.message_id)
    return mail.make_ack(request.message_id, reader, request)


def _unread_count(context: RouteContext, request: _UnreadCount) -> Json:
    reader = context.caller.acting_for("forAgentId", request.for_agent_id, allow_reserved=True)
    return {"count": mail.unread_count(context.store, reader)}


def _presence_arguments(caller: Caller, request: _Agent) -> Json:
    """A registration or a heartbeat as keyword arguments for the store."""
    return request.model_dump(exclude={"agent_id", "session_id"}) | {
        "agent": caller.acting_for("agentId", request.agent_id).name,
        "session": fixed_or_given("sessionId", request.session_id, caller.session),
        "role": fixed_or_given("role", request.role, caller.role),
        "source": "http",
    }


def _register_agent(context: RouteContext, request: _RegisterAgent) -> Json:
    arguments = _presence_arguments(context.caller, request)
    arguments["session"] = arguments["session"] or _DEFAULT_SESSION
    context.store.presence.register(**arguments)
    return {"ok": True}


def _agent_heartbeat(context: RouteContext, request: _Heartbeat) -> Json:
    context.store.presence.heartbeat(**_presence_arguments(context.caller, request))
    return {"ok": True}


def _register_client(context: RouteContext, request: _RegisterClient) -> Json:
    session = request.session_id or _DEFAULT_SESSION
    context.store.presence.register_client(
        request.client_id, name=request.name, pid=request.pid, session=session, source="http"
    )
    return {"ok": True}


def _client_heartbeat(context: RouteContext, request: _Client) -> Json:
    context.store.presence.client_heartbeat(request.client_id, request.session_id)
    return {"ok": True}


def _purge_clients(context: RouteContext, _: RequestModel) -> Json:
    return {"ok": True, "purged": context.store.presence.purge_clients()}


def _agents(context: RouteContext, _: RequestModel) -> Json:
    return _listing(context.store.presence.agents())


def _online_agents(context: RouteContext, _: RequestModel) -> Json:
    return _listing(context.store.presence.agents(online_only=True))


def _memory_handler(operation: Operation) -> Callable[[RouteContext, _MemoryRequest], Json]:
    model = model_of(operation)

    def handle(context: RouteContext, request: _MemoryRequest) -> Json:
        caller = context.caller
        if caller.reader:
            author = fixed_or_given("from", request.sender, caller.reader.name)
        else:
            author = request.sender
        memory = Memory(context.store.location, caller, author or context.operator)
        return memory.run(operation, model.read(request.model_extra))

    return handle


def _listing(items: list[Json]) -> Json:
    return {"data": items, "count": len(items)}


ROUTES = {
    "POST /mailbox/send": Route(_send, ["mail.send.informational"], status=201),
    "POST /mailbox/query": Route(_query, ["mail.read.self"], has_window=True),
    "POST /mailbox/check": Route(_check, ["mail.read.self"], has_window=True),
    "POST /mailbox/ack": Route(_ack, ["mail.ack.self"]),
    "POST /mailbox/ack-many": Route(_ack_many, ["mail.ack.self"]),
    "POST /mailbox/unread-count": Route(_unread_count, ["mail.read.self"]),
    "POST /mailbox/agents/register": Route(_register_agent, ["mail.presence.register.self"]),
    "POST /mailbox/agents/heartbeat": Route(_agent_heartbeat, ["mail.presence.heartbeat.self"]),
    "POST /mailbox/register-client": Route(_register_client),
    "POST /mailbox/heartbeat": Route(_client_heartbeat),
    "POST /mailbox/purge-clients": Route(_purge_clients),
    "GET /mailbox/agents": Route(_agents, ["mail.presence.read"]),
    "GET /mailbox/agents/online": Route(_online_agents, ["mail.presence.read"]),
    "POST /memory/load": Route(_memory_handler(Memory.load), ["memory.read.self"]),
    "POST /memory/search": Route(_memory_handler(Memory.search), ["memory.read.self"]),
    "POST /memory/show": Route(_memory_handler(Memory.show), ["memory.read.self"]),
    "POST /memory/write": Route(
        _memory_handler(Memory.write),
        ["memory.write.self"],
        status=201,
        max_body_bytes=_MAX_DOCUMENT_BYTES,
    ),
    "POST /memory/retract": Route(_memory_handler(Memory.retract), ["memory.write.self"]),
    "POST /memory/context": Route(
        _memory_handler(Memory.context),
        ["memory.read.self", "memory.write.self"],
        max_body_bytes=_MAX_DOCUMENT_BYTES,
    ),
}
