"""Gathering what may go into an agent's spawn block."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING

from mailbox_vault.core import people
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.git import Repo
from mailbox_vault.core.ids import words_hash
from mailbox_vault.core.limits import LINES
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import BusyError
from mailbox_vault.core.names import EVERYONE, fold
from mailbox_vault.core.settings import Settings
from mailbox_vault.core.text import clip, for_prompt, one_line
from mailbox_vault.core.times import local_date, now
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import Material, compose
from mailbox_vault.memory.block.last_run import LastRun
from mailbox_vault.memory.block.rows import Row, finding_row
from mailbox_vault.memory.formats.entries import last_field
from mailbox_vault.memory.formats.filenames import CONTEXT, agent_of
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store import newest
from mailbox_vault.memory.store.hand_offs import SavedContext
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.safety_copies import cleared_agents
from mailbox_vault.memory.store.snapshot import Snapshot

if TYPE_CHECKING:
    from mailbox_vault.memory.search.matches import Match

_MOST_FINDINGS_READ = 2000
_MOST_COUNTED = 50
"""How many more entries are read only to count them, so that a load stays quick in any vault."""
_USUAL_MAIL_CHARS = 200
_LONGEST_PROBLEMS = 250
_LOCK_SECONDS = 0.2
_RECENT_HAND_OFF = timedelta(days=14)


def gather(
    snapshot: Snapshot,
    agent: str,
    lines: int = LINES,
    matches: Iterable[Match] = (),
    may_read: Callable[[str], bool] | None = None,
    *,
    work: Repo | None = None,
    own_run: str = "",
    other_names: Iterable[str] = (),
) -> Material:
    """Collect all that could go into the agent's block of so many lines.

    `matches` are the findings or parts that bear on its task. `may_read` is
    given a mailbox's name, and says whether the reader may see its findings. `work` is the work
    tree, if the snapshot has none. `own_run` names the run to show in place of the last one.
    `other_names` are those by which `mailbox.independent` may also mean the agent.
    """
    selection = _Selection(snapshot, agent, lines, may_read)
    if Settings(snapshot.location).is_independent(agent, *other_names):
        return selection.only_orders()
    return selection.material(matches, work or snapshot.location.work, own_run)


def orders_fit(mailbox: Mailbox) -> bool:
    """Whether the default block holds the orders whole, also once findings and mail have come."""
    material = gather(Snapshot(mailbox.location, with_user=True), mailbox.name)
    longest_finding = Row(rows.FINDINGS, "x" * rows.LONGEST_LINE)
    material.newest += [longest_finding, longest_finding]
    material.mail = "x" * _USUAL_MAIL_CHARS
    return compose(material).orders_are_whole


def mention_cut_orders(location: Location, agent: str, notify: Callable[[str], None]) -> None:
    """After new orders, say so if a block that they go into has no room for all of them."""
    for mailbox in mailboxes_loading(Mailbox(location, agent)):
        if not orders_fit(mailbox):
            notify(
                f"the orders are saved, but are too long for the spawn block of {mailbox.name}, "
                "which will cut them. Shorten them, or move detail to a file that they name."
            )
            return


def mailboxes_loading(mailbox: Mailbox) -> list[Mailbox]:
    """The mailboxes whose blocks hold this one's orders and pins, itself first."""
    if mailbox.is_for_all():
        return [mailbox, *all_mailboxes(mailbox.location)]
    return [mailbox]


def context_day(snapshot: Snapshot, mailbox: Mailbox, saved: SavedContext) -> str:
    """The day on which the agent's own saved context was written. Empty if nothing tells.

    The history is asked first, because a file that git wrote has the time of the checkout.
    """
    if saved.signature:
        return local_date(saved.signature.time)
    latest_hash, _, day = (last_field(saved.history, "next") or "").partition(" ")
    if latest_hash == words_hash(saved.own):
        return day
    try:
        modified = os.stat(snapshot.location.path(mailbox.file(CONTEXT))).st_mtime
        return datetime.fromtimestamp(modified).date().isoformat()
    except (OSError, ValueError, OverflowError):
        return ""


