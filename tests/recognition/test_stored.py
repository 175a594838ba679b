"""Stored tracks and scores, and the outline made of them, change no answer."""

import random

import pytest

from pearl_agent.lookup.answer import timeline_for
from pearl_agent.lookup.tally import tally
from pearl_agent.lookup.timeline import Timeline
from pearl_agent.query import Query, Scene
from pearl_agent.recognition import upkeep
from pearl_agent.recognition.blocks import Blocks
from tests.recognition.household import person

NAMES = ("Ann", "Bo", "Cy")
QUERIES = [
    Query(asks="who"),
    Query(asks="how_many"),
    Query(asks="who", who=("Ann",)),
    Query(asks="when", who=("Bo",), nth=-1),
    Query(asks="when", who=("Bo",), edge="leaves"),
    Query(asks="how_long", who=("Ann",), without=("Bo",)),
    Query(asks="how_long", who=("Cy",), alone=True),
    Query(asks="how_long", nobody=True),
    Query(asks="how_often", who=("Cy",), edge="arrives"),
    Query(asks="gap", who=("Ann",), nth=1),
    Query(asks="rank", by="time"),
    Query(asks="rank", by="visits", among=("Ann", "Cy"), nth=1),
    Query(asks="whether", who=("Bo",), throughout=True),
    Query(asks="who", after=Scene(who=("Ann",), edge="leaves", nth=1), nearest=True),
    Query(asks="who", before=Scene(who=("Bo",), edge="arrives", nth=-1), nearest=True),
    Query(asks="who", during=Scene(who=("Cy",), edge="arrives")),
    Query(asks="how_long", who=("Bo",), after=Scene(who=("Ann",), edge="arrives", nth=2)),
]


def lived_in(door, seed):
    """Ten minutes in which three with names and one without come and go."""
    chance, people = random.Random(seed), [person(n, left=n / 4) for n in range(4)]
    for name, subject in zip(NAMES, people, strict=False):
        door.names(name, subject)
    while door.time < 600:
        door.sees(chance.randint(5, 50), *(each for each in people if chance.random() < 0.3))
    return door


def gist(result):
    ends = {None: ("start", "end"), "arrives": ("start",), "leaves": ("end",)}[result.query.edge]
    hits = [(hit.name, *(getattr(hit, end) for end in ends)) for hit in result.hits]
    return result.value, result.names, result.strangers, result.doubt, result.unmet, hits


@pytest.mark.parametrize("seed", range(4))
def test_an_outline_of_stored_tracks_answers_like_every_frame_worked_out_afresh(
    door, seed, monkeypatch
):
    monkeypatch.setattr(upkeep, "_UNSCORED", 2)
    chance, time = random.Random(seed), 590.5 - 100 * seed
    afresh = lived_in(door, seed).sight(time)
    every_frame = afresh.past((0, time))
    stored = door.tidied().sight(time)
    assert door.memory.tracks.scored_through()

    for query in QUERIES:
        start = chance.randrange(200)
        for asked in query, query.but(start=start, end=start + chance.choice([0, 9, 90])):
            expected = tally(asked, Timeline.of(afresh, every_frame))
            assert gist(tally(asked, timeline_for(asked, stored))) == gist(expected), asked


def test_a_question_about_one_name_reads_only_the_blocks_that_it_is_in(door, monkeypatch):
    monkeypatch.setattr(upkeep, "_UNSCORED", 0)
    door.names("Ann", person(1)).names("Bo", person(2)).sees(5, person(1))
    for _ in range(20):
        door.is_off(115).sees(5, person(2))
    sight = door.is_off(200).sees(1).tidied().sight()
    monkeypatch.setattr("pearl_agent.memory.tracks._track_of", None)

    (reading,) = sight.readings(["Ann"], None)
    assert [v.name for each in reading.verdicts.values() for v in each] == ["Ann"]


def test_pruning_takes_the_tracks_along(door, memory):
    door.names("Ann", person(1)).sees(130, person(1)).tidied()
    memory.prune(older_than=0)
    assert door.sees(5).tidied().visits("Ann") == []
    assert memory.verify().problems == ()


def test_a_block_that_changes_while_it_is_tracked_is_tracked_again(door, monkeypatch):
    track, late = Blocks.track, [person(1)]

    def overtaken(*arguments):
        block = track(*arguments)
        if late:
            door.sees(3, late.pop()).cut()
        return block

    monkeypatch.setattr(Blocks, "track", overtaken)
    door.names("Ann", person(1)).sees(5).tidied()
    assert door.is_off(200).sees(1).visits("Ann") == [(5, 8)]
