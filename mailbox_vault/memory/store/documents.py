"""Standing orders and saved context: texts that are replaced, with every earlier version kept."""

from __future__ import annotations

import os

from mailbox_vault.core import limits, names, times
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.encoding import plain_lines
from mailbox_vault.core.errors import ConflictError, InvalidError, NotFoundError
from mailbox_vault.core.files import read_text
from mailbox_vault.core.ids import short_hash, words_hash
from mailbox_vault.core.intake import accept_text, leave_out_private
from mailbox_vault.core.location import Location
from mailbox_vault.core.private import without_private_passages
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import listed, one_line
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import CONTEXT, HISTORIES, ORDERS, history_of
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.branch_overlay import lacking_orders
from mailbox_vault.memory.store.hand_offs import SIGNS, SavedContext, next_signature
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.results import Version
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent

_EARLIER = "the earlier text"


class Document:
    """One agent's orders or context, or the orders for all."""

    def __init__(self, location: Location, agent: str, name: str, notify: Notify) -> None:
        self._location = location
        self._name = name
        self._notify = notify
        self._is_shared = name == ORDERS and names.fold(agent) == names.EVERYONE
        self._noun = "standing orders" if name == ORDERS else "saved context"
        self.agent = names.EVERYONE if self._is_shared else Mailbox(location, agent).name

    def text(self) -> str:
        """The text that the agent is told."""
        text = self._read(self._name).strip("\n")
        if self._name == ORDERS:
            latest = lacking_orders(self._location, self._mailbox(), text)
            return text if latest is None else latest
        return self._saved_context().own or text

    def mention_teammates(self) -> None:
        """Say which other people have a hand-off here, and whether `text` is one of theirs."""
        saved = self._saved_context()
        if not saved.teammates:
            return
        whose = one_line(listed([one.person for one in saved.teammates]))
        notice = f"teammates' hand-offs ({whose}): mailbox read {shell_word(self.agent)}"
        if not saved.own:
            notice = f"you have saved none, so this is the latest of the {notice}"
        self._notify(notice)

    def history(self) -> list[Version]:
        """The earlier versions, newest first."""
        return versions(self._read(HISTORIES[self._name]))

    def replace(
        self, text: str, *, add: bool = False, redact: bool = False, expected: str | None = None
    ) -> None:
        """Store a new text, or with `add` more lines. Refuse if the old one is not `expected`."""
        text = leave_out_private(text, "the text", self._notify, required=True)
        text = plain_lines(accept_text(text, "the text", redact=redact).replace("\0", ""))
        if not text.strip():
            raise InvalidError(f"the text is empty, so nothing was changed. Give the {self._noun}.")
        if not self._is_shared:
            check_agent(self._location, self.agent)
        with Writer(self._location, self._notify) as writer:
            self._require_text(expected)
            if add and (before := self.text()):
                text = leave_out_private(
                    f"{before}\n{text}", f"the {self._noun}", self._notify, required=True
                )
                limits.check_text(text, "the text, with what it is added to,")
            self._store(writer, text)

    def clear(self, *, expected: str | None = None) -> None:
        """Move the text into the history, and leave none. Refuse if it is not `expected`.

        The file stays, with one empty line: repair and sync take a missing file for a lost one.
        """
        if not self.text().strip():
            raise NotFoundError(f"{self.agent} has no {self._noun}, so nothing was changed.")
        with Writer(self._location, self._notify) as writer:
            self._require_text(expected)
            self._store(writer, "")

    def _require_text(self, expected: str | None) -> None:
        if expected is not None and self.text().split() != expected.split():
            raise ConflictError(
                f"somebody else has changed the {self._noun} of {self.agent}, so yours are not "
                "saved. Read the new text, and make your change again."
            )

    def revert(self) -> None:
        """Go back to the version before this one, which joins the history in its turn."""
        self._previous()  # raises before a mistyped name can create a vault
        with Writer(self._location, self._notify) as writer:
            self._store(writer, leave_out_private(self._previous(), _EARLIER, self._notify))

    def _previous(self) -> str:
        current = self.text()
        for version in _all_versions(self._read(HISTORIES[self._name])):
            if not version.text and current.strip():
                return ""  # these orders were given after a clear
            if without_private_passages(version.text).strip() not in ("", current.strip()):
                return version.text
        raise NotFoundError(f"{self.agent} has no earlier {self._noun}, so nothing was changed.")

    def _store(self, writer: Writer, text: str) -> None:
        if self._is_shared:
            self._note_end_of_clear(writer, self._name)
            replace_document(writer, self._name, text)
            return
        mailbox = writer.mailbox(self.agent)
        file = mailbox.file(self._name)
        self._note_end_of_clear(writer, file)
        self._join_twins(writer, mailbox, file)
        if self._name == CONTEXT and self._location.has_remote():
            _sign(writer, file, text)
        replace_document(writer, file, text)

    def _note_end_of_clear(self, writer: Writer, file: str) -> None:
        """Put an empty version into the history, if cleared orders are about to be replaced.

        `revert` goes back to it. It also shows a clone that still has none that these are later.
        """
        is_empty = self._name == ORDERS and not self.text().strip()
        if is_empty and os.path.exists(self._location.path(file)) and self.history():
            _append_version(writer, file, "")

    def _join_twins(self, writer: Writer, mailbox: Mailbox, file: str) -> None:
        """Gather the twin folders' texts in one file, so that a new text replaces all of them."""
        twins = [f"{folder}/{self._name}" for folder in mailbox.folders]
        others = [twin for twin in twins if twin != file and self._read_file(twin).strip()]
        if others:
            replace_document(writer, file, self.text())
        for other in others:
            writer.replace(other, "")

    def _saved_context(self) -> SavedContext:
        return SavedContext(Snapshot(self._location), Mailbox(self._location, self.agent))

    def _mailbox(self) -> Mailbox | None:
        return None if self._is_shared else Mailbox(self._location, self.agent)

    def _read(self, name: str) -> str:
        mailbox = self._mailbox()
        if mailbox:
            return mailbox.document(name, self._read_file)
        return self._read_file(name)

    def _read_file(self, file: str) -> str:
        return read_text(self._location.path(file))


