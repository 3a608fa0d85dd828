"""What a view is given: the request, the vault as it is at that moment, and the ways to answer."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from mailbox_vault.core import names
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import VAULT_PATH, Location, locate
from mailbox_vault.mail.board import Board
from mailbox_vault.memory.store import copies, results
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.reader import FileCache
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard import links, rendering
from mailbox_vault.server.dashboard.reviewer import BackgroundReviewer
from mailbox_vault.server.dashboard.usage import BlockUsage
from mailbox_vault.vault import Vault

NOTICE_SUBJECT_CHARS = 120
"""How much of a subject a notice quotes."""
_MAX_NUMBER = 1_000_000
_MAX_DIGITS = 19


class DashboardState:
    """What outlives a request."""

    def __init__(self, location: Location, caller: str | None) -> None:
        self.root = location.root
        # Named here, or mail would go out under the name of the server's tmux session.
        self.caller = caller or names.LEAD
        self.title = os.path.basename(location.root.removesuffix(VAULT_PATH).rstrip(os.sep))
        self.vault_key = short_hash(location.root)
        """Keeps apart the drafts of vaults that are served on one port in turn."""
        self.cache = FileCache()
        self.reviewer = BackgroundReviewer(location.root)
        self.notices: list[str] = []
        """What the last change had to say, until a page has shown it."""


class Visit:
    """One request to the dashboard."""

    def __init__(self, state: DashboardState, request: Request, form: FormData) -> None:
        self.state = state
        self.request = request
        self.form = form
        self.notices: list[str] = []
        """What the vault has had to say during this request."""

    # The request

    def path_param(self, name: str) -> str:
        return str(self.request.path_params[name])

    def query_param(self, name: str) -> str:
        """A value from the query string, stripped. It is empty if there is none."""
        return self.request.query_params.get(name, "").strip()

    def query_number(self, name: str, *, default: int) -> int:
        """A page's number or an offset from the query string. `default` is also its minimum."""
        text = self.query_param(name)
        if not text.isascii() or not text.isdigit() or len(text) > _MAX_DIGITS:
            return default
        return min(max(int(text), default), _MAX_NUMBER)

    def form_field(self, name: str) -> str:
        """A form's text, without the CRLF that browsers put for each line break."""
        value = self.form.get(name)
        if not isinstance(value, str):
            return ""
        return value.replace("\r\n", "\n")

    def uploads(self) -> list[UploadFile]:
        files = self.form.getlist("files")
        return [file for file in files if isinstance(file, UploadFile) and file.filename]

    @property
    def redact(self) -> bool:
        """Whether the person has chosen to have the form's secrets masked."""
        return bool(self.form_field("redact"))

    @property
    def is_refresh(self) -> bool:
        """Whether an open page's script made the request, and not the person."""
        return "x-refresh" in self.request.headers

    def return_address(self, default: str) -> str:
        """The page that the form was on, if the request names one and it is the dashboard's."""
        address = self.form_field("back") or self.query_param("back")
        if address == "/ui" or address.startswith("/ui/"):
            return address
        return default

    # The vault

    @cached_property
    def vault(self) -> Vault:
        return Vault._at(
            locate(self.state.root),
            caller=self.state.caller,
            on_notice=self.notices.append,
            cache=self.state.cache,
        )

    @property
    def board(self) -> Board:
        return self.vault.mail._board

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.vault._snapshot()

    @property
    def snapshots(self) -> list[Snapshot]:
        """All that agents are told from: the project's vault, and then the user's own, if any."""
        return [vault for vault in (self.snapshot, self.snapshot.user) if vault]

    def finding(self, record: Record) -> results.Finding:
        """The finding as the pages describe it, whose status may also be `kept` or `confirmed`."""
        return copies.describe(self.snapshot, record)

    def find_records(self, places: Iterable[tuple[str, str]]) -> list[Record]:
        """The record for each id and file, leaving out those that are gone."""
        records = [self.snapshot.find(finding_id, file) for finding_id, file in places]
        return [record for record in records if record]

    def mailbox_names(self) -> list[str]:
        return [mailbox.name for mailbox in all_mailboxes(self.vault.location)]

    def block_usage(self, agent: str, task: str | None = None) -> BlockUsage:
        return BlockUsage(self.vault._block(agent, task, with_work=True, snapshot=self.snapshot))

    # The answer

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        """Render a page. Unless it is a refresh, it shows the last change's notices, once."""
        notices = self.notices
        if not self.is_refresh:
            notices = self.state.notices + notices
            self.state.notices = []
        return rendering.render(
            template,
            status,
            notices=notices,
            project=self.state.title,
            me=self.state.caller,
            here=self._own_address(),
            vault_key=self.state.vault_key,
            **values,
        )

    def redirect(self, address: str, *notices: str) -> Response:
        """Send the browser to a page, which will show these notices and the vault's."""
        self.state.notices = [*notices, *self.notices]
        if "x-in-place" in self.request.headers:  # the page's script decides whether to leave it
            return JSONResponse({"location": address})
        return RedirectResponse(address, 303)

    def _own_address(self) -> str:
        segments_after_ui = self.request.scope["path"].split("/")[2:]
        query = dict(self.request.query_params.multi_items())
        return links.address(*segments_after_ui, **query)
