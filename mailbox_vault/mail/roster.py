"""Who is on the team: who is calling, who can be written to, and how each stands with mail."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from mailbox_vault import hosts
from mailbox_vault.core import names
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import InvalidError, MailboxError
from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.location import Location
from mailbox_vault.mail import addresses, tmux
from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.drafts import accept_address
from mailbox_vault.mail.message import from_ms, wire_time
from mailbox_vault.mail.store import inbox, instances, rows
from mailbox_vault.mail.store.store import Store


class UnknownRecipientError(InvalidError):
    """Nobody has that name. `problem` is the message without its advice about `--new`."""

    def __init__(self, name: str, meant: str | None = None) -> None:
        self.name = name
        self.meant = meant
        self.problem = f"nobody is called '{name}', so nothing was sent."
        if meant:
            self.problem += f" Did you mean {meant}?"
        super().__init__(f"{self.problem} If {name} is a new agent, add --new.")

    def __reduce__(self) -> tuple[type, tuple[str, str | None]]:
        return type(self), (self.name, self.meant)


@frozen()
class Member:
    """One agent's presence and backlog."""

    agent: str
    online: bool
    last_seen: datetime | None
    task: str | None
    unread: int
    unacknowledged: int
    oldest_unread: datetime | None
    owed: int = 0
    """Of the unacknowledged, those that still wait: an answer only has to be read."""

    def to_json(self) -> dict[str, Any]:
        return {
            "agent": self.agent,
            "online": self.online,
            "lastSeenAt": wire_time(self.last_seen),
            "currentTask": self.task,
            "unread": self.unread,
            "unacknowledged": self.unacknowledged,
            "oldestUnreadAt": wire_time(self.oldest_unread),
        }


def identify(caller: str | None, location: Location | None = None) -> str:
    """The name given, else the tmux session's, else `lead`."""
    if caller:
        return _check_name(caller)
    session = tmux.own_session()
    if session and location and "_" in session:
        try:
            session = _agent_in_session(session, Store(location))
        except MailboxError:  # whatever is asked of the mail next says so
            pass
    if not session or session.isdigit():  # tmux numbers the sessions that nobody named
        return names.LEAD
    try:
        return _check_name(session)
    except InvalidError:
        return names.LEAD


def own_address(name: str, store: Store) -> str:
    """The caller's name, or the address of its session if that is one of several of this name."""
    sessions = hosts.calling_sessions()
    if not sessions:
        return name
    with suppress(MailboxError), store.database.read() as db:  # the next call says what is wrong
        for session in sessions:
            address = instances.address_of(db, name, session)
            if address:
                return address
    return name


def active_panes(store: Store) -> dict[str, tmux.Pane]:
    """The pane that has the keyboard in each tmux session, by the name of the session's agent."""
    panes = tmux.active_panes()
    return {_agent_in_session(session, store): pane for session, pane in panes.items()}


def known(store: Store) -> dict[str, str]:
    """Each known name's spelling by its key. That of a mailbox's folder is preferred."""
    everyone = (*store.names(), *names.agent_folders(store.location.root))
    return {addresses.key(name): name for name in everyone if names.fold(name) != names.EVERYONE}


def resolve_recipient(
    store: Store, to: str, *, new: bool, strict: bool = False
) -> tuple[str, str | None]:
    """The address to send to, and a notice if nobody has that name.

    Unless it is `new`, a likely typo is refused, and with `strict` so is any address that has
    never been used, be it of a known agent (`builder@s9`) or of a session (`@session:s9`).
    """
    to = accept_address(to, "the recipient")
    if to == addresses.SESSION or to.endswith(("@", "#")):
        raise InvalidError(f"'{to}' lacks its last part. Use an address like builder@s1.")
    if strict and to.startswith(addresses.SESSION) and not _has_been_seen(to, store):
        raise UnknownRecipientError(to)
    if names.fold(to) in (names.EVERYONE, "@session") or addresses.is_group(to):
        return to, None
    team = known(store)
    to = _unify_by_session(to, team, store)
    wanted = addresses.key(to)
    if wanted in team or wanted in addresses.LEADERS:
        return team.get(wanted, to), None
    to = _check_name(to)
    base_names = {addresses.base(key) for key in team}
    if new or wanted in base_names:
        return to, None
    meant = likely_meant(to, team)
    is_for_several = _is_for_several(to, team)
    is_doubtful = meant or (strict and not _has_been_seen(to, store))
    if is_doubtful and addresses.as_tmux_session(to) not in tmux.active_panes():
        if is_for_several:
            meant = names.EVERYONE
        meant = meant or team.get(addresses.base(to))
        raise UnknownRecipientError(to, meant or _loosely_alike(wanted, team))
    notice = f"{to} is a new name here."
    if is_for_several:
        notice += " A message has one address; `all` reaches everyone."
    return to, f"{notice} The mail waits for: mailbox check --as {shell_word(to)}"


