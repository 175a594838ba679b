"""Names and their changes hold in every other stream, in the order in which they were said."""

import pytest

from tests.memory.building import define, names, open_stream
from tests.recognition.household import Camera, person


@pytest.fixture(params=[(None, None), (1000.0, 9000.0)], ids=["files", "cameras"])
def days(memory, request):
    return [open_stream(memory, *each) for each in zip(("mon", "tue"), request.param, strict=True)]


def views(memory_or_view):
    return {concept.name: len(concept.views) for concept in memory_or_view.concepts()}


def test_a_name_and_a_rename_hold_in_an_older_stream(memory, days):
    monday, tuesday = days
    define(memory, monday, 4, "Greg")
    define(memory, tuesday, 9, "Olga", seed=2)
    memory.rename(tuesday, 20, "Greg", "Gregory")
    assert names(memory.view(monday, 3)) == ["Olga"]
    assert sorted(names(memory.view(monday, 4))) == ["Gregory", "Olga"]
    assert names(memory.view(tuesday, 8)) == ["Greg"]


def test_a_rename_in_an_older_stream_takes_later_views_along(memory, days):
    monday, tuesday = days
    define(memory, monday, 4, "Greg")
    define(memory, tuesday, 9, "Greg")
    define(memory, tuesday, 10, "Pete", seed=2)
    memory.rename(monday, 20, "Greg", "Gregory")
    memory.rename(monday, 1, "Pete", "Peter")
    define(memory, tuesday, 12, "Gregory")
    assert views(memory) == {"Gregory": 3, "Peter": 1}
    assert views(memory.view(monday, 10)) == {"Greg": 3, "Peter": 1}


def test_after_a_rewind_a_name_means_what_it_meant_then(memory, stream):
    define(memory, stream, 10, "Tom")
    memory.rename(stream, 20, "Tom", "Tim")
    define(memory, stream, 15, "Tom")
    assert views(memory.view(stream, 16)) == {"Tom": 2}
    assert views(memory) == {"Tim": 2}


def test_a_script_run_again_does_not_bring_an_old_name_back(memory, days):
    monday, tuesday = days
    define(memory, monday, 4, "Greg")
    memory.rename(tuesday, 20, "Greg", "Gregory")
    define(memory, monday, 4, "Greg")
    assert views(memory) == {"Gregory": 1}


@pytest.mark.parametrize("epochs", [(None, None), (1000.0, 9000.0)], ids=["files", "cameras"])
def test_someone_named_in_a_later_stream_is_recognised_in_an_older_one(memory, epochs):
    monday = Camera(memory, "mon", epochs[0]).sees(5, person(1, turned=45)).sees(5).tidied()
    turning = [[person(1, turned=angle)] for angle in range(0, 50, 10)]
    Camera(memory, "tue", epochs[1]).records(turning).cut().names("Mira", person(1), at=0.5)
    assert monday.visits("Mira") == [(0, 5)]
