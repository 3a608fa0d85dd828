"""`forget`: taking words out of the vault, its safety copies and its index, for good."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mailbox_vault.core import files
from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.core.git import run_git
from mailbox_vault.core.ids import digest, short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.backup import versions
from mailbox_vault.memory.backup.eraser import Erasure
from mailbox_vault.memory.backup.forgotten_lines import without_findings
from mailbox_vault.memory.backup.rewriting import Rewriter
from mailbox_vault.memory.backup.sweep import Sweep
from mailbox_vault.memory.backup.traces import Traces
from mailbox_vault.memory.backup.units import unit_of
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.cutting import fingerprint_of, joined_spans, spans_in_body
from mailbox_vault.memory.formats.entries import json_line
from mailbox_vault.memory.formats.fingerprints import Fingerprints
from mailbox_vault.memory.formats.part_records import part_record, parts_of
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.user_words import is_part_of_an_answer
from mailbox_vault.memory.removal.selection import Selection
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.forgotten import Forgotten
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.trash import private_folder, save_in_private_folder
from mailbox_vault.memory.store.writer import Notify, Writer
from mailbox_vault.memory.sync.last_sync import LastSync, may_have_sent_captured

_MOST_PATHS_ASKED = 200


class Outcome(NamedTuple):
    """What a `forget` took from one vault's memory, or would."""

    taken: list[Record]
    """Each finding that went whole, and each stretch that was cut out of one."""
    folder: str | None
    """The private temporary folder that now holds those."""
    traces: Traces
    without_prompt: list[str]
    """The answers that stay, and have lost a prompt."""
    other_files: list[str]
    """Markers and files of fragments that were changed or deleted."""
    still_in: list[str]
    """The vault's files that hold some of the words afterwards."""
    is_in_git: bool


def forget(
    location: Location,
    select: Callable[[Snapshot], Selection],
    notify: Notify,
    *,
    dry_run: bool = False,
) -> Outcome:
    """Forget what `select` chooses under the vault's lock, wherever else its words stand too."""
    with Writer(location, notify) as writer:
        selection = select(writer.snapshot)
        rewriter = Rewriter(writer)
        sweep, forgotten = _plan(rewriter, selection)
        taken = [piece for each in sweep.traces.erasures for piece in _lost(each, forgotten)]
        _require_taken(selection, taken)
        still_in = _files_that_still_hold(rewriter, sweep)
        folder = None
        if not dry_run:
            folder = _save(taken) if taken else None
            is_recorded = not selection.expired or may_have_sent_captured(location)
            sweep.apply(may_have_sent_captured=is_recorded)
    others = [
        file
        for file in sweep.changed_files
        if file.endswith(filenames.MARKER_END) or filenames.is_leftover(file)
    ]
    is_in_git = _may_be_in_git(location, {record.file for record in taken})
    without_prompt = sorted(sweep.without_prompt)
    return Outcome(taken, folder, sweep.traces, without_prompt, others, still_in, is_in_git)


def forget_lines(location: Location, id: str) -> str:
    """Drop the ledger's lines about a finding that has gone, and give the folder that has them."""
    lines = [line for line in Snapshot(location).ledger.about(id) if line.recorded]
    if not lines:
        raise NotFoundError(f"no finding has the id {clip(one_line(id), 40)}. Try: mailbox search")
    with Writer(location) as writer:
        text = "".join(json_line(line.fields) + "\n" for line in lines)
        folder = save_in_private_folder(f"forgotten-{short_hash(text)}", filenames.LEDGER, text)
        ledger = writer.snapshot.ledger
        Rewriter(writer).change_lines(lambda line: without_findings(line, ledger, [id]))
    return folder


def _plan(rewriter: Rewriter, selection: Selection) -> tuple[Sweep, Forgotten]:
    """Add the selection to the removals, without saving them, and work out what that takes."""
    removals = rewriter.removals
    chosen = _with_their_copies(rewriter.writer.snapshot, selection.records)
    for record in chosen:
        _record_removal(rewriter, record, chosen)
    for marker in selection.markers:
        _record_whole_file(rewriter, marker)
    words = Fingerprints(map(fingerprint_of, chosen))
    expired = frozenset(
        key for record in selection.expired for key in _keys_of_versions(rewriter, record)
    )
    prompts = [Erasure(record, None) for record in chosen if is_part_of_an_answer(record)]
    sweep = Sweep(rewriter, words, selection.phrase, expired, erased=prompts)
    # A fingerprint of captured text stays here. Other clones need one of what they have too.
    forgotten = removals.forgotten()
    synced = set(filter(filenames.is_captured, LastSync(rewriter.location).blobs))
    chosen_ids = {record.whole.id for record in chosen}
    for erasure in sweep.traces.erasures:
        other = erasure.before
        is_shared = not other.is_captured() or filenames.folded(other.file) in synced
        if is_shared and other.id not in chosen_ids:
            for piece in _lost(erasure, forgotten):
                removals.remove_for_good(piece.file, [fingerprint_of(piece)])
    if removals.forgotten().keys != forgotten.keys:
        sweep = Sweep(rewriter, words, selection.phrase, expired, erased=prompts)
    return sweep, removals.forgotten()


def _with_their_copies(snapshot: Snapshot, records: list[Record]) -> list[Record]:
    """The records, with their kept copies and originals, and the earlier versions of a note."""
    found = {record.key: record for record in records}
    waiting = list(records)
    while waiting:
        for copy in _copies_of(snapshot, waiting.pop()):
            if copy.key not in found:
                found[copy.key] = copy
                waiting.append(copy)
    return list(found.values())


