"""The routes. Pages only read; a change is a POST that ends in a redirect."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from mailbox_vault.core import limits
from mailbox_vault.core.errors import MailboxError, failure
from mailbox_vault.core.location import Location
from mailbox_vault.server.dashboard import (
    agent_page,
    document_pages,
    finding_pages,
    mail_forms,
    mail_pages,
    memory_page,
    review_page,
    run_pages,
    team_page,
)
from mailbox_vault.server.dashboard.access import CookieGate
from mailbox_vault.server.dashboard.refusals import error_page
from mailbox_vault.server.dashboard.rendering import compile_templates, problem_page
from mailbox_vault.server.dashboard.visit import DashboardState, Visit

View = Callable[[Visit], Response]

PAGES: dict[str, View] = {
    "/ui": team_page.page,
    "/ui/agents/{name:path}": agent_page.page,
    "/ui/edit/{document}/{name:path}": document_pages.form,
    "/ui/findings/{id}": finding_pages.page,
    "/ui/findings/{id}/correct": finding_pages.correction_form,
    "/ui/search": memory_page.page,
    "/ui/runs": run_pages.recent_runs,
    "/ui/runs/{key}": run_pages.one_run,
    "/ui/review": review_page.page,
    "/ui/mail": mail_pages.threads,
    "/ui/mail/new": mail_pages.compose,
    "/ui/mail/{id}": mail_pages.thread,
    "/ui/mail/{id}/attachments/{number}": mail_pages.attachment,
}
_ACTIONS: dict[str, View] = {
    "/ui/findings/{id}/pin": finding_pages.pin,
    "/ui/findings/{id}/unpin": finding_pages.unpin,
    "/ui/findings/{id}/retract": finding_pages.retract,
    "/ui/findings/{id}/undo": finding_pages.undo,
    "/ui/findings/{id}/correct": finding_pages.correct,
    "/ui/findings/{id}/keep": finding_pages.keep,
    "/ui/findings/{id}/order": finding_pages.make_order,
    "/ui/findings/{id}/confirm": finding_pages.confirm,
    "/ui/findings/{id}/forget": finding_pages.forget,
    "/ui/edit/{document}/{name:path}": document_pages.save,
    "/ui/preview/{document}/{name:path}": document_pages.preview,
    "/ui/review/dismiss": review_page.dismiss,
    "/ui/mail/new": mail_forms.send,
    "/ui/mail/ack": mail_forms.ack_ticked,
    "/ui/mail/{id}": mail_forms.reply,
    "/ui/mail/{id}/ack": mail_forms.ack,
    "/ui/mail/{id}/chase": mail_forms.chase,
    "/ui/mail/{id}/withdraw": mail_forms.withdraw,
}
# Room for a text that is over the vault's limit, so that it comes back in its form.
_MAX_FIELD_BYTES = 8 * limits.TEXT_BYTES


def create_app(location: Location, token: str, caller: str | None) -> ASGIApp:
    """The app for `/ui` and below, for whoever has `token`. Changes are made as `caller`."""
    compile_templates()
    state = DashboardState(location, caller)
    routes = [
        *(_route(state, path, view, "GET") for path, view in PAGES.items()),
        *(_route(state, path, view, "POST") for path, view in _ACTIONS.items()),
        Mount("/ui/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    pages = Starlette(routes=routes, exception_handlers={HTTPException: _http_error_page})
    return CookieGate(pages, token)


def _route(state: DashboardState, path: str, view: View, method: str) -> Route:
    async def endpoint(request: Request) -> Response:
        async with request.form(max_part_size=_MAX_FIELD_BYTES) as form:
            return await run_in_threadpool(_run_view, view, Visit(state, request, form))

    return Route(path, endpoint, methods=[method])


def _run_view(view: View, visit: Visit) -> Response:
    try:
        return view(visit)
    except MailboxError as error:
        return error_page(visit, error)
    except OSError as error:
        return error_page(visit, failure(error))


def _http_error_page(request: Request, error: Exception) -> Response:
    """The page for a request that Starlette refuses before any view sees it."""
    assert isinstance(error, HTTPException)
    if error.status_code in (404, 405):
        return problem_page(error.status_code, "Not found", "There is no page at this address.")
    return problem_page(error.status_code, "That did not work", error.detail)
