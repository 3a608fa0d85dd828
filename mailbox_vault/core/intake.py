"""The checks that all text passes on its way into the vault, from a command, hook or server."""

from __future__ import annotations

from mailbox_vault.core import limits
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import one_line, well_formed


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
