import logging
import os
from types import SimpleNamespace

import pytest

from pearl_agent import Assistant, Models, Settings, toolkit
from pearl_agent.models.profiles import Profile
from pearl_agent.perception.perceiver import Perceiver
from pearl_agent.video.writing import write_mp4
from tests.fakes import ColourDetector, ColourEmbedder, ColourEncoder, ScriptedModel
from tests.figures import actor, stage_frames
from tests.videos import make_video

SCENES = [("red", 3), ("green", 3), ("blue", 3), ("yellow", 3), ("purple", 3), ("white", 3)]
CAST = [
    (4, [actor("red", 0.25)]),
    (4, [actor("red", 0.25), actor("blue", 0.75)]),
    (3, [actor("blue", 0.75)]),
    (4, [actor("green")]),
    (4, []),
    (4, [actor("red", 0.75)]),
    (3, []),
]


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's settings or memories, or another test's log level."""
    log = logging.getLogger("pearl_agent")  # As they are before `main` has run.
    monkeypatch.setattr(log, "handlers", [])
    log.setLevel(logging.NOTSET)
    for name in [name for name in os.environ if name.startswith("PEARL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("pearl_agent.config.SETTINGS_FILE", tmp_path / "pearl.toml")
    monkeypatch.setattr("pearl_agent.config.user_data_path", lambda *_, **__: tmp_path / "data")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A folder of the test's own for converted weights."""
    folder = tmp_path / "cache"
    monkeypatch.setattr("pearl_agent.models.converted.user_cache_path", lambda *_, **__: folder)
    return folder


@pytest.fixture
def fake_models(monkeypatch):
    """Every `Models` made in this process loads these. Replace any before it does."""
    fakes = SimpleNamespace(vlm=ScriptedModel(), embedder=ColourEmbedder())
    fakes.perceiver = Perceiver(ColourDetector(), ColourEncoder())
    profile = Profile("cpu", "cpu", "scripted", "colours", 16)
    monkeypatch.setattr(toolkit, "choose_profile", lambda *_: profile)
    monkeypatch.setattr(toolkit, "Apart", lambda *_: SimpleNamespace(load=lambda load: load()))
    monkeypatch.setattr(toolkit, "load_vlm", lambda *_, **__: fakes.vlm)
    monkeypatch.setattr(toolkit, "load_embedder", lambda *_, **__: fakes.embedder)
    load_reader = toolkit.load_reader
    monkeypatch.setattr(
        toolkit,
        "load_reader",
        lambda *a, **k: getattr(fakes, "reader", None) or load_reader(*a, **k),
    )
    monkeypatch.setattr(toolkit, "load_perceiver", lambda *_: fakes.perceiver)
    return fakes


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """18 s: red, green, blue, yellow, purple and white, three seconds each."""
    return make_video(tmp_path_factory.mktemp("video") / "colours.mp4", SCENES)


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    """26 s of figures: see `CAST`."""
    path = tmp_path_factory.mktemp("video") / "stage.mp4"
    write_mp4(path, stage_frames(CAST), 10)
    return path


@pytest.fixture
def open_assistant(fake_models, tmp_path):
    """Opens assistants on the fake models, by default with the paper's method, and closes them."""
    opened = []

    def open_(source, tools=(), **settings):
        settings = Settings(**{"memory": tmp_path / "memory", "method": "paper", **settings})
        opened.append(Assistant(source, settings=settings, tools=tools, models=Models(settings)))
        return opened[-1]

    yield open_
    for assistant in opened:
        assistant.close()