def _copies_of(snapshot: Snapshot, record: Record) -> Iterator[Record]:
    for line in snapshot.ledger.about(record.key):
        later = snapshot.find(*line.correction) if line.correction else None
        earlier = snapshot.find(line.id, line.file or record.file)
        if not later or not earlier:
            continue
        source = record.field("source")
        if later.is_kept() and later.field("supersedes") == line.id:
            yield from (earlier, later)
        elif source and earlier.field("source") == source and later.id == record.id:
            yield earlier


def _record_removal(rewriter: Rewriter, record: Record, chosen: list[Record]) -> None:
    """Record the words, and for a whole finding the keys by which any clone knows any version."""
    spared = _standing_corrections(rewriter.writer.snapshot, record, chosen)
    file = record.file
    if record.is_captured() and not filenames.is_captured(file):  # as version 1.0 stored it
        file = f"{record.agent}/{filenames.CAPTURED}/{file.rpartition('/')[2]}"
    rewriter.removals.remove_for_good(file, [fingerprint_of(record, except_in=spared)])
    if record.span:
        return
    if record.is_report:  # whose id is not banned, since the next report in its place gets it
        _record_whole_file(rewriter, record.file)
    else:
        units = [unit_of(record.file, version.entry) for version in _versions(rewriter, record)]
        keys = [unit.slot if unit.is_unique else unit.key for unit in units]
        rewriter.removals.remove_for_good(record.file, [digest(record.id), *keys])


def _standing_corrections(snapshot: Snapshot, record: Record, chosen: list[Record]) -> list[Record]:
    """The record's correction, if that stays. What it repeats, it states on purpose.

    A kept copy, or a note's later version, only copies a part that is being forgotten.
    """
    correction = snapshot.standing(record) if snapshot.is_withdrawn(record) else None
    if not correction or correction.id in {other.id for other in chosen}:
        return []
    if record.span and (correction.is_kept() or correction.field("source")):
        return []
    return [correction.whole]


def _record_whole_file(rewriter: Rewriter, file: str) -> None:
    synced = versions.load(rewriter.location)
    for text in rewriter.texts(file):
        rewriter.removals.remove_for_good(file, versions.keys_to_remove(synced, file, text))


def _versions(rewriter: Rewriter, record: Record) -> list[Record]:
    """The finding as the vault and each copy hold it."""
    reader = Reader(rewriter.location)
    return [
        stored
        for text in dict.fromkeys(rewriter.texts(record.file))
        for stored in reader.parse(record.file, text)
        if stored.id == record.id or stored.entry.text() == record.entry.text()
    ]


def _keys_of_versions(rewriter: Rewriter, record: Record) -> list[str]:
    return [unit_of(record.file, version.entry).key for version in _versions(rewriter, record)]


def _lost(erasure: Erasure, forgotten: Forgotten) -> list[Record]:
    """The finding if it goes whole, or else each stretch that it loses, with its part's id."""
    whole, left = erasure
    if not left:
        return [whole]
    body = well_formed(whole.entry.body)
    whole = whole.with_body(body)
    cuts = joined_spans(body, spans_in_body(forgotten.find_in(whole)))
    lost = []
    position = 0
    for number, part in enumerate(parts_of(whole), 1):
        part_start, part_end = part.span or (0, len(body))
        for start, end in cuts:
            if start < part_end and position < end:
                # A cut is known by its words, and the marks around those belong to it.
                rest = body[position:start] + body[end:part_end]
                if not any(map(str.isalpha, rest)):
                    start, end = min(start, part_start), part_end
                piece = part_record(whole, number, max(start, position), min(end, part_end), "")
                piece.id = part.id
                lost.append(piece)
        position = part_end
    return lost or [whole.with_body(whole.entry.subject)]


def _require_taken(selection: Selection, taken: list[Record]) -> None:
    ids = {record.whole.id for record in taken}
    for record in selection.records:
        if record.span and record.whole.id not in ids:
            raise InvalidError(
                f"{record.id} has no words that could be told from the rest, or its correction "
                f"repeats them all, so nothing was changed. Forget all of {record.whole.id}."
            )


def _files_that_still_hold(rewriter: Rewriter, sweep: Sweep) -> list[str]:
    """The vault's files that will have some of the words, in their text or in their name."""
    vault = rewriter.writer.vault
    found = []
    for name in sorted(os.listdir(vault.top)):
        path = vault.path(name)
        if name.startswith(".") or name == "teams":
            continue
        inside = [f"{name}/{below}" for below, _ in safety_copies.walk(path)]
        for file in [name] if os.path.isfile(path) else inside:
            text = sweep.new_text(vault, file)
            is_ledger = filenames.kind(file) == filenames.LINES  # whose reasons go afterwards
            if text and not is_ledger and sweep.traces.are_in(f"{file}\n{text}"):
                found.append(file)
    return found


def _save(taken: list[Record]) -> str:
    """Put the text into a new private folder, in files with the names that it had."""
    texts: dict[str, str] = {}
    for record in taken:
        is_entry = record.whole is record and not record.is_report
        text = record.entry.text() if is_entry else f"{record.entry.body}\n"
        name = record.file.rpartition("/")[2]
        texts[name] = f"{texts[name]}\n{text}" if name in texts else text
    folder = private_folder(f"forgotten-{taken[0].id}")
    for name, text in texts.items():
        files.write_atomically(os.path.join(folder, name), files.as_bytes(text))
    return folder


def _may_be_in_git(location: Location, changed: set[str]) -> bool:
    if not LastSync(location).blobs.keys().isdisjoint(map(filenames.folded, changed)):
        return True
    if not changed or not location.home:
        return False
    paths = ["--", *changed] if len(changed) <= _MOST_PATHS_ASKED else ["--", "."]
    commands = (["ls-files"], ["log", "--all", "-1", "--format=%H"])
    return any(run_git(location.root, "--literal-pathspecs", *git, *paths) for git in commands)
