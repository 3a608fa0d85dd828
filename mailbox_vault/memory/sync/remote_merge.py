"""One merge of this clone's memory with the remote's tree, and the changes to push afterwards."""

from __future__ import annotations

import time
from collections.abc import Iterable

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError, MailboxError, SecretError
from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.private import has_private_passage
from mailbox_vault.core.secrets import find_secrets
from mailbox_vault.memory.backup import listing, tombstones, versions
from mailbox_vault.memory.backup.eraser import Erasure
from mailbox_vault.memory.backup.file_with_copies import FileWithCopies
from mailbox_vault.memory.backup.merge import Merger
from mailbox_vault.memory.backup.units import Content, are_alike
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.cutting import fingerprint_of
from mailbox_vault.memory.formats.filenames import agent_of, folded, history_of, is_captured, kind
from mailbox_vault.memory.formats.fingerprints import id_of, is_fingerprint
from mailbox_vault.memory.store.forgotten import FOR_GOOD
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.sync import shared_files
from mailbox_vault.memory.sync.last_sync import LastSync
from mailbox_vault.memory.sync.outgoing import Outgoing
from mailbox_vault.memory.sync.remote import REMOVALS_FILE, VERSIONS_FILE, Tree
from mailbox_vault.memory.sync.report import Movement, Synced
from mailbox_vault.memory.sync.rival_versions import VersionResolver
from mailbox_vault.memory.sync.signing import sign_both

_PERSONAL_CONTEXT = f"{names.LEAD}/{filenames.CONTEXT}"


