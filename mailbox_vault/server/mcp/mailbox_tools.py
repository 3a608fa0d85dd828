"""The `mailbox_*` tools of WrongStack's coordination server, apart from the admin's actions."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field, SkipValidation, create_model

from mailbox_vault import __version__
from mailbox_vault.mail import addresses
from mailbox_vault.mail.message import Message, wire_time
from mailbox_vault.mail.store.store import WIRE_TYPES, MailEvent, Query
from mailbox_vault.server import mail, requests
from mailbox_vault.server.event_feed import EventBatch, EventFeed
from mailbox_vault.server.fields import (
    Json,
    Nonblank,
    Number,
    RequestModel,
    Text,
    model_of,
    one_of,
    refuse_nulls,
    require_text,
)
from mailbox_vault.server.mcp import admin
from mailbox_vault.server.mcp.identity import ServerIdentity, Tier
from mailbox_vault.server.mcp.tool import Tool

_Actions = dict[str, Callable[[ServerIdentity, Any], Json]]
"""A tool's handlers, by the value of its argument `action`."""

_AGENT_STATUSES = ("idle", "running", "streaming", "waiting_user", "error")
_EVENT_TYPES = tuple(dict.fromkeys(WIRE_TYPES.values()))
_DEFAULT_QUERY_LIMIT = 50
_DEFAULT_INBOX_LIMIT = 20
_SHORTEST_WATCH_MS = 100
_LONGEST_WATCH_MS = 25_000


class _Query(requests.Filters):
    sender_session_id: Text = None
    reply_to: Text = None
    include_deleted: bool = False
    limit: Number | None = None


class _Inbox(_Query):
    # These two are always the actor's, so any value is taken and ignored.
    to: SkipValidation[Text] = None
    unread_by: SkipValidation[Text] = None


class _Watch(RequestModel):
    event_type: Annotated[str | None, one_of(_EVENT_TYPES)] = None
    timeout_ms: Number = Field(15_000, description=f"{_SHORTEST_WATCH_MS} to {_LONGEST_WATCH_MS}.")


class _MessageId(RequestModel):
    message_id: Nonblank


class _Ack(_MessageId, requests.Receipt):
    pass


class _AckMany(requests.Receipt):
    message_ids: list[Nonblank] = Field(min_length=1, max_length=requests.MAX_ITEMS)


class _Register(RequestModel):
    name: Text = None
    role: Text = None


class _Heartbeat(requests.Progress):
    status: Annotated[str | None, one_of(_AGENT_STATUSES)] = None


def tools(identity: ServerIdentity) -> list[Tool]:
    return [
        _tool_with_actions(
            identity,
            "mailbox_read",
            f"Read the mail of {identity.actor}, or see who is at work. Use inbox for unread mail, "
            "query to filter, unread for a count. Marks nothing as read.",
            _READ_ACTIONS,
            Tier.READ,
        ),
        Tool(
            name="mailbox_watch",
            description="Wait for the next change to the team's mail. Use it instead of polling.",
            schema=_Watch.input_schema(),
            run=partial(_watch, EventFeed(identity.store), identity.stopping),
        ),
        _tool_with_actions(
            identity,
            "mailbox_manage",
            f"Act as {identity.actor}. Use send (to, type, subject, body) to write to an agent, "
            "and ack (messageId, completed, outcome) once you have read or finished a message.",
            _MANAGE_ACTIONS,
            Tier.WRITE,
        ),
        _tool_with_actions(
            identity,
            "mailbox_admin",
            "Hide old mail, and manage the HTTP bridge's credentials. Use it only when asked to.",
            admin.ACTIONS,
            Tier.ADMIN,
        ),
    ]


