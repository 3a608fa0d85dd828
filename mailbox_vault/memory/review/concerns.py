"""The concerns that `mailbox review` lists, and how each kind is found."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta
from typing import Any

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.names import EVERYONE
from mailbox_vault.core.text import counted
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import compose
from mailbox_vault.memory.block.select import context_day, gather, mailboxes_loading
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.filenames import agent_of
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.work_tree import MOVED
from mailbox_vault.memory.review.duplicates import CONTRADICTION, DUPLICATE, most_alike
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store import newest, results
from mailbox_vault.memory.store.hand_offs import SavedContext
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.memory.store.snapshot import Snapshot

_CHANGED = "changed"
_PIN = "pin"
_OLD_CONTEXT = "hand-off"
_LESSON = "lesson"
_RECALLED = "recalled"
_MOST_PRESSING_FIRST = (CONTRADICTION, _CHANGED, _PIN, DUPLICATE, _OLD_CONTEXT, _LESSON, _RECALLED)

_MOST_COMPARED = 1000
_OLD_CONTEXT_DAYS = 14
_FEWEST_RECALLS = 3

# The message and the remedy for each kind that is about findings.
_ADVICE = {
    CONTRADICTION: (
        "These seem to contradict each other.",
        "Check which is true, and for the other: mailbox retract ID WHY",
    ),
    _CHANGED: (
        "The code that it names has changed.",
        "Say what holds now: mailbox write AGENT SUBJECT BODY --supersedes ID. Or retract it.",
    ),
    _PIN: (
        "There is no room for this pin in the block.",
        "Unpin it, or another that matters less: mailbox unpin ID",
    ),
    DUPLICATE: (
        "These say nearly the same.",
        "If one adds nothing: mailbox retract ID repeated by OTHER_ID",
    ),
    _LESSON: (
        "This lesson keeps coming up, but only this machine has it.",
        "To share it with the team: mailbox keep ID. If it is wrong, retract it.",
    ),
    _RECALLED: (
        "This is told often, but was never saved as a finding.",
        "If it is still true: mailbox keep ID. If not, retract it.",
    ),
}


@frozen(kw_only=True)
class Concern:
    """Something that `review` found."""

    kind: str
    """`contradiction`, `changed`, `pin`, `duplicate`, `hand-off`, `lesson` or `recalled`."""
    agent: str
    message: str
    remedy: str
    findings: tuple[Finding, ...]
    """Of a pair, the older one first."""

    def to_json(self) -> dict[str, Any]:
        """The concern as `--json` prints it."""
        return vars(self) | {"findings": [finding.to_json() for finding in self.findings]}


def review(
    snapshot: Snapshot,
    agent: str | None,
    recalled: Mapping[tuple[str, str], int],
    notify: Callable[[str], None],
) -> list[Concern]:
    """List the concerns about one mailbox or about all, the most pressing kinds first.

    `recalled` says how often agents were told each finding or part, by its id and file.
    """
    if agent is None:
        mailboxes = all_mailboxes(snapshot.location)
    else:
        mailboxes = [snapshot.mailbox(agent).require()]
    written = [record for mailbox in mailboxes for record in _written(snapshot, mailbox)]
    written.sort(key=Record.order, reverse=True)
    if len(written) > _MOST_COMPARED:
        notify(f"only the newest {_MOST_COMPARED:,} findings were compared with all the others.")

    concerns = list(_alike_pairs(snapshot, written[:_MOST_COMPARED]))
    concerns += _changed_code(snapshot, written)
    # By id, because a pin for all may be left out of many blocks.
    pins = {pin.id: pin for mailbox in mailboxes for pin in _pins_left_out(snapshot, mailbox)}
    concerns += [_concern(snapshot, _PIN, pin) for pin in pins.values()]
    for mailbox in mailboxes:
        concerns += _old_context(snapshot, mailbox)
        concerns += _lessons_to_share(snapshot, mailbox, recalled)
        concerns += _often_recalled(snapshot, mailbox, recalled)
    return sorted(concerns, key=lambda concern: _MOST_PRESSING_FIRST.index(concern.kind))


def mention_crowded_pins(snapshot: Snapshot, agent: str, notify: Callable[[str], None]) -> None:
    """After a pin, say so if a block that it goes into has no room for all its pins."""
    for mailbox in mailboxes_loading(snapshot.mailbox(agent)):
        left_out = compose(gather(snapshot, mailbox.name)).pins_left_out
        if left_out:
            notify(
                f"it is pinned, but the block of {mailbox.name} is full and leaves out "
                f"{counted(left_out, 'pin')}. See which: mailbox review {shell_word(mailbox.name)}"
            )
            return


def _written(snapshot: Snapshot, mailbox: Mailbox) -> Iterator[Record]:
    """The mailbox's written findings that stand, each without its withdrawn parts."""
    for record in snapshot.written(mailbox):
        if record.is_captured() or snapshot.is_withdrawn(record):
            continue
        standing = snapshot.standing(record)
        if standing:
            yield standing


