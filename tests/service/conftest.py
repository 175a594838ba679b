import shutil
import threading
from types import SimpleNamespace

import pytest

from pearl_agent.video.writing import write_mp4
from tests.figures import actor, stage_frames
from tests.service.cameras import Camera
from tests.service.serving import PATIENCE, serving


@pytest.fixture
def serve(fake_models, tmp_path):
    """`serve("yard=video.mp4", ..., **settings)` starts the service on the fake models."""
    yield from serving(tmp_path / "memory")


@pytest.fixture
def served(serve, stage, open_assistant, tmp_path, tmp_path_factory):
    """The whole of `stage` is in memory, and stands at its end. Red is Mira and blue is Tom."""
    if not (made := tmp_path_factory.getbasetemp() / "served").exists():
        with open_assistant(stage, method="grounded", memory=tmp_path / "made") as assistant:
            assistant.advance(2)
            assistant.ask("This is Mira.")
            assistant.advance(10)
            assistant.ask("This is Tom.")
            assistant.advance()
            assistant.flush()
        (tmp_path / "made").rename(made)
    shutil.copytree(made, tmp_path / "memory")
    served = serve(stage)
    served.wait_until_ended()
    return served


@pytest.fixture(scope="session")
def brief(tmp_path_factory):
    """Videos of one second, by the colour of the one figure in each."""
    folder = tmp_path_factory.mktemp("brief")
    for colour in ("red", "blue"):
        write_mp4(folder / f"{colour}.mp4", stage_frames([(1, [actor(colour)])]), 10)
    return SimpleNamespace(red=folder / "red.mp4", blue=folder / "blue.mp4")


@pytest.fixture
def camera():
    """`camera("red")` is one that shows a red figure."""
    made = []

    def camera(*colours, **how):
        made.append(Camera(*colours, **how))
        return made[-1]

    yield camera
    for each in made:
        each.close()


@pytest.fixture
def hold(fake_models):
    """After `hold.begin()`, the model never ends an answer. `writing` counts those under way."""
    generate, over = fake_models.vlm.generate, threading.Event()

    def endless(messages, **how):
        if not how.get("final"):
            yield from generate(messages, **how)
            return
        hold.writing.append(None)
        try:
            for _ in range(PATIENCE * 10):
                yield " on"
                if over.wait(0.1):
                    return
        finally:
            hold.writing.pop()

    def begin():
        fake_models.vlm.generate = endless

    hold = SimpleNamespace(begin=begin, writing=[], end=over.set)
    yield hold
    over.set()
