"""`forget`: taking a finding's text out of the vault, its safety copies and its index."""

from __future__ import annotations

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.git import run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.backup import versions
from mailbox_vault.memory.backup.rewriting import Fields, LineChange, Rewriter
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, Unit, digest, joined, unit_of
from mailbox_vault.memory.formats.entries import json_line, render_entry
from mailbox_vault.memory.formats.filenames import LEDGER, MARKER_END, folded
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record, entries_in
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.search import index
from mailbox_vault.memory.store.archive import without_listed_finding
from mailbox_vault.memory.store.ledger import PIN, RETRACT, SUPERSEDE
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.trash import save_in_private_folder
from mailbox_vault.memory.store.writer import Notify, Writer
from mailbox_vault.memory.sync.last_sync import LastSync


def forget(location: Location, record: Record, notify: Notify) -> str:
    """Forget a finding or a part, and give the private temporary folder that now holds its text."""
    with Writer(location, notify) as writer:
        snapshot = writer.snapshot
        rewriter = Rewriter(writer)
        found = snapshot.find(record.key, record.file)
        if not found:
            raise NotFoundError(f"{record.id} has just changed or gone. Look it up again.")
        text = found.entry.body + "\n" if found.span or found.is_report else found.entry.text()
        folder = save_in_private_folder(f"forgotten-{found.id}", found.file, text)
        forgotten = [found, *_captured_originals(snapshot, found)]
        change = _ledger_change(snapshot, [each.key for each in forgotten])
        # Lines are first only changed, and dropped last. In this order, nothing that is withdrawn
        # stands again, wherever a crash may fall.
        rewriter.change_lines(lambda line: change(line) or line)
        for each in forgotten:
            if each.span:
                _cut_part(rewriter, each)
            else:
                _take_out(rewriter, each)
        rewriter.change_lines(change)
    index.discard(location)
    if _may_be_in_git(location, found.file):
        notify("git's history may still hold the text. See 'Scrub a secret' in docs/recovery.md.")
    return folder


def forget_lines(location: Location, id: str) -> str:
    """Drop the ledger's lines about a finding that has gone, and give the folder that has them."""
    lines = [line for line in Snapshot(location).ledger.about(id) if line.recorded]
    if not lines:
        raise NotFoundError(f"no finding has the id {clip(one_line(id), 40)}. Try: mailbox search")
    with Writer(location) as writer:
        text = "".join(json_line(line.fields) + "\n" for line in lines)
        folder = save_in_private_folder(f"forgotten-{short_hash(text)}", LEDGER, text)
        Rewriter(writer).change_lines(_ledger_change(writer.snapshot, [id]))
    return folder


class Forgotten:
    """The findings that were forgotten, whole or in part: `id in Forgotten(location)`."""

    def __init__(self, location: Location) -> None:
        self._removals = Tombstones(location)

    def __contains__(self, id: str) -> bool:
        keys = (digest(id), _key_of_cut(id))
        return any(map(self._removals.is_key_removed_for_good, keys))


def _key_of_cut(id: str) -> str:
    """The key, in the list of removals, that says that a part of this finding was forgotten."""
    return digest(id, "cut")


def _may_be_in_git(location: Location, file: str) -> bool:
    if folded(file) in LastSync(location).blobs:
        return True
    return bool(location.home and run_git(location.root, "ls-files", "--", file))


def _captured_originals(snapshot: Snapshot, record: Record) -> list[Record]:
    """The captured text that `keep` copied into this finding, which has the same words."""
    if record.span or not record.is_kept():
        return []
    lines = (line for line in snapshot.ledger.about(record.id) if line.id != record.id)
    found = (snapshot.find(line.id, line.file) for line in lines)
    return [original for original in found if original and original.is_captured()]


def _ledger_change(snapshot: Snapshot, keys: list[str]) -> LineChange:
    """Make the change that takes forgotten findings out of a ledger line.

    Lines about them go. What they corrected stays withdrawn, and their own correction, the heir,
    takes over their pin.
    """
    ledger = snapshot.ledger
    outcome = ledger.outcome(keys[0])
    heir = None
    if outcome and outcome.correction_id not in keys:
        heir = outcome.correction

    def change(line: Fields) -> Fields | None:
        if heir and line["op"] == PIN and line["id"] in keys and heir[0] in ledger.pins:
            return line | {"v": 1, "id": heir[0], "file": heir[1]}
        if line["id"] in keys or line["id"].partition(".")[0] in keys:
            return None
        if line["op"] != SUPERSEDE or line["with"] not in keys:
            return line
        if heir:
            return line | {"with": heir[0], "with_file": heir[1]}
        rest = {name: value for name, value in line.items() if not name.startswith("with")}
        return rest | {"op": RETRACT, "why": "its correction was forgotten"}

    return change