class RemoteMerge:
    """Two clones may spell an agent differently.

    So a `name` here is a file's folded name, and a `file` is spelled as one side has it.
    """

    def __init__(self, merger: Merger, tree: Tree, report: Synced) -> None:
        self._merger = merger
        self._tree = tree
        self._report = report
        self._objects = merger.objects
        self._location = merger.location
        self._their_files = {folded(file): file for file in tree.blobs if kind(file)}
        self._outgoing = Outgoing(self._location, self._their_files, self._their_text)
        self._our_files = self._list_own_files()
        self._our_agents = _by_folded_name(names.agent_folders(self._location.root))
        self._their_agents = _by_folded_name(map(agent_of, tree.blobs))
        self._resolver = VersionResolver(merger, report.notes)
        self._hashes: dict[str, str] = {}
        self._unmerged: set[str] = set()
        self._new_texts: list[tuple[str, str]] = []
        """Each text that the remote does not have yet, after its file."""
        self._started = time.time_ns()
        self.last_sync = LastSync(self._location)
        self.changes: dict[str, bytes | None] = {}
        """What to push: each file's new content, or None to delete it."""
        self.sent = Movement()
        self._has_forgotten = False
        """Whether another clone has removed text for good since the last sync."""

    def merge(self) -> None:
        self._forget_edited_reports()
        with_other_removals = self._take_removals()
        due = [
            name
            for name in self._our_files | self._their_files
            if name in with_other_removals or not self._is_in_step(name)
        ]
        self._objects.load([*map(self._blob, due), *map(self.last_sync.blobs.get, due)])
        # Whole files first, because a rival goes into a history or into a file of its own.
        whole = {name for name in due if kind(self._our_file(name)) == filenames.WHOLE}
        waiting = sorted(whole)
        while waiting:
            rival_file = self._merge_whole(waiting.pop(0))
            if rival_file:
                self._our_files[folded(rival_file)] = rival_file
                waiting.append(folded(rival_file))
        histories = {history_of(name) for name in whole if filenames.is_document(name)}
        of_units = (set(due) | histories) - whole
        # Ledgers before findings, so that none is ever here without its retraction.
        for name in sorted(of_units, key=lambda name: (kind(name) != filenames.LINES, name)):
            self._merge_units(name)
        for file in sorted(self._outgoing.with_private):
            self._mention(f"What has a private passage in {file} stays here. Edit it out to share.")
        self._resolver.save()
        self._merger.removals.save()
        self._send_removals()
        self._send_versions()

    def needs_sweep(self) -> bool:
        """Whether files that were not merged may hold what was removed for good."""
        return self._has_forgotten or not self._merger.eraser.forgotten.is_swept(self._location)

    def erasures(self) -> list[Erasure]:
        """The findings that the merge has taken forgotten words from."""
        return self._merger.eraser.erasures

    def refuse_secrets(self, location: Location) -> None:
        """Stop at a secret, or at a private passage in the edit of something that is shared.

        The error names the file in `location`, of which a dry run has merged a copy.
        """
        for file, text in self._new_texts:
            if has_private_passage(text):
                raise InvalidError(
                    f"{location.path(file)} holds a private passage, so nothing was sent. "
                    "Edit it out of that file, then sync again."
                )
            if secrets := find_secrets(text):
                raise SecretError(
                    f"{location.path(file)} holds a secret ({secrets[0].kind}), so nothing "
                    "was sent. Edit it out of that file, then sync again."
                )

    def save_last_sync(self, *, pushed: bool) -> None:
        """Remember what the remote has now, which depends on whether `changes` were pushed."""
        last = self.last_sync
        last.blobs = {
            name: self._tree.blobs[file]
            for name, file in self._their_files.items()
            if name not in self._unmerged
        }
        last.hashes = dict(self._hashes)
        last.time = self._started
        if pushed:
            last.has_pushed = True
        for file, data in self.changes.items():
            if not kind(file):
                continue
            name = folded(file)
            if not pushed:
                last.hashes[self._our_file(name)] = ""
            elif data is None:
                del last.blobs[name]
            else:
                last.blobs[name] = self._objects.blob_id(data)
        last.save()

    def _list_own_files(self) -> dict[str, str]:
        found: dict[str, str] = {}
        known_there = {*self._their_files, *(name for name, _ in self._tree.counts)}
        needs_captured = self._outgoing.shares_captured or any(map(is_captured, known_there))
        for file in listing.every_file(self._location, captured=needs_captured):
            if filenames.is_learned(file):
                continue
            name = folded(file)
            is_removed_there = name in known_there and is_captured(name)
            if name in self._their_files or is_removed_there or self._has_text_to_send(file):
                if name in found:
                    raise MailboxError(
                        f"{found[name]} and {file} are the same file on macOS and Windows, so "
                        f"nothing was changed. Join them with: mailbox rename "
                        f"{agent_of(file)} {agent_of(found[name])}"
                    )
                found[name] = file
            elif not shared_files.is_exchanged(file) and filenames.is_memory(file):
                self._mention(f"{file} stays in this clone: not every system allows its name.")
        return found

    def _has_text_to_send(self, file: str) -> bool:
        """Whether to merge a file that the remote lacks. Entries are sorted out after that."""
        if kind(file) == filenames.LINES:  # which may withdraw what another file has shared
            return shared_files.is_exchanged(file)
        if not self._outgoing.may_send_from(file):
            return False
        if kind(file) != filenames.WHOLE:
            return True
        held = self._merger.with_copies(file)
        texts = [held.text(), *held.copied_texts()]
        return all(self._outgoing.text_to_send(file, text) for text in texts if text)

    def _forget_edited_reports(self) -> None:
        """Where one side has forgotten a report, forget the other side's edit of it too."""
        removals = self._merger.removals
        reader = Reader(self._location)
        only_theirs = self._tree.counts.keys() - removals.counts.keys()
        only_ours = removals.counts.keys() - self._tree.counts.keys()
        for name, key in only_theirs | only_ours:
            if kind(name) != filenames.WHOLE or not is_fingerprint(key):
                continue
            file = self._our_file(name)
            base_text = self._objects.text(self.last_sync.blobs.get(name))
            if (name, key) in only_ours:
                text = self._their_text(name)
            else:
                text = self._merger.with_copies(file).text()
            # A report's id is its path, so only its likeness tells an edit from a new report.
            if base_text and text and text != base_text and are_alike(base_text, text):
                edits = [r for r in reader.parse(file, text) if r.id == id_of(key)]
                removals.remove_for_good(file, map(fingerprint_of, edits))

    def _take_removals(self) -> set[str]:
        """Take in the remote's removals, and give the names for which the two lists differed."""
        removals = self._merger.removals
        differing = {name for (name, _), _ in removals.counts.items() ^ self._tree.counts.items()}
        self._has_forgotten = any(
            count == FOR_GOOD and removals.counts.get(place) != count
            for place, count in self._tree.counts.items()
        )
        removals.merge(self._tree.counts)
        # A version's removal is saved only once its file has gone; see `VersionResolver`.
        removals.save(lambda name, _: kind(name) != filenames.WHOLE)
        return differing

    def _is_in_step(self, name: str) -> bool:
        """Whether the vault, its copy and the remote have the same file. If so, note its hash."""
        held = self._merger.with_copies(self._our_file(name))
        if held.data is None or not held.matches_copy():
            return False
        if self._resolver.synced.get(name) != self._tree.numbered.get(name):
            return False
        if self._objects.blob_id(held.data) != self._blob(name):
            return False
        self._hashes[held.file] = short_hash(held.data)
        return True

    def _merge_whole(self, name: str) -> str | None:
        """Merge a file that is replaced whole. Gives the file that a rival went into, if any."""
        held = self._unless_linked(name)
        if not held:
            return None
        theirs = self._objects.text(self._blob(name))
        history = self._blob(history_of(name)) if filenames.is_document(name) else None
        if name == _PERSONAL_CONTEXT and theirs and self._tree.commit:
            their_history = self._objects.text(history) or ""
            if sign_both(self._merger, held, theirs, their_history, self._tree.commit):
                self._resolver.not_rivals.add(held.file)
        before, text, rival_file = self._resolver.resolve(
            held,
            theirs,
            self._tree.numbered.get(name),
            lambda: self._objects.text(history) or "",
            self._base_of(name, theirs),
        )
        if text != before:
            _count_whole(self._report.received, held.file, text)
        if text != theirs:
            _count_whole(self.sent, held.file, text)
            if text:
                self._new_texts.append((held.file, text))
        self._send_file(name, held, text, theirs)
        return rival_file

    def _base_of(self, name: str, theirs: str | None) -> str | None:
        """The remote's text at the last sync, unless its orders do not descend from that.

        They may not if the ref was begun anew, or is another remote's.
        """
        base = self._objects.text(self.last_sync.blobs.get(name))
        if not (name.endswith(filenames.ORDERS) and base and theirs and self._tree.commit):
            return base
        if base == theirs or self._objects.first_commit_with(base, self._tree.commit):
            return base
        return None

    def _merge_units(self, name: str) -> None:
        held = self._unless_linked(name)
        if not held:
            return
        their_text = self._objects.text(self._blob(name))
        base_text = self._objects.text(self.last_sync.blobs.get(name))
        united = self._merger.unite(held, their_text, base_text)
        if not united:
            self._unmerged.add(name)
            self._mention(f"{held.file} has tangled conflict markers. Edit it, then sync again.")
            return
        result, own_keys, theirs = united
        _count_units(self._report.received, own_keys, result)
        to_send = self._outgoing.text_to_send(held.file, result.text) or ""
        if to_send != result.text:
            result = Content(held.file, to_send)
        _count_units(self.sent, set(theirs.units), result)
        self._new_texts.append((held.file, result.top))
        self._new_texts += [(held.file, unit.words) for unit in theirs.new_units(result)]
        self._send_file(name, held, result.text or None, their_text)

    def _unless_linked(self, name: str) -> FileWithCopies | None:
        held = self._merger.with_copies(self._our_file(name))
        if not held.is_linked():
            return held
        self._unmerged.add(name)
        self._mention(f"{held.file} is behind a link, so it is not synced.")
        return None

    def _send_file(
        self, name: str, held: FileWithCopies, text: str | None, theirs: str | None
    ) -> None:
        if text != theirs:
            self.changes[self._their_file(name)] = None if text is None else as_bytes(text)
        if held.data is not None and text is not None:
            self._hashes[held.file] = short_hash(held.data)

    def _send_removals(self) -> None:
        counts = {}
        for (name, key), count in self._merger.removals.counts.items():
            is_known_there = (name, key) in self._tree.counts or name in self._their_files
            if is_known_there or self._outgoing.may_send_from(name):
                counts[name, key] = count
        if counts != self._tree.counts:
            self.changes[REMOVALS_FILE] = tombstones.render(counts).encode()

    def _send_versions(self) -> None:
        numbered = {**self._tree.numbered, **self._resolver.standing}
        standing = {name: version for name, version in numbered.items() if version}
        if standing != self._tree.numbered:
            self.changes[VERSIONS_FILE] = versions.render(standing).encode()

    def _our_file(self, name: str) -> str:
        """The file as this clone spells it, or would."""
        if name in self._our_files:
            return self._our_files[name]
        return _respelled(self._their_files.get(name, name), self._our_agents)

    def _their_file(self, name: str) -> str:
        """The file as the remote spells it, or would."""
        if name in self._their_files:
            return self._their_files[name]
        return _respelled(self._our_file(name), self._their_agents)

    def _blob(self, name: str) -> str | None:
        """The id of the remote's content, if it has the file."""
        if name not in self._their_files:
            return None
        return self._tree.blobs[self._their_files[name]]

    def _their_text(self, file: str) -> str | None:
        return self._objects.text(self._blob(folded(file)))

    def _mention(self, note: str) -> None:
        if note not in self._report.notes:
            self._report.notes.append(note)


