"""Choosing between two clones' versions of a file that is replaced whole, and losing neither."""

from __future__ import annotations

import time
from collections.abc import Callable

from mailbox_vault.core import files
from mailbox_vault.core.files import as_bytes
from mailbox_vault.memory.backup import versions
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.backup.units import digest
from mailbox_vault.memory.backup.versions import Version
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import ORDERS
from mailbox_vault.memory.store import documents


class VersionResolver:
    """Whoever replaces a version records its removal, so only true rivals are both left.

    Make it before the remote's removals are taken in: text that is here although this clone has
    already saved its removal was written again, and is a new version.
    """

    def __init__(self, merger: Merger, notes: list[str]) -> None:
        self._merger, self._removals, self._notes = merger, merger.removals, notes
        self._removed_before = {key for (_, key), n in self._removals.counts.items() if n % 2}
        self.known = versions.load(merger.location)
        self.standing: dict[str, Version | None] = {}

    def decide(
        self,
        held: FileWithCopies,
        theirs: str | None,
        noted: Version | None,
        history: Callable[[], str],
    ) -> tuple[str | None, str | None, str | None]:
        """Store the winner. Gives our earlier text, the winner, and a file made for the loser.

        `history` gives the remote's history of a document.
        """
        file, beside = held.file, None
        before, written = self._merger.own_text(held)
        sides = []
        if before is not None:
            sides.append((self._own_version(file, before, written), before))
        if theirs is not None:
            sides.append(((noted or Version(0, 0, ""))._replace(hash=digest(theirs)), theirs))
        alive = [side for side in sides if not self._removals.has_key(file, side[0].key(file))]
        version, text = alive[-1] if alive else (None, None)
        if len(alive) == 2 and before != theirs:
            version, text, beside = self._settle(file, alive[0], alive[1], history())
        if before and not alive and not self._removals.has_for_good(sides[0][0].key(file)):
            self._merger.keep_cleared(file, before)
        self._merger.store(held, text, version and version.time)
        self.standing[filenames.folded(file)] = version
        return before, text, beside

    def save(self) -> None:
        now = self.known | {name: version for name, version in self.standing.items() if version}
        if now != self.known:
            path = self._merger.location.store(versions.VERSIONS)
            files.write_atomically(path, versions.render(now))

    def _own_version(self, file: str, text: str, written: float | None) -> Version:
        last = self.known.get(filenames.folded(file))
        if last and last.hash == digest(text) and last.key(file) not in self._removed_before:
            return last
        if last:
            self._retire(file, last)
        when = min(max(int(written or time.time()), 0), versions.LARGEST)
        version = Version(last.number + 1 if last else 0, when, digest(text))
        while version.key(file) in self._removed_before:
            version = version._replace(number=version.number + 1)
        return version

    def _settle(
        self, file: str, ours: tuple[Version, str], theirs: tuple[Version, str], history: str
    ) -> tuple[Version, str, str | None]:
        """The later text wins, except that a newcomer's first does not replace the team's."""
        we_win = ours[0].number > 0 and ours[0].time >= theirs[0].time
        beside, where, is_outdated = None, None, False
        if filenames.is_document(file) and 0 in (ours[0].number, theirs[0].number):
            # Before a first sync, as when a tracked vault moves, only the histories show the order.
            own_history = self._merger.holding(filenames.history_of(file)).copied_texts()
            we_replaced = _is_in(theirs[1], own_history)
            if is_outdated := we_replaced != _is_in(ours[1], [history]):
                we_win = we_replaced
        (won, text), (_, lost) = (ours, theirs) if we_win else (theirs, ours)
        if not filenames.is_document(file):
            where = beside = filenames.beside(file, as_bytes(lost))
            self._merger.store(self._merger.holding(beside), lost)
        elif file.endswith(ORDERS) and (both := _with_both_additions(theirs[1], ours[1], history)):
            text = both
        else:
            self._merger.keep_version(file, lost, history)
            where = filenames.history_of(file)
        if where and not is_outdated:
            whose = "this clone's text stands" if we_win else "the other clone's text stands"
            self._notes.append(f"Two clones changed {file}: {whose}, and the rival is in {where}.")
        self._removals.remove(file, [ours[0].key(file), theirs[0].key(file)])
        number = max(ours[0].number, theirs[0].number) + 1
        return Version(number, won.time, digest(text)), text, beside

    def _retire(self, file: str, version: Version) -> None:
        self._removals.remove(file, [key := version.key(file)])
        self._removals.save(lambda _, other: other == key)


def _is_in(text: str, histories: list[str]) -> bool:
    return any(v.text == text.strip("\n") for each in histories for v in documents.versions(each))


def _with_both_additions(theirs: str, ours: str, history: str) -> str | None:
    """All the lines, if each clone only added to one earlier version, as `orders --add` does."""
    earlier = (version.text + "\n" for version in documents.versions(history))
    shared = [text for text in earlier if theirs.startswith(text) and ours.startswith(text)]
    if not shared or ours.startswith(theirs) or theirs.startswith(ours):
        return None
    have = set(theirs.split("\n"))
    added = [
        line for line in ours.removeprefix(max(shared, key=len)).split("\n") if line not in have
    ]
    return "\n".join([theirs.rstrip("\n"), *added, ""])
