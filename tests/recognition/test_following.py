import numpy as np
import pytest

from pearl_agent import Models
from pearl_agent.memory.moment import Still
from pearl_agent.perception.following import follow
from pearl_agent.perception.perceiver import Perceiver
from pearl_agent.recognition.eyes import Eyes
from pearl_agent.types import Box
from pearl_agent.video.pictures import encode_jpeg
from tests.fakes import ColourEncoder

WIDTH, HEIGHT = 640, 360


def room(*places):
    """Each (seed, left) is a figure of 100 x 200 pixels, with a pattern of its own."""
    image = np.full((HEIGHT, WIDTH, 3), 120, np.uint8)
    for seed, left in places:
        pattern = np.random.default_rng(seed).integers(0, 256, (8, 4, 3), np.uint8)
        image[100:300, left : left + 100] = pattern.repeat(25, 0).repeat(25, 1)
    return image


def box(left):
    return Box(left / WIDTH, 100 / HEIGHT, (left + 100) / WIDTH, 300 / HEIGHT)


def test_boxes_move_with_their_subjects():
    found = follow([box(100), box(400)], room((1, 100), (2, 400)), room((1, 130), (2, 380)))
    assert np.array(found) == pytest.approx(np.array([box(130), box(380)]), abs=0.01)


@pytest.mark.parametrize(
    "now",
    [
        room((1, 110), (2, 400)),
        room((2, 100)),
        room((1, 100), (2, 150)),
        room(),
        room((1, 450)),
        room((1, 100))[:300],
    ],
    ids=["newcomer", "replaced", "hidden", "gone", "far", "resized"],
)
def test_anything_else_is_left_to_the_detector(now):
    assert follow([box(100)], room((1, 100)), now) is None


def test_every_second_sample_is_followed_but_never_a_frame_that_is_asked_about(memory):
    class Counting:
        def detect(self, image, nouns):
            time = next(t for t, each in pictures.items() if np.array_equal(each, image))
            seen.append(time)
            scores = [0.5 * (noun == "person") for noun in nouns]
            return np.array([box(100 + 20 * time)]), np.array([scores])

    stills = [Still(t, encode_jpeg(room((1, round(100 + 20 * t))))) for t in (0, 1, 2, 3, 4, 4.5)]
    seen, pictures = [], {still.time: still.frame().image for still in stills}
    eyes = Eyes(Models(perceiver=Perceiver(Counting(), ColourEncoder())), memory)
    memory.open_stream("door", "", "door")
    found = eyes.subjects("door", stills, [])
    assert set(seen) == {0, 2, 4, 4.5}
    for time, (subject,) in found.items():
        assert subject.box == pytest.approx(box(100 + 20 * time), abs=0.01)
