"""Taking a finding's text out of the vault, its safety copies and its index."""

from __future__ import annotations

import re
from collections.abc import Callable

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.git import run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.backup import versions
from mailbox_vault.memory.backup.rewriting import Fields, Rewriter
from mailbox_vault.memory.backup.tombstones import Tombstones
from mailbox_vault.memory.backup.units import Content, Unit, digest, joined, unit_of
from mailbox_vault.memory.formats.entries import json_line, render_entry
from mailbox_vault.memory.formats.filenames import LEDGER, MARKER_END, folded
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record, entries_in
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.search import index
from mailbox_vault.memory.store.ledger import PIN, RETRACT, SUPERSEDE
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.trash import put_aside
from mailbox_vault.memory.store.writer import Notify, Writer
from mailbox_vault.memory.sync.last_sync import LastSync

_CUT = "cut"


def forget(location: Location, record: Record, notify: Notify) -> str:
    """Give the private temporary folder that now holds the text."""
    with Writer(location, notify) as writer:
        snapshot, rewriter = writer.snapshot, Rewriter(location)
        if not (found := snapshot.find(record.key, record.file)):
            raise NotFoundError(f"{record.id} has just changed or gone. Look it up again.")
        text = found.entry.body + "\n" if found.span or found.is_report else found.entry.text()
        folder = put_aside(f"forgotten-{found.id}", found.file, text)
        doomed = [found, *_captured_originals(snapshot, found)]
        change = _line_changer(snapshot, [each.key for each in doomed])
        # In this order, nothing that is withdrawn stands again, wherever a crash may fall.
        rewriter.change_lines(lambda line: change(line) or line)
        for each in doomed:
            (_cut_part if each.span else _take_out)(rewriter, each)
        rewriter.change_lines(change)
    index.discard(location)
    is_sent = folded(found.file) in LastSync(location).blobs
    if is_sent or (location.home and run_git(location.root, "ls-files", "--", found.file)):
        notify("git's history may still hold the text. See 'Scrub a secret' in docs/recovery.md.")
    return folder


def forget_lines(location: Location, id: str) -> str:
    """For a finding that has gone for good: drop the ledger's lines about it."""
    if not (lines := [line for line in Snapshot(location).ledger.about(id) if line.recorded]):
        raise NotFoundError(f"no finding has the id {clip(one_line(id), 40)}. Try: mailbox search")
    with Writer(location) as writer:
        text = "".join(json_line(line.fields) + "\n" for line in lines)
        folder = put_aside(f"forgotten-{short_hash(text)}", LEDGER, text)
        Rewriter(location).change_lines(_line_changer(writer.snapshot, [id]))
    return folder


def _captured_originals(snapshot: Snapshot, record: Record) -> list[Record]:
    """`keep` copies captured text, and leaves the same words behind."""
    if record.span or not record.entry.fields.get("kept"):
        return []
    lines = (line for line in snapshot.ledger.about(record.id) if line.id != record.id)
    found = (snapshot.find(line.id, line.file) for line in lines)
    return [original for original in found if original and original.is_captured()]


def _line_changer(snapshot: Snapshot, keys: list[str]) -> Callable[[Fields], Fields | None]:
    """Lines about it go. What it corrected stays withdrawn, and its own correction stays pinned."""
    end = snapshot.ledger.outcome(keys[0])
    heir = end.correction if end and end.correction and end.correction[0] not in keys else None

    def change(line: Fields) -> Fields | None:
        if line["id"] in keys or line["id"].partition(".")[0] in keys:
            is_inherited = line["op"] == PIN and line["id"] in keys and heir
            if is_inherited and heir and heir[0] in snapshot.ledger.pins:
                return line | {"v": 1, "id": heir[0], "file": heir[1]}
            return None
        if line["op"] != SUPERSEDE or line["with"] not in keys:
            return line
        if heir:
            return line | {"with": heir[0], "with_file": heir[1]}
        rest = {name: value for name, value in line.items() if not name.startswith("with")}
        return rest | {"op": RETRACT, "why": "its correction was forgotten"}

    return change