def _sign(writer: Writer, file: str, text: str) -> None:
    """Record whose hand-off this is, so that a teammate's does not take its place."""
    person = writer.snapshot.origin.person
    if person:
        history = history_of(file)
        writer.append(history, next_signature(person, text, writer.snapshot.text(history)))


def replace_document(writer: Writer, file: str, text: str) -> None:
    """Put the old text into the history, then store the new: a crash in between loses nothing."""
    text = text.strip("\n")
    before = read_text(writer.location.path(file)).strip("\n")
    for copy in safety_copies.current_texts(writer.location, file):
        # If git has destroyed our last text, the copy that is about to be replaced is all there is.
        copied = copy.strip("\n")
        if copied not in ("", before, text) and not is_among(copied, _history(writer, file)):
            keep_version(writer, file, copied)
    if before.strip() and before != text:
        keep_version(writer, file, before, text)
    writer.replace(file, text + "\n")


def keep_version(writer: Writer, file: str, text: str, successor: str = "") -> None:
    """Add a text to a document's history. `successor` is the text that replaces it now."""
    text = _fit_for_history(text, writer.notify)
    if text.strip():
        _append_version(writer, file, text, successor)


def _append_version(writer: Writer, file: str, text: str, successor: str = "") -> None:
    now = times.now()
    time = now
    history = _all_versions(read_text(writer.location.path(history_of(file))))
    if history and history[0].time:
        # No earlier than any version so far, even one from a clock that ran ahead.
        time = max(now, history[0].time)
    fields = {"id": short_hash(times.precise_stamp(now), text)}
    if successor:
        fields["next"] = f"{words_hash(successor)} {times.local_date(now)}"
    writer.append(history_of(file), render_entry("Earlier version", time, text, fields))


def is_among(text: str, history: list[Version]) -> bool:
    """Whether the history holds this text, as it is or as `keep_version` would store it.

    A text that is all private counts as held, since none of it would be stored.
    """
    stored = _fit_for_history(text)
    return not stored.strip() or any(version.text in (text, stored) for version in history)


def versions(history: str) -> list[Version]:
    """Parse the text of a history. The newest version comes first."""
    return [version for version in _all_versions(history) if version.text]


def _all_versions(history: str) -> list[Version]:
    """The versions, with an empty one for each time that there were no orders."""
    found = [
        Version(text=entry.body, time=times.parse_time(entry.time_text or ""))
        for entry in entries_in(history)
        if entry.is_readable() and SIGNS not in entry.fields
    ]
    found.sort(key=lambda version: version.time.timestamp() if version.time else 0)
    found.reverse()  # of two with the same time, the one further down the file is the newer
    return found


def _history(writer: Writer, file: str) -> list[Version]:
    return versions(read_text(writer.location.path(history_of(file))))


def _fit_for_history(text: str, notify: Notify | None = None) -> str:
    """The text without private passages, and with its secrets masked.

    Somebody may have put either in by hand, and be replacing the text to get it out.
    """
    return guard(leave_out_private(text, _EARLIER, notify), _EARLIER, redact=True).strip("\n")
