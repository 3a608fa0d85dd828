"""Times as they stand in files. Quick to import; `human_times` reads what people type."""

from __future__ import annotations

import re
from datetime import UTC, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "(?P<m>" + "|".join(_MONTHS) + r")[a-z]{0,6}\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?"
_DATES = (
    r"(?<!\d)(?P<y>\d{4})[-/.年](?P<m>\d{1,2})[-/.月](?P<d>\d{1,2})(?!\d)日?",
    rf"(?i)(?<!\d){_DAY}[ -]{_MONTH},?[ -](?P<y>\d{{4}})(?!\d)",
    rf"(?i)\b{_MONTH} {_DAY},? (?P<y>\d{{4}})(?!\d)",
    r"(?<![\d.])(?P<d>\d{1,2})\.(?P<m>\d{1,2})\.(?P<y>\d{4})(?!\d)",
    # With slashes, only dates that cannot be read the other way round.
    r"(?<!\d)(?P<d>1[3-9]|[23]\d)/(?P<m>\d{1,2})/(?P<y>\d{4})(?!\d)",
    r"(?<!\d)(?P<m>\d{1,2})/(?P<d>1[3-9]|[23]\d)/(?P<y>\d{4})(?!\d)",
)
_CLOCK = (
    r"(?i)(?:T|,? {1,3}(?:at )?|_|^)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([ap]m\b)?"
    r" ?\(?(?:(?:UTC|GMT)?([+-])(\d{1,2}):?(\d\d)?|(Z|UTC|GMT)\b)?"
)


def now() -> datetime:
    return datetime.now(UTC)


def stamp(time: datetime) -> str:
    """`2026-04-13T03:45:00Z`."""
    return time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def precise_stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def local_date(time: datetime) -> str:
    return time.astimezone().date().isoformat()


def parse_time(text: str, *, day: str | None = None) -> datetime | None:
    """The first date in the text, with its time of day if one follows.

    Without a zone it is taken as UTC, so that every machine puts findings in one order.
    A time of day alone is on `day`.
    """
    try:
        if len(text) in (20, 27) and text[10] == "T" and text[-1] == "Z":
            return _plausible(datetime.fromisoformat(text))
    except ValueError:
        return None
    for pattern in _DATES:
        if date := re.search(pattern, text):
            return _combine(date, text[date.end() :])
    if day and re.match(_CLOCK, text):
        return parse_time(f"{day} {text}")
    return None


def _combine(date: re.Match[str], rest: str) -> datetime | None:
    month = date["m"].lower()
    day = f"{date['y']}-{_MONTHS.index(month) + 1 if month in _MONTHS else month:0>2}"
    text = f"{day}-{date['d']:0>2}T"
    if clock := re.match(_CLOCK, rest):
        hour, minute, second, fraction, half, sign, zone_hours, zone_minutes, _ = clock.groups("")
        hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
        zone = f"{sign}{zone_hours:0>2}:{zone_minutes:0>2}" if sign else "Z"
        text += f"{hours:02}:{minute}:{second:0>2}.{fraction[:6]:0<6}{zone}"
    else:
        text += "00:00Z"
    try:
        return _plausible(datetime.fromisoformat(text))
    except ValueError:
        return None


def _plausible(time: datetime) -> datetime | None:
    return time.astimezone(UTC) if 1971 <= time.year <= 2400 else None
