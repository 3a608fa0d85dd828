"""Uniting the vault's file, its safety copies and perhaps the remote's, minus what was removed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from mailbox_vault.core import times
from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.backup.eraser import Eraser
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, Unit, are_alike, joined
from mailbox_vault.memory.backup.versions import first_key
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import history_of
from mailbox_vault.memory.store import documents, safety_copies, trash
from mailbox_vault.memory.store.branch_overlay import is_rolled_back
from mailbox_vault.memory.store.formatter_guard import keep_formatters_off
from mailbox_vault.memory.store.writer import Writer

Units = dict[str, Unit]
"""Units by key, in the order of their file."""


class United(NamedTuple):
    result: Content
    own_keys: set[str]
    """The units that this clone had before."""
    theirs: Content


class Merger:
    """Merges files for as long as one writer holds the vault's lock.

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
        """The vault's files that would have changed, if the branch did not track them."""
        self.held_removed_text: list[str] = []
        """The vault's files in which removed text had come back."""
        self._adopting = adopting
        self._copy_trees = safety_copies.generation_trees(self.location)
        self._started = times.now()
        keep_formatters_off(self.location)

    @cached_property
    def eraser(self) -> Eraser:
        """It goes by the removals as they are at its first use."""
        return Eraser(self.location, self.removals.forgotten())

    def with_copies(self, file: str) -> FileWithCopies:
        return FileWithCopies(self.writer, file, self._copy_trees)

    def reconcile(self, file: str) -> None:
        """Make a file and its copy agree."""
        held = self.with_copies(file)
        if (held.matches_copy() and not self._adopting) or held.is_linked():
            return
        if filenames.kind(file) == filenames.WHOLE:
            text, time = self.own_text(held)
            left = self.eraser.text(file, text) if text else text
            if left != text:
                self.held_removed_text.append(file)
            self.store(held, left, time)
        else:
            self.unite(held)

    def store(self, held: FileWithCopies, text: str | None, time: float | None = None) -> None:
        """Store a file's merged text, or with None delete the file."""
        before = held.text()
        is_gits = (
            text != before
            and held.file in self.objects.tracked
            and before in (None, self.objects.committed(held.file))
        )
        if is_gits:
            self.left_to_git.append(held.file)
        if held.store(text, in_vault=not is_gits, time=time):
            self.changed.append(held.file)
            if text is None:  # a mailbox whose last file has gone is no mailbox any more
                self.writer.delete_empty_folders(held.file)

    def keep_cleared(self, file: str, text: str) -> None:
        """Keep what another clone cleared, so that `restore` works here too."""
        generation = safety_copies.cleared_generation(self._started, "theirs")
        self.writer.put_copy(generation, file, as_bytes(text))

    def _save_edited_away(self, file: str, text: str) -> None:
        folder = trash.save_in_private_folder("edited", file, text)
        self.writer.notify(f"{file} was edited, and the edit holds. The old text is in {folder}")

    # Files of entries or of ledger lines

    def unite(
        self, held: FileWithCopies, their_text: str | None = None, base_text: str | None = None
    ) -> United | None:
        """Merge a file of units and store it. Gives None if it must be merged by hand.

        `their_text` is what the remote has, and `base_text` what it had at the last sync.
        """
        file = held.file

        @cache  # most versions of a file have the same text
        def parse(text: str | None) -> Content:
            return Content(file, text or "")

        here = parse(held.text())
        if here.is_tangled:
            return None
        theirs = parse(their_text)
        base = parse(base_text)
        copies = [parse(text) for text in held.copied_texts()]
        copied = _all_units([copy.units for copy in reversed(copies)])
        own = self._own_units(here, copied, parse)
        ours = copied | own
        self._remove_now(file, self._edited_away(file, base.units, ours, ours))

        sources = [theirs.units, ours]
        if self._adopting:
            self.removals.undo(file, here.units)  # in a tracked vault, git may undo a clear
            committed = parse(self.objects.committed(file))
            sources.insert(0, _in_free_slots(committed.units, sources))
        in_order = _with_edits_in_place(_all_units(sources).values())
        live = [unit for unit in in_order if not self.removals.is_removed(file, unit)]
        standing = self._without_forgotten(file, live, base.units, [ours, theirs.units])
        top = _merged_top([here, *copies], theirs, base)
        result = self._as_file(file, top, standing, [theirs, here, *copies])
        erased = {unit.key for unit in live} - {unit.key for unit in standing}
        self.removals.remove_for_good(file, erased)

        self._keep_cleared_entries(file, [ours[key] for key in ours if key not in result.units])
        self._store_united(held, here, result)
        return United(result, set(ours), theirs)

    def _without_forgotten(
        self, file: str, live: list[Unit], base: Units, sides: list[Units]
    ) -> list[Unit]:
        """The units without forgotten words.

        Cutting those is no edit that could rival another. So an entry that was only cut gives way
        if one side has edited it.
        """
        known = _all_units([base, *sides, {unit.key: unit for unit in live}])
        erased = {key: self.eraser.unit(file, unit) for key, unit in known.items()}

        def all_erased(units: Iterable[Unit]) -> Units:
            return {unit.key: unit for unit in filter(None, (erased[old.key] for old in units))}

        left = all_erased(live)
        left = {key: unit for key, unit in left.items() if not self.removals.is_removed(file, unit)}
        unedited = all_erased(base.values())
        only_cut = [unit for key, unit in unedited.items() if key in left and key not in base]
        for side in sides:
            held = all_erased(side.values())
            edited = {held[key].slot for key in held if key in left and key not in unedited}
            for unit in only_cut:
                if unit.slot in edited and unit.key not in held:
                    left.pop(unit.key, None)
                    self.removals.remove_for_good(file, [unit.key])
        return list(left.values())

    def _own_units(
        self, here: Content, copied: Units, parse: Callable[[str | None], Content]
    ) -> Units:
        """The units in the vault's file that are not git's. Records those that were edited away."""
        file = here.file
        own = here.units
        if own.keys() <= copied.keys():
            return own
        if not self._adopting:
            committed = parse(self.objects.committed(file)).units
            own = {key: unit for key, unit in own.items() if key not in committed}
        edited = self._edited_away(file, copied, own, here.units)
        if not edited:
            return own
        if not self._adopting and self.objects.was_ever_committed(file, here.text):
            return {}  # nobody edited it: git has put an old version there
        self._save_edited_away(file, joined([copied[key] for key in edited]))
        self._remove_now(file, edited)
        return own

    def _edited_away(self, file: str, before: Units, own: Units, present: Units) -> list[str]:
        """The keys of earlier units that are gone, and in whose place we now have a new one."""
        new: dict[str, list[Unit]] = {}
        for key, unit in own.items():
            if key not in before and not self.removals.is_removed(file, unit):
                new.setdefault(unit.anchor, []).append(unit)
        return [
            key
            for key, old in before.items()
            if key not in present and any(map(old.may_be_edited_into, new.get(old.anchor, ())))
        ]

    def _remove_now(self, file: str, keys: list[str]) -> None:
        """Save a removal before the copy is replaced, which is the only other trace of the edit."""
        if keys:
            self.removals.remove_for_good(file, keys)
            self.removals.save(lambda _, key: key in keys)

    def _as_file(self, file: str, top: str, live: list[Unit], known: list[Content]) -> Content:
        """Make a file of the units. A version with just those is reused, so that clones match."""
        keys = {unit.key for unit in live}
        if not keys:
            return Content(file, "")
        for content in known:
            is_clean = not content.scraps and "\n<<<<<<<" not in f"\n{content.text}"
            if content.units.keys() == keys and content.top == top and is_clean:
                return content
        result = Content(file, joined(live, top=top))
        # A loosely typed entry can read as a part of its new neighbour, which then holds its text.
        absorbed = [
            unit.key for unit in live if unit.key not in result.units and unit.text in result.text
        ]
        self.removals.remove_for_good(file, absorbed)
        return result

    def _keep_cleared_entries(self, file: str, gone: list[Unit]) -> None:
        cleared = []
        for unit in gone:
            left = self.eraser.unit(file, unit)  # which also notes what a forgotten one was
            if left and not self.removals.is_removed_for_good(unit):
                cleared.append(left)
        if cleared and filenames.kind(file) == filenames.ENTRIES:
            self.keep_cleared(file, joined(cleared))

    def _store_united(self, held: FileWithCopies, here: Content, result: Content) -> None:
        if any(self.removals.is_removed(held.file, unit) for unit in here.units.values()):
            self.held_removed_text.append(held.file)
        if here.units.keys() == result.units.keys() and (here.scraps or not result.units):
            self.store(held, here.text or None)  # what is torn stays for `doctor` to show
            return
        for scrap in here.scraps:
            trash.set_aside(self.writer, held.file, well_formed(scrap))
        self.store(held, result.text or None)

    # Files that are replaced whole

    def own_text(self, held: FileWithCopies) -> tuple[str | None, float | None]:
        """This clone's latest text of a file, and when it was written, if that is known."""
        text = held.text()
        copied = next(iter(held.copied_texts()), None)
        if self._adopting and text is None and copied is None:
            text = self.objects.committed(held.file)
        if text is None or text == copied or self._is_gits_doing(held, text, copied):
            newest_copy = next(iter(held.copies), None)
            return copied, held.modified_in(newest_copy) if newest_copy else None
        # An edit may be a scrub, so only a text that was replaced outright joins the history.
        if copied and filenames.is_document(held.file) and not are_alike(copied, text):
            self.keep_version(held.file, copied)
        elif copied and copied.strip() not in text:
            self._save_edited_away(held.file, copied)
        if held.data is None:
            return text, None
        return text, held.modified_in(self.writer.vault)

    def keep_version(self, file: str, text: str, their_history: str = "") -> None:
        """Put a document's text into its history, unless it is there or on its way."""
        text = well_formed(text).strip("\n")
        held = self.with_copies(history_of(file))
        known = []
        for history in (held.text() or "", *held.copied_texts(), their_history):
            known += documents.versions(well_formed(history))
        if text.strip() and not documents.is_among(text, known):
            documents.keep_version(self.writer, file, text)

    def _is_gits_doing(self, held: FileWithCopies, text: str, copied: str | None) -> bool:
        """Whether a text that differs from its copy was put there by git, and not by an edit."""
        file = held.file
        was_removed = copied is None and self.removals.is_key_removed(file, first_key(file, text))
        only_git_has_it = was_removed and held.data is None
        if self._adopting and not only_git_has_it:
            if copied is None or not filenames.is_document(file):
                return False
            history = self.with_copies(history_of(file))
            return is_rolled_back(text, copied, history.text() or "", history.copied_texts())
        if text == self.objects.committed(file):
            return True
        if copied is None and not was_removed:
            return False  # a new file
        return self.objects.was_ever_committed(file, text)


def _all_units(sources: list[Units]) -> Units:
    return {key: unit for source in sources for key, unit in source.items()}


def _in_free_slots(units: Units, others: list[Units]) -> Units:
    """Those units of which the others have no version."""
    taken = {unit.slot for unit in _all_units(others).values()}
    return {key: unit for key, unit in units.items() if unit.slot not in taken}


def _with_edits_in_place(units: Iterable[Unit]) -> list[Unit]:
    """The units in their order, except that an edited one stands where the original stood."""
    slots: dict[str, list[Unit]] = {}
    for unit in units:
        slots.setdefault(unit.slot if unit.is_unique else unit.key, []).append(unit)
    return [unit for same_slot in slots.values() for unit in same_slot]


def _merged_top(ours: list[Content], theirs: Content, base: Content) -> str:
    """The text above the first entry: the remote's, unless this clone has changed it."""
    own = next((content.top for content in ours if content.top), "")
    if theirs.top and own in ("", base.top):
        return theirs.top
    return own
