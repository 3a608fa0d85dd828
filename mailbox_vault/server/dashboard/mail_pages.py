"""Mail by thread. These pages only look: no message is marked as read."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from starlette.responses import FileResponse, Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.mail import addresses
from mailbox_vault.mail.follow_ups import Matters
from mailbox_vault.mail.message import PRIORITIES, TYPES, Message
from mailbox_vault.mail.reminders import is_reminder
from mailbox_vault.server.dashboard.visit import Visit

_PAGE_SIZE = 25
_MESSAGES_PER_QUERY = 50


@dataclass(frozen=True)
class Thread:
    messages: list[Message]
    """Oldest first."""
    found: Message
    """The one that put the thread on the list."""

    @property
    def shown(self) -> Message:
        """The one that the list describes: for a reminder, the message that it is about."""
        if not is_reminder(self.found):
            return self.found
        originals = (each for each in self.messages if each.id == self.found.reply_to)
        return next(originals, self.found)

    @property
    def waiting(self) -> Message | None:
        return next((message for message in self.messages if message.waiting), None)

    @property
    def has_attachments(self) -> bool:
        return any(message.attachments for message in self.messages)


class _Page(NamedTuple):
    threads: list[Thread]
    next_start: int | None
    """The offset of the next page if there is one: in messages, or in a search's threads."""


def threads(visit: Visit) -> Response:
    agent = visit.query_param("agent")
    words = visit.query_param("q")
    start = visit.query_number("start", default=0)
    show = "waiting" if visit.query_param("show") == "waiting" else ""
    problem = ""
    if words:
        try:
            page = _page_of_matches(visit, words, agent, start, only_waiting=bool(show))
        except InvalidError as error:  # the search box stays, to put the words right
            page, problem = _Page([], None), str(error)
    elif show:
        waiting, _total = visit.board.waiting(agent or None, _PAGE_SIZE + 1, start)
        page = _first_page([Thread([message], message) for message in waiting], start)
    else:
        page = _page_of_threads(visit, agent, start)
    listed = [message for row in page.threads for message in row.messages]
    return visit.render(
        "mail.html",
        board=visit.board,
        threads=page.threads,
        asked={"show": show, "agent": agent, "q": words},
        for_me={message.id for message in listed if visit.board.awaits(message)},
        problem=problem,
        start=start,
        next_start=page.next_start,
    )


def thread(visit: Visit) -> Response:
    message_id = visit.path_param("id")
    messages = visit.vault.mail.thread(message_id)
    return visit.render(
        "thread.html",
        messages=messages,
        matters=Matters(messages),
        chosen=visit.vault.mail.get(message_id).id,
        board=visit.board,
    )


def compose(visit: Visit) -> Response:
    return visit.render(
        "compose.html",
        to=visit.query_param("to"),
        agents=[*visit.board.names(), names.EVERYONE],
        types=TYPES,
        priorities=PRIORITIES,
    )


def attachment(visit: Visit) -> Response:
    files = visit.vault.mail.get(visit.path_param("id")).attachments
    by_number = {str(number): file for number, file in enumerate(files, 1)}
    file = by_number.get(visit.path_param("number"))
    if not file:
        raise NotFoundError("this message has no such attachment. Its thread lists what it has.")
    if not os.path.isfile(file.path):
        raise NotFoundError(
            f"the vault's copy of {file.name} is gone. Ask for it to be sent again."
        )
    return FileResponse(
        file.path,
        filename=file.name,
        media_type="application/octet-stream",
        headers={"Content-Security-Policy": "default-src 'none'; sandbox"},
    )


def _page_of_threads(visit: Visit, agent: str, start: int) -> _Page:
    """Threads in the order of their newest message, from the message at offset `start` on."""
    found: list[Thread] = []
    seen: set[str] = set()
    page_begins: datetime | None = None
    offset = start
    while batch := visit.board.latest(agent or None, _MESSAGES_PER_QUERY, offset):
        page_begins = page_begins or batch[0].time
        for position, message in enumerate(batch, offset):
            if message.id in seen:
                continue
            messages = visit.vault.mail.thread(message.id)
            seen.update(other.id for other in messages)
            newer = [other for other in messages if other.time > page_begins]
            if start and any(_involves(other, agent) for other in newer):
                continue  # it was on an earlier page
            if len(found) == _PAGE_SIZE:
                return _Page(found, position)
            found.append(Thread(messages, message))
        offset += len(batch)
    return _Page(found, None)


def _page_of_matches(
    visit: Visit, words: str, agent: str, start: int, *, only_waiting: bool
) -> _Page:
    hits = visit.board.search(
        words, agent or None, _PAGE_SIZE + 1, start, only_waiting=only_waiting
    )
    return _first_page([Thread(visit.vault.mail.thread(hit.id), hit) for hit in hits], start)


def _first_page(rows: list[Thread], start: int) -> _Page:
    """As many of the rows as fit. One more than fits shows that there is a next page."""
    if len(rows) > _PAGE_SIZE:
        return _Page(rows[:_PAGE_SIZE], start + _PAGE_SIZE)
    return _Page(rows, None)


def _involves(message: Message, agent: str) -> bool:
    """Whether the message is from or to the agent. With no agent, every message counts."""
    if not agent or addresses.key(message.sender) == addresses.key(agent):
        return True
    return addresses.Recipient(agent).receives(message.to, message.audience)
