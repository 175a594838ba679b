"""Questions to a memory of several streams: cameras at once, files at once, and files in turn."""

from contextlib import ExitStack
from datetime import datetime

import pytest

from pearl_agent import Assistant, Settings
from pearl_agent.library import Library
from pearl_agent.video.pictures import encode_jpeg
from pearl_agent.video.writing import write_mp4
from tests.figures import actor, stage_frames

MIRA, TOM = actor("red", 0.25), actor("blue", 0.75)
NOON = datetime(2031, 3, 4, 12).timestamp()


class House:
    """Two cameras from noon on, under a clock that the test sets."""

    def __init__(self, library, opened):
        self.library, self.time, self.cameras = library, 0, {}
        for name, epoch in ("door", NOON), ("yard", NOON - 1000):
            library.memory.open_stream(name, "", name, epoch)
            settings = library.settings.model_copy(update={"stream": name})
            self.cameras[name] = opened.enter_context(Assistant(settings=settings, library=library))

    def sees(self, seconds, **casts):
        """A camera without a cast is down."""
        for name, cast in casts.items():
            camera = self.cameras[name]
            for frame in [*stage_frames([(seconds, cast)])][::5]:
                camera.push(
                    frame.image, NOON - camera.stream.epoch + self.time + frame.time, wait=True
                )
        self.time += seconds
        return self

    def ask(self, text, of="door"):
        return self.cameras[of].ask(text)

    def says(self, text, of="door"):
        return self.ask(text, of).answer


@pytest.fixture
def library(fake_models, tmp_path):
    with Library(Settings(memory=tmp_path / "memory")) as library:
        yield library


@pytest.fixture
def house(library, monkeypatch):
    """Mira is at the door for 4 s and then in the yard, which Tom leaves as she comes."""

    class Clock(datetime):
        @classmethod
        def now(cls):
            return datetime.fromtimestamp(NOON + house.time - 0.5)

    monkeypatch.setattr("pearl_agent.ingest.playhead.datetime", Clock)
    with ExitStack() as opened:
        house = House(library, opened)
        house.sees(4, door=[MIRA], yard=[TOM])
        house.ask("This is Mira.")
        house.ask("This is Tom.", of="yard")
        house.sees(4, door=[], yard=[MIRA, TOM]).sees(4, door=[TOM], yard=[MIRA])
        house.close = opened.close
        yield house


def test_now_is_on_every_camera(house):
    assert house.says("Where is Mira?") == "Mira is in yard, on the left."
    assert house.says("Is Mira home?").startswith("Yes. Mira is in yard")
    assert house.says("Has Mira left?").startswith("No. Mira is in yard")
    assert house.says("Who is here?") == "Tom is in door. Mira is in yard."
    assert house.says("How many people are there?").startswith("2.")
    assert house.says("Is Tom with Mira?").startswith("Not in one picture. Tom is in door")
    assert house.says("Is anyone in the yard?") == "Yes. Mira is in yard."
    assert house.says("And at the door?") == "Yes. Tom is in door."
    assert house.says("Is Mira at the door?") == "No. Mira is not in door. Mira is in yard."
    assert house.says("Is the yard empty?") == "No. Mira is in yard."
    assert house.says("Which camera is Mira on?") == "Mira is in yard, on the left."
    turn = house.ask("What is she doing?")
    assert turn.answer.startswith("In yard: ")
    assert turn.evidence[0].stream == "yard"


def test_the_past_goes_by_one_clock(house):
    house.sees(4, door=[], yard=[])
    assert house.says("Where is Mira?").startswith(
        "Mira is not in door or yard. I last saw Mira at 12:00:11 in yard."
    )
    assert house.says("How long was Mira here?") == "Mira was in view for 12 seconds in all."
    assert house.says("When did Mira leave?") == "Mira left at 12:00:11 in yard."
    assert house.says("When was Mira away?") == "Mira was away at 12:00:12-12:00:15."
    assert (
        house.says("When was Tom in the yard?") == "In yard: Tom was in view at 12:00:00-12:00:08."
    )
    assert house.ask("Who was in the yard between 12:00:01 and 12:00:03?").concepts == ("Tom",)
    assert house.ask("And between 12:00:09 and 12:00:11?").concepts == ("Mira",)
    assert house.ask("When did Mira go into the yard?").query.edge == "arrives"
    assert house.ask("How long has Tom been gone from the yard?").query.asks == "gap"
    assert house.ask("Did Mira come from the yard?").kind == "declined"
    assert house.ask("Who was on the garage camera?").kind == "declined"


