"""Runs: what each was told and when, what it left, and why it was told no more."""

from __future__ import annotations

import os

from starlette.responses import Response

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.hooks import history, why
from mailbox_vault.hooks.runs import PAST_KEPT
from mailbox_vault.install import arrivals
from mailbox_vault.memory.search.mentions import project_top
from mailbox_vault.server.dashboard.visit import Visit

_RUNS_ON_A_PAGE = 50


def recent_runs(visit: Visit) -> Response:
    agent = visit.query_param("agent")
    start = visit.query_number("start", default=0)
    runs = history.recent(visit.snapshot, _RUNS_ON_A_PAGE + 1, agent or None, offset=start)
    return visit.render(
        "runs.html",
        runs=runs[:_RUNS_ON_A_PAGE],
        start=start,
        next_start=start + _RUNS_ON_A_PAGE if runs[_RUNS_ON_A_PAGE:] else 0,
        most_kept=PAST_KEPT,
        who=agent,
        agents=visit.mailbox_names(),
    )


def one_run(visit: Visit) -> Response:
    found = history.recent(visit.snapshot, 1, keys=[visit.path_param("key")])
    if not found:
        raise NotFoundError("this run is no longer on record. What it left is in the memory.")
    run = found[0]
    prompt, file = visit.query_param("why"), visit.query_param("file")
    return visit.render(
        "run.html",
        run=run,
        left=[visit.finding(record) for record in visit.find_records(run.left)],
        prompt=prompt,
        file=file,
        explanation=_explain(visit, run, prompt, file) if prompt or file else None,
    )


def _explain(visit: Visit, run: history.PastRun, prompt: str, file: str) -> why.Explanation:
    """What the run itself has left is passed over: that would be the best match for its prompts."""
    location = visit.snapshot.location
    return why.explain(
        location,
        run.agent,
        prompt,
        [os.path.join(project_top(location), file)] if file else [],
        notes=arrivals.reasons_for_silence(location),
        agent_type=run.kind,
        without=[finding_id for finding_id, _file in run.left],
    )
