"""The checks that all text passes on its way into the vault, from a command, hook or server."""

from __future__ import annotations

from collections.abc import Callable

from mailbox_vault.core import limits
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.private import without_private_passages
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import one_line, well_formed


def leave_out_private(
    text: str, what: str, notify: Callable[[str], None] | None, *, required: bool = False
) -> str:
    """Take the private passages out of a text for memory, and say so. Mail is sent as it is.

    Call it before the other checks, which need not judge what is not stored. A `required` text is
    refused if nothing else is left of it.
    """
    kept = without_private_passages(text)
    if kept == text:
        return text
    if required and not one_line(kept):
        raise InvalidError(
            f"all of {what} is marked private, so nothing was stored. "
            "Put what may be kept outside the tags."
        )
    if notify:
        notify(f"what is marked private in {what} is left out.")
    return kept


def accept_text(text: str, what: str = "the body", *, redact: bool | None = None) -> str:
    """The text exactly as given, if it is within the limit and holds no secret.

    With `redact`, a secret is masked instead of refused. If `redact` is None, the user has no way
    to ask for that, and the error does not offer it.
    """
    limits.check_text(text, what)
    return guard(well_formed(text), what, redact=redact)


def accept_line(text: str, what: str = "the subject", *, redact: bool | None = None) -> str:
    """Check a subject or other short text as `accept_text` does, and put it on one line."""
    limits.check_subject(text, what)
    return guard(one_line(text), what, redact=redact)
