"""What the bridge's routes and the `mailbox_*` tools both do with mail."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from datetime import datetime

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.mail import addresses, views
from mailbox_vault.mail.message import LAST_MS, REQUESTS, STATUSES, Message, from_ms, wire_time
from mailbox_vault.mail.store.store import Ack, Draft, Query, Recipient, Store
from mailbox_vault.server.callers import Caller
from mailbox_vault.server.fields import Json, excerpt, parse_iso_time
from mailbox_vault.server.requests import Filters, Receipt, Send

# These protocols have no word for superseded mail, but nobody has to act on it.
_NOT_SUPERSEDED = tuple(status for status in STATUSES if status != "superseded")
_OWN_RECEIPT_FIELDS = ("id", "mailId", "readByMe", "completedByMe", "myOutcome")


def make_draft(caller: Caller, sender: str, request: Send) -> Draft:
    """The draft of a message, if the caller may send one of its type."""
    caller.require(_capability_to_send(request.type))
    return Draft(
        sender=sender,
        to=request.to,
        subject=request.subject,
        body=request.body,
        type=request.type,
        priority=request.priority,
        audience=request.audience,
        reply_to=request.reply_to or None,
        ttl_ms=request.ttl_ms,
        sender_session=caller.session,
    )


def _capability_to_send(message_type: str) -> str:
    if message_type in REQUESTS:
        return "mail.send.actionable"
    if message_type == "steer":
        return "mail.send.directive"
    return "mail.send.informational"


def query(store: Store, caller: Caller, filters: Filters, limit: int, within: Query) -> list[Json]:
    """The mail that the filters select, out of what the caller may read.

    `within` holds the filters that only the bridge, or only MCP, has.
    """
    reader = _reader_asked_about(caller, filters)
    wanted = _apply_filters(within, filters, reader)
    if caller.reader and not caller.can("mail.read.all"):
        if filters.to and addresses.key(filters.to) not in caller.reader.addresses:
            return []
        wanted = replace(wanted, to=wanted.to or caller.reader.addresses)
        if not caller.reader.is_leader:
            wanted = replace(wanted, visible_to=caller.reader)
    reader_name = reader.name if reader else None
    with_states = bool(caller.reader) and caller.can("mail.admin.receipts")
    return [
        caller.view(message, reader_name, with_states=with_states)
        for message in store.query(wanted, limit)
    ]


def _reader_asked_about(caller: Caller, filters: Filters) -> Recipient | None:
    """The reader whose receipts decide what is unread or incomplete, if the filters ask for that.

    A caller that may not see the receipts of others gets its own, whomever it names.
    """
    if caller.reader and not caller.can("mail.admin.receipts"):
        if filters.unread_by or filters.incomplete_only:
            return caller.reader
        return None
    if not filters.unread_by:
        return None
    if caller.reader and addresses.key(filters.unread_by) == caller.reader.key:
        return caller.reader
    return Recipient(filters.unread_by)


def _apply_filters(within: Query, filters: Filters, reader: Recipient | None) -> Query:
    wanted = replace(
        within,
        sender=filters.sender or None,
        type=filters.type,
        min_priority=filters.min_priority,
        visible_to=reader,
    )
    if filters.to:
        wanted = replace(wanted, to=[*Recipient(filters.to).own, addresses.EVERYONE])
    if filters.since:
        after = parse_iso_time(filters.since) or _last_time_sorting_up_to(filters.since)
        wanted = replace(wanted, after=after)
    if reader and filters.incomplete_only:
        return replace(wanted, incomplete_for=reader.name, statuses=_NOT_SUPERSEDED)
    if reader:
        return replace(wanted, unread_by=reader.name, statuses=_NOT_SUPERSEDED)
    if filters.incomplete_only:
        return replace(wanted, incomplete=True, statuses=_NOT_SUPERSEDED)
    return wanted


def _last_time_sorting_up_to(text: str) -> datetime | None:
    """The last time whose timestamp does not sort after this text.

    A `since` that cannot be read as a time, such as `2026-04`, is compared with timestamps as text.
    """

    def timestamp(milliseconds: int) -> str:
        return wire_time(from_ms(milliseconds)) or ""

    first_after = bisect_right(range(LAST_MS + 1), text, key=timestamp)
    return from_ms(first_after - 1)


def new_mail(store: Store, reader: Recipient, limit: int, since: datetime | None) -> list[Message]:
    """The newest unread mail from others. The reader's history is searched only after `since`."""
    if since:
        return store.query(replace(_unread_by(reader), not_from=reader.name, since=since), limit)
    to_fetch = limit
    while True:
        found = store.unread(reader, to_fetch, newest=True)
        from_others = [message for message in found if addresses.key(message.sender) != reader.key]
        if len(from_others) >= limit or len(found) < to_fetch:
            return sorted(from_others[:limit], key=lambda message: message.time, reverse=True)
        to_fetch *= 4  # notes to oneself took some of the places


def unread_count(store: Store, reader: Recipient) -> int:
    """Count unread mail. Unlike `mailbox check`, these protocols count one's own broadcasts."""
    own_broadcasts = replace(_unread_by(reader), to=reader.shared, sender=reader.name)
    return store.unread_count(reader) + store.count(own_broadcasts)


def _unread_by(reader: Recipient) -> Query:
    return Query(
        to=reader.addresses,
        visible_to=reader,
        unread_by=reader.name,
        incomplete_for=reader.name,
        statuses=_NOT_SUPERSEDED,
    )


def make_ack(message_id: str, reader: Recipient, request: Receipt) -> Ack:
    """The change that a request makes to a receipt. It marks as read unless told not to."""
    return Ack(
        message_id,
        reader,
        read=request.is_read is not False,
        completed=request.completed,
        outcome=request.outcome,
    )


def acknowledge(store: Store, caller: Caller, acks: list[Ack]) -> list[Json]:
    """Change receipts, and give each message as its reader then sees it. Unknown ids are skipped.

    A caller that may not read mail is given only the receipts.
    """
    known = [ack for ack in acks if store.find(ack.message_id)]
    changed = zip(store.ack(known), known, strict=True)
    if caller.can("mail.read.self"):
        return [caller.view(message, ack.reader.name) for message, ack in changed]
    return [_receipt_only(message, ack.reader) for message, ack in changed]


def _receipt_only(message: Message, reader: Recipient) -> Json:
    view = views.without_others_receipts(message, reader.name)
    return {name: view[name] for name in _OWN_RECEIPT_FIELDS if name in view}


def not_found(message_id: str) -> NotFoundError:
    """The error both for mail that does not exist and for mail that the caller may not see."""
    return NotFoundError(f"message not found: {excerpt(message_id)}")
