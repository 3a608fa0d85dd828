"""The fields of a request or a tool call, checked as they are asked for."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import clip, one_line, units, well_formed


class Fields:
    """A JSON object. `null` stands for an absent number or switch, but is no string."""

    def __init__(self, data: object, what: str = "the request body") -> None:
        if not isinstance(data, dict):
            raise InvalidError(f"{what} must be a JSON object.")
        self.data: dict[str, Any] = data

    def __contains__(self, name: str) -> bool:
        return name in self.data

    def only(self, known: Collection[str]) -> Fields:
        for name in self.data.keys() - known:
            raise wrong(shown(name), f"is unknown. Use: {', '.join(known)}")
        return self

    def refusing_nulls(self) -> Fields:
        for name, value in self.data.items():
            if value is None:
                raise wrong(shown(name), "cannot be null. Leave it out instead")
        return self

    def without_nulls(self) -> Fields:
        return Fields({name: value for name, value in self.data.items() if value is not None})

    def text(self, name: str, longest: int | None = None) -> str:
        value = self.maybe_text(name)
        if not value:
            raise wrong(name, "is required and must be a non-empty string")
        if longest and units(value) > longest:
            raise wrong(name, f"must be at most {longest} characters")
        return value

    def maybe_text(self, name: str) -> str | None:
        if name not in self.data:
            return None
        if not isinstance(self.data[name], str):
            raise wrong(name, "must be a string")
        return well_formed(self.data[name])

    def nonblank(self, name: str) -> str:
        if not (value := self.text(name)).strip():
            raise wrong(name, "is required and must not be blank")
        return value

    def choice(self, name: str, choices: Sequence[str]) -> str:
        if self.data.get(name) not in choices:
            raise wrong(name, f"must be one of: {', '.join(choices)}")
        return self.text(name)

    def maybe_choice(self, name: str, choices: Sequence[str]) -> str | None:
        return self.choice(name, choices) if name in self.data else None

    def maybe_switch(self, name: str) -> bool | None:
        value = self.data.get(name)
        if value is not None and not isinstance(value, bool):
            raise wrong(name, "must be true or false")
        return value

    def maybe_number(self, name: str, least: float = -math.inf) -> float | None:
        if (value := self.data.get(name)) is None:
            return None
        if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) == math.inf:
            raise wrong(name, "must be a number")
        if not value >= least:
            raise wrong(name, f"must be at least {least}")
        return value

    def integer(self, name: str, least: int) -> int:
        if (value := self.maybe_integer(name, least)) is None:
            raise wrong(name, f"is required and must be an integer of at least {least}")
        return value

    def maybe_integer(self, name: str, least: int, most: float = math.inf) -> int | None:
        if (value := self.maybe_number(name, least)) is None:
            return None
        if value != int(value):
            raise wrong(name, "must be an integer")
        if value > most:
            raise wrong(name, f"must be at most {most}")
        return int(value)

    def clamped(self, name: str, default: int, least: int, most: int) -> int:
        value = self.maybe_number(name)
        return default if value is None else max(least, min(int(value), most))

    def maybe_time(self, name: str) -> datetime | None:
        if (text := self.maybe_text(name)) is None:
            return None
        if time := iso_time(text):
            return time
        raise wrong(name, "must be an ISO 8601 date or time, such as 2026-04-13T09:00:00Z")

    def array(self, name: str, least: int, most: int) -> list[object]:
        value = self.data.get(name)
        if not isinstance(value, list) or not least <= len(value) <= most:
            raise wrong(name, f"must be an array of {least} to {most} items")
        return value

    def texts(self, name: str, least: int, most: int) -> list[str]:
        """An absent list counts as an empty one."""
        items = self.array(name, least, most) if least or name in self.data else []
        return [Fields({name: item}).nonblank(name) for item in items]

    def inner(self, name: str) -> Fields:
        """An absent object counts as an empty one."""
        return Fields(self.data.get(name, {}), f'field "{name}"')


def iso_time(text: str) -> datetime | None:
    """In UTC, which is also assumed where no zone is given."""
    try:
        time = datetime.fromisoformat(text.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def wrong(name: str, problem: str) -> InvalidError:
    return InvalidError(f'field "{name}" {problem}.')


def shown(text: str) -> str:
    """A caller's text, fit to be quoted in an error."""
    return clip(one_line(text[:200]), 80)
