"""Storing and listing lessons, which stay on this machine unless somebody keeps them."""

from __future__ import annotations

from itertools import chain, zip_longest

from mailbox_vault.core import times
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.packages import PACKAGE
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.filenames import LEARNED, LESSONS_END, RULES
from mailbox_vault.memory.formats.records import Record, files_named_in
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.memory.store.writer import Writer


def add(writer: Writer, source: Record, claim: str, fields: dict[str, object]) -> Record:
    """Append a lesson to the mailbox of the answer that it is from, with that answer's time.

    The caller has checked the text. A lesson that is there already is given, and not added again.
    """
    name = RULES if fields.get(lessons.ALWAYS) else times.local_date(source.time) + LESSONS_END
    file = f"{writer.snapshot.mailbox(source.agent).file(LEARNED)}/{name}"
    id = id_for(source, claim)
    present = writer.snapshot.find(id, file)
    if present:
        return present
    origin: dict[str, object] = {
        "id": id,
        "by": source.agent,
        lessons.ANSWER: source.id,
        "run": source.field("run"),
        "session": source.field("session"),
    }
    if fields[lessons.KIND] != lessons.RULE:  # a wish holds on any branch, whatever the code does
        origin |= _code_fields(source, claim)
    text = render_entry(claim, source.time, "", origin | fields)
    writer.append(file, text)
    return writer.snapshot.parse(file, text)[0]


def id_for(source: Record, claim: str) -> str:
    return short_hash(LEARNED, source.id, claim)


def _code_fields(source: Record, claim: str) -> dict[str, object]:
    """The code as it was when the answer was given, so that labels show what has changed since."""
    fields: dict[str, object] = {name: source.field(name) for name in ("branch", "commit", PACKAGE)}
    files = source.entry.fields.get("files")
    if isinstance(files, dict):
        fields["files"] = files_named_in(claim, files)
    return fields


def every_lesson(snapshot: Snapshot) -> list[Record]:
    """The lessons of all mailboxes, withdrawn ones too, newest first."""
    files = [file for one in all_mailboxes(snapshot.location) for file in one.lesson_files()]
    return _newest_first(snapshot, files)


def standing_rules(snapshot: Snapshot) -> list[Record]:
    """The rules that nearly every session needs. The newest and the most restated take turns.

    A rule that was kept or corrected is given in its written form.
    """
    folders = [folder for one in all_mailboxes(snapshot.location) for folder in one.folders]
    rules = _newest_first(snapshot, [f"{folder}/{LEARNED}/{RULES}" for folder in folders])
    restated = sorted(filter(lessons.times_restated, rules), key=lessons.times_restated)
    found: dict[str, Record] = {}
    for rule in filter(None, chain.from_iterable(zip_longest(rules, reversed(restated)))):
        standing = snapshot.standing(rule)
        if standing and (standing.id == rule.id or not standing.is_lesson()):
            found.setdefault(standing.id, standing)
    return list(found.values())


def _newest_first(snapshot: Snapshot, files: list[str]) -> list[Record]:
    records = [record for file in files for record in snapshot.records(file)]
    return sorted(records, key=Record.order, reverse=True)
