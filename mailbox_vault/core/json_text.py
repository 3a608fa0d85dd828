"""JSON that other programs, or people, may have damaged."""

from __future__ import annotations

import json

TYPE_CHECKING = False  # every hook loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any


def json_object(text: str | bytes) -> dict[str, Any]:
    """The object that the text holds; an empty one if it holds anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
