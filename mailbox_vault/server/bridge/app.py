"""The bridge as an ASGI app."""

from __future__ import annotations

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from mailbox_vault.core.location import Location


class Bridge:
    def __init__(self, location: Location, token: str, caller: str, rate_limit: int) -> None:
        self._location = location

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        missing = JSONResponse({"error": {"code": "NOT_FOUND", "message": "no route"}}, 404)
        response = JSONResponse({"ok": True}) if scope["path"] == "/healthz" else missing
        await response(scope, receive, send)
