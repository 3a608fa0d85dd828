"""The pages for errors. A refused form comes back with its text, the cause and the overrides."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from starlette.responses import Response

from mailbox_vault.core.errors import InvalidError, MailboxError, NotFoundError, SecretError
from mailbox_vault.mail.addresses import name_part
from mailbox_vault.mail.roster import UnknownRecipientError
from mailbox_vault.server.dashboard.document_pages import ChangedMeanwhileError
from mailbox_vault.server.dashboard.rendering import problem_page
from mailbox_vault.server.dashboard.visit import Visit


@dataclass(frozen=True)
class Override:
    """A box to tick before the form is sent again, to get past the refusal."""

    field: str
    value: str
    label: str
    is_chosen: bool


def error_page(visit: Visit, error: MailboxError) -> Response:
    if visit.request.method == "POST":
        return _refused_form(visit, error)
    status = _status_of(error)
    title = "Not found" if status == 404 else "That did not work"
    return problem_page(status, title, str(error), project=visit.state.title, me=visit.state.caller)


def _refused_form(visit: Visit, error: MailboxError) -> Response:
    overrides = list(_overrides(visit, error))
    not_repeated = {"files", *(override.field for override in overrides)}
    fields = [
        (name, value.replace("\r\n", "\n"))
        for name, value in visit.form.multi_items()
        if name not in not_repeated and isinstance(value, str)
    ]
    return visit.render(
        "refused.html",
        _status_of(error),
        message=error.problem if isinstance(error, UnknownRecipientError) else str(error),
        current=error.text if isinstance(error, ChangedMeanwhileError) else None,
        overrides=overrides,
        fields=fields,
        had_files=bool(visit.uploads()),
        back=visit.return_address("/ui"),
    )


def _overrides(visit: Visit, error: MailboxError) -> Iterator[Override]:
    """The boxes that this error calls for, and those that were ticked after an earlier one."""
    # The box holds the name that it confirms, so it does not carry over to another mistyped one.
    to = visit.form_field("to")
    is_confirmed = bool(to) and visit.form_field("new") == to
    if is_confirmed or isinstance(error, UnknownRecipientError):
        kind = "agent" if name_part(to) == to else "address"
        yield Override("new", to, f"This is a new {kind}: {to}", is_chosen=is_confirmed)
    if visit.redact or (isinstance(error, SecretError) and error.maskable):
        yield Override("redact", "1", "Mask the secrets", is_chosen=visit.redact)
    if isinstance(error, ChangedMeanwhileError):
        label = "Replace that version with mine"
        yield Override("overwrite", error.version, label, is_chosen=False)


def _status_of(error: MailboxError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, InvalidError):
        return 400
    return 500
