"""The team's mail as the commands and the pages show it. Nothing here changes anything."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from mailbox_vault.core import names
from mailbox_vault.core.frozen import frozen
from mailbox_vault.mail import addresses, drafts, roster
from mailbox_vault.mail.follow_ups import Matters
from mailbox_vault.mail.message import REQUESTS, UNFINISHED, Message
from mailbox_vault.mail.store.store import Query, Recipient, Store

# How far back to look for completions. Most events are sends and reads.
_EVENTS_SCANNED = 200


@frozen()
class Teammate:
    """An agent, with all of its addresses: `builder@s1` is an instance of builder."""

    name: str
    addresses: list[str]
    online: bool
    last_seen: datetime | None
    task: str | None
    unread: int
    waiting: int
    oldest: Message | None
    """The oldest of the mail that waits."""


class Board:
    def __init__(self, store: Store, viewer: Recipient) -> None:
        self._store = store
        self._viewer = viewer

    def names(self) -> list[str]:
        return [name for _, name in sorted(roster.known(self._store).items())]

    def check_recipient(self, to: str) -> None:
        """Raise `UnknownRecipientError` for any name or address that nobody has had."""
        roster.resolve_recipient(self._store, to, new=False, strict=True)

    def teammates(self, only: str | None = None) -> dict[str, Teammate]:
        """Everyone with a mailbox or mail, by folded name."""
        members = {member.agent: member for member in roster.members(self._store)}
        teammates = {}
        for name, own in self._team(only).items():
            own_members = [members[address] for address in own if address in members]
            teammates[names.fold(name)] = self._teammate(name, own_members)
        return teammates

    def waiting(
        self, agent: str | None = None, limit: int = 25, offset: int = 0
    ) -> tuple[list[Message], int]:
        """What waits, and how much does. Requests to the viewer and urgent mail come first."""
        to = self._waiting_addresses(agent)
        found = self._store.waiting(to, self._viewer, limit, offset)
        total, _ = self._store.count_waiting(to)
        return found, total

    def latest(
        self, involving: str | None = None, limit: int = 50, offset: int = 0
    ) -> list[Message]:
        query = Query(involving=Recipient(involving) if involving else None)
        return self._store.query(query, limit, offset)

    def search(
        self,
        words: str,
        agent: str | None = None,
        limit: int = 25,
        offset: int = 0,
        *,
        only_waiting: bool = False,
    ) -> list[Message]:
        """One match from each thread, among what `latest` lists, or else what `waiting` does."""
        query = Query(involving=Recipient(agent) if agent else None)
        if only_waiting:
            query = Query(to=self._waiting_addresses(agent), waiting=True)
        return self._store.search_threads(words, query, limit, offset)

    def delivered(self, agent: str) -> int:
        """How many of the messages to the agent are done."""
        return self._store.count(Query(to=Recipient(agent).own, statuses=["done"]))

    def completions(self, limit: int) -> list[tuple[datetime, str, Message]]:
        """When and by whom mail was last completed without a reply, oldest first."""
        store = self._store
        events = store.events(max(store.last_event() - _EVENTS_SCANNED, 0))
        completions = [event for event in events if event.action == "completed"]
        found = []
        for event in completions[-limit:]:
            done = store.get(event.message_id)
            if not done.hidden and not store.count(Query(reply_to=done.id, sender=event.actor)):
                found.append((event.time, event.actor, done))
        return found

    def readers(self, message: Message) -> tuple[list[str], list[str]]:
        """Of the agents that it is for, those who have read it and those who have not."""
        read_by = {addresses.key(r.reader) for r in message.receipts if r.read_at or r.completed_at}
        read, unread = [], []
        for name, own in self._addressees(message):
            if read_by.isdisjoint(_direct_keys(own)):
                unread.append(name)
            else:
                read.append(name)
        return read, unread

    def to_remind(self, message: Message) -> list[str]:
        """The addresses for which it still waits. Of a group, the viewer is left out."""
        if not message.waiting:
            return []
        if not addresses.is_group(message.to):
            return [message.to]
        excused = {addresses.key(r.reader) for r in message.receipts if r.completed_at}
        excused.add(self._viewer.key)
        found = []
        for name, own in self._addressees(message):
            if excused.isdisjoint(_direct_keys(own)):
                # Mail to a session reaches `builder@s1`, and not `builder`.
                found.append(_reached(message, [name, *own])[0])
        return found

    def state(self, message: Message) -> str:
        """How the message stands, in a few words."""
        if message.hidden:
            return "deleted" if message.deleted_at else "expired"
        if message.status == "holding" or message.is_closed:
            return message.status
        return self.reading(message)

    def reading(self, message: Message) -> str:
        """How far its readers have come with the message, in a few words."""
        if addresses.is_group(message.to):
            read, unread = map(len, self.readers(message))
            return f"read by {read} of {read + unread}"
        receipts = [r for r in message.receipts if addresses.is_instance(r.reader, message.to)]
        of_addressee = message.receipt(message.to)
        if of_addressee:
            receipts.append(of_addressee)
        if message.status == "done" or any(receipt.completed_at for receipt in receipts):
            return "done"
        is_read = any(receipt.read_at for receipt in receipts)
        if not is_read:
            state = "unread"
        elif not message.waiting:
            state = "read"
        elif message.type in REQUESTS:
            state = "read, not answered"
        else:
            state = "read, not acknowledged"
        if message.waiting and message.run_ended:
            state += "; its run has ended"
        return state

    def reply_address(self, message: Message) -> str:
        return drafts.reply_rule(message, self._viewer).to

    def awaits(self, message: Message) -> bool:
        """Whether the viewer can still complete it."""
        receipt = message.receipt(self._viewer.name)
        return (
            drafts.reply_rule(message, self._viewer).answers
            and not (receipt and receipt.completed_at)
            and message.status in UNFINISHED
            and not message.hidden
        )

    def also_answered(self, message: Message, matters: Matters) -> list[Message]:
        """What else a reply to it can answer: the request that it follows up, and the like."""
        return [other for other in matters.waiting_with(message) if self.awaits(other)]

    def can_withdraw(self, message: Message) -> bool:
        """Whether the viewer sent it, and somebody may yet read it or act on it."""
        if addresses.key(message.sender) not in self._viewer.own or message.hidden:
            return False
        return message.waiting or (addresses.is_group(message.to) and message.status in UNFINISHED)

    def _addressees(self, message: Message) -> Iterator[tuple[str, list[str]]]:
        """The name and the addresses of each agent that the message is for."""
        listed = set()
        for name, own in self._team().items():
            is_sender = addresses.key(message.sender) in _direct_keys(own)
            if (is_sender and addresses.is_group(message.to)) or not _reached(message, own):
                continue
            identity = Recipient(name).own  # the lead is one reader under any of its names
            if identity not in listed:
                listed.add(identity)
                yield name, own

    def _waiting_addresses(self, agent: str | None) -> list[str] | None:
        """Where mail waits for the agent. None stands for any address."""
        if not agent:
            return None
        to = [addresses.EVERYONE]
        for own in self._team(agent).values():
            to += _direct_keys(own)
        return to

    def _team(self, only: str | None = None) -> dict[str, list[str]]:
        """Each agent's addresses by its name, for all agents or only one.

        An address with a mailbox's folder is an agent of its own, even if it holds `@` or `#`.
        """
        folders = set(map(names.fold, names.agent_folders(self._store.location.root)))
        known = roster.known(self._store)
        team: dict[str, list[str]] = {}
        for address in known.values():
            folded = names.fold(address)
            key = folded
            if folded not in folders:
                key = addresses.base(address) or folded
            if only is not None and key not in (names.fold(only), addresses.base(only)):
                continue
            name = address
            if key != folded:  # it is an instance
                name = known.get(key, key)
            team.setdefault(name, []).append(address)
        return dict(sorted(team.items(), key=lambda item: names.fold(item[0])))

    def _teammate(self, name: str, members: list[roster.Member]) -> Teammate:
        own = [member.agent for member in members]
        seen = [member for member in members if member.last_seen]
        last = max(seen, key=lambda member: (member.online, member.last_seen), default=None)
        # Shared mail reaches each of an agent's addresses, and counts only for the first.
        unread = members[0].unread if members else 0
        for address in own[1:]:
            unread += self._store.unread_count(_without_shared_mail(address))
        waiting, oldest = self._store.count_waiting(_direct_keys(own))
        if not last:
            return Teammate(name, own, False, None, None, unread, waiting, oldest)
        return Teammate(name, own, last.online, last.last_seen, last.task, unread, waiting, oldest)


def _reached(message: Message, own: list[str]) -> list[str]:
    """Those of the addresses at which the message can be read."""
    return [each for each in own if Recipient(each).receives(message.to, message.audience)]


def _direct_keys(own: list[str]) -> list[str]:
    """The keys under which direct mail to any of these addresses is stored."""
    return [key for address in own for key in Recipient(address).own]


def _without_shared_mail(address: str) -> Recipient:
    reader = Recipient(address)
    reader.shared = ()
    return reader