def _tool_with_actions(
    identity: ServerIdentity, name: str, description: str, actions: _Actions, tier: Tier
) -> Tool:
    action_model = create_model(
        name, __base__=RequestModel, action=Annotated[str, one_of(list(actions))]
    )
    models = {action: model_of(handler) for action, handler in actions.items()}

    def run(arguments: Json) -> Awaitable[Json]:
        refuse_nulls(arguments)
        action_model.read(arguments)
        action = arguments["action"]
        return asyncio.to_thread(actions[action], identity, models[action].read(arguments))

    schema = action_model.input_schema()
    return Tool(
        name=name,
        description=description,
        schema=schema | {"properties": schema["properties"] | _arguments_of_all_actions()},
        run=run,
        tier=tier,
        destructive=tier > Tier.READ,
    )


def _arguments_of_all_actions() -> Json:
    """As in WrongStack, each tool offers these, and an action ignores those of the others."""
    properties: Json = {}
    for actions in (_READ_ACTIONS, _MANAGE_ACTIONS, admin.ACTIONS):
        for handler in actions.values():
            properties |= model_of(handler).input_schema()["properties"]
    return properties


async def _watch(feed: EventFeed, stopping: asyncio.Event, arguments: Json) -> Json:
    refuse_nulls(arguments)
    request = _Watch.read(arguments)
    timeout_ms = max(_SHORTEST_WATCH_MS, min(int(request.timeout_ms), _LONGEST_WATCH_MS))
    first: asyncio.Future[MailEvent] = asyncio.Future()

    def keep_first_match(batch: EventBatch) -> None:
        for event in batch.events:
            if request.event_type in (None, WIRE_TYPES[event.action]) and not first.done():
                first.set_result(event)

    async with feed.listening(keep_first_match):
        stopped: asyncio.Future[Any] = asyncio.create_task(stopping.wait())
        try:
            await asyncio.wait(
                [first, stopped], timeout=timeout_ms / 1000, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            stopped.cancel()
    if first.done():
        return {"changed": True, "event": first.result().to_json()}
    return {"changed": False, "timedOut": True, "timeoutMs": timeout_ms}


def _query(
    identity: ServerIdentity, request: _Query, default_limit: int = _DEFAULT_QUERY_LIMIT
) -> Json:
    within = Query(
        sender_session=request.sender_session_id or None,
        reply_to=request.reply_to or None,
        include_deleted=request.include_deleted,
    )
    limit = default_limit
    if request.limit is not None:
        limit = max(1, min(int(request.limit), requests.MAX_ITEMS))
    found = mail.query(identity.store, identity.caller, request, limit, within)
    if identity.tier < Tier.ADMIN and request.to == addresses.EVERYONE:
        return {"messages": []}
    return {"messages": found}


def _inbox(identity: ServerIdentity, request: _Inbox) -> Json:
    own_unread = request.model_copy(update={"to": None, "unread_by": identity.actor})
    # At the lowest tier, or an admin's inbox would hold everybody's mail.
    return _query(replace(identity, tier=Tier.READ), own_unread, _DEFAULT_INBOX_LIMIT)


def _unread(identity: ServerIdentity, _: RequestModel) -> Json:
    return {"unread": mail.unread_count(identity.store, identity.reader)}


def _agents(identity: ServerIdentity, _: RequestModel) -> Json:
    return {"agents": identity.store.presence.agents()}


def _online_agents(identity: ServerIdentity, _: RequestModel) -> Json:
    return {"agents": identity.store.presence.agents(online_only=True)}


def _clients(identity: ServerIdentity, _: RequestModel) -> Json:
    return {"clients": identity.store.presence.clients()}


def _status(identity: ServerIdentity, _: RequestModel) -> Json:
    store = identity.store
    status = {
        "runtimeVersion": __version__,
        "protocolVersion": store.version,
        "pid": os.getpid(),
        "projectDir": store.location.state(),
        "endpoint": store.path,
        "startedAt": wire_time(identity.started),
        # No daemon stands between us and the file, so there is only our own connection to count.
        "clients": 1,
        "pendingRequests": 0,
        "messagePath": store.path,
        "databasePath": store.path,
        "storageKind": "sqlite",
    }
    return {"status": status}


def _send(identity: ServerIdentity, request: requests.Send) -> Json:
    require_text("body", request.body)  # the bridge takes a blank one, and so does the model
    message = identity.send(mail.make_draft(identity.caller, identity.actor, request))
    return {"message": identity.caller.view(message)}


def _permitted_ids(identity: ServerIdentity, message_ids: list[str]) -> list[str]:
    """The ids of those messages that exist. Below admin, each must be from or to the actor."""
    found = []
    for message_id in message_ids:
        message = identity.store.find(message_id)
        is_own = message and identity.caller.is_party(message.sender, message.to, message.audience)
        if identity.tier < Tier.ADMIN and not is_own:
            raise mail.not_found(message_id)
        if message:
            found.append(message.id)
    return found


def _acknowledge(
    identity: ServerIdentity, request: requests.Receipt, message_ids: list[str]
) -> list[Json]:
    acks = [
        mail.make_ack(message_id, identity.reader, request)
        for message_id in _permitted_ids(identity, message_ids)
    ]
    return mail.acknowledge(identity.store, identity.caller, acks)


def _ack(identity: ServerIdentity, request: _Ack) -> Json:
    updated = _acknowledge(identity, request, [request.message_id])
    return {"message": updated[0] if updated else None}


def _ack_many(identity: ServerIdentity, request: _AckMany) -> Json:
    return {"messages": _acknowledge(identity, request, request.message_ids)}


def _delete(identity: ServerIdentity, request: _MessageId) -> Json:
    message_ids = _permitted_ids(identity, [request.message_id])
    return _describe_changed(identity, identity.store.delete(message_ids, identity.actor))


def _restore(identity: ServerIdentity, request: _MessageId) -> Json:
    message_ids = _permitted_ids(identity, [request.message_id])
    return _describe_changed(identity, identity.store.restore(message_ids, identity.actor))


def _describe_changed(identity: ServerIdentity, changed: list[Message]) -> Json:
    if not changed:
        return {"message": None}
    return {"message": identity.caller.view(changed[0])}


def _presence_arguments(identity: ServerIdentity, given: Json) -> Json:
    """A registration or a heartbeat as keyword arguments for the store."""
    return given | {
        "name": given.get("name") or identity.name,
        "role": given.get("role") or identity.role,
        "session": identity.session,
        "pid": os.getpid(),
        "source": "mcp",
    }


def _register(identity: ServerIdentity, request: _Register) -> Json:
    identity.store.presence.register(identity.actor, **_presence_arguments(identity, dict(request)))
    return {"registered": True, "agentId": identity.actor}


def _heartbeat(identity: ServerIdentity, request: _Heartbeat) -> Json:
    presence = identity.store.presence
    agents = {addresses.key(agent["agentId"]): agent for agent in presence.agents()}
    registered = agents.get(identity.reader.key, {})
    # What `register_self` gave outlasts the defaults.
    given = {"name": registered.get("name"), "role": registered.get("role")}
    given |= request.model_dump(exclude_none=True)
    presence.heartbeat(identity.actor, **_presence_arguments(identity, given))
    return {"heartbeat": True, "agentId": identity.actor}


def _deregister(identity: ServerIdentity, _: RequestModel) -> Json:
    identity.store.presence.deregister(identity.actor)
    return {"deregistered": True, "agentId": identity.actor}


_READ_ACTIONS: _Actions = {
    "query": _query,
    "inbox": _inbox,
    "unread": _unread,
    "agents": _agents,
    "online_agents": _online_agents,
    "clients": _clients,
    "status": _status,
}
_MANAGE_ACTIONS: _Actions = {
    "send": _send,
    "ack": _ack,
    "ack_many": _ack_many,
    "soft_delete": _delete,
    "restore": _restore,
    "register_self": _register,
    "heartbeat_self": _heartbeat,
    "deregister_self": _deregister,
}
