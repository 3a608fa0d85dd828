"""Who may look, who may change things, and what the browser may do with the answers."""

from __future__ import annotations

import hmac
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mailbox_vault.server.dashboard.rendering import problem_page

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Under `no-referrer`, browsers give our own forms the origin `null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_STATIC_PATH = "/ui/static/"


class CookieGate:
    """Gives a cookie for the token in the server's link, and asks for it at every page."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token
        # Browsers send a cookie to every port of its host, so it must not open the bridge too.
        self._cookie = hmac.new(token.encode(), b"dashboard", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        is_static = scope["path"].startswith(_STATIC_PATH)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        answer = self._app
        if not is_static:
            answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """A sign-in or a refusal, or None if the request may go on to its page."""
        is_reading = request.method in ("GET", "HEAD")
        token = request.query_params.get("token") if is_reading else None
        is_signed_in = _is_same_secret(request.cookies.get(_cookie_name(request), ""), self._cookie)
        if token and (is_signed_in or _is_same_secret(token, self._token)):
            return self._sign_in(request)
        if not is_signed_in:
            return _unauthorized(had_token=bool(token))
        if not is_reading and not _is_from_our_page(request):
            advice = (
                "This request did not come from the dashboard, so nothing was changed. "
                "Behind a proxy, have it pass on the `Host` header."
            )
            return problem_page(403, "Refused", advice)
        return None

    def _sign_in(self, request: Request) -> Response:
        """Set the cookie, and redirect to the same page without the token in its address."""
        address = quote("/" + request.scope["path"].lstrip("/"))
        query = [
            (name, value) for name, value in request.query_params.multi_items() if name != "token"
        ]
        if query:
            address += f"?{urlencode(query)}"
        response = RedirectResponse(address, 303)
        # Lax, because a Strict cookie is withheld after a link in a web terminal is followed.
        response.set_cookie(
            _cookie_name(request),
            self._cookie,
            path="/ui",
            httponly=True,
            samesite="lax",
            secure=request.scope["scheme"] == "https",
        )
        return response


def _unauthorized(*, had_token: bool) -> Response:
    advice = "Open the link that `mailbox serve` printed when it started."
    if had_token:
        advice = f"This link is not the one for this server. {advice}"
    response = problem_page(401, "Open your link", advice, signed_in=False)
    response.headers["WWW-Authenticate"] = 'Cookie realm="mailbox"'
    return response


def _cookie_name(request: Request) -> str:
    """The name holds the port, so that two vaults served on one machine keep a cookie each."""
    port = request.headers.get("host", "").rpartition(":")[2]
    if port.isascii() and port.isdigit():
        return f"mailbox-ui-{port}"
    return "mailbox-ui"


def _is_from_our_page(request: Request) -> bool:
    """Check `Origin`. SameSite is not enough: every port of this host is the same site."""
    host = request.headers.get("host", "").lower()
    return request.headers.get("origin", "").lower() in (f"http://{host}", f"https://{host}")


def _is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
