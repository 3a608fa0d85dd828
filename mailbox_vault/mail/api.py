"""`Vault.mail`: one caller's mail."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from mailbox_vault.core import program
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import InvalidError, MailboxError, NotFoundError
from mailbox_vault.core.intake import accept_line
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import Lock
from mailbox_vault.core.os_errors import wrap_os_errors
from mailbox_vault.mail import addresses, drafts, other_projects, reminders, roster
from mailbox_vault.mail.follow_ups import Matters
from mailbox_vault.mail.message import REQUESTS, UNFINISHED, Message, short_id, to_ms
from mailbox_vault.mail.store import presence
from mailbox_vault.mail.store.store import Ack, Draft, Query, Recipient, Store

if TYPE_CHECKING:
    from pathlib import Path

    from mailbox_vault.mail.board import Board
    from mailbox_vault.mail.transfer.importing import ImportReport

Show = Callable[[Sequence[Message]], None]
_Path = str | os.PathLike[str]

# Hosts cut a command's output at about 30,000 characters.
_MAX_PAGE_MESSAGES = 20
_MAX_PAGE_CHARACTERS = 20_000
_HEADING_CHARACTERS = 200  # about what is printed for a message's heading, or for an attachment
_POLL_SECONDS = 0.01
_PRESENCE_SECONDS = 20


class _Found(NamedTuple):
    """A message, the store that holds it, and the reader that the caller is there."""

    store: Store
    message: Message
    reader: Recipient


class Mail:
    """One caller's mail.

    A `message_id` is a message's UUID, its `mail_*` id, or a unique prefix of either.
    """

    def __init__(
        self, location: Location, caller: str | None, notify: Callable[[str], None]
    ) -> None:
        self._store = Store(location)
        self._caller = caller
        self._notify = notify
        self._sends_across_projects = False
        """Whether to publish all that is sent, so that its recipient finds it from any project."""

    @cached_property
    def name(self) -> str:
        """Whose mail this is."""
        return roster.own_address(roster.identify(self._caller, self._store.location), self._store)

    @cached_property
    def _board(self) -> Board:
        """What the commands and pages show of the team's mail."""
        from mailbox_vault.mail.board import Board

        return Board(self._store, Recipient(self.name))

    @cached_property
    def _other_projects(self) -> other_projects.OtherProjects:
        return other_projects.OtherProjects(self._store.location, self.name)

    @wrap_os_errors
    def send(
        self,
        to: str,
        subject: str,
        body: str = "",
        *,
        type: str | None = None,
        priority: str = "normal",
        audience: str = "all",
        labels: Iterable[str] = (),
        refs: Mapping[str, Any] | None = None,
        attachments: Iterable[_Path] = (),
        ttl: timedelta | None = None,
        reply_to: str | None = None,
        new: bool = False,
        redact: bool = False,
    ) -> Message:
        """Store a message for an agent, or for `all`. `wake` then nudges the recipient."""
        to, notice = roster.resolve_recipient(self._store, to, new=new)
        if isinstance(labels, str):
            labels = [labels]
        default_type = "broadcast" if to.lower() in ("all", "*") else "note"
        draft = self._draft(to, subject, body, attachments, redact).changed(
            type=type or default_type,
            priority=priority,
            audience=audience,
            labels=list(labels),
            refs=refs or {},
            ttl_ms=None if ttl is None else math.ceil(ttl / timedelta(milliseconds=1)),
            reply_to=None if reply_to is None else self.get(reply_to).id,
        )
        message = self._store.send(draft)
        if not addresses.is_group(message.to) and not Recipient(to).receives(to, audience):
            notice = f"this is for leaders only, so {to} will see it only in the leader role."
        if notice:
            self._notify(notice)
        self._after_sending(self._store, message, publish=self._sends_across_projects)
        return message

    @wrap_os_errors
    def reply(
        self,
        message_id: str,
        body: str,
        *,
        attachments: Iterable[_Path] = (),
        redact: bool = False,
    ) -> Message:
        """Answer under the same subject, and complete the message if it was for this caller."""
        found = self._find(message_id)
        left_waiting = []
        if found.message.reply_to and found.message.type not in REQUESTS:
            left_waiting = [each for each in self._also_answered(found) if each.type in REQUESTS]
        message = self._send_reply(found, body, attachments, redact)
        for request in left_waiting:
            short = short_id(request.id)
            self._notify(
                f"the request {short} still waits. If this answered it, run: "
                f"mailbox ack {short} --as {shell_word(self.name)}"
            )
        return message

    @wrap_os_errors
    def wake(self, message: Message, timeout: float = 0) -> str:
        """Nudge the recipient's tmux session, else notify the desktop. Gives the `wakeup:` line.

        `timeout` is how many seconds to wait for the agent's prompt to be empty.
        """
        from mailbox_vault.mail.wake import nudge

        return nudge.wake(self._find(message.id).store, message, timeout)

    @wrap_os_errors
    def counts(self) -> tuple[int, int]:
        """How many messages are unread, and how many direct ones are read but not acknowledged."""
        reader = Recipient(self.name)
        unread, read = self._other_projects.waiting()
        return (
            self._store.unread_count(reader) + len(unread),
            self._store.unacknowledged_count(reader) + len(read),
        )

    @wrap_os_errors
    def check(self, *, peek: bool = False, show: Show | None = None) -> list[Message]:
        """The oldest unread messages, as many as fit a screenful, now marked as read.

        `show` is called with them first, even if there are none. If it raises, they stay unread.
        """
        reader = Recipient(self.name)
        if not self._has_unread():
            self._check_own_name(peek=peek)
            return self._show([], show)
        if peek:
            return self._show(self._unread_page(reader), show)
        with ExitStack() as held:
            try:
                held.enter_context(self._reading_lock(reader))
            except MailboxError as error:
                self._notify(f"this mail stays unread: {error}")
                return self._show(self._unread_page(reader), show)
            page = self._show(self._unread_page(reader), show)
            page = self._mark_page_read(page)
        self._note_presence()
        return page

    @wrap_os_errors
    def wait(
        self, timeout: float | None = None, *, peek: bool = False, show: Show | None = None
    ) -> list[Message]:
        """`check`, as soon as there is unread mail or `timeout` seconds have passed.

        `show` is called once, as `check` calls it.
        """

        def show_unless_empty(page: Sequence[Message]) -> None:
            if show and page:  # another process may have taken the mail first
                show(page)

        if timeout is None:
            timeout = math.inf
        deadline = time.monotonic() + timeout
        presence_due = 0.0
        has_checked_name = False
        while time.monotonic() < deadline:
            if self._has_unread():
                page = self.check(peek=peek, show=show_unless_empty)
                if page:
                    return page
            elif time.monotonic() >= presence_due:
                self._check_own_name(peek=peek, quiet=has_checked_name)
                has_checked_name = True
                presence_due = time.monotonic() + _PRESENCE_SECONDS
            time.sleep(_POLL_SECONDS)
        return self.check(peek=peek, show=show)

    @wrap_os_errors
    def ack(
        self, *message_ids: str, outcome: str | None = None, redact: bool = False
    ) -> list[Message]:
        """Complete messages that are for this caller: all of them, or none."""
        found = {each.message.id: each for each in map(self._find, message_ids)}
        for _, message, reader in found.values():
            if not reader.receives(message.to, message.audience):
                owner = "lead" if reader.receives(message.to) else message.to
                short = short_id(message.id)
                raise InvalidError(
                    f"{short} is not for {self.name}, so nothing was acknowledged. Add "
                    f"--as {shell_word(owner)}, or use: mailbox mail status {short} done"
                )
        done = self._mark_read(list(found.values()), completed=True, outcome=outcome, redact=redact)
        self._note_presence()
        return done

    @wrap_os_errors
    def get(self, message_id: str) -> Message:
        """One message, even a deleted or expired one. It is not marked as read."""
        return self._find(message_id).message

    @wrap_os_errors
    def thread(self, message_id: str) -> list[Message]:
        """The whole conversation that the message is in, oldest first."""
        found = self._find(message_id).store.thread(message_id, from_root=True)
        return sorted((message for message, _ in found), key=lambda message: message.time)

    @wrap_os_errors
    def who(self) -> list[roster.Member]:
        """Every known agent, with when it was last seen and how much mail it has."""
        return roster.members(self._store)

    @wrap_os_errors
    def messages(
        self,
        *,
        to: str | None = None,
        sender: str | None = None,
        status: str | None = None,
        label: str | None = None,
        since: datetime | None = None,
        deleted: bool = False,
        limit: int | None = 50,
    ) -> list[Message]:
        """The team's mail, newest first. `deleted` gives the deleted, purged and expired mail."""
        if to and to.lower() == "all":
            to = addresses.EVERYONE
        query = Query(
            to=Recipient(to).addresses if to else None,
            sender=sender,
            statuses=[status] if status else [],
            labels=[label] if label else [],
            since=since,
            only_hidden=deleted,
        )
        return self._store.query(query, limit)

    @wrap_os_errors
    def search(
        self,
        query: str,
        *,
        agent: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int = 10,
    ) -> list[Message]:
        """The newest of the team's mail that holds every word. `agent` sent or was sent it."""
        filters = Query(involving=Recipient(agent) if agent else None, since=since, before=until)
        return self._store.search(query, filters, limit)

    @wrap_os_errors
    def set_status(self, message_id: str, status: str) -> Message:
        """Make it `open`, `holding`, `done` or `superseded`. The last two are final."""
        _, message = self._find(message_id).store.set_status(message_id, status, self.name)
        return message

    @wrap_os_errors
    def history(self, message_id: str) -> list[dict[str, str]]:
        """Who did what to the message: `at`, `actor`, `action`, and `old` and `new` status."""
        events = self._find(message_id).store.history(message_id)
        return [event.to_audit() for event in events]

    @wrap_os_errors
    def delete(self, *message_ids: str) -> list[Message]:
        """Hide messages from everyone, until they are restored."""
        return self._store.delete(message_ids, self.name)

    @wrap_os_errors
    def restore(self, *message_ids: str) -> list[Message]:
        """Bring back deleted, purged or expired messages."""
        return self._store.restore(message_ids, self.name)

    @wrap_os_errors
    def purge(self, older_than: timedelta = timedelta(days=1)) -> int:
        """Hide the mail that was finished at least that long ago, and say how much there was."""
        if not self._store.database.exists():
            return 0
        age = older_than / timedelta(milliseconds=1)
        return self._store.retention.purge_stale(self.name, age, None)["totalPurged"]

    @wrap_os_errors
    def hint(self) -> str | None:
        """A first prompt for a launcher to give the agent, if it has mail to deal with."""
        oldest, count = self._pending(1)
        if not oldest:
            return None
        store = self._find(oldest[0].id).store
        return (
            f"You have {count} unread mailbox envelope(s) in {os.path.dirname(store.path)}. "
            f"Before other work, run: {program.for_agents()} check --as {shell_word(self.name)}"
        )

    @wrap_os_errors
    def import_from(self, *paths: _Path, redact: bool = False) -> ImportReport:
        """Take in other tools' mail, or an export, from files and folders. They are not changed."""
        from mailbox_vault.mail.transfer.importing import import_mail

        return import_mail(self._store, list(map(_given_path, paths)), redact=redact)

    @wrap_os_errors
    def export_to(self, path: _Path) -> int:
        """Write all mail to a folder as Markdown files, and say how many."""
        from mailbox_vault.mail.transfer.exporting import export_mail

        return export_mail(self._store, _given_path(path))

    @wrap_os_errors
    def _answer(
        self,
        message_id: str,
        body: str,
        also: Collection[str],
        *,
        attachments: Iterable[_Path] = (),
        redact: bool = False,
    ) -> Message:
        """`reply`, and complete those of `Board.also_answered` whose whole ids are in `also`."""
        found = self._find(message_id)
        chosen = [other for other in self._also_answered(found) if other.id in also]
        return self._send_reply(found, body, attachments, redact, chosen)

    @wrap_os_errors
    def _remind(self, message_id: str) -> list[Message]:
        """Write to each agent for whom a message waits, whoever sent it. `wake` then nudges."""
        original = self.get(message_id)
        recipients = self._board.to_remind(original)
        if not recipients:
            raise InvalidError(
                f"{short_id(original.id)} no longer waits for anybody else, so nothing was sent."
            )
        ttl_ms = None
        if original.expires_at:
            ttl_ms = max(to_ms(original.expires_at) - time.time_ns() // 1_000_000, 1)
        text = reminders.text(original.id)
        return self._write_about(original, recipients, text, [reminders.LABEL], ttl_ms)

    @wrap_os_errors
    def _withdraw(self, message_id: str) -> list[Message]:
        """Take back one's own message, with its follow-ups.

        Those who have read it may be acting on it, so each is sent a note. Gives these notes.
        """
        store, message, _ = self._find(message_id)
        short = short_id(message.id)
        if not self._board.can_withdraw(message):
            raise InvalidError(
                f"{short} is finished, or is not from {self.name}, so nothing was withdrawn."
            )
        follow_ups = Matters(self.thread(message.id)).follow_ups(message)
        readers: set[str] = set()
        for each in (message, *follow_ups):
            _, withdrawn = store.set_status(each.id, "superseded", self.name)
            readers.update(receipt.reader for receipt in withdrawn.receipts if receipt.read_at)
        if readers and not addresses.is_group(message.to):
            readers = {message.to}  # the instance that read it may have stopped since
        text = f"I have withdrawn {short}. Do not act on it."
        return self._write_about(message, sorted(readers - {self.name}), text)

    @wrap_os_errors
    def _rename(self, old: str, new: str) -> None:
        self._store.rename(old, new)

    def _owed(self, limit: int) -> tuple[list[Message], int]:
        """The oldest of the mail that this caller has read and that still waits, and how much."""
        own, count = self._store.owed(Recipient(self.name), limit)
        _, read = self._other_projects.waiting()
        return (own + read)[:limit], count + len(read)

    def _pending(self, limit: int) -> tuple[list[Message], int]:
        """The oldest of the mail that waits for this caller, read or not, and how much there is."""
        reader = Recipient(self.name)
        unread, read = self._other_projects.waiting()
        _, owed_count = self._store.owed(reader, limit=0)
        count = self._store.unread_count(reader) + owed_count + len(unread) + len(read)
        found = self._store.pending(reader, limit) + read + unread
        return found[:limit], count

    def _verify(self) -> None:
        """Raise the error that somebody using mail would meet sooner or later."""
        self._store.database.verify()

    def _find(self, message_id: str) -> _Found:
        """Find a message in this vault, else among those from other projects."""
        try:
            return _Found(self._store, self._store.get(message_id), Recipient(self.name))
        except NotFoundError:
            store = self._other_projects.find_store(message_id)
            if not store:
                raise
        message = store.get(message_id)
        if other_projects.is_published(self.name, message.id):
            # The sender's project may spell the caller's name differently.
            return _Found(store, message, Recipient(message.to))
        return _Found(store, message, Recipient(self.name))

    def _also_answered(self, found: _Found) -> list[Message]:
        from mailbox_vault.mail.board import Board

        matters = Matters(self.thread(found.message.id))
        return Board(found.store, found.reader).also_answered(found.message, matters)

    def _send_reply(
        self,
        found: _Found,
        body: str,
        attachments: Iterable[_Path],
        redact: bool,
        also: Sequence[Message] = (),
    ) -> Message:
        """Store a reply to the message that was found. It completes `also` too."""
        store, parent, reader = found
        rule = drafts.reply_rule(parent, reader, also)
        draft = self._draft(rule.to, parent.subject, body, attachments, redact).changed(
            sender=reader.name,
            type=rule.type,
            audience=rule.audience,
            reply_to=parent.id,
            topic=parent.details.get("topic"),
        )
        if not body.strip() and not draft.attachments:
            raise InvalidError("the reply is empty. Give a text, or use `mailbox ack` instead.")
        acks = [Ack(other.id, reader, completed=True) for other in also]
        message = store.send(draft, completing=reader if rule.answers else None, acks=acks)
        is_own = addresses.key(parent.sender) == reader.key
        if not rule.answers and not is_own and parent.status in UNFINISHED:
            self._notify(
                f"{short_id(parent.id)} stays open, as it is for {parent.to}, not {self.name}."
            )
        # An agent that got part of this conversation from another project gets the rest of it too.
        earlier_ids = filter(None, (parent.id, parent.reply_to))
        publish = any(other_projects.is_published(rule.to, earlier) for earlier in earlier_ids)
        self._after_sending(store, message, publish=publish)
        return message

    def _write_about(
        self,
        original: Message,
        recipients: Iterable[str],
        body: str,
        labels: Sequence[str] = (),
        ttl_ms: int | None = None,
    ) -> list[Message]:
        """Send each recipient a note in the message's thread."""
        notes = [
            self._draft(to, original.subject, body).changed(
                audience=original.audience, reply_to=original.id, labels=labels, ttl_ms=ttl_ms
            )
            for to in recipients
        ]
        if not notes:
            return []
        store = self._find(original.id).store
        sent = store.send_all(notes)
        for note in sent:
            publish = other_projects.is_published(note.to, original.id)
            self._after_sending(store, note, publish=publish)
        return sent

    def _reading_lock(self, reader: Recipient) -> Lock:
        """The reader's lock in this vault, or in a sender's vault if this one has no mail.

        Reading mail from another project then does not create a vault here.
        """
        store = self._store
        if not store.database.exists():
            unread = self._other_projects.unread()
            if unread:
                store = self._find(unread[0].id).store
        return store.reading_lock(reader)

    def _mark_page_read(self, page: list[Message]) -> list[Message]:
        """Mark the page as read. If another project's mail cannot be, give the page unchanged."""
        found = [self._find(message.id) for message in page]
        own = self._mark_read([each for each in found if each.store is self._store])
        try:
            return own + self._mark_read([each for each in found if each.store is not self._store])
        except MailboxError as error:  # a sandbox allows writing only in its own project
            self._notify(f"the mail from another project stays unread: {error}")
            return page

    def _mark_read(
        self,
        found: list[_Found],
        *,
        completed: bool | None = None,
        outcome: str | None = None,
        redact: bool = False,
    ) -> list[Message]:
        """Mark as read, in one transaction for each vault."""
        marked: dict[str, Message] = {}
        for store in dict.fromkeys(each.store for each in found):
            acks = [
                Ack(each.message.id, each.reader, completed=completed, outcome=outcome)
                for each in found
                if each.store is store
            ]
            marked |= {message.id: message for message in store.ack(acks, redact=redact)}
        return [marked[each.message.id] for each in found]

    def _after_sending(self, store: Store, message: Message, *, publish: bool = False) -> None:
        """Publish a stored message where needed, and note the sender's presence.

        A failure here is only a notice, since an error would make the message look unsent.
        """
        from mailbox_vault.mail.wake import nudge

        try:
            if publish:
                other_projects.publish(store.location, message)
            else:
                nudge.publish_to_other_projects(store, [message])
        except MailboxError as error:
            self._notify(f"{message.to} will find this only from the sender's project: {error}")
        if message.run_ended:
            self._notify(f"that run of {message.to} has ended. The mail waits for its next one.")
        self._note_presence()

    def _has_unread(self) -> bool:
        store = self._store
        own = store.database.exists() and store.unread(Recipient(self.name), 1)
        return bool(own or self._other_projects.unread())

    def _draft(
        self,
        to: str,
        subject: str,
        body: str,
        attachments: Iterable[_Path] = (),
        redact: bool = False,
    ) -> Draft:
        if isinstance(attachments, str | os.PathLike):
            attachments = [attachments]
        return Draft(
            self.name,
            to,
            accept_line(subject, redact=redact),
            body,
            attachments=[os.fspath(path) for path in attachments],
            sender_session=self.name.partition("@")[2] or None,
            redact=redact,
        )

    def _unread_page(self, reader: Recipient) -> list[Message]:
        """The oldest unread mail, this vault's first: one message, and as many more as fit."""
        page: list[Message] = []
        size = 0
        unread = self._store.unread(reader, _MAX_PAGE_MESSAGES) + self._other_projects.unread()
        for message in unread[:_MAX_PAGE_MESSAGES]:
            size += len(message.subject) + len(message.body)
            size += _HEADING_CHARACTERS * (1 + len(message.attachments))
            if page and size > _MAX_PAGE_CHARACTERS:
                break
            page.append(message)
        return page

    def _show(self, page: list[Message], show: Show | None) -> list[Message]:
        if show:
            show(page)
        return page

    def _check_own_name(self, *, peek: bool, quiet: bool = False) -> None:
        """Note the caller as present, unless it only peeks or its name looks mistyped.

        A mistyped caller is warned, and does not become a known name.
        """
        meant = roster.likely_meant(self.name, roster.known(self._store))
        if meant:
            if not quiet:
                self._notify(f"nobody is called '{self.name}' yet. Did you mean {meant}?")
        elif not peek:
            self._note_presence()

    def _note_presence(self) -> None:
        """Record the caller as running, unless that would create a vault."""
        # What the caller asked for is done, and presence is not worth failing it.
        with suppress(MailboxError):
            if self._store.location.exists() or self._store.database.exists():
                presence.touch(self._store.database, self.name)


def _given_path(path: _Path) -> Path:
    from pathlib import Path

    if not os.fspath(path):  # an unset shell variable must not stand for the current folder
        raise InvalidError("the path is empty. Name a folder; the current one is '.'.")
    return Path(path)
