"""Generated timelines and queries, answered again second by second with sets."""

from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_agent.lookup.tally import tally
from pearl_agent.query import Query, Scene
from tests.lookup.timelines import NAMES, timeline

quickly = settings(max_examples=200, derandomize=True, deadline=None, database=None)
names = st.sampled_from(NAMES)
# Each cast stays for three seconds, so that none is a blink or a chance likeness.
films = st.lists(st.sets(names), min_size=1, max_size=10).map(
    lambda casts: [cast for cast in casts for _ in range(3)]
)
edges = st.sampled_from([None, "arrives", "leaves"])
nths = st.sampled_from([1, 2, -1, -2])


@st.composite
def scenes(draw):
    first, second, third = draw(st.permutations(NAMES))
    return {
        "who": [first, second][: draw(st.integers(1, 2))],
        "without": [third] * draw(st.booleans()),
        "alone": draw(st.booleans()),
        "edge": draw(edges),
        "again": draw(st.booleans()),
    }


@st.composite
def windows(draw):
    kind = draw(st.sampled_from(["all", "period", "after", "before", "during"]))
    if kind == "period":
        start = draw(st.integers(0, 2))
        return {"start": start + 0.25, "end": start + draw(st.integers(1, 25)) + 0.25}
    anchor = Scene(who=[draw(names)], edge=draw(edges), nth=draw(nths))
    return {} if kind == "all" else {kind: anchor}


def visits(film, who=(), without=(), alone=False, edge=None, again=False, nth=None):
    def holds(second):
        cast = film[second]
        return set(who) <= cast and not set(without) & cast and (not alone or cast == set(who))

    runs = [list(run) for on, run in groupby(range(len(film)), holds) if on][again:]
    return [run for run in runs if edge != "leaves" or run[-1] != len(film) - 1]


def seconds_in(film, window):
    """None if the anchor never happened."""
    everything = range(len(film))
    if "start" in window:
        return [s for s in everything if s + 1 > window["start"] and s < window["end"]]
    for side, anchor in window.items():
        runs = visits(film, anchor.who, edge=anchor.edge)
        if len(runs) < abs(anchor.nth):
            return None
        run = runs[anchor.nth - (anchor.nth > 0)]
        pivot = run[-1] if anchor.edge == "leaves" else run[0]
        during = [pivot] if anchor.edge else run
        return {"after": everything[pivot + 1 :], "before": everything[:pivot], "during": during}[
            side
        ]
    return everything


def spans(film, scene, window):
    """The start and end of each visit that counts."""
    inside, found = seconds_in(film, window), []
    low, high = window.get("start", 0), window.get("end", len(film))
    for run in visits(film, **scene):
        kept = run if scene.get("edge") else [second for second in run if second in inside]
        start, end = (kept[0], min(kept[-1] + 1, len(film) - 0.5)) if kept else (None, None)
        if scene.get("edge") == "leaves":
            found += [(start, end)] * (run[-1] in inside and low <= end <= high)
        elif scene.get("edge"):
            found += [(start, end)] * (run[0] in inside and low <= start <= high)
        elif kept:
            found.append((max(start, low), min(end, high)))
    return found


def ask(film, **fields):
    return tally(Query(**fields), timeline(["".join(name[0] for name in cast) for cast in film]))


@quickly
@given(films, scenes(), windows())
def test_whether_when_how_long_and_how_often(film, scene, window):
    results = {
        asks: ask(film, asks=asks, **scene, **window)
        for asks in ("whether", "when", "how_long", "how_often")
    }
    if seconds_in(film, window) is None:
        assert all(result.unmet == next(iter(window.values())) for result in results.values())
        return
    expected = spans(film, scene, window)
    assert [(hit.start, hit.end) for hit in results["when"].hits] == expected
    assert results["whether"].value == bool(expected)
    assert results["how_often"].value == len(expected)
    assert results["how_long"].value == sum(end - start for start, end in expected)


@quickly
@given(films, scenes(), nths)
def test_the_nth_time(film, scene, nth):
    result, expected = ask(film, asks="when", nth=nth, **scene), spans(film, scene, {})
    if len(expected) >= abs(nth):
        assert [(hit.start, hit.end) for hit in result.hits] == [expected[nth - (nth > 0)]]
    else:
        assert (result.hits, result.value or 0) == ((), len(expected))


@quickly
@given(films, windows(), edges, st.integers(0, 2))
def test_who_and_how_many(film, window, edge, least):
    if seconds_in(film, window) is None:
        return
    anchored = [name for anchor in window.values() for name in getattr(anchor, "who", ())]
    counts = {
        name: len(spans(film, {"who": [name], "edge": edge}, window))
        for name in NAMES
        if name not in anchored
    }
    expected = {name for name, count in counts.items() if (count >= least if least else not count)}
    bound = {"at_least": least} if least else {"at_most": 0}
    assert set(ask(film, asks="who", edge=edge, **bound, **window).names) == expected
    assert ask(film, asks="how_many", edge=edge, **bound, **window).value == len(expected)


@quickly
@given(films, names, nths)
def test_who_was_with_someone_the_nth_time(film, name, nth):
    result, runs = ask(film, asks="who", who=[name], nth=nth), visits(film, [name])
    if len(runs) < abs(nth):
        assert result.unmet
    else:
        company = set().union(*(film[second] for second in runs[nth - (nth > 0)]))
        assert set(result.names) == company - {name}


@quickly
@given(films, st.sampled_from(["time", "visits", "earliest", "latest"]))
def test_ranks(film, by):
    seen = {name: spans(film, {"who": [name]}, {}) for name in NAMES}
    measure = {
        "time": lambda each: sum(end - start for start, end in each),
        "visits": len,
        "earliest": lambda each: -each[0][0],
        "latest": lambda each: each[-1][1],
    }[by]
    figures = {name: measure(each) for name, each in seen.items() if each}
    winners = {name for name, figure in figures.items() if max(figures.values()) - figure < 1}
    assert set(ask(film, asks="rank", by=by, nth=1).names) == winners


@quickly
@given(films, names)
def test_the_latest_gap(film, name):
    result = ask(film, asks="gap", who=[name])
    seen = [second for second, cast in enumerate(film) if name in cast]
    away = [run for run in visits(film, without=[name]) if seen and run[0] > seen[0]]
    assert bool(result.unmet) == (not seen)
    assert result.value == (min(away[-1][-1] + 1, len(film) - 0.5) - away[-1][0] if away else 0)