class _Selection:
    """Fills one agent's `Material`, in which each finding appears once."""

    def __init__(
        self, snapshot: Snapshot, agent: str, lines: int, may_read: Callable[[str], bool] | None
    ) -> None:
        self._snapshot = snapshot
        self._mailbox = snapshot.mailbox(agent)
        self._lines = lines
        self._may_read = may_read
        self._seen: set[tuple[str, str]] = set()
        """The id and subject of each finding or part that has been considered."""
        vaults = [snapshot]
        if snapshot.user:
            vaults.append(snapshot.user)
        names = dict.fromkeys([fold(agent), EVERYONE])
        self._mailboxes = {vault: [vault.mailbox(name) for name in names] for vault in vaults}
        """The mailboxes for this agent and for all: in the project's vault, then in the user's."""

    def only_orders(self) -> Material:
        material = Material(self._mailbox.name)
        material.is_independent = True
        self._add_orders(material)
        material.trouble = self._trouble()
        return material

    def material(self, matches: Iterable[Match], work: Repo | None, own_run: str) -> Material:
        material = Material(self._mailbox.name)
        self._add_orders(material)
        self._add_context(material)
        self._add_pins(material)
        for match in matches:
            if self._admit(match.record):
                label = rows.SAID_EARLIER if match.is_earlier else ""
                material.matches.append(
                    self._row(rows.MATCHES, match.record, match.quote, label=label)
                )
        written = self._written()
        reports = self._add_newest(material, written)
        last_run = LastRun(self._snapshot, self._mailbox)
        if own_run:
            self._add_answers(material, last_run.ending_of(own_run))
        else:
            self._add_answers(material, last_run.ending(work, reports))
        self._count_older(material, written)
        material.trouble = self._trouble()
        return material

    def _add_orders(self, material: Material) -> None:
        snapshot, mailbox = self._snapshot, self._mailbox
        material.shared_orders = snapshot.orders()
        material.orders = snapshot.orders(mailbox)
        user = snapshot.user
        if user:
            material.user_orders = [user.orders(), user.orders(user.mailbox(mailbox.name))]

    def _add_context(self, material: Material) -> None:
        snapshot, mailbox = self._snapshot, self._mailbox
        saved = SavedContext(snapshot, mailbox)
        material.context = saved.own
        if material.context:
            material.context_day = context_day(snapshot, mailbox, saved)
        signer = saved.signature.person if saved.signature else ""
        if signer and people.key(signer) != people.key(snapshot.origin.person):
            material.context_note = f"by {one_line(for_prompt(signer))}"
        recent = [one for one in saved.teammates if now() - one.time < _RECENT_HAND_OFF]
        material.teammates = [f"{one.person} ({local_date(one.time)})" for one in recent]

    def _add_pins(self, material: Material) -> None:
        for vault, mailboxes in self._mailboxes.items():
            pins = dict.fromkeys(pin for mailbox in mailboxes for pin in vault.pins(mailbox))
            for key, file in pins:
                if len(material.pins) >= self._lines:
                    material.more_pins += 1
                    continue
                record = vault.find(key, file)
                if record:
                    self._add_if_standing(material.pins, rows.PINS, vault, record)
                elif fold(agent_of(file)) not in cleared_agents(vault.location):
                    vault.problems.setdefault(file, "a pinned finding is not there")

    def _add_newest(self, material: Material, written: Iterator[Record]) -> list[Record]:
        """Add the newest written findings, and give the captured reports that lay among them.

        Format 1 kept those reports in the day's file.
        """
        reports = []
        for record in islice(written, _MOST_FINDINGS_READ):
            if record.is_captured():
                reports.append(record)
            else:
                self._add_if_standing(material.newest, rows.FINDINGS, self._snapshot, record)
            if len(material.newest) >= self._lines:
                break
        return reports

    def _count_older(self, material: Material, rest: Iterator[Record]) -> None:
        """Note the next findings that stand and have no row, and whether any entry follows them."""
        for found in islice(rest, _MOST_COUNTED):
            if found.is_captured():
                continue
            record = self._snapshot.standing(found)
            if record and self._admit(record):
                material.older_ids.append(record.id)
        material.has_uncounted = next(rest, None) is not None

    def _add_answers(self, material: Material, answers: list[Record]) -> None:
        """Add a run's answers, newest first. None is told without those that followed it."""
        label = ""
        for answer in answers:
            record = self._snapshot.standing(answer)
            if record and self._admit(record):
                material.runs.append(self._row(rows.RUNS, record, label=label))
            if not record or record.id != answer.id:
                return
            label = rows.SAID_EARLIER

    def _written(self) -> Iterator[Record]:
        """The project's findings, newest first, and then the user's."""
        for vault, (own, *others) in self._mailboxes.items():
            found = vault.written(own)
            for mailbox in others:
                found = newest.merged(found, vault.written(mailbox))
            yield from found

    def _add_if_standing(self, added: list[Row], kind: str, vault: Snapshot, found: Record) -> None:
        """Add a row for the finding, or for the correction that has taken its place."""
        record = vault.standing(found)
        if record and self._admit(record):
            added.append(self._row(kind, record))

    def _admit(self, record: Record) -> bool:
        """Note that the record has been seen, and say whether it is new and may be read."""
        key = (record.id, record.subject)
        is_new = key not in self._seen and (record.whole.id, record.subject) not in self._seen
        self._seen.add(key)
        return is_new and (not self._may_read or self._may_read(record.agent))

    def _row(self, kind: str, record: Record, quote: str | None = None, label: str = "") -> Row:
        return finding_row(kind, self._snapshot, record, self._mailbox.name, quote, label=label)

    def _trouble(self) -> str | None:
        """A warning, if files could not be read or the safety copies had to stand in for them."""
        problems = [problem for vault in self._mailboxes for problem in vault.problems.items()]
        if problems:
            unread = "the vault"  # a reader with limited rights is not told the names of files
            if not self._may_read:
                listed = "; ".join(f"{file} ({why})" for file, why in problems)
                unread = clip(listed, _LONGEST_PROBLEMS)
            return f"Could not read all of {unread}. See: mailbox doctor"
        lacking = self._confirmed_lacking()
        if lacking:
            return (
                f"The checked-out files lack {' and '.join(sorted(lacking))}; this block has them "
                "from the safety copies. See: mailbox doctor"
            )
        return None

    def _confirmed_lacking(self) -> set[str]:
        """What only the safety copies have, read once more under the lock.

        During a write, a file and its copy always differ, and that is nothing to warn of.
        """
        if not self._snapshot.lacking:
            return set()
        fresh = Snapshot(self._snapshot.location)
        try:
            with fresh.location.lock(timeout=_LOCK_SECONDS):
                # Reading the orders and the ledger is what fills `fresh.lacking`.
                fresh.orders()
                fresh.orders(self._mailbox)
                fresh.pins(self._mailbox)
        except BusyError:
            return set()
        except MailboxError:  # the vault is read-only
            return self._snapshot.lacking
        return fresh.lacking
