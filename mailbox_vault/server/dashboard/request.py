"""One request: what was asked, the vault as it is now, and the ways to answer."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError, MailboxError, NotFoundError
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import VAULT_PATH, Location, locate
from mailbox_vault.mail.board import Board
from mailbox_vault.memory.store import results
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.reader import FileCache
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard import rendering
from mailbox_vault.server.dashboard.reviewer import Reviewer
from mailbox_vault.server.dashboard.usage import Usage
from mailbox_vault.vault import Vault

_LAST_PAGE = 1_000_000


class DashboardState:
    """What outlives a request."""

    def __init__(self, location: Location, caller: str | None) -> None:
        self.root = location.root
        # Named here, or mail would go out under the name of the server's tmux session.
        self.caller = caller or names.LEAD
        self.title = os.path.basename(location.root.removesuffix(VAULT_PATH).rstrip(os.sep))
        self.key = short_hash(location.root)
        """Keeps apart the drafts of vaults that are served on one port in turn."""
        self.cache = FileCache()
        self.reviewer = Reviewer(location.root)
        self.notices: list[str] = []
        """What the last change had to say, until a page has shown it."""


class Visit:
    def __init__(self, state: DashboardState, request: Request, form: FormData) -> None:
        self.state, self.request, self.form = state, request, form
        self.notices: list[str] = []

    @cached_property
    def vault(self) -> Vault:
        state = self.state
        return Vault._at(
            locate(state.root),
            caller=state.caller,
            on_notice=self.notices.append,
            cache=state.cache,
        )

    @property
    def board(self) -> Board:
        return self.vault.mail._board

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.vault._snapshot()

    def finding(self, record: Record) -> results.Finding:
        return results.finding(self.snapshot, record)

    def mailbox_names(self) -> list[str]:
        return [mailbox.name for mailbox in all_mailboxes(self.vault.location)]

    def usage(self, agent: str, task: str | None = None) -> Usage:
        return Usage(self.vault._block(agent, task, snapshot=self.snapshot))

    @property
    def masks(self) -> bool:
        """Whether the person has chosen to have the form's secrets masked."""
        return bool(self.field("redact"))

    @property
    def is_refresh(self) -> bool:
        """Whether an open page asks by itself."""
        return "x-refresh" in self.request.headers

    def part(self, name: str) -> str:
        """A part of the path."""
        return str(self.request.path_params[name])

    def asked(self, name: str) -> str:
        """A value from the query string."""
        return self.request.query_params.get(name, "").strip()

    def number(self, name: str, least: int) -> int:
        """A page or an offset from the query string; `least` if it is none."""
        text = self.asked(name)
        is_number = text.isascii() and text.isdigit() and len(text) < 20
        return min(max(int(text), least), _LAST_PAGE) if is_number else least

    def field(self, name: str) -> str:
        """A form's text, without the CRLF that browsers put for each line break."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def uploads(self) -> list[UploadFile]:
        return [f for f in self.form.getlist("files") if isinstance(f, UploadFile) and f.filename]

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        notices = self.notices
        if not self.is_refresh:
            notices, self.state.notices = self.state.notices + notices, []
        query = self.request.query_params.multi_items()
        here = rendering.address(*self.request.scope["path"].split("/")[2:], **dict(query))
        shared = {"project": self.state.title, "me": self.state.caller, "here": here}
        shared["vault_key"] = self.state.key
        return rendering.page(template, status, notices=notices, **shared, **values)

    def redirect(self, address: str, *said: str) -> Response:
        self.state.notices = [*said, *self.notices]
        if "x-in-place" in self.request.headers:  # the page's script decides whether to leave it
            return JSONResponse({"location": address})
        return RedirectResponse(address, 303)

    def back(self, otherwise: str) -> str:
        """The page of ours that the form was on."""
        address = self.field("back") or self.asked("back")
        return address if address == "/ui" or address.startswith("/ui/") else otherwise


def status_of(error: MailboxError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    return 400 if isinstance(error, InvalidError) else 500
