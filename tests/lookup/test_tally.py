"""What generated timelines leave out: slips of the detector, strangers, and false premises."""

import pytest

from pearl_agent.lookup.tally import tally
from pearl_agent.lookup.timeline import Timeline
from pearl_agent.query import Query, Scene
from tests.lookup.timelines import NAMES, frame, timeline

ANN, BO = ["Ann"], ["Bo"]


def ask(words, asks, **fields):
    return tally(Query(asks=asks, **fields), timeline(words))


@pytest.mark.parametrize(
    ("words", "visits"),
    [("A A - A A", 1), ("A A - - A A", 2), ("A A B A A", 2), ("AB AB B AB", 1), ("A A ? A", 2)],
)
def test_a_blink_is_no_new_visit_but_a_cut_to_someone_else_is(words, visits):
    assert ask(words, "how_often", who=ANN).value == visits


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ("- a - - -", {"who": ANN}),
        ("A AB AB AB", {"who": ANN, "without": BO}),
        ("AB AB A? A? A?", {"who": ANN, "without": BO}),
        ("AB AB AB A", {"who": ANN, "alone": True}),
    ],
)
def test_weak_evidence_is_neither_a_yes_nor_a_no(words, fields):
    assert ask(words, "whether", **fields).doubt == "likeness"


def test_a_stranger_needs_more_than_one_frame():
    assert ask("A A? A A", "whether", strangers=True).value is False
    assert ask("A A? A? A", "whether", strangers=True).value is True


def test_strangers_are_counted_by_the_most_seen_at_once():
    result = ask("A A ?? ?? - - - ? ? B B", "how_many")
    assert (result.value, result.names) == (4, ("Ann", "Bo", None))


def test_right_after_is_the_next_arrival_whoever_it_is():
    after = {"after": Scene(who=ANN, edge="leaves", nth=-1), "nearest": True, "edge": "arrives"}
    assert ask("A A - C C B B", "who", **after).names == ("Cy",)
    assert ask("A A - ? ? B B", "who", **after).names == (None,)
    assert ask("A A - C C B B", "whether", who=BO, **after).value is False


def test_a_period_says_which_occasion_is_meant():
    before = {"before": Scene(strangers=True, nth=-1), "nearest": True}
    assert ask("A A ? ? B B B ? ? C", "who", start=3, end=3, **before).names == ("Ann",)


def test_the_time_between_two_scenes():
    after, before = Scene(who=ANN, edge="leaves", nth=-1), Scene(who=BO, edge="arrives", nth=1)
    assert ask("B B - - A A - - - B B", "gap", after=after, before=before).value == 3


def test_the_longest_visit_and_the_shortest_gap():
    words = "A A - - - A A A A - - - - A A"
    assert ask(words, "how_long", who=ANN, by="time", nth=1).value == 4
    assert ask(words, "gap", who=ANN, by="time", nth=-1).value == 3


def test_the_whole_time():
    assert ask("A A A - - -", "whether", who=ANN, throughout=True, end=3).value is True
    assert ask("A A A - - -", "whether", who=ANN, throughout=True).value is False


def test_a_guess_is_checked_against_the_rank():
    rank = {"by": "time", "nth": 1, "among": ["Ann", "Bo"]}
    assert ask("A A A B B C C C C", "rank", guess="Ann", **rank).value is True
    assert ask("A A A B B C C C C", "rank", guess="Bo", **rank).value is False


def test_a_false_premise_is_reported_with_what_was_seen():
    result = ask("A A - - - A A", "when", who=ANN, nth=3)
    assert (result.unmet.nth, result.value, result.hits) == (3, 2, ())
    assert ask("A A A", "who", who=BO).unmet == Scene(who=BO)


def test_a_no_cites_all_that_was_looked_through():
    (looked,) = ask("A A A A", "whether", who=BO).evidence
    assert (looked.start, looked.end) == (0, 3.5)


def test_a_stretch_that_was_not_seen_gives_no_answer():
    frames = [frame(time, "A") for time in (0, 1, 50, 51)]
    query = Query(asks="whether", who=BO, start=10, end=20)
    assert tally(query, Timeline(frames, NAMES, ("film", 51))).doubt == "unwatched"


def test_streams_do_not_run_into_each_other():
    frames = [frame(time, "A", stream) for stream in ("one", "two") for time in (0, 1)]
    both = Timeline(frames, NAMES, ("two", 1.5))
    assert tally(Query(asks="how_often", who=ANN), both).value == 2
    assert tally(Query(asks="how_long", who=ANN, stream="one"), both).value == 2
