"""Times and durations as people type and read them."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

import pendulum

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import clip, one_line

_UNITS = {
    "seconds": ("s", "sec", "secs", "second"),
    "minutes": ("m", "min", "mins", "minute"),
    "hours": ("h", "hr", "hrs", "hour"),
    "days": ("d", "day"),
    "weeks": ("w", "wk", "week"),
    "months": ("mo", "month"),
    "years": ("y", "yr", "year"),
}
_UNIT_NAMES = {word: unit for unit, words in _UNITS.items() for word in (unit, *words)}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,6})?) ?([a-z]{1,7}) ?"


def parse_duration(text: str) -> timedelta:
    """`90s`, `2h`, `1h30m`, `2 days`; a bare number is seconds."""
    duration = _duration(text + "s" if text.strip().replace(".", "").isdigit() else text)
    if duration is None:
        raise InvalidError(f"cannot read '{_shown(text)}' as a duration. Try 90s, 2h or '3 days'.")
    return duration


def parse_moment(text: str) -> datetime:
    """`2026-04-13`, `2026-04-13 09:00`, `13 Apr 2026`, `yesterday`, `2 days`; in local time."""
    words = text.strip().lower()
    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    named = {"now": datetime.now(), "today": today, "yesterday": today - timedelta(days=1)}
    try:
        if words in named:
            return named[words].astimezone(UTC)
        if (ago := _duration(words.removesuffix("ago"))) is not None:
            return datetime.now(UTC) - ago
        moment = pendulum.parse(text.strip(), strict=False, tz=None)
        if isinstance(moment, datetime) and not re.fullmatch(r"\d{0,7}", words):
            return datetime.fromisoformat(moment.isoformat()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise InvalidError(
        f"cannot read '{_shown(text)}' as a time. Try 2026-04-13, yesterday or '2 days'."
    )


def age(time: datetime) -> str:
    """`3 hours ago`."""
    return pendulum.instance(time).diff_for_humans(pendulum.now("UTC"), absolute=True) + " ago"


def _duration(text: str) -> timedelta | None:
    words = text.strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT}){{1,7}}", words):
        return None
    seconds = 0.0
    for number, word in re.findall(_AMOUNT, words):
        if word not in _UNIT_NAMES:
            return None
        seconds += float(number) * pendulum.duration(**{_UNIT_NAMES[word]: 1}).total_seconds()
    return timedelta(seconds=seconds) if seconds < 200 * 365 * 86400 else None


def _shown(text: str) -> str:
    return clip(one_line(text), 60)
