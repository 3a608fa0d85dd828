"""What needs a look, with the buttons to deal with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from starlette.responses import Response

from mailbox_vault.memory.review.concerns import Concern
from mailbox_vault.memory.review.dismissals import Dismissals
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.server.dashboard.visit import Visit

_PAGE_SIZE = 20


class _OpenConcern(NamedTuple):
    concern: Concern
    findings: list[Finding]
    """As they are at this request, and not as the review saw them."""


def page(visit: Visit) -> Response:
    agent = visit.query_param("agent")
    kind = visit.query_param("show")
    start = visit.query_number("start", default=0)
    reviewer = visit.state.reviewer
    reviewer.start_if_due(only_after_a_change=visit.is_refresh)
    review = reviewer.last

    of_agent = []
    if review:
        of_agent = [concern for concern in review.concerns if _is_about(concern, agent)]
    of_kind = [concern for concern in of_agent if not kind or concern.kind == kind]
    still_open = list(islice(_still_open(visit, of_kind[start:]), _PAGE_SIZE + 1))
    next_start = None
    if len(still_open) > _PAGE_SIZE:
        next_start = of_kind.index(still_open[_PAGE_SIZE].concern)
    return visit.render(
        "review.html",
        review=review,
        is_looking=reviewer.is_busy,
        who=agent,
        kind=kind,
        agents=visit.mailbox_names(),
        counts=Counter(concern.kind for concern in of_agent),
        concerns=still_open[:_PAGE_SIZE],
        start=start,
        next_start=next_start,
    )


def dismiss(visit: Visit) -> Response:
    visit.vault._dismiss(visit.form_field("ids").split(), visit.form_field("kind"))
    return visit.redirect(visit.return_address("/ui/review"), "Dismissed: it is right as it is.")


def _is_about(concern: Concern, agent: str) -> bool:
    """Whether it is about this agent or one of its findings. With no agent, every one counts."""
    if not agent or concern.agent == agent:
        return True
    return any(finding.agent == agent for finding in concern.findings)


def _still_open(visit: Visit, concerns: list[Concern]) -> Iterator[_OpenConcern]:
    """The concerns that nobody has dealt with since the review."""
    dismissed = Dismissals(visit.snapshot)
    for concern in concerns:
        records = visit.find_records((finding.id, finding.file) for finding in concern.findings)
        if records and dismissed.has(concern.kind, *records):
            continue
        if not records and dismissed.has_id(concern.kind, concern.ids[0]):
            continue
        findings = _reread_unchanged(visit, concern)
        if findings is None:
            continue
        if concern.kind == "pin" and not findings[0].pinned:
            continue
        yield _OpenConcern(concern, findings)


def _reread_unchanged(visit: Visit, concern: Concern) -> list[Finding] | None:
    """Read a concern's findings again. None if one of them is gone, withdrawn or edited."""
    findings = []
    for reviewed in concern.findings:
        snapshot = visit.snapshot.user if reviewed.user else visit.snapshot
        if not snapshot:
            return None
        record = snapshot.find(reviewed.id, reviewed.file)
        if not record:
            return None
        finding = visit.finding(record)
        if finding.status != "current" or finding.body != reviewed.body:
            return None
        findings.append(finding)
    return findings
