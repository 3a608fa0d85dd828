"""Whose hand-off a saved context is. A team shares the mailbox `lead`, but not its work in hand.

`context.md` holds the text that was saved last, by anyone, and its history holds the others. A
*signature* is an entry in that history with a person's name and the hash of a text. A text without
one, such as an edit by hand, counts as the reader's own.
"""

# Annotations are not postponed here: a NamedTuple would compile them, which every hook would feel.

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from mailbox_vault.core import names, people, times
from mailbox_vault.core.ids import short_hash, words_hash
from mailbox_vault.core.people import PERSON
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import CONTEXT, HISTORIES
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot

SIGNS = "signs"
"""The field of a signature that has the hash of the text."""


class Signed(NamedTuple):
    person: str
    text: str
    time: datetime


class SavedContext:
    """One mailbox's saved context, as this clone's person sees it."""

    def __init__(self, snapshot: Snapshot, mailbox: Mailbox) -> None:
        self.latest = snapshot.document(mailbox, CONTEXT)
        self.own = self.latest
        """What the agent is told. It is empty if only teammates have saved one."""
        self.signature: Signed | None = None
        """Who saved that and when. It is looked up only where a teammate has saved one."""
        self.teammates: list[Signed] = []
        """The last of each other person, newest first."""
        self.history = snapshot.document(mailbox, HISTORIES[CONTEXT])
        signers = set(re.findall(rf'"{PERSON}":"([^"]*)"', self.history))
        if self.latest.strip() and signers and signers != {snapshot.origin.person}:
            self._sort_out(snapshot.origin.person, mailbox)

    @property
    def own_or_latest(self) -> str:
        return self.own or self.latest

    def _sort_out(self, me: str, mailbox: Mailbox) -> None:
        signed = _signed_texts(self.history, self.latest)
        of_latest = [one for one in signed if one.text == self.latest]
        if not me or names.fold(mailbox.name) != names.LEAD:  # other agents' work is the team's
            self.signature = of_latest[-1] if of_latest else None
            return
        last_of = {people.key(one.person): one for one in signed}
        own = last_of.pop(people.key(me), None)
        others = [one for one in last_of.values() if one.text]
        self.teammates = sorted(others, key=lambda one: one.time, reverse=True)
        if of_latest:
            self.signature = own
            self.own = own.text if own else ""


def signature(person: str, text: str, time: datetime) -> str:
    """The entry that says who saved a text. Two clones that sign the same make the same entry."""
    signs = words_hash(text)
    fields = {"id": short_hash(person, signs, times.stamp(time)), PERSON: person, SIGNS: signs}
    return render_entry("Signature", time, "", fields)


def next_signature(person: str, text: str, history: str) -> str:
    """The signature for a text that is saved now. It is later than all that this person has made.

    Those may be from the same second, or from a machine whose clock runs ahead.
    """
    own = [one for one in _signed_texts(history, "") if one.person == person]
    time = times.now()
    if own:
        time = max(time, own[-1].time + timedelta(seconds=1))
    return signature(person, text, time)


def signer(text: str, history: str) -> str | None:
    """The person who has signed this text last, if anyone has."""
    signed = [one.person for one in _signed_texts(history, text) if one.text == text]
    return signed[-1] if signed else None


def _signed_texts(history: str, latest: str) -> list[Signed]:
    """Each signature with its text, oldest first. The text is empty if it has been edited away."""
    entries = [entry for entry in entries_in(history) if entry.is_readable()]
    texts = {words_hash(entry.body): entry.body for entry in entries}
    texts[words_hash(latest)] = latest
    signed = []
    for entry in entries:
        person, signs = entry.fields.get(PERSON), entry.fields.get(SIGNS)
        time = times.parse_time(entry.time_text or "")
        if isinstance(person, str) and isinstance(signs, str) and time:
            signed.append(Signed(person, texts.get(signs, ""), time))
    return sorted(signed, key=lambda one: one.time)