def _take_out(rewriter: Rewriter, record: Record) -> None:
    """Remove a whole finding. That is recorded first, or another clone could bring it back."""
    keys = _removal_keys(rewriter, record)
    rewriter.removals.remove_for_good(record.file, keys)
    rewriter.removals.save()

    def without_finding(file: str, text: str) -> str | None:
        if record.is_report:
            return None if file == record.file else text
        content = Content(file, text)
        left = [unit for unit in content.units.values() if keys.isdisjoint((unit.slot, unit.key))]
        scraps = [scrap for scrap in content.scraps if f'"{record.id}"' not in scrap]
        if len(left) == len(content.units) and len(scraps) == len(content.scraps):
            return text
        if not left and not scraps:
            return None
        return joined(left, top=content.top, scraps=scraps)

    rewriter.change(lambda file: _may_hold(file, record), without_finding)
    rewriter.change(
        lambda file: file.endswith(MARKER_END),
        lambda _, text: without_listed_finding(text, record.id),
    )


def _removal_keys(rewriter: Rewriter, record: Record) -> set[str]:
    """The keys by which any clone knows any version of the finding."""
    keys = {digest(record.id)}
    if record.is_report:
        synced = versions.load(rewriter.location)
        for text in rewriter.texts(record.file):
            keys.update(versions.keys_to_remove(synced, record.file, text))
    else:
        for unit in _stored_versions(rewriter, record):
            keys.add(unit.slot if unit.is_unique else unit.key)
    return keys


def _cut_part(rewriter: Rewriter, part: Record) -> None:
    """Edit a part out of its finding.

    The old entry's removal is recorded last, or a crash could take the other parts too.
    """
    whole = part.whole
    slots = {unit.slot for unit in _stored_versions(rewriter, whole)}
    replaced_keys: list[str] = []

    def without_part(file: str, text: str) -> str:
        if whole.is_report:
            return _cut(text, part) if file == part.file else text
        units = []
        is_changed = False
        for entry in entries_in(text):
            unit = unit_of(file, entry)
            body = _cut(entry.body, part) if unit.slot in slots else entry.body
            if body != entry.body:
                is_changed = True
                replaced_keys.append(unit.key)
                unit = unit._replace(text=_with_body(entry, body, whole))
            units.append(unit)
        return joined(units, top=Content(file, text).top) if is_changed else text

    rewriter.change(lambda file: _may_hold(file, whole), without_part)
    rewriter.removals.remove_for_good(part.file, [*replaced_keys, _key_of_cut(whole.id)])
    rewriter.removals.save()


def _cut(text: str, part: Record) -> str:
    """The text without the part's words. The bytes of a code page stay as they are."""
    readable = well_formed(text)
    start = readable.find(part.entry.body)
    if start < 0:
        return text
    if part.span and readable == part.whole.entry.body:  # the same words may stand there twice
        start = part.span[0]
    stored = text if len(text) == len(readable) else readable
    before = stored[:start]
    after = stored[start + len(part.entry.body) :]
    if not before or before.endswith("\n"):
        after = after.lstrip("\n")
    return before + after


def _with_body(entry: Entry, body: str, whole: Record) -> str:
    """The entry's text with another body."""
    fields = {name: value for name, value in entry.fields.items() if name not in ("v", "chars")}
    # A captured answer's subject came from its text, perhaps from the part that goes.
    subject = subject_of(body) if whole.is_captured() else entry.subject
    return render_entry(subject, whole.time, body.rstrip(), {"id": whole.id} | fields)


def _stored_versions(rewriter: Rewriter, record: Record) -> list[Unit]:
    """The finding as the vault and each copy hold it."""
    snapshot = Snapshot(rewriter.location)
    return [
        unit_of(record.file, stored.entry)
        for text in rewriter.texts(record.file)
        for stored in snapshot.parse(record.file, text)
        if stored.id == record.id
    ]


def _may_hold(file: str, record: Record) -> bool:
    """Whether it is the finding's file in any mailbox: a copy may be from before a rename."""
    return file.partition("/")[2] == record.file.partition("/")[2]