def _by_folded_name(agents: Iterable[str]) -> dict[str, str]:
    return {names.fold(agent): agent for agent in agents}


def _respelled(file: str, agents: dict[str, str]) -> str:
    agent, slash, rest = file.partition("/")
    if not slash:
        return file
    return f"{agents.get(names.fold(agent), agent)}/{rest}"


def _count_whole(movement: Movement, file: str, text: str | None) -> None:
    folder, _, name = file.rpartition("/")
    movement.files.append(file)
    if name == filenames.ORDERS:
        movement.orders[folder or names.EVERYONE] = (text or "").strip("\n")
    elif name == filenames.CONTEXT:
        movement.context.append(folder)
    elif filenames.holds_findings(name):
        if text is None:
            movement.removed += 1
        else:
            movement.findings += 1


def _count_units(movement: Movement, keys_before: set[str], result: Content) -> None:
    added = [unit for key, unit in result.units.items() if key not in keys_before]
    removed = len(keys_before - result.units.keys())
    if added or removed:
        movement.files.append(result.file)
    if kind(result.file) == filenames.LINES:
        movement.ledger_lines += len(added)
    elif result.file.rpartition("/")[2] not in filenames.HISTORIES.values():
        movement.findings += len(added)
        movement.removed += removed
        if added:
            movement.subjects[result.file] = [unit.words.partition("\n")[0] for unit in added]
