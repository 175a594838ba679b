"""Numbers for the unnamed, and what is kept of their faces."""

import time

from pearl_agent.lookup.answer import timeline_for
from pearl_agent.lookup.tally import tally
from pearl_agent.query import Query
from tests.memory.building import all_bytes, forget
from tests.recognition.household import Camera, person

DAY = 86400


def stored_face(number):
    return person(0, face=number).face.vector.astype("<f2").tobytes()


def test_a_stranger_keeps_a_number_across_visits_days_and_streams(memory):
    door = Camera(memory, "door", time.time() - 5 * DAY)
    door.sees(3, person(1, face=1)).sees(10).sees(3, person(2, face=2)).sees(10).sees(3, person(1))
    assert door.strangers() == {1: 2, 2: 1}
    hall = Camera(memory, "hall", time.time() - DAY).sees(3, person(7, face=2), person(1, left=0.6))
    assert hall.strangers() == hall.tidied().strangers() == {1: 2, 2: 2, 3: 1}


def test_people_are_counted_by_their_faces_however_often_they_come(door):
    for outfit, face in (1, 1), (2, 2), (3, 1), (3, None), (4, 3):
        door.sees(3, person(outfit, face)).sees(10)
    query = Query(asks="how_many")
    assert tally(query, timeline_for(query, door.sight())).value == 3


def test_two_at_once_are_two_however_alike(door):
    assert door.sees(3, person(1), person(1, left=0.6)).strangers() == {1: 1, 2: 1}


def test_naming_one_leaves_the_others_their_numbers(door):
    door.sees(3, person(1)).sees(10).sees(3, person(2)).tidied()
    assert door.names("Mira", person(1), at=1).tidied().strangers() == {2: 1}


def test_after_thirty_days_a_strangers_face_and_number_are_gone(memory):
    door = Camera(memory, "door", time.time() - 31 * DAY).names("Mira", person(1, face=1))
    door.sees(3, person(3, face=1), person(2, face=2, left=0.6)).is_off(2 * DAY)
    door.sees(3, person(4, face=4)).tidied()

    kept = [number for number in (1, 2, 4) if stored_face(number) in all_bytes(memory.path)]
    assert (kept, door.strangers(), door.visits("Mira")) == ([1, 4], {3: 1}, [(0, 3)])


def test_forgetting_erases_a_face_in_any_clothes_and_the_outfits_that_it_taught(door, memory):
    door.sees(3, person(2, face=1), person(5, face=5, left=0.6)).sees(200).sees(3, person(2))
    door.tidied().sees(200).sees(3, person(3, face=1)).cut().names("Mira", person(1, face=1))
    outfits = [person(each).features[:48].astype("<f2").tobytes() for each in (2, 3)]
    assert all(trace in all_bytes(memory.path) for trace in [stored_face(1), *outfits])

    assert forget(memory, "Mira").sightings == 3

    left = all_bytes(memory.path)
    assert not any(trace in left for trace in [stored_face(1), *outfits])
    assert (stored_face(5) in left, door.strangers()) == (True, {2: 1})
    assert memory.verify().problems == ()
