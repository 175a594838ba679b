"""The demo's video, made from photos that scikit-image ships, and its script."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from pearl_agent.errors import PearlError
from pearl_agent.session.script import Line
from pearl_agent.types import Box, Frame
from pearl_agent.video.pictures import read_photo
from pearl_agent.video.writing import write_mp4

CREDIT = (
    "Photos from scikit-image: Eileen Collins by NASA and a launch pad by SpaceX (public domain), "
    "Chelsea the cat by Stefan van der Walt and coffee by Rachel Michetti (CC0)."
)
SCRIPT = [
    Line(2, "This is Eileen."),
    Line(6, "That's my cat Chelsea."),
    Line(14, "Is Chelsea here now?"),
    Line(14, "What is Eileen wearing?"),
    Line(18, "What colour were Chelsea's eyes?"),
    Line(19, "When did you last see Chelsea?"),
    Line(19, "how many times was eileen here, and for how long"),
    Line(19, "And Chelsea?"),
    Line(19, "Is Eileen happier than Chelsea?"),
]

_SIZE, _FPS, _SCENE_SECONDS = (640, 480), 15, 4
# Each scene glides from one part of a photo to another.
_SCENES = [
    ("astronaut.png", Box(0, 0, 1, 0.75), Box(0.04, 0, 0.92, 0.66)),
    ("chelsea.png", Box(0, 0, 0.89, 1), Box(0.11, 0, 1, 1)),
    ("coffee.png", Box(0.11, 0, 1, 1), Box(0.1, 0.02, 0.9, 0.92)),
    ("astronaut.png", Box(0.1, 0.02, 0.9, 0.62), Box(0, 0.03, 0.96, 0.75)),
    ("rocket.jpg", Box(0, 0, 0.89, 1), Box(0.15, 0.1, 0.9, 0.94)),
]


def demo_video() -> Path:
    """The video's path. It is made on first use."""
    path = user_cache_path("pearl-agent", appauthor=False) / "demo.mp4"
    if not path.exists():
        unfinished = path.with_name("unfinished.mp4")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_mp4(unfinished, _frames(), _FPS)
            unfinished.replace(path)
        except OSError as error:
            raise PearlError(
                f"The demo video cannot be written to {path}: {error.strerror}."
            ) from error
    return path


def _frames() -> Iterator[Frame]:
    count = _FPS * _SCENE_SECONDS
    for scene, (name, first, last) in enumerate(_SCENES):
        photo = read_photo(Path(str(files("skimage") / "data" / name)))
        for step, corners in enumerate(np.linspace(first, last, count)):
            image = cv2.resize(Box(*corners).crop(photo), _SIZE, interpolation=cv2.INTER_CUBIC)
            yield Frame((scene * count + step) / _FPS, np.asarray(image, np.uint8))
