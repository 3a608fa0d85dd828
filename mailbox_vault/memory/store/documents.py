"""Standing orders and context: texts that are replaced, with every earlier version kept."""

from __future__ import annotations

from mailbox_vault.core import limits, names, times
from mailbox_vault.core.encoding import plain_lines
from mailbox_vault.core.errors import ConflictError, InvalidError, NotFoundError
from mailbox_vault.core.files import read_text
from mailbox_vault.core.ids import short_hash, words_hash
from mailbox_vault.core.intake import accept_text
from mailbox_vault.core.location import Location
from mailbox_vault.core.secrets import guard
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import HISTORIES, ORDERS, history_of
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.branch_overlay import lacking_orders
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.results import Version
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent


class Document:
    """One agent's orders or context, or the orders for all."""

    def __init__(self, location: Location, agent: str, name: str, notify: Notify) -> None:
        self._location, self._name, self._notify = location, name, notify
        self._is_shared = name == ORDERS and names.fold(agent) == names.EVERYONE
        self.agent = names.EVERYONE if self._is_shared else Mailbox(location, agent).name
        self.noun = "standing orders" if name == ORDERS else "saved context"

    def text(self) -> str:
        text = self._read(self._name).strip("\n")
        if self._name != ORDERS or "/" in self.agent:
            return text
        return lacking_orders(self._location, "" if self._is_shared else self.agent, text) or text

    def history(self) -> list[Version]:
        """Newest first."""
        return versions(self._read(HISTORIES[self._name]))

    def replace(
        self, text: str, *, add: bool = False, redact: bool = False, expected: str | None = None
    ) -> None:
        """With `expected`, only if that is still the text."""
        text = plain_lines(accept_text(text, "the text", redact=redact).replace("\0", ""))
        if not text.strip():
            raise InvalidError(f"the text is empty, so nothing was changed. Give the {self.noun}.")
        if not self._is_shared:
            check_agent(self._location, self.agent)
        with Writer(self._location, self._notify) as writer:
            if expected is not None and self.text().split() != expected.split():
                raise ConflictError(
                    f"somebody else has changed the {self.noun} of {self.agent}, so yours are not "
                    "saved. Read the new text, and make your change again."
                )
            if add and (before := self.text()):
                text = f"{before}\n{text}"
                limits.check_text(text, "the text, with what it is added to,")
            file = self._name if self._is_shared else writer.mailbox(self.agent).file(self._name)
            replace_document(writer, file, text)

    def revert(self) -> None:
        """Go back to the version before this one, which joins the history in its turn."""
        self._previous()  # so that a mistyped name creates no vault
        with Writer(self._location, self._notify) as writer:
            replace_document(writer, self._file(self._name) or self._name, self._previous())

    def _previous(self) -> str:
        now = self.text()
        for version in self.history():
            if version.text != now:
                return version.text
        raise NotFoundError(f"{self.agent} has no earlier {self.noun}, so nothing was changed.")

    def _file(self, name: str) -> str | None:
        if self._is_shared:
            return name
        mailbox = Mailbox(self._location, self.agent)
        return mailbox.file(name) if mailbox.exists() else None

    def _read(self, name: str) -> str:
        file = self._file(name)
        return read_text(self._location.path(file)) if file else ""


def replace_document(writer: Writer, file: str, text: str) -> None:
    text = text.strip("\n")
    before = read_text(writer.location.path(file)).strip("\n")
    # In this order, the old text is safe whenever the process dies.
    for copied in (copy.strip("\n") for copy in safety_copies.current_texts(writer.location, file)):
        # If git has destroyed our last text, the copy that is about to be replaced is all there is.
        if copied not in ("", before, text):
            history = versions(read_text(writer.location.path(history_of(file))))
            if not is_among(copied, history):
                keep_version(writer, file, copied)
    if before.strip() and before != text:
        keep_version(writer, file, before, text)
    writer.replace(file, text + "\n")


def keep_version(writer: Writer, file: str, text: str, successor: str = "") -> None:
    """Add a text to the history. `successor` is the text that replaces it now."""
    # No earlier than any version so far, even one from a clock that ran ahead.
    history = versions(read_text(writer.location.path(history_of(file))))
    now = times.now()
    time = max(now, history[0].time or now) if history else now
    # Somebody may have put a secret in by hand, and be replacing the text to get it out.
    text = guard(text, "the earlier text", redact=True)
    id = short_hash(times.precise_stamp(now), text)
    fields = {"id": id, "next": successor and f"{words_hash(successor)} {times.local_date(now)}"}
    writer.append(history_of(file), render_entry("Earlier version", time, text, fields))


def is_among(text: str, history: list[Version]) -> bool:
    kept = text, guard(text, "the earlier text", redact=True)
    return any(version.text in kept for version in history)


def versions(history: str) -> list[Version]:
    entries = (entry for entry in entries_in(history) if entry.is_readable())
    found = [Version(text=e.body, time=times.parse_time(e.time_text or "")) for e in entries]
    return sorted(found, key=lambda version: version.time.timestamp() if version.time else 0)[::-1]
