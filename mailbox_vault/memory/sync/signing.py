"""Signing the hand-offs that an earlier release or an editor wrote, when they meet a teammate's."""

from __future__ import annotations

import time
from datetime import UTC, datetime

from mailbox_vault.core import people
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.formats.filenames import history_of
from mailbox_vault.memory.store import hand_offs


def sign_both(
    merger: Merger, held: FileWithCopies, their_text: str, their_history: str, tip: str
) -> bool:
    """Sign this clone's text and the remote's, and say whether they are two people's.

    A text without a signature belongs to whoever first pushed it, or else to this person. Nothing
    is signed if both are this person's.
    """
    me = people.own_name(merger.location)
    own_text = held.text()
    if not me or own_text == their_text:
        return False
    history = (merger.with_copies(history_of(held.file)).text() or "") + their_history
    owners = set()
    signatures = []
    for text in filter(None, (own_text, their_text)):
        person = hand_offs.signer(text, history)
        if not person:
            pusher, when = _origin(merger, held, text, tip)
            person = pusher or me
            signatures.append(hand_offs.signature(person, text, when))
        owners.add(people.key(person))
    if owners != {people.key(me)}:
        for signature in signatures:
            merger.writer.append(history_of(held.file), signature)
    return len(owners) > 1


def _origin(merger: Merger, held: FileWithCopies, text: str, tip: str) -> tuple[str, datetime]:
    """Who pushed the text and when. If nobody has, the name is empty."""
    person = ""
    seconds = time.time()
    pushed = merger.objects.first_commit_with(text, tip)
    if pushed:
        seconds, person = min(pushed[0], seconds), pushed[1]
    elif held.data is not None:
        seconds = held.modified_in(merger.writer.vault)
    return people.storable(person), datetime.fromtimestamp(seconds, UTC)
