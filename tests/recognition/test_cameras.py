"""Two cameras in one memory go by the clock, whichever was opened first."""

from datetime import datetime
from time import tzset

import pytest

from pearl_agent import Assistant, Settings
from tests.recognition.household import Camera, person

HOUR = 3600


@pytest.fixture
def ask(memory, fake_models, monkeypatch):
    """Berlin's clocks go back in the night from Saturday to Sunday. It is asked on Monday."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        tzset()
        saturday, sunday, monday = (datetime(2025, 10, day, 15).timestamp() for day in (25, 26, 27))
        door = Camera(memory, "door", saturday).names("Mira", person(1)).names("Tom", person(2))
        hall = Camera(memory, "hall", sunday)
        door.sees(5, person(1)).is_off(monday - saturday - 5).sees(5, person(2)).sees(5).cut()
        hall.sees(5, person(1)).sees(5).tidied()
        memory.close()

        def ask_(stream, at, text):
            settings = Settings(memory=memory.path, stream=stream)
            with Assistant(settings=settings) as assistant:
                return assistant.ask(text, at=at)

        yield ask_
    tzset()


MONDAY = 49 * HOUR + 9


def test_the_last_sighting_is_looked_for_on_every_camera(ask):
    assert "26 Oct 15:00:04 in hall" in ask("door", MONDAY, "When did you last see Mira?").answer
    assert "1 day ago" in ask("door", MONDAY, "How long has Mira been away?").answer


def test_a_period_covers_every_camera_across_a_change_of_the_clocks(ask):
    assert ask("door", MONDAY, "Who was here yesterday at 3 pm?").concepts == ("Mira",)
    assert ask("door", MONDAY, "Was Mira here on Saturday at 3 pm?").answer.startswith("Yes")
    assert ask("hall", 9, "Who was here since yesterday?").evidence[-1].stream == "door"


def test_what_another_camera_sees_later_is_the_future(ask):
    assert ask("hall", 9, "Have you ever seen Tom?").answer.startswith("No")
    assert ask("door", 20 * HOUR, "When did you last see Mira?").evidence[0].stream == "door"


def test_before_a_day_reaches_before_this_cameras_start(ask):
    assert ask("hall", 9, "Who was here before today?").evidence[0].stream == "door"
