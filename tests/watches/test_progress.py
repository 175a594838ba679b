"""When a watch goes off, on samples that are made up: outages, skips, doubt and two cameras."""

import random
from datetime import datetime

import pytest

from pearl_agent.lookup.watches import Sample, Watches
from pearl_agent.memory import Memory
from pearl_agent.memory.notices import Notice
from pearl_agent.memory.watches import Hours, Watch
from pearl_agent.query import Scene
from pearl_agent.result import Seen, Sighting
from pearl_agent.types import Box, Evidence

MIRA, GONE = Scene(who=["Mira"]), Scene(who=["Mira"], edge="leaves")
BOX = Box(0.4, 0.2, 0.6, 0.9)
SHOWN = {
    "M": ({"Mira": Sighting(BOX, 6)}, ()),
    "m": ({"Mira": Sighting(BOX, 0.5)}, ()),
    "S": ({}, (Sighting(BOX, 3),)),
    "2": ({}, (Sighting(BOX, 3),) * 2),
    "3": ({}, (Sighting(BOX, 3),) * 3),
    "?": ({}, (Sighting(BOX, 3), Sighting(BOX, 0))),
    "B": ({"Mira": Sighting(BOX, 6)}, (Sighting(BOX, -3), Sighting(BOX, 3))),
    ".": ({}, ()),
}
TEN_TO_TEN = datetime(2030, 1, 15, 21, 59, 50).timestamp()


@pytest.fixture
def run(tmp_path):
    """Each camera is a letter a second: `SHOWN`, "_" for down, "~" for skipped, "K" for a kill."""

    def run_(watch, *cameras):
        with Memory(tmp_path / str(len([*tmp_path.iterdir()]))) as memory:
            streams = [memory.open_stream(n, "", n, TEN_TO_TEN) for n in "ab"[: len(cameras)]]
            fields = {"sentence": "", "description": "", "frames": [(0, b"x")], "vector": None}
            memory.define(streams[0], 0, "Mira", "entity", **fields)
            watches, unbroken, concepts = opened(memory, streams), {}, memory.concepts()
            watches.add(memory.view(streams[0], 0), [watch], [watch] * (cameras[0][0] == "M"))
            for time, letters in enumerate(zip(*cameras, strict=True)):
                watches = opened(memory, streams) if "K" in letters else watches
                for stream, letter in zip(streams, letters, strict=True):
                    if letter in "_K":
                        unbroken.pop(stream.id, None)
                    elif letter != "~":
                        seen = Seen(stream.name, time, *SHOWN[letter])
                        since = unbroken.setdefault(stream.id, time)
                        notice = Notice(1, time, "", "", Evidence(stream.name, time, time), (), ())
                        sample = Sample(stream, seen, [], concepts, since, b"jpeg")
                        watches.due(sample, lambda *_, notice=notice: notice)
            found = memory.notices.after(0)
            return [f"{n.stream}{n.time:g}" if streams[1:] else n.time for n in found]

    return run_


def opened(memory, streams):
    watches = Watches(memory, cooldown=5)
    for stream in streams:
        watches.join(stream)
    return watches


@pytest.mark.parametrize(
    ("samples", "times"),
    [
        ("..MM....M.....M", [2, 14]),
        ("..m....m...", []),
        ("..mm", [3]),
        ("MM" + "_" * 30 + "MM", []),
        ("MM" + "_" * 30 + ".M", []),
        ("..MMKMMKMM", [2]),
        ("..MM.....KM", [2, 10]),
        ("..MM....K...M", [2, 12]),
        ("..KM", [3]),
        ("MM~~~~~~.~~~~~~M", []),
        ("MM.~~~~~.M", [9]),
    ],
)
def test_arrivals(run, samples, times):
    assert run(Watch(MIRA), samples) == times


@pytest.mark.parametrize(
    ("samples", "times"),
    [
        (".SSSSSSSS2222222233", [1, 10, 18]),
        (".S22222222", [1]),
        (".SSSSSSSS2SSS2SS", [1]),
        (".22222222SSSS2222", [1]),
        (".22222222SSSSS2222", [1, 15]),
        (".22222222????????22", [1]),
        (".22222222S~~~~~~S22", [1]),
        (".SSSSSSSS22K22222222K22", [1, 10]),
        (".SSSSSSSS____22", [1, 14]),
        (".22222222.......SSSSSSSS22", [1, 16, 25]),
    ],
)
def test_a_stranger_beside_another_is_news(run, samples, times):
    assert run(Watch(Scene(strangers=True)), samples) == times


