"""The secret guard.

Plain searches pick out the few places that could hold a secret, and only those meet a pattern,
so ordinary text compiles next to none. Each pattern starts at a literal or at such a place, and
its repeats are bounded or possessive, so the time is linear in the text.
"""

from __future__ import annotations

from mailbox_vault.core.errors import SecretError
from mailbox_vault.core.secrets.by_name import named_secrets
from mailbox_vault.core.secrets.by_place import placed_secrets
from mailbox_vault.core.secrets.by_shape import shaped_secrets
from mailbox_vault.core.secrets.values import Scan, Secret

__all__ = ["Secret", "find_secrets", "guard"]


def find_secrets(text: str) -> list[Secret]:
    """The secrets in the text, in order. Those that overlap are joined into one."""
    scan = Scan(text)
    found = [*shaped_secrets(scan), *named_secrets(scan), *placed_secrets(scan)]
    joined: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if joined and secret.start < joined[-1].end:
            joined[-1].end = max(secret.end, joined[-1].end)
        else:
            joined.append(secret)
    return joined


def guard(text: str, what: str, *, redact: bool | None = None) -> str:
    """The text, if it is fit to store. With `redact`, secrets are masked instead of refused.

    `redact` is None where the user has no way to ask for that.
    """
    secrets = find_secrets(text)
    if secrets and not redact:
        kind = secrets[0].kind
        line = secrets[0].line(text)
        raise SecretError(
            f"{what} holds a secret ({kind}, line {line}), so nothing was stored. "
            "Say where the secret is kept instead.",
            what=what,
            kind=kind,
            line=line,
            maskable=redact is not None,
        )
    parts = []
    done = 0
    for secret in secrets:
        parts += [text[done : secret.start], "[REDACTED]"]
        done = secret.end
    return "".join(parts) + text[done:]