def test_a_camera_that_is_down_was_not_watching(house):
    of = "yard"  # The stream that is asked is the one that goes down.
    house.sees(10, door=[TOM])
    down = "I wasn't watching yard after 12:00:11."
    for question in (
        "Who is in the yard?",
        "Where is Mira?",
        "Who was in the yard in the last 5 seconds?",
    ):
        turn = house.ask(question, of)
        assert (turn.kind, "I wasn't watching yard" in turn.answer) == ("declined", True), question
    assert house.says("Who is here?", of) == f"Tom is in door. ({down})"
    assert house.says("Is Tom here?", of) == "Yes. Tom is in door, on the right."
    answer = house.says("Was Mira here in the last 5 seconds?", of="door")
    assert answer.startswith("No.")
    assert "(I wasn't watching yard after" in answer

    house.sees(4, door=[TOM], yard=[MIRA])
    assert house.says("How many times was Mira in the yard?", of) == (
        "In yard: Mira was in view once. (I wasn't watching yard between 12:00:11 and 12:00:22.)"
    )
    assert house.says("Did Mira ever leave?", of).startswith("No.")


def test_what_is_stored_answers_beside_a_service(house, library, monkeypatch):
    house.close()
    house.time += 6
    with Assistant(
        settings=library.settings.model_copy(update={"stream": "door"}), library=library
    ) as alone:
        answer = alone.ask("Where is Mira?").answer
        assert answer.startswith(
            "Mira is in yard, on the left. (My latest footage is from 12:00:11"
        )
        assert alone.ask("Did Mira ever leave?").answer.startswith("No.")

        monkeypatch.setattr("pearl_agent.recognition.looks.ON_DEMAND", 0)
        (frame, *_), yard = stage_frames([(1, [TOM])]), library.memory.stream("yard")
        library.memory.add_clip(yard, 1016, 1017, [(1016, encode_jpeg(frame.image))])
        assert alone.ask("Who is in the yard?").answer.startswith("Tom is in yard.")
        house.time += 60
        assert alone.ask("Where is Mira?").kind == "declined"


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    folder = tmp_path_factory.mktemp("days")
    write_mp4(folder / "monday.mp4", stage_frames([(4, [MIRA]), (4, [TOM])]), 10)
    write_mp4(folder / "tuesday.mp4", stage_frames([(4, []), (4, [MIRA])]), 10)
    return folder / "monday.mp4", folder / "tuesday.mp4"


def named_in(monday):
    for time, name in (2, "Mira"), (6, "Tom"):
        monday.advance(time)
        monday.ask(f"This is {name}.")


def test_a_recording_is_picked_and_its_times_are_its_own(library, days):
    with Assistant(days[0], library=library) as monday:
        named_in(monday)
        monday.advance()
    with Assistant(days[1], library=library) as tuesday:
        tuesday.advance(3)
        for question in "Who was in the first video?", "Who is in monday.mp4?":
            assert tuesday.ask(question).answer == "In monday: Mira and Tom were in view."
        assert tuesday.ask("Who was in this video?").concepts == ()
        turn = tuesday.ask("Who was there at 0:06 in monday?")
        assert (turn.concepts, turn.reading) == (("Tom",), "Who was in monday at 0:06?")
        assert tuesday.ask("Who was there in the last 2 seconds of monday?").concepts == ("Tom",)
        assert "now" not in tuesday.ask("When was Tom last seen in the previous one?").answer
        for question in "What was Tom wearing on Monday?", "Summarise the first video":
            assert {each.stream for each in tuesday.ask(question).evidence} == {"monday"}
        both = tuesday.ask("Who was in both videos?").queries
        assert [query.stream for query in both] == ["monday", "tuesday"]
        assert "away for 4 seconds" in tuesday.ask("How long was Mira away in monday?").answer
    with Assistant(days[0], library=library) as monday:
        monday.advance(3)
        turn = monday.ask("Who was in tuesday?")
        assert (turn.kind, "never look ahead" in turn.answer) == ("declined", True)


def test_files_that_play_at_once_are_reached_up_to_their_own_present(library, days):
    with (
        Assistant(days[0], library=library) as monday,
        Assistant(days[1], library=library) as tuesday,
    ):
        named_in(monday)
        tuesday.advance(2)
        assert monday.ask("Was Mira in tuesday?").answer.startswith("No.")
        tuesday.advance(6)
        assert monday.ask("Where is Mira?").answer == "Mira is in tuesday, on the left."
        assert (
            monday.ask("When did you last see Mira?").answer
            == "Mira is in tuesday now, since 0:04."
        )
        assert tuesday.ask("When was Tom here?").evidence[0].end == 6
