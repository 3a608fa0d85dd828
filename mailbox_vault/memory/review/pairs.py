"""The contradictions and duplicates that the review lists."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.review.dismissals import Dismissals
from mailbox_vault.memory.review.duplicates import MOST_ALIKE, Alike, most_alike
from mailbox_vault.memory.review.relation import CONTRADICTION, DUPLICATE, Claim, relation
from mailbox_vault.memory.review.wording import Wording
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot

_STATES_A_NUMBER = r"(?:\bis |\bare |= ?)\d"


class PairFinder:
    """Finds the pairs that nobody has dismissed."""

    def __init__(self, snapshot: Snapshot, dismissed: Dismissals) -> None:
        self._snapshot = snapshot
        self._dismissed = dismissed
        self._finder = Finder(snapshot)

    def partners(self, record: Record) -> Iterator[tuple[str, Record]]:
        """The findings that contradict or repeat this one, each after which of the two it does."""
        alike = [*most_alike(self._finder, record), *self._with_same_setting(record)]
        for other, kind in {one.record.id: one for one in alike}.values():
            if kind and not self._dismissed.has(kind, record, other):
                yield kind, other

    def one_for_each(self, records: list[Record]) -> Iterator[tuple[str, Record, Record]]:
        """One pair a finding, so that ten alike do not make 45. A contradiction comes first."""
        listed: set[tuple[str, str]] = set()
        for record in records:
            first_of_kind: dict[str, Record] = {}
            for kind, other in self.partners(record):
                if (other.id, record.id) not in listed:
                    first_of_kind.setdefault(kind, other)
            kind = CONTRADICTION if CONTRADICTION in first_of_kind else DUPLICATE
            if kind in first_of_kind:
                listed.add((record.id, first_of_kind[kind].id))
                yield kind, record, first_of_kind[kind]

    def _with_same_setting(self, record: Record) -> Iterator[Alike]:
        """The newest findings whose subjects give a number to the same thing as this one's.

        The index misses "TTL is 600 s" beside "TTL is 900 s", which share only one word.
        """
        setting = _setting_of(record)
        if not setting:
            return
        others = [other for other in self._by_setting.get(setting, []) if other.id != record.id]
        for other in others[:MOST_ALIKE]:
            kind = relation(Claim(record), Claim(other), by_meaning=False)
            if kind:
                yield Alike(other, kind)

    @cached_property
    def _by_setting(self) -> dict[frozenset[str], list[Record]]:
        found: dict[frozenset[str], list[Record]] = {}
        for record in written_findings(self._snapshot, all_mailboxes(self._snapshot.location)):
            setting = _setting_of(record)
            if setting:
                found.setdefault(setting, []).append(record)
        return found


def written_findings(snapshot: Snapshot, mailboxes: list[Mailbox]) -> list[Record]:
    """The written findings that stand, each without its withdrawn parts, newest first."""
    found = []
    for mailbox in mailboxes:
        for record in snapshot.written(mailbox):
            if record.is_captured() or snapshot.is_withdrawn(record):
                continue
            standing = snapshot.standing(record)
            if standing:
                found.append(standing)
    return sorted(found, key=Record.order, reverse=True)


def _setting_of(record: Record) -> frozenset[str]:
    """The words of a subject that says what number something is. Empty for any other subject."""
    if not re.search(_STATES_A_NUMBER, record.subject):
        return frozenset()
    return frozenset(Wording(record.subject).topic)
