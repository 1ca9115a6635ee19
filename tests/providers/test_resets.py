import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodev.engines.providers.resets import ResetParser, zone_named

at = datetime.fromisoformat
NEW_YORK = "America/New_York"


@pytest.mark.parametrize(
    ("text", "now", "zone", "reset"),
    [
        ("resets 10am", "2026-07-10T10:03Z", "UTC", "2026-07-10T10:00Z"),
        ("resets 10am", "2026-07-10T11:01Z", "UTC", "2026-07-11T10:00Z"),
        ("resets 11:50pm", "2026-07-11T00:10Z", "UTC", "2026-07-10T23:50Z"),
        ("resets 2:30am", "2026-07-10T23:00Z", "UTC", "2026-07-11T02:30Z"),
        ("resets 12pm", "2026-07-10T09:00Z", "UTC", "2026-07-10T12:00Z"),
        ("resets at 17:45 UTC", "2026-07-10T09:00Z", NEW_YORK, "2026-07-10T17:45Z"),
        ("resets 9am (Asia/Tokyo)", "2026-07-10T09:00Z", NEW_YORK, "2026-07-11T00:00Z"),
        ("resets 9am (Mars/Olympus)", "2026-07-10T09:00Z", NEW_YORK, "2026-07-10T13:00Z"),
        ("resets Jan 2, 9am", "2026-12-30T12:00Z", "UTC", "2027-01-02T09:00Z"),
        ("resets Dec 31, 11:45pm", "2027-01-01T00:05Z", "UTC", "2026-12-31T23:45Z"),
        ("resets Feb 29 at 9am", "2028-02-25T00:00Z", "UTC", "2028-02-29T09:00Z"),
        ("resets Monday 9am", "2026-05-25T12:00Z", "UTC", "2026-06-01T09:00Z"),
        # The clocks go forward, go back, and show 1:30 twice.
        ("resets 9am", "2026-03-08T04:00Z", NEW_YORK, "2026-03-08T13:00Z"),
        ("resets 9am", "2026-11-01T03:00Z", NEW_YORK, "2026-11-01T14:00Z"),
        ("resets 1:30am", "2026-11-01T05:10Z", NEW_YORK, "2026-11-01T05:30Z"),
        ("resets 1:30am", "2026-11-01T06:10Z", NEW_YORK, "2026-11-01T06:30Z"),
        ("will reset after 8h44m7s.", "2026-01-15T23:00Z", "UTC", "2026-01-16T07:44:07Z"),
        ("try again in 1 hour and 5 minutes", "2026-01-15T23:00Z", "UTC", "2026-01-16T00:05Z"),
        ("resets at 2026-01-16T03:00:00+01:00.", "2026-01-15T23:00Z", "UTC", "2026-01-16T02:00Z"),
        ("resets at 2026-01-16 03:00", "2026-01-15T23:00Z", NEW_YORK, "2026-01-16T08:00Z"),
    ],
)
def test_a_reset_is_read_as_the_right_instant(text, now, zone, reset):
    assert ResetParser(at(now), zone_named(zone)).from_text(text) == at(reset)


@pytest.mark.parametrize(
    "text",
    [
        "resets soon",
        "resets 25:61",
        "resets Feb 30, 9am",
        "resets Jul 9, 9am",
        "try again at Jul 5th, 2025 8:19 PM.",
        "try again in 2 months",
        "try again in 99999999999999 days",
        "limit reached|1000000000",
    ],
)
def test_a_reset_that_is_impossible_or_long_past_is_unreadable(text):
    assert ResetParser(at("2026-07-10T12:00Z"), zone_named("UTC")).from_text(text) is None


@pytest.mark.parametrize("name", ["", "../etc", "Europe", "CET-1CEST"])
def test_without_a_known_zone_the_systems_applies(name, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        reset = ResetParser(at("2026-03-08T04:00Z"), zone_named(name)).from_text("resets 9am")
    time.tzset()
    assert reset == at("2026-03-08T13:00Z")


@given(st.from_regex(r"resets (Jan \d\d?,? (\d{4} )?)?\d\d?(:\d\d)?[ap]m( \(.{0,9}\))?"))
def test_no_reset_lies_more_than_an_hour_back(text):
    reset = ResetParser(at("2026-01-10T12:00Z"), zone_named(NEW_YORK)).from_text(text)
    assert reset is None or reset >= at("2026-01-10T11:00Z")
