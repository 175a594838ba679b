"""Two recordings in one memory. Red is Sam, blue Greg, yellow Olga; green is never named."""

import shutil

import cv2
import pytest

from pearl_agent.types import Frame
from pearl_agent.video.writing import write_mp4
from tests.figures import actor, stage_frames

MONDAY = [
    (3, [actor("red")]),
    (3, [actor("blue")]),
    (3, [actor("red", 0.25), actor("yellow", 0.75)]),
    (3, []),
    (3, [actor("green")]),
    (3, [actor("red")]),
]
TUESDAY = [(4, [actor("yellow")]), (4, [actor("red")]), (4, []), (5, [actor("blue")])]
VISITS = [
    ("Sam", "monday", 0, 3),
    ("Greg", "monday", 3, 6),
    ("Olga", "monday", 6, 9),
    ("Sam", "monday", 6, 9),
    ("Stranger", "monday", 12, 15),
    ("Sam", "monday", 15, 18),
    ("Olga", "tuesday", 0, 4),
    ("Sam", "tuesday", 4, 8),
    ("Greg", "tuesday", 12, 17),
]


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """Tuesday's is larger, of another shape and at half the rate."""
    folder = tmp_path_factory.mktemp("recordings")
    write_mp4(folder / "monday.mp4", stage_frames(MONDAY), 10)
    frames = (Frame(0, cv2.resize(each.image, (320, 240))) for each in stage_frames(TUESDAY, 5))
    write_mp4(folder / "tuesday.mp4", frames, 5)
    return folder


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


@pytest.fixture
def memory(open_assistant, recordings, tmp_path, here):
    """The folder of a memory that has watched both. It is made once, and copied."""
    if not (kept := recordings / "memory").exists():
        with open_assistant(recordings / "monday.mp4", method="grounded", memory=kept) as monday:
            for time, text in (
                (1, "This is Sam."),
                (4, "This is Greg."),
                (7, "Olga is on the right."),
            ):
                monday.advance(time)
                assert monday.ask(text, history=False).kind == "definition"
            monday.advance()
            monday.flush()
        with open_assistant(recordings / "tuesday.mp4", method="grounded", memory=kept) as tuesday:
            tuesday.advance()
            tuesday.flush()
    return shutil.copytree(kept, tmp_path / "memory")


@pytest.fixture
def tuesday(open_assistant, recordings, memory):
    """At its end."""
    assistant = open_assistant(recordings / "tuesday.mp4", method="grounded")
    assistant.advance()
    return assistant
