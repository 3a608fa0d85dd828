"""The bridge as an ASGI app. It checks health, the caller, their rate, the route, then the body."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mailbox_vault.core import times
from mailbox_vault.core.errors import InvalidError, MailboxError, NotFoundError, failure
from mailbox_vault.core.location import Location
from mailbox_vault.mail.store.store import Store
from mailbox_vault.mail.wake.background import Waker
from mailbox_vault.server import wire
from mailbox_vault.server.bridge.access import RateLimitedError, TokenGate, UnauthorizedError
from mailbox_vault.server.bridge.batching import BatchSender
from mailbox_vault.server.bridge.routes import ROUTES, RouteContext
from mailbox_vault.server.bridge.stream import EventStream
from mailbox_vault.server.callers import Caller, ForbiddenError
from mailbox_vault.server.event_feed import EventFeed
from mailbox_vault.server.fields import excerpt, field_error

_ERRORS = (
    (InvalidError, 400, "VALIDATION_ERROR"),
    (UnauthorizedError, 401, "UNAUTHORIZED"),
    (ForbiddenError, 403, "FORBIDDEN"),
    (NotFoundError, 404, "NOT_FOUND"),
    (RateLimitedError, 429, "RATE_LIMITED"),
)
_LONGEST_WINDOW_MS = 7 * 86_400_000
# `int` refuses a very long number, and one of this many digits is past the longest window.
_WINDOW_DIGITS = 12


class Bridge:
    def __init__(self, location: Location, token: str, operator: str, rate_limit: int) -> None:
        self._store = Store(location)
        self._gate = TokenGate(self._store, token, rate_limit)
        # Sharing a thread, they take turns, and a stream of sends cannot starve the events.
        thread = ThreadPoolExecutor(1)
        self._batch_sender = BatchSender(self._store, thread)
        self._feed = EventFeed(self._store, thread)
        self._waker = Waker(self._store)
        self._operator = operator

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive))
        except ClientDisconnect:
            return
        except OSError as error:
            response = _error_response(failure(error))
        except Exception as error:
            response = _error_response(error)
        try:
            await response(scope, receive, send)
        except MailboxError as error:  # an event stream that could not begin
            await _error_response(error)(scope, receive, send)

    async def _answer(self, request: Request) -> ASGIApp:
        route_name = f"{request.method} {request.scope['path']}"
        if route_name == "GET /healthz":
            return wire.json_response({"ok": True})
        caller = await self._gate.admit(request)
        if route_name == "GET /mailbox/events":
            caller.require("mail.events.self")
            _window_start(request)  # only checked: with no replay, every event is inside it
            return EventStream(self._feed, caller, lambda: self._gate.authenticate(request))

        route = ROUTES.get(route_name)
        if not route:
            _authorize(caller, ())  # a credential gets the same refusal as for the token's routes
            raise NotFoundError(f"no route for {excerpt(route_name)}")
        _authorize(caller, route.capabilities)
        context = RouteContext(
            store=self._store,
            batch_sender=self._batch_sender,
            waker=self._waker,
            caller=caller,
            since=_window_start(request) if route.has_window else None,
            operator=self._operator,
        )
        body = await _read_json(request, route.max_body_bytes)
        return wire.json_response(await route.answer(context, body), route.status)


def _authorize(caller: Caller, capabilities: Sequence[str]) -> None:
    """Refuse a credential that holds none of these capabilities. The token may use every route."""
    if not caller.reader or any(caller.can(capability) for capability in capabilities):
        return
    if not capabilities:
        raise ForbiddenError("a credential cannot use this route.")
    caller.require(capabilities[0])


def _window_start(request: Request) -> datetime | None:
    """The time that `sinceMs` looks back to, or None if the request has no window."""
    digits = request.query_params.get("sinceMs", "0")
    if not re.fullmatch("[0-9]+", digits):
        raise field_error("sinceMs", "must be a whole number of milliseconds; 0 means no window")
    digits = digits.lstrip("0")
    if not digits:
        return None
    milliseconds = min(int(digits[:_WINDOW_DIGITS]), _LONGEST_WINDOW_MS)
    return times.now() - timedelta(milliseconds=milliseconds)


async def _read_json(request: Request, max_bytes: int) -> object:
    """The parsed body of a POST. A request without one counts as an empty object."""
    if request.method != "POST":
        return {}
    body = await wire.read_body(request, max_bytes)
    if not body.strip():
        return {}
    return wire.loads(body)


def _error_response(error: Exception) -> Response:
    status, code = _status_and_code(error)
    message = str(error)
    if not isinstance(error, MailboxError):
        logging.getLogger(__name__).error("mailbox: a request failed", exc_info=error)
        message = "the request failed unexpectedly. The server's stderr has the details."
    return wire.json_response({"error": {"code": code, "message": message}}, status)


def _status_and_code(error: Exception) -> tuple[int, str]:
    for kind, status, code in _ERRORS:
        if isinstance(error, kind):
            return status, code
    return 500, "INTERNAL_ERROR"
