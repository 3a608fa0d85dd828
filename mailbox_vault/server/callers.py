"""Who is calling, and what they may do, whether by token, by credential or by MCP tier."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail import addresses, views
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.store.store import CAPABILITIES, Credential, Recipient, grants
from mailbox_vault.server.fields import Json, field_error, require_text

_RESERVED_AGENTS = (
    "leader",
    "fleet",
    "hq",
    "mailbox-bridge",
    "mailbox-bridge-watchdog",
    "tech-stack-consumer",
)


class ForbiddenError(MailboxError):
    """The caller asked for something that it was not granted."""


@dataclass(frozen=True)
class Caller:
    """The identity and the rights behind a request. The defaults are the bridge token's."""

    reader: Recipient | None = None
    """The agent that it acts as. The token has none, and names one in each request."""
    capabilities: Collection[str] = CAPABILITIES
    session: str | None = None
    role: str | None = None
    is_local: bool = True
    """Whether it acts for this machine's user. A credential is for one project only."""

    @classmethod
    def with_credential(cls, credential: Credential) -> Caller:
        principal = credential["principalId"]
        session = principal.partition("@")[2] or None
        role = None
        if credential["kind"] == "agent":
            role = addresses.base(principal)
        # Only an agent also gets the mail to its base name.
        if role:
            reader = Recipient(principal)
        elif session:
            reader = Recipient(principal, aliases=(addresses.SESSION + session,))
        else:
            reader = Recipient(principal, aliases=())
        return cls(reader, credential["capabilities"], session, role, is_local=False)

    def can(self, capability: str) -> bool:
        return grants(self.capabilities, capability)

    def require(self, capability: str) -> None:
        if not self.can(capability):
            raise ForbiddenError(
                f"this needs the capability {capability}. Ask for one that has it."
            )

    def acting_for(
        self, field: str, given: str | None, *, allow_reserved: bool = False
    ) -> Recipient:
        """The agent that a request is for: the caller, or for the token the one in `field`."""
        if self.reader:
            fixed_or_given(field, given, self.reader.name)
            return self.reader
        agent = require_text(field, given)
        base = addresses.base(agent)
        if base in _RESERVED_AGENTS and not allow_reserved:
            raise field_error(
                field, f'cannot be the reserved internal agent id "{base}". Use another id'
            )
        return Recipient(agent, aliases=())

    def owns_mailbox(self, agent: str) -> bool:
        if not self.reader:
            return False
        return names.fold(agent) == addresses.base(self.reader.name)

    def is_party(self, sender: str, to: str, audience: str) -> bool:
        """Whether mail is from or to the caller."""
        if not self.reader:
            return False
        return addresses.key(sender) == self.reader.key or self.reader.receives(to, audience)

    def view(
        self, message: Message, reader: str | None = None, *, with_states: bool = True
    ) -> Json:
        """The message as this caller may see it, with the completion of `reader` if given.

        `with_states` keeps `recipientState`, which holds every recipient's receipt.
        """
        if not self.is_local and self.reader and not self.can("mail.admin.receipts"):
            return views.without_others_receipts(message, self.reader.name)
        view = views.as_seen_by(message, reader) if reader else message.to_json()
        if not with_states:
            view.pop("recipientState", None)
        return view


def fixed_or_given(field: str, given: str | None, fixed: str | None) -> str | None:
    """The value that the caller's identity fixes for a field, or else the one in the request.

    A request may repeat a fixed value, but is refused if it gives another.
    """
    if not fixed:
        return given
    if given is not None and addresses.key(given) != addresses.key(fixed):
        raise field_error(field, f'is "{fixed}" for this caller. Leave it out')
    return fixed