def test_someone_at_home_hides_no_arrival(run):
    someone = Scene(edge="arrives")
    assert run(Watch(someone), "MMBBBBBBBBBB") == [3]
    assert run(Watch(someone), "M" * 20) == []
    assert run(Watch(someone.but(strangers=False)), "MMBBBBBBBBBB") == []
    assert run(Watch(someone, seconds=3), "M" * 12 + "B" * 8) == [3]


@pytest.mark.parametrize(
    ("samples", "times"),
    [
        ("MM.M..........", [5]),
        ("......", []),
        ("MM" + "_" * 30 + ".MM", []),
        ("MM~~~~~.MM", []),
        ("MMK.....K.....", [5]),
        ("MMmmmmmm", []),
    ],
)
def test_leavings(run, samples, times):
    assert run(Watch(GONE), samples) == times


@pytest.mark.parametrize(
    ("scene", "samples", "times"),
    [
        (GONE, "M" + "." * 100, [40]),
        (GONE, "." * 50, [40]),
        (GONE, "M" + "." * 20 + "_" * 100 + "." * 30, [141]),
        (GONE, "M" + "." * 20 + "K" + "." * 30 + "K" + "." * 50, [42]),
        (GONE, "M" + "." * 20 + "m" + "." * 30, [40]),
        (GONE, "M" + "." * 30 + "M" + "." * 50, [71]),
        (MIRA, "." + "M" * 100, [41]),
        (MIRA, "." + "M" * 20 + "..." + "M" * 30, [41]),
        (MIRA, "." + "M" * 30 + "." * 10 + "M" * 30, []),
        (MIRA, "." + "M" * 21 + "_" * 100 + "M" * 30 + "K" + "M" * 50, [142]),
        (MIRA, "." + "M~~" * 20, [43]),
    ],
)
def test_lengths_count_only_what_was_watched(run, scene, samples, times):
    assert run(Watch(scene, seconds=40), samples) == times


def test_hours(run):
    """They begin at the tenth second."""
    night, early, late = Hours(22 * 60, 6 * 60), "." + "M" * 14, "." * 12 + "M"
    assert run(Watch(MIRA, hours=night), early) == [10]
    assert run(Watch(MIRA, hours=night), "M" * 15) == [10]
    assert run(Watch(MIRA.but(edge="arrives"), hours=night), early) == []
    assert run(Watch(MIRA.but(edge="arrives"), hours=night), late) == [12]
    assert run(Watch(GONE, hours=night), "MM" + "." * 15) == []
    assert run(Watch(MIRA, hours=Hours(6 * 60, 22 * 60)), late) == []
    assert run(Watch(MIRA, until=TEN_TO_TEN + 10), late) == []


def test_walking_from_one_camera_to_another(run):
    hall, kitchen = ".MM" + "." * 52, "." * 13 + "M" * 12 + "." * 30
    assert run(Watch(MIRA), hall, kitchen) == ["a1"]
    assert run(Watch(GONE), hall, kitchen) == ["b44"]
    assert run(Watch(MIRA, "b"), hall, kitchen) == ["b13"]
    assert run(Watch(GONE, "a"), hall, kitchen) == ["a4"]
    assert run(Watch(MIRA), hall, "." * 40 + "M" * 15) == ["a1", "b40"]


def test_a_camera_that_is_down_may_hide_someone_but_holds_up_no_arrival(run):
    assert run(Watch(GONE), "M" + "." * 59, "." + "_" * 30 + "." * 29) == ["a52"]
    assert run(Watch(GONE), "M" + "_" * 59, "." * 60) == []
    assert run(Watch(MIRA), "M" + "_" * 58 + "M", "." * 60) == []
    assert run(Watch(MIRA), ".M......M", "_" * 9) == ["a1", "a8"]


def test_a_guest_on_one_camera_hides_no_stranger_on_another(run):
    assert run(Watch(Scene(strangers=True)), ".SSSSS", "....SS") == ["a1", "b4"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scene", [MIRA, GONE], ids=["arrives", "leaves"])
def test_kills_and_drops_neither_lose_nor_double(run, scene, seed):
    chance, samples = random.Random(seed), "."
    for letter in "M." * 5:
        part = [letter] * 12
        part.insert(chance.randrange(13), chance.choice(["K", "____", "K" + "_" * 40]))
        samples += "".join(part)
    assert len(run(Watch(scene), samples)) == 5
