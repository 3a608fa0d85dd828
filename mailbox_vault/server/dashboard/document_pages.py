"""Editing standing orders and saved context, beside the block that the text would give."""

from __future__ import annotations

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import ConflictError, NotFoundError
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.private import without_private_passages
from mailbox_vault.server.dashboard.links import address
from mailbox_vault.server.dashboard.usage import BlockUsage
from mailbox_vault.server.dashboard.visit import Visit


class ChangedMeanwhileError(ConflictError):
    """The stored text, which is `text`, is not the one that the edit began from."""

    def __init__(self, text: str) -> None:
        super().__init__("somebody changed the text while you were editing. It now reads:")
        self.text = text
        self.version = short_hash(text)


def form(visit: Visit) -> Response:
    text = _stored_text(visit)
    reader = _previewed_agent(visit)
    return visit.render(
        "edit.html",
        agent=visit.path_param("name"),
        document=visit.path_param("document"),
        text=text,
        version=short_hash(text),
        reader=reader,
        usage=visit.block_usage(reader),
        back=_return_address(visit),
    )


def preview(visit: Visit) -> Response:
    """The block as it would be with the form's text in place of the stored one."""
    _stored_text(visit)  # refuses an address that names no document
    text = without_private_passages(visit.form_field("text"))
    agent = _previewed_agent(visit)
    if visit.path_param("document") == "context":
        block = visit.vault._block(agent, snapshot=visit.snapshot, context=text)
    elif _is_for_all(visit):
        block = visit.vault._block(agent, snapshot=visit.snapshot, shared_orders=text)
    else:
        block = visit.vault._block(agent, snapshot=visit.snapshot, orders=text)
    return visit.render("preview.html", usage=BlockUsage(block))


def save(visit: Visit) -> Response:
    agent = visit.path_param("name")
    document = visit.path_param("document")
    stored = _stored_text(visit)
    if document == "orders" and visit.form_field("clear"):
        return _clear_orders(visit, agent, stored)
    if short_hash(stored) not in (visit.form_field("seen"), visit.form_field("overwrite")):
        raise ChangedMeanwhileError(stored)
    text = visit.form_field("text")
    visit.vault._replace(agent, document, text, expected=stored, redact=visit.redact)
    return visit.redirect(_return_address(visit), f"Saved the {document} for {agent}.")


def _clear_orders(visit: Visit, agent: str, stored: str) -> Response:
    if short_hash(stored) != visit.form_field("seen"):
        raise ConflictError("the orders have changed since this page showed them. Reload the page.")
    visit.vault._clear_orders(agent, expected=stored)
    undo = f"mailbox orders {shell_word(agent)} --revert"
    notice = f"Cleared the orders for {agent}. `{undo}` brings them back."
    return visit.redirect(_return_address(visit), notice)


def _stored_text(visit: Visit) -> str:
    document = visit.path_param("document")
    if document == "orders":
        return visit.vault.orders(visit.path_param("name"))
    if document == "context":
        return visit.vault.context(visit.path_param("name"))
    raise NotFoundError("only orders and context can be edited.")


def _previewed_agent(visit: Visit) -> str:
    """Whose block shows the text. For the orders for all, the agent whose page led here."""
    if _is_for_all(visit):
        return visit.query_param("for") or names.LEAD
    return visit.path_param("name")


def _return_address(visit: Visit) -> str:
    if _is_for_all(visit) and not visit.query_param("for"):
        return "/ui"
    return address("agents", _previewed_agent(visit))


def _is_for_all(visit: Visit) -> bool:
    return names.fold(visit.path_param("name")) == names.EVERYONE
