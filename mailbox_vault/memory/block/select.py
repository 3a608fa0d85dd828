"""Gathering what may go into an agent's spawn block."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import datetime

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.ids import words_hash
from mailbox_vault.core.limits import LINES
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import BusyError
from mailbox_vault.core.names import EVERYONE, fold
from mailbox_vault.core.text import clip
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import Material, compose
from mailbox_vault.memory.block.rows import Row, finding_row
from mailbox_vault.memory.formats.entries import last_field
from mailbox_vault.memory.formats.filenames import CONTEXT, HISTORIES, agent_of
from mailbox_vault.memory.store import newest
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from mailbox_vault.memory.store.mailboxes import Mailbox
    from mailbox_vault.memory.store.snapshot import Record

LAST_RUNS = 3
_FULL_ANSWER = 200
_MOST_PASSED_OVER = 2000


def gather(
    snapshot: Snapshot,
    agent: str,
    lines: int = LINES,
    matches: Iterable[tuple[Record, str]] = (),
    may_read: Callable[[str], bool] | None = None,
) -> Material:
    """`matches` are findings or parts, each with its quote. `may_read` is asked of mailboxes."""
    return _Selection(snapshot, agent, lines, may_read).material(matches)


def orders_fit(mailbox: Mailbox) -> bool:
    """Whether the default block holds the orders whole, also once findings and mail have come."""
    material = gather(Snapshot(mailbox.location, with_user=True), mailbox.name)
    material.newest += [Row(rows.FINDINGS, "x" * rows.LONGEST_LINE)] * 2
    material.mail = "x" * 200
    return compose(material).orders_are_whole


def mention_cut_orders(location: Location, agent: str, notify: Callable[[str], None]) -> None:
    """After new orders, say so if a block that they go into has no room for all of them."""
    mailboxes = [Mailbox(location, agent)]
    if mailboxes[0].is_for_all():
        mailboxes += all_mailboxes(location)
    for mailbox in mailboxes:
        if not orders_fit(mailbox):
            notify(
                f"the orders are saved, but are too long for the spawn block of {mailbox.name}, "
                "which will cut them. Shorten them, or move detail to a file that they name."
            )
            return


def context_day(snapshot: Snapshot, mailbox: Mailbox, text: str) -> str:
    """When the hand-off was saved. Its history knows that better than a file that git wrote."""
    history = snapshot.document(mailbox, HISTORIES[CONTEXT])
    successor, _, day = (last_field(history, "next") or "").partition(" ")
    if successor == words_hash(text):
        return day
    try:
        changed = os.stat(snapshot.location.path(mailbox.file(CONTEXT))).st_mtime
        return datetime.fromtimestamp(changed).date().isoformat()
    except (OSError, ValueError, OverflowError):
        return ""


class _Selection:
    def __init__(
        self, snapshot: Snapshot, agent: str, lines: int, may_read: Callable[[str], bool] | None
    ) -> None:
        self.snapshot = snapshot
        self.mailbox = snapshot.mailbox(agent)
        self.lines = lines
        self.may_read = may_read
        self.taken: set[tuple[str, str]] = set()
        vaults = [snapshot, *filter(None, [snapshot.user])]
        names = dict.fromkeys([fold(agent), EVERYONE])
        self.sources = [(vault, [vault.mailbox(name) for name in names]) for vault in vaults]
        """The project's mailboxes for this agent and for all, then the user's."""

    def material(self, matches: Iterable[tuple[Record, str]]) -> Material:
        snapshot, mailbox = self.snapshot, self.mailbox
        material = Material(mailbox.name)
        material.shared_orders = snapshot.orders()
        material.orders = snapshot.orders(mailbox)
        if user := snapshot.user:
            material.user_orders = [user.orders(), user.orders(user.mailbox(mailbox.name))]
        material.context = snapshot.document(mailbox, CONTEXT)
        if material.context:
            material.context_day = context_day(snapshot, mailbox, material.context)
        self._add_pins(material)
        for record, quote in matches:
            if self._take(record):
                material.matches.append(self._row(rows.MATCHES, record, quote))
        self._add_newest(material)
        material.trouble = self._trouble()
        return material

    def _add_pins(self, material: Material) -> None:
        for vault, mailboxes in self.sources:
            for key, file in dict.fromkeys(pin for box in mailboxes for pin in vault.pins(box)):
                if len(material.pins) >= self.lines:
                    material.more_pins += 1
                elif not (record := vault.find(key, file)):
                    self._miss_pin(vault, file)
                elif (standing := vault.standing(record)) and self._take(standing):
                    material.pins.append(self._row(rows.PINS, standing))

    def _miss_pin(self, vault: Snapshot, file: str) -> None:
        from mailbox_vault.memory.store.safety_copies import cleared_agents

        if fold(agent_of(file)) not in cleared_agents(vault.location):
            vault.problems.setdefault(file, "a pinned finding is not there")

    def _add_newest(self, material: Material) -> None:
        reports: list[Record] = []
        for number, found in enumerate(self._written()):
            if len(material.newest) >= self.lines or number >= _MOST_PASSED_OVER:
                material.has_older = True
                break
            if found.is_captured():  # by a release that put reports in the day's file
                reports.append(found)
            elif (record := self.snapshot.standing(found)) and self._take(record):
                material.newest.append(self._row(rows.FINDINGS, record))
        runs: set[str] = set()
        for found in newest.merged(self._last_answers(), iter(reports)):
            if len(runs) >= LAST_RUNS:
                break
            # A run shows its last answer only, and none if that one was withdrawn.
            if (run := found.field("run") or found.id) not in runs:
                runs.add(run)
                if (record := self.snapshot.standing(found)) and self._take(record):
                    material.runs.append(self._row(rows.RUNS, record))

    def _written(self) -> Iterator[Record]:
        for vault, (own, *others) in self.sources:
            found = vault.written(own)
            for mailbox in others:
                found = newest.merged(found, vault.written(mailbox))
            yield from found

    def _last_answers(self) -> Iterator[Record]:
        for file in newest.last_written(self.mailbox, self.snapshot):
            # A session often ends with a small errand, after the answer that it was about.
            answers = self.snapshot.records(file)
            full = [answer for answer in answers[-5:] if len(answer.entry.body) >= _FULL_ANSWER]
            yield from (full or answers)[-1:]

    def _take(self, record: Record) -> bool:
        """Each finding appears once, and only to those who may read it."""
        key = record.id, record.subject
        is_new = key not in self.taken and (record.whole.id, record.subject) not in self.taken
        self.taken.add(key)
        return is_new and (not self.may_read or self.may_read(record.agent))

    def _row(self, kind: str, record: Record, quote: str | None = None) -> Row:
        return finding_row(kind, self.snapshot, record, self.mailbox.name, quote)

    def _lacking(self) -> str:
        """Asked again between two writes: during one, a file and its copy always differ."""
        again = Snapshot(self.snapshot.location)
        try:
            with again.location.lock(timeout=0.2):
                again.orders(), again.orders(self.mailbox), again.pins(self.mailbox)
        except BusyError:
            return ""
        except MailboxError:  # the vault is read-only
            again = self.snapshot
        return " and ".join(sorted(again.lacking))

    def _trouble(self) -> str | None:
        found = [problem for vault, _ in self.sources for problem in vault.problems.items()]
        if not found and self.snapshot.lacking and (lacking := self._lacking()):
            return (
                f"The checked-out files lack {lacking}; this block has them from the safety "
                "copies. See: mailbox doctor"
            )
        if not found:
            return None
        problems = "; ".join(f"{file} ({why})" for file, why in found)
        named = "the vault" if self.may_read else clip(problems, 250)
        return f"Could not read all of {named}. See: mailbox doctor"
