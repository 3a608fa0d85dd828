"""What needs a look, with the buttons to deal with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from starlette.responses import Response

from mailbox_vault.memory.review.concerns import Concern
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.server.dashboard.request import Visit

_PAGE = 20


def page(visit: Visit) -> Response:
    who, kind, start = visit.asked("agent"), visit.asked("show"), visit.number("start", 0)
    reviewer = visit.state.reviewer
    if not visit.is_refresh or not reviewer.last:
        reviewer.begin()
    review = reviewer.last
    own = [c for c in review.concerns if _is_about(c, who)] if review else []
    chosen = [concern for concern in own if kind in ("", concern.kind)]
    shown = list(islice(_still_open(visit, chosen[start:]), _PAGE + 1))
    return visit.page(
        "review.html",
        review=review,
        is_looking=reviewer.is_busy,
        who=who,
        kind=kind,
        agents=visit.mailbox_names(),
        counts=Counter(concern.kind for concern in own),
        concerns=shown[:_PAGE],
        start=start,
        following=chosen.index(shown[_PAGE][0]) if shown[_PAGE:] else None,
    )


def _is_about(concern: Concern, who: str) -> bool:
    return who in ("", concern.agent, *(finding.agent for finding in concern.findings))


def _still_open(visit: Visit, concerns: list[Concern]) -> Iterator[tuple[Concern, list[Finding]]]:
    """Those that nobody has dealt with since the review, with their findings as they are now."""
    for concern in concerns:
        vaults = (visit.snapshot.user if x.user else visit.snapshot for x in concern.findings)
        pairs = zip(vaults, concern.findings, strict=True)
        records = (vault and vault.find(x.id, x.file) for vault, x in pairs)
        now = [visit.finding(record) for record in records if record]
        is_same = [(x.status, x.body) for x in now] == [
            ("current", x.body) for x in concern.findings
        ]
        if is_same and (concern.kind != "pin" or now[0].pinned):
            yield concern, now