def _take_out(rewriter: Rewriter, record: Record) -> None:
    """The removal is recorded first: without it, another clone would bring the text back."""
    location, file = rewriter.location, record.file
    keys = {digest(record.id)}
    if record.is_report:
        known = versions.load(location)
        keys.update(k for text in rewriter.texts(file) for k in versions.keys(known, file, text))
    else:
        keys.update(u.slot if u.is_unique else u.key for u in _versions(rewriter, record))
    rewriter.removals.remove_for_good(file, keys)
    rewriter.removals.save()

    def without(name: str, text: str) -> str | None:
        if record.is_report:
            return None if name == file else text
        content = Content(name, text)
        left = [u for u in content.units.values() if u.slot not in keys and u.key not in keys]
        scraps = [scrap for scrap in content.scraps if f'"{record.id}"' not in scrap]
        if len(left) + len(scraps) == len(content.units) + len(content.scraps):
            return text
        torn = "".join(f"\n{scrap}\n" for scrap in scraps)
        return joined(content.top, left) + torn if left or torn else None

    rewriter.change(lambda name: _has_its_name(name, record), without)
    listed = re.compile(rf"(?m)^- \[{record.id}\] .*\n?")
    rewriter.change(lambda name: name.endswith(MARKER_END), lambda _, text: listed.sub("", text))


def _cut_part(rewriter: Rewriter, part: Record) -> None:
    """An edit. Its removal is recorded last, or a crash could take the other parts too."""
    whole, replaced = part.whole, list[str]()
    slots = {unit.slot for unit in _versions(rewriter, whole)}

    def without(name: str, text: str) -> str:
        if whole.is_report:
            return _cut(text, part) if name == part.file else text
        units, before = [], len(replaced)
        for entry in entries_in(text):
            unit = unit_of(name, entry)
            if unit.slot in slots and (body := _cut(entry.body, part)) != entry.body:
                replaced.append(unit.key)
                unit = unit._replace(text=_with_body(entry, body, whole))
            units.append(unit)
        return joined(Content(name, text).top, units) if replaced[before:] else text

    rewriter.change(lambda name: _has_its_name(name, whole), without)
    rewriter.removals.remove_for_good(part.file, [*replaced, digest(whole.id, _CUT)])
    rewriter.removals.save()


def _cut(text: str, part: Record) -> str:
    readable = well_formed(text)
    if (start := readable.find(part.entry.body)) < 0:
        return text
    if part.span and readable == part.whole.entry.body:  # the same words may stand there twice
        start = part.span[0]
    stored = text if len(text) == len(readable) else readable  # a code page's bytes stay
    before, after = stored[:start], stored[start + len(part.entry.body) :]
    return before + (after.lstrip("\n") if before[-1:] in ("", "\n") else after)


def _with_body(entry: Entry, body: str, whole: Record) -> str:
    fields = {name: value for name, value in entry.fields.items() if name not in ("v", "chars")}
    # A captured answer's subject came from its text, perhaps from this part.
    subject = subject_of(body) if whole.is_captured() else entry.subject
    return render_entry(subject, whole.time, body.rstrip(), {"id": whole.id} | fields)


def _versions(rewriter: Rewriter, record: Record) -> list[Unit]:
    """The finding as the vault and each copy hold it."""
    reader = Snapshot(rewriter.location)
    found = (r for text in rewriter.texts(record.file) for r in reader.parse(record.file, text))
    return [unit_of(record.file, r.entry) for r in found if r.id == record.id]


def _has_its_name(file: str, record: Record) -> bool:
    """In any mailbox: a copy may be from before another clone renamed the agent."""
    return file.partition("/")[2] == record.file.partition("/")[2]


class Forgotten:
    """The findings that were forgotten, whole or in part: `id in Forgotten(location)`."""

    def __init__(self, location: Location) -> None:
        self._removals = Tombstones(location)

    def __contains__(self, id: str) -> bool:
        return any(map(self._removals.has_for_good, (digest(id), digest(id, _CUT))))
