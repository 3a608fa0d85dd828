"""Authentication by token or credential, and the rate limit."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict, deque

from starlette.requests import Request

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail.store.store import Credential, Store
from mailbox_vault.server import wire
from mailbox_vault.server.callers import Caller, ForbiddenError
from mailbox_vault.server.discovery import project_id

_WINDOW_SECONDS = 60


class UnauthorizedError(MailboxError):
    """The request has no valid token or credential."""


class RateLimitedError(MailboxError):
    """The caller has made too many requests in the last minute."""


class RateLimit:
    """Accepts at most `per_minute` requests for each key in any minute. Zero is no limit."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._accepted: defaultdict[str, deque[float]] = defaultdict(deque)

    def count(self, key: str, now: float) -> None:
        """Count a request, or refuse it if it is over the limit. Refused ones do not count."""
        if not self._per_minute:
            return
        times = self._accepted[key]
        while times and times[0] <= now - _WINDOW_SECONDS:
            times.popleft()
        if len(times) >= self._per_minute:
            raise RateLimitedError(
                f"rate limit exceeded: {self._per_minute} requests a minute. "
                "Wait, or start the server with a higher --rate-limit."
            )
        times.append(now)


class TokenGate:
    """Lets in the server's token, and the credentials of this project."""

    def __init__(self, store: Store, token: str, rate_limit: int) -> None:
        self._store = store
        self._token = token
        self._project = project_id(store.location)
        self._limit = RateLimit(rate_limit)

    async def admit(self, request: Request) -> Caller:
        """Authenticate a request, and count it against its caller's rate limit."""
        key, caller = await self.authenticate(request)
        self._limit.count(key, time.monotonic())
        return caller

    async def authenticate(self, request: Request) -> tuple[str, Caller]:
        """The key under which the rate limit counts the request, and who made it."""
        if wire.has_bearer_token(request, self._token):
            return "token", Caller()
        credential = await self._valid_credential(request)
        if not credential or not credential.get("projectId"):
            raise UnauthorizedError(
                "invalid or missing bearer token or credential. The token changes at each start: "
                "read .mailbox.token again."
            )
        if credential["projectId"] != self._project:
            raise ForbiddenError(f"this credential is for another project than {self._project}.")
        return credential["credentialId"], Caller.with_credential(credential)

    async def _valid_credential(self, request: Request) -> Credential | None:
        scheme, value = wire.authorization(request)
        credential_id, _, secret = value.partition(":")
        if scheme != "credential" or not credential_id or not secret:
            return None
        result = await asyncio.to_thread(self._store.credentials.verify, credential_id, secret)
        if not result["valid"]:
            return None
        return result.get("credential")
