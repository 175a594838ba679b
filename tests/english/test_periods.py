from datetime import datetime

import pytest

from pearl_agent.english.periods import find_period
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


def test_a_file_has_no_clock():
    with pytest.raises(InputError, match="no clock"):
        find_period("since 2 pm")[0].span(now=10)


@pytest.mark.parametrize("text", ["the last time", "between 2 and 4 people", "at 3 dogs"])
def test_other_numbers_are_no_period(text):
    assert find_period(text) == (None, text)


def test_times_are_read_and_written():
    assert [parse_time(t) for t in ("43", "0:43.5", "1:02:03", "90:00")] == [43, 43.5, 3723, 5400]
    assert [format_time(t) for t in (43.9, 3723)] == ["0:43", "1:02:03"]
    for wrong in ("1:75", "-3", "nan", "1:2:3:4", ""):
        with pytest.raises(InputError):
            parse_time(wrong)
