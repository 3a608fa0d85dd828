"""`Vault.mail`: one caller's mail."""

from __future__ import annotations

import math
import os
import time
from datetime import datetime, timedelta
from functools import cached_property

from mailbox_vault.core import program
from mailbox_vault.core.errors import InvalidError, MailboxError, NotFoundError
from mailbox_vault.core.intake import accept_line
from mailbox_vault.core.os_errors import wrap_os_errors
from mailbox_vault.core.text import shell_word
from mailbox_vault.mail import addresses, drafts, handoff, roster
from mailbox_vault.mail.message import UNFINISHED, Message
from mailbox_vault.mail.store import presence
from mailbox_vault.mail.store.store import Ack, Draft, Query, Recipient, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from pathlib import Path
    from typing import Any

    from mailbox_vault.core.location import Location
    from mailbox_vault.mail.board import Board
    from mailbox_vault.mail.transfer.importing import ImportReport

    Show = Callable[[Sequence[Message]], None]
    _Found = tuple[Store, Message, Recipient]
    _Path = str | os.PathLike[str]

# Hosts cut a command's output at about 30,000 characters.
_MOST_MESSAGES, _MOST_CHARACTERS = 20, 20_000
_POLL_SECONDS, _SEEN_EVERY_SECONDS = 0.01, 20


