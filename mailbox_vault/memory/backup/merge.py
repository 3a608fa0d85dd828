"""Uniting the vault's file, its safety copies and perhaps the remote's, minus what was removed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from mailbox_vault.core import files, times
from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.backup import listing
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, Unit, are_alike, joined
from mailbox_vault.memory.backup.versions import first_key
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import history_of
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.branch_overlay import is_rolled_back
from mailbox_vault.memory.store.documents import is_among, keep_version, versions
from mailbox_vault.memory.store.formatter_guard import ward_off
from mailbox_vault.memory.store.trash import put_aside, set_aside
from mailbox_vault.memory.store.writer import Writer


class Merger:
    """Lives for one hold of the vault's lock.

    A file that the checked-out branch tracks is git's. Its committed text is not taken in, and
    it is not changed unless it has changes already; the result then goes to its safety copy alone.
    With `adopting`, as at the first `init`, the committed text is the memory and is taken in.
    """

    def __init__(self, writer: Writer, objects: GitObjects, *, adopting: bool = False) -> None:
        self.writer = writer
        self.location = writer.location
        self.objects = objects
        self.removals = Tombstones(self.location)
        self.changed: list[str] = []
        """The vault's files that were written or deleted."""
        self.left_to_git: list[str] = []
        self.dropped: list[str] = []
        """The vault's files that held removed text."""
        self._adopting = adopting
        self._tops = listing.copy_paths(self.location)
        self._started = times.now()
        ward_off(self.location)

    def holding(self, file: str) -> FileWithCopies:
        return FileWithCopies(self.location, file, self._tops)

    def settle(self, file: str) -> None:
        """Make the file and its copy agree."""
        held = self.holding(file)
        if (held.is_settled() and not self._adopting) or held.is_linked():
            return
        if filenames.kind(file) == filenames.WHOLE:
            text, time = self.own_text(held)
            self.store(held, text, time)
        else:
            self.unite(held)

    def unite(
        self, held: FileWithCopies, theirs: str | None = None, base: str | None = None
    ) -> tuple[Content, set[str], Content] | None:
        """Merge a file of units. Gives the result, the keys that we had, and the remote's version;
        or None if it must be merged by hand.

        `base` is what the remote had at the last sync.
        """
        file, read = held.file, _Reader(held.file)
        here, there = read(held.text()), read(theirs)
        if here.is_tangled:
            return None
        copies = list(map(read, held.copied_texts()))
        kept = _all_units(copies)
        own = self._own_units(held, here, kept, read)
        self._note_edits(file, read(base).units, kept | own)
        sources = [there.units, kept, own]
        if self._adopting:
            self.removals.reverse(file, here.units)  # in a tracked vault, git may undo a clear
            slots = {unit.slot for source in sources for unit in source.values()}
            committed = read(self.objects.committed(file)).units
            sources.insert(0, {key: u for key, u in committed.items() if u.slot not in slots})
        every = {key: unit for source in sources for key, unit in source.items()}
        live = [unit for unit in _in_place(every.values()) if not self.removals.holds(file, unit)]
        top = next((c.top for c in (here, *copies) if c.top), "")
        top = there.top if there.top and top in ("", read(base).top) else top
        result = self._arranged(file, top, live, [there, here, *copies])
        self._keep_cleared(file, [u for k, u in (kept | own).items() if k not in result.units])
        if any(self.removals.holds(file, unit) for unit in here.units.values()):
            self.dropped.append(file)
        if here.units.keys() == result.units.keys() and (here.scraps or not result.units):
            self.store(held, here.text or None)  # what is torn stays for `doctor` to show
        else:
            for scrap in here.scraps:
                set_aside(self.writer, file, well_formed(scrap))
            self.store(held, result.text or None)
        return result, {*kept, *own}, there

    def own_text(self, held: FileWithCopies) -> tuple[str | None, float | None]:
        """This clone's latest text of a file that is replaced whole, and when it was written."""
        text, copied = held.text(), next(iter(held.copied_texts()), None)
        if self._adopting and text is None and copied is None:
            text = self.objects.committed(held.file)
        if text is not None and text != copied and not self._is_gits_doing(held, text, copied):
            # An edit may be a scrub, so only a text that was replaced outright joins the history.
            if copied and filenames.is_document(held.file) and not are_alike(copied, text):
                self.keep_version(held.file, copied)
            elif copied and copied.strip() not in text:
                self._put_aside(held.file, copied)
            return text, os.path.getmtime(held.path) if held.data is not None else None
        return copied, next(map(os.path.getmtime, held.copies), None)

    def keep_version(self, file: str, text: str, their_history: str = "") -> None:
        """Put a document's text into its history, unless it is there or on its way."""
        held, text = self.holding(history_of(file)), well_formed(text).strip("\n")
        histories = (held.text() or "", *held.copied_texts(), their_history)
        known = [version for each in histories for version in versions(well_formed(each))]
        if text.strip() and not is_among(text, known):
            keep_version(self.writer, file, text)

    def store(self, held: FileWithCopies, text: str | None, time: float | None = None) -> None:
        before = held.text()
        is_gits = text != before and held.file in self.objects.tracked
        if is_gits := is_gits and before in (None, self.objects.committed(held.file)):
            self.left_to_git.append(held.file)
        if held.store(text, in_vault=not is_gits, time=time):
            self.changed.append(held.file)
            if text is None:
                remove_empty_folders(self.location.root, held.file)

    def keep_cleared(self, file: str, text: str) -> None:
        """Keep what another clone cleared, so that `restore` works here too."""
        generation = safety_copies.cleared_generation(self._started) + "-theirs"
        data = as_bytes(text)
        safety_copies.keep(
            self.location, generation, file, lambda path: files.write_atomically(path, data)
        )

    def _own_units(
        self, held: FileWithCopies, here: Content, kept: dict[str, Unit], read: _Reader
    ) -> dict[str, Unit]:
        """The units in the vault's file that are not git's. Notes those that were edited away."""
        own = here.units
        if own.keys() <= kept.keys():
            return own
        if not self._adopting:
            committed = read(self.objects.committed(held.file)).units
            own = {key: unit for key, unit in own.items() if key not in committed}
        edited = self._edited(held.file, kept, own, here.units)
        if edited and not self._adopting and self.objects.was_ever_committed(held.file, here.text):
            return {}
        if edited:
            self._put_aside(held.file, joined("", [kept[key] for key in edited]))
        self._remove_now(held.file, edited)
        return own

    def _put_aside(self, file: str, text: str) -> None:
        folder = put_aside("edited", file, text)
        self.writer.notify(f"{file} was edited, and the edit holds. The old text is in {folder}")

    def _note_edits(self, file: str, before: dict[str, Unit], now: dict[str, Unit]) -> None:
        self._remove_now(file, self._edited(file, before, now, now))

    def _edited(
        self, file: str, before: dict[str, Unit], own: dict[str, Unit], present: dict[str, Unit]
    ) -> list[str]:
        """The keys of earlier units in whose place there is now a new one."""
        new: dict[str, list[Unit]] = {}
        for key, unit in own.items():
            if key not in before and not self.removals.holds(file, unit):
                new.setdefault(unit.moment or unit.slot, []).append(unit)
        return [
            key
            for key, old in before.items()
            if key not in present
            and any(map(old.may_be_edited_into, new.get(old.moment or old.slot, ())))
        ]

    def _remove_now(self, file: str, keys: list[str]) -> None:
        """On disk before the copy is replaced, which is the only other trace of the edit."""
        if keys:
            self.removals.remove_for_good(file, keys)
            self.removals.save(lambda _, key: key in keys)

    def _arranged(self, file: str, top: str, live: list[Unit], known: list[Content]) -> Content:
        """The units as a file. One that has them all is taken as it is, so clones end identical."""
        keys = {unit.key for unit in live}
        if not keys:
            return Content(file, "")
        for content in known:
            is_clean = not content.scraps and "\n<<<<<<<" not in f"\n{content.text}"
            if content.units.keys() == keys and content.top == top and is_clean:
                return content
        result = Content(file, joined(top, live))
        # A loosely typed entry can read as a part of its new neighbour, which then holds its text.
        merged = [u.key for u in live if u.key not in result.units and u.text in result.text]
        self.removals.remove_for_good(file, merged)
        return result

    def _keep_cleared(self, file: str, gone: list[Unit]) -> None:
        cleared = [unit for unit in gone if not self.removals.is_for_good(unit)]
        if cleared and filenames.kind(file) == filenames.ENTRIES:
            self.keep_cleared(file, joined("", cleared))

    def _is_gits_doing(self, held: FileWithCopies, text: str, copied: str | None) -> bool:
        """Whether a text that differs from its copy was put there by git, and not by an edit."""
        file = held.file
        is_removed = copied is None and self.removals.has_key(file, first_key(file, text))
        if self._adopting and not (is_removed and held.data is None):
            if copied is None or not filenames.is_document(file):
                return False
            history = self.holding(history_of(file))
            return is_rolled_back(text, copied, history.text() or "", history.copied_texts())
        if text == self.objects.committed(file):
            return True
        return (is_removed or copied is not None) and self.objects.was_ever_committed(file, text)


class _Reader:
    """Parses each distinct text of one file once."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._known: dict[str, Content] = {}

    def __call__(self, text: str | None) -> Content:
        text = text or ""
        if text not in self._known:
            self._known[text] = Content(self._file, text)
        return self._known[text]


def remove_empty_folders(root: str, file: str) -> None:
    """A mailbox whose last file has gone is no mailbox any more."""
    folder = file.rpartition("/")[0]
    with suppress(OSError):
        while folder:
            if os.listdir(path := os.path.join(root, folder)) == [".gitignore"]:
                os.unlink(os.path.join(path, ".gitignore"))
            os.rmdir(path)
            folder = folder.rpartition("/")[0]


def _all_units(contents: list[Content]) -> dict[str, Unit]:
    return {key: unit for content in reversed(contents) for key, unit in content.units.items()}


def _in_place(units: Iterable[Unit]) -> list[Unit]:
    """In their order, with an edited one where the original stood."""
    slots: dict[str, list[Unit]] = {}
    for unit in units:
        slots.setdefault(unit.slot if unit.is_unique else unit.key, []).append(unit)
    return [unit for same in slots.values() for unit in same]
