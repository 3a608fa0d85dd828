"""Times and durations as people type and read them."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pendulum
from dateutil import parser  # type: ignore[import-untyped]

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
_AMOUNT = r"(\d{1,9}(?:\.\d{1,6})?) ?([a-z]{1,7}) ?"  # a number and its unit
_LONGEST_DURATION = timedelta(days=200 * 365)
# Hours from UTC. Other abbreviations, such as CST and IST, stand for several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def parse_duration(text: str) -> timedelta:
    """Read a duration such as `90s`, `2h`, `1h30m` or `2 days`. A bare number is seconds."""
    is_bare_number = text.strip().replace(".", "").isdigit()
    duration = _duration(text + "s" if is_bare_number else text)
    if duration is None:
        raise InvalidError(f"cannot read '{_shown(text)}' as a duration. Try 90s, 2h or '3 days'.")
    return duration


def parse_moment(text: str, after: datetime | None = None) -> datetime:
    """Read a local time such as `2026-04-13 09:00`, `13 Apr 2026`, `yesterday` or `2 days`.

    `monday`, `13 Apr` and `09:00` mean the latest such moment so far. `after` is the start of a
    range that this time ends: if the latest such moment is no later, the coming one is meant.
    """
    with suppress(ValueError, IndexError, ArithmeticError, OSError):
        moment = _moment(text.strip(), after)
        if moment is not None:
            return moment
    raise InvalidError(
        f"cannot read '{_shown(text)}' as a time. Try 2026-04-13, yesterday or '2 days'."
    )


def age(moment: datetime) -> str:
    """How long ago the moment was, as in `3 hours ago`."""
    return pendulum.instance(moment).diff_for_humans(pendulum.now("UTC"), absolute=True) + " ago"


def _moment(text: str, after: datetime | None) -> datetime | None:
    words = text.lower()
    now = datetime.now(UTC)
    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    named = {"now": now, "today": today, "yesterday": today - timedelta(days=1)}
    if words in named:
        return named[words].astimezone(UTC)
    ago = _duration(words.removesuffix("ago"))
    if ago is not None:
        return now - ago
    if re.fullmatch(r"\d{0,7}", words):  # a number too short for a date such as 20260413
        return None
    readings = [moment.astimezone(UTC) for moment in _readings(text, today)]
    latest = max((moment for moment in readings if moment <= now), default=readings[0])
    if after and latest <= after:
        return readings[0]
    return latest


def _readings(text: str, today: datetime) -> list[datetime]:
    """What the text means today, then what it meant a day, a week and a year ago."""
    with suppress(ValueError):
        exact = pendulum.parse(text, tz=None)
        if isinstance(exact, pendulum.DateTime) and re.match(r"\d{4}", text):
            return [datetime.fromisoformat(exact.isoformat())]
    text = re.sub(r"(?i)\b(?:UTC|GMT) ?(?=[+-])", "", text)  # dateutil would turn the sign round
    names_a_month = any(map(parser.parserinfo().month, re.findall("[A-Za-z]+", text)))
    if names_a_month:
        days = [today.replace(day=1)]
    else:
        days = [today, today - timedelta(days=1), today - timedelta(days=7)]
    days.append(datetime(today.year - 1, today.month, 1))
    readings = []
    for day in days:
        with suppress(ValueError):  # last year may have had no 29 February
            readings.append(parser.parse(text, default=day, yearfirst=True, tzinfos=_offset))
    return readings


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """Tell dateutil a zone's offset from UTC in seconds, or None for local time."""
    if seconds is not None or zone is None or zone in time.tzname:
        return seconds
    if zone not in _ZONES:
        raise InvalidError(f"cannot tell which time zone {zone} is. Give its offset, as in +05:30.")
    return _ZONES[zone] * 3600


def _duration(text: str) -> timedelta | None:
    words = text.strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT}){{1,7}}", words):
        return None
    seconds = 0.0
    for number, word in re.findall(_AMOUNT, words):
        if word not in _UNIT_NAMES:
            return None
        unit = pendulum.duration(**{_UNIT_NAMES[word]: 1})
        seconds += float(number) * unit.total_seconds()
    if seconds >= _LONGEST_DURATION.total_seconds():
        return None
    return timedelta(seconds=seconds)


def _shown(text: str) -> str:
    return clip(one_line(text), 60)
