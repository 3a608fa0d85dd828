"""`review --dismiss`: working out which entries some ids mean, and dismissing those."""

from __future__ import annotations

from collections.abc import Sequence

from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.core.text import clip, listed, one_line
from mailbox_vault.memory.formats.filenames import CONTEXT
from mailbox_vault.memory.review import dismissals
from mailbox_vault.memory.review.concerns import Concern, concerns_about
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer

_LONGEST_ID_SHOWN = 60


def dismiss(
    snapshot: Snapshot, ids: Sequence[str], by: str, notify: Notify, *, kind: str | None = None
) -> list[Concern]:
    """Dismiss the entries that the ids mean, or with `kind` only those of that kind.

    If one of the ids is refused, nothing is dismissed.
    """
    wanted = list(dict.fromkeys(id.strip().strip("[]").lower() for id in ids))
    if not wanted:
        raise InvalidError("give the ids to dismiss. `mailbox review` lists them.")
    concerns = concerns_about(snapshot, wanted)
    if kind:
        concerns = [concern for concern in concerns if concern.kind == kind]
    chosen = _choose(concerns, wanted)
    with Writer(snapshot.location, notify) as writer:
        for concern in chosen:
            _record(writer, snapshot, concern, by)
    return chosen


def _choose(concerns: list[Concern], ids: list[str]) -> list[Concern]:
    """Each pair of which both ids are given, and the entries of the other ids by themselves.

    One id stands for its pair only if it is given alone, and can mean nothing else. Otherwise a
    mistyped or outdated command could hide a pair that nobody has looked at.
    """
    pairs = [concern for concern in concerns if len(concern.ids) > 1]
    chosen = [pair for pair in pairs if set(pair.ids).issubset(ids)]
    paired = {id for pair in chosen for id in pair.ids}
    for id in ids:
        if not any(id in concern.ids for concern in concerns):
            raise NotFoundError(
                f"the review lists nothing with the id '{clip(one_line(id), _LONGEST_ID_SHOWN)}', "
                "so nothing was dismissed. See what it lists: mailbox review"
            )
    for id in ids:
        if id in paired:
            continue
        by_itself = [concern for concern in concerns if concern.ids == (id,)]
        its_pairs = [pair for pair in pairs if id in pair.ids]
        if by_itself:
            chosen += by_itself
        elif len(ids) == 1 and len(its_pairs) == 1:
            chosen += its_pairs
        else:
            others = [other for pair in its_pairs for other in pair.ids if other != id]
            raise InvalidError(
                f"{id} is paired with {listed(others)}, so nothing was dismissed. "
                f"Give both ids of a pair: mailbox review --dismiss {id} {others[0]}"
            )
    return chosen


def _record(writer: Writer, snapshot: Snapshot, concern: Concern, by: str) -> None:
    """Write one dismissal. `snapshot` is the one in which the concern was found."""
    found = (snapshot.find(finding.id, finding.file) for finding in concern.findings)
    records = [record for record in found if record]
    if records:
        dismissals.add(writer, concern.kind, records, by)
    else:
        file = snapshot.mailbox(concern.agent).file(CONTEXT)
        dismissals.add_id(writer, concern.kind, concern.ids[0], file, by)
