"""One merge of this clone's memory with the remote's tree, and the changes to push afterwards."""

from __future__ import annotations

import time

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError, SecretError
from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.secrets import find_secrets
from mailbox_vault.memory.backup import listing, tombstones, versions
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.backup.units import Content, joined
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.filenames import (
    CONTEXT,
    HISTORIES,
    ORDERS,
    agent_of,
    history_of,
    holds_findings,
    is_captured,
    is_memory,
)
from mailbox_vault.memory.sync import shared_files
from mailbox_vault.memory.sync.last_sync import LastSync
from mailbox_vault.memory.sync.remote import REMOVALS_FILE, VERSIONS_FILE, Tree
from mailbox_vault.memory.sync.report import Movement, Synced
from mailbox_vault.memory.sync.rival_versions import VersionResolver


class RemoteMerge:
    """Files go by their folded names here, since two clones may spell an agent differently."""

    def __init__(self, merger: Merger, tree: Tree, report: Synced) -> None:
        self._merger, self._tree, self._report = merger, tree, report
        self._objects, self._location = merger.objects, merger.location
        self._share = bool(self._location.choices().get("share_captured"))
        self._theirs = {filenames.folded(f): f for f in tree.blobs if filenames.kind(f)}
        self._ours = self._own_files()
        self._spellings = [
            {names.fold(agent): agent for agent in agents}
            for agents in (names.agent_folders(self._location.root), map(agent_of, tree.blobs))
        ]
        self._referee = VersionResolver(merger, report.notes)
        self._hashes: dict[str, str] = {}
        self._unmerged: set[str] = set()
        self._outgoing: list[tuple[str, str]] = []
        self._time = time.time_ns()
        self.last = LastSync(self._location)
        self.changes: dict[str, bytes | None] = {}
        self.sent = Movement()
        self.has_forgotten = False
        """Whether another clone has removed text for good since the last sync."""

    def merge(self) -> None:
        listed = self._merger.removals
        differing = {file for (file, _), _ in listed.counts.items() ^ self._tree.counts.items()}
        self.has_forgotten = any(
            count == tombstones.FOR_GOOD != listed.counts.get(place)
            for place, count in self._tree.counts.items()
        )
        listed.take(self._tree.counts)
        # A version's removal is saved only once its file has gone; see `VersionResolver`.
        listed.save(lambda file, _: filenames.kind(file) != filenames.WHOLE)
        due = [n for n in {**self._ours, **self._theirs} if n in differing or not self._is_same(n)]
        self._objects.load(filter(None, (*map(self._blob, due), *map(self.last.blobs.get, due))))
        # Whole files first, because a rival goes into a history or into a file of its own.
        whole = sorted(name for name in due if filenames.kind(self._here(name)) == filenames.WHOLE)
        rest = {*due, *map(history_of, filter(filenames.is_document, whole))} - set(whole)
        for name in whole:
            if beside := self._meet_whole(name):
                whole.append(beside)
        # Ledgers before findings, so that none is ever here without its retraction.
        for name in sorted(rest, key=lambda name: (filenames.kind(name) != filenames.LINES, name)):
            self._meet_units(name)
        self._referee.save()
        listed.save()
        self._send_lists()

    def refuse_secrets(self) -> None:
        for file, text in self._outgoing:
            if secrets := find_secrets(text):
                raise SecretError(
                    f"{self._location.path(file)} holds a secret ({secrets[0].kind}), so nothing "
                    "was sent. Edit it out of that file, then sync again."
                )

    def note(self, *, pushed: bool) -> None:
        """Remember what the remote has now."""
        last = self.last
        merged = self._theirs.keys() - self._unmerged
        last.blobs = {name: self._tree.blobs[self._theirs[name]] for name in merged}
        last.hashes, last.time = dict(self._hashes), self._time
        last.has_pushed |= pushed
        for file, data in self.changes.items():
            if not filenames.kind(file):
                continue
            name = filenames.folded(file)
            if not pushed:
                last.hashes[self._here(name)] = ""
            elif data is None:
                del last.blobs[name]
            else:
                last.blobs[name] = self._objects.blob_id(data)
        last.save()

    def _own_files(self) -> dict[str, str]:
        found: dict[str, str] = {}
        has_captured = self._share or any(map(is_captured, self._theirs))
        for file in listing.every_file(self._location, captured=has_captured):
            name = filenames.folded(file)
            if name in self._theirs or shared_files.is_shared(file, share_captured=self._share):
                if found.setdefault(name, file) != file:
                    raise MailboxError(
                        f"{found[name]} and {file} are the same file on macOS and Windows, so "
                        f"nothing was changed. Join them with: mailbox rename "
                        f"{agent_of(file)} {agent_of(found[name])}"
                    )
            elif not shared_files.is_exchanged(file) and is_memory(file):
                self._mention(f"{file} stays in this clone: not every system allows its name.")
        return found

    def _here(self, name: str) -> str:
        return self._ours.get(name) or _respelled(self._theirs.get(name, name), self._spellings[0])

    def _there(self, name: str) -> str:
        return self._theirs.get(name) or _respelled(self._here(name), self._spellings[1])

    def _blob(self, name: str) -> str | None:
        return self._tree.blobs.get(self._theirs.get(name, ""))

    def _is_same(self, name: str) -> bool:
        held = self._merger.holding(self._here(name))
        if held.data is None or not held.is_settled():
            return False
        if self._referee.known.get(name) != self._tree.numbered.get(name):
            return False
        if is_same := self._objects.blob_id(held.data) == self._blob(name):
            self._hashes[held.file] = short_hash(held.data)
        return is_same

    def _holding(self, name: str) -> FileWithCopies | None:
        held = self._merger.holding(self._here(name))
        if not held.is_linked():
            return held
        self._unmerged.add(name)
        self._mention(f"{held.file} is behind a link, so it is not synced.")
        return None

    def _meet_whole(self, name: str) -> str | None:
        """Gives the file that a rival version went into, if any."""
        if not (held := self._holding(name)):
            return None
        theirs = self._objects.text(self._blob(name))
        history = self._blob(history_of(name)) if filenames.is_document(name) else None
        before, text, beside = self._referee.decide(
            held, theirs, self._tree.numbered.get(name), lambda: self._objects.text(history) or ""
        )
        for movement, had in ((self._report.received, before), (self.sent, theirs)):
            if had != text:
                _count_whole(movement, held.file, text)
        if text and text != theirs:
            self._outgoing.append((held.file, text))
        self._share_file(name, held, text, theirs)
        if beside:
            self._ours[filenames.folded(beside)] = beside
        return beside and filenames.folded(beside)

    def _meet_units(self, name: str) -> None:
        if not (held := self._holding(name)):
            return
        theirs, base = map(self._objects.text, (self._blob(name), self.last.blobs.get(name)))
        if not (united := self._merger.unite(held, theirs, base)):
            self._unmerged.add(name)
            self._mention(f"{held.file} has tangled conflict markers. Edit it, then sync again.")
            return
        result, had, there = united
        _count_units(self._report.received, held.file, had, result)
        if filenames.kind(name) == filenames.LINES and is_captured(name) and not self._share:
            result = self._without_private_lines(held.file, result)
        _count_units(self.sent, held.file, set(there.units), result)
        new = [unit.words for key, unit in result.units.items() if key not in there.units]
        self._outgoing += [(held.file, text) for text in (result.top, *new)]
        self._share_file(name, held, result.text or None, theirs)

    def _without_private_lines(self, file: str, ledger: Content) -> Content:
        """Another clone shares its captured text. What we say of our own stays here."""
        about = {
            u: filenames.folded(str(json_object(u.text).get("file"))) for u in ledger.units.values()
        }
        return Content(file, joined("", [u for u in about if about[u] in self._theirs]))

    def _share_file(
        self, name: str, held: FileWithCopies, text: str | None, theirs: str | None
    ) -> None:
        if text != theirs:
            self.changes[self._there(name)] = None if text is None else as_bytes(text)
        if held.data is not None and text is not None:
            self._hashes[held.file] = short_hash(held.data)

    def _send_lists(self) -> None:
        counts = {
            place: count
            for place, count in self._merger.removals.counts.items()
            if place in self._tree.counts
            or place[0] in self._theirs
            or shared_files.is_shared(place[0], share_captured=self._share)
        }
        if counts != self._tree.counts:
            self.changes[REMOVALS_FILE] = tombstones.render(counts).encode()
        numbered = {**self._tree.numbered, **self._referee.standing}
        standing = {name: version for name, version in numbered.items() if version}
        if standing != self._tree.numbered:
            self.changes[VERSIONS_FILE] = versions.render(standing).encode()

    def _mention(self, note: str) -> None:
        if note not in self._report.notes:
            self._report.notes.append(note)


def _respelled(file: str, spellings: dict[str, str]) -> str:
    agent, slash, rest = file.partition("/")
    return spellings.get(names.fold(agent), agent) + slash + rest if slash else file


def _count_whole(movement: Movement, file: str, text: str | None) -> None:
    folder, _, name = file.rpartition("/")
    movement.files.append(file)
    if name == ORDERS:
        movement.orders[folder or names.EVERYONE] = (text or "").strip("\n")
    elif name == CONTEXT:
        movement.context.append(folder)
    elif holds_findings(name):
        movement.findings += text is not None
        movement.removed += text is None


def _count_units(movement: Movement, file: str, had: set[str], result: Content) -> None:
    added, removed = len(result.units.keys() - had), len(had - result.units.keys())
    movement.files += [file] * bool(added or removed)
    if filenames.kind(file) == filenames.LINES:
        movement.ledger_lines += added
    elif file.rpartition("/")[2] not in HISTORIES.values():
        movement.findings += added
        movement.removed += removed
