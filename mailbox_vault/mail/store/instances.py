"""The addresses of an agent's sessions, such as `lead@main`, for when several run at once.

A session's address is its record of presence, which names the session. Hooks import this: keep it
light.
"""

# Annotations are not postponed here: a NamedTuple would compile them, which every hook would feel.

from itertools import chain, count
from typing import TYPE_CHECKING, NamedTuple

from mailbox_vault.mail import addresses
from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.store import inbox, presence
from mailbox_vault.mail.store.database import Database, placeholders

if TYPE_CHECKING:
    from sqlite3 import Connection

_MOST_PASSED_ON = 1000


class Wish(NamedTuple):
    """The address that a session would like, and its task."""

    session: str
    address: str
    task: str


def address_of(db: "Connection", agent: str, session: str) -> str | None:
    """The address that this session of the agent has, if it has one."""
    return _addresses(db, agent, [session]).get(session)


def is_address(db: "Connection", address: str) -> bool:
    """Whether a session that is open has been given this address."""
    row = db.execute(
        "SELECT session FROM agents WHERE key = ?", (addresses.key(address),)
    ).fetchone()
    return bool(row and address_of(db, addresses.name_part(address), row["session"]))


def has_mail(db: "Connection", address: str) -> bool:
    """Whether any mail waits at that very address."""
    waiting, _ = inbox.count_waiting(db, [addresses.key(address)])
    return waiting > 0


def give_addresses(database: Database, agent: str, wishes: list[Wish]) -> dict[str, str]:
    """See that each of an agent's open sessions has an address, and give them by session.

    An address that another of them has is numbered. That of a session that has died is free.
    """
    with database.write(copy=False) as db:
        given = _addresses(db, agent, [wish.session for wish in wishes])
        for wish in wishes:
            if wish.session in given:
                continue
            taken = set(given.values())
            numbered = (f"{wish.address}-{number}" for number in count(2))
            address = next(one for one in chain([wish.address], numbered) if one not in taken)
            given[wish.session] = address
            task = presence.task_line(wish.task) if wish.task else None
            inbox.start_from(db, Recipient(address), Recipient(agent))
            presence.note_stopped(db, Recipient(address))
            presence.note_running(db, address, task, wish.session)
        presence.note_stopped(db, Recipient(agent))
    return given


def give_up_address(database: Database, address: str) -> None:
    """Record a session's end. What it has read of its agent's mail, that agent has read."""
    presence.leave(database, address)
    instance = Recipient(address)
    with database.write() as db:
        _pass_on_receipts(db, instance, Recipient(addresses.name_part(address)))
        if not has_mail(db, address):  # or `who` would list every branch that there ever was
            db.execute("DELETE FROM names WHERE key = ?", (instance.key,))


def _addresses(db: "Connection", agent: str, sessions: list[str]) -> dict[str, str]:
    """The address of each of these sessions that has one."""
    rows = db.execute(
        f"SELECT session, id FROM agents WHERE session IN ({placeholders(sessions)}) "
        "AND source = 'cli' AND status != ? AND id LIKE '%@%'",
        (*sessions, presence.OFFLINE),
    )
    return {session: address for session, address in rows if addresses.is_instance(address, agent)}


def _pass_on_receipts(db: "Connection", instance: Recipient, agent: Recipient) -> None:
    from mailbox_vault.mail.store import receipts  # heavy, and only a session's end needs it

    for seq in inbox.unread(db, agent, _MOST_PASSED_ON):
        query = "SELECT 1 FROM receipts WHERE seq = ? AND reader_key = ? AND read_at"
        if db.execute(query, (seq, instance.key)).fetchone():
            receipts.apply(db, seq, receipts.Ack("", agent), instance.name)
