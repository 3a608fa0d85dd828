"""Masking the secrets in a source file, so that its versions can still be compared."""

from __future__ import annotations

import re

from mailbox_vault.core.files import as_bytes, as_text
from mailbox_vault.core.ids import short_hash

_MASK_START = "[REDACTED-"
_HASH_CHARS = 2
"""Enough to notice all but one change of a secret in 1,024, and too few to tell what it is."""


def has_mask(content: bytes) -> bool:
    return _MASK_START.encode() in content


def masked(content: bytes) -> bytes:
    """The file with a mask for each secret. Its lines keep their numbers and indentation."""
    from mailbox_vault.core.secrets import find_secrets  # most comparisons do without it

    text = as_text(content)
    secrets = find_secrets(text)
    if not secrets:
        return content
    pieces = []
    position = 0
    for secret in secrets:
        value = text[secret.start : secret.end]
        mask = f"{_MASK_START}{short_hash(value)[:_HASH_CHARS]}]"
        pieces += [text[position : secret.start], re.sub(r"\S.*", mask, value)]
        position = secret.end
    return as_bytes("".join(pieces) + text[position:])
