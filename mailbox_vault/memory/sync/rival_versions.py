"""Choosing between two clones' versions of a file that is replaced whole, and losing neither."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from mailbox_vault.core import names
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.ids import digest
from mailbox_vault.memory.backup import versions
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.backup.versions import NumberedVersion
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.line_merge import merge_lines
from mailbox_vault.memory.store import documents


class Resolution(NamedTuple):
    before: str | None
    """This clone's earlier text."""
    text: str | None
    """The text that stands. It is None if the file is removed."""
    rival_file: str | None
    """A new file that holds the losing text."""


class _Side(NamedTuple):
    version: NumberedVersion
    text: str


class VersionResolver:
    """Whoever replaces a version records its removal, so two are left only if they are rivals.

    Make it before the remote's removals are taken in: text that is here although this clone has
    already saved its removal was written again, and is a new version.
    """

    def __init__(self, merger: Merger, notes: list[str]) -> None:
        self._merger = merger
        self._removals = merger.removals
        self._notes = notes
        self._removed_before = self._removals.removed_keys()
        self.synced = versions.load(merger.location)
        """Each file's version at the last sync."""
        self.standing: dict[str, NumberedVersion | None] = {}
        """Each resolved file's version, which is None if the file is removed."""
        self.not_rivals: set[str] = set()
        """The files whose two texts are two people's hand-offs, and so both hold."""

    def resolve(
        self,
        held: FileWithCopies,
        their_text: str | None,
        their_version: NumberedVersion | None,
        their_history: Callable[[], str],
        base_text: str | None,
    ) -> Resolution:
        """Decide which text stands, and store it. `base_text` is the remote's at the last sync."""
        file = held.file
        before, written = self._merger.own_text(held)
        ours = theirs = None
        if before is not None:
            ours = _Side(self._own_version(file, before, written), before)
        if their_text is not None:
            listed = their_version or NumberedVersion(0, 0, "")
            theirs = _Side(listed._replace(hash=digest(their_text)), their_text)
        live_ours = self._unless_removed(file, ours)
        live_theirs = self._unless_removed(file, theirs)
        if live_ours and live_theirs and live_ours.text != live_theirs.text:
            live_ours = self._unless_only_cut(file, live_ours, base_text)
            live_theirs = self._unless_only_cut(file, live_theirs, base_text)
        winner = live_theirs or live_ours
        rival_file = None
        if live_ours and live_theirs and live_ours.text != live_theirs.text:
            winner, rival_file = self._choose(
                file, live_ours, live_theirs, their_history(), base_text
            )
        if winner:
            self._merger.store(held, winner.text, winner.version.time)
            self.standing[filenames.folded(file)] = winner.version
            return Resolution(before, winner.text, rival_file)
        if ours and ours.text:
            left = self._merger.eraser.text(file, ours.text)
            if left and not self._removals.is_key_removed_for_good(ours.version.key(file)):
                self._merger.keep_cleared(file, left)
        self._merger.store(held, None)
        self.standing[filenames.folded(file)] = None
        return Resolution(before, None, None)

    def save(self) -> None:
        now = self.synced | {name: version for name, version in self.standing.items() if version}
        if now != self.synced:
            versions.save(self._merger.location, now)

    def _unless_removed(self, file: str, side: _Side | None) -> _Side | None:
        """The side, None if it is removed, or a new version of it without forgotten words."""
        if not side or self._removals.is_key_removed(file, side.version.key(file)):
            return None
        left = self._merger.eraser.text(file, side.text)
        if left == side.text:
            return side
        self._removals.remove_for_good(file, [side.version.key(file)])
        if left is None:
            return None
        version = NumberedVersion(side.version.number + 1, side.version.time, digest(left))
        while self._removals.is_key_removed(file, version.key(file)):
            version = version._replace(number=version.number + 1)
        return _Side(version, left)

    def _unless_only_cut(self, file: str, side: _Side, base_text: str | None) -> _Side | None:
        """The side, unless all that it has changed is to cut forgotten words. That is no rival."""
        if not base_text or base_text == side.text:
            return side
        if self._merger.eraser.text(file, base_text) != side.text:
            return side
        self._removals.remove(file, [side.version.key(file)])
        return None

    def _own_version(self, file: str, text: str, written: float | None) -> NumberedVersion:
        """The version that was last synced, or else a new one that replaces it."""
        last = self.synced.get(filenames.folded(file))
        number = 0
        if last:
            last_key = last.key(file)
            if last.hash == digest(text) and last_key not in self._removed_before:
                return last
            self._removals.remove(file, [last_key])
            self._removals.save(lambda _, key: key == last_key)
            number = last.number + 1
        when = min(max(int(written or time.time()), 0), versions.LARGEST)
        version = NumberedVersion(number, when, digest(text))
        while version.key(file) in self._removed_before:
            version = version._replace(number=version.number + 1)
        return version

    def _choose(
        self, file: str, ours: _Side, theirs: _Side, history: str, base_text: str | None
    ) -> tuple[_Side, str | None]:
        """Make one version of two rivals. Also gives the file that was made for the loser, if any.

        Orders are merged. Otherwise the later text wins, except that a newcomer's first does not
        replace the team's.
        """
        successor = self._successor(file, ours, theirs, history)
        we_are_later = ours.version.number > 0 and ours.version.time >= theirs.version.time
        winner = successor or (ours if we_are_later else theirs)
        loser = theirs if winner is ours else ours
        text = winner.text
        rival_file = None
        loser_is_in = None
        if not filenames.is_document(file):
            rival_file = filenames.rival_name(file, as_bytes(loser.text))
            self._merger.store(self._merger.with_copies(rival_file), loser.text)
            loser_is_in = rival_file
        elif file.endswith(filenames.ORDERS) and not successor:
            text = self._merge_orders(file, ours.text, theirs.text, history, base_text)
        else:
            self._merger.keep_version(file, loser.text, history)
            if file not in self.not_rivals:
                loser_is_in = filenames.history_of(file)
        if loser_is_in and not successor:
            whose = "this clone's" if winner is ours else "the other clone's"
            self._notes.append(
                f"Two clones changed {file}: {whose} text stands, "
                f"and the rival is in {loser_is_in}."
            )
        self._removals.remove(file, [ours.version.key(file), theirs.version.key(file)])
        number = max(ours.version.number, theirs.version.number) + 1
        return _Side(NumberedVersion(number, winner.version.time, digest(text)), text), rival_file

    def _merge_orders(
        self, file: str, ours: str, theirs: str, their_history: str, base_text: str | None
    ) -> str:
        if base_text is None:
            base_text = self._common_version(file, their_history)
        merged = merge_lines(base_text, theirs, ours)
        agent = shell_word(file.rpartition("/")[0] or names.EVERYONE)
        if merged.has_conflict:
            self._notes.append(
                f"Two clones changed the same line of {file}. Agents are told both versions as a "
                f"conflict, until somebody sets the orders anew: mailbox orders {agent} TEXT"
            )
        else:
            self._notes.append(f"Two clones changed {file}, and both changes hold.")
        return merged.text

    def _common_version(self, file: str, their_history: str) -> str:
        """The newest text in both histories. It is the base where the last sync gives none."""
        own_histories = self._merger.with_copies(filenames.history_of(file)).copied_texts()
        earlier = (version.text for version in documents.versions(their_history))
        return next((text for text in earlier if _is_in(text, own_histories)), "")

    def _successor(self, file: str, ours: _Side, theirs: _Side, history: str) -> _Side | None:
        """The side whose history shows that it replaced the other, if exactly one does.

        Before a first sync, as when a tracked vault moves, only the histories show the order.
        """
        is_first_sync = 0 in (ours.version.number, theirs.version.number)
        if not (is_first_sync and filenames.is_document(file)):
            return None
        own_histories = self._merger.with_copies(filenames.history_of(file)).copied_texts()
        we_replaced = _is_in(theirs.text, own_histories)
        they_replaced = _is_in(ours.text, [history])
        if we_replaced == they_replaced:
            return None
        return ours if we_replaced else theirs


def _is_in(text: str, histories: list[str]) -> bool:
    earlier = [version.text for history in histories for version in documents.versions(history)]
    return text.strip("\n") in earlier
