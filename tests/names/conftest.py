import pytest

from pearl_agent.video.writing import write_mp4
from tests.figures import actor, stage_frames

DAYS = {
    "monday": ["red", "blue", "yellow", "green", "red", "yellow"],
    "tuesday": ["green", "purple", "blue", "white", "yellow"],
}


@pytest.fixture(scope="session")
def days(tmp_path_factory):
    """Two videos, in which one figure after another stands for two seconds."""
    folder = tmp_path_factory.mktemp("days")
    for day, cast in DAYS.items():
        write_mp4(folder / f"{day}.mp4", stage_frames([(2, [actor(c)]) for c in cast], 2), 2)
    return {day: folder / f"{day}.mp4" for day in DAYS}
