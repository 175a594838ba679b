import numpy as np
import pytest

from pearl_agent.perception.following import follow
from pearl_agent.types import Box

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