def _concern(snapshot: Snapshot, kind: str, *records: Record) -> Concern:
    message, remedy = _ADVICE[kind]
    findings = tuple(results.finding(snapshot, record) for record in records)
    return Concern(
        kind=kind, agent=records[-1].agent, message=message, remedy=remedy, findings=findings
    )


def _alike_pairs(snapshot: Snapshot, records: list[Record]) -> Iterator[Concern]:
    """Contradictions and duplicates: one pair a finding, so that ten alike do not make 45."""
    finder = Finder(snapshot)
    listed: set[tuple[str, str]] = set()
    for record in records:
        first_of_kind: dict[str | None, Record] = {}
        for other, relation in most_alike(finder, record):
            if (other.id, record.id) not in listed:
                first_of_kind.setdefault(relation, other)
        kind = CONTRADICTION if CONTRADICTION in first_of_kind else DUPLICATE
        if kind in first_of_kind:
            other = first_of_kind[kind]
            listed.add((record.id, other.id))
            yield _concern(snapshot, kind, *sorted([record, other], key=Record.order))


def _changed_code(snapshot: Snapshot, records: list[Record]) -> Iterator[Concern]:
    for record in records:
        if any(change.state != MOVED for change in snapshot.changes(record)):
            yield _concern(snapshot, _CHANGED, record)


def _pins_left_out(snapshot: Snapshot, mailbox: Mailbox) -> Iterator[Record]:
    block = compose(gather(snapshot, mailbox.name))
    if not block.pins_left_out:
        return
    shown = {row.id for row in block.rows if row.kind == rows.PINS}
    pins = snapshot.pins(mailbox) + snapshot.pins(snapshot.mailbox(EVERYONE))
    for key, file in dict.fromkeys(pins):
        record = snapshot.find(key, file)
        standing = snapshot.standing(record) if record else None
        if standing and standing.id not in shown:
            yield standing


def _old_context(snapshot: Snapshot, mailbox: Mailbox) -> Iterator[Concern]:
    """A concern if the mailbox's saved context has not been replaced for a long time."""
    saved = SavedContext(snapshot, mailbox)
    if not saved.own.strip():
        return
    day = context_day(snapshot, mailbox, saved)
    oldest_fresh_day = date.today() - timedelta(days=_OLD_CONTEXT_DAYS)
    if day and day < oldest_fresh_day.isoformat():
        yield Concern(
            kind=_OLD_CONTEXT,
            agent=mailbox.name,
            message=f"Each run of {mailbox.name} still starts with the hand-off of {day}.",
            remedy=f"Say where the work stands: mailbox context {shell_word(mailbox.name)} TEXT",
            findings=(),
        )


def _lessons_to_share(
    snapshot: Snapshot, mailbox: Mailbox, recalled: Mapping[tuple[str, str], int]
) -> Iterator[Concern]:
    """The lessons that have matched several times, and the rules that the user has said again."""

    def uses(lesson: Record) -> int:
        repeats = lessons.times_restated(lesson) if lessons.is_rule(lesson) else 0
        return recalled.get((lesson.id, lesson.file), 0) + _FEWEST_RECALLS * repeats

    for lesson in sorted(newest.lessons(mailbox, snapshot), key=uses, reverse=True):
        if uses(lesson) >= _FEWEST_RECALLS and not snapshot.is_withdrawn(lesson):
            yield _concern(snapshot, _LESSON, lesson)


def _often_recalled(
    snapshot: Snapshot, mailbox: Mailbox, recalled: Mapping[tuple[str, str], int]
) -> Iterator[Concern]:
    """The captured text that agents are told often, the most often first."""
    most_first = sorted(recalled.items(), key=lambda item: item[1], reverse=True)
    for (record_id, file), count in most_first:
        if count < _FEWEST_RECALLS or not mailbox.owns(agent_of(file)):
            continue
        record = snapshot.find(record_id, file)
        if not record or not record.is_captured() or record.is_lesson():
            continue
        if not snapshot.is_withdrawn(record):
            yield _concern(snapshot, _RECALLED, record)
