"""Text that its writer has asked us not to keep."""

from __future__ import annotations

import re

# A tag in backticks is only being spoken of, and leaves `slash` unmatched.
_TAG = r"(?i)`</?private>`|<\s{0,3}(?P<slash>/?)\s{0,3}private\s{0,3}>"


def without_private(text: str) -> str:
    """The text without what is inside `<private>` tags. After an unclosed one, all is private."""
    if "<" not in text or "private" not in text.lower():
        return text
    kept = []
    depth = 0
    after_tag = 0
    for tag in re.finditer(_TAG, text):
        if tag["slash"] == "":
            if depth == 0:
                kept.append(text[after_tag : tag.start()])
            depth += 1
        elif tag["slash"] == "/" and depth > 0:
            depth -= 1
            after_tag = tag.end()
    if depth == 0:
        kept.append(text[after_tag:])
    return "".join(kept)
