"""Mail as hooks, `load`, `list` and `archive` see it. Nothing here marks mail as read.

This runs at every step of every agent, so it imports little, and SQLite only if there is a
database. That may be damaged, newer than this release, held by another process for over a second,
or read-only. Then `waiting_line`, `open_mail` and `open_asks` give a line that says so, because
memory must load and archive regardless; the other functions raise `MailboxError`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailbox_vault.core import program
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, counted, for_prompt, one_line
from mailbox_vault.mail.addresses import Recipient, name_part, spoken
from mailbox_vault.mail.other_projects import OtherProjects
from mailbox_vault.mail.store import inbox, instances, presence
from mailbox_vault.mail.store.database import Database

if TYPE_CHECKING:
    from sqlite3 import Connection

    from mailbox_vault.mail.message import Message

_TIMEOUT = 1
_ANNOUNCED = "announced"
_HELD = "held"
"""The purposes of two cursors: at the last mail in a notice, and in one that put off a stop."""
_MAX_ANNOUNCED = 5
_MAX_LISTED = 20
_MAX_SUBJECT_SCANNED = 1000
_MAX_LINE_LENGTH = 200


def unread_count(location: Location, agent: str) -> int:
    database = _existing_database(location)
    if not database:
        return 0
    with database.read() as db:
        return inbox.count_unread(db, Recipient(agent))


def waiting_count(location: Location) -> int:
    """How many messages wait for anybody."""
    database = _existing_database(location)
    if not database:
        return 0
    with database.read() as db:
        count, _oldest = inbox.count_waiting(db, None)
        return count


def waiting_line(location: Location, agent: str) -> str | None:
    """One line for the spawn block, if any mail is unread or not acknowledged."""
    reader = Recipient(agent)
    unread, read = map(len, OtherProjects(location, agent).waiting())
    try:
        database = _existing_database(location)
        if database:
            with database.read() as db:
                unread += inbox.count_unread(db, reader)
                read += len(inbox.owed(db, reader))
    except MailboxError:
        return _unreadable_line(agent)
    parts = []
    if unread:
        parts.append(counted(unread, "unread message"))
    if read:
        parts.append(f"{read:,} read but not acknowledged")
    if not parts:
        return None
    return f"Mail: {', '.join(parts)}. {_check_advice(agent)}"


def announce_new(location: Location, agent: str) -> str | None:
    """Give a notice of the unread mail that no earlier notice covered."""
    count, lines = _announce_local(location, Recipient(agent))
    for new in OtherProjects(location, agent).announce():
        count += 1
        lines.append(_describe_message(new))
    if not count:
        return None
    heading = f"{counted(count, 'new message')} for {one_line(agent)}. {_check_advice(agent)}"
    return "\n- ".join([heading, *_with_rest(lines[:_MAX_ANNOUNCED], count)])


def announce_directions(location: Location, agent: str) -> str | None:
    """Give a notice for an agent that is about to stop, if a new steer, ask or assign is unread.

    Each message brings one such notice at most, and one for a run that has ended brings none.
    """
    reader = Recipient(agent)
    lines = []
    database = _existing_database(location)
    if database:
        with database.read() as db:
            after = inbox.cursor(db, reader, _HELD)
            unread = inbox.unread_directions(db, reader, _MAX_LISTED, after=after)
            lines = _describe(db, [s for s in unread if not presence.is_for_ended_run(db, s)])
        if unread:
            with database.write(copy=False) as db:
                inbox.move_cursor(db, reader, _HELD, unread[-1])
    for new in OtherProjects(location, agent).announce(types=inbox.DIRECTIONS):
        lines.append(_describe_message(new))
    if not lines:
        return None
    heading = f"Before you stop, deal with the mail for {one_line(agent)}. {_check_advice(agent)}"
    return "\n- ".join([heading, *_with_rest(lines[:_MAX_ANNOUNCED], len(lines))])


def open_mail(location: Location, agent: str) -> list[str]:
    """A line for each message that the agent has not dealt with; past 20, a count of the rest.

    A line has only the id and the type: it goes into a marker, which is shared, and mail is not.
    """
    database = _existing_database(location)
    if not database:
        return []
    reader = Recipient(agent)
    try:
        with database.read() as db:
            oldest, total = inbox.pending(db, reader, _MAX_LISTED)
            return _with_rest([_reference(db, seq) for seq in oldest], total)
    except MailboxError:
        return [_unreadable_line(agent)]


def open_asks(location: Location, agent: str) -> list[str]:
    """A line for each open request from or to the agent; past 20, a count of the older ones."""
    database = _existing_database(location)
    if not database:
        return []
    try:
        with database.read() as db:
            asks = inbox.open_asks(db, Recipient(agent))
            return _with_rest(_describe(db, asks[-_MAX_LISTED:]), len(asks))
    except MailboxError:
        return [_unreadable_line(agent)]


def touch_presence(
    location: Location, agent: str, task: str | None = None, session: str | None = None
) -> None:
    """Record the agent as running. The first call in a vault creates the database."""
    if location.exists():
        presence.touch(Database(location, _TIMEOUT), agent, task, session)


def mark_gone(location: Location, agent: str) -> None:
    """Record that the agent has stopped."""
    if location.exists():
        presence.leave(Database(location, _TIMEOUT), agent)


def session_address(location: Location, agent: str, session: str) -> str | None:
    """The address of this session of the agent, if it has been given one."""
    database = _existing_database(location)
    if not database:
        return None
    with database.read() as db:
        return instances.address_of(db, agent, session)


def agent_behind(location: Location, name: str) -> str:
    """The agent's name if this is the address of one of its sessions, and otherwise this name."""
    database = _existing_database(location)
    if not database:
        return name
    with database.read() as db:
        return name_part(name) if instances.is_address(db, name) else name


