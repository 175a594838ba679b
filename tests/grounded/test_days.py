"""A camera's memory, asked by the calendar. Mira came at noon two days ago, and Tom a day later."""

from datetime import date, datetime, time, timedelta

import pytest

from pearl_agent.memory import Memory
from tests.figures import actor, stage_frames


def noon_of(days_back):
    return datetime.combine(date.today() - timedelta(days=days_back), time(12))


@pytest.fixture
def porch(open_assistant, tmp_path):
    """Records in two sittings, and then opens the memory without the camera."""
    epoch = noon_of(2).timestamp()
    with Memory(tmp_path / "memory") as memory:
        memory.open_stream("porch", "", "camera", epoch)
    for noon, colour, name in (noon_of(2), "red", "Mira"), (noon_of(1), "blue", "Tom"):
        with open_assistant(None, method="grounded") as assistant:
            for frame in stage_frames([(4, [actor(colour)]), (3, [])]):
                assistant.push(frame.image, noon.timestamp() - epoch + frame.time, wait=True)
                if frame.time == 1:
                    assistant.ask(f"This is {name}.")
            assistant.flush()
    return open_assistant(None, method="grounded")


def test_days_count_back_from_the_asking_and_not_from_the_last_footage(porch):
    assert porch.ask("Who was here yesterday?").concepts == ("Tom",)
    assert porch.ask("And the day before yesterday?").concepts == ("Mira",)
    assert porch.ask("who came yesterday at noon").concepts == ("Tom",)
    assert porch.ask("Who was here since 3 days ago?").concepts == ("Mira", "Tom")


@pytest.mark.parametrize("when", ["today", "in the last five minutes", "five days ago"])
def test_a_time_without_footage_is_declined(porch, when):
    turn = porch.ask(f"Was Mira here {when}?")
    assert (turn.kind, "I wasn't watching porch" in turn.answer) == ("declined", True)


def test_a_no_says_which_part_of_the_time_was_not_watched(porch):
    answer = porch.ask("Was Mira here yesterday between 12 and 2 pm?").answer
    assert answer.startswith("No.")
    day = f"{noon_of(1):%d %b}"
    assert answer.endswith(f"(I wasn't watching porch between {day} 12:00:06 and {day} 14:00:00.)")


def test_a_camera_that_is_off_has_no_present(porch):
    turn = porch.ask("Who is here?")
    assert turn.kind == "declined"
    assert f"I wasn't watching porch after {noon_of(1):%d %b} 12:00:0" in turn.answer


def test_another_streams_sighting_is_cited_by_its_clock_and_name(porch, open_assistant, stage):
    porch.close()
    film = open_assistant(stage, method="grounded")
    film.advance(1)
    assert f"{noon_of(1):%d %b} 12:00:03 in porch" in film.ask("When did you last see Tom?").answer


def test_footage_past_the_age_limit_goes_unattended_and_is_no_longer_vouched_for(
    porch, open_assistant
):
    porch.close()
    camera = open_assistant(None, method="grounded", max_age="2h")
    now = datetime.now().timestamp() - camera.stream.epoch
    for frame in stage_frames([(2, [])]):
        camera.push(frame.image, now + frame.time, wait=True)
    camera.flush()

    assert [clip.start for clip in camera.memory.clips()] == [pytest.approx(now)]
    assert camera.ask("Was Tom here yesterday?").kind == "declined"
    assert [concept.name for concept in camera.concepts()] == ["Mira", "Tom"]


def test_a_file_says_that_it_has_no_days(named):
    turn = named(21, "Was Mira here yesterday?")
    assert (turn.kind, "no clock" in turn.answer) == ("declined", True)
