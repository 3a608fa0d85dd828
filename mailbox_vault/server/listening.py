"""Listening on a socket with uvicorn, and stopping without waiting for ever on open streams."""

from __future__ import annotations

import asyncio
import errno
import ipaddress
import logging
import os
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import Any

import h11
import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from mailbox_vault.core.errors import MailboxError, reason

REQUEST_TIMEOUT_SECONDS: dict[object, float] = {h11.IDLE: 10, h11.SEND_BODY: 120}
"""How long a client may take over a request's headers, and then over its body."""
_GRACE_SECONDS = 2
_THREADS = 64  # most of them wait: for the disk, or for another process's lock
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def url_of(host: str, port: int) -> str:
    """The URL at which a client on this machine reaches a server that listens on `host`."""
    host = _LOOPBACK_OF_WILDCARD.get(host, host)
    if ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}"


def exposure_warning(host: str) -> str:
    return (
        f"{host} can be reached from other machines, and this server has no TLS: tokens, mail and "
        "memory cross the network as plain text. Put it behind a TLS proxy or an SSH tunnel."
    )


def listen(host: str, port: int, *, or_any_port: bool = False) -> socket.socket:
    """Open a listening socket. With `or_any_port`, take a free port if this one is in use."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns Nagle's 40 ms delay off only on sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        if or_any_port and port and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        raise _cannot_listen(host, port, reason(error)) from error
    except TypeError as error:  # a name that cannot be encoded
        listener.close()
        raise _cannot_listen(host, port, "that is no host name") from error
    return listener


def _cannot_listen(host: str, port: int, why: str) -> MailboxError:
    return MailboxError(
        f"cannot listen on {host}, port {port}: {why}. Give another --host or --port."
    )


class _Connection(H11Protocol):
    """Hangs up on a request that is never finished, for which uvicorn would wait for ever."""

    timer: asyncio.TimerHandle | None = None
    """Set while the client owes the rest of a request."""
    _stage: object = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._update_timer()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._update_timer()

    def _update_timer(self) -> None:
        """Start the timer afresh when the client gets to another request, or part of one."""
        stage = (self.conn.their_state, self.cycle)
        if stage == self._stage:
            return
        self._stage = stage
        if self.timer:
            self.timer.cancel()
            self.timer = None
        seconds = REQUEST_TIMEOUT_SECONDS.get(self.conn.their_state)
        if seconds:
            self.timer = self.loop.call_later(seconds, self.transport.abort)


class Server(uvicorn.Server):
    """Serves until SIGINT or SIGTERM, and then returns. It keeps no access log.

    `on_stop` is given the signal's name.
    """

    def __init__(
        self, app: ASGIApp, on_start: Callable[[], None], on_stop: Callable[[str], None]
    ) -> None:
        self._app = app
        self._on_start = on_start
        self._on_stop = on_stop
        self._stream_deadlines: set[asyncio.Timeout] = set()
        self._signal_name = ""
        self._ran_out_of_descriptors = False
        config = uvicorn.Config(
            self._run_app,
            interface="asgi3",
            lifespan="off",
            http=_Connection,
            ws="none",
            access_log=False,
            log_level="error",
            proxy_headers=False,
            server_header=False,
            # Longer than clients keep an idle connection, so that it is never closed under them.
            timeout_keep_alive=120,
            timeout_graceful_shutdown=2 * _GRACE_SECONDS,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._signal_name = signal.Signals(sig).name
        self.should_exit = True

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        loop.set_exception_handler(self._handle_loop_error)
        await super().startup(sockets)
        self._on_start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop(self._signal_name)
        for deadline in self._stream_deadlines:
            deadline.reschedule(0)
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._abort_all_connections)
        await super().shutdown(sockets)

    def _handle_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """When no more connections can be accepted, close those with unfinished requests."""
        error = context.get("exception")
        if self._ran_out_of_descriptors and self.should_exit and isinstance(error, ValueError):
            return  # asyncio is still retrying to accept, on the socket that we have closed
        if getattr(error, "errno", None) not in (errno.EMFILE, errno.ENFILE):
            loop.default_exception_handler(context)
            return
        if not self._ran_out_of_descriptors:
            self._ran_out_of_descriptors = True
            logging.getLogger(__name__).error("mailbox: too many connections. See: ulimit -n")
        for connection in list(self.server_state.connections):
            if isinstance(connection, _Connection) and connection.timer:
                connection.transport.abort()

    def _abort_all_connections(self) -> None:
        """Hang up on the clients that are left, which have stalled in sending or in reading."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()

    async def _run_app(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run the app. If it answers with an event stream, end that when the server stops."""
        deadline = asyncio.timeout(None)

        async def send_and_track_stream(message: Message) -> None:
            if _starts_event_stream(message):
                self._stream_deadlines.add(deadline)
            elif not message.get("more_body"):
                self._stream_deadlines.discard(deadline)
            await send(message)

        try:
            async with deadline:
                await self._app(scope, receive, send_and_track_stream)
        except TimeoutError:
            if not deadline.expired():
                raise
            await send({"type": "http.response.body"})
        finally:
            self._stream_deadlines.discard(deadline)


def _starts_event_stream(message: Message) -> bool:
    headers: dict[bytes, bytes] = dict(message.get("headers", ()))
    return headers.get(b"content-type", b"").startswith(b"text/event")
