import time
from datetime import UTC, datetime, timedelta

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.core import human_times
from mailbox_vault.core.human_times import parse_duration, parse_moment
from mailbox_vault.core.times import parse_time
from tests.support import skip_on_windows


@pytest.mark.parametrize(
    "text",
    [
        "2026-04-13T15:45:00Z",
        "2026-04-13T15:45:00.000Z",
        "2026-04-13 15:45 UTC",
        "2026-04-13T22:45:00+07:00",
        "2026/4/13 15:45",
        "13 April 2026, 15:45",
        "Apr 13, 2026 3:45 PM",
        "13.04.2026 15:45",
        "4/13/2026 3:45:00 PM",
    ],
)
def test_spellings_of_one_time_agree(text):
    assert parse_time(text) == datetime(2026, 4, 13, 15, 45, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "soon", "2026-13-45", "0001-01-01T00:00:00Z", "4/5/2026"])
def test_what_is_no_sure_time_gives_none(text):
    assert parse_time(text) is None


def test_durations_and_moments_as_people_type_them():
    assert parse_duration("1h30m") == timedelta(minutes=90)
    assert parse_moment("2026-04-13T03:00Z") == datetime(2026, 4, 13, 3, tzinfo=UTC)
    assert round((datetime.now(UTC) - parse_moment("2 days ago")) / timedelta(hours=1)) == 48
    with pytest.raises(MailboxError, match="Try 2026-04-13"):
        parse_moment("whenever")


@pytest.fixture
def wednesday_noon_in_bangkok(monkeypatch):
    skip_on_windows("time.tzset")

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(datetime(2026, 4, 15, 5, tzinfo=UTC).timestamp(), tz)

    with monkeypatch.context() as patch:
        patch.setattr(human_times, "datetime", Clock)
        patch.setenv("TZ", "ICT-7")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("monday", "2026-04-13T00:00+07"),
        ("Wednesday", "2026-04-15T00:00+07"),
        ("thu", "2026-04-09T00:00+07"),
        ("wednesday 3pm", "2026-04-08T15:00+07"),
        ("09:00", "2026-04-15T09:00+07"),
        ("23:00", "2026-04-14T23:00+07"),
        ("13 Apr", "2026-04-13T00:00+07"),
        ("Dec 30", "2025-12-30T00:00+07"),
        ("March", "2026-03-01T00:00+07"),
        ("March 2024", "2024-03-01T00:00+07"),
        ("2027-01-02", "2027-01-02T00:00+07"),
        ("2 Jan 2027", "2027-01-02T00:00+07"),
        ("2026-04-13 09:00 PST", "2026-04-13T09:00-08"),
        ("2026-04-13 09:00 ICT", "2026-04-13T09:00+07"),
        ("2026-04-13 09:00 UTC", "2026-04-13T09:00Z"),
        ("2026-04-13 09:00 UTC+2", "2026-04-13T09:00+02"),
    ],
)
def test_a_partial_time_is_the_latest_so_far_and_a_zone_counts(
    wednesday_noon_in_bangkok, text, meant
):
    assert parse_moment(text) == datetime.fromisoformat(meant)


def test_the_end_of_a_range_comes_after_its_start(wednesday_noon_in_bangkok):
    monday = parse_moment("monday")
    assert parse_moment("tuesday", monday) - monday == timedelta(days=1)
    assert parse_moment("friday", monday) - monday == timedelta(days=4)


def test_a_zone_with_several_meanings_is_refused():
    with pytest.raises(MailboxError, match="which time zone IST"):
        parse_moment("2026-04-13 09:00 IST")