def address_or_mail(location: Location, agent: str, wish: instances.Wish) -> tuple[str, bool]:
    """The session's address, or else whether mail waits at the one that it would get."""
    database = _existing_database(location)
    if not database:
        return "", False
    with database.read() as db:
        address = instances.address_of(db, agent, wish.session)
        if address:
            return address, False
        return "", instances.has_mail(db, wish.address)


def give_addresses(location: Location, agent: str, wishes: list[instances.Wish]) -> dict[str, str]:
    return instances.give_addresses(Database(location, _TIMEOUT), agent, wishes)


def give_up_address(location: Location, address: str) -> None:
    instances.give_up_address(Database(location, _TIMEOUT), address)


def _announce_local(location: Location, reader: Recipient) -> tuple[int, list[str]]:
    """Mark this vault's new mail as announced. Gives its count, and lines for the oldest."""
    database = _existing_database(location)
    if not database:
        return 0, []
    with database.read() as db:
        if not inbox.unread(db, reader, 1, after=inbox.cursor(db, reader, _ANNOUNCED)):
            return 0, []
    with database.write() as db:
        # Asked again, because another hook of the same agent may have got here first.
        after = inbox.cursor(db, reader, _ANNOUNCED)
        first = inbox.unread(db, reader, _MAX_ANNOUNCED, after=after)
        inbox.move_cursor(db, reader, _ANNOUNCED, inbox.last_seq(db))
        return inbox.count_unread(db, reader, after), _describe(db, first)


def _existing_database(location: Location) -> Database | None:
    database = Database(location, _TIMEOUT)
    return database if database.exists() else None


def _check_advice(agent: str) -> str:
    return f"Run: {program.for_agents()} check --as {shell_word(one_line(agent))}"


def _unreadable_line(agent: str) -> str:
    return f"Mail could not be read. {_check_advice(agent)}"


def _reference(db: Connection, seq: int) -> str:
    message_id, kind = db.execute("SELECT id, type FROM messages WHERE seq = ?", (seq,)).fetchone()
    return f"[{message_id[:8]}] {kind}"


def _describe(db: Connection, seqs: list[int]) -> list[str]:
    query = "SELECT id, priority, type, sender, recipient, subject FROM messages WHERE seq = ?"
    lines = []
    for seq in seqs:
        fields = db.execute(query, (seq,)).fetchone()
        lines.append(_line(*fields, run_ended=presence.is_for_ended_run(db, seq)))
    return lines


def _describe_message(mail: Message) -> str:
    fields = (mail.id, mail.priority, mail.type, mail.sender, mail.to, mail.subject)
    return _line(*fields, run_ended=mail.run_ended)


def _line(
    message_id: str,
    priority: str,
    kind: str,
    sender: str,
    to: str,
    subject: str,
    *,
    run_ended: bool,
) -> str:
    if priority == "high":
        kind = f"high-priority {kind}"
    heading = f"[{message_id[:8]}] {kind} from {sender} to {spoken(to)}"
    if run_ended:
        heading += " (meant for a run that has ended)"
    line = one_line(for_prompt(f"{heading}: {subject[:_MAX_SUBJECT_SCANNED]}"))
    return clip(line, _MAX_LINE_LENGTH)


def _with_rest(lines: list[str], total: int) -> list[str]:
    """The lines, and one more that counts the messages which they leave out."""
    if total > len(lines):
        return [*lines, f"and {total - len(lines):,} more"]
    return lines
