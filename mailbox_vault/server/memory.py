"""What the bridge's routes and the `memory_*` tools both do with memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from mailbox_vault.core import names
from mailbox_vault.core.errors import NotFoundError, SecretError
from mailbox_vault.core.location import Location
from mailbox_vault.mail.addresses import Recipient, name_part
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.server.callers import Caller
from mailbox_vault.server.fields import Json, Request, required, shown
from mailbox_vault.server.requests import Context, Load, Retract, Search, Show, Write
from mailbox_vault.vault import Vault


class Memory:
    """One request's use of the vault. `author` signs it, and owns the default mailbox."""

    def __init__(self, location: Location, caller: Caller, author: str) -> None:
        self._caller = caller
        self._own = name_part(author)
        self._notices: list[str] = []
        self._vault = Vault._at(
            location, caller=author, on_notice=self._notices.append, with_user=caller.is_local
        )

    def load(self, request: Load) -> Json:
        agent, me = self._agent(request.agent, "read"), self._caller.reader
        is_own = me and set(Recipient(agent).addresses).issubset(me.addresses)
        block = self._vault._block(
            agent,
            request.task,
            may_read=None if self._caller.can("memory.read.all") else partial(self._may, "read"),
            mail=self._caller.can(f"mail.read.{'self' if is_own else 'all'}"),
            **request.model_dump(include={"lines", "chars"}, exclude_none=True),
        )
        return self._told({"agent": agent, "block": block.text})

    def search(self, request: Search) -> Json:
        everywhere = not request.agent and self._caller.can("memory.read.all")
        hits = self._vault.search(
            request.query,
            None if everywhere else self._agent(request.agent, "read"),
            request.limit or 10,
            request.until,
            since=request.since,
            withdrawn=bool(request.withdrawn),
        )
        # A correction stands in for what it corrects, and may be in another mailbox.
        data = [hit.to_json() for hit in hits if self._may("read", hit.agent)]
        return self._told({"data": data, "count": len(data)})

    def show(self, request: Show) -> Json:
        return self._finding(request.id, "read").to_json()

    def write(self, request: Write) -> Json:
        agent, wrong = self._agent(request.agent, "write"), request.supersedes
        finding = self._vault.write(
            agent,
            request.subject,
            request.body or "",
            pin=bool(request.pin),
            supersedes=self._finding(wrong, "write").id if wrong else None,
            redact=bool(request.redact),
        )
        return self._changed(finding)

    def retract(self, request: Retract) -> Json:
        finding = self._finding(request.id, "write")
        return self._changed(
            self._vault.retract(finding.id, request.why or "", redact=bool(request.redact))
        )

    def context(self, request: Context) -> Json:
        agent = self._agent(request.agent, "read" if request.text is None else "write")
        saved = self._vault.context(agent, request.text, redact=bool(request.redact))
        return self._told({"agent": agent, "context": saved})

    def run(self, operation: Callable[[Memory, Any], Json], request: Request) -> Json:
        try:
            return operation(self, request)
        except SecretError as error:
            if error.maskable:
                error.args = (f'{error} To store it masked, add "redact": true.',)
            raise

    def _may(self, verb: str, agent: str) -> bool:
        return self._caller.can(self._needed(verb, agent))

    def _needed(self, verb: str, agent: str) -> str:
        """Findings for all are everyone's to read, and no one agent's to write."""
        is_for_all = names.fold(agent) == names.EVERYONE
        is_own = verb == "read" if is_for_all else self._caller.owns_mailbox(agent)
        return f"memory.{verb}.{'self' if is_own else 'all'}"

    def _agent(self, named: str | None, verb: str) -> str:
        agent = names.clean(required("agent", named or (self._own if self._caller.reader else "")))
        self._caller.require(self._needed(verb, agent))
        return self._vault._spelling(agent)

    def _finding(self, id: str, verb: str) -> Finding:
        """One that the caller may not even read is no different from one that does not exist."""
        self._caller.require(f"memory.{verb}.self")
        try:
            finding = self._vault.show(id)
        except NotFoundError:
            finding = None
        if not finding or not (self._may(verb, finding.agent) or self._may("read", finding.agent)):
            raise NotFoundError(f"no finding has the id '{shown(id)}'. A search shows ids.")
        self._caller.require(self._needed(verb, finding.agent))
        return finding

    def _changed(self, finding: Finding) -> Json:
        if self._may("read", finding.agent):
            return self._told(finding.to_json())
        return {"id": finding.id, "agent": finding.agent, "status": finding.status}

    def _told(self, result: Json) -> Json:
        """Notices name other mailboxes and their files."""
        told = self._notices and self._caller.can("memory.read.all")
        return result | {"notices": self._notices} if told else result
