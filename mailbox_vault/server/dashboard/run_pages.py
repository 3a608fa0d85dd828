"""Recent runs: what each was told and when, and what it left."""

from __future__ import annotations

from starlette.responses import Response

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.hooks import history
from mailbox_vault.server.dashboard.visit import Visit

_MAX_RUNS = 50


def recent_runs(visit: Visit) -> Response:
    agent = visit.query_param("agent")
    runs = history.recent(visit.snapshot, _MAX_RUNS, agent or None)
    return visit.render("runs.html", runs=runs, who=agent, agents=visit.mailbox_names())


def one_run(visit: Visit) -> Response:
    for run in history.recent(visit.snapshot, _MAX_RUNS, visit.query_param("agent") or None):
        if run.key == visit.path_param("key"):
            left = [visit.finding(record) for record in visit.find_records(run.left)]
            return visit.render("run.html", run=run, left=left)
    raise NotFoundError("this run is no longer on record. What it left is in the memory.")