class Mail:
    """A `message_id` is a message's UUID, its `mail_*` id, or a unique prefix of either."""

    def __init__(
        self, location: Location, caller: str | None, notify: Callable[[str], None]
    ) -> None:
        self._store = Store(location)
        self._caller = caller
        self._notify = notify
        self._hands_over = False
        """Whether all that is sent is found under its recipient's name from any folder."""

    @cached_property
    def name(self) -> str:
        """Whose mail this is."""
        return roster.identify(self._caller, self._store.location)

    @cached_property
    def _board(self) -> Board:
        """What the commands and pages show of the team's mail."""
        from mailbox_vault.mail.board import Board

        return Board(self._store, Recipient(self.name))

    @cached_property
    def _elsewhere(self) -> handoff.Elsewhere:
        return handoff.Elsewhere(self._store.location, self.name)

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
        to, notice = roster.recipient(self._store, to, new=new)
        draft = self._draft(to, subject, body, attachments, redact).changed(
            type=type or ("broadcast" if to.lower() in ("all", "*") else "note"),
            priority=priority,
            audience=audience,
            labels=[labels] if isinstance(labels, str) else list(labels),
            refs=refs or {},
            ttl_ms=None if ttl is None else math.ceil(ttl / timedelta(milliseconds=1)),
            reply_to=None if reply_to is None else self.get(reply_to).id,
        )
        message = self._store.send(draft)
        if not addresses.is_group(message.to) and not Recipient(to).receives(to, audience):
            notice = f"this is for leaders only, so {to} will see it only in the leader role."
        if notice:
            self._notify(notice)
        return self._sent(self._store, message, hand_over=self._hands_over)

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
        store, parent, reader = self._find(message_id)
        rule = drafts.reply_rule(parent, reader)
        draft = self._draft(rule.to, parent.subject, body, attachments, redact).changed(
            sender=reader.name,
            type=rule.type,
            audience=rule.audience,
            reply_to=parent.id,
            topic=parent.details.get("topic"),
        )
        if not body.strip() and not draft.attachments:
            raise InvalidError("the reply is empty. Give a text, or use `mailbox ack` instead.")
        message = store.send(draft, completing=reader if rule.answers else None)
        is_own = addresses.key(parent.sender) == reader.key
        if not rule.answers and not is_own and parent.status in UNFINISHED:
            self._notify(f"{parent.id[:8]} stays open, as it is for {parent.to}, not {self.name}.")
        # An agent that was handed a message of this conversation is handed the rest of it too.
        handed = any(handoff.is_published(rule.to, i) for i in (parent.id, parent.reply_to) if i)
        return self._sent(store, message, hand_over=handed)

    @wrap_os_errors
    def wake(self, message: Message, timeout: float = 0) -> str:
        """Nudge the recipient's tmux session, else notify the desktop. Gives the `wakeup:` line.

        `timeout` is how many seconds to wait for the agent's prompt to be empty.
        """
        from mailbox_vault.mail.wake import nudge

        return nudge.wake(self._find(message.id)[0], message, timeout)

    @wrap_os_errors
    def counts(self) -> tuple[int, int]:
        """How many messages are unread, and how many direct ones are read but not acknowledged."""
        reader = Recipient(self.name)
        unread, read = map(len, self._elsewhere.waiting())
        store = self._store
        return store.unread_count(reader) + unread, store.unacknowledged_count(reader) + read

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
            return self._show(self._page(reader), show)
        try:
            # From another project, the sender's vault will do: this one need not exist.
            handed = [] if self._store.database.exists() else self._elsewhere.waiting()[0]
            turn = (self._find(handed[0].id)[0] if handed else self._store).turn_to_read(reader)
            turn.__enter__()
        except MailboxError as error:
            self._notify(f"this mail stays unread: {error}")
            return self._show(self._page(reader), show)
        try:
            page = self._show(self._page(reader), show)
            found = [self._find(message.id) for message in page]
            own = self._mark([each for each in found if each[0] is self._store])
            try:
                page = own + self._mark(found[len(own) :])
            except MailboxError as error:  # a sandbox allows writing only in its own project
                self._notify(f"the mail from another project stays unread: {error}")
        finally:
            turn.__exit__()
        self._seen()
        return page

    @wrap_os_errors
    def wait(
        self, timeout: float | None = None, *, peek: bool = False, show: Show | None = None
    ) -> list[Message]:
        """`check`, as soon as there is unread mail or `timeout` seconds have passed.

        `show` is called once, as `check` calls it.
        """

        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        next_sighting = 0.0
        while time.monotonic() < deadline:
            if self._has_unread():
                page = self.check(peek=peek, show=show and (lambda p: show(p) if p else None))
                if page:
                    return page
            elif time.monotonic() >= next_sighting:
                self._check_own_name(peek=peek, quiet=bool(next_sighting))
                next_sighting = time.monotonic() + _SEEN_EVERY_SECONDS
            time.sleep(_POLL_SECONDS)
        return self.check(peek=peek, show=show)

    @wrap_os_errors
    def ack(
        self, *message_ids: str, outcome: str | None = None, redact: bool = False
    ) -> list[Message]:
        """Complete messages that are for this caller: all of them, or none."""
        found = list({each[1].id: each for each in map(self._find, message_ids)}.values())
        for _, message, reader in found:
            if not reader.receives(message.to, message.audience):
                owner = "lead" if reader.receives(message.to) else message.to
                raise InvalidError(
                    f"{message.id[:8]} is not for {self.name}, so nothing was acknowledged. Add "
                    f"--as {shell_word(owner)}, or use: mailbox mail status {message.id[:8]} done"
                )
        done = self._mark(found, completed=True, outcome=outcome, redact=redact)
        self._seen()
        return done

    @wrap_os_errors
    def get(self, message_id: str) -> Message:
        """One message, even a deleted or expired one. It is not marked as read."""
        return self._find(message_id)[1]

    @wrap_os_errors
    def thread(self, message_id: str) -> list[Message]:
        """The whole conversation that the message is in, oldest first."""
        found = self._find(message_id)[0].thread(message_id, from_root=True)
        return sorted((message for message, _ in found), key=lambda message: message.time)

    @wrap_os_errors
    def who(self) -> list[roster.Member]:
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
        to = addresses.EVERYONE if to and to.lower() == "all" else to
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
        return self._find(message_id)[0].set_status(message_id, status, self.name)[1]

    @wrap_os_errors
    def history(self, message_id: str) -> list[dict[str, str]]:
        """Who did what to the message: `at`, `actor`, `action`, and `old` and `new` status."""
        return [event.to_audit() for event in self._find(message_id)[0].history(message_id)]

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
        store = self._find(oldest[0].id)[0]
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
    def _chase(self, message_id: str) -> Message:
        """Remind the recipient of a message that waits, whoever sent it. `wake` then nudges."""
        stuck = self.get(message_id)
        if not stuck.waiting:
            raise InvalidError(f"{stuck.id[:8]} no longer waits for anybody, so nothing was sent.")
        body = f"This is still waiting: mailbox show {stuck.id[:8]}"
        draft = self._draft(stuck.to, stuck.subject, body, (), False)
        draft = draft.changed(audience=stuck.audience, reply_to=stuck.id, labels=["reminder"])
        return self._sent(self._store, self._store.send(draft))

    @wrap_os_errors
    def _rename(self, old: str, new: str) -> None:
        self._store.rename(old, new)

    def _owed(self, limit: int) -> tuple[list[Message], int]:
        """The oldest of the mail that this caller has read and that still waits, and how much."""
        own, count = self._store.owed(Recipient(self.name), limit)
        handed = self._elsewhere.waiting()[1]
        return (own + handed)[:limit], count + len(handed)

    def _pending(self, limit: int) -> tuple[list[Message], int]:
        """The same for all the mail that waits for this caller, read or not."""
        reader, (unread, read) = Recipient(self.name), self._elsewhere.waiting()
        count = self._store.unread_count(reader) + self._store.owed(reader, 0)[1]
        found = self._store.pending(reader, limit) + read + unread
        return found[:limit], count + len(unread) + len(read)

    def _verify(self) -> None:
        """Raise the error that somebody using mail would meet sooner or later."""
        self._store.database.verify()

    def _find(self, message_id: str) -> _Found:
        """A message of this vault, else one handed over from another; and who we are there."""
        try:
            return self._store, self._store.get(message_id), Recipient(self.name)
        except NotFoundError:
            if not (store := self._elsewhere.find(message_id)):
                raise
        message = store.get(message_id)
        is_handed = handoff.is_published(self.name, message.id)
        return store, message, Recipient(message.to if is_handed else self.name)

    def _mark(
        self,
        found: list[_Found],
        *,
        completed: bool | None = None,
        outcome: str | None = None,
        redact: bool = False,
    ) -> list[Message]:
        """Mark as read, in one transaction for each vault."""
        marked: dict[str, Message] = {}
        for store in dict.fromkeys(store for store, _, _ in found):
            acks = [Ack(m.id, who, True, completed, outcome) for s, m, who in found if s is store]
            marked |= {message.id: message for message in store.ack(acks, redact=redact)}
        return [marked[message.id] for _, message, _ in found]

    def _sent(self, store: Store, message: Message, *, hand_over: bool = False) -> Message:
        """What follows once a message is stored. None of it may make it look unsent."""
        from mailbox_vault.mail.wake import nudge

        try:
            if hand_over:
                handoff.publish(store.location, message)
            else:
                nudge.hand_over(store, [message])
        except MailboxError as error:
            self._notify(f"{message.to} will find this only from the sender's project: {error}")
        if message.run_ended:
            self._notify(f"that run of {message.to} has ended. The mail waits for its next one.")
        self._seen()
        return message

    def _has_unread(self) -> bool:
        store = self._store
        own = store.database.exists() and store.unread(Recipient(self.name), 1)
        return bool(own or self._elsewhere.waiting()[0])

    def _draft(
        self, to: str, subject: str, body: str, attachments: Iterable[_Path], redact: bool
    ) -> Draft:
        paths = [attachments] if isinstance(attachments, str | os.PathLike) else attachments
        return Draft(
            self.name,
            to,
            accept_line(subject, redact=redact),
            body,
            attachments=[os.fspath(path) for path in paths],
            sender_session=self.name.partition("@")[2] or None,
            redact=redact,
        )

    def _page(self, reader: Recipient) -> list[Message]:
        page: list[Message] = []
        size = 0
        unread = self._store.unread(reader, _MOST_MESSAGES) + self._elsewhere.waiting()[0]
        for message in unread[:_MOST_MESSAGES]:
            size += len(message.subject) + len(message.body) + 200 * (1 + len(message.attachments))
            if page and size > _MOST_CHARACTERS:
                break
            page.append(message)
        return page

    def _show(self, page: list[Message], show: Show | None) -> list[Message]:
        if show:
            show(page)
        return page

    def _check_own_name(self, *, peek: bool, quiet: bool = False) -> None:
        """A mistyped caller is told so, and does not become a known name."""
        if meant := roster.likely_meant(self.name, roster.known(self._store)):
            if not quiet:
                self._notify(f"nobody is called '{self.name}' yet. Did you mean {meant}?")
        elif not peek:
            self._seen()

    def _seen(self) -> None:
        try:
            if self._store.database.exists():
                presence.touch(self._store.database, self.name)
        except MailboxError:
            pass  # what the caller asked for is done; presence is not worth failing it


def _given_path(path: _Path) -> Path:
    from pathlib import Path

    if not os.fspath(path):  # an unset shell variable must not stand for the current folder
        raise InvalidError("the path is empty. Name a folder; the current one is '.'.")
    return Path(path)
