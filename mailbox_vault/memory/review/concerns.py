"""What in the memory needs a look. Nothing here changes it."""

from __future__ import annotations

from datetime import date, timedelta

from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.names import EVERYONE
from mailbox_vault.core.text import counted, shell_word
from mailbox_vault.memory.block import rows
from mailbox_vault.memory.block.budget import compose
from mailbox_vault.memory.block.select import context_day, gather
from mailbox_vault.memory.formats.filenames import CONTEXT, agent_of
from mailbox_vault.memory.labels.labeller import MOVED
from mailbox_vault.memory.review import duplicates
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store import results
from mailbox_vault.memory.store.mailboxes import all_mailboxes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    from mailbox_vault.memory.store.mailboxes import Mailbox
    from mailbox_vault.memory.store.results import Finding
    from mailbox_vault.memory.store.snapshot import Record, Snapshot

KINDS = ("contradiction", "changed", "pin", "duplicate", "hand-off", "recalled")
MOST_COMPARED = 1000
_OLD_DAYS = 14
_OFTEN = 3
_ADVICE = {
    "contradiction": (
        "These seem to contradict each other.",
        "Check which is true, and for the other: mailbox retract ID WHY",
    ),
    "changed": (
        "The code that it names has changed.",
        "Say what holds now: mailbox write AGENT SUBJECT BODY --supersedes ID. Or retract it.",
    ),
    "pin": (
        "There is no room for this pin in the block.",
        "Unpin it, or another that matters less: mailbox unpin ID",
    ),
    "duplicate": (
        "These say nearly the same.",
        "If one adds nothing: mailbox retract ID repeated by OTHER_ID",
    ),
    "recalled": (
        "This is told often, but was never saved as a finding.",
        "If it is still true: mailbox keep ID. If not, retract it.",
    ),
}


@frozen(kw_only=True)
class Concern:
    """Something that `review` found."""

    kind: str
    """`contradiction`, `changed`, `pin`, `duplicate`, `hand-off` or `recalled`."""
    agent: str
    message: str
    remedy: str
    findings: tuple[Finding, ...]
    """Of a pair, the older one first."""

    def to_json(self) -> dict[str, Any]:
        """The same, as `--json` prints it."""
        return vars(self) | {"findings": [finding.to_json() for finding in self.findings]}


def review(
    snapshot: Snapshot,
    agent: str | None,
    recalled: Mapping[tuple[str, str], int],
    notify: Callable[[str], None],
) -> list[Concern]:
    """The most pressing kinds first. `recalled` says how often each id, in its file, was told."""
    location = snapshot.location
    mailboxes = all_mailboxes(location) if agent is None else [snapshot.mailbox(agent).require()]
    written = [
        standing
        for mailbox in mailboxes
        for record in snapshot.written(mailbox)
        if not record.is_captured() and not snapshot.is_withdrawn(record)
        if (standing := snapshot.standing(record))
    ]
    written.sort(key=lambda record: record.order(), reverse=True)
    if len(written) > MOST_COMPARED:
        notify(f"only the newest {MOST_COMPARED:,} findings were compared with all the others.")
    found = [*_pairs(snapshot, written[:MOST_COMPARED]), *_changed(snapshot, written)]
    left_out = {pin.id: pin for mailbox in mailboxes for pin in _pins_left_out(snapshot, mailbox)}
    found += (_concern(snapshot, "pin", pin) for pin in left_out.values())
    for mailbox in mailboxes:
        found += [*_hand_off(snapshot, mailbox), *_recalled(snapshot, mailbox, recalled)]
    return sorted(found, key=lambda concern: KINDS.index(concern.kind))


def mention_crowded_pins(snapshot: Snapshot, agent: str, notify: Callable[[str], None]) -> None:
    """After a pin, say so if a block that it goes into has no room for all its pins."""
    own = snapshot.mailbox(agent)
    for mailbox in [own, *(all_mailboxes(snapshot.location) if own.is_for_all() else [])]:
        if left_out := compose(gather(snapshot, mailbox.name)).pins_left_out:
            notify(
                f"it is pinned, but the block of {mailbox.name} is full and leaves out "
                f"{counted(left_out, 'pin')}. See which: mailbox review {shell_word(mailbox.name)}"
            )
            return


def _concern(snapshot: Snapshot, kind: str, *about: Record) -> Concern:
    message, remedy = _ADVICE[kind]
    findings = tuple(results.finding(snapshot, record) for record in about)
    return Concern(
        kind=kind, agent=about[-1].agent, message=message, remedy=remedy, findings=findings
    )


def _pairs(snapshot: Snapshot, records: list[Record]) -> Iterator[Concern]:
    """At most one pair for each finding, so that ten of a kind do not make forty-five."""
    finder, seen = Finder(snapshot), set()
    for record in records:
        pairs = [
            (kind, other)
            for other, kind in duplicates.alike(finder, record)
            if kind and (other.id, record.id) not in seen
        ]
        if pairs:
            kind, other = min(pairs, key=lambda pair: KINDS.index(pair[0]))
            seen.add((record.id, other.id))
            yield _concern(snapshot, kind, *sorted([record, other], key=lambda one: one.order()))


def _changed(snapshot: Snapshot, records: list[Record]) -> Iterator[Concern]:
    for record in records:
        if any(change.state != MOVED for change in snapshot.changes(record)):
            yield _concern(snapshot, "changed", record)


def _pins_left_out(snapshot: Snapshot, mailbox: Mailbox) -> Iterator[Record]:
    block = compose(gather(snapshot, mailbox.name))
    shown = {row.id for row in block.rows if row.kind == rows.PINS}
    pins = snapshot.pins(mailbox) + snapshot.pins(snapshot.mailbox(EVERYONE))
    for key, file in dict.fromkeys(pins if block.pins_left_out else []):
        record = snapshot.find(key, file)
        if record and (standing := snapshot.standing(record)) and standing.id not in shown:
            yield standing


def _hand_off(snapshot: Snapshot, mailbox: Mailbox) -> Iterator[Concern]:
    text = snapshot.document(mailbox, CONTEXT)
    day = text.strip() and context_day(snapshot, mailbox, text)
    if day and day < (date.today() - timedelta(days=_OLD_DAYS)).isoformat():
        yield Concern(
            kind="hand-off",
            agent=mailbox.name,
            message=f"Each run of {mailbox.name} still starts with the hand-off of {day}.",
            remedy=f"Say where the work stands: mailbox context {shell_word(mailbox.name)} TEXT",
            findings=(),
        )


def _recalled(
    snapshot: Snapshot, mailbox: Mailbox, recalled: Mapping[tuple[str, str], int]
) -> Iterator[Concern]:
    for (id, file), count in sorted(recalled.items(), key=lambda item: -item[1]):
        if count < _OFTEN or not mailbox.owns(agent_of(file)):
            continue
        record = snapshot.find(id, file)
        if record and record.is_captured() and not snapshot.is_withdrawn(record):
            yield _concern(snapshot, "recalled", record)
