"""The concerns that `mailbox review` lists, and how each kind is found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import Any

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.ids import short_hash, words_hash
from mailbox_vault.core.names import EVERYONE, fold
from mailbox_vault.core.text import counted
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import compose
from mailbox_vault.memory.block.select import context_day, gather, mailboxes_loading
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.filenames import agent_of
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.work_tree import MOVED
from mailbox_vault.memory.review import last_review
from mailbox_vault.memory.review.dismissals import CODE_CHANGED, Dismissals
from mailbox_vault.memory.review.pairs import PairFinder, written_findings
from mailbox_vault.memory.review.recall_counts import times_told
from mailbox_vault.memory.review.relation import CONTRADICTION, DUPLICATE
from mailbox_vault.memory.store import newest, results
from mailbox_vault.memory.store.hand_offs import SavedContext
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.memory.store.snapshot import Snapshot

_PIN = "pin"
_OLD_CONTEXT = "hand-off"
_LESSON = "lesson"
_RECALLED = "recalled"
_MOST_PRESSING_FIRST = (
    CONTRADICTION,
    CODE_CHANGED,
    _PIN,
    DUPLICATE,
    _OLD_CONTEXT,
    _LESSON,
    _RECALLED,
)

_MOST_COMPARED = 1000
_OLD_CONTEXT_DAYS = 14
_FEWEST_RECALLS = 3

# The message and the remedy for each kind that is about findings.
_ADVICE = {
    CONTRADICTION: (
        "These seem to contradict each other.",
        "Check which is true, and for the other: mailbox retract ID WHY",
    ),
    CODE_CHANGED: (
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
    ids: tuple[str, ...] = ()
    """What dismisses it: the ids of its findings, or for a hand-off an id of its text."""

    def to_json(self) -> dict[str, Any]:
        """The concern as `--json` prints it."""
        findings = [finding.to_json() for finding in self.findings]
        return vars(self) | {"findings": findings, "ids": list(self.ids)}


def review(snapshot: Snapshot, agent: str | None, notify: Callable[[str], None]) -> list[Concern]:
    """List the concerns about one mailbox or about all, the most pressing kinds first."""
    if agent is None:
        mailboxes = all_mailboxes(snapshot.location)
    else:
        mailboxes = [snapshot.mailbox(agent).require()]
    written = written_findings(snapshot, mailboxes)
    if len(written) > _MOST_COMPARED:
        notify(f"only the newest {_MOST_COMPARED:,} findings were compared with all the others.")

    dismissed = Dismissals(snapshot)
    pairs = PairFinder(snapshot, dismissed).one_for_each(written[:_MOST_COMPARED])
    concerns = [_pair(snapshot, kind, one, other) for kind, one, other in pairs]
    concerns += _all_but_pairs(snapshot, dismissed, mailboxes, written)
    if agent is None:
        last_review.note(snapshot.location, [_keys_of(snapshot, one) for one in concerns])
    return sorted(concerns, key=lambda concern: _MOST_PRESSING_FIRST.index(concern.kind))


def concerns_about(snapshot: Snapshot, ids: Collection[str]) -> list[Concern]:
    """The concerns that have one of these ids, with the pairs that `review` would list later."""
    mailboxes = all_mailboxes(snapshot.location)
    written = [record for record in written_findings(snapshot, mailboxes) if record.id in ids]
    dismissed = Dismissals(snapshot)
    finder = PairFinder(snapshot, dismissed)
    pairs = {}
    for record in written:
        for kind, other in finder.partners(record):
            pair = _pair(snapshot, kind, record, other)
            pairs[pair.ids] = pair
    others = _all_but_pairs(snapshot, dismissed, mailboxes, written)
    return [*pairs.values(), *(concern for concern in others if concern.ids[0] in ids)]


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


def _keys_of(snapshot: Snapshot, concern: Concern) -> list[str]:
    """How the ledger names its findings, or a hand-off."""
    records = (snapshot.find(finding.id, finding.file) for finding in concern.findings)
    return [record.key for record in records if record] or list(concern.ids)


def _concern(snapshot: Snapshot, kind: str, *records: Record) -> Concern:
    message, remedy = _ADVICE[kind]
    findings = tuple(results.finding(snapshot, record) for record in records)
    return Concern(
        kind=kind,
        agent=records[-1].agent,
        message=message,
        remedy=remedy,
        findings=findings,
        ids=tuple(record.id for record in records),
    )


def _pair(snapshot: Snapshot, kind: str, one: Record, other: Record) -> Concern:
    return _concern(snapshot, kind, *sorted([one, other], key=Record.order))


def _all_but_pairs(
    snapshot: Snapshot, dismissed: Dismissals, mailboxes: list[Mailbox], written: list[Record]
) -> list[Concern]:
    """The concerns about single findings and about hand-offs."""
    recalled = times_told(snapshot.location)
    found = [(CODE_CHANGED, record) for record in _changed_code(snapshot, written)]
    # By id, because a pin for all may be left out of many blocks.
    pins = {pin.id: pin for mailbox in mailboxes for pin in _pins_left_out(snapshot, mailbox)}
    found += [(_PIN, pin) for pin in pins.values()]
    hand_offs: list[Concern] = []
    for mailbox in mailboxes:
        hand_offs += _old_context(snapshot, dismissed, mailbox)
        found += [(_LESSON, one) for one in _lessons_to_share(snapshot, mailbox, recalled)]
        found += [(_RECALLED, one) for one in _often_recalled(snapshot, mailbox, recalled)]
    still_open = [(kind, record) for kind, record in found if not dismissed.has(kind, record)]
    return [_concern(snapshot, kind, record) for kind, record in still_open] + hand_offs


def _changed_code(snapshot: Snapshot, records: list[Record]) -> Iterator[Record]:
    for record in records:
        if any(change.state != MOVED for change in snapshot.changes(record)):
            yield record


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


def _old_context(snapshot: Snapshot, dismissed: Dismissals, mailbox: Mailbox) -> Iterator[Concern]:
    """A concern if the mailbox's saved context has not been replaced for a long time."""
    saved = SavedContext(snapshot, mailbox)
    id = short_hash(fold(mailbox.name), words_hash(saved.own))
    if not saved.own.strip() or dismissed.has_id(_OLD_CONTEXT, id):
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
            ids=(id,),
        )


def _lessons_to_share(
    snapshot: Snapshot, mailbox: Mailbox, recalled: Mapping[tuple[str, str], int]
) -> Iterator[Record]:
    """The lessons that have matched several times, and the rules that the user has said again."""

    def uses(lesson: Record) -> int:
        repeats = lessons.times_restated(lesson) if lessons.is_rule(lesson) else 0
        return recalled.get((lesson.id, lesson.file), 0) + _FEWEST_RECALLS * repeats

    for lesson in sorted(newest.lessons(mailbox, snapshot), key=uses, reverse=True):
        if uses(lesson) >= _FEWEST_RECALLS and not snapshot.is_withdrawn(lesson):
            yield lesson


def _often_recalled(
    snapshot: Snapshot, mailbox: Mailbox, recalled: Mapping[tuple[str, str], int]
) -> Iterator[Record]:
    """The captured text that agents are told often, the most often first."""
    most_first = sorted(recalled.items(), key=lambda item: item[1], reverse=True)
    for (record_id, file), count in most_first:
        if count < _FEWEST_RECALLS or not mailbox.owns(agent_of(file)):
            continue
        record = snapshot.find(record_id, file)
        if not record or not record.is_captured() or record.is_lesson():
            continue
        if not snapshot.is_withdrawn(record):
            yield record
