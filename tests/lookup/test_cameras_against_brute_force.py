"""Cameras that record at once and go down, answered again second by second with sets.

A house has, for each camera and second, the names in view, or None while that camera is down.
"""

from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_agent.lookup.tally import tally
from pearl_agent.query import Query, Scene
from tests.lookup.timelines import NAMES, cameras

STEP = 4
"""Seconds for which nothing changes, so that nothing is a blink or too short for an outage."""
quickly = settings(max_examples=150, derandomize=True, deadline=None, database=None)
names = st.sampled_from(NAMES)
edges = st.sampled_from(["arrives", "leaves"])


@st.composite
def houses(draw, may_be_down=True):
    steps = draw(st.integers(1, 7))
    casts = st.one_of(st.sets(names), st.sets(names, max_size=1), *[st.none()] * may_be_down)
    rows = {
        camera: [draw(st.sets(names)), *(draw(casts) for _ in range(steps))]
        for camera in ["door", "yard", "hall"][: draw(st.integers(2, 3))]
    }
    return {camera: [cast for cast in row for _ in range(STEP)] for camera, row in rows.items()}


@st.composite
def scenes(draw):
    first, second, third = draw(st.permutations(NAMES))
    who = [first, second][: draw(st.integers(1, 2))]
    return {"who": who, "without": [third] * draw(st.booleans()), "alone": draw(st.booleans())}


periods = st.just({}) | st.builds(
    lambda start, length: {"start": start, "end": start + length},
    st.integers(0, 3),
    st.integers(1, 30),
)


def ask(house, **fields):
    def word(cast):
        return "x" if cast is None else "".join(name[0] for name in cast)

    return tally(Query(**fields), cameras(**{c: [*map(word, row)] for c, row in house.items()}))


def on_the_clock(house, hits):
    lead = {camera: 100 * place for place, camera in enumerate(house)}
    return [(h.stream, h.start - lead[h.stream], h.end - lead[h.stream]) for h in hits]


def length_of(house):
    return len(house["door"])


def stretches(seconds):
    runs = ([s for _, s in run] for _, run in groupby(enumerate(sorted(seconds)), _offset))
    return [(run[0], run[-1] + 1) for run in runs]


def _offset(pair):
    return pair[1] - pair[0]


def seen(row, who, without=(), alone=False):
    return {
        second
        for second, cast in enumerate(row)
        if cast and set(who) <= cast and not set(without) & cast and (not alone or cast == set(who))
    }


def anywhere(house, name):
    return set().union(*(seen(row, [name]) for row in house.values()))


def stayed(row, seconds):
    """With the outages on both sides of which it holds."""
    down = stretches(second for second, cast in enumerate(row) if cast is None)
    return seconds.union(*(range(a, b) for a, b in down if {a - 1, b} <= seconds))


def within(house, period):
    return set(range(period.get("start", 0), min(period.get("end", 99), length_of(house))))


@quickly
@given(houses(), scenes(), periods)
def test_a_visit_is_in_one_picture_and_time_counts_once(house, scene, period):
    seconds = {camera: seen(row, **scene) & within(house, period) for camera, row in house.items()}
    expected = [(camera, *each) for camera, own in seconds.items() for each in stretches(own)]
    hits = on_the_clock(house, ask(house, asks="when", **scene, **period).hits)
    assert sorted(hits) == sorted(expected)
    assert [start for _, start, _ in hits] == sorted(start for _, start, _ in expected)
    assert ask(house, asks="how_long", **scene, **period).value == len(
        set().union(*seconds.values())
    )
    visits = sum(len(stretches(stayed(house[camera], own))) for camera, own in seconds.items())
    assert ask(house, asks="how_often", **scene, **period).value == visits


@quickly
@given(houses(), names)
def test_the_first_and_the_last_sighting(house, name):
    first, last = (ask(house, asks="when", who=[name], nth=nth).hits for nth in (1, -1))
    seconds = anywhere(house, name)
    assert [start for _, start, _ in on_the_clock(house, first)] == sorted(seconds)[:1]
    assert [end - 1 for _, _, end in on_the_clock(house, last)] == sorted(seconds)[-1:]


