"""Addresses, and which of them reach a reader. Every step imports this: keep it light."""

from __future__ import annotations

from mailbox_vault.core import names

EVERYONE = "*"
SESSION = "@session:"
LEADERS = (names.LEAD, "team-lead", "leader")


def name_part(address: str) -> str:
    """`Builder` for `Builder@s1` and `Builder#42`."""
    return address.partition("@")[0].partition("#")[0]


def base(address: str) -> str:
    """`builder` for `Builder@s1` and `builder#42`."""
    return names.fold(name_part(address))


def key(address: str) -> str:
    """The form in which addresses are compared: the name without case, the rest as it is."""
    address = address.strip()
    name = name_part(address)
    return names.fold(name) + address[len(name) :]


def is_group(address: str) -> bool:
    """Whether the address stands for everyone, or for everyone in a session."""
    return address == EVERYONE or address.startswith(SESSION)


def is_instance(address: str, of: str) -> bool:
    """Whether the address belongs to the agent `of`, as `tester@s1` belongs to `tester`."""
    return bool(base(address)) and key(of) in Recipient(base(address)).own


def as_tmux_session(address: str) -> str:
    """The name that tmux gives a session which is named after the address."""
    return address.replace(".", "_")


def spoken(address: str) -> str:
    """The address as people type it."""
    return names.EVERYONE if address == EVERYONE else address


class Recipient:
    """Someone who reads mail.

    `own` holds the keys of their direct mail, and `shared` those of mail with a receipt for each
    reader. The session is by default what follows `@` in the name. `aliases`, if given, stands in
    for the base name, the session and a leader's other names.
    """

    __slots__ = ("is_leader", "key", "name", "own", "shared")

    def __init__(
        self,
        name: str,
        *,
        session: str | None = None,
        role: str | None = None,
        aliases: tuple[str, ...] | None = None,
    ) -> None:
        self.name = name.strip()
        self.key = key(name)
        self.is_leader = base(name) in LEADERS or role == "leader"
        self.own: tuple[str, ...] = LEADERS if self.key in LEADERS else (self.key,)
        if aliases is None:
            aliases = self._default_aliases(base(name), session)
        shared = dict.fromkeys(map(key, (*aliases, EVERYONE)))
        self.shared = tuple(address for address in shared if address and address not in self.own)

    def _default_aliases(self, base_name: str, session: str | None) -> tuple[str, ...]:
        aliases = [base_name]
        session = session or self.name.partition("@")[2]
        if session:
            aliases.append(SESSION + session)
        if self.is_leader:
            aliases.extend(LEADERS)
        return tuple(aliases)

    @property
    def addresses(self) -> tuple[str, ...]:
        return self.own + self.shared

    def receives(self, to: str, audience: str = "all") -> bool:
        """Whether mail to that address and audience reaches this reader."""
        return key(to) in self.addresses and (self.is_leader or audience != "leaders")
