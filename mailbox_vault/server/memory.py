"""What the bridge's routes and the `memory_*` tools both do with memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from mailbox_vault.core import names
from mailbox_vault.core.errors import NotFoundError, SecretError
from mailbox_vault.core.location import Location
from mailbox_vault.mail.addresses import Recipient, name_part
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.server.callers import Caller
from mailbox_vault.server.fields import Json, RequestModel, excerpt, require_text
from mailbox_vault.server.requests import Context, Load, Retract, Search, Show, Write
from mailbox_vault.vault import Vault

_Access = Literal["read", "write"]
_DEFAULT_SEARCH_LIMIT = 10


class Memory:
    """The vault for one request, limited to what the caller may do.

    `author` signs the changes, and owns the mailbox that is used where the request names none.
    """

    def __init__(self, location: Location, caller: Caller, author: str) -> None:
        self._caller = caller
        self._own_mailbox = name_part(author)
        self._notices: list[str] = []
        self._vault = Vault._at(
            location, caller=author, on_notice=self._notices.append, with_user=caller.is_local
        )

    def run(self, operation: Operation, request: RequestModel) -> Json:
        """Call one of the methods below. If it refuses a secret, say how to have that masked."""
        try:
            return operation(self, request)
        except SecretError as error:
            if error.maskable:
                error.args = (f'{error} To store it masked, add "redact": true.',)
            raise

    def load(self, request: Load) -> Json:
        agent = self._permitted_agent(request.agent, "read")
        may_read = None
        if not self._caller.can("memory.read.all"):
            may_read = partial(self._may, "read")
        block = self._vault._block(
            agent,
            request.task,
            may_read=may_read,
            mail=self._may_read_mail_of(agent),
            **request.model_dump(include={"lines", "chars"}, exclude_none=True),
        )
        return self._with_notices({"agent": agent, "block": block.text})

    def search(self, request: Search) -> Json:
        agent = None
        if request.agent or not self._caller.can("memory.read.all"):
            agent = self._permitted_agent(request.agent, "read")
        hits = self._vault.search(
            request.query,
            agent,
            request.limit or _DEFAULT_SEARCH_LIMIT,
            request.until,
            since=request.since,
            withdrawn=bool(request.withdrawn),
        )
        # A correction stands in for what it corrects, and may be in another mailbox.
        data = [hit.to_json() for hit in hits if self._may("read", hit.agent)]
        return self._with_notices({"data": data, "count": len(data)})

    def show(self, request: Show) -> Json:
        return self._permitted_finding(request.id, "read").to_json()

    def write(self, request: Write) -> Json:
        agent = self._permitted_agent(request.agent, "write")
        supersedes = None
        if request.supersedes:
            supersedes = self._permitted_finding(request.supersedes, "write").id
        finding = self._vault.write(
            agent,
            request.subject,
            request.body or "",
            pin=bool(request.pin),
            supersedes=supersedes,
            redact=bool(request.redact),
        )
        return self._describe_changed(finding)

    def retract(self, request: Retract) -> Json:
        finding = self._permitted_finding(request.id, "write")
        retracted = self._vault.retract(finding.id, request.why or "", redact=bool(request.redact))
        return self._describe_changed(retracted)

    def context(self, request: Context) -> Json:
        """Give the agent's saved context, after replacing it if the request has a text."""
        agent = self._permitted_agent(request.agent, "read" if request.text is None else "write")
        saved = self._vault.context(agent, request.text, redact=bool(request.redact))
        return self._with_notices({"agent": agent, "context": saved})

    def _may(self, access: _Access, agent: str) -> bool:
        return self._caller.can(self._capability(access, agent))

    def _capability(self, access: _Access, agent: str) -> str:
        """The capability that the caller needs to read or to write this agent's memory."""
        if names.fold(agent) == names.EVERYONE:
            # Findings for all are everyone's to read, and no one agent's to write.
            is_own = access == "read"
        else:
            is_own = self._caller.owns_mailbox(agent)
        if is_own:
            return f"memory.{access}.self"
        return f"memory.{access}.all"

    def _may_read_mail_of(self, agent: str) -> bool:
        reader = self._caller.reader
        if reader and set(Recipient(agent).addresses).issubset(reader.addresses):
            return self._caller.can("mail.read.self")
        return self._caller.can("mail.read.all")

    def _permitted_agent(self, named: str | None, access: _Access) -> str:
        """The agent that a request names, as the vault spells it, if the caller has this access.

        The default is the caller's own mailbox. The token has none, and must name one.
        """
        if not named and self._caller.reader:
            named = self._own_mailbox
        agent = names.clean(require_text("agent", named))
        self._caller.require(self._capability(access, agent))
        return self._vault._spelling(agent)

    def _permitted_finding(self, finding_id: str, access: _Access) -> Finding:
        """The finding, if the caller has this access to it.

        One that the caller may not even read gives the same error as one that does not exist.
        """
        self._caller.require(f"memory.{access}.self")
        try:
            finding = self._vault.show(finding_id)
        except NotFoundError:
            raise _not_found(finding_id) from None
        if not self._may(access, finding.agent) and not self._may("read", finding.agent):
            raise _not_found(finding_id)
        self._caller.require(self._capability(access, finding.agent))
        return finding

    def _describe_changed(self, finding: Finding) -> Json:
        """The whole finding, or for a caller that may write but not read, only what names it."""
        if self._may("read", finding.agent):
            return self._with_notices(finding.to_json())
        return {"id": finding.id, "agent": finding.agent, "status": finding.status}

    def _with_notices(self, result: Json) -> Json:
        """Add the vault's notices if the caller may read all: they name other mailboxes' files."""
        if self._notices and self._caller.can("memory.read.all"):
            return result | {"notices": self._notices}
        return result


Operation = Callable[[Memory, Any], Json]
"""A method of `Memory` that answers a request."""


def _not_found(finding_id: str) -> NotFoundError:
    return NotFoundError(f"no finding has the id '{excerpt(finding_id)}'. A search shows ids.")
