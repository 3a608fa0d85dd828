from datetime import UTC, datetime, timedelta

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.core.human_times import parse_duration, parse_moment
from mailbox_vault.core.times import parse_time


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
