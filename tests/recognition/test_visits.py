"""A visit is carried across a frame that missed someone, but not one that shows otherwise."""

import pytest

from pearl_agent.lookup.timeline import Timeline
from pearl_agent.query import Scene
from tests.recognition.household import person

MIRA = person(1, face=1)


def test_a_missed_frame_is_bridged(door):
    assert door.names("Mira", MIRA).sees(3, MIRA).sees(1).sees(3, MIRA).visits("Mira") == [(0, 7)]


@pytest.mark.parametrize("face", [2, None])
def test_a_stranger_in_their_place_ends_a_visit(door, face):
    door.names("Mira", MIRA).sees(3, MIRA).sees(1, person(2, face)).sees(3, MIRA)
    assert door.visits("Mira") == [(0, 3), (4, 7)]


def test_another_scene_ends_a_visit(door):
    door.names("Mira", MIRA).sees(3, MIRA).cut().sees(1).cut().sees(3, MIRA)
    assert door.visits("Mira") == [(0, 3), (4, 7)]


def test_a_face_makes_one_frame_a_strangers_visit(door):
    sight = door.names("Mira", MIRA).sees(3, MIRA).sees(1, person(2, face=2)).sees(3).sight()
    runs = Timeline.of(sight, sight.outline()).runs(Scene(strangers=True))
    assert [(run.start, run.end) for run in runs] == [(3, 4)]