def likely_meant(name: str, team: dict[str, str]) -> str | None:
    """The known name that an unknown one looks like a typo of."""
    base_names = [addresses.base(key) for key in (*team, *addresses.LEADERS)]
    if addresses.base(name) in base_names:
        return None
    spellings = {base_name: base_name for base_name in base_names} | team
    return names.close_match(addresses.base(name), spellings.values())


def members(store: Store) -> list[Member]:
    """Everyone known, in the order of their names."""
    team = known(store)
    presences = {addresses.key(agent["agentId"]): agent for agent in store.presence.agents()}
    return [_member(store, name, presences.get(key, {})) for key, name in sorted(team.items())]


def _member(store: Store, name: str, presence: dict[str, Any]) -> Member:
    reader = Recipient(name)
    last_seen = datetime.fromisoformat(presence["lastSeenAt"]) if presence else None
    with store.database.read() as db:
        oldest = inbox.unread(db, reader, 1)
        oldest_unread = from_ms(rows.header(db, oldest[0])["sent_at"]) if oldest else None
        return Member(
            agent=name,
            online=presence.get("online", False),
            last_seen=last_seen,
            task=presence.get("currentTask"),
            unread=inbox.count_unread(db, reader),
            unacknowledged=inbox.count_unacknowledged(db, reader),
            oldest_unread=oldest_unread,
            owed=len(inbox.owed(db, reader)),
        )


def _agent_in_session(session: str, store: Store) -> str:
    """The name of the agent that works in a tmux session.

    tmux calls the session of `gpt4.1` `gpt4_1`. So `gpt4_1` is taken for a known `gpt4.1`, unless
    it has a mailbox of its own.
    """
    wanted = addresses.key(session)
    if "_" not in session or wanted in map(names.fold, names.agent_folders(store.location.root)):
        return session
    for key, name in known(store).items():
        if "." in key and addresses.as_tmux_session(key) == wanted:
            return name
    return session


def _unify_by_session(to: str, team: dict[str, str], store: Store) -> str:
    """The known spelling of `to`: `gpt4.1` and `gpt4_1` are one agent if their session runs."""
    wanted = addresses.key(to)
    if "." in to and wanted in team:
        return to
    session = addresses.as_tmux_session(to)
    has_other_spelling = any(
        key != wanted and addresses.as_tmux_session(key) == addresses.key(session) for key in team
    )
    if has_other_spelling and session in tmux.active_panes():
        return _agent_in_session(session, store)
    return to


def _has_been_seen(address: str, store: Store) -> bool:
    """Whether the address reaches a known name, or an agent that has ever been at work."""
    readers = [Recipient(name) for name in known(store).values()]
    for agent in store.presence.agents():
        readers.append(Recipient(agent["agentId"], session=agent.get("sessionId")))
    return any(reader.receives(address) for reader in readers)


def _is_for_several(to: str, team: dict[str, str]) -> bool:
    """Whether the address is a list of known names, or a word like `everyone`."""
    parts = [addresses.key(part) for part in re.split(r"[,;&\s]+", to) if part not in ("", "and")]
    is_list = len(parts) > 1 and all(part in (*team, *addresses.LEADERS) for part in parts)
    return is_list or parts in (["everyone"], ["everybody"])


def _loosely_alike(key: str, team: dict[str, str]) -> str | None:
    """A looser guess than `likely_meant`, for a name that is refused anyway."""
    from difflib import get_close_matches

    alike = get_close_matches(key, team, 1)
    return team[alike[0]] if alike else None


def _check_name(address: str) -> str:
    """Accept an address only if a mailbox could have its name part."""
    names.check_new(addresses.name_part(address))
    return accept_address(address, "the name")
