"""Times as they stand in files. Quick to import; `human_times` reads what people type."""

from __future__ import annotations

import re
from datetime import UTC, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "(?P<month>" + "|".join(_MONTHS) + r")[a-z]{0,6}\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = (
    # 2026-04-13, 2026/4/13, 2026年4月13日
    r"(?<!\d)(?P<year>\d{4})[-/.年](?P<month>\d{1,2})[-/.月](?P<day>\d{1,2})(?!\d)日?",
    # 13 April 2026
    rf"(?i)(?<!\d){_DAY}[ -]{_MONTH},?[ -](?P<year>\d{{4}})(?!\d)",
    # Apr 13, 2026
    rf"(?i)\b{_MONTH} {_DAY},? (?P<year>\d{{4}})(?!\d)",
    # 13.04.2026
    r"(?<![\d.])(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>\d{4})(?!\d)",
    # 13/4/2026 and 4/13/2026, but no date that could be read the other way round
    r"(?<!\d)(?P<day>1[3-9]|[23]\d)/(?P<month>\d{1,2})/(?P<year>\d{4})(?!\d)",
    r"(?<!\d)(?P<month>\d{1,2})/(?P<day>1[3-9]|[23]\d)/(?P<year>\d{4})(?!\d)",
)
_CLOCK = (
    r"(?i)(?:T|,? {1,3}(?:at )?|_|^)"  # what parts it from the date
    r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?"  # hour, minute, second and fraction
    r" ?([ap]m\b)?"
    r" ?\(?(?:(?:UTC|GMT)?([+-])(\d{1,2}):?(\d\d)?|(?:Z|UTC|GMT)\b)?"  # the zone
)
_STAMP_LENGTHS = (len("2026-04-13T03:45:00Z"), len("2026-04-13T03:45:00.000000Z"))


def now() -> datetime:
    return datetime.now(UTC)


def stamp(time: datetime) -> str:
    """The time in UTC as we store it: `2026-04-13T03:45:00Z`."""
    return time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def precise_stamp(time: datetime) -> str:
    """A stamp with microseconds: `2026-04-13T03:45:00.000000Z`."""
    return time.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def local_date(time: datetime) -> str:
    return time.astimezone().date().isoformat()


def parse_time(text: str, *, day: str | None = None) -> datetime | None:
    """The first date in the text, with its time of day if one follows.

    Without a zone it is taken as UTC, so that every machine puts findings in one order.
    A time of day alone is on `day`.
    """
    if len(text) in _STAMP_LENGTHS and text[10] == "T" and text[-1] == "Z":
        return _from_iso(text)
    for pattern in _DATES:
        date = re.search(pattern, text)
        if date:
            return _from_iso(f"{_iso_date(date)}T{_iso_clock(text[date.end() :])}")
    if day and re.match(_CLOCK, text):
        return parse_time(f"{day} {text}")
    return None


def _iso_date(date: re.Match[str]) -> str:
    month = date["month"].lower()
    if month in _MONTHS:
        month = str(_MONTHS.index(month) + 1)
    return f"{date['year']}-{month:0>2}-{date['day']:0>2}"


def _iso_clock(text: str) -> str:
    """The time of day that the text starts with, else midnight, in ISO form and with a zone."""
    clock = re.match(_CLOCK, text)
    if not clock:
        return "00:00Z"
    hour, minute, second, fraction, am_or_pm, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour)
    if am_or_pm:
        hours %= 12
    if am_or_pm.lower() == "pm":
        hours += 12
    zone = f"{sign}{zone_hours:0>2}:{zone_minutes:0>2}" if sign else "Z"
    return f"{hours:02}:{minute}:{second:0>2}.{fraction[:6]:0<6}{zone}"


def _from_iso(text: str) -> datetime | None:
    """The time in UTC; None if there is no such time, or its year is not plausible."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    if not 1971 <= time.year <= 2400:
        return None
    return time.astimezone(UTC)
