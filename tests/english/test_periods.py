import math
import time
from datetime import datetime

import pytest

from pearl_agent.english.periods import Period, find_period
from pearl_agent.errors import InputError
from pearl_agent.times import format_time, parse_time


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("in the last five minutes", (700, 1000)),
        ("in the past 2.5s", (997.5, 1000)),
        ("during the last minute", (940, 1000)),
        ("in the last hour", (0, 1000)),
        ("in the first 30 seconds", (0, 30)),
        ("between 1:00 and 2:30", (60, 150)),
        ("from 10 to 20 seconds", (10, 20)),
        ("between 10:00 and 1:00:00", (600, 1000)),
        ("since 15:00", (900, 1000)),
        ("before 0:30", (0, 30)),
        ("at 1:20", (80, 81)),
        ("ten seconds ago", (989, 991)),
        ("forty-five seconds ago", (950.5, 959.5)),
        ("in the last twenty five seconds", (975, 1000)),
        ("in the last thirteen minutes", (220, 1000)),
        ("in the last minute and a half", (910, 1000)),
        ("in the first two and a half minutes", (0, 150)),
        ("in the last quarter of an hour", (100, 1000)),
        ("1 minute and 40 seconds ago", (890, 910)),
        ("at the two-minute mark", (120, 121)),
        ("ten s ago", (989, 991)),
        ("in the last five s", (995, 1000)),
        ("in the last h", (0, 1000)),
        ("at the two s mark", (2, 3)),
    ],
)
def test_periods_of_a_file(text, span):
    period, rest = find_period(f"Who came {text}?")
    assert (period.span(now=1000), rest) == (span, "Who came?")


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("between 2 and 4 pm", (14, 15)),
        ("between 9 and 11am", (9, 11)),
        ("from 11 to 1 pm", (11, 13)),
        ("since noon", (12, 15)),
        ("between 13:30 and 14:00", (13.5, 14)),
    ],
)
def test_a_live_stream_uses_the_clock(text, hours):
    midnight = datetime(2026, 1, 15).timestamp()
    span = find_period(text)[0].span(now=15 * 3600, epoch=midnight)
    assert span == tuple(hour * 3600 for hour in hours)


def by_the_clock(text, now):
    epoch = datetime(2026, 1, 1).timestamp()
    period, rest = find_period(f"Who came in {text}?", has_clock=True)
    assert rest == "Who came in?"
    return [epoch + each for each in period.bounds(now.timestamp() - epoch, epoch)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("today", "Thu 15 00:00, Thu 15 15:00"),
        ("yesterday", "Wed 14 00:00, Wed 14 23:59"),
        ("the day before yesterday", "Tue 13 00:00, Tue 13 23:59"),
        ("three days ago", "Mon 12 00:00, Mon 12 23:59"),
        ("this morning", "Thu 15 00:00, Thu 15 11:59"),
        ("this afternoon", "Thu 15 12:00, Thu 15 15:00"),
        ("last night", "Wed 14 18:00, Thu 15 05:59"),
        ("on Monday evening", "Mon 12 18:00, Mon 12 23:59"),
        ("on Friday", "Fri 09 00:00, Fri 09 23:59"),
        ("last Thursday", "Thu 08 00:00, Thu 08 23:59"),
        ("this week", "Mon 12 00:00, Thu 15 15:00"),
        ("thirteen days ago", "Fri 02 00:00, Fri 02 23:59"),
        ("twenty-one days ago", "Thu 25 00:00, Thu 25 23:59"),
        ("last week", "Mon 05 00:00, Sun 11 23:59"),
        ("over the past week", "Thu 08 15:00, Thu 15 14:59"),
        ("since yesterday", "Wed 14 00:00, Thu 15 15:00"),
        ("at 4 pm", "Wed 14 16:00, Wed 14 16:01"),
        ("yesterday at 9 am", "Wed 14 09:00, Wed 14 09:01"),
        ("at 2 this afternoon", "Thu 15 14:00, Thu 15 14:01"),
        ("at 11:30 last night", "Wed 14 23:30, Wed 14 23:31"),
        ("at 2 am last night", "Thu 15 02:00, Thu 15 02:01"),
        ("between 2 and 4 yesterday afternoon", "Wed 14 14:00, Wed 14 16:00"),
        ("on Monday, between 11 pm and 1 am", "Mon 12 23:00, Tue 13 01:00"),
        ("since 3 pm on Tuesday", "Tue 13 15:00, Thu 15 15:00"),
        ("before noon", "Thu 15 00:00, Thu 15 12:00"),
    ],
)
def test_days_and_their_parts(text, expected):
    bounds = by_the_clock(text, now=datetime(2026, 1, 15, 15))
    assert ", ".join(f"{datetime.fromtimestamp(each):%a %d %H:%M}" for each in bounds) == expected


def test_before_a_day_has_no_beginning():
    bounds = by_the_clock("before today", now=datetime(2026, 1, 15, 15))
    assert bounds == [-math.inf, datetime(2026, 1, 15).timestamp()]


@pytest.fixture
def central_europe(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The zone cannot be changed here.")
@pytest.mark.parametrize(
    ("text", "day_after", "hours"),
    [
        ("yesterday", (3, 30), 23),
        ("yesterday", (10, 26), 25),
        ("between 1 and 4 am yesterday", (3, 30), 2),
        ("between 1 and 4 am yesterday", (10, 26), 4),
    ],
)
def test_a_day_follows_the_clocks_when_they_change(central_europe, text, day_after, hours):
    start, end = by_the_clock(text, now=datetime(2026, *day_after, 9))
    assert round((end - start) / 3600, 3) == hours


def test_a_period_that_was_over_before_the_stream_began_is_not_moved_into_it():
    assert find_period("ten minutes ago")[0].bounds(now=100, epoch=None) == (-560, -440)


@pytest.mark.parametrize("text", ["since 2 pm", "yesterday at 1:20"])
def test_a_file_has_no_clock(text):
    with pytest.raises(InputError, match="no clock"):
        Period(text).span(now=10)


@pytest.mark.parametrize("text", ["the last time", "between 2 and 4 people", "at 3 dogs"])
def test_other_numbers_are_no_period(text):
    assert find_period(text) == (None, text)


def test_times_are_read_and_written():
    assert [parse_time(t) for t in ("43", "0:43.5", "1:02:03", "90:00")] == [43, 43.5, 3723, 5400]
    assert [format_time(t) for t in (43.9, 3723)] == ["0:43", "1:02:03"]
    for wrong in ("1:75", "-3", "nan", "1:2:3:4", ""):
        with pytest.raises(InputError):
            parse_time(wrong)
