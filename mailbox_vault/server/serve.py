"""`mailbox serve`: one server for each vault, with the bridge and the dashboard on one port."""

from __future__ import annotations

import asyncio
import json
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.mail.message import wire_time
from mailbox_vault.server import listening
from mailbox_vault.server.bridge.app import Bridge
from mailbox_vault.server.bridge.routes import ROUTES
from mailbox_vault.server.dashboard.app import create_app
from mailbox_vault.server.discovery import Announcement, DiscoveryFolder, is_live, project_id


@dataclass(frozen=True, kw_only=True)
class Service:
    """One start of `mailbox serve`, with its options."""

    location: Location
    caller: str
    host: str
    port: int
    """0 for any port."""
    strict_port: bool
    wrongstack: bool
    rate_limit: int
    say: Callable[[str], None]
    """Takes the lines for programs."""
    notify: Callable[[str], None]
    """Takes the lines for people."""

    def run(self) -> None:
        """Serve until told to stop, or join the server that this vault already has."""
        with ExitStack() as starting:
            # Held until we answer, so that of several starts at once all but the first join.
            starting.enter_context(self.location.lock("serve"))
            previous = DiscoveryFolder.of_vault(self.location).read()
            if previous and is_live(previous):
                self._refuse_other_bridge(ours=previous)
                self._join(previous)
            else:
                self._refuse_other_bridge(ours=None)
                generation = previous["generation"] + 1 if previous else 1
                self._serve(generation, on_ready=starting.close)

    def _refuse_other_bridge(self, ours: Announcement | None) -> None:
        """With `--wrongstack`, fail if WrongStack's folder announces another bridge that runs."""
        if not self.wrongstack:
            return
        folder = DiscoveryFolder.of_wrongstack(self.location)
        other = folder.read()
        if other and other != ours and is_live(other):
            raise MailboxError(
                f"another bridge (process {other['pid']}, at {other['url']}) holds "
                f"{folder.lock_file}. Stop it first, or leave out --wrongstack."
            )

    def _join(self, running: Announcement) -> None:
        """Report the server that is running, in place of starting another."""
        served = f"this vault is already served at {running['url']} by process {running['pid']}"
        if self.port not in (0, running["port"]):
            raise MailboxError(f"{served}. Stop that first, or leave out --port.")
        self._announce(running, "joined", f"{served}, with the options that it was started with")

    def _serve(self, generation: int, on_ready: Callable[[], None]) -> None:
        listener = self._listen()
        port = listener.getsockname()[1]
        url = listening.url_of(self.host, port)
        token = secrets.token_hex(32)
        announcement: Announcement = {
            "pid": os.getpid(),
            "host": self.host,
            "port": port,
            "url": url,
            "token": token,
            "generation": generation,
            "spawnedAt": wire_time(times.now()),
        }

        def on_start() -> None:
            if self.port not in (0, port):
                self.notify(f"port {self.port} is in use, so this server is on port {port}.")
            if not listening.is_loopback(self.host):
                self.notify(listening.exposure_warning(self.host))
            self._announce(announcement, "started", f"serving {self.location.root} at {url}")
            on_ready()

        def on_stop(signal: str) -> None:
            self._emit("stopping", signal=signal, host=self.host, port=port)

        server = listening.Server(self._create_app(token), on_start, on_stop)
        try:
            asyncio.run(server.serve([listener]))
        finally:
            DiscoveryFolder.of_vault(self.location).withdraw(announcement)
            # Also without --wrongstack, because a later start with it may have announced us there.
            DiscoveryFolder.of_wrongstack(self.location).withdraw(announcement)

    def _listen(self) -> socket.socket:
        """Listen on the port that was asked for, or else on the last server's if it is free.

        A browser keeps the dashboard's drafts under its port.
        """
        last_port = Path(self.location.state("last-port"))
        listener = None
        if not self.port:
            with suppress(MailboxError, OSError, ValueError, OverflowError):
                listener = listening.listen(self.host, int(last_port.read_bytes()))
        if not listener:
            listener = listening.listen(self.host, self.port, or_any_port=not self.strict_port)
        with suppress(OSError):
            last_port.write_text(str(listener.getsockname()[1]))
        return listener

    def _create_app(self, token: str) -> ASGIApp:
        bridge = Bridge(self.location, token, self.caller, self.rate_limit)
        dashboard = create_app(self.location, token, self.caller)

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["path"] == "/ui" or scope["path"].startswith("/ui/"):
                await dashboard(scope, receive, send)
            else:
                await bridge(scope, receive, send)

        return app

    def _announce(self, announcement: Announcement, event: str, headline: str) -> None:
        """Write the lock and token files where they are lacking, and say where the server is."""
        folders = [DiscoveryFolder.of_vault(self.location)]
        if self.wrongstack:
            folders.append(DiscoveryFolder.of_wrongstack(self.location))
        for folder in folders:
            if folder.read() != announcement or not os.path.exists(folder.token_file):
                folder.announce(announcement)
        for_clients = folders[-1]
        lines = [headline, *self._details(announcement, for_clients)]
        if event == "started":  # a start that joins has ended by the time that this is read
            lines.append("Press Ctrl+C to stop the server.")
        self.notify("\n".join(lines))
        self._emit(
            event,
            host=announcement["host"],
            port=announcement["port"],
            projectDir=for_clients.path,
            projectId=project_id(self.location),
            tokenFile=for_clients.token_file,
            url=announcement["url"],
        )

    def _details(self, announcement: Announcement, folder: DiscoveryFolder) -> list[str]:
        """What a person needs to connect. WrongStack's tests pin its labels and their width."""
        lines = [
            f"  Dashboard:    {announcement['url']}/ui?token={announcement['token']}",
            f"  Token file:   {folder.token_file}",
            f"  Lock file:    {folder.lock_file}",
        ]
        if self.wrongstack:
            lines += [
                f"  Project dir:  {folder.path}",
                f"  Project id:   {project_id(self.location)} (name it when issuing credentials)",
                "  Routes:",
                *(f"    {route}" for route in [*ROUTES, "GET /mailbox/events", "GET /healthz"]),
            ]
        return lines

    def _emit(self, event: str, **fields: object) -> None:
        line = json.dumps({"event": f"mailbox_serve_{event}", **fields}, separators=(",", ":"))
        with suppress(BrokenPipeError):  # whoever started us has read what they wanted and gone
            self.say(line)