@quickly
@given(houses(), names, edges)
def test_comings_and_goings_are_from_all_cameras_and_no_outage_is_one(house, name, edge):
    there = set().union(*(stayed(row, seen(row, [name])) for row in house.values()))
    sure, possible = set(), set()
    for start, end in stretches(there):
        time, inside, outside = (
            (start, start, start - 1) if edge == "arrives" else (end, end - 1, end)
        )
        if outside < length_of(house):
            rows = [row for row in house.values() if name in (row[inside] or ())]
            were_up = [outside < 0 or row[outside] is not None for row in rows]
            sure |= {time} if all(were_up) else set()
            possible |= {time} if any(were_up) else set()
    result = ask(house, asks="when", who=[name], edge=edge)
    times = [hit[1 if edge == "arrives" else 2] for hit in on_the_clock(house, result.hits)]
    assert times == sorted(set(times))
    assert sure <= set(times) <= possible


@quickly
@given(houses(may_be_down=False), names, periods)
def test_whoever_is_away_is_on_no_camera(house, name, period):
    away = within(house, period) - anywhere(house, name)
    hits = on_the_clock(house, ask(house, asks="when", without=[name], **period).hits)
    assert [hit[1:] for hit in hits] == stretches(away)
    empty = within(house, period).difference(*(anywhere(house, each) for each in NAMES))
    assert ask(house, asks="how_long", nobody=True, **period).value == len(empty)
    if len(within(house, period)) > STEP and all(b - a > 1 for a, b in stretches(away)):
        assert ask(house, asks="whether", who=[name], throughout=True, **period).value == (not away)


@quickly
@given(houses(), names)
def test_an_outage_is_no_absence(house, name):
    there = set().union(*(stayed(row, seen(row, [name])) for row in house.values()))
    unwatched = {s for s in range(length_of(house)) if all(r[s] is None for r in house.values())}
    hits = on_the_clock(house, ask(house, asks="when", without=[name]).hits)
    assert not {s for _, a, b in hits for s in range(int(a), int(b))} & (there | unwatched)
    for _, start, end in on_the_clock(house, ask(house, asks="gap", who=[name]).hits):
        assert not there & set(range(int(start), int(end)))


@quickly
@given(houses(may_be_down=False), names)
def test_the_latest_gap(house, name):
    there = anywhere(house, name)
    gaps = stretches(set(range(min(there, default=99), length_of(house))) - there)
    result = ask(house, asks="gap", who=[name])
    assert [(hit.start, hit.end) for hit in result.hits] == gaps[-1:]


@quickly
@given(houses(), st.sampled_from(["time", "earliest", "latest"]))
def test_ranks(house, by):
    measure = {"time": len, "earliest": lambda each: -min(each), "latest": max}[by]
    figures = {name: measure(each) for name in NAMES if (each := anywhere(house, name))}
    winners = {name for name, figure in figures.items() if figure == max(figures.values())}
    assert set(ask(house, asks="rank", by=by, nth=1).names) == winners


@quickly
@given(houses(may_be_down=False), st.permutations(NAMES), edges, st.sampled_from([1, -1]))
def test_an_anchor_on_one_camera_holds_for_the_others(house, cast, edge, nth):
    anchor, other, _ = cast
    stays = stretches(anywhere(house, anchor))
    pivots = [
        a if edge == "arrives" else b - 1
        for a, b in stays
        if edge == "arrives" or b < length_of(house)
    ]
    for side, is_inside in {
        "after": int.__gt__,
        "before": int.__lt__,
        "during": int.__eq__,
    }.items():
        result = ask(
            house, asks="how_long", who=[other], **{side: Scene(who=[anchor], edge=edge, nth=nth)}
        )
        if pivots:
            pivot = pivots[0 if nth > 0 else -1]
            assert result.value == sum(
                is_inside(second, pivot) for second in anywhere(house, other)
            )
        else:
            assert result.unmet
    result = ask(house, asks="how_long", who=[other], during=Scene(who=[anchor]))
    assert result.value == len(anywhere(house, anchor) & anywhere(house, other))
